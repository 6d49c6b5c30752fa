"""The centred affine trifocal tensor (CATT) and the linear combination of views (Dias and Buxton, 3).

A view is an array (n, 2) of landmarks, and a pair of basis views (2, n, 2) holds X' and then X''.
"""

import math

import numpy as np
from numba import njit

_COS, _SIN = math.cos(math.radians(20)), math.sin(math.radians(20))
# (2, 2, 3): the cameras B and C of the two basis views, in which the object is turned by 20 degrees each way.
BASIS_CAMERAS = np.array([[[_COS, 0, -_SIN], [0, 1, 0]], [[_COS, 0, _SIN], [0, 1, 0]]])
# (4, 3): t1..t4 = MINORS a2 and t5..t8 = -MINORS a1, for a third camera with rows a1 and a2.
MINORS = np.array([np.cross(c, b) for b in BASIS_CAMERAS[0] for c in BASIS_CAMERAS[1]])
# (4, 3): t9..t12 = EPIPOLES (a1 x a2).
EPIPOLES = np.vstack([BASIS_CAMERAS[0], -BASIS_CAMERAS[1]])


@njit(cache=True, nogil=True)
def catt_of_camera(camera: np.ndarray) -> np.ndarray:
    """The CATT (12,) that ties an affine camera (2, 3) to the basis cameras. It satisfies 16 and 17."""
    catt = np.zeros(12)
    for axis in range(3):
        j, k = (axis + 1) % 3, (axis + 2) % 3
        sight = camera[0, j] * camera[1, k] - camera[0, k] * camera[1, j]
        for row in range(4):
            catt[row] += MINORS[row, axis] * camera[1, axis]
            catt[4 + row] -= MINORS[row, axis] * camera[0, axis]
            catt[8 + row] += EPIPOLES[row, axis] * sight
    squares = 1e-300
    for entry in catt:
        squares += entry * entry
    for index in range(12):
        catt[index] /= math.sqrt(squares)
    return catt
