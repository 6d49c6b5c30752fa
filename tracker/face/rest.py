"""The user's resting face. It starts from faces in general, and moves to the one that they return to most.

Each component has a rest of its own. Time counts for less the longer that an expression is held, so a frown
held for a minute counts for less than a relaxed face that is seen twice.
"""

import math

import numpy as np

from tracker.face.channels import evident_expression, signatures
from tracker.face.clusters import HOLD, Clusters
from tracker.face.measures import BROWS, LEFT_EYE, MOUTH, RIGHT_EYE, face_measures

_INTERVAL = 0.15  # seconds between samples
_EASING = 0.2  # seconds in which rest follows a new estimate, so that no channel snaps
_TURNED = 45.0  # degrees from the camera at which a sample counts half
# A face at rest is at rest all over. A sample counts half if a channel is this high, beyond this doubt.
_BUSY, _BUSY_DOUBT = 0.3, 1.0
# A face differs from the usual by expression beyond these standard deviations: at first sight, and at last.
_FIRST_DOUBT, _LAST_DOUBT, _ACQUAINTANCE = 1.0, 3.0, 0.5  # and the seconds from one to the other
_FIRST_SAMPLE = 0.02  # seconds of evidence
KNOWN = 60.0  # seconds of evidence that a rest from the user or a profile is worth


class RestingFace:
    """`measures` (J,) is the present estimate. `lowest` (C,) is how much of each channel it may itself hold.

    It starts from one frame's measures, which are `known` to be rest if they come from a profile.
    """

    def __init__(self, first: np.ndarray, known: bool = False) -> None:
        parts = face_measures().parts
        eyes = slice(parts[RIGHT_EYE].start, parts[LEFT_EYE].stop)
        self._clusters = [Clusters(part) for part in (parts[MOUTH], parts[BROWS], eyes)]
        self._last, self._sampled = math.nan, math.nan
        self.target = first  # the estimate, which `measures` eases towards
        self._restart(first, known)

    def declare(self, measures: np.ndarray) -> None:
        """The user says that these measures are their resting face."""
        self._restart(measures, known=True)

    def _restart(self, measures: np.ndarray, known: bool) -> None:
        for clusters in self._clusters:
            clusters.reset(measures, KNOWN if known else _FIRST_SAMPLE)
        self.known, self._age, self._modes = known, 0.0, measures.copy()
        self._estimate()
        self.measures = self.target.copy()

    def shift(self, change: np.ndarray) -> None:
        """Learning has moved all measures by `change` (J,)."""
        for clusters in self._clusters:
            clusters.shift(change)
        self.measures, self.target, self._modes = (
            each + change for each in (self.measures, self.target, self._modes)
        )

    def observe(self, seconds: float, measures: np.ndarray, turn: float) -> None:
        """Count a frame that shows the whole face, `turn` degrees from the front."""
        elapsed, self._last = min(seconds - self._last, _INTERVAL), seconds
        if math.isnan(elapsed):
            self._sampled = seconds
            return
        self._age += elapsed
        if seconds - self._sampled >= min(_INTERVAL, self._age / 2):
            interval, self._sampled = min(seconds - self._sampled, 2 * _INTERVAL), seconds
            busy = evident_expression(measures, _BUSY_DOUBT).max() / _BUSY
            weight = 1 / (1 + (turn / _TURNED) ** 4) / (1 + float(busy) ** 2)
            for clusters in self._clusters:
                clusters.add(measures, interval + 1e-6, weight)
            self._estimate()
        easing = min(_EASING, self._age / 4) + 1e-6
        self.measures = self.measures + (self.target - self.measures) * (1 - math.exp(-elapsed / easing))

    def _estimate(self) -> None:
        table, evidence = signatures(), np.empty(len(self._modes))
        for clusters in self._clusters:
            self._modes[clusters.part], evidence[clusters.part] = clusters.rest(self._modes, self.known)
        if self.known:
            self.target, self.lowest = self._modes.copy(), np.zeros(len(table.names))
            return
        doubt = _LAST_DOUBT + (_FIRST_DOUBT - _LAST_DOUBT) * math.exp(-self._age / _ACQUAINTANCE)
        self.target = self._modes - table.matrix @ evident_expression(self._modes, doubt)
        # Until the face has come back to it, rest may itself be an expression.
        own_evidence = evidence[table.chief]
        self.lowest = np.minimum(np.maximum(own_evidence / HOLD - 2, -1), 0) * table.plain
