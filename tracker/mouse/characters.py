"""Typing a character on Linux, where a program can only press keys, and the layout says what each types."""

from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from Xlib.display import Display

_UNICODE_KEYSYMS = 0x1000000  # plus the code point; in Latin-1, the keysym is the code point itself
_GROUP_BITS = 0x6000  # of X11's state: which of the user's layouts is in use
_MOST_BORROWED = 8


def keysym(character: str) -> int:
    return ord(character) + _UNICODE_KEYSYMS * (ord(character) > 0xFF)


def find_key(display: "Display", character: str) -> tuple[int, bool] | None:
    """The X11 key code that types it under the present layout, and whether that needs Shift."""
    if display.screen().root.query_pointer().mask & _GROUP_BITS:
        return None  # the core protocol's table is reliable for the first layout only
    rows = _key_table(display)
    found = (
        (code, bool(level)) for level in (0, 1) for code in rows if rows[code][level] == keysym(character)
    )
    return next(found, None)


def _key_table(display: "Display") -> dict[int, list[int]]:
    """Each key code's keysyms. It is read afresh, since the user may have changed the layout."""
    first, last = display.display.info.min_keycode, display.display.info.max_keycode
    return dict(enumerate(map(list, display.get_keyboard_mapping(first, last - first + 1)), first))


class X11Typist:
    """A typist through XTEST. A character that the layout lacks is put on a key code that it does not use."""

    def __init__(self, display: "Display") -> None:
        self._display = display
        self._borrowed: deque[int] = deque()  # oldest first

    def type(self, character: str) -> None:
        from Xlib import XK, X

        code, shift = find_key(self._display, character) or (self._borrow(character), False)
        codes = [self._display.keysym_to_keycode(XK.XK_Shift_L)] * shift + [code] * bool(code)
        for each in codes:
            self._display.xtest_fake_input(X.KeyPress, each)
        for each in reversed(codes):
            self._display.xtest_fake_input(X.KeyRelease, each)
        self._display.sync()

    def close(self) -> None:
        while self._borrowed:
            self._display.change_keyboard_mapping(self._borrowed.pop(), [(0, 0)])
        self._display.sync()

    def _borrow(self, character: str) -> int:
        """A key code, or 0. It keeps its character for a while, since a busy program looks it up late."""
        free = [code for code, symbols in _key_table(self._display).items() if not any(symbols)]
        if free and len(self._borrowed) < _MOST_BORROWED:
            self._borrowed.append(free[-1])
        elif self._borrowed:
            self._borrowed.rotate(-1)
        else:
            return 0
        self._display.change_keyboard_mapping(self._borrowed[-1], [(keysym(character),) * 2])
        self._display.sync()
        return self._borrowed[-1]
