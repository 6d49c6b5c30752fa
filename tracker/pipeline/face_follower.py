"""Following one person's face: fit, ask the teacher when in doubt, say lost rather than guess."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tracker.learning.expressions import channel_names, is_of_brows, name_expression
from tracker.learning.eyes import read_eyes
from tracker.learning.face import MESH_POINTS
from tracker.learning.keyframes import Keyframe, signature
from tracker.learning.layout import AROUND_EYES, LOWER_FACE, face_layout
from tracker.learning.neutral import Neutral
from tracker.learning.profile import Profile
from tracker.learning.student import SEASONED, Student
from tracker.learning.teacher import FaceTeacher, Region
from tracker.lens import Lens
from tracker.pipeline.face_fit import Fit, degrees_between, fit_face, landmark_rays, taught_state
from tracker.pipeline.face_lessons import (
    base_merit,
    better_start,
    first_likeness,
    is_uncovered,
    new_student,
    renew_base,
)
from tracker.pipeline.follower import Reading
from tracker.pipeline.lookout import Lookout
from tracker.prototypes.cells import Evidence
from tracker.prototypes.model import State
from tracker.threads import one_thread

# Scores, which are mean correlations of image and model.
_SURE = 0.75
_KNOWN = 0.55  # enough to know a face again; another person's scores less
_HELD = 0.42  # enough to go on following one without the teacher
_FAINT = 0.25  # with less, the teacher is not believed either: it finds faces behind hands
_SIDE_ON = 40.0  # degrees of turn, beyond which the base image shows too little to judge the teacher
_WHOLE_FACE = 0.45  # the symmetry of a face that is not covered

_AUDIT_FRAMES = 90
_HOPEFUL_FRAMES = 15  # between looks for a better base image, while the base is poor
_GOOD_BASE = 0.6
_NEW_EYES = 0.25  # squared distance from the nearest eye prototype
_MOST_CALLS = 8.0  # that may be saved up; each frame earns from the first rate to the last
_FIRST_RATE, _LAST_RATE = 0.06, 0.02
_WAIT_FOR_RETURN, _WAIT_WITH_COMPANY = 3.0, 10.0  # seconds before another face is taken up
_PROBATION = 5.0  # seconds in which a profile may yet turn out to fit
_PROFILE_STANDING = 60.0  # seconds of evidence that a profile's rest is worth
_MOMENTUM = 0.7

_ALL_POINTS = np.arange(MESH_POINTS)


class FaceFollower:
    pivot = np.array([0.0, 8.0, 8.0])  # the neck, in cm from between the eyes

    def __init__(self, profile: Profile | None, live: bool, generosity: float = 1.0) -> None:
        """`generosity` scales how often the teacher may be asked."""
        layout = face_layout()
        self.channel_names, self.modes = channel_names(), len(layout.flows)
        self.taught = False
        self.notice: str | None = None
        self.student: Student | None = None
        if profile is not None:
            neutral = Neutral(profile.rest, _PROFILE_STANDING)
            self.student = Student(profile.likeness, profile.eyes, neutral, profile.reach, SEASONED)
            _ = profile.eyes.component
        self._spare: Student | None = None  # the one before, who may come back
        self._verdict_due = math.inf  # when to say that the profile is someone else's
        self._teacher, self._lookout = FaceTeacher(), Lookout()
        self._background = ThreadPoolExecutor(1, "protopose-learning") if live else None
        self._evidence, self._landmarks = (
            Evidence.empty(len(layout.spacing)),
            np.array(layout.face.spec["landmarks"]),
        )
        self._generosity, self._calls = generosity, _MOST_CALLS
        self._last: Fit | None = None  # the last that was good, however long ago
        self._tracking = self._company = self._jumped = False
        self._seen_at, self._velocity = -math.inf, np.zeros(3)
        self._usual_score, self._unaudited = 1.0, 0
        self._points: np.ndarray | None = None  # the teacher's, of this frame

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None:
        self.taught, self.notice, self._points, self._jumped = False, None, None, False
        fit = self._continue(frame, lens) if self._tracking else None
        if fit is None and self._lookout.is_time(frame):
            with one_thread():
                fit = self._search(frame, lens, seconds)
            self._jumped = True
        reading = None if fit is None else self._read(fit, lens)
        self._tracking = reading is not None
        if fit is None or reading is None:
            return None
        self._velocity = (
            np.zeros(3) if self._jumped or not self._last else fit.state.position - self._last.state.position
        )
        self._last, self._seen_at = fit, seconds
        self._lookout.found(frame)
        self._learn(frame, lens, seconds, fit, reading)
        return reading

    def close(self) -> None:
        if self._background is not None:
            self._background.shutdown(cancel_futures=True)
        self._teacher.close()

    def _continue(self, frame: np.ndarray, lens: Lens) -> Fit | None:
        assert self.student is not None and self._last is not None
        start = self._last.state.copy()
        start.position[:] += _MOMENTUM * self._velocity
        fit = fit_face(self.student, frame, lens, start, self._evidence, warm=True)
        slipped = fit.score < self._usual_score - 0.15
        if fit.score >= _HELD and not (slipped and (self._calls >= 1 or fit.score < 0.7 * self._last.score)):
            return fit
        self._label(frame, lens, fit.state if fit.score >= _FAINT else self._last.state)
        fit, taught = self._second_opinion(frame, lens, fit)
        if fit.score >= (_KNOWN if fit.score < 0.6 * self._last.score else _HELD):
            return fit
        if (
            taught is None
            or degrees_between(taught, self._last.state) > 25
            or fit.score < 0.5 * self._last.score
        ):
            return None
        on_teacher = fit._replace(state=taught, precision=fit.precision / 25 + np.eye(len(fit.precision)))
        if fit.score < _FAINT and on_teacher.turn < _SIDE_ON:
            return None
        return fit if fit.score >= _FAINT and degrees_between(taught, fit.state) < 10 else on_teacher

    def _label(self, frame: np.ndarray, lens: Lens, state: State) -> None:
        assert self.student is not None
        self._points = self._teacher.label(frame, Region.around_face(_locate(self.student, state, lens)))
        self.taught, self._calls, self._unaudited = True, max(self._calls - 1, 0), 0

    def _second_opinion(self, frame: np.ndarray, lens: Lens, fit: Fit) -> tuple[Fit, State | None]:
        """The better of `fit` and one that starts from the teacher's label; and that start."""
        assert self.student is not None
        taught = None if self._points is None else taught_state(self.student, self._points, lens)
        if taught is None:
            return fit, None
        start = taught.copy()
        if fit.score >= _KNOWN and degrees_between(taught, fit.state) < 8:
            if np.abs(self.student.measures @ (taught.shape - fit.state.shape)).max() < 0.4:
                return fit, taught
            start = fit.state._replace(shape=taught.shape).copy()
        other = fit_face(self.student, frame, lens, start, self._evidence, warm=False)
        return (other if other.score > fit.score else fit), taught

    def _search(self, frame: np.ndarray, lens: Lens, seconds: float) -> Fit | None:
        """Find the person again, or else take up a new one if it is time to."""
        self.taught, searches = True, self._lookout.searches
        last = (
            Region.around_face(_locate(self.student, self._last.state, lens))
            if self._last and self.student
            else None
        )
        small = last is not None and last.side < 0.2 * max(frame.shape)
        regions = self._teacher.find(frame, far=small)
        if not regions and not small and (searches % 8 == 1 or self._lookout.cut):
            regions = self._teacher.find(frame, far=True)
        gone, strangers = seconds - self._seen_at, []
        if last is not None:
            regions.sort(key=lambda region: math.dist(region[:2], last[:2]))
        for region in regions[:3]:
            if (points := self._teacher.label(frame, region)) is None:
                continue
            nearby = (
                last is not None
                and math.dist(region[:2], last[:2]) < 0.5 * last.side
                and 0.7 < region.side / last.side < 1.4
            )
            self._company |= gone < 0.5 and not nearby
            if fit := self._recognise(
                frame,
                lens,
                points,
                _HELD if nearby and gone < 1 and not self._lookout.scene_changed else _KNOWN,
            ):
                return fit
            strangers.append(points)
        if not strangers or not (
            self._lookout.scene_changed or gone > (_WAIT_WITH_COMPANY if self._company else _WAIT_FOR_RETURN)
        ):
            return None
        return self._take_up(frame, lens, seconds, strangers[0])

    def _recognise(self, frame: np.ndarray, lens: Lens, points: np.ndarray, enough: float) -> Fit | None:
        for student in filter(None, (self.student, self._spare)):
            if (start := taught_state(student, points, lens)) is None:
                continue
            fit = fit_face(student, frame, lens, start.copy(), self._evidence, warm=False)
            if (
                fit.score >= (enough if student is self.student else _KNOWN)
                and degrees_between(start, fit.state) < 15
            ):
                if student is self._spare:
                    self.student, self._spare, self._verdict_due = student, self.student, math.inf
                self._points, self._company = points, False
                return fit
        return None

    def _take_up(self, frame: np.ndarray, lens: Lens, seconds: float, rough: np.ndarray) -> Fit | None:
        self._points = self._teacher.label(frame, Region.around_face(rough))
        if self._points is None:
            return None
        if self._last is not None:
            self.notice = "Another face is in view, so it is being learned afresh."
        elif self.student is not None:
            self._verdict_due = seconds + _PROBATION
        if self._spare is None or (self.student and self.student.rounds >= self._spare.rounds):
            self._spare = self.student
        self.student, self._company = new_student(first_likeness(frame, lens, self._points)), False
        return fit_face(
            self.student,
            frame,
            lens,
            self.student.likeness.keyframes[0].state.copy(),
            self._evidence,
            warm=True,
        )

    def _read(self, fit: Fit, lens: Lens) -> Reading | None:
        """Landmarks to the ISPM, and its pose-free weights and the eye components to channels."""
        student, state = self.student, fit.state
        assert student is not None
        geometry = student.likeness.geometry
        rays = landmark_rays(geometry.mesh, geometry.modes, self._landmarks, state)
        view = geometry.ispm.analyse(rays, 1e-7, state[:3])
        if view is None:
            return None
        if not len(student.eyes.marks) and self._points is not None:
            self._learn_eyes(fit, lens)
        weights = view.weights - student.neutral.rest
        shape_channels = student.channel_map.dot(weights)
        if fit.scores[LOWER_FACE] < _FAINT:
            shape_channels *= is_of_brows("channels")
        eyes = read_eyes(student.eyes.component, fit.pyramid, student.eye_frames, state)
        hidden = [
            not (fit.scores[around] >= _FAINT and eyes[eye, 0] == eyes[eye, 0])
            for eye, around in enumerate(AROUND_EYES)
        ]
        if any(hidden):  # an eye that cannot be seen is taken to do as the other does, so it never winks
            eyes[hidden] = 0 if all(hidden) else eyes[hidden.index(False)] * (1, 1, -1, 1, 0)
        self._eye_novelty = max(eyes[0, 4], eyes[1, 4])
        confidence = min(max((fit.score - 0.2) / (_SURE - 0.2), 0.05), 1.0)
        return Reading(
            view.rotation, view.position, fit.precision, weights, name_expression(shape_channels, eyes[:, :4]), confidence,
            lambda: lens.focal * landmark_rays(geometry.mesh, geometry.modes, _ALL_POINTS, state) + lens[1:], self._jumped,
        )  # fmt: skip

    def _learn_eyes(self, fit: Fit, lens: Lens) -> None:
        assert self.student is not None and self._points is not None
        shape = face_layout().face.place(self._points, lens)[0]
        self.student.eyes = self.student.eyes.with_example(
            fit.pyramid, self.student.eye_frames, fit.state, shape
        )
        with one_thread():
            _ = self.student.eyes.component

    def _learn(self, frame: np.ndarray, lens: Lens, seconds: float, fit: Fit, reading: Reading) -> None:
        student = self.student
        assert student is not None
        self._usual_score += (0.5 if self.taught else 0.05) * (fit.score - self._usual_score)
        self._calls = min(
            self._calls + self._generosity * (_LAST_RATE + _FIRST_RATE * student.eagerness), _MOST_CALLS
        )
        self._unaudited += 1
        turn, clean = fit.turn, fit.score >= _KNOWN and is_uncovered(fit)
        if clean and turn < 25:
            student.observe_rest(seconds, fit.state.shape)
        new = clean and student.wants(signature(fit.state))
        new_eyes = clean and turn < 35 and self._eye_novelty > _NEW_EYES
        hopeful = (
            self._unaudited >= _HOPEFUL_FRAMES
            and turn < 15
            and (self._verdict_due < math.inf or base_merit(student) < _GOOD_BASE)
        )
        audit = self._unaudited >= _AUDIT_FRAMES or hopeful
        moving_face = new and np.abs(reading.weights).max() > 0.3
        if (
            not self.taught
            and self._calls >= (1 if new_eyes or audit else 4)
            and (new_eyes or audit or moving_face)
        ):
            self._label(frame, lens, fit.state)
            self._last = fit = self._second_opinion(frame, lens, fit)[0]
        if self._points is not None and new_eyes:
            self._learn_eyes(fit, lens)
        if new:
            student.keep(Keyframe.cut(frame, lens, fit.state, reading.channels))
        student.study(self._background)
        if self._points is not None and audit and turn < 15:
            with one_thread():
                self._reconsider(frame, lens, fit, reading)
        if seconds >= self._verdict_due:
            self.notice, self._verdict_due = (
                "The profile does not match this face, which is being learned afresh.",
                math.inf,
            )

    def _reconsider(self, frame: np.ndarray, lens: Lens, fit: Fit, reading: Reading) -> None:
        """On an audited frontal frame: is this someone known after all, or a better base image?"""
        student, points = self.student, self._points
        assert student is not None and points is not None
        if (
            self._spare is not None
            and self._spare.rounds > student.rounds
            and (known := self._recognise(frame, lens, points, math.inf))
        ):
            self._last = known
        elif student.rounds < SEASONED and (restarted := better_start(student, frame, lens, points, fit)):
            self.student = restarted
            self._last = fit = fit._replace(state=restarted.likeness.keyframes[0].state.copy())
            self._learn_eyes(fit, lens)
        elif fit.score < _SURE and is_uncovered(fit) and np.abs(reading.weights).max() < 0.2:
            renew_base(student, Keyframe.cut(frame, lens, fit.state, reading.channels))


def _locate(student: Student, state: State, lens: Lens) -> np.ndarray:
    geometry = student.likeness.geometry
    return lens.focal * landmark_rays(geometry.mesh, geometry.modes, _ALL_POINTS, state) + lens[1:]
