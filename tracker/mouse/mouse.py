"""The mouse: it decides, frame by frame, whether the user is pointing and whether they may click."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from tracker.mouse.aiming import AimFilter, HandAim
from tracker.mouse.clicking import Clicking, MouseMemory
from tracker.mouse.device import PointerDevice
from tracker.mouse.dwell import PadView, WakePad
from tracker.mouse.gestures import levels
from tracker.mouse.keyboard import KeyboardView
from tracker.mouse.screens import Desktop, Rect
from tracker.mouse.set_up import Moment, SetUp, SetUpView
from tracker.mouse.settings import MouseSettings
from tracker.mouse.steering import Steering
from tracker.outputs.base import Controls, Output
from tracker.tracking.result import Result

State = Literal[
    "centring", "pointing", "weak", "lost", "lifted", "away", "paused", "real mouse", "setting up"
]

_FAINT, _SURE = 0.3, 0.6  # the least confidence to move the pointer, and to click
_TRUST_SECONDS = {"face": 0.5, "hand": 0.15}  # of sure tracking before anything may click
_WEAK_SECONDS = 0.3  # of weak tracking that end a drag
_STALE_SECONDS = 0.4  # between two frames
_YIELD_SECONDS = 1.5  # after a real mouse has stopped
_CENTRE_SECONDS = 2.0  # to look back at the middle
_AWAY_SECONDS = 2.0
_FIST, _OPEN_HAND = 0.5, 0.3
# Steps a second. Nobody clicks during a quicker movement, so it is never pinned. A pinch itself jerks a hand.
_AIMING_SPEED = {"face": 10.0, "hand": 20.0}
_CALM_SECONDS = 0.1
# Steps of movement that a pinned pointer ignores: while a gesture changes, and while it is held.
_SLACK = {"face": (1.5, 0.5), "hand": (4.0, 1.2)}


class MouseView(NamedTuple):
    """All that there is to show on the screen."""

    state: State
    settings: MouseSettings
    desktop: Desktop
    pixel: complex
    progress: float  # of a dwell, a gesture's hold or the wait to centre
    doing: str  # "drag" or "scroll" while one is on
    chosen: str  # what the next click will be
    palette: Rect | None
    tile: str | None  # under the pointer
    pad: PadView | None
    keyboard: KeyboardView | None
    set_up: SetUpView | None
    clicks: int  # so far, with keys and tiles


class Mouse(Output):
    """An output that moves the pointer and clicks.

    `show` is given a MouseView after each frame and None at the end; `save`, what the palette or the
    set-up changes. Without `show` nothing is on the screen: no palette, pad, dwell, keyboard or set-up.
    """

    ignores_pause = True

    def __init__(
        self,
        settings: MouseSettings,
        device: PointerDevice,
        controls: Controls | None = None,
        *,
        show: Callable[[MouseView | None], None] | None = None,
        save: Callable[[dict[str, Any]], None] = lambda changes: None,
        memory: MouseMemory | None = None,
    ) -> None:
        self.settings = settings
        self.state: State = "centring"
        self._device, self._controls, self._show, self._save = device, controls or Controls(), show, save
        self._memory, self._face = memory or MouseMemory(), settings.target == "face"
        self._aiming = self._memory.head if self._face else HandAim()
        self._aim_filter, self._steering, self._pad = (
            AimFilter(),
            Steering(settings, device.desktop),
            WakePad(),
        )
        self._clicking = Clicking(settings, device, self._memory, self._command, seen=show is not None)
        self._requests: deque[Callable[[], None]] = deque()
        self._now = self._yield_until = self._changed_at = -math.inf
        self._centre_in: float | None = None
        self._set_up: SetUp | None = None
        self._tried: dict[str, Any] = {}  # the set-up's changes that are in use
        self._sure_for = self._weak_for = self._away_for = 0.0
        self._paused = self._seen = self._started = self._lifted = self._changing = False

    def configure(self, settings: MouseSettings) -> None:
        """From any thread. The target and the backend cannot change."""
        self._requests.append(lambda: self._use(settings))

    def choose(self, tile: str) -> None:
        """From any thread: act as if this tile of the palette had been dwelt on.

        During the set-up, "set up" ends it.
        """
        self._requests.append(lambda: self._clicking.choose(tile))

    def centre(self) -> None:
        # Someone who has clicked a Centre button with their head is looking at that button.
        self._centre_in = _CENTRE_SECONDS if self._memory.just_clicked() else 0.0

    def pause(self, paused: bool) -> None:
        if paused != self._paused:
            self._paused = paused
            self._end_set_up()
            self._let_go("pause")
            self._pad.restart()

    def close(self) -> None:
        try:
            self._device.close()
        finally:
            if self._show is not None:
                self._show(None)

    def write(self, result: Result) -> None:
        elapsed, self._now = result.time - self._now, result.time
        with self._device.frame(result.time):
            while self._requests:
                self._requests.popleft()()
            if self._device.desktop is not self._steering.desktop:
                self._use(self.settings)
            if self._device.displaced():
                self._yield_until = self._now + _YIELD_SECONDS
            if not 0 <= elapsed <= _STALE_SECONDS:
                self._lose("stall")
                elapsed = 0.0
            self.state = self._step(result, max(elapsed, 1e-3))
            if self._set_up and self._set_up.finished:
                self._end_set_up()
        if self.state in ("pointing", "weak"):
            self._memory.pointed = time.monotonic()
        if self._show is not None:
            self._show(self._view())

    def _step(self, result: Result, elapsed: float) -> State:
        if result.target != self.settings.target or result.confidence < _FAINT:
            result = replace(result, pose=None)
        centred = self._centre_in is not None and self._centre_in <= 0 and result.pose is not None
        if centred:
            self._aiming.centre()
            self._centre_in = None
            self._lose("centre")
        if (raw := self._aiming.update(result)) is None:
            self._lose("lost")
            if self._set_up:
                self._set_up.wait(elapsed)
            return "paused" if self._paused else "lost" if result.pose is None else "centring"
        if not self._seen:
            self._find(raw, centred)
        before, strengths = self._aim_filter.aim, levels(result)
        aim = self._aim_filter.update(raw, elapsed, self.settings.tremor)
        self._clicking.gestures.watch(strengths, aim, elapsed)
        self._lifted = strengths.get("fist", 0.0) > (_OPEN_HAND if self._lifted else _FIST)
        sure = result.confidence >= _SURE
        self._sure_for = self._sure_for + elapsed if sure and not self._lifted else 0.0
        self._weak_for = 0.0 if sure else self._weak_for + elapsed
        trusted = self._sure_for >= _TRUST_SECONDS[result.target]

        if self._set_up and not self._advance_set_up(self._set_up, Moment(aim, strengths, elapsed), sure):
            self._steering.skip(aim)
            return "setting up"
        if state := self._resting(elapsed):
            self._let_go(state)
            (self._steering.skip if self._face else self._steering.lift)(aim)
            self._wake(state, strengths, aim - before, elapsed, trusted)
            return state
        self._point(aim, aim - before, elapsed)
        trusted = trusted and not self._away_for
        self._clicking.update(self._steering.pixel, aim, strengths, self._now, elapsed, trusted)
        if self._weak_for > _WEAK_SECONDS:
            self._clicking.let_go("weak")
            return "weak"
        return "pointing"

    def _advance_set_up(self, set_up: SetUp, moment: Moment, sure: bool) -> bool:
        """Give it this frame. True while it wants the pointer to work."""
        if sure:
            set_up.update(moment)
        else:
            set_up.wait(moment.elapsed)
        if set_up.changes != self._tried:
            first, self._tried = not self._tried, set_up.changes
            self._use(replace(self.settings, **set_up.changes))
            self._save(set_up.changes)
            if first:
                self._steering.jump(self._steering.place(moment.aim))
        return set_up.practising

    def _begin_set_up(self) -> None:
        def settle() -> None:
            self._centre_in = 0.0
            if self._face:
                self._controls.declare_rest()

        self._controls.paused = False
        self.pause(False)
        self._lose("set-up")
        self._set_up, self._tried = SetUp(self.settings, self._device.desktop, settle), {}
        self._clicking.capture, self._clicking.chosen, self._centre_in = self._set_up.click, "", None

    def _end_set_up(self) -> None:
        if self._set_up:
            self._set_up = self._clicking.capture = None
            self._lose("set-up")

    def _resting(self, elapsed: float) -> State | None:
        """Why the pointer is to be left alone, if it is."""
        off = self._face and self._steering.off_screen and not self._set_up
        scrolling = self._clicking.actions.doing == "scroll"
        self._away_for = self._away_for + elapsed if off and not scrolling else 0.0
        if self._centre_in is not None:
            self._centre_in -= elapsed
            return "centring"
        if self._paused:
            return "paused"
        if self._now < self._yield_until:
            if (position := self._device.position()) is not None:
                self._steering.jump(position)
            return "real mouse"
        if self._away_for > _AWAY_SECONDS:
            return "away"
        self._pad.restart()
        return "lifted" if self._lifted else None

    def _find(self, aim: complex, centred: bool) -> None:
        """Start pointing, on the first frame or after a loss. Only a new centre makes the pointer jump."""
        steering, absolute = self._steering, self.settings.absolute
        self._aim_filter.restart(aim)
        if centred:
            steering.centre()
        elif not self._started:
            position = self._device.position()
            steering.jump(steering.place(aim) if absolute or position is None else position)
        (steering.skip if self._face or absolute else steering.lift)(aim)
        self._seen = self._started = True

    def _lose(self, cause: str) -> None:
        self._let_go(cause)
        self._clicking.gestures.forget()
        self._seen, self._sure_for = False, 0.0

    def _let_go(self, cause: str) -> None:
        self._clicking.let_go(cause)
        self._steering.unpin()
        self._changing = False

    def _wake(
        self, state: State, strengths: dict[str, float], movement: complex, elapsed: float, trusted: bool
    ) -> None:
        """While paused or looking away, only the pad and the gestures for pause and centre are heeded."""
        gestures, asleep = self._clicking.gestures, state in ("paused", "away")
        for gesture, begins in gestures.update(strengths, self._now, elapsed, trusted and asleep):
            if begins and (action := gestures.bindings[gesture].action) in ("pause", "centre"):
                self._command(action)
        if asleep and self._show is not None and self._pad.update(movement, elapsed, self.settings.gain):
            self._command("pause" if state == "paused" else "centre")

    def _point(self, aim: complex, movement: complex, elapsed: float) -> None:
        steering, settings = self._steering, self.settings
        actions, gestures = self._clicking.actions, self._clicking.gestures
        if actions.doing == "scroll":
            (steering.skip if self._face else steering.lift)(aim)
            if self._face or not gestures.active:
                speed = settings.scroll_speed * settings.gain
                actions.scroll_by_tilt(aim, elapsed, speed, idle_limit=1 + 2 * settings.dwell_time)
            else:
                actions.scroll_by_stroke(movement, settings.scroll_speed)
            return
        # A gesture shakes the head or cups the palm, so the pointer is pinned from its first sign.
        if gestures.changing:
            self._changed_at = self._now
        changing = self._now - self._changed_at < _CALM_SECONDS
        if not (changing or gestures.progress or gestures.active):
            steering.unpin()
        elif changing != self._changing and (
            steering.pinned or (changing and self._aim_filter.speed < _AIMING_SPEED[settings.target])
        ):
            steering.pin()
        self._changing = changing
        steering.steer(aim, self._aim_filter.speed, elapsed, _SLACK[settings.target][not changing])
        self._device.move(steering.pixel)

    def _command(self, name: str) -> None:
        if name == "pause":
            self._controls.paused = not self._paused
            self.pause(not self._paused)
        elif name == "centre":
            # Someone who chose this on the palette or the pad needs time to look back at the middle.
            self._centre_in = 0.0 if self._by_gesture("centre") else _CENTRE_SECONDS
        elif name == "set up":
            if self._set_up:
                self._end_set_up()
            elif self._show is not None:
                self._begin_set_up()
        else:
            side = "right" if self.settings.palette == "left" else "left"
            changes: dict[str, Any] = (
                {"palette": side} if name == "move" else {"dwell": not self.settings.dwell}
            )
            self._use(replace(self.settings, **changes))
            self._save(changes)

    def _by_gesture(self, action: str) -> bool:
        active = self._clicking.gestures.active
        return active is not None and self.settings.binding(active).action == action

    def _use(self, settings: MouseSettings) -> None:
        self.settings = settings
        self._clicking.configure(settings)
        self._steering.configure(settings, self._device.desktop)

    def _view(self) -> MouseView:
        clicking, desktop, pointing = self._clicking, self._device.desktop, self.state == "pointing"
        progress = max(clicking.dwell.progress, clicking.gestures.progress) if pointing else 0.0
        if self._centre_in:
            progress = min(1 - self._centre_in / _CENTRE_SECONDS, 1.0)
        pad = self._pad.view(desktop, self.settings.palette) if self.state in ("paused", "away") else None
        return MouseView(
            *(self.state, self.settings, desktop, self._steering.pixel, progress),
            doing=clicking.actions.doing,
            chosen=clicking.chosen,
            palette=None if pad else clicking.palette,
            tile=clicking.tile if pointing else None,
            pad=pad,
            keyboard=None if pad or self._set_up else clicking.keyboard.view(),
            set_up=self._set_up.view if self._set_up else None,
            clicks=clicking.count,
        )
