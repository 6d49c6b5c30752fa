"""What the Tracker needs of the code that follows one kind of object."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from tracker.geometry.lens import Lens
from tracker.tracking.zero import NO_CHANGE, Zero


class Reading(NamedTuple):
    """What a follower measured in one frame, before smoothing."""

    rotation: np.ndarray  # (3, 3)
    position: np.ndarray  # (3,), cm
    covariance: np.ndarray  # (6, 6), of the error in the turn and the move that changes from frame to frame
    weights: np.ndarray  # (K,), the ISPM's, 0 at rest
    channels: np.ndarray  # in the order of `Follower.channel_names`
    confidence: float
    locate: Callable[[], np.ndarray]  # makes the landmarks, in pixels
    jumped: bool = False  # whether it is not to be smoothed with the frames before
    gaze: np.ndarray | None = None  # (3,): the reverse of the line of gaze, in the head's axes
    zero: Zero = NO_CHANGE  # takes the pose from the axes that tracking began with to the best known now
    zoom: float = 0.0  # the log of the focal length that was used, over the one that was given
    unknown: tuple[str, ...] = ()  # the angles that are only a guess
    person: str | None = None  # the name of the profile that is in use
    # (6, 6): the covariance of the change, since the last frame, in that part of the error which lasts
    drift: np.ndarray = np.zeros((6, 6))


class Follower(Protocol):
    """The tracker of one kind of object."""

    channel_names: tuple[str, ...]
    pivot: np.ndarray  # (3,), the joint that the object turns on, in its own axes
    taught: bool  # whether the teacher ran on the last frame
    notice: str | None  # for the user, from the last frame

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None: ...

    def declare_rest(self) -> bool: ...

    def close(self) -> None: ...
