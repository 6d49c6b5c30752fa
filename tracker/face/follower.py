"""Following one person's face from frame to frame: fit, check, read out, learn. `policy` decides."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tracker.face import policy
from tracker.face.channels import channel_names
from tracker.face.cover import find_cover
from tracker.face.fit import Fit, FrameContext, fit_by_components, fit_by_label, mesh_pixels, taught_state
from tracker.face.identity import Identity
from tracker.face.layout import MOUTH_ZONE, face_layout
from tracker.face.learning.keyframes import Keyframe, carried_state, degrees_turned
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.measures import MOUTH
from tracker.face.policy import FitEvidence, Verdict
from tracker.face.profile import Profile
from tracker.face.readout import read_face
from tracker.face.warm_up import warm_up
from tracker.geometry.lens import Lens
from tracker.geometry.rotations import small_turn, turn_by
from tracker.prototypes.cells import Evidence
from tracker.prototypes.model import State, degrees_between
from tracker.support.threads import one_thread
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region
from tracker.tracking.follower import Reading
from tracker.tracking.search_schedule import SearchSchedule
from tracker.tracking.zero import Zero

_MOMENTUM = 0.7  # of the last frame's movement, that the next is expected to repeat
_OFF_CENTRE = 0.08  # of the teacher's crop; it labels badly a face that is further from the middle
_DITHER = 0.008  # of the crop
_ZERO_EASING = 0.8  # seconds in which reported poses follow a change of zero, once a face is known
_TEACHER_PRECISION = np.diag(np.array([0.02, 0.02, 0.01, 0.15, 0.15, 0.6]) ** -2.0)  # radians and cm


class FaceFollower:
    """The Follower of faces. `curiosity` scales how readily the teacher is asked."""

    pivot = np.array([0.0, 8.0, 8.0])  # the neck, in cm from between the eyes

    def __init__(self, profile: Profile | None, live: bool, lens_known: bool, curiosity: float = 1.0) -> None:
        layout = face_layout()
        warm_up()
        self.channel_names = channel_names()
        self.taught = False
        self.notice: str | None = None
        self._teacher, self._searches, self._curiosity = FaceTeacher(), SearchSchedule(), curiosity
        self._background = ThreadPoolExecutor(1, "protopose-learning") if live else None
        self._identity = Identity(self._teacher, profile, lens_known)
        self._evidence = Evidence.empty(len(layout.spacing))
        self._last: Fit | None = None  # of the frame before, if it was tracked
        self._seen: Reading | None = None  # the latest, however long ago
        self._lens: Lens | None = None
        self._seen_at = self._asked_at = -math.inf
        self._hidden = [False] * 4  # which components the last frame did not show
        self._random = np.random.default_rng(0)
        self._fruitless, self._movement, self._zero = False, np.zeros(6), Zero()

    @property
    def learner(self) -> OnlineLearner | None:
        return self._identity.learner

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None:
        if lens != self._lens:  # another camera, or the same in another size
            self._lens, self._searches, self._last, self._seen = lens, SearchSchedule(), None, None
        context, last, learner = FrameContext(frame, lens, seconds, self._evidence), self._last, self.learner
        fit = self._continue(learner, context, last) if learner and last else None
        if fit is None and self._searches.is_time(frame):
            place, last = Region.around_face(self._seen.locate()) if self._seen else None, None
            with one_thread():
                fit = self._identity.search(context, self._searches, place, seconds - self._seen_at)
        elif fit is not None and fit.label is not None:
            fit = self._identity.reconsider(context, fit)
        self._last = None
        reading = self._conclude(context, fit, last if self.learner is learner else None) if fit else None
        if reading:
            self._seen, self._seen_at = reading, seconds
            self._searches.found(frame)
            self._identity.announce(context)
        self.taught, self.notice = context.taught, context.notice
        return reading

    def declare_rest(self) -> bool:
        """Take the last frame's expression as the resting face, if it showed one."""
        if self.learner is None or self._last is None:
            return False
        self.learner.rest.declare(self._last.measures)
        return True

    def close(self) -> None:
        if self._background is not None:
            self._background.shutdown(cancel_futures=True)
        self._teacher.close()

    def _continue(self, learner: OnlineLearner, context: FrameContext, last: Fit) -> Fit | None:
        """Fit from the last frame's answer, and ask the teacher on this same frame if need be."""
        predicted = last.state.copy()
        turn_by(predicted.rotation, *(_MOMENTUM * self._movement[:3]))
        predicted.position[:] += _MOMENTUM * self._movement[3:]
        fit = fit_by_components(learner, context, predicted.copy(), self._hidden)
        leap, speed = (degrees_between(fit.state, start) for start in (predicted, last.state))
        doubtful = policy.is_doubtful(fit.score, last.score, leap, speed)
        if not doubtful:
            learner.clarity = learner.clarity or 1.0
            if not self._wants_label(learner, context, fit):
                return fit
        with one_thread():
            label = self._ask(learner, context, fit.state if fit.score >= policy.FAINT else predicted)
            guided = fit if label is None else fit_by_label(learner, context, label, fit)
        taught = None if label is None else taught_state(learner, label)
        apart = None if taught is None else degrees_between(taught, guided.state)
        if not doubtful:
            if apart is None or apart >= policy.AGREED:
                return fit
            return fit._replace(label=label) if find_cover(learner, guided).hidden[MOUTH] else guided
        if learner.clarity is None and label is not None and apart is not None and apart < policy.AGREED:
            learner.clarity = max(
                guided.score, policy.HELD
            )  # the frame after the first: what differs is noise
            guided = fit_by_label(learner, context, label, guided)
        return self._judge(learner, context, guided, last, predicted, taught)

    def _wants_label(self, learner: OnlineLearner, context: FrameContext, fit: Fit) -> bool:
        assert fit.analysis is not None
        cover, novelties = find_cover(learner, fit), learner.components.novelty(fit.analysis)
        # Only the teacher can tell a new expression from a hand over the mouth.
        novelty = (
            math.inf if cover.hidden[MOUTH] else max((novelties[part] for part in cover.seen), default=0.0)
        )
        if not cover.anywhere and learner.wants(fit.state):
            novelty = math.inf
        since = (context.seconds - self._asked_at) * self._curiosity
        return policy.wants_label(novelty * self._curiosity, since, self._fruitless, learner.log.seconds)

    def _ask(self, learner: OnlineLearner, context: FrameContext, near: State) -> FaceLabel | None:
        region = Region.around_face(mesh_pixels(learner, near, context.lens))
        # A label errs by half a degree with the crop's place among the pixels, so no two crops are the same.
        x, y = _DITHER * region.side * self._random.uniform(-1, 1, 2)
        region = region._replace(x=region.x + x, y=region.y + y)
        context.taught, self._asked_at, self._fruitless = True, context.seconds, True
        points = self._teacher.label(context.frame, region)
        if points is not None:
            better = Region.around_face(points)
            if math.dist(better[:2], region[:2]) > _OFF_CENTRE * region.side:
                points = self._teacher.label(context.frame, better)
        return None if points is None else FaceLabel.of(points, learner.lens(context.lens))

    def _judge(
        self,
        learner: OnlineLearner,
        context: FrameContext,
        fit: Fit,
        last: Fit,
        predicted: State,
        taught: State | None,
    ) -> Fit | None:
        pixels, sudden = mesh_pixels(learner, fit.state, context.lens), fit.score < policy.SUDDEN * last.score
        seen = FitEvidence(
            fit.score,
            last.score,
            degrees_between(fit.state, predicted),
            float(np.mean(((pixels >= 0) & (pixels < context.frame.shape[1::-1])).all(axis=1))),
            sudden and self._searches.is_cut(context.frame, suspected=fit.is_strange),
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

    def _conclude(self, context: FrameContext, fit: Fit, last: Fit | None) -> Reading | None:
        """Read the frame and learn from it. `last` is None if it does not follow on from the one before."""
        learner = self.learner
        assert learner is not None
        lens, cover, analysis = learner.lens(context.lens), find_cover(learner, fit), fit.analysis
        self._hidden = cover.hidden
        if fit.label is not None:
            features = learner.teach_components(fit.label, fit.pyramid, fit.state, lens, cover.seen)
            analysis, self._fruitless = learner.components.analyse(features), cover.hidden[MOUTH]
        assert analysis is not None
        before = fit.state if last is None else last.state
        self._movement = np.append(
            small_turn(fit.state.rotation, before.rotation), fit.state.position - before.position
        )
        reading = read_face(learner, context, fit, analysis, cover, self._movement[:3])
        if reading is None:
            return None
        if not cover.anywhere:
            self._learn(learner, context, fit, reading.channels)
        easing = min(learner.log.seconds / 8 + 1e-3, _ZERO_EASING)
        share = 1.0 if last is None else 1 - math.exp((self._seen_at - context.seconds) / easing)
        self._zero = self._zero.towards(learner.best_zero, share)
        # The filter works in the first axes, which never move.
        rotation, position = learner.zero.undo(reading.rotation, reading.position)
        zoom = learner.zoom - learner.zero.zoom + self._zero.zoom
        if done := learner.study(self._background):
            fit = fit._replace(
                state=carried_state(fit.state, done.change, done.shape_change),
                measures=fit.measures + done.consensus.drift,
            )
        self._last = fit
        return reading._replace(
            rotation=rotation, position=position, jumped=last is None, zero=self._zero, zoom=zoom
        )

    def _learn(self, learner: OnlineLearner, context: FrameContext, fit: Fit, channels: np.ndarray) -> None:
        """From a frame that shows the whole face."""
        learner.rest.observe(context.seconds, fit.measures, degrees_turned(fit.state))
        if fit.label is None or fit.score < policy.HELD:
            return
        learner.log_label(fit.label, fit.state, fit.measures, context.seconds)
        unlike = min(fit.score, fit.scores[MOUTH_ZONE]) < policy.SOUND
        if unlike or learner.wants(fit.state):
            keyframe = Keyframe.cut(
                context.frame, learner.lens(context.lens), fit.state, fit.label[1:3], channels
            )
            learner.keep(keyframe, at_once=unlike)
