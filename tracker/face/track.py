"""One person's face from frame to frame: fit, check, read out, learn. `policy` decides."""

import math
from concurrent.futures import Executor

import numpy as np

from tracker.face import policy
from tracker.face.cover import find_cover
from tracker.face.fit import (
    Fit,
    FrameContext,
    fit_by_components,
    fit_by_label,
    mesh_pixels,
    shift_between,
    taught_state,
)
from tracker.face.layout import MOUTH_ZONE
from tracker.face.learning.keyframes import Keyframe, carried_state, degrees_turned, line_of_sight
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.life import Life
from tracker.face.measures import MOUTH
from tracker.face.policy import FitEvidence, Standing, Verdict
from tracker.face.profile import Profile
from tracker.face.readout import read_face
from tracker.face.teacher_schedule import FaceTeacherSchedule
from tracker.face.thresholds import AGREED, BEYOND_DOUBT, FAINT, HELD, NEAR, SAME_PERSON, SOUND
from tracker.geometry.rotations import rotation_vector, turn_by
from tracker.prototypes.model import State, degrees_between
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region
from tracker.tracking.follower import Reading
from tracker.tracking.search_schedule import SearchSchedule
from tracker.tracking.zero import Zero

_MOMENTUM = 0.7  # of the last frame's movement, that the next is expected to repeat
_ZERO_EASING = 0.4, 1.2  # seconds in which reported poses follow a change of zero: at first, and in the end
_TEACHER_PRECISION = np.diag(np.array([0.02, 0.02, 0.01, 0.15, 0.15, 0.6]) ** -2.0)  # radians and cm


class FaceTrack:
    """One person: what is learned of them, and where they are. `curiosity` scales calls to the teacher."""

    def __init__(
        self, learner: OnlineLearner, teacher: FaceTeacher, background: Executor | None, curiosity: float
    ) -> None:
        self.learner, self.life, self.searches = learner, Life(), SearchSchedule()
        self.profile: Profile | None = None  # that they came from
        self.name: str | None = None  # of that profile
        self.number: int | None = None  # from when they were first shown
        self.last: Fit | None = None  # of the frame before, if it was tracked
        self.seen: Reading | None = None  # the latest, however long ago
        self.first_seen, self.seen_at = math.inf, -math.inf
        self.strange = 0  # labels in a row on which the face was unlike theirs all over
        self.reviewed_at = -math.inf  # when the face was last compared with the model of a while ago
        self.drifted = False  # whether the model has learned someone else, in a dissolve
        self._schedule, self._background = FaceTeacherSchedule(teacher, curiosity), background
        self._surprise = NEAR  # cm by which the last few frames were not where they were expected
        self._hidden = [False] * 4  # which components the last frame did not show
        self._turned, self._moved = np.zeros(3), np.zeros(3)  # between the last two frames
        self._zero = Zero()

    @property
    def place(self) -> Region | None:
        """Where they were last seen."""
        return None if self.seen is None else Region.around_face(self.seen.locate())

    def lose(self) -> None:
        self.last, self.strange, self._schedule.denials = None, 0, 0

    def advance(self, context: FrameContext, last: Fit) -> Fit | None:
        """Fit from the last frame's answer, and ask the teacher on this same frame if need be."""
        learner, schedule, predicted = self.learner, self._schedule, last.state.copy()
        turn_by(predicted.rotation, *(_MOMENTUM * self._turned).tolist())
        predicted.position[:] += _MOMENTUM * self._moved
        fit = fit_by_components(learner, context, predicted, self._hidden, self._surprise < NEAR / 2)
        self._surprise += (shift_between(fit.state, predicted) - self._surprise) / 2
        seen = self._evidence(fit, last, predicted)
        if not (doubtful := policy.is_doubtful(seen)):
            learner.clarity = learner.clarity or 1.0
            if not schedule.is_due(learner, fit, context.seconds, self.strange > 0):
                return fit
        label = schedule.ask(
            learner, context, fit.state if fit.score >= FAINT else predicted, not any(self._hidden)
        )
        if doubtful:
            return self._check(context, fit, label, last, predicted)
        if policy.judge_sound(seen._replace(denials=schedule.denials)) is Verdict.LOST:
            return None
        return fit if label is None else self._audit(context, fit, label)

    def _evidence(self, fit: Fit, last: Fit, predicted: State) -> FitEvidence:
        leap, speed = degrees_between(fit.state, predicted), degrees_between(fit.state, last.state)
        return FitEvidence(fit.score, last.score, leap, speed, fit.turn, self._schedule.denials)

    def _audit(self, context: FrameContext, fit: Fit, label: FaceLabel) -> Fit:
        """A sound fit, with as much of the label as can be believed."""
        guided = fit_by_label(self.learner, context, label, fit, 0)
        if degrees_between(taught_state(self.learner, label), guided.state) >= AGREED:
            return fit
        return fit._replace(label=label) if find_cover(self.learner, guided).hidden[MOUTH] else guided

    def _check(
        self, context: FrameContext, fit: Fit, label: FaceLabel | None, last: Fit, predicted: State
    ) -> Fit | None:
        """A doubtful fit, or the teacher's pose in its place, or None if the face is lost."""
        learner, taught = self.learner, None
        if label is not None:
            fit, taught = fit_by_label(learner, context, label, fit), taught_state(learner, label)
            if learner.clarity is None and degrees_between(taught, fit.state) < AGREED:
                # This is the frame after the first, so what differs is noise.
                learner.clarity = max(fit.score, HELD)
                fit = fit_by_label(learner, context, label, fit)
        seen, pixels = self._evidence(fit, last, predicted), mesh_pixels(learner, fit.state, context.lens)
        seen = seen._replace(
            in_view=float(np.mean(((pixels >= 0) & (pixels < context.frame.shape[1::-1])).all(axis=1))),
            cut=seen.sudden and self.searches.is_cut(context.frame, not fit.has_zone_over(BEYOND_DOUBT)),
        )
        if taught is not None:
            seen = seen._replace(
                apart=degrees_between(taught, fit.state),
                taught_leap=degrees_between(taught, predicted),
                taught_turn=degrees_turned(taught),
            )
        verdict = policy.judge(seen)
        if verdict is Verdict.TAUGHT and taught is not None:
            return fit._replace(state=taught, sight=line_of_sight(taught), precision=_TEACHER_PRECISION)
        return fit if verdict is Verdict.FITTED else None

    def conclude(self, context: FrameContext, fit: Fit, last: Fit | None) -> Reading | None:
        """Read the frame and learn from it. `last` is None if it does not follow on from the one before."""
        learner = self.learner
        cover, analysis = find_cover(learner, fit), fit.analysis
        self._hidden = cover.hidden
        if fit.label is not None:
            parts, lens = [] if self.strange else cover.seen, learner.lens(context.lens)
            features = learner.teach_components(fit.label, fit.pyramid, fit.state, lens, parts)
            analysis = learner.components.analyse(features)
            if not cover.hidden[MOUTH]:
                self._schedule.bore_fruit()
        assert analysis is not None
        before = fit.state if last is None else last.state
        self._turned = rotation_vector(fit.state.rotation.dot(before.rotation.T))
        self._moved = fit.state.position - before.position
        standing = policy.standing(fit.turn, cover.anywhere, self.strange + self._schedule.denials > 0)
        reading = read_face(learner, context, fit, analysis, cover, self._turned)
        if reading is None:
            return None
        if not cover.anywhere and standing is not Standing.UNPROVEN:
            self._learn(context, fit, reading.channels)
        easing = min(_ZERO_EASING[0] + learner.log.seconds / 3, _ZERO_EASING[1])
        share = 1.0 if last is None else 1 - math.exp((self.seen_at - context.seconds) / easing)
        self._zero = self._zero.towards(learner.best_zero, share)
        # The filter works in the first axes, which never move.
        rotation, position = learner.zero.undo(reading.rotation, reading.position)
        zoom = learner.zoom - learner.zero.zoom + self._zero.zoom
        if done := learner.study(self._background):
            fit = fit._replace(
                state=carried_state(fit.state, done.change, done.shape_change),
                measures=fit.measures + done.consensus.drift,
            )
        if not cover.anywhere and fit.score >= SAME_PERSON:
            self.life.observe(context.seconds, rotation, position, reading.channels)
        self.searches.found(context.frame)
        self.first_seen, self.seen_at, self.last = min(self.first_seen, context.seconds), context.seconds, fit
        self.seen = reading._replace(
            rotation=rotation,
            position=position,
            confidence=policy.confidence(fit.score, standing),
            jumped=last is None,
            zero=self._zero,
            zoom=zoom,
            person=self.name,
        )
        return self.seen

    def _learn(self, context: FrameContext, fit: Fit, channels: np.ndarray) -> None:
        """From a frame that shows the whole face."""
        learner = self.learner
        learner.observe_rest(context.seconds, fit.measures, fit.turn)
        if fit.label is None or not policy.is_worth_learning(fit.score, fit.turn):
            return
        learner.log_label(fit.label, fit.state, fit.measures, context.seconds)
        unlike = min(fit.score, fit.scores[MOUTH_ZONE]) < SOUND
        if unlike or learner.wants(fit.state):
            keyframe = Keyframe.cut(
                context.frame, learner.lens(context.lens), fit.state, fit.label[1:3], channels, fit.pyramid
            )
            learner.keep(keyframe, at_once=unlike)
