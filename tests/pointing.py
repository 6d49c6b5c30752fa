"""A simulated user of the mouse, and a second X client that sees what other programs would."""

import numpy as np

from tracker.mouse.backends import USUAL_SCREEN, Backend
from tracker.mouse.device import PointerDevice
from tracker.mouse.dwell import TILES
from tracker.mouse.keyboard import COLUMNS, ROWS, page_keys
from tracker.mouse.mouse import Mouse
from tracker.mouse.settings import MouseSettings
from tracker.outputs.base import Controls
from tracker.tracking.result import Pose, Result

MOUTH, SMILE = {"jawOpen": 0.8}, {"mouthSmileLeft": 0.9, "mouthSmileRight": 0.9}
BROWS = {"browInnerUp": 0.9, "browOuterUpLeft": 0.9, "browOuterUpRight": 0.9}
WINK, BLINK = {"eyeBlinkLeft": 0.95}, {"eyeBlinkLeft": 1.0, "eyeBlinkRight": 1.0}
DOWN, UP = ("left button", True), ("left button", False)


class Desk(Backend):
    """Keeps `events`, and in `places` where each happened."""

    def __init__(self, *screens):
        super().__init__()
        self.screens = list(screens or [USUAL_SCREEN])
        self.at, self.events, self.places = self.screens[0].middle, [], []

    def monitors(self):
        return self.screens

    def position(self):
        return self.at

    def _put(self, x, y):
        self.at = complex(x, y)

    def set(self, control, down):
        self.events.append((control, down))
        self.places.append(self.at)

    def scroll(self, right, down):
        self.events.append(("wheel", complex(right, down)))

    def enter(self, character):
        self.events.append(("text", character))


class Sitter:
    """Gives a Mouse 30 Results a second. `aim` is rightwards + downwards j: degrees, or a hand's half cm."""

    def __init__(self, backend=None, *, noise=0.0, watched=False, output=None, **settings):
        self.desk, self.noise, self.random = backend or Desk(), noise, np.random.default_rng(0)
        self.controls, self.saved, self.view = Controls(), {}, None
        self.settings = MouseSettings(**settings)
        self.mouse = output or Mouse(
            self.settings,
            PointerDevice(self.desk, watched=watched),
            self.controls,
            show=lambda view: setattr(self, "view", view),
            save=self.saved.update,
        )
        self.aim, self.time, self.path, self.hand_yaw = 0j, 0.0, [], 0.0
        self.rest(1)

    def frame(self, channels=None, confidence=1.0):
        aim = self.aim + complex(*self.random.normal(0, self.noise, 2))
        face = self.settings.target == "face"
        pose = (
            Pose(aim.real, -aim.imag, 0, 0, 0, 60)
            if face
            else Pose(self.hand_yaw, 0, 0, -aim.real / 2, aim.imag / 2, 50)
        )
        self.time += 1 / 30
        pose = pose if confidence else None
        self.mouse.write(Result(0, self.time, confidence, pose, channels or {}, target=self.settings.target))
        self.path.append(self.view and self.view.pixel)

    def rest(self, seconds, channels=None, confidence=1.0):
        self.turn(self.aim, seconds, channels, confidence)

    def turn(self, aim, seconds=0.5, channels=None, confidence=1.0):
        for step in np.linspace(self.aim, aim, round(seconds * 30) + 1)[1:].tolist():
            self.aim = step
            self.frame(channels, confidence)

    def make(self, channels, seconds=0.7):
        self.rest(seconds, channels)
        self.rest(0.4)

    def steer(self, miss, pixels_a_step=48):
        """Move, watching, until `miss()` is small."""
        for _ in range(30):
            if abs(miss()) < 5:
                return
            self.turn(self.aim + 0.8 * miss() / pixels_a_step, 0.2)
            self.rest(0.2)
        raise AssertionError(f"still {miss()} away")

    def point_at(self, pixel, pixels_a_step=48):
        self.steer(lambda: pixel - self.view.pixel, pixels_a_step)

    def dwell_on(self, tile):
        box = self.view.palette
        middle = complex(box.middle.real, box.top + (TILES.index(tile) + 0.5) * box.height / len(TILES))
        self.steer(lambda: 0 if self.view.tile == tile else middle - self.view.pixel)
        self.rest(1.6)

    def point_at_key(self, name):
        view = self.view.keyboard
        key, box = next(key for key in page_keys(view.page) if key.name == name), view.box
        across, down = (key.column + key.span / 2) / COLUMNS, (key.row + 0.5) / ROWS
        self.point_at(
            box.corner + complex(across * box.width, down * box.height), self.view.desktop.main.width / 40
        )

    def work_the_pad(self):
        def miss():
            pad = self.view.pad
            return 0 if pad.progress else pad.mark - pad.dot

        for _ in range(3):
            self.steer(miss, 22)
            self.rest(0.7)


class Bystander:
    """A program with a window over the whole screen."""

    def __init__(self):
        from Xlib import X, display

        self._display, self._x, self._events = display.Display(), X, []
        self._root = self._display.screen().root
        size = self._root.get_geometry()
        mask = X.ButtonPressMask | X.ButtonReleaseMask | X.KeyPressMask | X.KeyReleaseMask
        self._window = self._root.create_window(
            0, 0, size.width, size.height, 0, X.CopyFromParent, event_mask=mask, override_redirect=True
        )
        self._window.map()
        self._window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.sync()

    @property
    def at(self):
        reply = self._root.query_pointer()
        return complex(reply.root_x, reply.root_y)

    @property
    def holding(self):
        return bool(self._root.query_pointer().mask or any(self._display.query_keymap()))

    @property
    def events(self):
        """Such as ("+", 1) for a press of the left button, and ("-", "c") for the release of a key."""
        from Xlib import XK

        self._display.sync()
        while self._display.pending_events():
            event, x = self._display.next_event(), self._x
            sign = "+" if event.type in (x.ButtonPress, x.KeyPress) else "-"
            if event.type in (x.ButtonPress, x.ButtonRelease):
                self._events.append((sign, event.detail))
            elif event.type in (x.KeyPress, x.KeyRelease):
                symbol = self._display.keycode_to_keysym(event.detail, 0)
                self._events.append((sign, next(n[3:] for n, v in vars(XK).items() if v == symbol)))
        return self._events

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._display.close()
