"""The public Tracker: one frame in, one Result out."""

import math
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from tracker.errors import ProtoposeError
from tracker.face.follower import FaceFollower
from tracker.face.profile import Profile
from tracker.geometry.lens import Lens
from tracker.hand.follower import HandFollower
from tracker.support.threads import one_thread
from tracker.tracking.follower import Follower
from tracker.tracking.pose_filter import PoseFilter
from tracker.tracking.result import Gaze, Pose, Result

MAX_FRAME_SIDE = 8192
USUAL_FOV = 60.0
FOV_LIMITS = (10.0, 150.0)
MAX_SMOOTHING = 10.0


class Tracker:
    """The tracker of one face or hand, through the frames that it is given.

    `profile` is a file from `protopose calibrate`; it is read, and never rewritten. `fov` is the camera's
    horizontal field of view in degrees; without it, the lens is estimated from the face. `smoothing` 0 turns
    smoothing off. With `live`, learning runs on a thread of its own, so that no frame waits for it; without,
    the same frames always give the same Results.
    """

    def __init__(
        self,
        profile: str | PathLike[str] | Profile | None = None,
        fov: float | None = None,
        *,
        target: str = "face",
        smoothing: float = 1.0,
        live: bool = False,
    ) -> None:
        if fov is not None and not (isinstance(fov, Real) and FOV_LIMITS[0] <= fov <= FOV_LIMITS[1]):
            raise ProtoposeError(
                "The field of view must be {:g} to {:g} degrees, not {!r}.".format(*FOV_LIMITS, fov)
            )
        if not (isinstance(smoothing, Real) and 0 <= smoothing <= MAX_SMOOTHING):
            raise ProtoposeError(f"Smoothing must be 0 to {MAX_SMOOTHING:g}, not {smoothing!r}.")
        self._lens_known: bool = fov is not None
        self._fov: float = USUAL_FOV if fov is None else float(fov)
        self._target: str = target
        with one_thread():
            self._follower: Follower = self._new_follower(profile, live, float(smoothing))
        self._filter: PoseFilter = PoseFilter(float(smoothing), self._follower.pivot)
        self._frames: int = 0
        self._seconds: float = -math.inf
        self._closed: bool = False

    def _new_follower(
        self, profile: str | PathLike[str] | Profile | None, live: bool, smoothing: float
    ) -> Follower:
        if not isinstance(profile, str | PathLike | Profile | None):
            raise ProtoposeError(f"A profile must be a path, not {profile!r}.")
        if self._target == "face":
            return FaceFollower(
                profile if isinstance(profile, Profile | None) else Profile.load(Path(profile)),
                live,
                self._lens_known,
            )
        if self._target == "hand":
            if profile is not None:
                raise ProtoposeError("A profile is of a face: leave it out to track a hand.")
            return HandFollower(smoothing)
        raise ProtoposeError(f"The target must be 'face' or 'hand', not {self._target!r}.")

    def update(self, frame: np.ndarray, seconds: float) -> Result:
        """Track a uint8 BGR (height, width, 3) or grey (height, width) image, captured at `seconds`."""
        frame = self._checked(frame, seconds)
        self._seconds, self._frames = float(seconds), self._frames + 1
        follower, lens = self._follower, Lens.from_fov(frame.shape[1], frame.shape[0], self._fov)
        reading = follower.follow(frame, lens, self._seconds)
        about = follower.taught, follower.notice, self._target
        if reading is None:
            nothing = dict.fromkeys(follower.channel_names)
            return Result(self._frames - 1, self._seconds, 0.0, None, nothing, lens, None, None, *about)
        rotation, position, values = self._filter.update(self._seconds, reading)
        rotation, position = reading.zero.apply(rotation, position)
        pose = Pose.from_matrix(rotation, position)
        gaze = None if reading.gaze is None else Gaze.from_axis(*rotation.dot(reading.gaze).tolist())
        channels = dict(zip(follower.channel_names, values.tolist(), strict=True))
        return Result(
            self._frames - 1,
            self._seconds,
            reading.confidence,
            pose,
            channels,
            lens.zoomed(reading.zoom),
            reading.weights,
            reading.locate,
            *about,
            gaze,
            reading.zero,
            unknown=reading.unknown,
        )

    def declare_rest(self) -> bool:
        """Take the expression in the last frame as this user's resting face. False if it showed no face."""
        return self._follower.declare_rest()

    def _checked(self, frame: np.ndarray, seconds: float) -> np.ndarray:
        if self._closed:
            raise ProtoposeError("This Tracker is closed.")
        if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8:
            found = f"an array of {frame.dtype}" if isinstance(frame, np.ndarray) else type(frame).__name__
            raise ProtoposeError(f"A frame must be a NumPy array of uint8, not {found}.")
        if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)) or not frame.size:
            raise ProtoposeError(
                f"A frame must be (height, width, 3) BGR or (height, width) grey, not {frame.shape}."
            )
        if max(frame.shape) > MAX_FRAME_SIDE:
            raise ProtoposeError(
                f"A frame of shape {frame.shape} is over the limit of {MAX_FRAME_SIDE} pixels a side."
            )
        if not isinstance(seconds, float | Real) or not math.isfinite(seconds):
            raise ProtoposeError(f"A frame's time must be a finite number of seconds, not {seconds!r}.")
        if seconds < self._seconds:
            raise ProtoposeError(
                f"Frames must come in time order, but {seconds:g} s follows {self._seconds:g} s."
            )
        return np.ascontiguousarray(frame[..., 0] if frame.shape[2:] == (1,) else frame)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._follower.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
