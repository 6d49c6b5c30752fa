"""Blinks, from the two eyes' channels."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tracker.events.strokes import Event, find_strokes

_SHUT = 0.5  # both eyes' channels reach this in a blink
_LEAST_STROKE = 0.3  # so lids that part by this much between two closures make two blinks
_LONGEST_BLINK = 1.0  # seconds


def find_blinks(time: np.ndarray, left: np.ndarray, right: np.ndarray) -> Iterator[Event]:
    """In a stretch with no lost frame. A wink is none, nor is a closure whose start or end was not seen."""
    strokes = find_strokes(time, np.minimum(left, right), _LEAST_STROKE)
    for closing, opening in pairwise(strokes):
        depth = max(closing.after, opening.before)
        if closing.after > closing.before and opening.reverses(closing) and depth >= _SHUT:
            length = opening.end - closing.start
            yield Event(closing.start, length, "blink" if length <= _LONGEST_BLINK else "eyes_closed", depth)
