"""The keyboard and the wheel on macOS, through Quartz, which any thread may call.

pynput's keyboard asks Carbon for the layout, and off the main thread that kills a process that runs Qt.
"""

import string
from collections.abc import Iterable

from tracker.mouse.keys import KEYS, MAC_CHARACTERS, MODIFIERS, SPARE_KEYS

_FLAGS = {"shift": 1 << 17, "ctrl": 1 << 18, "alt": 1 << 19, "super": 1 << 20}  # Quartz's CGEventFlags
_LINES_A_NOTCH = 3  # as on Windows and X11


def flags(held: Iterable[str]) -> int:
    return sum(_FLAGS.get(name, 0) for name in held)


def key_codes() -> dict[str, int]:
    """Each key's code. A letter is where the layout has it or, in Russian or Greek, where a US one does."""
    import Quartz

    codes = {name: key.mac for name, key in (KEYS | SPARE_KEYS).items() if key.mac is not None}
    for code in range(len(MAC_CHARACTERS)):
        # Quartz works out what a new event would type. This one is never posted.
        event = Quartz.CGEventCreateKeyboardEvent(None, code, True)
        typed = str(Quartz.CGEventKeyboardGetUnicodeString(event, 4, None, None)[1]).lower()
        if len(typed) == 1 and typed in string.ascii_lowercase:
            codes[typed] = code
    return codes


class MacKeyboard:
    """A keyboard with the `touch` and `type` of pynput's. It takes the names in KEYS."""

    def __init__(self) -> None:
        self._codes = key_codes()
        self._modifiers: set[str] = set()

    def touch(self, name: str, down: bool) -> None:
        import Quartz

        if name in MODIFIERS:
            (self._modifiers.add if down else self._modifiers.discard)(name)
        event = Quartz.CGEventCreateKeyboardEvent(None, self._codes[name], down)
        Quartz.CGEventSetFlags(event, flags(self._modifiers))
        Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)

    def type(self, character: str) -> None:
        """The event carries the character. Its key code is only for programs that ask for one."""
        import Quartz

        for down in (True, False):
            code = self._codes.get(character.lower(), self._codes["space"])
            event = Quartz.CGEventCreateKeyboardEvent(None, code, down)
            Quartz.CGEventKeyboardSetUnicodeString(event, 1, character)
            Quartz.CGEventSetFlags(event, flags(self._modifiers))
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)


def scroll(right: int, down: int) -> None:
    """Turn the wheel by notches. Quartz counts lines, upward and leftward."""
    import Quartz

    lines = -down * _LINES_A_NOTCH, -right * _LINES_A_NOTCH
    event = Quartz.CGEventCreateScrollWheelEvent(None, Quartz.kCGScrollEventUnitLine, 2, *lines)
    Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
