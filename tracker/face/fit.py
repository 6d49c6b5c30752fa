"""Fitting one person's model to one frame, from the last frame's answer or from the teacher's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.face.expressions import audited_difference, is_of_brows
from tracker.face.layout import MOUTH_ZONE, WHOLE, WITHOUT_EYES, face_layout, new_state
from tracker.face.learning.keyframes import degrees_turned, head_pyramid
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import Geometry
from tracker.face.template import MESH_POINTS
from tracker.geometry.lens import Lens
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, look, match, scores
from tracker.prototypes.model import State, degrees_between, mesh_rays
from tracker.prototypes.pyramid import Pyramid

# Scores are mean correlations of image and model. On its own user a model mostly scores over 0.8, and on
# anyone else 0.3 to 0.6.
SAME_PERSON = 0.72
SOUND = 0.55
HELD = 0.42  # enough to go on following a face without the teacher
FAINT = 0.25  # with less, the teacher is not believed either: it finds faces behind hands

_SOMEONE_ELSE, _UNTOUCHED = 0.6, 0.8
_CLEAR = 0.8  # scores are scaled up as far as noise keeps the best of them under this

_SEARCH = Search(caution=200.0, joint=True, steps=6)
_TEACHER_NOISE = 0.25  # cm
_TEACHER_FAVOUR = 0.01  # of score
_ALL_POINTS = np.arange(MESH_POINTS)


@dataclass
class FrameContext:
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

    @property
    def resemblance(self) -> float:
        """The score, with or without the eyes: glasses come and go."""
        return max(self.score, self.scores[WITHOUT_EYES])

    @property
    def is_strange(self) -> bool:
        """Whether the face is unlike the model all over. Cover leaves some zone as it was."""
        return self.resemblance < _SOMEONE_ELSE and not any(score > _UNTOUCHED for score in self.scores[2:])


def fit_face(student: OnlineLearner, scene: FrameContext, start: State) -> Fit:
    """Match from `start`, which becomes the answer."""
    pyramid = head_pyramid(scene.frame, scene.lens, start)
    precision = match(student.model, pyramid, start, _SEARCH, scene.evidence)
    found = scores(face_layout().regions, student.model.worth, scene.evidence.cells)
    if student.clarity is not None and student.clarity < _CLEAR:
        student.clarity = max(student.clarity, found[WHOLE])
        found /= min(student.clarity / _CLEAR, 1)
    return Fit(start, pyramid, precision, found.tolist())


def taught_state(student: OnlineLearner, points: np.ndarray, lens: Lens) -> State | None:
    """Where the ISPM puts the teacher's `points`, as a start for the fitter."""
    face, rest = face_layout().face, student.neutral.rest
    _, rotation, position = face.place(points, lens)
    rays, geometry = lens.rays(points[face.spec["landmarks"], :2]), student.likeness.geometry
    view = geometry.ispm.analyse(rays, _TEACHER_NOISE / position[2], (rotation, position, rest))
    if view is None:
        return None
    return new_state(view.rotation, view.position, rest + geometry.plausible(view.weights - rest))


def second_opinion(student: OnlineLearner, scene: FrameContext, fit: Fit, taught: State) -> Fit:
    """Settle a difference between a fit and the teacher.

    Expressions are judged against the base image alone: a wrong one that was learned would confirm itself.
    """
    apart = degrees_between(taught, fit.state)
    if fit.score < SOUND or apart > 8:
        other = fit_face(student, scene, taught.copy())
        # A middling score can come of a face that is moved and turned the wrong way to match.
        if other.score > fit.score or (apart > 12 and fit.score < SAME_PERSON):
            fit = other
    tolerance = 0.35 + 0.012 * degrees_turned(taught)  # cm; the teacher errs more from the side
    for brows in (True, False) if fit.score >= HELD else ():
        modes = is_of_brows("modes") == brows
        shape = np.where(modes, taught.shape, fit.state.shape)
        if audited_difference(student.measures, shape, fit.state.shape) > tolerance:
            start = fit.state._replace(shape=shape)
            other = fit_face(student, scene, start.copy())
            if audited_difference(student.measures, shape, other.state.shape) > tolerance:
                other = other._replace(state=start)
            adrift = not brows and fit.scores[MOUTH_ZONE] < HELD
            if adrift or plain_score(student, scene, other) + _TEACHER_FAVOUR > plain_score(
                student, scene, fit
            ):
                fit = other
    return fit


def plain_score(student: OnlineLearner, scene: FrameContext, fit: Fit) -> float:
    model, state = student.likeness.plain, fit.state._replace(texture=fit.state.texture[..., :0].copy())
    for level in range(2):
        look(
            model,
            fit.pyramid,
            state,
            level,
            np.arange(*model.starts[level : level + 2]),
            True,
            _SEARCH,
            scene.evidence,
        )
    return scores(face_layout().regions, model.worth, scene.evidence.cells)[WHOLE]


def mesh_pixels(geometry: Geometry, state: State, lens: Lens) -> np.ndarray:
    """(468, 2)"""
    return lens.focal * mesh_rays(geometry.mesh, geometry.modes, _ALL_POINTS, state) + lens[1:]
