"""Each system's way to move the pointer. These only translate: what to do, and when, is decided above."""

import ctypes
import os
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.errors import ProtoposeError
from tracker.mouse import macos
from tracker.mouse.characters import X11Typist, find_key
from tracker.mouse.keys import KEYS
from tracker.mouse.screens import Desktop, Rect, whole

if TYPE_CHECKING:
    from Xlib.display import Display

BUTTONS = ("left button", "middle button", "right button")  # in X11's order
USUAL_SCREEN = Rect(0, 0, 1920, 1080)
UINPUT = Path("/dev/uinput")
_INSTALL = "Install it with: pip install pynput evdev"
_ACCESSIBILITY = "/System/Library/Frameworks/ApplicationServices.framework/ApplicationServices"
_MAIN_KEYS = range(1, 89)  # evdev's codes from Escape to F12. X11's are 8 more
_AXIS = 2**15  # steps of an absolute device, from one side of the desktop to the other


class Backend:
    """A system's pointer and keyboard. A `control` is one of BUTTONS or KEYS."""

    real = False  # whether it moves the desktop's own pointer
    name = ""  # for `open_backend`, if what it holds would outlive this process
    faults: tuple[type[Exception], ...] = (OSError,)  # what it raises when the desktop has gone
    seconds, cause = 0.0, ""  # of the events to come

    def __init__(self) -> None:
        self._recent: deque[complex | None] = deque(maxlen=4)  # a system may be late to obey

    def monitors(self) -> list[Rect]:
        raise NotImplementedError

    def position(self) -> complex | None:
        return None

    def move(self, point: complex) -> None:
        self._put(*whole(point))
        self._recent.extend((point, self.position()))  # a program may confine the pointer

    def displaced(self) -> bool:
        """Whether something else has moved the pointer since the last call."""
        now = self.position()
        if now is None or now in self._recent:
            return False
        known, self._recent = bool(self._recent), deque([now], self._recent.maxlen)
        return known

    def _put(self, x: int, y: int) -> None:
        raise NotImplementedError

    def set(self, control: str, down: bool) -> None:
        raise NotImplementedError

    def click(self, button: str, count: int) -> None:
        for down in (True, False) * count:
            self.set(button, down)

    def scroll(self, right: int, down: int) -> None:
        raise NotImplementedError

    def enter(self, character: str) -> None:
        """Type it, whatever the keyboard's layout."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class X11(Backend):
    """An X server's pointer, through its XTEST extension."""

    real, name = True, "x11"

    def __init__(self) -> None:
        from Xlib import XK, X, error

        super().__init__()
        self._display, self._events, self._symbol = _x11_display(), X, XK.string_to_keysym
        self.faults, self._typist = (error.ConnectionClosedError, OSError), X11Typist(self._display)
        if not self._display.has_extension("XTEST"):
            self.close()
            raise ProtoposeError("The X server has XTEST turned off. Start it with: +extension XTEST")

    def monitors(self) -> list[Rect]:
        return _x11_monitors(self._display)

    def position(self) -> complex:
        reply = self._display.screen().root.query_pointer()
        return complex(reply.root_x, reply.root_y)

    def _put(self, x: int, y: int) -> None:
        self._display.xtest_fake_input(self._events.MotionNotify, x=x, y=y)

    def set(self, control: str, down: bool) -> None:
        if control in BUTTONS:
            self._button(BUTTONS.index(control) + 1, down)
        elif code := self._display.keysym_to_keycode(self._symbol(KEYS[control].x11)):
            self._display.xtest_fake_input(self._events.KeyPress if down else self._events.KeyRelease, code)
        self._display.sync()

    def scroll(self, right: int, down: int) -> None:
        for number in [4] * -down + [5] * down + [6] * -right + [7] * right:
            self._button(number, True)
            self._button(number, False)
        self._display.sync()

    def _button(self, number: int, down: bool) -> None:
        self._display.xtest_fake_input(
            self._events.ButtonPress if down else self._events.ButtonRelease, number
        )

    def enter(self, character: str) -> None:
        self._typist.type(character)

    def close(self) -> None:
        self._typist.close()
        self._display.close()


class Pynput(Backend):
    """The pointer of Windows and macOS, and a second way to X11's."""

    real, name = True, "pynput"

    def __init__(self) -> None:
        super().__init__()
        if sys.platform == "darwin" and not ctypes.CDLL(_ACCESSIBILITY).AXIsProcessTrusted() & 0xFF:
            raise ProtoposeError(
                "macOS does not let this program move the pointer. Allow your terminal, or Protopose, in "
                "System Settings > Privacy & Security > Accessibility, then start again."
            )
        if sys.platform == "win32":
            # Real pixels on a scaled display. It fails, harmlessly, if Qt has asked first.
            ctypes.windll.shcore.SetProcessDpiAwareness(2)
        if sys.platform == "linux":
            from Xlib.error import ConnectionClosedError

            self._display, self.faults = _x11_display(), (ConnectionClosedError, OSError)
            self._typist = X11Typist(self._display)
        try:
            from pynput import keyboard, mouse
        except ImportError as error:
            raise ProtoposeError(f"This way to move the pointer needs pynput. {_INSTALL}") from error
        self._mouse = mouse.Controller()
        self._buttons = {button: mouse.Button[button.split()[0]] for button in BUTTONS}
        if sys.platform == "darwin":
            self._keyboard, self._keys = macos.MacKeyboard(), {name: name for name in KEYS}
            return
        self._keyboard = keyboard.Controller()
        self._keys = {name: getattr(keyboard.Key, key.pynput, key.pynput) for name, key in KEYS.items()}
        if sys.platform == "win32":
            # pynput sends a letter that the layout lacks as text, so in Russian Ctrl+C would not copy.
            self._keys |= {n: keyboard.KeyCode.from_vk(key.windows) for n, key in KEYS.items() if len(n) == 1}

    def monitors(self) -> list[Rect]:
        return _x11_monitors(self._display) if sys.platform == "linux" else _native_monitors()

    def position(self) -> complex | None:
        position = self._mouse.position
        return complex(*whole(complex(*position))) if position else None

    def _put(self, x: int, y: int) -> None:
        self._mouse.position = x, y

    def set(self, control: str, down: bool) -> None:
        if control in BUTTONS:
            (self._mouse.press if down else self._mouse.release)(self._buttons[control])
        else:
            self._keyboard.touch(self._keys[control], down)

    def click(self, button: str, count: int) -> None:
        self._mouse.click(self._buttons[button], count)  # macOS must be told the count

    def scroll(self, right: int, down: int) -> None:
        if sys.platform == "darwin":
            macos.scroll(right, down)  # pynput's unit there is ten pixels
        else:
            self._mouse.scroll(right, -down)

    def enter(self, character: str) -> None:
        (self._typist if sys.platform == "linux" else self._keyboard).type(character)

    def close(self) -> None:
        if sys.platform == "linux":
            self._typist.close()
            self._display.close()


class Uinput(Backend):
    """Wayland: a virtual mouse with absolute axes, like a virtual machine's, and a virtual keyboard."""

    real = True

    def __init__(self) -> None:
        super().__init__()
        try:
            import evdev
        except ImportError as error:
            raise ProtoposeError(f"On Wayland the mouse needs evdev. {_INSTALL}") from error
        if not os.access(UINPUT, os.W_OK):
            raise ProtoposeError(
                f"On Wayland the mouse must be able to write to {UINPUT}. Run `sudo modprobe uinput`, add "
                'KERNEL=="uinput", SUBSYSTEM=="misc", TAG+="uaccess", OPTIONS+="static_node=uinput" '
                "to /etc/udev/rules.d/70-protopose.rules, then restart."
            )
        codes = self._codes = evdev.ecodes
        self._buttons = {button: codes.ecodes[f"BTN_{button.split()[0].upper()}"] for button in BUTTONS}
        self._keys = {name: codes.ecodes[f"KEY_{key.evdev}"] for name, key in KEYS.items()}
        # Wayland hides the pointer's position, so real mice are watched themselves, where that is allowed.
        self._mice = []
        for path in evdev.list_devices():
            device = evdev.InputDevice(path)
            if codes.BTN_LEFT in device.capabilities().get(codes.EV_KEY, ()):
                self._mice.append(device)
            else:
                device.close()
        axis = evdev.AbsInfo(value=0, min=0, max=_AXIS - 1, fuzz=0, flat=0, resolution=0)
        abilities: dict[int, Any] = {
            codes.EV_KEY: list(self._buttons.values()),
            codes.EV_ABS: [(codes.ABS_X, axis), (codes.ABS_Y, axis)],
            codes.EV_REL: [codes.REL_WHEEL, codes.REL_HWHEEL],
        }
        typing = sorted({*self._keys.values(), *_MAIN_KEYS})
        try:
            self._mouse = evdev.UInput(abilities, "Protopose pointer")
            self._keyboard = evdev.UInput({codes.EV_KEY: typing}, "Protopose keys")
        except (evdev.UInputError, OSError) as error:
            raise ProtoposeError(
                f"Cannot make a virtual mouse: {error}. Run: sudo modprobe uinput"
            ) from error
        self._bounds = USUAL_SCREEN
        time.sleep(0.3)  # the compositor misses events until it has opened the devices

    def monitors(self) -> list[Rect]:
        """As Xwayland knows them. Without it any size will do, since the axes span the desktop."""
        try:
            display = _x11_display()
        except ProtoposeError:
            return [self._bounds]
        found = _x11_monitors(display)
        display.close()
        self._bounds = Desktop(found).bounds
        return found

    def displaced(self) -> bool:
        moved = False
        for mouse in tuple(self._mice):
            try:
                moved |= any(event.type in (self._codes.EV_REL, self._codes.EV_ABS) for event in mouse.read())
            except BlockingIOError:
                pass
            except OSError:  # unplugged
                self._mice.remove(mouse)
        return moved

    def _put(self, x: int, y: int) -> None:
        left, top, width, height = self._bounds
        self._mouse.write(self._codes.EV_ABS, self._codes.ABS_X, int((x - left + 0.5) * _AXIS / width))
        self._mouse.write(self._codes.EV_ABS, self._codes.ABS_Y, int((y - top + 0.5) * _AXIS / height))
        self._mouse.syn()

    def set(self, control: str, down: bool) -> None:
        device, codes = (self._mouse, self._buttons) if control in BUTTONS else (self._keyboard, self._keys)
        device.write(self._codes.EV_KEY, codes[control], int(down))
        device.syn()
        time.sleep(0.03)  # libinput takes quicker changes for a bouncing switch

    def scroll(self, right: int, down: int) -> None:
        self._mouse.write(self._codes.EV_REL, self._codes.REL_HWHEEL, right)
        self._mouse.write(self._codes.EV_REL, self._codes.REL_WHEEL, -down)
        self._mouse.syn()

    def enter(self, character: str) -> None:
        """Xwayland knows the layout. What that lacks goes by its number, which GTK and IBus understand."""
        display = _x11_display()
        try:
            if self._tap_character(display, character):
                return
            self._tap(self._keys["ctrl"], self._keys["shift"], self._keys["u"])
            for digit in f"{ord(character):x} ":
                self._tap_character(display, digit)
        finally:
            display.close()

    def _tap_character(self, display: "Display", character: str) -> bool:
        code, shift = find_key(display, character) or (0, False)
        if found := code - 8 in _MAIN_KEYS:
            self._tap(*[self._keys["shift"]] * shift, code - 8)
        return found

    def _tap(self, *codes: int) -> None:
        for code, down in [*((code, 1) for code in codes), *((code, 0) for code in reversed(codes))]:
            self._keyboard.write(self._codes.EV_KEY, code, down)
            self._keyboard.syn()

    def close(self) -> None:
        for device in (self._mouse, self._keyboard, *self._mice):
            device.close()


def open_backend(name: str = "auto") -> Backend:
    wayland = bool(os.environ.get("WAYLAND_DISPLAY")) or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    if name == "auto":
        name = "pynput" if sys.platform != "linux" else "uinput" if wayland else "x11"
    elif name != "pynput" and sys.platform != "linux":
        raise ProtoposeError(f"The backend {name} is for Linux. Choose auto.")
    return {"x11": X11, "pynput": Pynput, "uinput": Uinput}[name]()


def _x11_display() -> "Display":
    from Xlib import display, error

    with suppress(error.DisplayError, error.ConnectionClosedError, error.XauthError, OSError):
        return display.Display()
    raise ProtoposeError(
        "There is no display with a pointer to move. Run this inside a desktop, or use --dry-run FILE."
    )


def _x11_monitors(display: "Display") -> list[Rect]:
    root = display.screen().root
    listed = root.xrandr_get_monitors().monitors if hasattr(root, "xrandr_get_monitors") else []
    listed = sorted(listed, key=lambda monitor: not monitor.primary)
    everything = root.get_geometry()
    return [Rect(m.x, m.y, m.width_in_pixels, m.height_in_pixels) for m in listed] or [
        Rect(0, 0, everything.width, everything.height)
    ]


def _native_monitors() -> list[Rect]:
    """On Windows and macOS the main monitor is the one at the origin."""
    found: list[Rect] = []
    if sys.platform == "win32":
        from ctypes import wintypes

        @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HMONITOR, wintypes.HDC, wintypes.LPRECT, wintypes.LPARAM)
        def add(_monitor: int, _context: int, pointer: Any, _data: int) -> bool:
            box = pointer.contents
            found.append(Rect(box.left, box.top, box.right - box.left, box.bottom - box.top))
            return True

        ctypes.windll.user32.EnumDisplayMonitors(None, None, add, 0)
    else:
        import Quartz

        for display in Quartz.CGGetActiveDisplayList(16, None, None)[1]:
            origin, size = Quartz.CGDisplayBounds(display)
            found.append(Rect(*map(round, (*origin, *size))))
    return sorted(found, key=lambda monitor: monitor.corner != 0) or [USUAL_SCREEN]
