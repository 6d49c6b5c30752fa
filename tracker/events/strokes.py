"""A signal as a chain of strokes, each a rise or a fall. Blinks, nods and shakes are all made of these."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

_MARGIN = 0.15
_PAUSE, _CREEP = 0.25, 0.25  # a signal has paused if in these seconds it gains under this share of a stroke


class Event(NamedTuple):
    """A blink, a longer closure of the eyes, a nod or a shake."""

    start: float  # seconds
    length: float
    kind: str
    size: float  # how far the eyes shut, from 0 to 1; or the degrees of the head's widest stroke
    strokes: int = 2


class Stroke(NamedTuple):
    """One rise or fall of a signal, with no pause in it."""

    start: float  # the second at which it had gone `_MARGIN` of its way
    end: float  # and at which it had that much left
    before: float  # the signal's values
    after: float
    turns: int  # how often the signal had changed direction by then

    @property
    def size(self) -> float:
        return abs(self.after - self.before)

    def reverses(self, other: "Stroke") -> bool:
        return self.turns == other.turns + 1


def find_strokes(time: np.ndarray, values: np.ndarray, least: float) -> list[Stroke]:
    """The rises and falls of `values` (n,) by `least` or more. Lesser wobbles and slow drifts are none."""
    strokes = []
    for turns, (first, last) in enumerate(pairwise(_turning_points(values, least))):
        sign, when = 1 if values[last] > values[first] else -1, time[first : last + 1]
        reached = np.maximum.accumulate(sign * values[first : last + 1])
        middles = (when[:-1] + when[1:]) / 2
        gain = np.interp(middles + _PAUSE / 2, when, reached) - np.interp(middles - _PAUSE / 2, when, reached)
        edges = np.flatnonzero(np.diff(gain >= _CREEP * least, prepend=False, append=False))
        for begin, stop in edges.reshape(-1, 2).tolist():
            low, high = float(reached[begin]), float(reached[stop])
            if high - low >= (1 - _CREEP) * least:
                margin = _MARGIN * (high - low)
                start, end = np.interp([low + margin, high - margin], reached, when).tolist()
                strokes.append(Stroke(start, end, sign * low, sign * high, turns))
    return strokes


def _turning_points(values: np.ndarray, least: float) -> list[int]:
    """The rows of the alternating peaks and troughs that lie `least` or more apart."""
    slopes = np.sign(np.diff(values))
    rows = np.flatnonzero(np.diff(slopes, prepend=2, append=2))  # the ends, and each change of direction
    turns: list[int] = []
    direction = lowest_row = highest_row = 0
    lowest = highest = float(values[0])
    for row, value in zip(rows.tolist(), values[rows].tolist(), strict=True):
        if value > highest:
            highest, highest_row = value, row
        if value < lowest:
            lowest, lowest_row = value, row
        if direction <= 0 and value - lowest >= least:
            turns.append(lowest_row)
            direction, highest, highest_row = 1, value, row
        elif direction >= 0 and highest - value >= least:
            turns.append(highest_row)
            direction, lowest, lowest_row = -1, value, row
    return [*turns, highest_row if direction > 0 else lowest_row] if turns else []
