"""Following one person's face from frame to frame: fit, check, read out, learn. Lost rather than guess."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tracker.face.expressions import channel_names
from tracker.face.eyes import NOVELTY, read_eyes
from tracker.face.fit import (
    FAINT,
    HELD,
    SAME_PERSON,
    SOUND,
    Fit,
    FrameContext,
    degrees_between,
    fit_face,
    mesh_pixels,
    second_opinion,
)
from tracker.face.identity import Identity
from tracker.face.layout import face_layout
from tracker.face.learning.keyframes import degrees_turned
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.profile import Profile
from tracker.face.readout import read_face
from tracker.face.teacher_schedule import TeacherSchedule, collect, is_uncovered
from tracker.face.warm_up import warm_up
from tracker.geometry.lens import Lens
from tracker.prototypes.cells import Evidence
from tracker.support.threads import one_thread
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region
from tracker.tracking.follower import Reading
from tracker.tracking.search_schedule import SearchSchedule

_SIDE_ON = 40.0  # degrees of turn, beyond which the base image shows too little to judge the teacher
_SUDDEN = 0.7  # a score under this share of the last frame's means a cut, a hand, or a very quick move
_LEAP = 5.0  # degrees in one frame, which the teacher checks unless the fit is very good
_LEAST_IN_VIEW = 0.65
_MOMENTUM = 0.7
_TEACHER_PRECISION = np.diag(np.array([0.02, 0.02, 0.01, 0.15, 0.15, 0.6]) ** -2.0)  # radians and cm


class FaceFollower:
    pivot = np.array([0.0, 8.0, 8.0])  # the neck, in cm from between the eyes

    def __init__(self, profile: Profile | None, live: bool, generosity: float = 1.0) -> None:
        layout = face_layout()
        warm_up()
        self.channel_names, self.modes = channel_names(), len(layout.flows)
        self.taught = False
        self.notice: str | None = None
        self._teacher, self._searches = FaceTeacher(), SearchSchedule()
        self._background = ThreadPoolExecutor(1, "protopose-learning") if live else None
        self._identity = Identity(self._teacher, profile)
        self._tutor = TeacherSchedule(self._teacher, generosity, self._background)
        self._evidence = Evidence.empty(len(layout.spacing))
        self._last: Fit | None = None  # of the frame before, if it was tracked
        self._seen: Reading | None = None  # the latest, however long ago
        self._lens: Lens | None = None
        self._seen_at, self._velocity = -math.inf, np.zeros(3)

    @property
    def student(self) -> OnlineLearner | None:
        return self._identity.student

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None:
        if lens != self._lens:  # another camera, or the same in another size
            self._lens, self._searches, self._last, self._seen = lens, SearchSchedule(), None, None
        scene, last = FrameContext(frame, lens, seconds, self._evidence), self._last
        fit = self._continue(self.student, scene, last) if self.student and last else None
        jumped = fit is None
        if jumped and self._searches.is_time(frame):
            place = Region.around_face(self._seen.locate()) if self._seen else None
            with one_thread():
                fit = self._identity.search(scene, self._searches, place, seconds - self._seen_at)
        if fit and self.student and fit.score < SOUND and _is_wild(self.student, scene, fit, last):
            fit = None
        self._last, reading = self._conclude(scene, fit, jumped) if fit else (None, None)
        if self._last and reading:
            self._velocity = (
                self._last.state.position - (last if last and not jumped else self._last).state.position
            )
            self._seen, self._seen_at = reading, seconds
            self._searches.found(frame)
            self._identity.announce(scene)
        self.taught, self.notice = scene.taught, scene.notice
        return reading

    def close(self) -> None:
        if self._background is not None:
            self._background.shutdown(cancel_futures=True)
        self._teacher.close()

    def _continue(self, student: OnlineLearner, scene: FrameContext, last: Fit) -> Fit | None:
        """Fit from the last frame's answer; if that fails, from the teacher's on this same frame."""
        start = last.state.copy()
        start.position[:] += _MOMENTUM * self._velocity
        fit = fit_face(student, scene, start)
        leapt = fit.score < SAME_PERSON and degrees_between(fit.state, last.state) > _LEAP
        if fit.score >= max(HELD, _SUDDEN * last.score) and not leapt:
            student.clarity = student.clarity or 1.0
            return fit
        with one_thread():
            taught = self._tutor.label(student, scene, fit.state if fit.score >= FAINT else last.state)
            fit = fit if taught is None else second_opinion(student, scene, fit, taught)
        if student.clarity is None and taught is not None and degrees_between(taught, fit.state) < 10:
            student.clarity = max(fit.score, HELD)  # the base image's own next frame: what differs is noise
            fit = fit_face(student, scene, fit.state)
        if fit.score < _SUDDEN * last.score and self._searches.is_cut(scene.frame, suspected=fit.is_strange):
            return fit if fit.score >= SAME_PERSON else None
        if taught is None:
            return fit if fit.score >= (SAME_PERSON if leapt else SOUND) else None
        if fit.score >= HELD and degrees_between(taught, fit.state) < 12:
            return fit
        side_on = degrees_turned(taught) > _SIDE_ON
        if degrees_between(taught, last.state) > 20 or (
            fit.score < max(FAINT, 0.5 * last.score) and not side_on
        ):
            return None
        if fit.score >= FAINT and degrees_between(taught, fit.state) < 8:
            return fit
        return fit._replace(state=taught, precision=_TEACHER_PRECISION) if side_on else None

    def _conclude(self, scene: FrameContext, fit: Fit, jumped: bool) -> tuple[Fit | None, Reading | None]:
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
        reading = read_face(student, scene.lens, fit, eyes, uncovered)
        if reading is None:
            return None, None
        if uncovered:
            collect(student, scene, fit, reading.channels)
        student.study(self._background)
        return fit, reading._replace(jumped=True) if jumped else reading


def _is_wild(student: OnlineLearner, scene: FrameContext, fit: Fit, last: Fit | None) -> bool:
    """Whether a weak fit has also leapt, or lies largely outside the image. The teacher errs there too."""
    if last and fit.score < _SUDDEN * last.score and degrees_between(fit.state, last.state) > 3 * _LEAP:
        return True
    pixels = mesh_pixels(student.likeness.geometry, fit.state, scene.lens)
    return bool(np.mean(((pixels >= 0) & (pixels < scene.frame.shape[1::-1])).all(axis=1)) < _LEAST_IN_VIEW)
