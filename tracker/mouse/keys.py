"""The keys that a gesture can press, and what each system calls them."""

import string
from typing import NamedTuple

from tracker.errors import ProtoposeError


class Key(NamedTuple):
    x11: str
    pynput: str
    evdev: str


MODIFIERS = {
    "shift": Key("Shift_L", "shift", "LEFTSHIFT"),
    "ctrl": Key("Control_L", "ctrl", "LEFTCTRL"),
    "alt": Key("Alt_L", "alt", "LEFTALT"),
    "super": Key("Super_L", "cmd", "LEFTMETA"),
}
_PLAIN = ("Home", "End", "Delete", "Tab", "Left", "Right", "Up", "Down", "BackSpace", "space")
KEYS = {
    **MODIFIERS,
    **{name: Key(name, name, name.upper()) for name in string.ascii_lowercase + string.digits},
    **{name.lower(): Key(name, name.lower(), name.upper()) for name in _PLAIN},
    **{f"f{n}": Key(f"F{n}", f"f{n}", f"F{n}") for n in range(1, 13)},
    "enter": Key("Return", "enter", "ENTER"),
    "escape": Key("Escape", "esc", "ESC"),
    "pageup": Key("Prior", "page_up", "PAGEUP"),
    "pagedown": Key("Next", "page_down", "PAGEDOWN"),
}
_SPELLINGS = {"control": "ctrl", "option": "alt", "return": "enter", "esc": "escape", "del": "delete"}
_SPELLINGS |= dict.fromkeys(("cmd", "win", "meta"), "super")


def parse_keys(text: str) -> tuple[str, ...]:
    """The names in "Ctrl + C", in the order that they go down."""
    parts = text.lower().replace(" ", "").replace("_", "").split("+")
    names = tuple(dict.fromkeys(_SPELLINGS.get(part, part) for part in parts))
    if names[-1] not in KEYS or not set(names[:-1]) <= set(MODIFIERS):
        raise ProtoposeError(f"{text!r} is not a key. Write one like enter, pagedown, f5 or ctrl+c.")
    return names
