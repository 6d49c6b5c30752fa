"""Keys for centre and pause that work whichever program has the focus."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self

from tracker.errors import ProtoposeError
from tracker.outputs.base import Controls
from tracker.settings import HotkeySettings

# Our names for keys: X11's, and pynput's.
_MODIFIERS = {"shift": (1, "shift"), "ctrl": (4, "ctrl"), "alt": (8, "alt"), "super": (64, "cmd")}
_NAMED_KEYS = {f"f{n}": (f"F{n}", f"f{n}") for n in range(1, 21)} | {
    "home": ("Home", "home"),
    "end": ("End", "end"),
    "insert": ("Insert", "insert"),
    "delete": ("Delete", "delete"),
    "pageup": ("Prior", "page_up"),
    "pagedown": ("Next", "page_down"),
    "pause": ("Pause", "pause"),
    "space": ("space", "space"),
}
_ALIASES = {"control": "ctrl", "cmd": "super", "win": "super", "meta": "super", "option": "alt"}


class Chord(NamedTuple):
    modifiers: frozenset[str]
    key: str

    @classmethod
    def parse(cls, text: str) -> "Chord":
        *modifiers, key = (_ALIASES.get(part, part) for part in text.lower().replace(" ", "").split("+"))
        plain = len(key) == 1 and key.isascii() and key.isalnum()
        if not (set(modifiers) <= set(_MODIFIERS) and (plain or key in _NAMED_KEYS)):
            raise ProtoposeError(f"{text!r} is not a hotkey. Write one like ctrl+alt+c, or f9.")
        return cls(frozenset(modifiers), key)


class Hotkeys:
    """Listens until closed. Tracking can do without it, so trouble is put in `problem` and not raised."""

    def __init__(self, keys: HotkeySettings, controls: Controls) -> None:
        self.problem: str | None = None
        self._listener: Any = None
        wanted = ((keys.centre, controls.centre), (keys.pause, controls.toggle_pause))
        try:
            actions = {Chord.parse(text): action for text, action in wanted if text.strip()}
            if len(actions) < sum(bool(text.strip()) for text, _ in wanted):
                raise ProtoposeError("Centre and pause cannot share a hotkey.")
            if actions:
                self._listener = (_X11Listener if sys.platform == "linux" else _pynput_listener)(actions)
        except ProtoposeError as error:
            self.problem = str(error)

    def close(self) -> None:
        if self._listener is not None:
            self._listener.stop()
            self._listener = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _pynput_listener(actions: dict[Chord, Callable[[], None]]) -> Any:
    from pynput.keyboard import GlobalHotKeys

    def spelled(chord: Chord) -> str:
        key = f"<{_NAMED_KEYS[chord.key][1]}>" if chord.key in _NAMED_KEYS else chord.key
        return "+".join([*(f"<{_MODIFIERS[name][1]}>" for name in chord.modifiers), key])

    try:
        listener = GlobalHotKeys({spelled(chord): action for chord, action in actions.items()})
    except ValueError as error:
        raise ProtoposeError(f"This system has no key {error} to use as a hotkey.") from error
    listener.start()
    return listener


class _X11Listener:
    """Watches through the RECORD extension, which sees keys even while a game has grabbed the keyboard."""

    def __init__(self, actions: dict[Chord, Callable[[], None]]) -> None:
        from Xlib import XK, X, display, error
        from Xlib.ext import record

        try:
            self._control, self._feed = display.Display(), display.Display()
        except (error.DisplayError, error.ConnectionClosedError, error.XauthError, OSError) as cause:
            raise ProtoposeError("Hotkeys are off: there is no X11 display.") from cause
        if not self._control.has_extension("RECORD"):
            raise ProtoposeError("Hotkeys are off: the X server lacks the RECORD extension.")
        self._actions = {}
        for chord, action in actions.items():
            symbol = XK.string_to_keysym(_NAMED_KEYS.get(chord.key, (chord.key,))[0])
            mask = sum(_MODIFIERS[name][0] for name in chord.modifiers)
            self._actions[self._control.keysym_to_keycode(symbol), mask] = action
        nothing = dict.fromkeys(("core_requests", "core_replies", "delivered_events", "errors"), (0, 0))
        ranges: dict[str, Any] = nothing | dict.fromkeys(("ext_requests", "ext_replies"), (0, 0, 0, 0))
        ranges |= {"device_events": (X.KeyPress, X.KeyRelease), "client_started": False, "client_died": False}
        self._context = self._feed.record_create_context(0, [record.AllClients], [ranges])
        self._held: set[int] = set()
        self._listening = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="hotkeys", daemon=True)
        self._thread.start()
        self._listening.wait(1)

    def stop(self) -> None:
        from Xlib.error import ConnectionClosedError

        with suppress(ConnectionClosedError):
            self._control.record_disable_context(self._context)
            self._control.sync()
            self._control.close()
        self._thread.join(1)

    def _listen(self) -> None:
        from Xlib.error import ConnectionClosedError

        with suppress(ConnectionClosedError):
            self._feed.record_enable_context(self._context, self._heard)
            self._feed.close()

    def _heard(self, reply: Any) -> None:
        from Xlib import X
        from Xlib.protocol.rq import EventField

        self._listening.set()
        data = reply.data
        while data:
            event, data = EventField(None).parse_binary_value(data, self._feed.display, None, None)
            if event.type == X.KeyRelease:
                self._held.discard(event.detail)
            elif event.type == X.KeyPress and event.detail not in self._held:  # a held key repeats
                modifiers = event.state & sum(mask for mask, _ in _MODIFIERS.values())
                if action := self._actions.get((event.detail, modifiers)):
                    self._held.add(event.detail)
                    action()
