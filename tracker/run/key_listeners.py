"""Each system's way to hear a chord of keys, whichever program has the focus.

All hear keys that another program sends, such as a joystick mapper, voice control or an on-screen keyboard.
None takes the keys away from the program in front, and a chord that is held down acts once.
"""

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tracker.errors import ProtoposeError
from tracker.mouse import macos
from tracker.mouse.keys import KEYS, MODIFIERS, SPARE_KEYS, key_names

_NAMED = ("home", "end", "delete", "pageup", "pagedown", "space", *(f"f{n}" for n in range(1, 13)))
_HOTKEYS = {name: key for name, key in KEYS.items() if len(name) == 1 or name in _NAMED} | SPARE_KEYS
_X11_MASKS = {"shift": 1, "ctrl": 4, "alt": 8, "super": 64}
# Virtual-key codes: for either hand, the left and the right.
_WINDOWS_MODIFIERS = {
    "shift": {0x10, 0xA0, 0xA1},
    "ctrl": {0x11, 0xA2, 0xA3},
    "alt": {0x12, 0xA4, 0xA5},
    "super": {0x5B, 0x5C},
}
_WINDOWS_PRESSES = (0x100, 0x104)  # WM_KEYDOWN and WM_SYSKEYDOWN
_WINDOWS_BREAK = 0x03  # what Pause becomes while Ctrl is down
_ALTGR_CTRL = 0x21D  # the scan code of the Ctrl that Windows presses along with AltGr


class Chord(NamedTuple):
    """A key, and the modifiers that are held with it."""

    modifiers: frozenset[str]
    key: str

    @classmethod
    def parse(cls, text: str) -> "Chord":
        *modifiers, key = key_names(text)
        if not (set(modifiers) <= set(MODIFIERS) and key in _HOTKEYS):
            raise ProtoposeError(f"{text!r} is not a hotkey. Write one like ctrl+alt+c, or f9.")
        return cls(frozenset(modifiers), key)


Actions = dict[Chord, Callable[[], None]]


class X11Listener:
    """A client of the RECORD extension, which sees keys even while a game has grabbed the keyboard."""

    def __init__(self, actions: Actions) -> None:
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
            symbol = XK.string_to_keysym(_HOTKEYS[chord.key].x11)
            mask = sum(_X11_MASKS[name] for name in chord.modifiers)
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
                modifiers = event.state & sum(_X11_MASKS.values())
                if action := self._actions.get((event.detail, modifiers)):
                    self._held.add(event.detail)
                    action()


class WindowsListener:
    """A low-level keyboard hook. It matches virtual-key codes, which stay Latin under any layout."""

    def __init__(self, actions: Actions) -> None:
        from pynput.keyboard import Listener

        self._actions = {(_HOTKEYS[key].windows, held): action for (held, key), action in actions.items()}
        self._held: set[int] = set()
        self._key_state = ctypes.WinDLL("user32").GetAsyncKeyState  # type: ignore[attr-defined]
        self._listener = Listener(win32_event_filter=self._heard)
        self._listener.start()
        self._listener.wait()

    def stop(self) -> None:
        self._listener.stop()

    def _heard(self, message: int, event: Any) -> bool:
        """Returns False, which ends pynput's own handling and leaves the key to other programs."""
        code = _HOTKEYS["pause"].windows if event.vkCode == _WINDOWS_BREAK else event.vkCode
        if event.scanCode == _ALTGR_CTRL:  # else typing a Polish letter would be Ctrl+Alt+C
            return False
        if message not in _WINDOWS_PRESSES:
            self._held.discard(code)
            return False
        # A hook misses releases on the lock screen and in elevated windows.
        self._held = {held for held in self._held if self._key_state(held) & 0x8000}
        if code not in self._held:
            modifiers = frozenset(name for name, codes in _WINDOWS_MODIFIERS.items() if codes & self._held)
            self._held.add(code)
            if action := self._actions.get((code, modifiers)):
                action()
        return False


class MacListener:
    """A Quartz event tap for key presses alone. See `tracker.mouse.macos` for why it is not pynput's."""

    def __init__(self, actions: Actions) -> None:
        import Quartz

        self._quartz, self._stopped = Quartz, threading.Event()
        codes, self._actions = macos.key_codes(), {}
        for (modifiers, key), action in actions.items():
            if key not in codes:
                raise ProtoposeError(f"A Mac has no key {key} to use as a hotkey.")
            self._actions[codes[key], macos.flags(modifiers)] = action
        self._tap = Quartz.CGEventTapCreate(
            Quartz.kCGSessionEventTap,
            Quartz.kCGHeadInsertEventTap,
            Quartz.kCGEventTapOptionListenOnly,
            Quartz.CGEventMaskBit(Quartz.kCGEventKeyDown),
            self._heard,
            None,
        )
        if self._tap is None:
            raise ProtoposeError(
                "Hotkeys are off: allow your terminal, or Protopose, in "
                "System Settings > Privacy & Security > Input Monitoring, then start again."
            )
        threading.Thread(target=self._listen, name="hotkeys", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._quartz.CFMachPortInvalidate(self._tap)  # which also ends the thread's run loop

    def _listen(self) -> None:
        quartz = self._quartz
        if (source := quartz.CFMachPortCreateRunLoopSource(None, self._tap, 0)) is None:  # stopped already
            return
        quartz.CFRunLoopAddSource(quartz.CFRunLoopGetCurrent(), source, quartz.kCFRunLoopDefaultMode)
        while not self._stopped.is_set():
            quartz.CFRunLoopRunInMode(quartz.kCFRunLoopDefaultMode, 1, False)

    def _heard(self, _proxy: object, kind: int, event: object, _context: object) -> object:
        quartz, field = self._quartz, self._quartz.CGEventGetIntegerValueField
        if kind == quartz.kCGEventTapDisabledByTimeout:  # as when compiling has kept this thread waiting
            quartz.CGEventTapEnable(self._tap, True)
        elif kind == quartz.kCGEventKeyDown and not field(event, quartz.kCGKeyboardEventAutorepeat):
            flags = quartz.CGEventGetFlags(event) & macos.flags(MODIFIERS)
            if action := self._actions.get((field(event, quartz.kCGKeyboardEventKeycode), flags)):
                action()
        return event
