"""Following one person's face from frame to frame: fit, check, read out, learn. Lost rather than guess."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from tracker.learning.expressions import channel_names, is_of_brows, name_expression
from tracker.learning.eyes import NOVELTY, read_eyes
from tracker.learning.keyframes import degrees_turned
from tracker.learning.layout import AROUND_EYES, MOUTH_ZONE, face_layout
from tracker.learning.profile import Profile
from tracker.learning.student import Student
from tracker.learning.teacher import FaceTeacher, Region
from tracker.lens import Lens
from tracker.pipeline.face_fit import (
    FAINT,
    HELD,
    SAME_PERSON,
    SOUND,
    Fit,
    Scene,
    degrees_between,
    fit_face,
    mesh_pixels,
    mesh_rays,
    second_opinion,
)
from tracker.pipeline.face_identity import Identity
from tracker.pipeline.face_rehearsal import rehearse
from tracker.pipeline.face_tutor import Tutor, collect, is_uncovered
from tracker.pipeline.follower import Reading
from tracker.pipeline.lookout import Lookout
from tracker.prototypes.cells import Evidence
from tracker.threads import one_thread

_SIDE_ON = 40.0  # degrees of turn, beyond which the base image shows too little to judge the teacher
_SUDDEN = 0.7  # a score under this share of the last frame's means a cut, a hand, or a very quick move
_UNBLURRED = 0.3  # cm a frame
_MOMENTUM = 0.7
_TEACHER_PRECISION = np.diag(np.array([0.02, 0.02, 0.01, 0.15, 0.15, 0.6]) ** -2.0)  # radians and cm
_OTHER_EYE = np.array([1, 1, -1, 1, 0])  # what one eye's reading says of the other's


class FaceFollower:
    pivot = np.array([0.0, 8.0, 8.0])  # the neck, in cm from between the eyes

    def __init__(self, profile: Profile | None, live: bool, generosity: float = 1.0) -> None:
        layout = face_layout()
        rehearse()
        self.channel_names, self.modes = channel_names(), len(layout.flows)
        self.taught = False
        self.notice: str | None = None
        self._teacher, self._lookout = FaceTeacher(), Lookout()
        self._identity, self._tutor = Identity(self._teacher, profile), Tutor(self._teacher, generosity)
        self._background = ThreadPoolExecutor(1, "protopose-learning") if live else None
        self._evidence = Evidence.empty(len(layout.spacing))
        self._landmarks = np.array(layout.face.spec["landmarks"])
        self._last: Fit | None = None  # of the frame before, if it was tracked
        self._seen: Reading | None = None  # the latest, however long ago
        self._lens: Lens | None = None
        self._seen_at, self._velocity = -math.inf, np.zeros(3)

    @property
    def student(self) -> Student | None:
        return self._identity.student

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None:
        if lens != self._lens:  # another camera, or the same in another size
            self._lens, self._lookout, self._last, self._seen = lens, Lookout(), None, None
        scene, last = Scene(frame, lens, seconds, self._evidence), self._last
        fit = self._continue(self.student, scene, last) if self.student and last else None
        jumped = fit is None
        if jumped and self._lookout.is_time(frame):
            place = Region.around_face(self._seen.locate()) if self._seen else None
            with one_thread():
                fit = self._identity.search(scene, self._lookout, place, seconds - self._seen_at)
        self._last, reading = self._conclude(scene, fit, jumped) if fit else (None, None)
        if self._last and reading:
            self._velocity = (
                self._last.state.position - (last if last and not jumped else self._last).state.position
            )
            self._seen, self._seen_at = reading, seconds
            self._lookout.found(frame)
            self._identity.announce(scene)
        self.taught, self.notice = scene.taught, scene.notice
        return reading

    def close(self) -> None:
        if self._background is not None:
            self._background.shutdown(cancel_futures=True)
        self._teacher.close()

    def _continue(self, student: Student, scene: Scene, last: Fit) -> Fit | None:
        """Fit from the last frame's answer; if that fails, from the teacher's on this same frame."""
        start = last.state.copy()
        start.position[:] += _MOMENTUM * self._velocity
        fit = fit_face(student, scene, start, warm=True)
        if fit.score >= max(HELD, _SUDDEN * last.score):
            return fit
        with one_thread():
            taught = self._tutor.label(student, scene, fit.state if fit.score >= FAINT else last.state)
            fit = fit if taught is None else second_opinion(student, scene, fit, taught)
        if fit.score < _SUDDEN * last.score:
            if self._lookout.is_cut(scene.frame):
                return fit if fit.score >= SAME_PERSON else None
            if fit.is_strange and np.abs(self._velocity).max() < _UNBLURRED:
                return None
        if taught is None:
            return fit if fit.score >= SOUND else None
        if fit.score >= HELD and degrees_between(taught, fit.state) < 15:
            return fit
        side_on = degrees_turned(taught) > _SIDE_ON
        if degrees_between(taught, last.state) > 20 or (
            fit.score < max(FAINT, 0.5 * last.score) and not side_on
        ):
            return None
        if fit.score >= FAINT and degrees_between(taught, fit.state) < 8:
            return fit
        return fit._replace(state=taught, precision=_TEACHER_PRECISION) if side_on else None

    def _conclude(self, scene: Scene, fit: Fit, jumped: bool) -> tuple[Fit | None, Reading | None]:
        student = self.student
        assert student is not None
        eyes = read_eyes(student.eyes.component, fit.pyramid, student.eye_frames, fit.state)
        novelty = max(eyes[0, NOVELTY], eyes[1, NOVELTY])
        fit, audited = self._tutor.review(student, scene, fit, novelty, self._identity.is_hopeful(fit))
        uncovered = is_uncovered(student, scene, fit)
        if audited:
            with one_thread():
                fit = self._identity.reconsider(scene, fit, uncovered)
            if self.student is not student:
                return self._conclude(scene, fit, True)
        if scene.taught:
            eyes = read_eyes(student.eyes.component, fit.pyramid, student.eye_frames, fit.state)
        reading = self._read(student, scene.lens, fit, eyes, uncovered)
        if reading is None:
            return None, None
        if uncovered:
            collect(student, scene, fit, reading.channels)
        student.study(self._background)
        return fit, reading._replace(jumped=True) if jumped else reading

    def _read(
        self, student: Student, lens: Lens, fit: Fit, eyes: np.ndarray, uncovered: bool
    ) -> Reading | None:
        """Landmarks to the ISPM; its pose-free weights, and the eye components, to channels."""
        geometry, state = student.likeness.geometry, fit.state
        view = geometry.ispm.analyse(
            mesh_rays(geometry.mesh, geometry.modes, self._landmarks, state), 1e-7, state[:3]
        )
        if view is None:
            return None
        weights = view.weights - student.neutral.rest
        shape_channels = student.channel_map.dot(weights)
        if not uncovered and fit.scores[MOUTH_ZONE] < HELD:
            shape_channels *= is_of_brows("channels")
        hidden = [
            math.isnan(eyes[eye, 0]) or not fit.scores[zone] >= FAINT for eye, zone in enumerate(AROUND_EYES)
        ]
        if any(hidden):  # an eye that cannot be seen is taken to do as the other does, so it never winks
            eyes[hidden] = 0 if all(hidden) else eyes[hidden.index(False)] * _OTHER_EYE
        channels = name_expression(shape_channels, eyes[:, :NOVELTY])
        confidence = min(max((fit.score - 0.2) / (SAME_PERSON - 0.2), 0.05), 1.0 if uncovered else 0.7)
        locate = partial(mesh_pixels, geometry, state, lens)
        return Reading(view.rotation, view.position, fit.precision, weights, channels, confidence, locate)
