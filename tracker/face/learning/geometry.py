"""Bundle adjustment: correcting depth, the lens and the flows from where the grey levels put each cell.

Each keyframe's own pose and shape weights are solved with them, so neither is taken on trust.
F keyframes, m fine cells, K modes, P = 6 + K.
"""

from typing import NamedTuple

import numpy as np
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
_SHOWN = 0.4  # the shape weight from which a keyframe teaches that mode's flow
_MOST_TURN = 12.0  # degrees from the mean view; a mode that shows only further off may be an error of depth
_ROUGH_SHARE = 0.5  # of a flow's prior variance: the part that neighbouring cells do not share
_LASTING_SHARE = 0.1  # and the part that stays, since no two smiles are alike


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
    cross = [np.einsum("fpwm,fwm->fpm", seen.jacobians, along), flat @ zooming.reshape(frames, -1, 1)]
    own_gradient = flat @ seen.shifts.reshape(frames, -1, 1)
    own_gradient[:, 6:, 0] += seen.prior_gradients
    coupling = np.concatenate(cross, axis=2)  # (F, P, m + 1)
    # Near the mean view depth hardly shows, and what seems to be depth is an error in the flows.
    expression = np.sum((seen.shapes @ layout.exertion.T) ** 2, axis=1)
    say = np.clip(turns / _LEAST_TURN - 1, 0, 1) / (1 + expression)
    say = say.astype(np.float32)[:, None, None]
    # A small turn of a deep face looks like a large turn of a flat one. The teacher's poses settle that
    # at first. Its errors are much the same in every view, so more views add nothing to its weight.
    precision = _TAUGHT_TURN**-2 * min(_TAUGHT_VIEWS / (say.sum() + 1e-6), 1.0)
    precision = precision / (1 + (seen.disagreements / _TAUGHT_OUTLIER) ** 2) ** 2  # (F, 3)
    taught, taught_gradient = own.copy(), own_gradient.copy()
    taught[:, range(3), range(3)] += precision
    taught_gradient[:, :3, 0] += seen.disagreements * precision
    unmix = np.linalg.inv(np.linalg.cholesky(taught)).astype(np.float32)
    shared, taught_gradient = unmix @ coupling, unmix @ taught_gradient

    heard = np.flatnonzero(say)
    heeded, weighted = (np.sqrt(say[heard]) * shared[heard]).reshape(-1, cells + 1), say * along
    held = np.einsum("fwm,fwm->m", weighted, along)
    normal = np.diag(np.append(held, np.sum(say * zooming**2)).astype(float))
    normal[cells, :cells] = normal[:cells, cells] = np.einsum("fwm,fwm->m", weighted, zooming)
    normal -= heeded.T @ heeded  # Schur complement
    gradient = np.append(np.einsum("fwm,fwm->m", weighted, seen.shifts), np.sum(say * zooming * seen.shifts))
    gradient -= (np.sqrt(say[heard]) * taught_gradient[heard]).ravel() @ heeded
    normal[:cells, :cells] += layout.depth_precision
    normal[cells, cells] += _ZOOM_PRECISION
    prior_gradient = np.append(
        layout.depth_precision @ (depth - layout.usual_depth), -_ZOOM_PRECISION * (zoom_to_prior or 0.0)
    )
    step = -dposv(normal, gradient + prior_gradient)[1].astype(np.float32)
    # Each keyframe's own pose is left to the grey levels, which place it far better than the teacher does.
    own_steps = -np.linalg.solve(own, own_gradient + coupling @ step[:, None]).transpose(0, 2, 1)
    seen.shifts[:] += along * step[:cells] + zooming * step[cells] + (own_steps @ flat).reshape(along.shape)
    seen.shapes[:] += own_steps[:, 0, 6:]
    return DepthStep(depth + step[:cells], held, float(step[cells]), own_steps[:, 0].astype(float))


def refine_flows(
    seen: Sightings, turns: np.ndarray, places: np.ndarray, fixes: np.ndarray, layout: FaceLayout
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One sweep over the corrections `fixes` (K, 3, m) to the flows of cells at `places` (3, m).

    A flow that carries a rigid motion fits the keyframes just as well, and is what makes a smile a nod.
    So each correction is solved together with such a motion, which goes to the keyframes' poses instead.
    Returns the new corrections, their variances (K, m), and those motions (F, 6) in the head's axes.
    """
    cells, eye = places.shape[1], np.eye(3, dtype=np.float32)
    fixes, variances = fixes.copy(), layout.flow_variance[:, :cells].copy()
    rigid = np.concatenate([np.cross(eye, places.T[:, None]), np.tile(eye, (cells, 1, 1))], axis=1)
    whitened = seen.whitened(seen.moves[:, :3])
    carried = np.zeros((len(seen.shapes), 6))
    shown = np.abs(seen.shapes[turns < _MOST_TURN]).max(axis=0, initial=0) > _SHOWN
    for k in np.flatnonzero(shown & ~layout.either_way):
        used = np.abs(seen.shapes[:, k]) > 0.7 * _SHOWN
        moves = whitened[used] * seen.shapes[used, k, None, None, None]
        rows = moves.transpose(3, 1, 0, 2).reshape(cells, 3, -1)
        held = (rows @ rows.transpose(0, 2, 1)).astype(float)  # (m, 3, 3)
        pull = held @ fixes[k].T[:, :, None] - rows @ seen.shifts[used].reshape(-1, cells).T[:, :, None]
        # Each cell's own share is eliminated, which leaves the rigid motion and the smooth share.
        posterior = _inverse(held + eye / (_ROUGH_SHARE * variances[k, :, None, None]))
        passed = eye - held @ posterior
        basis = np.concatenate([rigid, layout.flow_bases[k]], axis=1)  # (m, r, 3)
        table = basis.transpose(1, 0, 2).reshape(basis.shape[1], -1)
        normal = table @ ((passed @ held).astype(np.float32) @ basis.transpose(0, 2, 1)).reshape(
            3 * cells, -1
        )
        prior = np.diag(np.where(np.arange(len(table)) < 6, 1e-3, 1))
        amounts = np.linalg.solve(normal + prior, table @ (passed @ pull).ravel())
        shared = (amounts @ table).reshape(cells, 3, 1)
        whole = (shared + posterior @ (pull - held @ shared))[:, :, 0].T
        seen.shifts[used] += np.einsum("fawm,am->fwm", moves, (whole - fixes[k]).astype(np.float32))
        most = _MOST_FIX * np.sqrt(variances[k])
        fixes[k] = np.clip(whole - (amounts[:6] @ table[:6]).reshape(cells, 3).T, -most, most)
        carried += np.outer(seen.shapes[:, k], amounts[:6])
        variances[k] = np.minimum(posterior[:, 0, 0], posterior[:, 1, 1]) + _LASTING_SHARE * variances[k]
    return fixes, variances, carried


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """Of symmetric (m, 3, 3), by cofactors."""
    cofactors = np.cross(matrices[:, [1, 2, 0]], matrices[:, [2, 0, 1]])
    return cofactors / np.einsum("mi,mi->m", matrices[:, 0], cofactors[:, 0])[:, None, None]
