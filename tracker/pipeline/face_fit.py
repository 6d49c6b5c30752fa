"""Fitting one person's model to one frame, from the last frame's answer or from the teacher's."""

import math
from typing import NamedTuple

import numpy as np

from tracker.compiled import kernel
from tracker.learning.keyframes import head_pyramid, line_of_sight
from tracker.learning.layout import WHOLE, face_layout, new_state
from tracker.learning.student import Student
from tracker.lens import Lens
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, match, scores
from tracker.prototypes.model import State
from tracker.prototypes.pyramid import Pyramid

_WARM = Search(caution=200.0, joint=True, settled=0.15, steps=4, reweightings=2)
_TAUGHT = _WARM._replace(steps=6)
TEACHER_NOISE = 0.25  # cm


class Fit(NamedTuple):
    state: State
    pyramid: Pyramid
    precision: np.ndarray
    scores: list[float]  # of the layout's regions; NaN for one that is turned away

    @property
    def score(self) -> float:
        return self.scores[WHOLE]

    @property
    def turn(self) -> float:
        """Degrees between the way that the face points and the camera."""
        return math.degrees(math.acos(min(line_of_sight(self.state)[2], 1.0)))


def fit_face(
    student: Student, frame: np.ndarray, lens: Lens, start: State, evidence: Evidence, *, warm: bool
) -> Fit:
    """Match from `start`, which becomes the answer."""
    pyramid = head_pyramid(frame, lens, start)
    precision = match(student.model, pyramid, start, _WARM if warm else _TAUGHT, evidence)
    return Fit(
        start, pyramid, precision, scores(face_layout().regions, student.model.worth, evidence.cells).tolist()
    )


def taught_state(student: Student, points: np.ndarray, lens: Lens) -> State | None:
    """Where the ISPM puts the teacher's `points`, as a start for the fitter."""
    layout = face_layout()
    _, rotation, position = layout.face.place(points, lens)
    rays, rest = lens.rays(points[layout.face.spec["landmarks"], :2]), student.neutral.rest
    view = student.likeness.geometry.ispm.analyse(
        rays, TEACHER_NOISE / position[2], (rotation, position, rest)
    )
    if view is None:
        return None
    moved = view.weights - rest
    return new_state(
        view.rotation, view.position, rest + np.where(layout.either_way, moved / 2, np.maximum(moved, 0))
    )


def degrees_between(a: State, b: State) -> float:
    return math.degrees(math.acos(max(min((np.vdot(a.rotation, b.rotation) - 1) / 2, 1.0), -1.0)))


@kernel
def landmark_rays(mesh: np.ndarray, modes: np.ndarray, chosen: np.ndarray, state: State) -> np.ndarray:
    """(len(chosen), 2): x / z and y / z of some of the mesh's points."""
    rays, point, seen = np.empty((len(chosen), 2)), np.empty(3), np.empty(3)
    for row, i in enumerate(chosen):
        for axis in range(3):
            point[axis] = mesh[i, axis]
            for k in range(len(modes)):
                point[axis] += state.shape[k] * modes[k, i, axis]
        for axis in range(3):
            seen[axis] = state.position[axis]
            for other in range(3):
                seen[axis] += state.rotation[axis, other] * point[other]
        rays[row, 0], rays[row, 1] = seen[0] / seen[2], seen[1] / seen[2]
    return rays
