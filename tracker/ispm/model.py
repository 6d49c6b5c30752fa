"""The Integrated Shape and Pose Model (Dias and Buxton, 5), as the tracker runs it.

Camera axes: x right, y down, z away. A face's nose points along -z of its own axes.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.errors import ProtoposeError
from tracker.ispm.alignment import align, read_view
from tracker.ispm.angles import face_on, fitted_polynomials, nearest_rotation
from tracker.ispm.catt import BASIS_CAMERAS, FEWEST_POINTS, synthesise
from tracker.support.archive import read_archive, write_archive

_STIFF_NOISE = 0.05  # of the landmarks' RMS radius: the first fit from a cold start hardly bends the shape
_STACKED_CAMERAS = BASIS_CAMERAS.reshape(4, 3)
_LIFT = np.linalg.pinv(_STACKED_CAMERAS)
_KIND, _VERSION = "ISPM", 1

Start = tuple[np.ndarray, np.ndarray, np.ndarray]


class View(NamedTuple):
    """One view, split into pose and shape."""

    catt: np.ndarray  # (12,), of the perspective-corrected landmarks and the basis views
    weights: np.ndarray  # (K,), of the coupled-view modes
    rotation: np.ndarray  # (3, 3), from the object's axes to the camera's
    position: np.ndarray  # (3,), of the shape's origin, in the camera's axes
    residual: float  # RMS distance of the landmarks from the model's, by trust, in the units of rays


class Ispm:
    """Two basis views (2, n, 2), their coupled modes (K, 2, n, 2), and each landmark's trust (n,).

    The modes' weights have a unit normal prior. A landmark's variance is `noise`^2 / trust.
    """

    def __init__(self, basis: np.ndarray, modes: np.ndarray, trust: np.ndarray) -> None:
        count = len(trust)
        if basis.shape != (2, count, 2) or modes.shape[1:] != basis.shape or trust.ndim != 1:
            raise ProtoposeError(
                f"An ISPM of {count} points needs basis views (2, {count}, 2) and modes (K, 2, {count}, 2), "
                f"not {basis.shape} and {modes.shape}."
            )
        self.basis, self.modes, self.trust = basis, modes, np.array(trust, dtype=float)
        if np.count_nonzero(trust) < FEWEST_POINTS or not 0 <= trust.min() <= trust.max() < math.inf:
            raise ProtoposeError(f"An ISPM needs {FEWEST_POINTS} trusted points, and no negative trust.")
        stacked = np.concatenate([basis[None], modes]).transpose(0, 1, 3, 2).reshape(-1, 4, count)
        self._solid = np.ascontiguousarray(_LIFT @ stacked)
        if not np.isfinite(self._solid).all():
            raise ProtoposeError("An ISPM's basis views and modes must be finite numbers.")
        self._centroid = self._solid[0] @ self.trust / self.trust.sum()
        self._solid[0] -= self._centroid[:, None]
        self._polynomials = fitted_polynomials()

    @classmethod
    def from_solid(cls, shape: np.ndarray, modes: np.ndarray, trust: np.ndarray) -> "Ispm":
        """The model of a shape (n, 3) with modes (K, n, 3), as the two basis cameras see it."""
        cameras = BASIS_CAMERAS.transpose(0, 2, 1)
        return cls(shape @ cameras, modes[:, None] @ cameras, trust)

    def save(self, path: Path | str) -> None:
        write_archive(
            Path(path), _KIND, _VERSION, {"basis": self.basis, "modes": self.modes, "trust": self.trust}
        )

    @classmethod
    def load(cls, path: Path | str) -> "Ispm":
        try:
            return cls(**read_archive(Path(path), _KIND, _VERSION))
        except (TypeError, ValueError) as error:
            raise ProtoposeError(f"{path} is damaged: its arrays do not make an ISPM.") from error

    def basis_views(self, weights: np.ndarray) -> np.ndarray:
        """(2, n, 2): the shape of these weights (K,) in the two basis views (equations 8 and 4)."""
        return self.basis + np.tensordot(weights, self.modes, 1)

    def shape(self, weights: np.ndarray) -> np.ndarray:
        """(n, 3): the solid that those two views imply."""
        return np.hstack(list(self.basis_views(weights))) @ _LIFT.T

    def synthesise(self, weights: np.ndarray, catt: np.ndarray) -> np.ndarray:
        """The centred, orthographic view (n, 2) of any shape through any valid CATT."""
        return synthesise(catt, self.basis_views(weights))

    def project(self, weights: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
        """Rays (n, 2) of any shape in any pose, in perspective: the inverse of `analyse`."""
        points = self.shape(weights) @ rotation.T + position
        return points[:, :2] / points[:, 2:]

    def analyse(self, rays: np.ndarray, noise: float = 1e-3, start: Start | None = None) -> View | None:
        """Split landmarks (n, 2), given as (x / z, y / z) with standard deviation `noise`.

        `start` is a guess at (rotation, position, weights). The result is None if the landmarks are not
        finite, lie on a line, or are no view of this shape.
        """
        rays = np.ascontiguousarray(rays, dtype=float)
        if rays.shape != (len(self.trust), 2):
            raise ProtoposeError(f"The model has {len(self.trust)} points, but the view is {rays.shape}.")
        state, noise = np.empty(11 + len(self._solid)), float(noise)
        rotation, position, weights = state[:9].reshape(3, 3), state[9:12], state[12:]
        if start is not None:
            rotation[:], position[:], weights[:] = start
            position += rotation.dot(self._centroid)
        warm = start is not None and align(self._solid, self.trust, rays, noise, state) < math.inf
        if not warm and not self._search(rays, noise, state):
            return None
        catt = np.empty(12)
        residual = read_view(self._solid, self.trust, rays, state, self._polynomials, catt)
        position -= rotation.dot(self._centroid)
        return View(catt, weights, rotation, position, residual)

    def _search(self, rays: np.ndarray, noise: float, state: np.ndarray) -> bool:
        """Align from each cold start, and leave the best in `state`."""
        best = math.inf
        for trial, radius in self._cold_starts(rays):
            align(self._solid, self.trust, rays, max(noise, _STIFF_NOISE * radius), trial)
            cost = align(self._solid, self.trust, rays, noise, trial)
            if cost < best:
                best, state[:] = cost, trial
        return best < math.inf

    def _cold_starts(self, rays: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """States from the mean shape's affine camera, each with the RMS radius of the landmarks."""
        if not np.abs(rays).max() < 1e3:
            return
        share, shape = self.trust / self.trust.sum(), self._solid[0]
        seen, back = face_on(rays, share)
        variances, axes = np.linalg.eigh(shape * share @ shape.T)
        if not variances[1] > 1e-12 * variances[2]:
            return
        camera = seen.T * share @ shape.T @ axes / np.maximum(variances, 1e-6 * variances[2])
        # A flat shape says little of the column for its thinnest axis, but the other two fix it up to sign.
        directions, (scale, least), _ = np.linalg.svd(camera[:, 1:])
        if not scale > 1e-12:
            return
        cameras = np.array([camera] * 3)
        cameras[1:, :, 0] = np.outer([1, -1], directions[:, 1] * math.sqrt(scale**2 - least**2))
        for rotation in back @ nearest_rotation(cameras @ axes.T):
            state = np.concatenate([rotation.ravel(), back[:, 2] / scale, np.zeros(len(self.modes))])
            yield state, scale * math.sqrt(variances.sum())
