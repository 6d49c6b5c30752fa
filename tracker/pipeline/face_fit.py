"""Fitting one person's model to one frame, from the last frame's answer or from the teacher's."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.compiled import kernel
from tracker.learning.expressions import audited_difference
from tracker.learning.face import MESH_POINTS
from tracker.learning.keyframes import degrees_turned, head_pyramid
from tracker.learning.layout import WHOLE, face_layout, new_state
from tracker.learning.likeness import Geometry
from tracker.learning.student import Student
from tracker.lens import Lens
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, match, scores
from tracker.prototypes.model import State
from tracker.prototypes.pyramid import Pyramid

# Scores are mean correlations of image and model. On its own user a model mostly scores over 0.8, and on
# anyone else 0.3 to 0.6.
SAME_PERSON = 0.72
SOUND = 0.55
HELD = 0.42  # enough to go on following a face without the teacher
FAINT = 0.25  # with less, the teacher is not believed either: it finds faces behind hands

_WARM = Search(caution=200.0, joint=True)
_TAUGHT = _WARM._replace(steps=6)
_TEACHER_NOISE = 0.25  # cm
_ALL_POINTS = np.arange(MESH_POINTS)


@dataclass
class Scene:
    """One frame, and what has been asked of the teacher about it."""

    frame: np.ndarray
    lens: Lens
    seconds: float
    evidence: Evidence  # scratch space
    taught: bool = False
    points: np.ndarray | None = None  # the teacher's (478, 3), of the face that is followed
    notice: str | None = None


class Fit(NamedTuple):
    state: State
    pyramid: Pyramid
    precision: np.ndarray
    scores: list[float]  # of the layout's regions; NaN for one that is turned away

    @property
    def score(self) -> float:
        return self.scores[WHOLE] if self.scores[WHOLE] > 0 else 0.0


def fit_face(student: Student, scene: Scene, start: State, *, warm: bool) -> Fit:
    """Match from `start`, which becomes the answer."""
    pyramid = head_pyramid(scene.frame, scene.lens, start)
    precision = match(student.model, pyramid, start, _WARM if warm else _TAUGHT, scene.evidence)
    found = scores(face_layout().regions, student.model.worth, scene.evidence.cells)
    return Fit(start, pyramid, precision, found.tolist())


def taught_state(student: Student, points: np.ndarray, lens: Lens) -> State | None:
    """Where the ISPM puts the teacher's `points`, as a start for the fitter."""
    face, rest = face_layout().face, student.neutral.rest
    _, rotation, position = face.place(points, lens)
    rays, geometry = lens.rays(points[face.spec["landmarks"], :2]), student.likeness.geometry
    view = geometry.ispm.analyse(rays, _TEACHER_NOISE / position[2], (rotation, position, rest))
    if view is None:
        return None
    return new_state(view.rotation, view.position, rest + geometry.plausible(view.weights - rest))


def second_opinion(student: Student, scene: Scene, fit: Fit, taught: State) -> Fit:
    """Settle a difference between a fit and the teacher. The grey levels have the last word on pose.

    On expression the teacher has it, since a wrong fit that was learned would confirm itself for ever.
    """
    if fit.score < SOUND or degrees_between(taught, fit.state) > 8:
        fit = max(fit, fit_face(student, scene, taught.copy(), warm=False), key=lambda each: each.score)
    tolerance = 0.4 + 0.012 * degrees_turned(taught)  # cm; the teacher errs more from the side
    if fit.score < HELD or audited_difference(student.measures, taught.shape, fit.state.shape) < tolerance:
        return fit
    start = fit.state._replace(shape=taught.shape)
    other = fit_face(student, scene, start.copy(), warm=False)
    if audited_difference(student.measures, taught.shape, other.state.shape) < tolerance:
        return other if other.score > fit.score - 0.1 else fit
    if other.score > 0.85 and np.abs(other.state.shape - student.neutral.rest).max() < 0.2:
        return other  # plainly the resting face
    return other._replace(state=other.state._replace(shape=taught.shape.copy()))


def degrees_between(a: State, b: State) -> float:
    return math.degrees(math.acos(max(min((np.vdot(a.rotation, b.rotation) - 1) / 2, 1.0), -1.0)))


def mesh_pixels(geometry: Geometry, state: State, lens: Lens) -> np.ndarray:
    """(468, 2)"""
    return lens.focal * mesh_rays(geometry.mesh, geometry.modes, _ALL_POINTS, state) + lens[1:]


@kernel
def mesh_rays(mesh: np.ndarray, modes: np.ndarray, chosen: np.ndarray, state: State) -> np.ndarray:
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
