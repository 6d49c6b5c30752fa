"""When a tracked frame is worth a call to the teacher, and what is then learned from it."""

import math
from concurrent.futures import Executor

import numpy as np

from tracker.face.expressions import audited_difference
from tracker.face.fit import FAINT, SOUND, Fit, FrameContext, mesh_pixels, second_opinion, taught_state
from tracker.face.layout import AROUND_EYES, LOWER_ZONES, MOUTH_ZONE, UPPER_ZONES
from tracker.face.learning.keyframes import Keyframe, degrees_turned, signature
from tracker.face.learning.online_learner import LIVE_HASTE, OnlineLearner
from tracker.face.learning.user_model import lower_face_symmetry
from tracker.face.template import load_face
from tracker.prototypes.model import State
from tracker.support.threads import one_thread
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region

UNCOVERED = 0.3  # the least score of a zone that nothing hides
_LEARNABLE = 0.5  # and of a whole face that may be learned
_LOPSIDED = 0.35  # between the zones of the two eyes; a wink makes about 0.2
_STRANGE_MOUTH = 0.6  # a lower score in the mouth's zone is an expression not yet learned, or cover
_NEW_EYES = 0.2  # squared distance from the nearest eye prototype
_EXPRESSIVE = 0.25  # shape weight
_OFF_CENTRE = 0.08  # of the teacher's crop
_AUDIT_FRAMES, _HOPEFUL_FRAMES = 90, 15
# Calls are earned frame by frame, from the first rate to the last, and some can be saved up.
_FIRST_RATE, _LAST_RATE, _MOST_CALLS = 0.07, 0.02, 8.0
_BEFORE_EYES, _BEFORE_KEYFRAME = 2, 3  # calls that must be in hand, so that some are left for trouble


class TeacherSchedule:
    """`generosity` scales how often the teacher may be asked."""

    def __init__(self, teacher: FaceTeacher, generosity: float, background: Executor | None) -> None:
        self._background = background
        self._teacher, self._generosity, self._calls = teacher, generosity, _MOST_CALLS
        self._usual_score, self._unaudited, self._unasked = 1.0, 0, 0

    def label(self, student: OnlineLearner, scene: FrameContext, near: State) -> State | None:
        """Ask the teacher, whatever the budget. Returns its idea of the state."""
        region = Region.around_face(mesh_pixels(student.likeness.geometry, near, scene.lens))
        scene.points, scene.taught = self._teacher.label(scene.frame, region), True
        if scene.points is not None:  # the teacher labels badly a face that is far from mid-crop
            better = Region.around_face(scene.points)
            if math.dist(better[:2], region[:2]) > _OFF_CENTRE * region.side:
                scene.points = self._teacher.label(scene.frame, better)
        self._calls = max(self._calls - 1, 0)
        return None if scene.points is None else taught_state(student, scene.points, scene.lens)

    def review(
        self, student: OnlineLearner, scene: FrameContext, fit: Fit, eye_novelty: float, hopeful: bool
    ) -> tuple[Fit, bool]:
        """Check a fit with the teacher if that is due or called for. Also returns whether it was an audit.

        `hopeful` asks for audits more often, as a better base image or another model is being looked for.
        """
        haste = 1.0 if self._background is None else LIVE_HASTE
        rate = self._generosity * (_LAST_RATE + _FIRST_RATE * student.eagerness * haste)
        self._calls, self._unaudited = min(self._calls + rate, _MOST_CALLS), self._unaudited + 1
        self._unasked = 0 if scene.taught else self._unasked + 1
        audit = self._unaudited >= (_HOPEFUL_FRAMES if hopeful else _AUDIT_FRAMES)
        trouble = fit.score < self._usual_score - 0.15 or fit.scores[MOUTH_ZONE] < _STRANGE_MOUTH
        new_eyes = student.next_eyes is None and self._wants_eyes(fit, eye_novelty)
        wanted = (
            (self._calls >= 1 and (audit or (trouble and self._unasked > 2)))
            or (self._calls >= _BEFORE_EYES and new_eyes)
            or (
                self._calls >= _BEFORE_KEYFRAME
                and _is_expressive(student, fit)
                and student.wants(signature(fit.state))
            )
        )
        if wanted and not scene.taught:
            with one_thread():
                taught, self._unasked = self.label(student, scene, fit.state), 0
                fit = fit if taught is None else second_opinion(student, scene, fit, taught)
        self._usual_score += (0.5 if scene.taught else 0.05) * (fit.score - self._usual_score)
        if audit and scene.taught:
            self._unaudited = 0
        if scene.points is not None and (not len(student.eyes.marks) or new_eyes):
            shape = load_face().place(scene.points, scene.lens)[0]
            student.learn_eyes(fit.pyramid, fit.state, shape, self._background)
        return fit, audit and scene.points is not None

    def _wants_eyes(self, fit: Fit, novelty: float) -> bool:
        """With calls to spare, a smaller difference is worth one."""
        spare = max(self._calls - _BEFORE_KEYFRAME, 0) / (_MOST_CALLS - _BEFORE_KEYFRAME)
        if novelty < _NEW_EYES * (1 - 0.75 * spare):
            return False
        return fit.score >= SOUND and not any(covered_eyes(fit)) and degrees_turned(fit.state) < 35


def covered_eyes(fit: Fit) -> list[bool]:
    """Whether the skin around each eye is unlike the model, or far less like it than around the other."""
    right, left = (fit.scores[zone] for zone in AROUND_EYES)
    return [own < FAINT or own < other - _LOPSIDED for own, other in ((right, left), (left, right))]


def is_uncovered(student: OnlineLearner, scene: FrameContext, fit: Fit) -> bool:
    if fit.score < _LEARNABLE or any(score < UNCOVERED for score in fit.scores[UPPER_ZONES]):
        return False
    if any(covered_eyes(fit)) and degrees_turned(fit.state) < 25:
        return False
    if not any(score < UNCOVERED for score in fit.scores[LOWER_ZONES]):
        return True
    # A new expression can match as badly as a hand does. But the teacher sees it, and it has two like halves.
    if (
        scene.points is None
        or audited_difference(student.measures, fit.state.shape, student.neutral.rest) < 0.6
    ):
        return False
    return lower_face_symmetry(student.model, fit.pyramid, fit.state) > 0.55


def collect(student: OnlineLearner, scene: FrameContext, fit: Fit, channels: np.ndarray) -> None:
    """Keep an uncovered frame if it is news. An expression is kept only once the teacher has seen it."""
    if degrees_turned(fit.state) < 35:
        student.observe_rest(scene.seconds, fit.state.shape)
    labelled = scene.points is not None
    strange = labelled and fit.scores[MOUTH_ZONE] < _STRANGE_MOUTH
    if (labelled or not _is_expressive(student, fit)) and (strange or student.wants(signature(fit.state))):
        student.keep(Keyframe.cut(scene.frame, scene.lens, fit.state, channels), at_once=strange)


def _is_expressive(student: OnlineLearner, fit: Fit) -> bool:
    return bool(np.abs(fit.state.shape - student.neutral.rest).max() > _EXPRESSIVE)
