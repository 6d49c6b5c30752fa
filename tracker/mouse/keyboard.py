"""The keyboard on the screen: where its keys lie, and what a press of each one types. No Qt."""

from functools import cache
from typing import NamedTuple

from tracker.mouse.device import PointerDevice
from tracker.mouse.keys import KEYS, MODIFIERS
from tracker.mouse.screens import Desktop, Rect

COLUMNS, ROWS = 15, 5
_KEY = (92, 78)  # px at most
_SIDE_MARGIN, _END_MARGIN = 110, 60  # px: clear of the palette, and of a task bar
_MOST_HEIGHT = 0.45  # of the monitor
_OVERLAP = 0.12  # of a key, by which the pointer may stray from it, so that a tremor does not change keys

# The block of 12 x 4 keys that changes with the page.
_PAGES: dict[str, tuple[str | tuple[str, ...], ...]] = {
    "letters": ("1234567890-=", "qwertyuiop()", "asdfghjkl:'\"", "zxcvbnm,.?!@"),
    "accents": ("àáâãäåæąçćčď", "èéêëęěğìíîïł", "ñńňòóôõöøőœř", "śšşßùúûüůýžż"),
    "symbols": (
        tuple(f"f{number}" for number in range(1, 13)),
        "#$%^&*_+/\\|~",
        "[]{}<>;`€£¥°",
        ("pageup", "pagedown", *"¿¡«»§±µ·©÷"),
    ),
}
# For each row, the keys to the left of that block and to its right. A key named twice is twice as wide.
_FRAME = (
    (("escape",), ("backspace", "backspace")),
    (("tab",), ("delete", "move")),
    (("accents",), ("enter", "enter")),
    (("shift",), ("up", "hide")),
)
_LAST_ROW = ("symbols", "ctrl", "alt", "super", *["space"] * 6, "home", "end", "left", "down", "right")


class ScreenKey(NamedTuple):
    """One key of the keyboard, with its place in columns and rows."""

    name: str
    column: int
    row: int
    span: int


class KeyboardView(NamedTuple):
    """What the overlay needs to draw the keyboard."""

    box: Rect
    page: str
    latched: frozenset[str]  # modifiers that apply to the next key
    locked: frozenset[str]  # and those of them that stay on after it
    under: ScreenKey | None  # the pointer


@cache
def page_keys(page: str) -> tuple[ScreenKey, ...]:
    rows = [(*left, *block, *right) for (left, right), block in zip(_FRAME, _PAGES[page], strict=True)]
    return tuple(
        ScreenKey(name, names.index(name), row, names.count(name))
        for row, names in enumerate([*rows, _LAST_ROW])
        for name in dict.fromkeys(names)
    )


def key_at(page: str, column: float, row: float) -> ScreenKey | None:
    return next((key for key in page_keys(page) if _covers(key, column, row, 0.0)), None)


def _covers(key: ScreenKey, column: float, row: float, margin: float) -> bool:
    return -margin <= column - key.column < key.span + margin and -margin <= row - key.row < 1 + margin


def shifted(character: str) -> str:
    """Its capital, if that is one character."""
    return character.upper() if len(character.upper()) == 1 and character != "µ" else character


class ScreenKeyboard:
    """The keyboard's state. A modifier applies to the next key or click; pressed twice, it stays on.

    Modifiers go down only for the moment of a key or click, so none can be left held.
    """

    def __init__(self, device: PointerDevice) -> None:
        self._device = device
        self.shown = self._at_top = False
        self._page = "letters"
        self._latched: set[str] = set()
        self._locked: set[str] = set()
        self.under: ScreenKey | None = None

    @property
    def box(self) -> Rect:
        return _keyboard_box(self._device.desktop, self._at_top)

    def toggle(self) -> None:
        self.shown, self._page, self.under = not self.shown, "letters", None
        self._latched, self._locked = set(), set()

    def point(self, pixel: complex | None) -> None:
        """Find the key under the pointer. With None, there is none."""
        if pixel is None or not self.shown or not (box := self.box).holds(pixel):
            self.under = None
            return
        column, row = (
            (pixel.real - box.left) * COLUMNS / box.width,
            (pixel.imag - box.top) * ROWS / box.height,
        )
        if self.under and _covers(self.under, column, row, _OVERLAP):
            column, row = self.under.column, self.under.row
        self.under = key_at(self._page, column, row)

    def take_modifiers(self) -> list[str]:
        """Those that apply to this key or click."""
        taken, self._latched = [name for name in MODIFIERS if name in self._latched], set(self._locked)
        return taken

    def press(self, name: str, cause: str) -> None:
        if name == "hide":
            self.toggle()
        elif name == "move":
            self._at_top = not self._at_top
        elif name in _PAGES:
            self._page = "letters" if self._page == name else name
        elif name in self._locked:
            self._locked.remove(name)
            self._latched.remove(name)
        elif name in MODIFIERS:
            (self._locked if name in self._latched else self._latched).add(name)
        else:
            self._type(name, self.take_modifiers(), cause)
            if self._page == "accents":  # they come singly, among plain letters
                self._page = "letters"

    def view(self) -> KeyboardView | None:
        if not self.shown:
            return None
        return KeyboardView(
            self.box, self._page, frozenset(self._latched), frozenset(self._locked), self.under
        )

    def _type(self, name: str, modifiers: list[str], cause: str) -> None:
        """A shortcut needs the key itself. A character goes as text, to be the same under any layout."""
        others = [modifier for modifier in modifiers if modifier != "shift"]
        if name in KEYS and (len(name) > 1 or others):
            self._device.press([*modifiers, name], cause)
            self._device.release([*modifiers, name], cause)
        else:
            self._device.press(others, cause)
            self._device.enter(shifted(name) if "shift" in modifiers else name, cause)
            self._device.release(others, cause)


def _keyboard_box(desktop: Desktop, at_top: bool) -> Rect:
    main, scale = desktop.main, desktop.scale
    width = COLUMNS * int(min(_KEY[0] * scale, (main.width - 2 * _SIDE_MARGIN * scale) / COLUMNS))
    height = ROWS * int(min(_KEY[1] * scale, _MOST_HEIGHT * main.height / ROWS))
    margin = round(_END_MARGIN * scale)
    top = margin if at_top else main.height - margin - height
    return Rect(main.left + (main.width - width) // 2, main.top + top, width, height)
