"""Matching a model to an image (Jones and Poggio, 3.2 to 3.4): damped least squares, coarse to fine.

The unknowns are a turn (3), a move (3) and the shape weights (K). Texture weights are solved between steps.
"""

from typing import NamedTuple

import numpy as np

from tracker.geometry.linear import solve_in_place
from tracker.geometry.rotations import turn_by
from tracker.prototypes.cells import (
    ERROR,
    FACING,
    INFO_XX,
    INFO_XY,
    INFO_YY,
    LIKENESS,
    SHIFT_X,
    SHIFT_Y,
    Evidence,
    compare_cells,
    place_cells,
    render_cells,
    sample_cells,
)
from tracker.prototypes.model import SAMPLES, Model, State
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import inline_kernel, kernel

_F = np.float32
_OUTLIER = 4.0  # squared standard deviations at which a cell's weight halves
_REACH = 1.5  # samples
_LEAST_SEEN = 1.0  # cells
_SOFT_CORNER = 0.03  # the shape prior's slopes are rounded off within this of rest
_TEXTURE_SAMPLES = 8.0  # independent samples in a cell, when it votes on texture weights


class Search(NamedTuple):
    """How to match. The defaults suit a solid object in changing light."""

    coarsest: int = 2
    finest: int = 0
    steps: int = 4  # at most, on each level
    settled: float = 0.15  # a level ends when a step moves its cells less than this, in samples
    relight: bool = True  # each cell has its own brightness and contrast; else plain squared differences
    noise: float = 8.0  # of a grey level, without `relight`
    reweightings: int = 2  # rounds of outlier weighting in a step; 0 is plain least squares
    rigid_damping: float = 1.0  # precision that holds turn and move; 1e20 freezes them
    damping: float = 1e-4  # Levenberg-Marquardt's factor on the diagonal
    caution: float = 0.0  # on coarse levels, the precision that holds shape weights; turns get 100 times it
    joint: bool = False  # each level's steps also heed what the level above it last saw
    at_once: bool = False  # every step looks at all the levels, in place of going from coarse to fine


def match(model: Model, pyramid: Pyramid, state: State, search: Search, out: Evidence) -> np.ndarray:
    """Improve `state` in place. Returns the last step's (6 + K, 6 + K) precision of the unknowns."""
    return match_levels(model, pyramid, state, search, out, search.coarsest, search.finest)


@kernel
def match_levels(
    model: Model, pyramid: Pyramid, state: State, search: Search, out: Evidence, first: int, last: int
) -> np.ndarray:
    """Part of a match, from level `first` down to `last`. The next part carries on with the same `out`."""
    precision = np.zeros((6 + len(state.shape), 6 + len(state.shape)))
    starts, worth = model.starts, model.worth
    for top in range(first, first - 1 if search.at_once else last - 1, -1):
        bottom, above = last if search.at_once else top, min(top + 1, search.coarsest)
        heeded = worthy_cells(worth, starts[bottom], starts[(above if search.joint else top) + 1])
        caution = search.caution if bottom > search.finest else 0.0
        for step in range(search.steps):
            for level in range(bottom, top + 1):
                cells = worthy_cells(worth, starts[level], starts[level + 1])
                look(model, pyramid, state, level, cells, step == 0, search, out)
            if descend(model, state, heeded, search, caution, out, precision) < search.settled:
                break
    return precision


@kernel
def worthy_cells(worth: np.ndarray, lo: int, hi: int) -> np.ndarray:
    """Those of cells lo to hi that are looked at."""
    cells, count = np.empty(hi - lo, np.int64), 0
    for i in range(lo, hi):
        if worth[i]:
            cells[count], count = i, count + 1
    return cells[:count]


@inline_kernel
def look(
    model: Model,
    pyramid: Pyramid,
    state: State,
    level: int,
    cells: np.ndarray,
    retexture: bool,
    search: Search,
    out: Evidence,
) -> None:
    """Gather the evidence of some cells of one level. `retexture` first fits and renders the texture."""
    lo, hi = model.starts[level], model.starts[level + 1]
    place_cells(model, state.rotation, state.position, state.shape, lo, hi, out)
    sample_cells(pyramid, level, cells, search.relight, out)
    if retexture:
        if state.texture.size:
            _fit_texture(model, state.texture[level], cells, search, out)
        render_cells(model, state.texture[level], cells, search.relight, out)
    compare_cells(cells, search.relight, search.noise, out)


@inline_kernel
def _fit_texture(model: Model, weights: np.ndarray, cells: np.ndarray, search: Search, out: Evidence) -> None:
    """Least squares for one level's b (parts, M), under its unit prior."""
    parts, count = weights.shape
    gram, difference, pulls = (
        model.gram.reshape(len(model.gram), -1),
        np.empty(SAMPLES, _F),
        np.empty(count, _F),
    )
    squares, normal, right = (
        np.empty((parts, count**2), _F),
        np.zeros((parts, count**2)),
        np.zeros((parts, count)),
    )
    for part in range(parts):
        for entry in range(count**2):
            squares[part, entry] = weights[part, entry // count] * weights[part, entry % count]
    for i in cells:
        if out.cells[FACING, i] <= 0:
            continue
        part, power, explained = model.part[i], _F(0), _F(0)
        for j in range(SAMPLES):
            difference[j] = out.seen[i, j] - model.base[i, j]
            power += difference[j] * difference[j]
        for m in range(count):
            pull = _F(0)
            for j in range(SAMPLES):
                pull += model.textures[i, m, j] * difference[j]
            pulls[m], explained = pull, explained + _F(2 * weights[part, m]) * pull
        trust = 1 / search.noise**2
        if search.relight:  # a cell that no texture explains, such as a covered one, has little say
            for entry in range(count**2):
                explained -= squares[part, entry] * gram[i, entry]
            trust = _TEXTURE_SAMPLES / (float(power - max(explained, _F(0))) + SAMPLES * 0.02**2)
        for m in range(count):
            right[part, m] += trust * pulls[m]
        for entry in range(count**2):
            normal[part, entry] += trust * gram[i, entry]
    for part in range(parts):
        for m in range(count):
            normal[part, m * (count + 1)] += 1
        solve_in_place(normal[part].reshape(count, count), right[part])
        for m in range(count):
            weights[part, m] = right[part, m]


@inline_kernel
def cell_variance(model: Model, state: State, shape: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """How far the model itself may have each cell wrong, in samples squared.

    It grows with the turn from the base view, since depth is uncertain, and with each shape weight, since
    flows are. So the pose rests on the cells that an expression leaves alone.
    """
    rotation, position = state.rotation, state.position
    cosine = 0.0
    for axis in range(3):
        for other in range(3):
            cosine += position[axis] * rotation[axis, other] * model.home[other]
    turned = _F(1 - cosine**2 / (position[0] ** 2 + position[1] ** 2 + position[2] ** 2))
    variance = np.empty(len(cells), _F)
    for row, i in enumerate(cells):
        variance[row] = model.doubt[0, i] + max(turned, _F(0)) * model.doubt[1, i]
    for k in range(len(shape)):
        square = _F((shape[k] - model.rest[k]) ** 2)
        if square > 1e-3:
            for row, i in enumerate(cells):
                variance[row] += square * model.doubt[2 + k, i]
    for row in range(len(cells)):  # a cell further off than this would not be measured at all
        variance[row] /= _F(1) + variance[row] / _F(_REACH**2)
    return variance


@inline_kernel
def cell_jacobian(model: Model, state: State, cells: np.ndarray, out: Evidence) -> np.ndarray:
    """(6 + K, 2, len(cells)): how each unknown moves each cell, in samples across and down."""
    n, rotation, placed, posed = len(cells), state.rotation, out.placed, out.posed
    jacobian = np.zeros((6 + len(state.shape), 2, n), _F)
    in_model = np.zeros((2, 3, n), _F)
    for row, i in enumerate(cells):
        if out.cells[FACING, i] <= 0:
            continue
        ux, uy, vx, vy = placed[1, 0, i], placed[1, 1, i], placed[2, 0, i], placed[2, 1, i]
        scale = _F(1) / ((ux * vy - uy * vx) * posed[0, 2, i])
        x, y, z = (
            posed[0, 0, i] - state.position[0],
            posed[0, 1, i] - state.position[1],
            posed[0, 2, i] - state.position[2],
        )
        for way in range(2):
            a, b = (vy * scale, -vx * scale) if way == 0 else (-uy * scale, ux * scale)
            c = -a * placed[0, 0, i] - b * placed[0, 1, i]
            jacobian[0, way, row], jacobian[3, way, row] = y * c - z * b, a
            jacobian[1, way, row], jacobian[4, way, row] = z * a - x * c, b
            jacobian[2, way, row], jacobian[5, way, row] = x * b - y * a, c
            for axis in range(3):
                in_model[way, axis, row] = (
                    a * rotation[0, axis] + b * rotation[1, axis] + c * rotation[2, axis]
                )
    flows = model.flows
    for k in range(len(state.shape)):
        for row in range(n):
            i = np.uint64(cells[row])
            x, y, z = flows[k, 0, 0, i], flows[k, 0, 1, i], flows[k, 0, 2, i]
            for way in range(2):
                jacobian[6 + k, way, row] = (
                    in_model[way, 0, row] * x + in_model[way, 1, row] * y + in_model[way, 2, row] * z
                )
    return jacobian


@kernel
def columns_of(found: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Some cells' columns of `Evidence.cells`, as far as FACING. The first two rows are their shifts."""
    columns = np.empty((FACING + 1, len(cells)), _F)
    for entry in range(FACING + 1):
        for row, i in enumerate(cells):
            columns[entry, row] = found[entry, i]
    return columns


@inline_kernel
def cell_trust(found: np.ndarray, variance: np.ndarray, shifts: np.ndarray, robust: bool) -> np.ndarray:
    """(3, n): xx, xy, yy of the inverse covariance of each cell's shift, from the image and the model.

    `found` is their columns of `Evidence.cells`. If `robust`, large `shifts` (2, n) get Cauchy weights.
    """
    n = len(variance)
    trust, squares = np.empty((3, n), _F), np.empty(n, _F)
    for i in range(n):
        xx, xy, yy = found[INFO_XX, i], found[INFO_XY, i], found[INFO_YY, i]
        # A cell that turns away is blurred, and may be hidden by a nearer one.
        fade = min(max(_F(3.5) * found[FACING, i] - _F(0.7), _F(0)), _F(1))
        extra = variance[i] * (xx * yy - xy * xy)
        scale = fade / (_F(1) + variance[i] * (xx + yy + extra))
        xx, xy, yy = scale * (xx + extra), scale * xy, scale * (yy + extra)
        trust[0, i], trust[1, i], trust[2, i] = xx, xy, yy
        x, y = shifts[0, i], shifts[1, i]
        squares[i] = xx * x * x + _F(2) * xy * x * y + yy * y * y
    if robust:
        for i in range(n):
            weight = _F(1) / (_F(1) + squares[i] / _F(_OUTLIER))
            for entry in range(3):
                trust[entry, i] *= weight
    return trust


@inline_kernel
def shape_prior(model: Model, shape: np.ndarray) -> np.ndarray:
    """(K,): the precision that, at these weights, pulls towards rest as hard as the prior does."""
    precision = np.empty(len(shape))
    for k in range(len(shape)):
        away = shape[k] - model.rest[k]
        slope = model.stiffness[k, 1 if away >= 0 else 2]
        for other in range(len(model.rivalry) if away >= 0 else 0):
            slope += model.rivalry[k, other] * max(shape[other] - model.rest[other], 0.0)
        precision[k] = model.stiffness[k, 0] + slope / np.sqrt(away**2 + _SOFT_CORNER**2)
    return precision


@inline_kernel
def descend(
    model: Model,
    state: State,
    cells: np.ndarray,
    search: Search,
    caution: float,
    out: Evidence,
    precision: np.ndarray,
) -> float:
    """Take one step on the evidence of `cells`. Returns how far it moved them: RMS, in samples."""
    n, count = len(cells), 6 + len(state.shape)
    jacobian = cell_jacobian(model, state, cells, out)
    found = columns_of(out.cells, cells)
    left = found[SHIFT_X : SHIFT_Y + 1].copy()
    step, shape, pulled = np.zeros(count), state.shape.copy(), np.empty((2, n), _F)
    flat_jacobian, flat_pulled, flat_left = (
        jacobian.reshape(count, 2 * n),
        pulled.ravel(),
        left.reshape(2 * n),
    )
    shifts = found.ravel()
    trust = np.zeros((3, n), _F)
    for attempt in range(1 + (min(search.reweightings, 1) if caution else search.reweightings)):
        variance = cell_variance(model, state, shape, cells)
        if attempt == 0 and search.reweightings:  # before any step, a large shift is motion, not an outlier
            _add_typical_shift(found, variance)
        trust = cell_trust(found, variance, left, search.reweightings > 0)
        for p in range(count):
            for i in range(n):
                pulled[0, i] = trust[0, i] * jacobian[p, 0, i] + trust[1, i] * jacobian[p, 1, i]
                pulled[1, i] = trust[1, i] * jacobian[p, 0, i] + trust[2, i] * jacobian[p, 1, i]
            step[p] = -_long_dot(flat_pulled, shifts)
            for q in range(0, p + 1, 4):  # four at a time, since memory is what limits a single sum
                r, s, t = min(q + 1, p), min(q + 2, p), min(q + 3, p)
                a = b = c = d = _F(0)
                for i in range(2 * n):
                    a += flat_pulled[i] * flat_jacobian[q, i]
                    b += flat_pulled[i] * flat_jacobian[r, i]
                    c += flat_pulled[i] * flat_jacobian[s, i]
                    d += flat_pulled[i] * flat_jacobian[t, i]
                precision[p, q], precision[p, r], precision[p, s], precision[p, t] = a, b, c, d
            for q in range(p):
                precision[q, p] = precision[p, q]
        prior = shape_prior(model, shape)
        for p in range(count):
            precision[p, p] *= 1 + search.damping
            precision[p, p] += search.rigid_damping if p < 6 else prior[p - 6] + caution
            if p < 3:
                precision[p, p] += 100 * caution
            if p >= 6:
                step[p] -= prior[p - 6] * (state.shape[p - 6] - model.rest[p - 6])
        for k in range(len(model.guide_pull)):
            step[6 + k] += model.guide_pull[k]
            for other in range(len(model.guide_pull)):
                precision[6 + k, 6 + other] += model.guide_precision[k, other]
                step[6 + k] -= model.guide_precision[k, other] * state.shape[other]
        solve_in_place(precision.copy(), step)
        for i in range(2 * n):
            flat_left[i] = shifts[i]
        for p in range(count):
            amount, slope = _F(step[p]), flat_jacobian[p]
            for i in range(2 * n):
                flat_left[i] += amount * slope[i]
        for k in range(len(shape)):
            shape[k] = state.shape[k] + step[6 + k]
    moved, weights = 0.0, 1e-12
    for i in range(n):
        weight = trust[0, i] + trust[2, i]
        moved += weight * ((left[0, i] - found[SHIFT_X, i]) ** 2 + (left[1, i] - found[SHIFT_Y, i]) ** 2)
        weights += weight
    if not np.isfinite(moved):
        return 0.0
    for row, i in enumerate(cells):
        out.cells[SHIFT_X, i], out.cells[SHIFT_Y, i] = left[0, row], left[1, row]
    advance(state, step)
    return np.sqrt(moved / weights)


@inline_kernel
def _add_typical_shift(found: np.ndarray, variance: np.ndarray) -> None:
    typical, total = 0.0, 1e-12
    for i in range(len(variance)):
        weight = max(found[LIKENESS, i], 0.0) ** 2
        typical += weight * min(found[SHIFT_X, i] ** 2 + found[SHIFT_Y, i] ** 2, 1.0)
        total += weight
    for i in range(len(variance)):
        variance[i] += 0.5 * typical / total


@kernel
def _long_dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = _F(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def advance(state: State, step: np.ndarray) -> None:
    """Apply a step of the unknowns. The turn is a rotation vector in camera axes, about the origin."""
    turn_by(state.rotation, step[0], step[1], step[2])
    for axis in range(3):
        state.position[axis] += step[3 + axis]
    for k in range(len(state.shape)):
        state.shape[k] += step[6 + k]


@kernel
def scores(regions: np.ndarray, worth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Mean correlation of image and model in each of `regions` (r, n), given `Evidence.cells`.

    Cells count as far as they face the camera, and as 0 outside the image. A region that is turned away,
    or has nothing to see, gets NaN.
    """
    weights, result = worth * found[FACING] ** 2, np.empty(len(regions))
    weighted = weights * found[LIKENESS]
    for row in range(len(regions)):
        total = _long_dot(regions[row], weights)
        result[row] = _long_dot(regions[row], weighted) / total if total > _LEAST_SEEN else np.nan
    return result


@kernel
def squared_error(model: Model, level: int, out: Evidence) -> float:
    """The paper's 2 E, at the last look."""
    total = 0.0
    for i in range(model.starts[level], model.starts[level + 1]):
        total += out.cells[ERROR, i] * (model.worth[i] > 0)
    return total
