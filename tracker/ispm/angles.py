"""From a CATT to viewing angles, by polynomials (Dias and Buxton, 3.2, after Hansard and Buxton).

The viewing angles are (across, down, roll), in radians. The first two are the line of sight's angle from
the object's z axis, split between its x and y axes, so they have no pole short of the view from behind.
The polynomials' variables are stereographic coordinates of t9..t12, which are free of roll and of scale.
"""

import math
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.geometry.rotations import product, towards, turn
from tracker.ispm.catt import BASIS_CAMERAS, catt_of_cameras
from tracker.support.compiled import inline_kernel, kernel

POLYNOMIAL_RANGE = math.radians(100)  # from the frontal view
_DEGREE = 13
_TERMS = (_DEGREE + 1) * (_DEGREE + 3) // 4  # of odd degree
# (3, 4): from t1..t4 to the camera's second row, and from t9..t12 to its line of sight.
_FROM_MINORS = np.linalg.pinv([np.cross(c, b) for b in BASIS_CAMERAS[0] for c in BASIS_CAMERAS[1]])
_FROM_EPIPOLES = np.linalg.pinv(np.vstack([BASIS_CAMERAS[0], -BASIS_CAMERAS[1]]))


def catt_of_rotation(rotation: np.ndarray) -> np.ndarray:
    """The CATT (12,) of the orthographic view of an object that is turned by `rotation` (3, 3)."""
    return catt_of_cameras(np.array(rotation[:2], dtype=float, order="C"), BASIS_CAMERAS)


def closed_form(catt: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) of a CATT without polynomials: the one nearest to the camera that it holds."""
    return nearest_rotation(_unpack(catt)[:2])


def nearest_rotation(camera: np.ndarray) -> np.ndarray:
    """The rotation (..., 3, 3) whose first two rows are nearest to an affine camera (..., 2, 3)."""
    left, _, right = np.linalg.svd(camera, full_matrices=False)
    rows = left @ right
    return np.concatenate([rows, np.cross(rows[..., :1, :], rows[..., 1:, :])], axis=-2)


@cache
def fitted_polynomials() -> np.ndarray:
    """Coefficients (2, terms) of `across` and `down`, fitted to views synthesised at known angles."""
    count = 4 * _TERMS
    # A spiral that crowds towards the edge of the range, where a polynomial's error would be greatest.
    tilt = POLYNOMIAL_RANGE * np.sin(np.linspace(0.02, np.pi / 2, count))
    bearing = np.arange(count) * np.pi * (3 - math.sqrt(5))
    labels = tilt[:, None] * np.column_stack([np.cos(bearing), np.sin(bearing)])
    views = Rotation.from_rotvec(np.column_stack([labels[:, 1], -labels[:, 0], 0 * tilt])).as_matrix()
    terms = np.array([_monomials(_unpack(catt_of_rotation(view))) for view in views])
    return np.ascontiguousarray(np.linalg.lstsq(terms, labels, rcond=None)[0].T)


@inline_kernel
def read_rotation(catt: np.ndarray, polynomials: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) at a CATT's viewing angles. Beyond the polynomials' range they are exact."""
    camera = _unpack(catt)
    across = down = 0.0
    if camera[2, 2] > math.cos(POLYNOMIAL_RANGE):
        terms = _monomials(camera)
        for index in range(_TERMS):
            across += polynomials[0, index] * terms[index]
            down += polynomials[1, index] * terms[index]
    else:
        tilt = math.atan2(math.hypot(camera[2, 0], camera[2, 1]), camera[2, 2])
        bearing = math.atan2(camera[2, 1], camera[2, 0])
        across, down = tilt * math.cos(bearing), tilt * math.sin(bearing)
    swing = turn(down, -across, 0.0)
    cos = sin = 0.0
    for axis in range(3):
        cos += camera[0, axis] * swing[0, axis] + camera[1, axis] * swing[1, axis]
        sin += camera[1, axis] * swing[0, axis] - camera[0, axis] * swing[1, axis]
    return product(turn(0.0, 0.0, math.atan2(sin, cos)), swing)


def face_on(rays: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rays (n, 2) in a virtual camera that looks at their mean by `share` (n,), and its axes (3, 3)."""
    x, y = share @ rays
    axes = towards(x, y, 1.0)
    seen = rays @ axes[:2] + axes[2]
    return seen[:, :2] / np.maximum(seen[:, 2:], 1e-3), axes


@kernel
def _unpack(catt: np.ndarray) -> np.ndarray:
    """(3, 3): the camera's two rows up to scale, and the unit line of sight. The CATT's sign is undone."""
    rows = np.zeros((3, 3))
    for axis in range(3):
        for entry in range(4):
            rows[0, axis] -= _FROM_MINORS[axis, entry] * catt[4 + entry]
            rows[1, axis] += _FROM_MINORS[axis, entry] * catt[entry]
            rows[2, axis] += _FROM_EPIPOLES[axis, entry] * catt[8 + entry]
    volume, squares = 0.0, 1e-300
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        volume += rows[2, i] * (rows[0, j] * rows[1, k] - rows[0, k] * rows[1, j])
        squares += rows[2, i] * rows[2, i]
    for row in range(3):
        for axis in range(3):
            rows[row, axis] /= math.copysign(math.sqrt(squares), volume)
    return rows


@kernel
def _monomials(camera: np.ndarray) -> np.ndarray:
    u, v = camera[2, 0] / (1 + camera[2, 2]), camera[2, 1] / (1 + camera[2, 2])
    terms = np.empty(_TERMS)
    index, power_of_u = 0, 1.0
    for i in range(_DEGREE + 1):
        term = power_of_u if i % 2 else power_of_u * v
        for _ in range((_DEGREE + 1 - i + i % 2) // 2):
            terms[index] = term
            term *= v * v
            index += 1
        power_of_u *= u
    return terms
