"""The user's resting face. It starts from faces in general, and moves to the one that they return to most.

Each component has a rest of its own. Time counts for less the longer that an expression is held, so a frown
held for a minute counts for less than a relaxed face that is seen twice.
"""

import math

import numpy as np

from tracker.face.channels import evident_expression, signatures
from tracker.face.measures import BROWS, LEFT_EYE, MOUTH, RIGHT_EYE, face_measures

_INTERVAL = 0.2  # seconds between samples
_ESTIMATE_INTERVAL = 1.0  # seconds between estimates, in the end
_EASING = 0.35  # seconds in which rest follows a new estimate, so that no channel snaps
_ALIKE = 0.9  # times the teacher's noise, RMS: measures this close are one expression
_HOLD = 3.0  # seconds: the most that one unbroken expression counts for
_LASTING = 0.02  # the share of time that counts even so
_MEMORY = 900.0  # seconds
_INCUMBENCY = 0.6  # a rival needs this much more evidence, as a share, than the present rest has
_TYPICAL = 0.5  # the weight of the likelihood among faces in general, against the log of the evidence
_TURNED = 45.0  # degrees from the camera at which a sample counts half
_MOST_CLUSTERS = 40
# A face differs from the usual by expression beyond these standard deviations: at first sight, and at last.
_FIRST_DOUBT, _LAST_DOUBT, _ACQUAINTANCE = 1.0, 3.0, 0.5  # and the seconds from one to the other
KNOWN = 60.0  # seconds of evidence that a rest from the user or a profile is worth


class _Clusters:
    """The expressions that one component has shown, and the seconds of evidence for each."""

    def __init__(self, part: slice) -> None:
        measures = face_measures()
        self.part, self._unit = part, _ALIKE * math.sqrt(part.stop - part.start) * measures.noise[part]
        self._usual, self._spread = measures.usual[part] / self._unit, measures.spread[part] / self._unit
        self._strain = measures.strain[part] * self._unit
        self.centres, self._seconds = np.zeros((0, len(self._unit))), np.zeros(0)
        self._anchor, self._held = np.full(len(self._unit), np.inf), 0.0

    def add(self, measures: np.ndarray, seconds: float, weight: float) -> None:
        point = measures[self.part] / self._unit
        if np.sum((point - self._anchor) ** 2) > 2:
            self._anchor, self._held = point, 0.0
        self._seconds *= math.exp(-seconds / _MEMORY)
        self.admit(point, weight * seconds * (math.exp(-self._held / _HOLD) + _LASTING))
        self._held += seconds

    def reset(self, measures: np.ndarray, seconds: float) -> None:
        self.centres, self._seconds = measures[None, self.part] / self._unit, np.array([seconds])

    def shift(self, change: np.ndarray) -> None:
        self.centres += change[self.part] / self._unit

    def admit(self, point: np.ndarray, seconds: float) -> None:
        squares = np.sum((self.centres - point) ** 2, axis=1)
        if len(squares) and squares[nearest := squares.argmin()] < 0.25:
            self._seconds[nearest] += seconds
            self.centres[nearest] += (point - self.centres[nearest]) * seconds / self._seconds[nearest]
            return
        kept = np.argsort(-self._seconds, kind="stable")[: _MOST_CLUSTERS - 1]
        self.centres = np.vstack([self.centres[kept], point])
        self._seconds = np.append(self._seconds[kept], seconds)

    def mode(self, present: np.ndarray, known: bool) -> tuple[np.ndarray, float]:
        """The likeliest rest, given the `present` one (J,), and the seconds of evidence for it."""
        centres = self.centres
        lengths = np.sum(centres**2, axis=1)
        alike = np.exp(centres @ centres.T - (lengths + lengths[:, None]) / 2)
        unusual = np.sum(((centres - self._usual) / self._spread) ** 2, axis=1) / 2
        unlikely = _TYPICAL * unusual + centres @ self._strain
        standing = 1 + _INCUMBENCY * np.exp(
            -np.sum((centres - present[self.part] / self._unit) ** 2, axis=1) / 2
        )
        weights = (
            alike[np.argmax(np.log(alike @ self._seconds * standing) - unlikely * (not known))]
            * self._seconds
        )
        for _ in range(2):  # mean shift
            weights = (
                np.exp(-np.sum((centres - weights @ centres / weights.sum()) ** 2, axis=1) / 2)
                * self._seconds
            )
        return weights @ centres / weights.sum() * self._unit, float(weights.sum())


class RestingFace:
    """`measures` (J,) is the present estimate. `lowest` (C,) is how much of each channel it may itself hold.

    It starts from one frame's measures, which are `known` to be rest if they come from a profile.
    """

    def __init__(self, first: np.ndarray, known: bool = False) -> None:
        parts = face_measures().parts
        eyes = slice(parts[RIGHT_EYE].start, parts[LEFT_EYE].stop)
        self._clusters = [_Clusters(part) for part in (parts[MOUTH], parts[BROWS], eyes)]
        self._last, self._sampled = math.nan, math.nan
        self.target = first  # the estimate, which `measures` eases towards
        self._restart(first, known)

    def declare(self, measures: np.ndarray) -> None:
        """The user says that these measures are their resting face."""
        self._restart(measures, known=True)

    def _restart(self, measures: np.ndarray, known: bool) -> None:
        for clusters in self._clusters:
            clusters.reset(measures, KNOWN if known else _INTERVAL / 2)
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
            for clusters in self._clusters:
                clusters.add(measures, interval + 1e-6, 1 / (1 + (turn / _TURNED) ** 4))
            if self._age >= self._estimate_due:
                self._estimate()
        easing = min(_EASING, self._age / 4) + 1e-6
        self.measures = self.measures + (self.target - self.measures) * (1 - math.exp(-elapsed / easing))

    def _estimate(self) -> None:
        self._estimate_due = min(1.15 * self._age, self._age + _ESTIMATE_INTERVAL)
        table, evidence = signatures(), np.empty(len(self._modes))
        for clusters in self._clusters:
            self._modes[clusters.part], evidence[clusters.part] = clusters.mode(self._modes, self.known)
        if self.known:
            self.target, self.lowest = self._modes.copy(), np.zeros(len(table.names))
            return
        doubt = _LAST_DOUBT + (_FIRST_DOUBT - _LAST_DOUBT) * math.exp(-self._age / _ACQUAINTANCE)
        self.target = self._modes - table.matrix @ evident_expression(self._modes, doubt)
        # Until the face has come back to it, rest may itself be an expression.
        own_evidence = evidence[np.abs(table.matrix).argmax(axis=0)]
        self.lowest = -np.clip(2 - own_evidence / _HOLD, 0, 1) * table.plain
