"""From gestures, dwells and the palette to actions."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tracker.mouse.actions import Actions
from tracker.mouse.aiming import HeadAim
from tracker.mouse.device import PointerDevice
from tracker.mouse.dwell import Dwell, palette_box, tile_at
from tracker.mouse.gestures import Gestures
from tracker.mouse.screens import Rect
from tracker.mouse.settings import KEY_ACTIONS, LEFT_CLICKS, MouseSettings

COMMANDS = ("pause", "centre", "dwell", "move")  # for the mouse itself
_TALKING, _SHUT = 0.15, 0.8  # levels of the mouth and the eyes at which a dwell waits


@dataclass
class MouseMemory:
    """The state that passes from one Mouse to the next: the head's centre, and the last click's time."""

    head: HeadAim = field(default_factory=HeadAim)
    clicked: float = -math.inf  # by time.monotonic

    def just_clicked(self) -> bool:
        """Whether the click that a window is handling now was the mouse's own."""
        return time.monotonic() - self.clicked < 0.7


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
        return palette_box(self._device.desktop, settings.palette) if self._seen and not hidden else None

    @property
    def tile(self) -> str | None:
        return None if self.actions.doing else tile_at(self.palette, self._pixel)

    def let_go(self, cause: str) -> None:
        self.actions.stop(cause)
        self.dwell.disarm()

    def choose(self, tile: str) -> None:
        if tile in COMMANDS:
            self._command(tile)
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
            watched = 0.0 if strengths.get("eyes shut", 0.0) > _SHUT else elapsed  # someone may doze off
            self._rest(strengths.get("mouth", 0.0) > _TALKING, watched)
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
        if self.dwell.update(self._pixel, elapsed, settings.dwell_time, radius):
            self._act("left click", "dwell")

    def _act(self, action: str, cause: str, key: str = "") -> None:
        self.dwell.disarm()
        if action in COMMANDS:
            self._command(action)
        elif action not in KEY_ACTIONS and (tile := self.tile):
            self.choose(tile)
        else:
            if not self.actions.doing:
                self._dwell_drops = bool(self.chosen)
                if action in LEFT_CLICKS and self.chosen:
                    action, self.chosen = self.chosen, ""
            self._memory.clicked = time.monotonic()
            self.actions.begin(action, cause, self._aim, key)
