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
from tracker.face.learning.keyframes import Keyframe, carried_state, degrees_turned
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.life import Life
from tracker.face.measures import MOUTH
from tracker.face.policy import FitEvidence, Verdict
from tracker.face.precedence import BEYOND_DOUBT
from tracker.face.profile import Profile
from tracker.face.readout import read_face
from tracker.geometry.rotations import rotation_vector, turn_by
from tracker.prototypes.model import State, degrees_between
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region
from tracker.tracking.follower import Reading
from tracker.tracking.search_schedule import SearchSchedule
from tracker.tracking.zero import Zero

_MOMENTUM = 0.7  # of the last frame's movement, that the next is expected to repeat
_OFF_CENTRE = 0.08  # of the teacher's crop; it labels badly a face that is further from the middle
_CALM = 0.04  # cm from the expected place
_DITHER = 0.008  # of the crop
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
        self._teacher, self._background, self._curiosity = teacher, background, curiosity
        self._surprise = _CALM  # cm by which the last few frames were not where they were expected
        self._hidden = [False] * 4  # which components the last frame did not show
        self._denials = 0  # calls in a row on which the teacher saw no face where the fit saw a whole one
        self._asked_at, self._fruitless = -math.inf, False
        self._turned, self._moved = np.zeros(3), np.zeros(3)  # between the last two frames
        self._zero, self._random = Zero(), np.random.default_rng(0)

    @property
    def place(self) -> Region | None:
        """Where they were last seen."""
        return None if self.seen is None else Region.around_face(self.seen.locate())

    def lose(self) -> None:
        self.last, self.strange, self._denials = None, 0, 0

    def advance(self, context: FrameContext, last: Fit) -> Fit | None:
        """Fit from the last frame's answer, and ask the teacher on this same frame if need be."""
        learner = self.learner
        predicted = last.state.copy()
        turn_by(predicted.rotation, *(_MOMENTUM * self._turned).tolist())
        predicted.position[:] += _MOMENTUM * self._moved
        fit = fit_by_components(learner, context, predicted, self._hidden, self._surprise < _CALM)
        self._surprise += (shift_between(fit.state, predicted) - self._surprise) / 2
        leap, speed = (degrees_between(fit.state, start) for start in (predicted, last.state))
        doubtful = policy.is_doubtful(fit.score, last.score, leap, speed)
        doubtful |= self._denials > 0 and fit.score < policy.SAME_PERSON
        if not doubtful:
            learner.clarity = learner.clarity or 1.0
            if not self._wants_label(context, fit):
                return fit
        label = self._ask(context, fit.state if fit.score >= policy.FAINT else predicted)
        guided = fit if label is None else fit_by_label(learner, context, label, fit, int(doubtful))
        taught = None if label is None else taught_state(learner, label)
        apart = None if taught is None else degrees_between(taught, guided.state)
        if not doubtful:
            if apart is None or apart >= policy.AGREED:
                return None if self._denials >= policy.DENIALS else fit
            return fit._replace(label=label) if find_cover(learner, guided).hidden[MOUTH] else guided
        if learner.clarity is None and label is not None and apart is not None and apart < policy.AGREED:
            # This is the frame after the first, so what differs is noise.
            learner.clarity = max(guided.score, policy.HELD)
            guided = fit_by_label(learner, context, label, guided)
        return self._judge(context, guided, last, predicted, taught)

    def _wants_label(self, context: FrameContext, fit: Fit) -> bool:
        learner = self.learner
        assert fit.analysis is not None
        cover, novelties = find_cover(learner, fit), learner.components.novelty(fit.analysis)
        # Only the teacher can tell a new expression from a hand over the mouth.
        novelty = (
            math.inf if cover.hidden[MOUTH] else max((novelties[part] for part in cover.seen), default=0.0)
        )
        if self.strange or self._denials or (not cover.anywhere and learner.wants_view(fit.state)):
            novelty = math.inf
        since = (context.seconds - self._asked_at) * self._curiosity
        return policy.wants_label(novelty * self._curiosity, since, self._fruitless, learner.log.seconds)

    def _ask(self, context: FrameContext, near: State) -> FaceLabel | None:
        learner = self.learner
        region = Region.around_face(mesh_pixels(learner, near, context.lens))
        # A label errs by half a degree with the crop's place among the pixels, so no two crops are the same.
        x, y = _DITHER * region.side * self._random.uniform(-1, 1, 2)
        region = region._replace(x=region.x + x, y=region.y + y)
        context.taught, self._asked_at, self._fruitless = True, context.seconds, True
        points = self._teacher.label(context.frame, region)
        self._denials = self._denials + 1 if points is None and not any(self._hidden) else 0
        if points is not None:
            better = Region.around_face(points)
            if math.dist(better[:2], region[:2]) > _OFF_CENTRE * region.side:
                points = self._teacher.label(context.frame, better)
        return None if points is None else FaceLabel.of(points, learner.lens(context.lens))

    def _judge(
        self,
        context: FrameContext,
        fit: Fit,
        last: Fit,
        predicted: State,
        taught: State | None,
    ) -> Fit | None:
        pixels, sudden = (
            mesh_pixels(self.learner, fit.state, context.lens),
            fit.score < policy.SUDDEN * last.score,
        )
        seen = FitEvidence(
            fit.score,
            last.score,
            degrees_between(fit.state, predicted),
            float(np.mean(((pixels >= 0) & (pixels < context.frame.shape[1::-1])).all(axis=1))),
            sudden and self.searches.is_cut(context.frame, suspected=not fit.has_zone_over(BEYOND_DOUBT)),
        )
        if taught is not None:
            seen = seen._replace(
                apart=degrees_between(taught, fit.state),
                taught_leap=degrees_between(taught, predicted),
                taught_turn=degrees_turned(taught),
            )
        verdict = policy.judge(seen)
        if verdict is Verdict.TAUGHT and taught is not None:
            return fit._replace(state=taught, precision=_TEACHER_PRECISION)
        return fit if verdict is Verdict.FITTED else None

    def conclude(self, context: FrameContext, fit: Fit, last: Fit | None) -> Reading | None:
        """Read the frame and learn from it. `last` is None if it does not follow on from the one before."""
        learner = self.learner
        lens, cover, analysis = learner.lens(context.lens), find_cover(learner, fit), fit.analysis
        self._hidden = cover.hidden
        if fit.label is not None:
            parts = [] if self.strange else cover.seen
            features = learner.teach_components(fit.label, fit.pyramid, fit.state, lens, parts)
            analysis, self._fruitless = learner.components.analyse(features), cover.hidden[MOUTH]
        assert analysis is not None
        before = fit.state if last is None else last.state
        self._turned = rotation_vector(fit.state.rotation.dot(before.rotation.T))
        self._moved = fit.state.position - before.position
        reading = read_face(learner, context, fit, analysis, cover, self._turned)
        if reading is None:
            return None
        if not cover.anywhere and not self.strange:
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
        if not cover.anywhere and fit.score >= policy.SAME_PERSON:
            self.life.observe(context.seconds, rotation, position, reading.channels)
        self.searches.found(context.frame)
        self.first_seen, self.seen_at, self.last = min(self.first_seen, context.seconds), context.seconds, fit
        self.seen = reading._replace(
            rotation=rotation,
            position=position,
            confidence=min(reading.confidence, policy.UNPROVEN if self._denials or self.strange else 1.0),
            jumped=last is None,
            zero=self._zero,
            zoom=zoom,
            person=self.name,
        )
        return self.seen

    def _learn(self, context: FrameContext, fit: Fit, channels: np.ndarray) -> None:
        """From a frame that shows the whole face."""
        learner = self.learner
        learner.observe_rest(context.seconds, fit.measures, degrees_turned(fit.state))
        if fit.label is None or fit.score < policy.HELD:
            return
        learner.log_label(fit.label, fit.state, fit.measures, context.seconds)
        unlike = min(fit.score, fit.scores[MOUTH_ZONE]) < policy.SOUND
        if unlike or learner.wants(fit.state):
            keyframe = Keyframe.cut(
                context.frame, learner.lens(context.lens), fit.state, fit.label[1:3], channels, fit.pyramid
            )
            learner.keep(keyframe, at_once=unlike)
