"""The attention mesh (Grishchenko et al. 2020), with the steps between its networks.

A trunk places all the points roughly. Then the lips and each eye are placed again, from a patch of the
trunk's features that is cut out around them.
"""

import math

import numpy as np

from tracker.support.compiled import kernel
from tracker.teacher.network import Network, mesh_layout, warm_up_resampling
from tracker.teacher.region import Region

SIDE = 192  # of the input, in pixels
_POINTS, _IRIS_POINTS = 468, 5
_FEATURE_STRIDE = 4  # input pixels to a cell of the features
_PATCH_MARGIN = 1.5  # a patch's size over its part's
_LID_POINTS = 16  # an eye's points start with these, whose mean depth its iris takes


class AttentionMesh:
    """The face mesh's two networks: `look` runs the trunk, and `points` the parts."""

    def __init__(self) -> None:
        self._trunk, self._parts = Network("mesh_trunk"), Network("mesh_parts")
        parts = mesh_layout()["parts"]  # the lips, then the eyes
        self._subsets = [np.array(part["points"], np.intp) for part in parts]
        self._levels = [part["level"] for part in parts]
        self._irises = _POINTS + np.arange(2 * _IRIS_POINTS, dtype=np.intp).reshape(2, -1)
        self._to_features = np.empty((len(parts), 2, 3))

    def look(self, frame: np.ndarray, region: Region) -> float:
        """The log odds that a region of a BGR or grey frame is of a face."""
        self._trunk.run_on(frame, region.to_image(SIDE))
        return self._trunk.output(1).item()

    def points(self) -> np.ndarray:
        """(478, 3): x, y and depth in the last crop's pixels, measured from its corner."""
        points = np.empty((_POINTS + 2 * _IRIS_POINTS, 3))
        points[:_POINTS] = self._trunk.output(0).reshape(-1, 3)
        features = self._trunk.output(2)
        for part, to_features in enumerate(self._to_features):
            _cut_patch(
                features,
                points,
                self._subsets[part],
                *self._levels[part],
                to_features,
                self._parts.input(part),
            )
        self._parts.run()
        for part, to_features in enumerate(self._to_features):
            _place(self._parts.output(part).reshape(-1), to_features, self._subsets[part], points)
        for eye, iris in enumerate(self._irises, start=1):
            _place(self._parts.output(2 + eye).reshape(-1), self._to_features[eye], iris, points)
            points[iris, 2] = points[self._subsets[eye][:_LID_POINTS], 2].sum() / _LID_POINTS
        return points


def warm_up_mesh() -> None:
    """Load the kernels, without the networks."""
    warm_up_resampling()
    features, points, subset = np.zeros((1, 1, 1), np.float32), np.zeros((1, 3)), np.zeros(1, np.intp)
    _cut_patch(features, points, subset, 0, 0, np.empty((2, 3)), features.copy())
    _place(np.zeros(2, np.float32), np.zeros((2, 3)), subset, points)


@kernel
def _cut_patch(
    features: np.ndarray,
    points: np.ndarray,
    subset: np.ndarray,
    left: int,
    right: int,
    to_features: np.ndarray,
    patch: np.ndarray,
) -> None:
    """Fill a `patch` (16, 16, 32) from the `features` (48, 48, 32), and its map `to_features` (2, 3).

    The patch is the box around `points[subset]`, in axes that make points `left` and `right` level.
    """
    angle = math.atan2(points[right, 1] - points[left, 1], points[right, 0] - points[left, 0])
    cos, sin = math.cos(angle), math.sin(angle)
    low_u = low_v = math.inf
    high_u = high_v = -math.inf
    for index in subset:
        x, y = points[index, 0] / _FEATURE_STRIDE, points[index, 1] / _FEATURE_STRIDE
        u, v = cos * x + sin * y, cos * y - sin * x
        low_u, high_u, low_v, high_v = min(low_u, u), max(high_u, u), min(low_v, v), max(high_v, v)
    cells = len(patch)
    step_u, step_v = _PATCH_MARGIN * (high_u - low_u) / cells, _PATCH_MARGIN * (high_v - low_v) / cells
    u, v = (low_u + high_u - cells * step_u) / 2, (low_v + high_v - cells * step_v) / 2
    to_features[0, 0], to_features[0, 1], to_features[0, 2] = cos * step_u, -sin * step_v, cos * u - sin * v
    to_features[1, 0], to_features[1, 1], to_features[1, 2] = sin * step_u, cos * step_v, sin * u + cos * v
    for row in range(cells):
        for column in range(cells):
            along, down = u + (column + 0.5) * step_u, v + (row + 0.5) * step_v
            x, y = cos * along - sin * down - 0.5, sin * along + cos * down - 0.5
            for channel in range(patch.shape[2]):
                patch[row, column, channel] = 0
            for corner in range(4):  # bilinear, with zeros outside
                near_x, near_y = math.floor(x) + corner % 2, math.floor(y) + corner // 2
                if 0 <= near_x < features.shape[1] and 0 <= near_y < features.shape[0]:
                    weight = np.float32((1 - abs(x - near_x)) * (1 - abs(y - near_y)))
                    for channel in range(patch.shape[2]):
                        patch[row, column, channel] += weight * features[near_y, near_x, channel]


@kernel
def _place(found: np.ndarray, to_features: np.ndarray, subset: np.ndarray, points: np.ndarray) -> None:
    """Replace x and y of `points[subset]` by a part's own (2 n,), which are in quarters of a patch's cell."""
    for index in range(len(subset)):
        for axis in range(2):
            points[subset[index], axis] = (
                to_features[axis, 0] * found[2 * index]
                + to_features[axis, 1] * found[2 * index + 1]
                + to_features[axis, 2] * _FEATURE_STRIDE
            )
