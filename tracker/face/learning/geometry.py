"""Bundle adjustment: correcting depth, the lens and the flows from where the grey levels put each cell.

Each keyframe's own pose and shape weights are solved with them, so neither is taken on trust.
F keyframes, m fine cells, K modes, P = 6 + K.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import ssyrk
from scipy.linalg.lapack import dposv

from tracker.face.layout import FaceLayout

_LEAST_TURN = 3.5  # degrees from the mean view; from twice this a keyframe has its full say on depth
# Radians about x, y and z. The teacher errs by three times this, but the cells overstate their case as much.
_TAUGHT_TURN = np.radians([0.6, 0.45, 1.0])
_TAUGHT_VIEWS = 4.0  # that count at that precision, however many there are
_TAUGHT_OUTLIER = np.radians(6.0)  # a keyframe's label that is further off than this hardly counts
# Of the log of the focal length. It allows for cells whose errors are not independent.
_ZOOM_PRECISION = 800.0
_MOST_FIX = 2.0  # prior standard deviations; a cell that wants more has caught hold of something else
_SHOWN, _SEEN = (
    0.4,
    0.28,
)  # shape weights: from the first a mode's flow is learned, from keyframes over the second
_MOST_TURN = 12.0  # degrees from the mean view; a mode that shows only further off may be an error of depth
_ROUGH_SHARE = 0.5  # of a flow's prior variance: the part that neighbouring cells do not share
_LASTING_SHARE = 0.1  # and the part that stays, since no two smiles are alike
_EYE = np.eye(3, dtype=np.float32)


class Sightings(NamedTuple):
    """What the fine cells show in every keyframe. float32; whitened rows have unit noise."""

    jacobians: np.ndarray  # (F, P, 2, m), whitened: of the shifts in the keyframe's unknowns
    shifts: np.ndarray  # (F, 2, m), whitened
    moves: np.ndarray  # (F, 4, 2, m): of the shifts in a cell's place in the head's axes, then in the zoom
    roots: np.ndarray  # (F, 3, m): the matrix [[a, b], [0, c]] that whitens each cell
    shapes: np.ndarray  # (F, K), from rest
    priors: np.ndarray  # (F, K, K): the precision of what else is known of the shape weights
    prior_gradients: np.ndarray  # (F, K)
    disagreements: np.ndarray  # (F, 3): the turn from the teacher's pose to the keyframe's

    @classmethod
    def empty(cls, frames: int, modes: int, cells: int) -> "Sightings":
        of_cells = (6 + modes, 2, cells), (2, cells), (4, 2, cells), (3, cells)
        shapes = *of_cells, (modes,), (modes, modes), (modes,), (3,)
        return cls(*(np.zeros((frames, *shape), np.float32) for shape in shapes))

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        """Of (F, r, 2, m)."""
        a, b, c = self.roots.transpose(1, 0, 2)[:, :, None]
        return np.stack([a * rows[:, :, 0] + b * rows[:, :, 1], c * rows[:, :, 1]], axis=2)


class DepthStep(NamedTuple):
    """One Gauss-Newton step of the bundle adjustment."""

    depth: np.ndarray  # (m,), the new offsets
    held: np.ndarray  # (m,): how firmly the keyframes hold each, as a precision
    zoom: float  # the change in the log of the focal length
    own_steps: np.ndarray  # (F, P), of each keyframe's unknowns


def refine_depth(
    seen: Sightings,
    turns: np.ndarray,
    shares: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    zoom_to_prior: float | None,
    layout: FaceLayout,
) -> DepthStep:
    """Step the cells' offsets `depth` (m,) along `rays` (3, m), and the lens, and apply that to `seen` too.

    `turns` (F,) are the keyframes' degrees from the mean view, and `shares` (F, m) their parts in the mean
    texture. `zoom_to_prior` would take the lens to its prior; it is None if the lens is known.
    """
    along = np.einsum("fawm,am->fwm", seen.moves[:, :3], rays.astype(np.float32))
    both = np.stack([along, seen.moves[:, 3] * (zoom_to_prior is not None)], axis=1)
    # The mean texture will follow what all its keyframes do together, so only their differences count.
    along, zooming = seen.whitened(both - np.einsum("frwm,fm->rwm", both, shares)).transpose(1, 0, 2, 3)
    frames, count, _, cells = seen.jacobians.shape
    flat = seen.jacobians.reshape(frames, count, -1)
    own = (flat @ flat.transpose(0, 2, 1)).astype(float)
    own[:, 6:, 6:] += seen.priors
    own += (1e-6 * own + 1e-3) * np.eye(count)  # more than the rounding of float32
    own_gradient = flat @ seen.shifts.reshape(frames, -1, 1)
    own_gradient[:, 6:, 0] += seen.prior_gradients
    coupling = np.empty((frames, count, cells + 1), np.float32)
    coupling[..., :cells] = np.einsum("fpwm,fwm->fpm", seen.jacobians, along)
    coupling[..., cells:] = flat @ zooming.reshape(frames, -1, 1)
    # Near the mean view depth hardly shows, and what seems to be depth is an error in the flows.
    expression = np.sum((seen.shapes @ layout.exertion.T) ** 2, axis=1)
    say = np.clip(turns / _LEAST_TURN - 1, 0, 1) / (1 + expression)
    step, held = np.append(layout.usual_depth - depth, zoom_to_prior or 0.0), np.zeros(cells)
    if len(heard := np.flatnonzero(say)):
        roots = np.sqrt(say[heard], dtype=np.float32)[:, None, None]
        normal, gradient = _with_teacher(
            own[heard], own_gradient[heard], seen.disagreements[heard], say.sum()
        )
        unmix = roots * np.linalg.inv(np.linalg.cholesky(normal)).astype(np.float32)
        step, held = _shared_step(
            roots * np.array([along, zooming, seen.shifts])[:, heard],
            (unmix @ coupling[heard]).reshape(-1, cells + 1),
            (unmix @ gradient).ravel(),
            step,
            layout.depth_precision,
        )
    step = step.astype(np.float32)
    # Each keyframe's own pose is left to the grey levels, which place it far better than the teacher does.
    own_steps = -np.linalg.solve(own, own_gradient + coupling @ step[:, None])[..., 0]
    moved = own_steps[:, None].astype(np.float32) @ flat
    seen.shifts[:] += along * step[:cells] + zooming * step[cells] + moved.reshape(along.shape)
    seen.shapes[:] += own_steps[:, 6:]
    return DepthStep(depth + step[:cells], held, float(step[cells]), own_steps)


def _with_teacher(
    normal: np.ndarray, gradient: np.ndarray, disagreements: np.ndarray, views: float
) -> tuple[np.ndarray, np.ndarray]:
    """Keyframes' own `normal` (F, P, P) and `gradient` (F, P, 1), changed in place by the teacher's poses.

    A small turn of a deep face looks like a large turn of a flat one, and the teacher settles that at first.
    Its errors are much the same in every view, so more `views` add nothing to its weight.
    """
    precision = _TAUGHT_TURN**-2 * min(_TAUGHT_VIEWS / views, 1.0)
    precision = precision / (1 + (disagreements / _TAUGHT_OUTLIER) ** 2) ** 2  # (F, 3)
    normal[:, range(3), range(3)] += precision
    gradient[:, :3, 0] += disagreements * precision
    return normal, gradient


def _shared_step(
    of_cells: np.ndarray,
    coupling: np.ndarray,
    own_gradient: np.ndarray,
    to_prior: np.ndarray,
    depth_precision: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The step (m + 1,) of depths and zoom by the Schur complement, and the precision (m,) of the views.

    `of_cells` (3, F, 2, m) is how depth and zoom shift each cell, and its shift. It is whitened, and so are
    `coupling` (F P, m + 1) and `own_gradient` (F P,).
    """
    along, zooming, shifts = of_cells
    cells, held = along.shape[2], np.einsum("fwm,fwm->m", along, along)
    normal = ssyrk(-1.0, coupling.T).T.astype(float)  # the lower triangle, which is all that is read
    normal[:cells, :cells] += depth_precision
    normal[range(cells), range(cells)] += held
    normal[cells, :cells] += np.einsum("fwm,fwm->m", along, zooming)
    normal[cells, cells] += np.vdot(zooming, zooming) + _ZOOM_PRECISION
    pull = np.append(depth_precision @ to_prior[:cells], _ZOOM_PRECISION * to_prior[cells])
    pull -= np.append(np.einsum("fwm,fwm->m", along, shifts), np.vdot(zooming, shifts))
    return dposv(normal.T, pull + own_gradient @ coupling, overwrite_a=True)[1], held


def refine_flows(
    seen: Sightings, turns: np.ndarray, places: np.ndarray, fixes: np.ndarray, layout: FaceLayout
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One sweep over the corrections `fixes` (K, 3, m) to the flows of cells at `places` (3, m).

    A flow that carries a rigid motion fits the keyframes just as well, and is what makes a smile a nod.
    So each correction is solved together with such a motion, which goes to the keyframes' poses instead.
    Returns the new corrections, their variances (K, m), and those motions (F, 6) in the head's axes.
    """
    frames, cells = len(seen.shapes), places.shape[1]
    fixes, variances, carried = fixes.copy(), layout.flow_variance[:, :cells].copy(), np.zeros((frames, 6))
    shown = np.abs(seen.shapes[turns < _MOST_TURN]).max(axis=0, initial=0) > _SHOWN
    if not len(modes := np.flatnonzero(shown & ~layout.either_way)):
        return fixes, variances, carried
    weights = np.where(np.abs(seen.shapes) > _SEEN, seen.shapes, 0).T[modes]  # (k, F)
    moves = seen.whitened(seen.moves[:, :3])  # (F, 3, 2, m)
    each_held = np.einsum("fawm,fbwm->fabm", moves, moves).reshape(frames, -1)
    gradients = (weights @ np.einsum("fawm,fwm->fam", moves, seen.shifts).reshape(frames, -1)).reshape(
        -1, 3, cells
    )
    basis = np.empty(
        (6 + layout.flow_bases.shape[1], 3, cells), np.float32
    )  # rigid motions, then smooth errors
    basis[:3], basis[3:6] = np.cross(_EYE[:, None], places.T).transpose(0, 2, 1), _EYE[..., None]
    table, prior = basis.reshape(len(basis), -1), np.diag(np.where(np.arange(len(basis)) < 6, 1e-3, 1))
    for row, k in enumerate(modes):
        # How a change in this mode changes its own gradient, and those of the modes still to come.
        couplings = ((weights[row:] * weights[row]) @ each_held).reshape(-1, 3, 3, cells)
        held, rough = couplings[0].astype(float), 1 / (_ROUGH_SHARE * variances[k])
        # Each cell's own share is eliminated, which leaves the rigid motion and the smooth share.
        posterior = _inverse(held + _EYE[..., None] * rough)
        alone = _times(posterior, _times(held, fixes[k]) - gradients[row])
        passed = (rough * (_EYE[..., None] - rough * posterior)).astype(np.float32)
        basis[6:] = layout.flow_bases[k]
        normal = table @ _times(passed, basis).reshape(table.shape).T + prior
        amounts = np.linalg.solve(normal, table @ (rough * alone).astype(np.float32).ravel()).astype(
            np.float32
        )
        whole = alone + rough * _times(posterior, (amounts @ table).reshape(3, cells))
        gradients[row:] += _times(couplings, (whole - fixes[k]).astype(np.float32))
        most = _MOST_FIX * np.sqrt(variances[k])
        fixes[k] = np.minimum(np.maximum(whole - (amounts[:6] @ table[:6]).reshape(3, cells), -most), most)
        carried += seen.shapes[:, k, None] * amounts[:6]
        variances[k] = np.minimum(posterior[0, 0], posterior[1, 1]) + _LASTING_SHARE * variances[k]
    return fixes, variances, carried


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(..., 3, 3, m) times (..., 3, m), cell by cell."""
    return np.einsum("...abm,...bm->...am", matrices, vectors)


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """Of symmetric (3, 3, m), by cofactors."""
    (a, b, c), (_, d, e), (_, _, f) = matrices
    xx, xy, xz, yz = d * f - e * e, c * e - b * f, b * e - c * d, b * c - a * e
    cofactors = np.array([[xx, xy, xz], [xy, a * f - c * c, yz], [xz, yz, a * d - b * b]])
    return cofactors / (a * xx + b * xy + c * xz)
