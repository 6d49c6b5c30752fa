"""From gestures, dwells, the palette and the keyboard to actions."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tracker.mouse.actions import Actions
from tracker.mouse.aiming import HeadAim
from tracker.mouse.device import PointerDevice
from tracker.mouse.dwell import TILES, Dwell, HiddenPalette, palette_box, tile_at
from tracker.mouse.gestures import SHUT, Gestures
from tracker.mouse.keyboard import ScreenKeyboard
from tracker.mouse.screens import Rect
from tracker.mouse.settings import KEY_ACTIONS, LEFT_CLICKS, MouseSettings

COMMANDS = ("pause", "centre", "dwell", "move", "set up")  # for the mouse itself
_JUST_NOW = 0.7  # seconds
_TALKING = 0.15  # the level of the mouth at which a dwell waits


@dataclass
class MouseMemory:
    """The state that passes from one Mouse to the next: the head's centre, and when it last acted."""

    head: HeadAim = field(default_factory=HeadAim)
    clicked: float = -math.inf  # by time.monotonic
    pointed: float = -math.inf  # when it last had the pointer

    def just_clicked(self) -> bool:
        """Whether the click that a window is handling now was the mouse's own."""
        return time.monotonic() - self.clicked < _JUST_NOW

    def in_use(self) -> bool:
        """Whether that click may be its user's, who may point with it and click with a switch."""
        return time.monotonic() - max(self.clicked, self.pointed) < _JUST_NOW


class Clicking:
    """The part of the mouse that turns gestures, dwells and the palette into actions.

    `command` is given any of COMMANDS. There is a dwell and a palette only if they can be `seen`.
    """

    def __init__(
        self,
        settings: MouseSettings,
        device: PointerDevice,
        memory: MouseMemory,
        command: Callable[[str], None],
        seen: bool,
    ) -> None:
        self._settings, self._device, self._memory, self._command, self._seen = (
            settings,
            device,
            memory,
            command,
            seen,
        )
        self.actions, self.gestures, self.dwell = Actions(device), Gestures(settings.bindings), Dwell()
        self.chosen = ""  # on the palette: what the next left click or dwell does
        self.keyboard, self._hidden = ScreenKeyboard(device), HiddenPalette()
        self.capture: Callable[[complex], None] | None = None  # if set, it takes every click's place
        self.count = 0  # of clicks, keys and tiles
        self._dwell_drops = False  # whether the drag that is on came from the palette
        self._pixel = self._aim = 0j

    def configure(self, settings: MouseSettings) -> None:
        if settings.bindings != self._settings.bindings:
            self.let_go("settings")
            self.gestures = Gestures(settings.bindings)
        self._settings = settings

    @property
    def palette(self) -> Rect | None:
        """The palette's box. It is hidden only if the user has another way to click."""
        settings = self._settings
        hidden = settings.palette == "hidden" and (settings.dwell or settings.clicking_gesture)
        if not self._seen or self.capture or (hidden and not self._hidden.out):
            return None
        return palette_box(self._device.desktop, settings.palette)

    @property
    def tile(self) -> str | None:
        return None if self.actions.doing else tile_at(self.palette, self._pixel)

    def let_go(self, cause: str) -> None:
        self.actions.stop(cause)
        self.dwell.disarm()

    def choose(self, tile: str) -> None:
        """`tile` is one of the palette's, or "key " and the name of one of the keyboard's keys."""
        if tile in COMMANDS:
            self._command(tile)
        elif tile == "keyboard":
            self.keyboard.toggle()
        elif tile.startswith("key "):
            self.keyboard.press(tile.removeprefix("key "), "real mouse")
        else:
            self.chosen = "" if tile == self.chosen else tile

    def update(
        self,
        pixel: complex,
        aim: complex,
        strengths: Mapping[str, float],
        now: float,
        elapsed: float,
        trusted: bool,
    ) -> None:
        self._pixel, self._aim = pixel, aim
        self._hidden.update(self._device.desktop, pixel, elapsed)
        self.keyboard.point(None if self.actions.doing or self.capture else pixel)
        for gesture, begins in self.gestures.update(strengths, now, elapsed, trusted):
            binding = self.gestures.bindings[gesture]
            if begins:
                self._act(binding.action, gesture, binding.key)
                continue
            if self.actions.dragging:
                self._memory.clicked = time.monotonic()
            self.actions.end(gesture)
            if binding.action == "scroll" and self._settings.target == "hand":
                self.actions.scroll_origin = None
        if trusted and self._seen and self.actions.scroll_origin is None and not self.gestures.active:
            watched = 0.0 if strengths.get("eyes shut", 0.0) > SHUT else elapsed  # someone may doze off
            self._rest(strengths.get("raw mouth", 0.0) > _TALKING or self.gestures.talk.talking, watched)
        else:
            self.dwell.disarm()

    def _rest(self, talking: bool, elapsed: float) -> None:
        """The dwell always works on the palette, and elsewhere when it is on or has a job to finish."""
        settings = self._settings
        radius = settings.dwell_radius * self._device.desktop.scale * (1 + settings.tremor / 10)
        wanted = settings.dwell or self.chosen or (self._dwell_drops and self.actions.dragging) or self.tile
        if talking or self.gestures.progress or not wanted:
            self.dwell.wait()
            elapsed = 0.0
        place = self._pixel
        # A key or a tile is all one place, so a tremor neither delays it nor repeats it.
        if key := self.keyboard.under:
            place, radius = complex(key.column, key.row), 0.5
        elif tile := self.tile:
            place, radius = complex(-1, TILES.index(tile)), 0.5
        if self.dwell.update(place, elapsed, settings.dwell_time, radius):
            self._act("left click", "dwell")

    def _act(self, action: str, cause: str, key: str = "") -> None:
        self.dwell.disarm()
        self.count += 1
        if self.capture:
            if action in LEFT_CLICKS:
                self.capture(self._pixel)
        elif action in COMMANDS:
            self._command(action)
        elif action not in KEY_ACTIONS and (tile := self.tile):
            self.choose(tile)
        elif action not in KEY_ACTIONS and (under := self.keyboard.under):
            self._memory.clicked, self.chosen = time.monotonic(), ""
            self.keyboard.press(under.name, cause)
        else:
            if not self.actions.doing:
                self._dwell_drops = bool(self.chosen)
                if action in LEFT_CLICKS and self.chosen:
                    action, self.chosen = self.chosen, ""
            self._memory.clicked = time.monotonic()
            self.actions.begin(action, cause, self._aim, key, self.keyboard.take_modifiers())
