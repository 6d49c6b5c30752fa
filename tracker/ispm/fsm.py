"""Procrustes alignment and flexible shape models (Dias and Buxton, 2). A view is an array (n, 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker.errors import ProtoposeError

_GPA_ROUNDS = 50


def checked_views(
    views: np.ndarray | Sequence[np.ndarray], fewest_views: int, fewest_points: int
) -> np.ndarray:
    """Views as one array (m, n, 2), or an error that names the first that is unfit, counting from 1."""
    if len(views) < fewest_views:
        raise ProtoposeError(f"Too few views: {len(views)}, where at least {fewest_views} are needed.")
    for number, view in enumerate(views, 1):
        if np.shape(view) != (len(views[0]), 2):
            raise ProtoposeError(f"View {number} has shape {np.shape(view)}, not ({len(views[0])}, 2).")
    stack = np.array(views, dtype=float)
    if stack.shape[1] < fewest_points:
        raise ProtoposeError(f"Too few points: {stack.shape[1]}, where at least {fewest_points} are needed.")
    for number in np.flatnonzero(~np.isfinite(stack).all(axis=(1, 2))).tolist():
        raise ProtoposeError(f"View {number + 1} has a coordinate that is not a finite number.")
    for number in np.flatnonzero(on_a_line(stack)).tolist():
        raise ProtoposeError(f"View {number + 1} is degenerate: its points lie on one line.")
    return stack


def on_a_line(views: np.ndarray) -> np.ndarray:
    """Whether each view (..., n, 2) has no breadth."""
    extent = np.linalg.svd(centred(views), compute_uv=False)
    return extent[..., -1] <= 1e-6 * extent[..., 0] + 1e-12 * np.abs(views).max(axis=(-2, -1))


def centred(views: np.ndarray) -> np.ndarray:
    return views - views.mean(axis=-2, keepdims=True)


def radius(views: np.ndarray) -> np.ndarray:
    """(...,): the RMS distance of each view's points from their centroid."""
    return np.sqrt(np.sum(centred(views) ** 2, axis=-1).mean(axis=-1))


def normalised(views: np.ndarray) -> np.ndarray:
    """Centred, and scaled to a radius of root 2, as in 3.3."""
    return centred(views) * (np.sqrt(2) / radius(views))[..., None, None]


def similarity(views: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(...,): r e^(i theta) of equation 2, which best takes each centred view (..., n, 2) to `target`."""
    points, goal = centred(views) @ (1, 1j), centred(target) @ (1, 1j)
    return np.sum(points.conj() * goal, axis=-1) / np.sum(np.abs(points) ** 2, axis=-1)


def aligned(views: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Views (..., n, 2), each moved, turned and scaled on to `target`."""
    points = centred(views) @ (1, 1j) * similarity(views, target)[..., None]
    return np.stack([points.real, points.imag], axis=-1) + target.mean(axis=-2, keepdims=True)


def gpa(views: np.ndarray, reference: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Generalised Procrustes alignment (equation 3): the aligned views (m, n, 2) and their mean.

    The mean keeps the position, orientation and size of `reference`, by default the first view normalised.
    """
    views = checked_views(views, fewest_views=2, fewest_points=3)
    mean = reference = normalised(views[0]) if reference is None else reference
    for _ in range(_GPA_ROUNDS):
        last, mean = mean, centred(aligned(aligned(views, mean).mean(axis=0), reference))
        mean = mean * radius(reference) / radius(mean) + reference.mean(axis=0)
        if np.abs(mean - last).max() < 1e-9 * radius(reference):
            break
    return aligned(views, mean), mean


@dataclass(frozen=True)
class LinearModel:
    """Principal components of arrays of any shape: x = mean + P b (equations 4 and 8)."""

    mean: np.ndarray
    modes: np.ndarray  # (K, *mean.shape), orthonormal
    variances: np.ndarray  # (K,), falling

    @classmethod
    def fit(cls, samples: np.ndarray, keep: float = 1.0, most: int | None = None) -> "LinearModel":
        """The fewest modes that hold the share `keep` of the samples' variance, and at `most` that many."""
        mean = samples.mean(axis=0)
        _, values, modes = np.linalg.svd((samples - mean).reshape(len(samples), -1), full_matrices=False)
        variances = values[values > 1e-7 * np.linalg.norm(samples)] ** 2 / max(len(samples) - 1, 1)
        variances = variances[np.cumsum(variances) - variances < keep * variances.sum()][:most]
        modes = modes[: len(variances)]
        if len(modes):  # the same signs on every machine
            modes *= np.sign(modes @ np.cos(np.arange(mean.size)))[:, None]
        return cls(mean, modes.reshape(len(modes), *mean.shape), variances)

    @property
    def unit_modes(self) -> np.ndarray:
        """The modes at one standard deviation."""
        return (self.modes.T * np.sqrt(self.variances)).T

    def weights(self, samples: np.ndarray) -> np.ndarray:
        """(..., K): equations 6 and 25."""
        return np.tensordot(samples - self.mean, np.moveaxis(self.modes, 0, -1), self.mean.ndim)

    def sample(self, weights: np.ndarray) -> np.ndarray:
        return self.mean + np.tensordot(weights, self.modes, 1)

    def mahalanobis(self, weights: np.ndarray) -> np.ndarray:
        return np.sqrt(np.sum(weights**2 / self.variances, axis=-1))

    def limited(self, weights: np.ndarray, distance: float = 3.0) -> np.ndarray:
        """Weights (..., K), drawn towards the mean until they are within this Mahalanobis distance."""
        return weights * (distance / np.maximum(self.mahalanobis(weights), distance))[..., None]


class Fsm(LinearModel):
    """The flexible shape model: principal components of views after Procrustes alignment."""

    @classmethod
    def train(cls, views: np.ndarray, keep: float = 1.0, reference: np.ndarray | None = None) -> "Fsm":
        model = LinearModel.fit(_tangent(*gpa(views, reference)), keep)
        return cls(model.mean, model.modes, model.variances)

    def analyse(self, views: np.ndarray) -> np.ndarray:
        """The weights (..., K) of views (..., n, 2) in any position, orientation and size."""
        if views.shape[-2:] != self.mean.shape:
            raise ProtoposeError(
                f"The model has {len(self.mean)} points, but the view is {views.shape[-2:]}."
            )
        checked_views(views.reshape(-1, *self.mean.shape), fewest_views=1, fewest_points=3)
        return self.weights(_tangent(views, self.mean))


def _tangent(views: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Views aligned, at the size where their difference from the mean is orthogonal to it."""
    views = centred(aligned(views, mean))
    return views / np.abs(similarity(mean, views))[..., None, None] + mean.mean(axis=0)


@dataclass(frozen=True)
class CoupledFsm:
    """An FSM for each of two viewpoints, and principal components of their joined weights (2.1)."""

    first: Fsm
    second: Fsm
    joint: LinearModel

    @classmethod
    def train(
        cls, pairs: np.ndarray, keep: float = 1.0, references: np.ndarray | None = None
    ) -> "CoupledFsm":
        """From each shape's two views (m, 2, n, 2)."""
        first, second = (
            Fsm.train(pairs[:, i], keep, None if references is None else references[i]) for i in (0, 1)
        )
        joined = np.hstack([first.analyse(pairs[:, 0]), second.analyse(pairs[:, 1])])
        return cls(first, second, LinearModel.fit(joined, keep))

    def analyse(self, pairs: np.ndarray) -> np.ndarray:
        """c (..., K) of pairs of views (..., 2, n, 2): equations 6, 7 and 25."""
        halves = self.first.analyse(pairs[..., 0, :, :]), self.second.analyse(pairs[..., 1, :, :])
        return self.joint.weights(np.concatenate(halves, axis=-1))

    def basis_views(self, weights: np.ndarray) -> np.ndarray:
        """The two views (2, n, 2) of c (K,): equations 8 and 4."""
        first, second = np.split(self.joint.sample(weights), [len(self.first.modes)])
        return np.array([self.first.sample(first), self.second.sample(second)])
