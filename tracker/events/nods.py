"""Nods and shakes: quick strokes to and fro, about one of the head's own axes."""

from collections.abc import Iterator

import numpy as np

from tracker.events.strokes import Event, Stroke, find_strokes

# The head's axis for each, and the fewest strokes. One turn aside and back is a glance, not a shake.
_KINDS = {"nod": (0, 2), "shake": (1, 3)}
_LEAST_STROKE = 3.0  # degrees
_LONGEST_STROKE = 0.5  # seconds
_LONGEST_TURNABOUT = 0.35  # seconds from the end of one stroke to the start of the next
_MOST_UNEVEN = 3.0  # the ratio of the sizes of two strokes in a row
_STRAIGHTNESS = 1.5  # how many times further the head must turn about that axis than about the others


def head_steps(angles: np.ndarray) -> np.ndarray:
    """(n - 1, 3): the degrees turned between rows of yaw, pitch and roll (n, 3), about the head's x, y and z.

    In these axes a nod is a nod, even if the camera is on its side.
    """
    changes = (np.diff(angles, axis=0) + 180) % 360 - 180
    _, pitch, roll = np.radians(angles[:-1] + changes / 2).T
    # The angular velocity of Ry(yaw) Rx(-pitch) Rz(roll), first in the axes of the head before it rolls.
    x, y, z = -changes[:, 1], changes[:, 0] * np.cos(pitch), changes[:, 0] * np.sin(pitch) + changes[:, 2]
    return np.column_stack([x * np.cos(roll) + y * np.sin(roll), y * np.cos(roll) - x * np.sin(roll), z])


def find_nods_and_shakes(time: np.ndarray, steps: np.ndarray) -> Iterator[Event]:
    """In a stretch of `time` (n,) with no lost frame, from its `head_steps` (n - 1, 3)."""
    turned = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)]).T.copy()
    for kind, (axis, fewest) in _KINDS.items():
        strokes = find_strokes(time, turned[axis], _LEAST_STROKE)
        starts, ends = [stroke.start for stroke in strokes], [stroke.end for stroke in strokes]
        moves = np.abs([np.interp(ends, time, each) - np.interp(starts, time, each) for each in turned])
        straight = moves[axis] >= _STRAIGHTNESS * np.hypot(*np.delete(moves, axis, axis=0))
        for run in _runs(strokes, straight.tolist()):
            if len(run) >= fewest:
                size = max(stroke.size for stroke in run)
                yield Event(run[0].start, run[-1].end - run[0].start, kind, size, len(run))


def _runs(strokes: list[Stroke], straight: list[bool]) -> Iterator[list[Stroke]]:
    """Each series of quick, straight strokes in which one promptly undoes the last."""
    run: list[Stroke] = []
    for stroke, is_straight in zip(strokes, straight, strict=True):
        counts = is_straight and stroke.end - stroke.start <= _LONGEST_STROKE
        if run and not (counts and _answers(stroke, run[-1])):
            yield run
            run = []
        if counts:
            run.append(stroke)
    yield run


def _answers(stroke: Stroke, last: Stroke) -> bool:
    prompt = stroke.reverses(last) and stroke.start - last.end <= _LONGEST_TURNABOUT
    return prompt and 1 / _MOST_UNEVEN <= stroke.size / last.size <= _MOST_UNEVEN
