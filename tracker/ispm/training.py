"""Learning the tracker's form of the ISPM from landmarks alone, with no pose labels and no depth.

A rigid factorisation of the anchors starts it. Probabilistic PCA by EM then learns the mean and the modes,
with the run-time alignment as its E step. There are m views of n points, and K modes.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

from tracker.errors import ProtoposeError
from tracker.ispm.alignment import align
from tracker.ispm.angles import face_on, nearest_rotation
from tracker.ispm.catt import FEWEST_POINTS
from tracker.ispm.fsm import LinearModel, checked_views
from tracker.ispm.model import Ispm

_ANCHOR_TRUST = 10.0  # against 1 for other points, so that an unlearned expression hardly turns the pose
_LEAST_NOISE = 1e-3  # of the landmarks' radius; below it EM crawls
_DEPTH_ROUNDS = 5
_DEGENERATE = (
    "The views are degenerate: they must show the object from at least three directions, "
    "and its anchors must be steady and not in one plane."
)


def train_ispm(
    rays: np.ndarray,
    anchors: Sequence[int],
    modes: int = 10,
    *,
    size: float = 1.0,
    convex: bool = True,
    rounds: int = 100,
) -> Ispm:
    """Learn from views (m, n, 2), given as (x / z, y / z). For weak perspective, assume a long lens.

    `anchors` are points that hardly move: they define what is pose. Views cannot tell three things, which
    are therefore given: the object's RMS radius is `size`, its middle is nearer than its rim if `convex`,
    and its mean orientation is zero. The origin is the anchors' centroid. Weights are standard deviations.
    """
    rays = checked_views(rays, fewest_views=max(3, modes + 2), fewest_points=FEWEST_POINTS)
    count = rays.shape[1]
    if len(set(anchors)) < FEWEST_POINTS or not all(0 <= anchor < count for anchor in anchors):
        raise ProtoposeError(
            f"Give at least {FEWEST_POINTS} different anchors, each one of the {count} points."
        )
    still = np.isin(np.arange(count), anchors)
    seen, axes = map(np.array, zip(*(face_on(view, still / still.sum()) for view in rays), strict=True))
    with threadpool_limits(1):
        solid, states = _first_estimate(seen, still, modes, convex)
        least_noise = _LEAST_NOISE * seen.std(axis=1).mean()
        noise = 10 * least_noise
        for _ in range(rounds):
            for view, state in zip(seen, states, strict=True):
                align(solid, np.ones(count), view, noise, state)
            solid, noise = _maximise(seen, solid, states, noise)
            solid, noise = _standardised(solid, states, still), max(noise, least_noise)
    zero = Rotation.from_matrix(axes @ states[:, :9].reshape(-1, 3, 3)).mean().as_matrix()
    solid = (zero @ solid).transpose(0, 2, 1) * size / np.sqrt(solid[0].var(axis=1).sum())
    return Ispm.from_solid(solid[0], solid[1:], np.where(still, _ANCHOR_TRUST, 1))


def _first_estimate(
    seen: np.ndarray, still: np.ndarray, modes: int, convex: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A solid (1 + K, 3, n) and each view's state (m, 12 + K), as `align` takes them."""
    relief = np.ones((*seen.shape[:2], 1))  # each point's depth over the anchors'
    for _ in range(_DEPTH_ROUNDS):
        flat = seen * relief
        centres = flat[:, still].mean(axis=1)
        flat = (flat - centres[:, None]).transpose(0, 2, 1)
        cameras = _metric_cameras(flat[..., still])
        shape = np.linalg.lstsq(cameras.reshape(-1, 3), flat.reshape(-1, len(still)), rcond=None)[0]
        if _bulges(shape, nearest_rotation(cameras.mean(axis=0))) != convex:
            cameras, shape = -cameras, -shape
        rotations, scales = nearest_rotation(cameras), np.linalg.norm(cameras, axis=2).mean(axis=1)
        relief = 1 + (rotations[:, 2] @ shape * scales[:, None])[..., None]
    leftovers = LinearModel.fit(np.linalg.pinv(cameras) @ (flat - cameras @ shape), most=modes)
    positions = np.column_stack([centres, np.ones(len(seen))]) / scales[:, None]
    states = np.hstack([rotations.reshape(-1, 9), positions, np.zeros((len(seen), len(leftovers.modes)))])
    return np.ascontiguousarray([shape, *leftovers.unit_modes]), states


def _metric_cameras(views: np.ndarray) -> np.ndarray:
    """Cameras (m, 2, 3) of centred views (m, 2, n), with rows as near orthogonal and equal as can be."""
    left, values, _ = np.linalg.svd(views.reshape(-1, views.shape[2]), full_matrices=False)
    if values[2] < max(1e-3 * values[0], 1.5 * values[3]):
        raise ProtoposeError(_DEGENERATE)
    cameras = left[:, :3].reshape(-1, 2, 3)
    outer = np.einsum("mai,mbj->abmij", cameras, cameras)
    equations = np.concatenate([outer[0, 0] - outer[1, 1], outer[0, 1] + outer[1, 0]])
    upper = np.triu_indices(3)
    _, fit, solutions = np.linalg.svd((equations * (2 - np.eye(3)))[:, *upper], full_matrices=False)
    metric = np.zeros((3, 3))
    metric[upper] = solutions[-1]
    squares, directions = np.linalg.eigh(metric * np.sign(np.trace(metric)), UPLO="U")
    if squares[0] <= 0 or fit[-2] < 1e-6 * fit[0]:
        raise ProtoposeError(_DEGENERATE)
    return cameras @ (directions * np.sqrt(squares)) @ directions.T


def _bulges(shape: np.ndarray, rotation: np.ndarray) -> bool:
    """Whether a shape (3, n), seen this way, is nearer in its middle than at its rim."""
    x, y, z = rotation @ (shape - shape.mean(axis=1, keepdims=True))
    return bool(
        np.linalg.lstsq(np.column_stack([x * x + y * y, x, y, np.ones_like(x)]), z, rcond=None)[0][0] > 0
    )


def _maximise(
    seen: np.ndarray, solid: np.ndarray, states: np.ndarray, noise: float
) -> tuple[np.ndarray, float]:
    """The M step: the solid and the noise that best explain the views, given the weights' posteriors."""
    views, size = len(seen), len(solid)
    rotations, positions = states[:, :9].reshape(-1, 3, 3), states[:, 9:12, None]
    weights = np.column_stack([np.ones(views), states[:, 12:]])
    points = rotations @ np.tensordot(weights, solid, 1) + positions
    # Scaled to their own depths, the rays make an affine view.
    flat = (seen.transpose(0, 2, 1) * points[:, 2:] - positions[:, :2]) / positions[:, 2:]
    cameras = rotations[:, :2] / positions[:, 2:]
    squares = cameras.transpose(0, 2, 1) @ cameras
    gram = np.tensordot(squares, np.einsum("kan,lbn->abkl", solid[1:], solid[1:]), 2)
    covariances = np.linalg.inv(gram / noise**2 + np.eye(size - 1))
    moments = weights[:, :, None] * weights[:, None]
    moments[:, 1:, 1:] += covariances
    normal = np.tensordot(moments, squares, (0, 0)).transpose(0, 2, 1, 3).reshape(3 * size, 3 * size)
    right = np.tensordot(weights, cameras.transpose(0, 2, 1) @ flat, (0, 0)).reshape(3 * size, -1)
    solid = np.linalg.solve(normal, right).reshape(solid.shape)
    misfit = np.sum((flat - cameras @ np.tensordot(weights, solid, 1)) ** 2) + np.sum(gram * covariances)
    # Centring and whitening the weights is what makes EM converge in tens of rounds.
    mean = weights.mean(axis=0)
    root = np.linalg.cholesky((moments.mean(axis=0) - np.outer(mean, mean))[1:, 1:])
    states[:, 12:] = np.linalg.solve(root, (weights - mean)[:, 1:].T).T
    solid = np.concatenate([np.tensordot(mean, solid, 1)[None], np.tensordot(root.T, solid[1:], 1)])
    return solid, float(np.sqrt(misfit / flat.size))


def _standardised(solid: np.ndarray, states: np.ndarray, still: np.ndarray) -> np.ndarray:
    """The solid with modes that neither move, turn nor scale the anchors, in order of size."""
    centroid = solid[0][:, still].mean(axis=1)
    states[:, 9:12] += states[:, :9].reshape(-1, 3, 3) @ centroid
    shape = solid[0] - centroid[:, None]
    turns = [np.cross(axis, shape, axisb=0, axisc=0) for axis in np.eye(3)]
    motions = np.array([shape, *turns, *(np.eye(3)[..., None] + 0 * shape)])
    on_anchors = np.linalg.pinv(motions[..., still].reshape(7, -1))
    modes = solid[1:] - np.tensordot(
        solid[1:, :, still].reshape(-1, len(on_anchors)) @ on_anchors, motions, 1
    )
    order = np.linalg.eigh(np.tensordot(modes, modes, ((1, 2), (1, 2))))[1][:, ::-1]
    states[:, 12:] = states[:, 12:] @ order
    return np.ascontiguousarray([shape, *np.tensordot(order.T, modes, 1)])
