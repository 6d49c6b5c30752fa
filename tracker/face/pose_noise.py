"""How far a fitted pose may be wrong: by noise that is new in each frame, and by a bias that lasts."""

import numpy as np

from tracker.face.layout import face_layout
from tracker.geometry.linear import inverse_corner
from tracker.support.compiled import kernel

# Of the fit's covariance, the share that changes from frame to frame. The rest is the model's own error.
_LEAST_SHARE, _MOST_SHARE, _NOISE_MARGIN = 0.02, 0.45, 0.6
_LEAST_MOVE = (0.002, 0.002, 0.05)  # cm of error in the position, at the least
_FALSE_NOD = 0.003  # radians by which a whole expression may tip the fit
_SKIN_SLIDE = (0.01, 0.02, 0.15)  # and cm by which it may seem to move the head
_WANDER = 0.0004  # the share of those variances that any frame may add


class PoseNoise:
    """The error of one person's fits. No model has an expression exactly, so the bias moves with it."""

    def __init__(self) -> None:
        self._exertion = face_layout().upper_exertion
        self._share, self._expression = _MOST_SHARE, np.zeros(len(self._exertion))

    def of(
        self, precision: np.ndarray, weights: np.ndarray, turned: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A Reading's `covariance` and `drift`. `turned` (3,) is the fit's turn since the last frame."""
        before, now = self._expression, self._exertion.dot(weights)
        # Steps in one direction add up, so a change in the squared size counts as well as the squared step.
        change = float((now - before).dot(now - before) + abs(now.dot(now) - before.dot(before)))
        covariance, drift, self._share = _errors(precision, change, turned, self._share)
        self._expression = now
        return covariance, drift


@kernel
def _errors(
    precision: np.ndarray, change: float, turned: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray, float]:
    covariance, drift = inverse_corner(precision, 6), np.empty((6, 6))
    shiver = turned[0] ** 2 / covariance[0, 0] + turned[1] ** 2 / covariance[1, 1]
    # Equal steps up and down settle on the median.
    share *= 1.07 if _NOISE_MARGIN * shiver > share else 1 / 1.07
    share, scale = min(max(share, _LEAST_SHARE), _MOST_SHARE), _FALSE_NOD**2 / covariance[0, 0]
    for i in range(6):
        for j in range(6):
            drift[i, j] = (change + _WANDER) * scale * covariance[i, j]
            covariance[i, j] *= share
    for axis in range(3):
        drift[3 + axis, 3 + axis] += (change + _WANDER) * _SKIN_SLIDE[axis] ** 2
        covariance[3 + axis, 3 + axis] += _LEAST_MOVE[axis] ** 2
    return covariance, drift, share
