"""What the Tracker needs of the code that follows one kind of object."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from tracker.geometry.lens import Lens


class Reading(NamedTuple):
    """One frame, before smoothing."""

    rotation: np.ndarray  # (3, 3)
    position: np.ndarray  # (3,), cm
    precision: np.ndarray  # of (turn 3, move 3, any other unknowns)
    weights: np.ndarray  # (K,), the ISPM's, 0 at rest
    channels: np.ndarray  # in the order of `Follower.channel_names`
    confidence: float
    locate: Callable[[], np.ndarray]  # makes the landmarks, in pixels
    jumped: bool = False  # whether it is not to be smoothed with the frames before


class Follower(Protocol):
    channel_names: tuple[str, ...]
    modes: int  # K
    pivot: np.ndarray  # (3,), the joint that the object turns on, in its own axes
    taught: bool  # whether the teacher ran on the last frame
    notice: str | None  # for the user, from the last frame

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None: ...

    def close(self) -> None: ...
