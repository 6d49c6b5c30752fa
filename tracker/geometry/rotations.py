"""Rotations of three dimensions, as (3, 3) matrices and rotation vectors in radians."""

import math

import numpy as np

from tracker.support.compiled import kernel


@kernel
def turn_by(rotation: np.ndarray, x: float, y: float, z: float) -> None:
    """Follow `rotation` with a rotation vector, in place (Rodrigues)."""
    angle = np.sqrt(x * x + y * y + z * z) + 1e-12
    sine, versine = np.sin(angle) / angle, (1 - np.cos(angle)) / angle**2
    for axis in range(3):
        a, b, c = rotation[0, axis], rotation[1, axis], rotation[2, axis]
        u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
        rotation[0, axis] = a + sine * u + versine * (y * w - z * v)
        rotation[1, axis] = b + sine * v + versine * (z * u - x * w)
        rotation[2, axis] = c + sine * w + versine * (x * v - y * u)


@kernel
def turn(x: float, y: float, z: float) -> np.ndarray:
    """The matrix (3, 3) of a rotation vector."""
    matrix = np.eye(3)
    turn_by(matrix, x, y, z)
    return matrix


@kernel
def towards(x: float, y: float, z: float) -> np.ndarray:
    """The least rotation (3, 3) that takes the z axis to this direction."""
    off_axis = math.hypot(x, y) + 1e-150
    angle = math.atan2(off_axis, z)
    return turn(-y * angle / off_axis, x * angle / off_axis, 0.0)


@kernel
def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` for (3, 3), which is too small to be worth a call to BLAS."""
    matrix = np.empty((3, 3))
    for i in range(3):
        for j in range(3):
            matrix[i, j] = left[i, 0] * right[0, j] + left[i, 1] * right[1, j] + left[i, 2] * right[2, j]
    return matrix


@kernel
def rotation_vector(rotation: np.ndarray) -> np.ndarray:
    """(3,): the axis of a rotation (3, 3) of under half a turn, times its angle."""
    vector, squares = np.empty(3), 1e-300
    for i in range(3):
        vector[i] = rotation[(i + 2) % 3, (i + 1) % 3] - rotation[(i + 1) % 3, (i + 2) % 3]
        squares += vector[i] * vector[i]
    angle = math.atan2(math.sqrt(squares), rotation[0, 0] + rotation[1, 1] + rotation[2, 2] - 1)
    for i in range(3):
        vector[i] *= angle / math.sqrt(squares)
    return vector


def small_turn(rotation: np.ndarray, start: np.ndarray) -> np.ndarray:
    """(3,): the axis of the turn from `start` to `rotation`, times the sine of its angle."""
    between = rotation.dot(start.T)
    return (between - between.T)[(2, 0, 1), (1, 2, 0)] / 2
