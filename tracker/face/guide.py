"""How the teacher's measures guide a fit: as a Gaussian prior on its shape weights, and as a tether.

From the front the teacher is the better judge of a large expression. In a turn its measures drift by
millimetres while the grey levels hold still, so its variance grows with the turn, and they prevail.
"""

from typing import NamedTuple

import numpy as np

from tracker.face.measures import face_measures
from tracker.prototypes.model import Model

_TEACHER_TURN = 12.0  # degrees from the camera at which the teacher's error has doubled


class MeasureGuide(NamedTuple):
    """The measures of one frame by the teacher or its components, less those of the model's mesh."""

    change: np.ndarray  # (J,), cm
    variance: np.ndarray  # (J,)
    tether: np.ndarray  # (J,), cm: the grey levels may not take a measure further from `change`

    @classmethod
    def of(cls, change: np.ndarray, turn: float, doubt: np.ndarray | float = 1.0) -> "MeasureGuide":
        """At `turn` degrees from the camera. A component's variance is `doubt` times the teacher's."""
        measures, growth = face_measures(), 1 + (turn / _TEACHER_TURN) ** 2
        variance = measures.noise**2 * (growth * doubt)
        return cls(
            change, variance * np.maximum(measures.tether, 1), measures.tether * np.sqrt(variance * growth)
        )

    def on(self, model: Model) -> Model:
        of_modes = face_measures().of_modes
        weighted = of_modes.T / self.variance
        return model._replace(guide_precision=weighted.dot(of_modes), guide_pull=weighted.dot(self.change))

    def excess(self, weights: np.ndarray) -> np.ndarray:
        """(J,): how far the measures of these shape `weights` (K,) must move to come within the tether."""
        apart = self.change - face_measures().of_modes.dot(weights)
        return apart - np.minimum(np.maximum(apart, -self.tether), self.tether)
