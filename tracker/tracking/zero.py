"""How far learning has moved a tracker's idea of straight ahead, of the head's size, and of the lens."""

import math
from typing import NamedTuple

import numpy as np

from tracker.geometry.rotations import product, rotation_vector, small_turn, towards, turn
from tracker.support.compiled import kernel


class Zero(NamedTuple):
    """A change of the head's axes and of the focal length. The default changes nothing.

    A pose (R, t) becomes (R Q, e^growth (t + R shift)), where Q is the rotation vector's matrix. It is then
    seen through a lens e^zoom times as long, in which the head keeps its place, size and aspect.
    """

    turn_x: float = 0.0  # radians, in the head's axes
    turn_y: float = 0.0
    turn_z: float = 0.0
    shift_x: float = 0.0  # cm, in the head's axes
    shift_y: float = 0.0
    shift_z: float = 0.0
    growth: float = 0.0
    zoom: float = 0.0

    @classmethod
    def between(cls, start: tuple[np.ndarray, ...], end: tuple[np.ndarray, ...]) -> "Zero":
        """The change that takes one (rotation, position) to another that is near it."""
        growth = math.hypot(*end[1]) / math.hypot(*start[1])
        angles, shift = small_turn(end[0], start[0]) @ start[0], (end[1] / growth - start[1]) @ start[0]
        return cls._make([*angles.tolist(), *shift.tolist(), math.log(growth), 0.0])

    def apply(self, rotation: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _convert(np.array(self), rotation, position, True)

    def undo(self, rotation: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _convert(np.array(self), rotation, position, False)

    def carry(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 3) of the head, from the old axes to the new."""
        return math.exp(self.growth) * (points - self[3:6]) @ turn(*self[:3])

    def then(self, later: "Zero") -> "Zero":
        """This change followed by another."""
        first = turn(*self[:3])
        shift = self[3:6] + first.dot(later[3:6]) / math.exp(self.growth)
        vectors = *rotation_vector(first.dot(turn(*later[:3]))).tolist(), *shift.tolist()
        return Zero._make([*vectors, self.growth + later.growth, self.zoom + later.zoom])

    def towards(self, other: "Zero", share: float) -> "Zero":
        return Zero._make([own + share * (theirs - own) for own, theirs in zip(self, other, strict=True)])


NO_CHANGE = Zero()


@kernel
def _convert(
    zero: np.ndarray, rotation: np.ndarray, position: np.ndarray, forward: bool
) -> tuple[np.ndarray, np.ndarray]:
    position, sign = position.copy(), 1.0 if forward else -1.0
    if not forward:
        rotation = _refocus(rotation, position, -zero[7])
    turned = product(rotation, turn(sign * zero[0], sign * zero[1], sign * zero[2]))
    old_axes, scale = rotation if forward else turned, math.exp(zero[6])
    for axis in range(3):
        shift = old_axes[axis, 0] * zero[3] + old_axes[axis, 1] * zero[4] + old_axes[axis, 2] * zero[5]
        position[axis] = scale * (position[axis] + shift) if forward else position[axis] / scale - shift
    return _refocus(turned, position, zero[7]) if forward else turned, position


@kernel
def _refocus(rotation: np.ndarray, position: np.ndarray, zoom: float) -> np.ndarray:
    """Move `position` in place. Returns the rotation, which keeps its angle to the line of sight."""
    before = towards(-position[0], -position[1], position[2])
    position[2] *= math.exp(zoom)
    return product(towards(position[0], position[1], position[2]), product(before, rotation))
