"""What the tracker reports of one frame."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import numpy as np

from tracker.geometry.lens import Lens
from tracker.tracking.zero import NO_CHANGE, Zero


class Pose(NamedTuple):
    """A rotation in degrees against the camera's axes, and a place in cm (x right, y down, z away).

    Yaw is to the user's right, pitch up, roll to their left shoulder.
    """

    yaw: float
    pitch: float
    roll: float
    x: float
    y: float
    z: float

    @classmethod
    def from_matrix(cls, rotation: np.ndarray, position: np.ndarray) -> "Pose":
        (_, _, r02), (r10, r11, r12), (_, _, r22) = rotation.tolist()
        radians = math.atan2(r02, r22), math.atan2(r12, math.hypot(r10, r11)), math.atan2(r10, r11)
        return cls(*map(math.degrees, radians), *position.tolist())

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), head axes to camera axes: Ry(yaw) Rx(-pitch) Rz(roll)."""
        yaw, pitch, roll = map(math.radians, self[:3])
        cy, cp, cr = math.cos(yaw), math.cos(pitch), math.cos(roll)
        sy, sp, sr = math.sin(yaw), math.sin(pitch), math.sin(roll)
        return np.array(
            [
                [cy * cr - sy * sp * sr, -cy * sr - sy * sp * cr, sy * cp],
                [cp * sr, cp * cr, sp],
                [-sy * cr - cy * sp * sr, sy * sr - cy * sp * cr, cy * cp],
            ]
        )

    @property
    def position(self) -> np.ndarray:
        return np.array(self[3:])


class Gaze(NamedTuple):
    """Where the eyes look: degrees against the camera's axes, with the signs of the head's yaw and pitch."""

    yaw: float
    pitch: float

    @classmethod
    def from_axis(cls, x: float, y: float, z: float) -> "Gaze":
        """From the eyes' z axis, which points back into the head."""
        return cls(math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z))))


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """What was measured in one frame. When lost, `pose`, `weights`, `landmarks` and channels are None."""

    frame: int
    time: float
    confidence: float
    pose: Pose | None
    channels: Mapping[str, float | None]
    lens: Lens | None = None
    weights: np.ndarray | None = None  # (K,), the ISPM's pose-free shape weights
    locate: Callable[[], np.ndarray] | None = None  # makes `landmarks`, which few outputs need
    taught: bool = False  # whether the teacher ran on this frame
    notice: str | None = None  # something to tell the user, once
    target: str = "face"
    gaze: Gaze | None = None  # of a face
    zero: Zero = NO_CHANGE  # how far learning has moved the pose's axes since this person was first seen
    unknown: tuple[str, ...] = ()  # the angles of `pose` that are only a guess, which rows leave empty
    face: int | None = None  # this person's number, if several faces were asked for
    others: tuple["Result", ...] = ()  # of everyone else who is known, lost or not
    person: str | None = None  # the name of the profile that was recognised

    @property
    def state(self) -> Literal["tracking", "lost"]:
        return "lost" if self.pose is None else "tracking"

    @property
    def everyone(self) -> tuple["Result", ...]:
        return (self, *self.others)

    @property
    def steady_pose(self) -> Pose | None:
        """The pose in the axes that tracking began with. Learning never moves these, so centre on this."""
        if self.pose is None or self.zero == NO_CHANGE:
            return self.pose
        return Pose.from_matrix(*self.zero.undo(self.pose.rotation, self.pose.position))

    @property
    def landmarks(self) -> np.ndarray | None:
        """(n, 2) pixels in MediaPipe's order: 468 for a face, 21 for a hand."""
        return self.locate() if self.locate else None

    def __eq__(self, other: object) -> bool:
        """By value, with the landmarks in place of the function that makes them."""
        if not isinstance(other, Result):
            return NotImplemented
        names = ("landmarks" if item.name == "locate" else item.name for item in fields(self))
        return all(_equal(getattr(self, name), getattr(other, name)) for name in names)

    def as_dict(self) -> dict[str, Any]:
        """One row of the CSV."""
        row: dict[str, Any] = {"frame": self.frame, "time": self.time, "state": self.state}
        row["confidence"] = self.confidence
        row.update(zip(Pose._fields, self.pose or (None,) * 6, strict=True))
        row.update(dict.fromkeys(self.unknown))
        row.update(self.channels)
        if self.target == "face":
            row["gaze_yaw"], row["gaze_pitch"] = self.gaze or (None, None)
        if self.face is not None:
            row["face"] = self.face
        return row


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    return bool(first == second)
