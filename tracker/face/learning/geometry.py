"""Correcting the teacher's depth and the shipped flows from where the grey levels put each cell.

Each keyframe's own pose and shape weights are solved with them, so neither is taken on trust.
F keyframes, m fine cells, K modes, P = 6 + K.
"""

from typing import NamedTuple

import numpy as np

from tracker.face.layout import Layout

_LEAST_TURN = 4.0  # degrees from the base view; from twice this a keyframe has its full say on depth
_EXPRESSION_DOUBT = 2.0
_MOST_FIX = 2.0  # prior standard deviations; a cell that wants more has caught hold of something else
_SHOWN = 0.4  # the shape weight from which a keyframe teaches that mode's flow
_ROUGH_SHARE = 0.5  # of a flow's prior variance: the part that neighbouring cells do not share
_LASTING_SHARE = 0.1  # and the part that stays, since no two smiles are alike


class Sightings(NamedTuple):
    """The fine cells in every keyframe, whitened: each row has unit noise. float32."""

    slopes: np.ndarray  # (F, P, 2, m), of the shifts in the keyframe's unknowns
    shifts: np.ndarray  # (F, 2, m)
    moves: np.ndarray  # (F, 3, 2, m), of the shifts in a cell's own place, in the head's axes
    shapes: np.ndarray  # (F, K)
    priors: np.ndarray  # (F, K), precision of the shape weights

    @classmethod
    def empty(cls, frames: int, modes: int, cells: int) -> "Sightings":
        shapes = (6 + modes, 2, cells), (2, cells), (3, 2, cells), (modes,), (modes,)
        return cls(*(np.zeros((frames, *shape), np.float32) for shape in shapes))


def refine_depth(
    seen: Sightings, turns: np.ndarray, rays: np.ndarray, depth: np.ndarray, rest: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One Gauss-Newton step on the cells' offsets `depth` (m,) along `rays` (3, m), applied to `seen` too.

    `turns` (F,) are the keyframes' degrees from the base view.
    Returns the new offsets, how firmly the keyframes hold each (a precision), and their own steps (F, P).
    """
    along = np.einsum("fawm,am->fwm", seen.moves, rays.astype(np.float32))
    frames, count = seen.slopes.shape[:2]
    flat = seen.slopes.reshape(frames, count, -1)
    own = (flat @ flat.transpose(0, 2, 1)).astype(float)
    own[:, range(count), range(count)] += np.hstack([np.full((frames, 6), 1e-3), seen.priors])
    own += 1e-6 * own * np.eye(count)  # more than the rounding of float32
    unmix = np.linalg.inv(np.linalg.cholesky(own)).astype(np.float32)
    cross = unmix @ np.einsum("fpwm,fwm->fpm", seen.slopes, along)  # (F, P, m)
    own_gradient = flat @ seen.shifts.reshape(frames, -1, 1)
    own_gradient[:, 6:, 0] += seen.priors * (seen.shapes - rest)
    own_gradient = unmix @ own_gradient

    # Near the base view depth hardly shows, and what seems to be depth is an error in the flows.
    say = np.clip(turns / _LEAST_TURN - 1, 0, 1) / (1 + _EXPRESSION_DOUBT * np.sum(seen.shapes**2, axis=1))
    say = say.astype(np.float32)[:, None, None]
    heeded, weighted = (say * cross).reshape(frames * count, -1), say * along
    held = np.einsum("fwm,fwm->m", weighted, along)
    normal = (
        np.diag(held) - heeded.T @ cross.reshape(heeded.shape) + layout.depth_precision
    )  # Schur complement
    gradient = np.einsum("fwm,fwm->m", weighted, seen.shifts) - own_gradient.ravel() @ heeded
    step = -np.linalg.solve(normal, gradient + layout.depth_precision @ depth).astype(np.float32)
    own_steps = -(own_gradient[:, :, 0] + cross @ step)[:, None] @ unmix
    seen.shifts[:] += along * step + (own_steps @ flat).reshape(along.shape)
    seen.shapes[:] += own_steps[:, 0, 6:]
    return depth + step, held, own_steps[:, 0].astype(float)


def refine_flows(
    seen: Sightings, places: np.ndarray, fixes: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One sweep over the corrections `fixes` (K, 3, m) to the flows of cells at `places` (3, m).

    A flow that carries a rigid motion fits the keyframes just as well, and is what makes a smile a nod.
    So each correction is solved together with such a motion, which goes to the keyframes' poses instead.
    Returns the new corrections, their variances (K, m), and those motions (F, 6) in the head's axes.
    """
    cells, eye = places.shape[1], np.eye(3, dtype=np.float32)
    fixes, variances = fixes.copy(), layout.flow_variance[:, :cells].copy()
    rigid = np.concatenate([np.cross(eye, places.T[:, None]), np.tile(eye, (cells, 1, 1))], axis=1)
    carried = np.zeros((len(seen.shapes), 6))
    for k in np.flatnonzero((np.abs(seen.shapes).max(axis=0) > _SHOWN) & ~layout.either_way):
        used = np.abs(seen.shapes[:, k]) > 0.7 * _SHOWN
        moves = seen.moves[used] * seen.shapes[used, k, None, None, None]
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
