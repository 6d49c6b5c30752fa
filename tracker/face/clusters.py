"""The expressions that one component has shown, and which of them is likeliest to be rest."""

import math

import numpy as np

from tracker.face.measures import face_measures
from tracker.support.compiled import kernel

HOLD = 3.0  # seconds: the most that one unbroken expression counts for
_ALIKE = 0.7  # times the teacher's noise, RMS: measures this close are one expression. It is the unit here
_SAME, _CHANGED = 0.1, 2.0  # squared units: a sample joins a cluster; an expression is broken off
_LASTING = 0.02  # the share of time that counts however long an expression is held
_MEMORY = 900.0  # seconds
_INCUMBENCY = 1.2  # a rival needs this much more evidence, as a share, than the present rest has
_TYPICAL = 0.2  # the weight of the likelihood among faces in general, against the log of the evidence
_SHARPNESS = 3.0  # the power to which those odds are raised. Rest is then a mean, so near ties do not matter
_MOST_CLUSTERS = 160


class Clusters:
    """A kernel density estimate over the d measures in `part`, in seconds of evidence."""

    def __init__(self, part: slice) -> None:
        measures = face_measures()
        self.part, self._unit = part, _ALIKE * math.sqrt(part.stop - part.start) * measures.noise[part]
        usual, spread = measures.usual[part] / self._unit, measures.spread[part] / self._unit
        self._prior = np.array([usual, spread, measures.strain[part] * self._unit])
        self._centres = np.zeros((_MOST_CLUSTERS, len(self._unit)))
        self._seconds, self._density = np.zeros((2, _MOST_CLUSTERS))  # of each cluster, and at it
        self._anchor, self._held = [math.inf] * len(self._unit), 0.0

    def add(self, measures: np.ndarray, seconds: float, weight: float) -> None:
        """Count `measures` (J,) that were shown for `seconds`."""
        point = measures[self.part] / self._unit
        if math.dist(listed := point.tolist(), self._anchor) ** 2 > _CHANGED:
            self._anchor, self._held = listed, 0.0
        evidence = weight * seconds * (math.exp(-self._held / HOLD) + _LASTING)
        _admit(self._centres, self._seconds, self._density, point, evidence, math.exp(-seconds / _MEMORY))
        self._held += seconds

    def reset(self, measures: np.ndarray, seconds: float) -> None:
        _admit(self._centres, self._seconds, self._density, measures[self.part] / self._unit, seconds, 0.0)

    def shift(self, change: np.ndarray) -> None:
        self._centres += change[self.part] / self._unit

    def rest(self, present: np.ndarray, known: bool) -> tuple[np.ndarray, float]:
        """The likeliest rest (d,), and the seconds of evidence for the `present` one (J,)."""
        point = present[self.part] / self._unit
        evidence = _move_to_rest(self._centres, self._seconds, self._density, self._prior, known, point)
        return point * self._unit, evidence


@kernel
def _likeness(centres: np.ndarray, point: np.ndarray) -> np.ndarray:
    alike = np.empty(len(centres))
    for i in range(len(centres)):
        square = 0.0
        for j in range(len(point)):
            square += (centres[i, j] - point[j]) ** 2
        alike[i] = math.exp(-min(square, 100.0) / 2)
    return alike


@kernel
def _admit(
    centres: np.ndarray,
    seconds: np.ndarray,
    density: np.ndarray,
    point: np.ndarray,
    added: float,
    kept: float,
) -> None:
    """Fade all evidence to `kept`, and add some at `point`: to its cluster, or in place of the slightest."""
    alike, here, nearest, slightest = _likeness(centres, point), added, 0, 0
    for i in range(len(centres)):
        seconds[i], density[i] = kept * seconds[i], kept * density[i] + added * alike[i]
        here += seconds[i] * alike[i]
        nearest = i if alike[i] > alike[nearest] else nearest
        slightest = i if seconds[i] < seconds[slightest] else slightest
    if alike[nearest] < math.exp(-_SAME / 2):
        nearest, seconds[slightest], density[slightest] = slightest, 0.0, here
    seconds[nearest] += added
    for j in range(len(point)):
        centres[nearest, j] += (point[j] - centres[nearest, j]) * added / seconds[nearest]


@kernel
def _move_to_rest(
    centres: np.ndarray,
    seconds: np.ndarray,
    density: np.ndarray,
    prior: np.ndarray,
    known: bool,
    point: np.ndarray,
) -> float:
    """Move `point` from the present rest to the posterior mean. Returns the evidence where it was.

    `prior` (3, d) is the usual, its spread, and the strain. It is left out if this user's rest is `known`.
    """
    near, best, total, evidence = _likeness(centres, point), -math.inf, 0.0, 0.0
    for i in range(len(centres)):
        if seconds[i] > 0:
            evidence += near[i] * seconds[i]
            odds = math.log(density[i] * (1 + _INCUMBENCY * near[i]))
            for j in range(0 if known else len(point)):
                odds -= _TYPICAL * ((centres[i, j] - prior[0, j]) / prior[1, j]) ** 2 / 2
                odds -= prior[2, j] * centres[i, j]
            if odds > best:  # weights are kept relative to the best so far, so that none overflows
                total, best = total * math.exp(_SHARPNESS * (best - odds)), odds
            weight = math.exp(_SHARPNESS * (odds - best)) * seconds[i] / density[i]
            total += weight
            for j in range(len(point)):
                point[j] += (centres[i, j] - point[j]) * weight / total
    return evidence
