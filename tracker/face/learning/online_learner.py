"""Learning one person while they are tracked: what to keep, and when there is time to study it."""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np

from tracker.face.channels import channel_names, signatures
from tracker.face.components import Components
from tracker.face.eyes import EyeReader, looks_of
from tracker.face.layout import new_state
from tracker.face.learning.keyframes import MOST_KEYFRAMES, Keyframe, Sight, signature, thinned, view_point
from tracker.face.learning.labels import FaceLabel, LabelLog, at_rest
from tracker.face.learning.perspective import PerspectivePrior
from tracker.face.learning.refinement import Round, improve
from tracker.face.learning.user_model import Geometry, UserModel, symmetry, with_texture_of
from tracker.face.measures import face_measures
from tracker.face.pose_noise import PoseNoise
from tracker.face.rest import RestingFace
from tracker.face.template import load_face
from tracker.geometry.lens import Lens
from tracker.prototypes.model import Model, State
from tracker.prototypes.pyramid import Pyramid
from tracker.tracking.zero import Zero

_MOST_WAITING = 12
_ROOMY = 30  # keyframes
# Learning is paid for in frames seen, never by the clock, so that a file gives the same rows twice.
# A round costs `_ROUND_COST` and 1 for each keyframe. Each frame earns from the first rate to the last.
_ROUND_COST = 24
_FIRST_RATE, _LAST_RATE, _RATE_DECAY = 4.0, 0.15, 0.9
_SETTLING = 2  # rounds that follow a new keyframe, until the learner is seasoned
_MORE_LABELS = 2.5  # a round is also due when the labels' time has grown by this factor
_LIVE_HASTE = 0.5  # a live run is long, and shares the computer
_LABEL_SECONDS = 0.1, 0.4  # that one label stands for: the time since the last, within these limits
_EARLIER = 3.0  # seconds; longer than a dissolve
SEASONED = 20  # rounds with new keyframes, from which learning goes at its last rate


class OnlineLearner:
    """All that is known of one person, and the schedule on which more is learned.

    `zoom` is the log of the focal length that is in use, over the one that the frames come with. `zero` is
    all that learning has changed since the start.
    """

    def __init__(self, user: UserModel, rest: RestingFace, rounds: int = 0) -> None:
        self.rest, self.rounds, self.zero, self.zoom = rest, rounds, Zero(), 0.0
        self.best_zero = self.zero  # with what the labels have shown since the last round
        self.components, self.eyes, self.log = Components(user.geometry.mesh), EyeReader(), LabelLog()
        self.amounts = np.zeros(len(signatures().names))  # the last frame's expression
        self.gains = np.ones(len(channel_names()))  # for a user whose movements are small
        self.clarity: float | None = None  # the best score that noise allows
        self.pose_noise = PoseNoise()
        self.perspective: PerspectivePrior | None = None  # if the lens is being estimated
        self.waiting: list[Keyframe] = []
        self._credit, self._due, self._studied_seconds = 0.0, 0, 0.0
        self._labelled_at = math.nan
        self._studying: Future[Round] | None = None
        self._earlier = deque(
            [(-math.inf, user.plain, self.zero)]
        )  # mean textures: since when, and their axes
        self.symmetry = -1.0  # the most that any model has had: a low one was made from a covered face
        self._use(user)

    @classmethod
    def from_points(
        cls, frame: np.ndarray, given: Lens, points: np.ndarray, lens_known: bool
    ) -> "OnlineLearner":
        """What one frame teaches, from the teacher's `points`."""
        perspective = None if lens_known else PerspectivePrior(load_face().place(points, given)[2][2])
        zoom = 0.0 if perspective is None else perspective.zoom
        label = FaceLabel.of(points, given.zoomed(zoom))
        rest = RestingFace(label.measures)
        weights = face_measures().to_modes @ (label.measures - rest.measures)
        state = new_state(label.rotation, label.position, weights)
        first = Keyframe.cut(frame, given.zoomed(zoom), state, label[1:3], np.zeros(len(channel_names())))
        learner = cls(
            UserModel.of((first,), Geometry.taught(at_rest(label.shape, rest.measures), state)), rest
        )
        learner.perspective, learner.zoom = perspective, zoom
        return learner

    def lens(self, given: Lens) -> Lens:
        return given.zoomed(self.zoom)

    def _use(self, user: UserModel) -> None:
        self.user, self.model = user, user.model._replace(rest=np.zeros(len(user.model.rest)))
        self.symmetry = max(self.symmetry, symmetry(user.plain.base))
        self._centre_prior()
        self.components.place(user.geometry.mesh)
        self._know(np.array([signature(each.state) for each in (*user.keyframes, *self.waiting)]))

    def earlier(self, state: State) -> tuple[Model, State]:
        """The plain model as it was some seconds before the last label, and this state in its axes."""
        self._forget_earliest()
        _, model, zero = self._earlier[0]
        zero = zero._replace(zoom=self.zero.zoom)  # the frame is seen through the present lens
        rotation, position = zero.apply(*self.zero.undo(state.rotation, state.position))
        return model, State(rotation, position, state.shape, state.texture[..., :0]).copy()

    def _forget_earliest(self) -> None:
        while len(self._earlier) > 1 and self._earlier[1][0] < self._labelled_at - _EARLIER:
            self._earlier.popleft()

    def observe_rest(self, seconds: float, measures: np.ndarray, turn: float) -> None:
        self.rest.observe(seconds, measures, turn)
        self._centre_prior()

    def declare_rest(self, measures: np.ndarray) -> None:
        self.rest.declare(measures)
        self._centre_prior()

    def _centre_prior(self) -> None:
        """Rest may have moved since the mesh was made."""
        self.model.rest[:] = face_measures().to_modes.dot(self.rest.measures - self.user.geometry.measures)

    def component_labels(self, label: FaceLabel, state: State, lens: Lens) -> list[np.ndarray]:
        shape = label.shape_in(state, lens)
        irises, camera = shape[load_face().spec["eyes"]["iris"]], -state.position @ state.rotation
        return self.components.labels_of(
            label.measures, shape, looks_of(irises, camera, self.user.geometry.mesh)
        )

    def teach_components(
        self, label: FaceLabel, pyramid: Pyramid, state: State, lens: Lens, parts: Sequence[int]
    ) -> list[np.ndarray]:
        """Give these components the frame as a prototype. Returns the features of all."""
        features = self.components.describe(pyramid, state)
        self.components.learn(features, self.component_labels(label, state, lens), parts)
        return features

    def log_label(self, label: FaceLabel, state: State, fitted: np.ndarray, seconds: float) -> None:
        """Count a label of the whole face, beside the state and measures that were fitted."""
        since, self._labelled_at = seconds - self._labelled_at, seconds
        since = min(max(since, _LABEL_SECONDS[0]), _LABEL_SECONDS[1]) if since > 0 else _LABEL_SECONDS[0]
        self.log.add(label, state, fitted, self.rest.target, since)
        self.best_zero = self.zero.then(self.log.offset(self.rest.target))
        if self.perspective is not None:
            self.perspective.observe(label.position[2] / math.exp(self.zoom), since)

    def wants(self, state: State) -> bool:
        """Whether a frame would be news as a keyframe."""
        return self._is_news(np.linalg.norm(self._known - signature(state), axis=1).min())

    def wants_view(self, sight: Sight) -> bool:
        """Whether no keyframe shows the head from about this side."""
        here = view_point(sight)
        return self._is_news(min([abs(view - here) for view in self._views]))

    def _is_news(self, apart: float) -> bool:
        # The fuller the store, the further apart its keyframes, so that a full one is left in peace.
        return len(self.waiting) < _MOST_WAITING and apart**2 > 1 + (len(self._known) / _ROOMY) ** 2

    def _know(self, points: np.ndarray) -> None:
        self._known, self._views = points, [complex(*view) for view in points[:, :2].tolist()]

    def keep(self, keyframe: Keyframe, at_once: bool) -> None:
        """Put a keyframe by for the next round. `at_once` tracks with its texture until then."""
        if len(self.waiting) < _MOST_WAITING:
            self.waiting.append(keyframe)
            self._know(np.vstack([self._known, signature(keyframe.state)]))
        if at_once:
            self.model = with_texture_of(self.model, keyframe)

    def study(self, background: Executor | None) -> Round | None:
        """Call once a frame. Runs a round if one is due and earned: at once, or on `background`.

        Returns a round that has just been adopted.
        """
        if self._studying is not None:
            return self._adopt(self._studying.result()) if self._studying.done() else None
        cost = _ROUND_COST + len(self._known)
        rate = _FIRST_RATE * _RATE_DECAY**self.rounds * (self.rounds < SEASONED)
        rate *= 1.0 if background is None else _LIVE_HASTE
        self._credit = min(self._credit + _LAST_RATE + rate, 2.0 * cost)
        due = self.waiting or self._due > 0 or self.log.seconds > _MORE_LABELS * self._studied_seconds
        if not due or self._credit < cost or not self.log.seconds:
            return None
        self._credit -= cost
        if background is None:
            return self._adopt(self._next_round()())
        self._studying = background.submit(self._next_round())
        return None

    def study_hard(self, rounds: int) -> None:
        if self._studying is not None:
            self._adopt(self._studying.result())
        for _ in range(rounds):
            self._adopt(self._next_round()())

    def _next_round(self) -> partial[Round]:
        keyframes = tuple(thinned([*self.user.keyframes, *self.waiting], MOST_KEYFRAMES))
        self._due = _SETTLING * (self.rounds < SEASONED) if self.waiting else self._due - 1
        self.rounds += bool(self.waiting)
        self.waiting, self._studied_seconds = [], self.log.seconds
        zoom_to_prior = None if self.perspective is None else self.perspective.zoom - self.zoom
        consensus = self.log.consensus(self.rest.target)
        return partial(improve, keyframes, self.user.geometry, consensus, zoom_to_prior)

    def _adopt(self, done: Round) -> Round:
        self.waiting = [keyframe.carried(done.change, done.shape_change) for keyframe in self.waiting]
        self.zero, self.zoom, self._studying = self.zero.then(done.change), self.zoom + done.change.zoom, None
        self.log.settle(done.consensus, done.user.keyframes, done.slips)
        self.rest.shift(done.consensus.drift)
        self.best_zero = self.zero.then(self.log.offset(self.rest.target))
        self.components.carry(done.change)
        self._use(done.user)
        self._earlier.append((self._labelled_at, done.user.plain, self.zero))
        self._forget_earliest()
        return done
