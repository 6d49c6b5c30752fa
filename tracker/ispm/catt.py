"""The centred affine trifocal tensor (CATT) and the linear combination of views (Dias and Buxton, 3).

A view is an array (n, 2) of landmarks, and a pair of basis views (2, n, 2) holds X' and then X''.
"""

import math

import numpy as np

from tracker.errors import ProtoposeError
from tracker.ispm.fsm import centred, checked_views, normalised
from tracker.support.compiled import kernel

_COS, _SIN = math.cos(math.radians(20)), math.sin(math.radians(20))
# (2, 2, 3): the cameras B and C of the two basis views, in which the object is turned by 20 degrees each way.
BASIS_CAMERAS = np.array([[[_COS, 0, -_SIN], [0, 1, 0]], [[_COS, 0, _SIN], [0, 1, 0]]])
FEWEST_POINTS = 4  # three do not suffice: after centring they leave a null space of four dimensions
_MOST_CANDIDATES = 48  # the choice of basis views costs the cube of this
_FLAT = 1e-7  # a singular value under this share of the largest is zero
# Equation 18: which of t1..t12 stands in each cell, with 0 for none.
_LAYOUT = np.array([[1, 5, 9, 0, 11, 0], [2, 6, 0, 9, 12, 0], [3, 7, 10, 0, 0, 11], [4, 8, 0, 10, 0, 12]])
_CELLS = (np.arange(1, 13)[:, None, None] == _LAYOUT).astype(float)
_NORMAL_FROM_GRAM = np.einsum("arx,bry->xyab", _CELLS, _CELLS).reshape(36, 144)


@kernel
def catt_of_cameras(camera: np.ndarray, basis_cameras: np.ndarray) -> np.ndarray:
    """The CATT (12,) of an affine camera A (2, 3) and basis cameras B, C (2, 2, 3). It satisfies 16 and 17.

    t1..t4 = det[a2, c_k, b_j], t5..t8 = -det[a1, c_k, b_j], t9, t10 = B n and t11, t12 = -C n, n = a1 x a2.
    """
    catt, first, second = np.zeros(12), basis_cameras[0], basis_cameras[1]
    for x in range(3):
        y, z = (x + 1) % 3, (x + 2) % 3
        sight = camera[0, y] * camera[1, z] - camera[0, z] * camera[1, y]
        for j in range(2):
            catt[8 + j] += first[j, x] * sight
            catt[10 + j] -= second[j, x] * sight
            for k in range(2):
                minor = second[k, y] * first[j, z] - second[k, z] * first[j, y]
                catt[2 * j + k] += minor * camera[1, x]
                catt[4 + 2 * j + k] -= minor * camera[0, x]
    squares = 1e-300
    for entry in catt:
        squares += entry * entry
    for index in range(12):
        catt[index] /= math.sqrt(squares)
    return catt


def catt_matrix(catt: np.ndarray) -> np.ndarray:
    """T (4, 6) of equation 18, which multiplies the joint image (X, X'', X')."""
    return np.tensordot(catt, _CELLS, 1)


def constraints(catt: np.ndarray) -> np.ndarray:
    """(3,): the two determinants of equation 16, and the squared norm less 1 (17). Zero for a valid CATT."""
    bordered = np.zeros((2, 3, 3))
    bordered[:, :2, :2], bordered[:, :2, 2], bordered[:, 2, :2] = (
        catt[:8].reshape(2, 2, 2),
        catt[8:10],
        catt[10:],
    )
    return np.append(np.linalg.det(bordered), catt @ catt - 1)


def lcv_coefficients(view: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """(2, 4): the a and b of equations 9 and 10, by least squares. Of equal solutions, the smallest."""
    view, basis = _centred_triple(view, basis)
    return np.linalg.lstsq(np.hstack(list(basis)), view, rcond=_FLAT)[0].T


def combine_views(coefficients: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The centred view (n, 2) of equations 9 and 10."""
    return np.hstack(list(centred(basis))) @ coefficients.T


def estimate_catt(view: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The CATT (12,) that minimises equation 19 under 16 and 17.

    That is the normal matrix's least eigenvector, which satisfies 16 unasked. Its sign is arbitrary, and at
    a basis view it is not unique, so the CATT of the views' affine cameras settles both.
    """
    view, basis = _centred_triple(view, basis)
    solid = np.linalg.svd(np.hstack(list(basis)), full_matrices=False)[0][:, :3]
    of_cameras = catt_of_cameras(view.T @ solid, basis.transpose(0, 2, 1) @ solid)
    if at_basis_view(view, basis):
        return of_cameras
    least = np.linalg.eigh(_normal_matrix(np.hstack([view, basis[1], basis[0]])))[1][:, 0]
    return least if least @ of_cameras >= 0 else -least


def at_basis_view(view: np.ndarray, basis: np.ndarray) -> bool:
    """Whether a view is one of the basis views, up to an affine map of the image."""
    return any(_rank(np.hstack([normalised(view), other])) < 3 for other in normalised(basis))


def lcv_error(catt: np.ndarray, view: np.ndarray, basis: np.ndarray) -> float:
    """e^2 of equation 19."""
    view, basis = _centred_triple(view, basis)
    return float(np.sum((np.hstack([view, basis[1], basis[0]]) @ catt_matrix(catt).T) ** 2))


def synthesise(catt: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The centred view (n, 2) that a valid CATT makes of the basis views (equations 12 to 15)."""
    matrix = catt_matrix(catt)
    if not np.isfinite(matrix).all() or _rank(matrix[:, :2]) < 2:
        raise ProtoposeError("This CATT is degenerate: it does not determine a view.")
    return combine_views(-np.linalg.pinv(matrix[:, :2]) @ matrix[:, [4, 5, 2, 3]], basis)


def choose_basis_views(views: np.ndarray) -> tuple[int, int]:
    """The pair of views (m, n, 2) with the least combined error (equations 20 to 22).

    Of more than 48 views, 48 evenly spaced ones take part.
    """
    views = normalised(checked_views(views, fewest_views=3, fewest_points=FEWEST_POINTS))
    candidates = np.linspace(0, len(views) - 1, min(len(views), _MOST_CANDIDATES)).round().astype(int)
    views, errors = views[candidates], {}
    for first, second in zip(*np.triu_indices(len(views), 1), strict=True):
        pair = np.hstack([views[second], views[first]])
        if _rank(pair) >= 3:
            joint = np.concatenate([views, np.broadcast_to(pair, (len(views), *pair.shape))], axis=2)
            error = np.linalg.eigvalsh(_normal_matrix(joint))[:, 0].sum()
            errors[first, second] = error + 1 / np.sum((views[first] - views[second]) ** 2)
    if not errors:
        raise ProtoposeError("The views are degenerate: the object is flat, or is always seen from one side.")
    first, second = min(errors, key=errors.__getitem__)
    return int(candidates[first]), int(candidates[second])


def _normal_matrix(joint: np.ndarray) -> np.ndarray:
    """(..., 12, 12): equation 19 as a quadratic form, for joint images (..., n, 6)."""
    gram = joint.swapaxes(-1, -2) @ joint
    return (gram.reshape(-1, 36) @ _NORMAL_FROM_GRAM).reshape(*joint.shape[:-2], 12, 12)


def _rank(matrix: np.ndarray) -> int:
    values = np.linalg.svd(matrix, compute_uv=False)
    return int(np.count_nonzero(values > _FLAT * values[0]))


def _centred_triple(view: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    views = centred(checked_views([*basis, view], fewest_views=3, fewest_points=FEWEST_POINTS))
    if _rank(np.hstack(list(views[:2]))) < 3:
        raise ProtoposeError(
            "The basis views are degenerate: the object is flat, or they see it from one side."
        )
    return views[2], views[:2]
