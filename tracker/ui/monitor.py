"""The output that feeds the window. It only keeps things: drawing is for the window's own thread."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.outputs.base import PictureOutput
from tracker.outputs.centring import Centring
from tracker.tracking.result import Pose, Result


class Snapshot(NamedTuple):
    """The latest frame, with its Result and its centred pose."""

    result: Result
    image: np.ndarray
    centred: Pose | None  # None when lost, or not yet settled


class Monitor(PictureOutput):
    """An output that keeps the latest frame and recent poses for the window to draw."""

    ignores_pause = True

    def __init__(self, changed: Callable[[], None]) -> None:
        self.watched = True  # False while the window is minimised
        self.frames = 0  # from the source, without the ticks of a stall
        self.history: deque[tuple[float, Pose | None]] = deque(maxlen=1200)
        self._changed = changed
        self.clear()

    def clear(self) -> None:
        self.sight: Snapshot | None = None
        self.history.clear()
        self._centring, self._centred = Centring(), False

    def write_picture(self, result: Result, image: np.ndarray) -> None:
        if not self.watched and self._centred:
            return
        self.frames += self.sight is None or image is not self.sight.image
        centred = self._centring.update(result)
        self.sight = Snapshot(result, image, centred if result.pose else None)
        self._centred = self.sight.centred is not None
        self.history.append((result.time, self.sight.centred))
        if self.watched:
            self._changed()

    def centre(self) -> None:
        self._centring.centre()
        self._centred = False
