"""The user's resting face: the expression that they come back to most, for mouth and brows apart."""

import numpy as np

from tracker.face.expressions import channels_of_measures, is_of_brows
from tracker.face.template import load_face

_MOST_SAMPLES = 128
_FIRST_INTERVAL, _LAST_INTERVAL = 0.25, 8.0  # seconds between samples; it doubles whenever the store fills
_ALIKE = 0.15  # cm; measures this close are one expression
_HELD_SHARE = 0.1  # a held smile, open jaw or raised brow counts this much: people hold those on purpose
_PARTED, _JAW_GAP = 0.4, 2.8  # cm between the lips: at rest at most, and with the jaw wide
# Cm between the mouth's corners: at rest, at rest at most, and what a smile adds.
_USUAL_WIDTH, _WIDEST, _SMILE_WIDENING = 5.3, 6.0, 1.5


def evident_expression(shape: np.ndarray, decided: bool = False) -> np.ndarray:
    """(K,): the least shape weights that the teacher's `shape` shows of anyone, whatever their rest.

    If `decided`, and there is a smile, it is the likeliest one instead.
    """
    face = load_face()
    upper, lower = (shape[face.spec["outlines"][lip]] for lip in ("upper_lip", "lower_lip"))
    width = np.ptp(shape[face.spec["outlines"]["mouth"], 0])
    gap = (lower - upper)[len(upper) // 2, 1]
    weights = dict.fromkeys(face.mode_names, 0.0)
    weights["jaw_open"] = max(gap - _PARTED, 0) / _JAW_GAP
    if width > _WIDEST or (gap > _PARTED and width > _USUAL_WIDTH):
        weights["smile"] = max(width - (_USUAL_WIDTH if decided else _WIDEST), 0) / _SMILE_WIDENING
    return np.array(list(weights.values()))


def possible_smile(shape: np.ndarray) -> np.ndarray:
    """(K,): the smile that would make a usual mouth as wide as this one."""
    face = load_face()
    extra = max(np.ptp(shape[face.spec["outlines"]["mouth"], 0]) - _USUAL_WIDTH, 0)
    return extra / _SMILE_WIDENING * (np.array(face.mode_names) == "smile")


class Neutral:
    """`rest` (K,) is the present estimate. It starts with the standing of `seconds` of evidence.

    It is `guessed` if it was inferred from an expression, and has never been seen.
    """

    def __init__(self, rest: np.ndarray, seconds: float, guessed: bool = False) -> None:
        self.rest, self._standing, self.guessed = rest, seconds, guessed
        self._samples: list[np.ndarray] = []
        self._interval, self._due = _FIRST_INTERVAL, -np.inf

    def observe(self, seconds: float, weights: np.ndarray, measures: np.ndarray) -> bool:
        """Count a frame's shape weights, given `measure_map`. Returns whether `rest` has moved."""
        if seconds < self._due:
            return False
        self._due = seconds + self._interval
        self._samples.append(weights)
        if len(self._samples) > _MOST_SAMPLES:
            self._samples = self._samples[1::2]
            self._interval = min(2 * self._interval, _LAST_INTERVAL)
        if len(self._samples) % 4:
            return False
        return self._reconsider(measures, brows=False) | self._reconsider(measures, brows=True)

    def _reconsider(self, measures: np.ndarray, brows: bool) -> bool:
        modes, samples = is_of_brows("modes") == brows, np.array(self._samples)
        moved = (samples - self.rest) * modes @ measures.T
        squares = np.sum(moved**2, axis=1)
        at_rest = np.exp(-squares / (2 * _ALIKE**2)).sum() + self._standing / self._interval
        if at_rest > len(samples) / 2:
            return False
        alike = np.exp(-(squares + squares[:, None] - 2 * moved @ moved.T) / (2 * _ALIKE**2))
        names = list(load_face().spec["channels"])
        held = [names.index(name) for name in ("jawOpen", "mouthSmileLeft", "browInnerUp", "browOuterUpLeft")]
        raised = (moved @ channels_of_measures()[held].T).max(axis=1) > 0.35
        support = alike.sum(axis=1) * np.where(raised, _HELD_SHARE, 1) * (squares > (2 * _ALIKE) ** 2)
        if support.max() <= 1.5 * at_rest:
            return False
        self.rest = np.where(modes, np.average(samples, axis=0, weights=alike[support.argmax()]), self.rest)
        self.guessed &= brows
        return True
