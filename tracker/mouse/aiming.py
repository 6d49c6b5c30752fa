"""Where the head or the hand points, and steadying that.

An aim is a complex number, rightwards + downwards j from the centre, in steps. A step is a degree of the
head, or half a centimetre of the hand, which are about equally easy to make.
"""

import math

from tracker.outputs.centring import Centring
from tracker.tracking.result import Pose, Result

_STEPS_PER_CM = 2.0
# A One Euro filter (Casiez, Roussel and Vogel): Hz at rest, and more Hz for each step a second.
_CUTOFF, _CUTOFF_PER_SPEED = 0.42, 0.2
_SPEED_CUTOFF = 1.4
_TREMOR_SECONDS = 0.015  # of each of two more stages, for each step of the setting


class HeadAim:
    """A head's aim: its turn from the centre about its own axes, wherever the camera stands."""

    def __init__(self) -> None:
        # The centre must not follow the posture: it would creep towards wherever the user is working.
        self._centring = Centring(follow_posture=False)

    def centre(self) -> None:
        self._centring.centre()

    def update(self, result: Result) -> complex | None:
        # Centring is not given lost frames: it would ease back after them, and so move the pointer.
        pose = result.pose and self._centring.update(result)
        return complex(pose.yaw, -pose.pitch) if pose else None


class HandAim:
    """A hand's aim: its heel's place across the picture. Depth is too uncertain to use."""

    def __init__(self) -> None:
        self._origin: Pose | None = None

    def centre(self) -> None:
        self._origin = None

    def update(self, result: Result) -> complex | None:
        if (pose := result.pose) is None:
            return None
        origin = self._origin = self._origin or pose
        shift = complex(-pose.x, pose.y) / pose.z - complex(-origin.x, origin.y) / origin.z
        return shift * origin.z * _STEPS_PER_CM


class AimFilter:
    """A filter that smooths an aim hard at rest and little in motion. `speed` is in steps a second."""

    def __init__(self) -> None:
        self.restart(0j)

    def restart(self, aim: complex) -> None:
        self.aim = self._first = self._second = aim
        self.speed, self._velocity = 0.0, 0j

    def update(self, aim: complex, elapsed: float, tremor: float) -> complex:
        share, before = easing(elapsed, tremor * _TREMOR_SECONDS), self._second
        self._first += share * (aim - self._first)
        self._second += share * (self._first - self._second)
        velocity = (self._second - before) / elapsed
        self._velocity += easing(elapsed, 1 / (math.tau * _SPEED_CUTOFF)) * (velocity - self._velocity)
        self.speed = abs(self._velocity)
        cutoff = _CUTOFF + _CUTOFF_PER_SPEED * self.speed
        self.aim += easing(elapsed, 1 / (math.tau * cutoff)) * (self._second - self.aim)
        return self.aim


def easing(elapsed: float, time_constant: float) -> float:
    """The share of the way that a first-order filter goes in this time."""
    return -math.expm1(-elapsed / time_constant) if time_constant else 1.0


def off_camera(pose: Pose) -> float:
    """Degrees between where the face, or the palm, points and the camera."""
    yaw, pitch = math.radians(pose.yaw), math.radians(pose.pitch)
    along = (pose.x * math.sin(yaw) + pose.z * math.cos(yaw)) * math.cos(pitch) + pose.y * math.sin(pitch)
    return math.degrees(math.acos(min(max(along / math.hypot(*pose[3:]), -1.0), 1.0)))
