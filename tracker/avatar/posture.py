"""What an avatar should be doing now: the user's pose and expression, or on its way to or from rest."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.avatar.sensitivity import AS_MEASURED, Sensitivity
from tracker.outputs.centring import REST, Centring
from tracker.tracking.result import Pose, Result

_HOLD = 0.2  # seconds of loss that pass unseen
_EASE = 0.8
_PAGE_CM = 60.0  # the user's movement that would carry a drawn character the height of its page
_SWAY_LAG = 0.12  # seconds


class Posture(NamedTuple):
    """An avatar's pose and expression. `pose` is from straight ahead, and its position is the neck's."""

    pose: Pose
    channels: Mapping[str, float]
    weights: np.ndarray | None = None
    in_mirror: bool = False

    def mirrored(self) -> "Posture":
        """As a mirror shows it. Shape weights have no mirror image, and stay as they are."""
        yaw, pitch, roll, x, y, z = self.pose
        channels = {_other_side(name): value for name, value in self.channels.items()}
        return Posture(Pose(-yaw, pitch, -roll, -x, y, z), channels, self.weights, not self.in_mirror)


class PostureFilter:
    """A filter from Results to Postures, which ease to rest when the face is lost, and back again.

    With `settle`, straight ahead is where the head first holds still. Without, it is the camera's axis.
    """

    def __init__(self, *, settle: bool = True, sensitivity: Sensitivity = AS_MEASURED) -> None:
        self._sensitivity = sensitivity.checked()
        self._centring = Centring(hold=_HOLD, ease=_EASE)
        self._awaits_face = not settle
        self._last: Result | None = None

    @property
    def presence(self) -> float:
        """1 while the face is seen, down to 0 at rest."""
        return self._centring.presence

    def centre(self) -> None:
        self._awaits_face = False
        self._centring.centre()

    def follow(self, result: Result) -> Posture:
        if result.target != "face":
            result = replace(result, pose=None)
        if result.pose is not None:
            self._last = result
            if self._awaits_face:
                self.centre()
                self._centring.update(replace(result, pose=Pose(0.0, 0.0, 0.0, *result.pose[3:])))
        pose = self._centring.update(result)
        if pose is None or self._last is None:
            return Posture(REST, {})
        presence, weights = self.presence, self._last.weights
        channels = {name: presence * (value or 0.0) for name, value in self._last.channels.items()}
        if (gains := self._sensitivity) != AS_MEASURED:
            pose, channels = gains.pose(pose), gains.channels(channels)
            weights = None if weights is None else gains.weights(weights)
        return Posture(pose, channels, None if weights is None else presence * weights)


def gaze(channels: Mapping[str, float | None], side: str) -> np.ndarray:
    """Where the "Left" or "Right" eye looks, -1 to 1: to the user's left, and down."""
    inward, out, up, down = (
        channels.get(f"eyeLook{way}{side}") or 0.0 for way in ("In", "Out", "Up", "Down")
    )
    return np.array([out - inward if side == "Left" else inward - out, down - up])


def limited(value: float, most: float) -> float:
    """The value itself when small, and never beyond `most`."""
    return value / (1 + (value / most) ** 4) ** 0.25


def place_on_canvas(
    points: np.ndarray, page: tuple[float, ...], canvas: np.ndarray, pose: Pose
) -> tuple[np.ndarray, float]:
    """The pixels of points (x + iy) of a `page` (left, top, width, height), and the pixels to its unit.

    The page is fitted to the bottom of the canvas, and slides and grows as the user moves.
    """
    (left, top, width, height), (rows, columns) = page, canvas.shape[:2]
    scale = min(rows / height, columns / width) * (1 - limited(pose.z, 15) / 150)
    slide = complex(limited(pose.x, 15), limited(pose.y, 4)) * height / _PAGE_CM
    return (points + slide - complex(left + width / 2, top + height)) * scale + complex(
        columns / 2, rows
    ), scale


class Sway:
    """Hair that swings after the head."""

    def __init__(self) -> None:
        self._trail: tuple[float, float] | None = None

    def follow(self, pose: Pose, time: float) -> float:
        """How far it trails to the right of the picture, -1 to 1."""
        place = pose.x + 0.5 * pose.roll - 0.4 * pose.yaw
        trail, then = self._trail or (place, time)
        trail = place + (trail - place) * math.exp(-abs(time - then) / _SWAY_LAG)
        self._trail = trail, time
        return math.tanh((trail - place) / 4)


def _other_side(name: str) -> str:
    if name.endswith("Left"):
        return name.removesuffix("Left") + "Right"
    return name.removesuffix("Right") + "Left" if name.endswith("Right") else name
