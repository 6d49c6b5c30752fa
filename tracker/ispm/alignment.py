"""The tracker's pose alignment, which stands in for 4.1 of Dias and Buxton. Compiled kernels.

The paper moves each landmark on to its epipolar line, which deletes all motion along that line. Here the
view and the shape weights are fitted together, in perspective, and the CATT is then estimated between the
perspective-corrected landmarks and the basis views of the fitted shape.

`solid` (1 + K, 3, n) is the mean and the modes in the three independent coordinates of the basis views,
about the trusted centroid. `state` (12 + K,) is a rotation by rows, that centroid's position, and weights.
"""

import math

import numpy as np

from tracker.geometry.linear import solve_in_place
from tracker.geometry.rotations import product, towards, turn
from tracker.ispm.angles import read_rotation
from tracker.ispm.catt import BASIS_CAMERAS, catt_of_cameras
from tracker.support.compiled import inline_kernel, kernel

_MAX_STEPS = 60
_SETTLED = 2e-4  # a step that moves the landmarks by less than this share of their spread is the last
_THINNEST = 1e-4  # landmarks whose spread has a smaller determinant, over its squared trace, are a line
_WORST_RESIDUAL = 0.4  # of the landmarks' spread
_FLATNESS = 0.02  # along an axis with under this share of the shape's variance, the aligned camera prevails


@kernel
def align(solid: np.ndarray, trust: np.ndarray, rays: np.ndarray, noise: float, state: np.ndarray) -> float:
    """Lower sum(trust |ray - projection|^2) + noise^2 |weights|^2 by changing `state`, and return it.

    Levenberg-Marquardt. The cost is infinite if the landmarks are degenerate or not of this shape.
    """
    count, size = len(trust), len(solid) + 5
    spread = _spread(rays, trust)
    if not spread > 0:
        return math.inf
    rows, normal = np.empty((size + 1, 2 * count)), np.empty((size + 1, size + 1))
    trial, step = state.copy(), np.empty(size)
    best, damping = math.inf, 0.0
    for _ in range(_MAX_STEPS):
        cost = _linearise(solid, trust, rays, trial, rows)
        for k in range(12, len(state)):
            cost += (noise * trial[k]) ** 2
        if cost < best:
            best, damping = cost, damping / 10
            for k in range(len(state)):
                state[k] = trial[k]
            _gram(rows, normal)
            for k in range(6, size):
                normal[k, k] += noise * noise
                normal[size, k] -= noise * noise * state[k + 6]
        elif best == math.inf:
            return best
        else:
            damping = max(10 * damping, 1e-4)
        gain = _solve(normal, damping + 1e-15, step)
        _advance(state, step, trial)
        if gain < _SETTLED**2 * spread:
            for k in range(len(state)):
                state[k] = trial[k]
            break
    return best if normal[size, size] < _WORST_RESIDUAL**2 * spread else math.inf


@kernel
def read_view(
    solid: np.ndarray,
    trust: np.ndarray,
    rays: np.ndarray,
    state: np.ndarray,
    polynomials: np.ndarray,
    catt: np.ndarray,
) -> float:
    """Estimate `catt` from the landmarks, and put its rotation in `state`. Return the RMS residual."""
    shape = _shape(solid, state)
    # A virtual camera looks straight at the centroid. `back` turns its axes into the real camera's.
    back = towards(state[9], state[10], state[11])
    # Normal equations of the combination of views (9, 10), solved for what it adds to the aligned camera.
    normal, misfit = np.zeros((4, 4)), np.zeros((2, 3))
    point, total, squares = np.empty(3), 0.0, 0.0
    for j in range(len(trust)):
        for i in range(3):
            point[i] = state[9 + i]
            for k in range(3):
                point[i] += state[3 * i + k] * shape[k, j]
        u, v = rays[j, 0], rays[j, 1]
        total += trust[j]
        squares += trust[j] * ((u - point[0] / point[2]) ** 2 + (v - point[1] / point[2]) ** 2)
        # Scaling a landmark's ray to its own depth leaves an orthographic view.
        depth = point[0] * back[0, 2] + point[1] * back[1, 2] + point[2] * back[2, 2]
        reach = depth / (u * back[0, 2] + v * back[1, 2] + back[2, 2])
        for i in range(2):
            gap = (u * reach - point[0]) * back[0, i] + (v * reach - point[1]) * back[1, i]
            gap += (reach - point[2]) * back[2, i]
            for k in range(3):
                misfit[i, k] += trust[j] * gap * shape[k, j]
        for i in range(3):
            for k in range(3):
                normal[i, k] += trust[j] * shape[i, j] * shape[k, j]
    ridge = _FLATNESS * (normal[0, 0] + normal[1, 1] + normal[2, 2])
    for k in range(3):
        normal[k, k] += ridge
    camera = np.empty((2, 3))
    for i in range(2):
        for k in range(3):
            normal[3, k] = misfit[i, k]
        _solve(normal, 0.0, point)
        for k in range(3):
            camera[i, k] = point[k]
            for m in range(3):
                camera[i, k] += back[m, i] * state[3 * m + k]
    estimate = catt_of_cameras(camera, BASIS_CAMERAS)
    for k in range(12):
        catt[k] = estimate[k]
    rotation = product(back, read_rotation(catt, polynomials))
    for k in range(9):
        state[k] = rotation[k // 3, k % 3]
    return math.sqrt(squares / total)


@inline_kernel
def _spread(rays: np.ndarray, trust: np.ndarray) -> float:
    """The trusted sum of squares about the centroid; 0 for a point, a line or anything not finite."""
    total = x = y = xx = xy = yy = 0.0
    for j in range(len(trust)):
        u, v = rays[j, 0] - rays[0, 0], rays[j, 1] - rays[0, 1]
        total += trust[j]
        x, y = x + trust[j] * u, y + trust[j] * v
        xx, xy, yy = xx + trust[j] * u * u, xy + trust[j] * u * v, yy + trust[j] * v * v
    xx, xy, yy = xx - x * x / total, xy - x * y / total, yy - y * y / total
    return xx + yy if xx * yy - xy * xy > _THINNEST * (xx + yy) ** 2 and xx + yy > 1e-18 * total else 0.0


@inline_kernel
def _shape(solid: np.ndarray, state: np.ndarray) -> np.ndarray:
    shape = np.zeros((3, solid.shape[2]))
    for k in range(len(solid)):
        weight = state[11 + k] if k else 1.0
        for axis in range(3):
            for j in range(solid.shape[2]):
                shape[axis, j] += weight * solid[k, axis, j]
    return shape


@inline_kernel
def _linearise(
    solid: np.ndarray, trust: np.ndarray, rays: np.ndarray, state: np.ndarray, rows: np.ndarray
) -> float:
    """Fill `rows` (6 + K + 1, 2n) with the Jacobian and then the residuals. Return their sum of squares."""
    count, shape, cost = len(trust), _shape(solid, state), 0.0
    slope = np.empty((2, 3, count))  # of each projection against the point, in the object's axes
    for j in range(count):
        x = state[0] * shape[0, j] + state[1] * shape[1, j] + state[2] * shape[2, j]
        y = state[3] * shape[0, j] + state[4] * shape[1, j] + state[5] * shape[2, j]
        z = state[6] * shape[0, j] + state[7] * shape[1, j] + state[8] * shape[2, j]
        if not z + state[11] > 0:
            return math.inf
        root, near = math.sqrt(trust[j]), 1 / (z + state[11])
        u, v, gain, m = (x + state[9]) * near, (y + state[10]) * near, root * near, count + j
        rows[0, j], rows[1, j], rows[2, j] = -gain * u * y, gain * (z + u * x), -gain * y
        rows[0, m], rows[1, m], rows[2, m] = -gain * (z + v * y), gain * v * x, gain * x
        rows[3, j], rows[4, j], rows[5, j] = gain, 0.0, -gain * u
        rows[3, m], rows[4, m], rows[5, m] = 0.0, gain, -gain * v
        for axis in range(3):
            slope[0, axis, j] = gain * (state[axis] - u * state[6 + axis])
            slope[1, axis, j] = gain * (state[3 + axis] - v * state[6 + axis])
        rows[-1, j], rows[-1, m] = root * (rays[j, 0] - u), root * (rays[j, 1] - v)
        cost += rows[-1, j] ** 2 + rows[-1, m] ** 2
    for k in range(1, len(solid)):
        for half in range(2):
            row = rows[5 + k, half * count :]
            for j in range(count):
                row[j] = (
                    slope[half, 0, j] * solid[k, 0, j]
                    + slope[half, 1, j] * solid[k, 1, j]
                    + slope[half, 2, j] * solid[k, 2, j]
                )
    return cost


@inline_kernel
def _gram(rows: np.ndarray, normal: np.ndarray) -> None:
    """The lower triangle of `rows @ rows.T`."""
    for i in range(len(rows)):
        for k in range(i + 1):
            total = 0.0
            for j in range(rows.shape[1]):
                total += rows[i, j] * rows[k, j]
            normal[i, k] = total


@inline_kernel
def _solve(normal: np.ndarray, damping: float, step: np.ndarray) -> float:
    """Solve a damped lower triangle whose last row is the right side. Return the predicted gain."""
    damped = normal.copy()
    for k in range(len(step)):
        damped[k, k] *= 1 + damping
        step[k] = normal[len(step), k]
    return solve_in_place(damped, step)


@inline_kernel
def _advance(state: np.ndarray, step: np.ndarray, moved: np.ndarray) -> None:
    change = turn(step[0], step[1], step[2])
    for i in range(3):
        for k in range(3):
            moved[3 * i + k] = (
                change[i, 0] * state[k] + change[i, 1] * state[3 + k] + change[i, 2] * state[6 + k]
            )
    for k in range(9, len(state)):
        moved[k] = state[k] + step[k - 6]
