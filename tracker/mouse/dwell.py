"""Choosing by resting: the dwell, the palette, and the pad that wakes a resting mouse."""

from typing import NamedTuple

from tracker.mouse.aiming import easing
from tracker.mouse.screens import Desktop, Rect

TILES = (
    *("dwell", "left click", "right click", "double click", "drag", "scroll"),
    *("keyboard", "centre", "pause", "set up", "move"),
)
_TILE, _MARGIN = 60, 30  # px; the margin leaves a scroll bar clear
_SUMMON_SECONDS = 2.0
_LEAVE = 1.5  # radii to move before the next dwell
_CREEP, _CREEP_SECONDS = 0.1, 0.4  # radii from its recent mean, at which the pointer is still on its way
_CALM, _MOST_WAIT = 0.35, 3.0  # dwell times: without creeping before a click, and of waiting for that

_PAD = (230, 190)
_MARKS, _MARK_RADIUS = (70 + 75j, 165 + 120j, 70 + 120j), 22
_MARK_SECONDS, _NEXT_MARK_SECONDS = 0.7, 4.0
_PAD_GAIN = 22.0  # px a step


class Dwell:
    """A timer that fires when the pointer rests: once for each place, and only after it has moved."""

    def __init__(self) -> None:
        self.disarm()

    def disarm(self) -> None:
        self.progress, self._armed = 0.0, False
        self._anchor: complex | None = None
        self._rested, self._calm, self._mean = 0.0, 0.0, 0j

    def wait(self) -> None:
        """Start the count again."""
        self.progress = self._rested = self._calm = 0.0

    def update(self, point: complex, elapsed: float, seconds: float, radius: float) -> bool:
        if self._anchor is None:
            self._anchor = point
        if abs(point - self._anchor) > radius * (1 if self._armed else _LEAVE):
            self._anchor, self._mean, self._armed = point, point, True
            self.wait()
        elif self._armed:
            self._rested += elapsed
            self._mean += easing(elapsed, _CREEP_SECONDS * min(seconds, 1.0)) * (point - self._mean)
            self.progress = min(self._rested / seconds, 1.0)
            creeping = abs(point - self._mean) > _CREEP * radius + 0.5 and self._rested < _MOST_WAIT * seconds
            self._calm = 0.0 if creeping else self._calm + elapsed
            if self.progress == 1 and self._calm >= _CALM * seconds:
                self.disarm()
                return True
        return False


def beside_edge(desktop: Desktop, side: str, width: float, height: float) -> Rect:
    """Half-way up the main monitor."""
    main = desktop.main
    width, height, margin = (round(length * desktop.scale) for length in (width, height, _MARGIN))
    left = main.left + (margin if side == "left" else main.width - margin - width)
    return Rect(left, main.top + (main.height - height) // 2, width, height)


def palette_box(desktop: Desktop, side: str) -> Rect:
    tile = min(_TILE, desktop.main.height // (len(TILES) + 1))
    return beside_edge(desktop, side, _TILE + 8, tile * len(TILES))


class HiddenPalette:
    """The state of a hidden palette, which comes out while the pointer has rested at the edge beside it."""

    def __init__(self) -> None:
        self.out, self._rested = False, 0.0

    def update(self, desktop: Desktop, point: complex, elapsed: float) -> None:
        box, main = palette_box(desktop, "right"), desktop.main
        beside = main.holds(point) and box.top <= point.imag < box.top + box.height
        self._rested = self._rested + elapsed if beside and point.real >= box.left + box.width else 0.0
        near = point.real > box.left - 2 * box.width
        self.out = self._rested > _SUMMON_SECONDS or (self.out and near)


def tile_at(box: Rect | None, point: complex) -> str | None:
    if box is None or not box.holds(point):
        return None
    return TILES[int((point.imag - box.top) * len(TILES) / box.height)]


class PadView(NamedTuple):
    """What the overlay needs to draw the WakePad."""

    box: Rect
    dot: complex  # this and `mark` are in px from the box's corner
    mark: complex
    radius: float
    progress: float
    stage: int
    stages: int


class WakePad:
    """A dot that the head steers inside a small box, to be held on three marks in turn.

    The dot stops at the box's sides, so it works from any pose, however wrong the centre is. Someone who
    is only watching the screen or talking does not hit three marks in time.
    """

    def __init__(self) -> None:
        self._inside = Rect(10, 44, _PAD[0] - 20, _PAD[1] - 54)
        self.restart()

    def restart(self) -> None:
        self._dot, self._stage = self._inside.middle + 30, 0
        self._held = self._spent = 0.0

    def update(self, movement: complex, elapsed: float, gain: float) -> bool:
        self._dot = self._inside.nearest(self._dot + movement * _PAD_GAIN * gain)
        self._held = self._held + elapsed if abs(self._dot - _MARKS[self._stage]) <= _MARK_RADIUS else 0.0
        self._spent += elapsed
        if self._held >= _MARK_SECONDS:
            self._stage, self._held, self._spent = self._stage + 1, 0.0, 0.0
            if self._stage == len(_MARKS):
                self.restart()
                return True
        elif self._spent > _NEXT_MARK_SECONDS and self._stage and not self._held:
            self._stage = 0
        return False

    def view(self, desktop: Desktop, side: str) -> PadView:
        box, scale = beside_edge(desktop, side, *_PAD), desktop.scale
        dot = complex(round(self._dot.real * scale), round(self._dot.imag * scale))
        mark, progress = _MARKS[self._stage] * scale, self._held / _MARK_SECONDS
        return PadView(box, dot, mark, _MARK_RADIUS * scale, progress, self._stage, len(_MARKS))
