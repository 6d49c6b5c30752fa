"""The public Tracker: one frame in, one Result out."""

import math
from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Self

import numpy as np

from tracker.errors import ProtoposeError
from tracker.face.follower import FaceFollower
from tracker.face.profile import Profile, Profiles, load_profiles
from tracker.geometry.lens import Lens
from tracker.hand.follower import HandFollower
from tracker.support.threads import one_thread
from tracker.tracking.follower import Follower, Reading
from tracker.tracking.pose_filter import PoseFilter
from tracker.tracking.result import Gaze, Pose, Result

MAX_FRAME_SIDE = 8192
MAX_FACES = 8
USUAL_FOV = 60.0
FOV_LIMITS = (10.0, 150.0)
MAX_SMOOTHING = 10.0


class Tracker:
    """The tracker of one or more faces, or of one hand, through the frames that it is given.

    `profile` is a file from `protopose calibrate`; it is read, and never rewritten. Given several, or a
    folder of them, it uses the one whose face is in view. Up to `faces` people are followed. `fov` is the
    camera's horizontal field of view in degrees; without it, the lens is estimated from the face.
    `smoothing` 0 turns smoothing off. With `live`, learning runs on a thread of its own, so that no frame
    waits for it; without, the same frames always give the same Results.
    """

    def __init__(
        self,
        profile: Profiles = None,
        fov: float | None = None,
        *,
        target: str = "face",
        smoothing: float = 1.0,
        live: bool = False,
        faces: int = 1,
    ) -> None:
        if fov is not None and not (isinstance(fov, Real) and FOV_LIMITS[0] <= fov <= FOV_LIMITS[1]):
            raise ProtoposeError(
                "The field of view must be {:g} to {:g} degrees, not {!r}.".format(*FOV_LIMITS, fov)
            )
        if not (isinstance(smoothing, Real) and 0 <= smoothing <= MAX_SMOOTHING):
            raise ProtoposeError(f"Smoothing must be 0 to {MAX_SMOOTHING:g}, not {smoothing!r}.")
        if target not in ("face", "hand"):
            raise ProtoposeError(f"The target must be 'face' or 'hand', not {target!r}.")
        if not (isinstance(faces, Integral) and 1 <= faces <= (MAX_FACES if target == "face" else 1)):
            raise ProtoposeError(f"Faces must be 1 to {MAX_FACES}, and 1 for a hand, not {faces!r}.")
        if target == "hand" and profile is not None:
            raise ProtoposeError("A profile is of a face: leave it out to track a hand.")
        self._lens_known: bool = fov is not None
        self._fov: float = USUAL_FOV if fov is None else float(fov)
        self._target: str = target
        self._faces: int = int(faces)
        self._smoothing: float = float(smoothing)
        self._live: bool = live
        with one_thread():
            self._profiles: Sequence[tuple[str | None, Profile]] = load_profiles(profile)
            self._follower: Follower = self._new_follower()
        self._filters: dict[int, PoseFilter] = {0: PoseFilter(self._smoothing, self._follower.pivot)}
        self._frames: int = 0
        self._seconds: float = -math.inf
        self._closed: bool = False

    def _new_follower(self) -> Follower:
        if self._target == "hand":
            return HandFollower(self._smoothing)
        return FaceFollower(self._profiles, self._live, self._lens_known, self._faces)

    def update(self, frame: np.ndarray, seconds: float) -> Result:
        """Track a uint8 BGR (height, width, 3) or grey (height, width) image, captured at `seconds`.

        With several faces, this is the Result of face 0, and its `others` are those of the rest.
        """
        frame = self._checked(frame, seconds)
        self._seconds, self._frames = float(seconds), self._frames + 1
        follower, lens = self._follower, Lens.from_fov(frame.shape[1], frame.shape[0], self._fov)
        first = follower.follow(frame, lens, self._seconds)
        others: tuple[Result, ...] = ()
        if isinstance(follower, FaceFollower) and self._faces > 1:
            others = tuple(self._result(number, reading, lens) for number, reading in follower.others.items())
            self._filters = {
                number: self._filters[number] for number in self._filters.keys() & {0, *follower.others}
            }
        return self._result(0, first, lens, follower.notice, others)

    def _result(
        self,
        number: int,
        reading: Reading | None,
        lens: Lens,
        notice: str | None = None,
        others: tuple[Result, ...] = (),
    ) -> Result:
        names, face = self._follower.channel_names, number if self._faces > 1 else None
        result = partial(Result, self._frames - 1, self._seconds, taught=self._follower.taught, notice=notice)
        if reading is None:
            return result(
                0.0, None, dict.fromkeys(names), lens, target=self._target, face=face, others=others
            )
        if number not in self._filters:
            self._filters[number] = PoseFilter(self._smoothing, self._follower.pivot)
        rotation, position, values = self._filters[number].update(self._seconds, reading)
        rotation, position = reading.zero.apply(rotation, position)
        return result(
            reading.confidence,
            Pose.from_matrix(rotation, position),
            dict(zip(names, values.tolist(), strict=True)),
            lens.zoomed(reading.zoom),
            reading.weights,
            reading.locate,
            unknown=reading.unknown,
            target=self._target,
            gaze=None if reading.gaze is None else Gaze.from_axis(*rotation.dot(reading.gaze).tolist()),
            zero=reading.zero,
            face=face,
            others=others,
            person=reading.person,
        )

    def declare_rest(self) -> bool:
        """Take the expression in the last frame as this user's resting face. False if it showed no face."""
        return self._follower.declare_rest()

    def choose(self, x: float, y: float) -> None:
        """Follow the face at this pixel from the next frame on. Any thread may call this."""
        if isinstance(self._follower, FaceFollower):
            self._follower.chosen_pixel = x, y

    def restart(self) -> None:
        """Forget every person and all that was learned, apart from the profiles."""
        if isinstance(self._follower, FaceFollower):
            self._follower.restart()
        else:
            self._follower.close()
            self._follower = self._new_follower()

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
