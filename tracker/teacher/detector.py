"""The single-shot detectors of faces and palms (Bazarevsky et al. 2019, BlazeFace)."""

import math
from typing import NamedTuple

import numpy as np

from tracker.teacher.network import Network
from tracker.teacher.region import Region

_CROP_SIDE = 192
_MIDDLE = 0.15  # of a square's side, each way from its centre
_SAME_OBJECT = 0.3  # boxes whose intersection over union is greater are averaged


class DetectorSpec(NamedTuple):
    """What a detector's file does not say about it."""

    name: str
    side: int  # of its input, in pixels
    black: float  # the input's value for black; white is 1
    grids: tuple[tuple[int, int], ...]  # cells along a side, and anchors in each cell
    least_score: float


NEAR_FACES = DetectorSpec("face_near", 128, -1.0, ((16, 2), (8, 6)), 0.5)
FAR_FACES = DetectorSpec("face_far", 192, -1.0, ((48, 1),), 0.6)
PALMS = DetectorSpec("palm", 192, 0.0, ((24, 2), (12, 6)), 0.5)


class Detection(NamedTuple):
    """A box, upright in the square that was searched, and its key points, in the frame's pixels."""

    centre: np.ndarray  # (2,)
    size: np.ndarray  # (2,): width and height
    key_points: np.ndarray  # (n, 2)


class Detector:
    """A network that scores a box at each of a fixed set of anchors."""

    def __init__(self, spec: DetectorSpec) -> None:
        self._spec, self._network = spec, Network(spec.name)
        self._least_logit = math.log(spec.least_score / (1 - spec.least_score))
        self._anchors = np.concatenate([_anchors(*grid) for grid in spec.grids])

    def detect(self, frame: np.ndarray, within: Region) -> list[Detection]:
        """What a square of the frame holds, likeliest first."""
        side, logits = self._spec.side, self._logits(frame, within)
        likely = np.flatnonzero(logits >= self._least_logit)
        if not len(likely):
            return []
        # Each row is a centre, a size and the key points, in the input's pixels from its anchor.
        rows = self._network.output(0)[likely].reshape(len(likely), -1, 2) * np.float64(within.side / side)
        anchors = (self._anchors[likely] - 0.5) * within.side
        rows[:, 0] += anchors
        rows[:, 2:] += anchors[:, None]
        scores = 1 / (1 + np.exp(-logits[likely]))
        axes, middle = within.axes()[:2, :2], (within.x, within.y)
        return [
            Detection(row[0] @ axes + middle, row[1], row[2:] @ axes + middle)
            for row in merge_overlapping(rows, scores)
        ]

    def score(self, frame: np.ndarray, within: Region) -> float:
        """The probability of the likeliest object near the middle of a square."""
        near = (np.abs(self._anchors - 0.5) < _MIDDLE).all(axis=1)
        return 0.5 + 0.5 * math.tanh(self._logits(frame, within)[near].max() / 2)

    def _logits(self, frame: np.ndarray, within: Region) -> np.ndarray:
        # A smaller input shares its first pixel with this crop, as it does in MediaPipe.
        to_image = within.to_image(_CROP_SIDE)
        to_image[:, :2] *= _CROP_SIDE / self._spec.side
        self._network.run_on(frame, to_image, self._spec.black)
        return self._network.output(1)[:, 0].astype(float)


def merge_overlapping(rows: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """Weighted non-maximum suppression of rows (n, k, 2) that start with a centre and a size. Best first."""
    low, high, areas = rows[:, 0] - rows[:, 1] / 2, rows[:, 0] + rows[:, 1] / 2, rows[:, 1].prod(axis=1)
    left, merged = rows[:, 1].min(axis=1) > 0, []
    for best in np.argsort(-scores):
        if left[best]:
            shared = np.maximum(np.minimum(high, high[best]) - np.maximum(low, low[best]), 0).prod(axis=1)
            group = left & (shared > _SAME_OBJECT * (areas + areas[best] - shared))
            merged.append(np.average(rows[group], axis=0, weights=scores[group]))
            left &= ~group
    return merged


def _anchors(cells: int, repeats: int) -> np.ndarray:
    """(cells * cells * repeats, 2): each cell's centre as x and y in 0..1, row by row."""
    y, x = (np.mgrid[:cells, :cells] + 0.5) / cells
    return np.column_stack([x.ravel(), y.ravel()]).repeat(repeats, axis=0)
