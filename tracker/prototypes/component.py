"""A component (Jones and Poggio, 4.1 and 5.1): a patch that rides on the model, with prototypes of its own.

The paper's analysis map is a radial basis network from a patch to its prototypes' labels. Read as a Gaussian
process, the same network also has a variance, so it knows when a patch is unlike all that it has seen.
N prototypes at most, d features, L labels.
"""

from typing import NamedTuple

import numpy as np

from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import inline_kernel, kernel

_F = np.float32
_NOISE = 0.02  # the variance of a label's error, as a share of the labels' own
_FLOOR = 0.5  # of the patch's mean gradient: added before the square root, which would amplify noise


class Patch(NamedTuple):
    """A grid of points on the model, of `pool` x blocks + 2 each way."""

    points: np.ndarray  # (3, rows, columns) float32, in the model's axes
    pool: int

    @property
    def size(self) -> int:
        """d"""
        rows, columns = self.points.shape[1:]
        return 4 * ((rows - 2) // self.pool) * ((columns - 2) // self.pool)


@kernel
def describe(
    pyramid: Pyramid, points: np.ndarray, pool: int, rotation: np.ndarray, position: np.ndarray
) -> np.ndarray:
    """(d,), of unit length: a patch's four half-wave rectified gradients, pooled, rooted and centred."""
    rows, columns = points.shape[1], points.shape[2]
    grey = _sample(pyramid, points.reshape(3, -1), rotation, position).reshape(rows, columns)
    down, across = (rows - 2) // pool, (columns - 2) // pool
    pooled, line = np.zeros((down, 4, across), _F), np.empty((4, columns - 2), _F)
    for block in range(down):
        line[:] = 0
        for y in range(block * pool, (block + 1) * pool):
            for x in range(columns - 2):
                slope_x, slope_y = grey[y + 1, x + 2] - grey[y + 1, x], grey[y + 2, x + 1] - grey[y, x + 1]
                line[0, x] += max(slope_x, _F(0))
                line[1, x] += max(-slope_x, _F(0))
                line[2, x] += max(slope_y, _F(0))
                line[3, x] += max(-slope_y, _F(0))
        for way in range(4):
            for x in range(across):
                for step in range(pool):
                    pooled[block, way, x] += line[way, x * pool + step]
    features = pooled.ravel()
    floor, mean, power = _F(_FLOOR * features.mean()), _F(0), _F(1e-6)
    for j in range(len(features)):
        features[j] = np.sqrt(features[j] + floor)
        mean += features[j] / _F(len(features))
    for j in range(len(features)):
        features[j] -= mean
        power += features[j] * features[j]
    for j in range(len(features)):
        features[j] /= np.sqrt(power)
    return features


@inline_kernel
def _sample(pyramid: Pyramid, points: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Grey levels at points (3, n) of the model. Beyond the image, its edge repeats."""
    height, width, count = pyramid.layout[0, 1], pyramid.layout[0, 2], points.shape[1]
    grey, at, shares = np.zeros(count, _F), np.empty(count, np.uint32), np.empty((2, count), _F)
    if min(height, width) < 2:
        return grey
    r, t, lens = rotation.astype(_F), position.astype(_F), pyramid.lens[0].astype(_F)
    for j in range(count):
        a, b, c = points[0, j], points[1, j], points[2, j]
        scale = lens[0] / max(r[2, 0] * a + r[2, 1] * b + r[2, 2] * c + t[2], _F(1))
        x = scale * (r[0, 0] * a + r[0, 1] * b + r[0, 2] * c + t[0]) + lens[1]
        y = scale * (r[1, 0] * a + r[1, 1] * b + r[1, 2] * c + t[1]) + lens[2]
        x = min(x, _F(width - 1.01)) if x > 0 else _F(0)
        y = min(y, _F(height - 1.01)) if y > 0 else _F(0)
        column, row = np.int32(x), np.int32(y)
        at[j], shares[0, j], shares[1, j] = row * np.int32(width) + column, x - _F(column), y - _F(row)
    upper, lower = pyramid.pixels, pyramid.pixels[width:]
    for j in range(count):
        left, right = np.uint64(at[j]), np.uint64(at[j]) + np.uint64(1)
        above = upper[left] + shares[0, j] * (upper[right] - upper[left])
        below = lower[left] + shares[0, j] * (lower[right] - lower[left])
        grey[j] = above + shares[1, j] * (below - above)
    return grey


class AnalysisMap:
    """A Gaussian process from features to labels, with the kernel exp(a . b - 1) and an unknown mean.

    Once it is full, each new prototype displaces the one that the others explain best.
    """

    def __init__(self, features: int, labels: int, most: int) -> None:
        self.count = 0
        self._features, self._labels = np.zeros((most + 1, features), _F), np.zeros((most + 1, labels), _F)
        self._inverse = np.zeros((most + 1, most + 1))  # of the prototypes' covariance

    @property
    def features(self) -> np.ndarray:
        """(count, d)"""
        return self._features[: self.count]

    @property
    def labels(self) -> np.ndarray:
        """(count, L). They may be changed in place."""
        return self._labels[: self.count]

    def add(self, features: np.ndarray, labels: np.ndarray) -> None:
        self._features[self.count], self._labels[self.count] = features, labels
        self.count = _admit(self._features, self._labels, self._inverse, self.count)

    def analyse(self, features: np.ndarray, labels: np.ndarray) -> float:
        """Fill `labels` (L,) float32. Returns their variance: 0 when sure, and 1 when nothing is known."""
        return _analyse(self._features, self._labels, self._inverse, self.count, features, labels)


@inline_kernel
def _regress(
    prototypes: np.ndarray, inverse: np.ndarray, count: int, features: np.ndarray
) -> tuple[np.ndarray, float]:
    """K^-1 k (count,), and the posterior variance 1 - k' K^-1 k."""
    alike, weights, variance = np.empty(count), np.empty(count), 1.0
    for i in range(count):
        product = _F(0)
        for j in range(len(features)):
            product += prototypes[i, j] * features[j]
        alike[i] = np.exp(min(product, _F(1)) - 1.0)
    for i in range(count):
        total = 0.0
        for j in range(count):
            total += inverse[i, j] * alike[j]
        weights[i], variance = total, variance - total * alike[i]
    return weights, max(variance, 0.0)


@kernel
def _analyse(
    prototypes: np.ndarray,
    known: np.ndarray,
    inverse: np.ndarray,
    count: int,
    features: np.ndarray,
    labels: np.ndarray,
) -> float:
    weights, variance = _regress(prototypes, inverse, count, features)
    of_mean = np.zeros(count)
    for i in range(count):
        for j in range(count):
            of_mean[j] += inverse[i, j]
    # The weights are made to sum to 1, as the paper's are, by way of the labels' mean.
    lacking = (1 - weights.sum()) / (of_mean.sum() + 1e-12)
    labels[:] = 0
    for i in range(count):
        weight = _F(weights[i] + lacking * of_mean[i])
        for j in range(len(labels)):
            labels[j] += weight * known[i, j]
    return variance


@kernel
def _admit(prototypes: np.ndarray, labels: np.ndarray, inverse: np.ndarray, count: int) -> int:
    """Border `inverse` with row `count`, and drop a row if there is then no spare. Returns the new count."""
    weights, variance = _regress(prototypes, inverse, count, prototypes[count])
    gain = 1 / (variance + _NOISE)
    for i in range(count):
        for j in range(count):
            inverse[i, j] += gain * weights[i] * weights[j]
        inverse[i, count] = inverse[count, i] = -gain * weights[i]
    inverse[count, count] = gain
    if count + 1 < len(prototypes):
        return count + 1
    # The leave-one-out variance of a prototype is 1 / its entry on the diagonal. The newest always stays.
    dropped = 0
    for i in range(count):
        if inverse[i, i] > inverse[dropped, dropped]:
            dropped = i
    column = inverse[dropped].copy()
    for i in range(count + 1):
        for j in range(count + 1):
            inverse[i, j] -= column[i] * column[j] / column[dropped]
    for i in range(count):
        inverse[dropped, i] = inverse[i, dropped] = inverse[count, count if i == dropped else i]
    for table in (prototypes, labels):
        for j in range(table.shape[1]):
            table[dropped, j] = table[count, j]
    return count
