"""The keys that a gesture can press or a hotkey can use, and what each system calls them."""

import string
from typing import NamedTuple

from tracker.errors import ProtoposeError


class Key(NamedTuple):
    """One key's names, and its codes: Windows' virtual key, and its place on a US Mac keyboard."""

    x11: str
    pynput: str
    evdev: str
    windows: int
    mac: int | None


# From Carbon's Events.h. A character's code is its index, and a space stands for a key that we never use.
MAC_CHARACTERS = "asdfhgzxcv bqweryt123465 97 80 ou ip lj k    nm "
_MAC_FUNCTION_KEYS = (
    122,
    120,
    99,
    118,
    96,
    97,
    98,
    100,
    101,
    109,
    103,
    111,
    105,
    107,
    113,
    106,
    64,
    79,
    80,
    90,
)
_FUNCTION_KEYS = [
    (f"f{n}", Key(f"F{n}", f"f{n}", f"F{n}", 0x6F + n, mac)) for n, mac in enumerate(_MAC_FUNCTION_KEYS, 1)
]
MODIFIERS = {
    "shift": Key("Shift_L", "shift", "LEFTSHIFT", 0x10, 0x38),
    "ctrl": Key("Control_L", "ctrl", "LEFTCTRL", 0x11, 0x3B),
    "alt": Key("Alt_L", "alt", "LEFTALT", 0x12, 0x3A),
    "super": Key("Super_L", "cmd", "LEFTMETA", 0x5B, 0x37),
}
KEYS = {
    **MODIFIERS,
    **{
        name: Key(name, name, name.upper(), ord(name.upper()), MAC_CHARACTERS.index(name))
        for name in string.ascii_lowercase + string.digits
    },
    "home": Key("Home", "home", "HOME", 0x24, 0x73),
    "end": Key("End", "end", "END", 0x23, 0x77),
    "delete": Key("Delete", "delete", "DELETE", 0x2E, 0x75),
    "tab": Key("Tab", "tab", "TAB", 0x09, 0x30),
    "left": Key("Left", "left", "LEFT", 0x25, 0x7B),
    "right": Key("Right", "right", "RIGHT", 0x27, 0x7C),
    "up": Key("Up", "up", "UP", 0x26, 0x7E),
    "down": Key("Down", "down", "DOWN", 0x28, 0x7D),
    "backspace": Key("BackSpace", "backspace", "BACKSPACE", 0x08, 0x33),
    "space": Key("space", "space", "SPACE", 0x20, 0x31),
    **dict(_FUNCTION_KEYS[:12]),
    "enter": Key("Return", "enter", "ENTER", 0x0D, 0x24),
    "escape": Key("Escape", "esc", "ESC", 0x1B, 0x35),
    "pageup": Key("Prior", "page_up", "PAGEUP", 0x21, 0x74),
    "pagedown": Key("Next", "page_down", "PAGEDOWN", 0x22, 0x79),
}
# Many keyboards lack these, so they can be hotkeys, but no gesture presses them.
SPARE_KEYS = {
    **dict(_FUNCTION_KEYS[12:]),
    "insert": Key("Insert", "insert", "INSERT", 0x2D, None),
    "pause": Key("Pause", "pause", "PAUSE", 0x13, None),
}
_SPELLINGS = {"control": "ctrl", "option": "alt", "return": "enter", "esc": "escape", "del": "delete"}
_SPELLINGS |= dict.fromkeys(("cmd", "win", "meta"), "super")


def key_names(text: str) -> tuple[str, ...]:
    """The parts of "Control + Page_Up" in our own spelling, whether or not they are keys."""
    parts = text.lower().replace(" ", "").replace("_", "").split("+")
    return tuple(dict.fromkeys(_SPELLINGS.get(part, part) for part in parts))


def parse_keys(text: str) -> tuple[str, ...]:
    """The names in "Ctrl + C", in the order that they go down."""
    names = key_names(text)
    if names[-1] not in KEYS or not set(names[:-1]) <= set(MODIFIERS):
        raise ProtoposeError(f"{text!r} is not a key. Write one like enter, pagedown, f5 or ctrl+c.")
    return names
