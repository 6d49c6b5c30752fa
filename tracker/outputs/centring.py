"""Poses as a game, an avatar or a pointer wants them: from the user's own straight ahead, and never stale."""

import math
from collections import deque

import numpy as np

from tracker.tracking.result import Pose, Result

REST = Pose(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
NECK = (0.0, 7.5, 8.0)  # cm below and behind the point between the eyes

_SETTLE_SECONDS = 0.5
_SETTLE_RANGE = 3.0  # degrees, and cm
_LONGEST_WAIT_SECONDS = 3.0  # a head that never holds still is centred on its median
_RETURN_SECONDS = 0.3
_POSTURE_RANGE = 8.0  # degrees, and cm; further from the centre is a deliberate look or lean
_POSTURE_RATE = 0.02  # degrees, and cm, a second


class Centring:
    """A filter from Results to poses relative to a centre, first taken when the head has settled.

    With the centre at rotation R0 and pivot p0, the pose is R0' R and R0' (p - p0). So it does not depend
    on where the camera stands. Its signs are Pose's: x is to the user's left, y down and z back.

    It centres `Result.steady_pose`, so that nothing drifts or jumps as the tracker learns its straight ahead.
    A loss holds the last pose for `hold` seconds, then eases it to REST over `ease` seconds.
    `pivot` is the point whose position is reported, in cm in the head's axes.
    `follow_posture` lets the centre creep after a user who slowly shifts in the chair.
    """

    def __init__(
        self,
        *,
        hold: float = 1.0,
        ease: float = 1.0,
        pivot: tuple[float, float, float] = NECK,
        follow_posture: bool = True,
    ) -> None:
        self.presence = 0.0  # 1 while tracking or holding, down to 0 at rest: scale expressions by it
        self._hold, self._ease, self._pivot, self._follow = hold, ease, np.array(pivot), follow_posture
        self._recent: deque[tuple[float, Pose]] = deque()
        self._origin: tuple[np.ndarray, np.ndarray] | None = None
        self._asked = False
        self._lost_at: float | None = None
        self._shown = REST
        self._seen = self._followed = 0.0
        self._held = (REST, 0.0)  # pose and presence when last seen
        self._return = (REST, 0.0, 0.0, 0.0)  # pose and presence to start from, start time, duration

    def centre(self) -> None:
        """Take the next tracked pose as straight ahead."""
        self._asked = True

    def update(self, result: Result) -> Pose | None:
        """The centred pose, or None until there is a centre."""
        now, pose = result.time, result.steady_pose
        if pose is None:
            self._recent.clear()
            return None if self._origin is None else self._without_face(now)
        if self._asked:
            self._asked = False
            self._centre_on(pose, now)
        elif self._origin is None and (settled := self._settled(pose, now)):
            self._centre_on(settled, now)
        if self._origin is None:
            return None

        axes, origin = self._origin
        rotation = pose.rotation
        centred = Pose.from_matrix(
            axes.T @ rotation, (pose.position + rotation @ self._pivot - origin) @ axes
        )
        if self._lost_at is not None:
            self._return = (self._shown, self.presence, self._lost_at, min(_RETURN_SECONDS, now - self._seen))
            self._lost_at = None
        if self._follow and now - self._followed >= 1:
            self._follow_posture(centred, now)
        start, presence, since, duration = self._return
        share = _smoothstep(now - since, duration)
        self._shown = centred if share == 1 else _between(start, centred, share)
        self.presence = presence + (1 - presence) * share
        self._seen, self._held = now, (self._shown, self.presence)
        return self._shown

    def _without_face(self, now: float) -> Pose:
        share = _smoothstep(now - self._seen - self._hold, self._ease)
        pose, presence = self._held
        self._shown, self.presence = _between(pose, REST, share), presence * (1 - share)
        self._lost_at = now
        return self._shown

    def _centre_on(self, pose: Pose, now: float) -> None:
        if self._origin is None:
            # opentrack centres on the first pose that is not zero, so start from zero.
            self._return = (REST, 0.0, now, _RETURN_SECONDS)
        self._origin = pose.rotation, pose.position + pose.rotation @ self._pivot
        self._followed = now

    def _settled(self, pose: Pose, now: float) -> Pose | None:
        self._recent.append((now, pose))
        waited = now - self._recent[0][0]
        if waited < _SETTLE_SECONDS:
            return None
        poses = [pose for time, pose in self._recent if now - time <= _SETTLE_SECONDS]
        if len(poses) < 2 or np.ptp(poses, axis=0).max() > _SETTLE_RANGE:
            if waited < _LONGEST_WAIT_SECONDS:
                return None
            poses = [pose for _, pose in self._recent]
        return Pose(*np.median(poses, axis=0).tolist())

    def _follow_posture(self, centred: Pose, now: float) -> None:
        self._followed = now
        if self._origin is not None and max(map(abs, centred)) < _POSTURE_RANGE:
            axes, origin = self._origin
            step = Pose(*np.clip(centred, -_POSTURE_RATE, _POSTURE_RATE).tolist())
            self._origin = axes @ step.rotation, origin + axes @ step.position


def _smoothstep(elapsed: float, duration: float) -> float:
    if elapsed >= duration:
        return 1.0
    return 0.0 if elapsed <= 0 else (1 - math.cos(math.pi * elapsed / duration)) / 2


def _between(start: Pose, end: Pose, share: float) -> Pose:
    return Pose(*(a + (b - a) * share for a, b in zip(start, end, strict=True)))
