"""How the teacher's measures guide a fit: as a Gaussian prior on its shape weights, and as a tether.

From the front the teacher is the better judge of a large expression. In a turn its measures drift by
millimetres while the grey levels hold still, so its variance grows with the turn, and they prevail.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.face.measures import face_measures
from tracker.prototypes.model import Model
from tracker.support.compiled import kernel

_TEACHER_TURN = 12.0  # degrees from the camera at which the teacher's error has doubled


class MeasureGuide(NamedTuple):
    """The measures of one frame by the teacher or its components, less those of the model's mesh."""

    of_modes: np.ndarray  # (J, K): what each of this user's shape weights adds to the measures
    change: np.ndarray  # (J,), cm
    tether: np.ndarray  # (J,), cm: the grey levels may not take a measure further from `change`
    precision: np.ndarray  # (K, K), of the shape weights
    pull: np.ndarray  # (K,): that precision times their mean

    @classmethod
    def of(
        cls, of_modes: np.ndarray, change: np.ndarray, turn: float, doubts: tuple[float, ...] = (1.0,) * 4
    ) -> "MeasureGuide":
        """At `turn` degrees from the camera. Each component's variance is its doubt times the teacher's."""
        measures, growth = face_measures(), 1 + (turn / _TEACHER_TURN) ** 2
        prior = _prior(of_modes, change, measures.noise, measures.tether, measures.part, doubts, growth)
        return cls(of_modes, change, *prior)

    def on(self, model: Model) -> Model:
        return Model(*model[:-2], self.precision, self.pull)

    def tethered(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The measures (J,) of shape `weights` (K,), held within the tether; and how far that moved them."""
        return _tethered(self.of_modes, self.change, self.tether, weights)


@kernel
def _prior(
    of_modes: np.ndarray,
    change: np.ndarray,
    noise: np.ndarray,
    slack: np.ndarray,
    part: np.ndarray,
    doubts: tuple[float, ...],
    growth: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = of_modes.shape[1]
    tether, precision, pull = np.empty(len(change)), np.zeros((count, count)), np.zeros(count)
    for j in range(len(change)):
        variance = noise[j] ** 2 * growth * doubts[part[j]]
        tether[j] = slack[j] * math.sqrt(variance * growth)
        for k in range(count):
            weighted = of_modes[j, k] / (variance * max(slack[j], 1.0))
            pull[k] += weighted * change[j]
            for other in range(count):
                precision[k, other] += weighted * of_modes[j, other]
    return tether, precision, pull


@kernel
def _tethered(
    of_modes: np.ndarray, change: np.ndarray, tether: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    held, moved = np.empty(len(change)), np.empty(len(change))
    for j in range(len(change)):
        free = 0.0
        for k in range(len(weights)):
            free += of_modes[j, k] * weights[k]
        held[j] = min(max(free, change[j] - tether[j]), change[j] + tether[j])
        moved[j] = held[j] - free
    return held, moved
