"""A component (Jones and Poggio, 4.1 and 5.1): a patch that rides on the model, has prototypes of its own,
and is analysed by a map learned from their labels."""

from typing import NamedTuple

import numpy as np

from tracker.prototypes.cells import sample_grids
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel


class Grid(NamedTuple):
    """Sample offsets (rows * columns,), float32, row by row about the patch's centre."""

    across: np.ndarray
    down: np.ndarray

    @classmethod
    def of(cls, rows: int, columns: int) -> "Grid":
        axes = (np.arange(count, dtype=np.float32) - (count - 1) / 2 for count in (columns, rows))
        return cls(*(axis.ravel() for axis in np.meshgrid(*axes)))


class Component(NamedTuple):
    """d samples, L labels; float32."""

    prototypes: np.ndarray  # (count, d), normalised
    uses: np.ndarray  # (count,): how often each was the nearest
    analysis: np.ndarray  # (L, d + 1): labels = analysis @ (patch, 1)


@kernel
def sample_patches(
    pyramid: Pyramid,
    frames: np.ndarray,
    rotation: np.ndarray,
    position: np.ndarray,
    grid: Grid,
    out: np.ndarray,
) -> np.ndarray:
    """Sample planes (count, 3, 3: centre, across, down; in the model's axes). Returns which are in view."""
    posed, placed = np.empty((3, 3)), np.empty((3, 2, len(frames)), np.float32)
    for i, frame in enumerate(frames):
        posed[:] = 0
        for vector in range(3):
            for axis in range(3):
                for other in range(3):
                    posed[vector, axis] += rotation[axis, other] * frame[vector, other]
        depth = posed[0, 2] + position[2]
        for axis in range(2):
            placed[0, axis, i] = centre = (posed[0, axis] + position[axis]) / depth
            for vector in range(1, 3):
                placed[vector, axis, i] = (posed[vector, axis] - centre * posed[vector, 2]) / depth
    return sample_grids(pyramid, 0, placed, np.arange(len(frames)), grid.across, grid.down, out)


@kernel
def normalise(patches: np.ndarray, grid: Grid) -> None:
    """Take light out of patches (count, d): no mean, no slope, and a length just under 1 unless blank."""
    across, down, d = grid.across, grid.down, len(grid.across)
    for patch in patches:
        mean = tilt_x = tilt_y = spread_x = spread_y = power = np.float32(0)
        for j in range(d):
            mean += patch[j] / np.float32(d)
            tilt_x, spread_x = tilt_x + patch[j] * across[j], spread_x + across[j] * across[j]
            tilt_y, spread_y = tilt_y + patch[j] * down[j], spread_y + down[j] * down[j]
        for j in range(d):
            patch[j] -= mean + tilt_x / spread_x * across[j] + tilt_y / spread_y * down[j]
            power += patch[j] * patch[j]
        gain = np.float32(1 / np.sqrt(power + d * (0.02 * mean + 0.1) ** 2))
        for j in range(d):
            patch[j] *= gain


@kernel
def analyse_patch(component: Component, patch: np.ndarray, labels: np.ndarray) -> float:
    """Fill `labels` for a normalised patch. Returns its squared distance from the nearest prototype."""
    for row, weights in enumerate(component.analysis):
        total = weights[-1]
        for j in range(len(patch)):
            total += weights[j] * patch[j]
        labels[row] = total
    least, nearest = np.float32(4), -1
    for index, prototype in enumerate(component.prototypes):
        square = np.float32(0)
        for j in range(len(patch)):
            square += (prototype[j] - patch[j]) ** 2
        if square < least:
            least, nearest = square, index
    if nearest >= 0:
        component.uses[nearest] += 1
    return float(least)


def learn_analysis(patches: np.ndarray, labels: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """Weighted ridge regression from patches (count, d) to labels (count, L), as `Component.analysis`."""
    share = (weights / weights.sum()).astype(np.float32)
    middle, usual = share @ patches, share @ labels
    scaled = (patches - middle) * np.sqrt(share)[:, None]
    normal = scaled.T @ scaled + ridge * np.eye(len(middle), dtype=np.float32)
    slopes = np.linalg.solve(normal, scaled.T @ ((labels - usual) * np.sqrt(share)[:, None]))
    return np.ascontiguousarray(np.vstack([slopes, usual - middle @ slopes]).T, np.float32)
