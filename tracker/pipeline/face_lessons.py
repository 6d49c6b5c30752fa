"""What a tracked frame can teach: a keyframe, an example of the eyes, or a better base image."""

import numpy as np

from tracker.learning.expressions import channel_names
from tracker.learning.eyes import Eyes
from tracker.learning.face import load_face
from tracker.learning.keyframes import Keyframe, line_of_sight
from tracker.learning.layout import ZONES, new_state
from tracker.learning.likeness import Geometry, Likeness
from tracker.learning.neutral import Neutral, evident_expression
from tracker.learning.student import Student
from tracker.lens import Lens
from tracker.pipeline.face_fit import Fit, degrees_between

_FIRST_STANDING = 2.0  # seconds of evidence that a first frame's rest is worth
_UNCOVERED = 0.3  # the least score of every zone, in a frame that may be learned
_BETTER = 0.2  # how much better a base image must be to be worth starting again from
_SAME_AXES = 5.0  # degrees; within this a new base keeps the old one's idea of straight ahead


def first_likeness(frame: np.ndarray, lens: Lens, points: np.ndarray, like: Fit | None = None) -> Likeness:
    """The model that one labelled frame makes. The head's axes follow those of `like`, if they are close."""
    shape, rotation, position = load_face().place(points, lens)
    state = new_state(rotation, position)
    if like is not None and degrees_between(state, like.state) < _SAME_AXES:
        shape, state = shape @ rotation.T @ like.state.rotation, new_state(like.state.rotation, position)
    base = Keyframe.cut(frame, lens, state, np.zeros(len(channel_names())))
    return Likeness.of((base,), Geometry.taught(shape, state))


def new_student(likeness: Likeness, eyes: Eyes | None = None) -> Student:
    rest = -evident_expression(likeness.geometry.taught_mesh)
    return Student(likeness, eyes or Eyes.none(), Neutral(rest, 0.0 if rest.any() else _FIRST_STANDING))


def is_uncovered(fit: Fit) -> bool:
    return not any(score < _UNCOVERED for score in fit.scores[ZONES])


def _merit(likeness: Likeness, expression: float) -> float:
    """Of a base image: best if it is whole, frontal and at rest."""
    turn = np.degrees(np.arccos(min(line_of_sight(likeness.keyframes[0].state)[2], 1.0)))
    return likeness.symmetry - max(turn - 8, 0) / 50 - min(expression, 1.0)


def base_merit(student: Student) -> float:
    moved = student.measures @ (student.likeness.keyframes[0].state.shape - student.neutral.rest)
    return _merit(student.likeness, float(np.abs(moved).max()))


def better_start(
    student: Student, frame: np.ndarray, lens: Lens, points: np.ndarray, fit: Fit
) -> Student | None:
    """A new student, if this frame makes a clearly better base than a first frame did."""
    likeness = first_likeness(frame, lens, points, fit)
    expression = 2 * evident_expression(likeness.geometry.taught_mesh).sum()
    if not evident_expression(student.likeness.geometry.taught_mesh).any():  # else its rest is only a guess
        expression += np.abs(student.measures @ (fit.state.shape - student.neutral.rest)).max()
    return new_student(likeness) if _merit(likeness, expression) > base_merit(student) + _BETTER else None


def renew_base(student: Student, keyframe: Keyframe) -> None:
    """Take a resting frame for the base image and keep the rest: the same face, on another day."""
    student.adopt(Likeness.of((keyframe, *student.likeness.keyframes), student.likeness.geometry))
