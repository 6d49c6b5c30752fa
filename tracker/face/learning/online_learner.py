"""Learning one person while they are tracked: what to keep, and when there is time to study it."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace

import numpy as np

from tracker.face.expressions import channels_of_measures, measure_map, needs_true_rest
from tracker.face.eyes import Eyes, eye_frames
from tracker.face.learning.keyframes import Keyframe, signature, thinned
from tracker.face.learning.refinement import Correct, improve
from tracker.face.learning.user_model import UserModel, with_texture_of
from tracker.face.neutral import Neutral, possible_smile
from tracker.prototypes.model import State
from tracker.prototypes.pyramid import Pyramid
from tracker.support.threads import one_thread

MOST_KEYFRAMES = 40
_MOST_WAITING = 12
# Learning is paid for in frames seen, never by the clock, so that a file gives the same rows twice.
# A round costs `_ROUND_COST` and 1 for each keyframe. Each frame earns from the first rate to the last.
_ROUND_COST = 12
_FIRST_RATE, _LAST_RATE, _RATE_DECAY = 1.3, 0.12, 0.94
# Depth is corrected for some rounds after each view that is new, and is then left alone, so as not to drift.
_DEPTH_ROUNDS, _VIEW_BIN = 8, 1.5
LIVE_HASTE = 0.5  # a live run is long, and shares the computer
SEASONED = 100  # rounds, from which learning goes at its last rate


class OnlineLearner:
    """`reach` (shape channels,) is the raw value of each channel when this user gives it their all."""

    def __init__(
        self,
        likeness: UserModel,
        eyes: Eyes,
        neutral: Neutral,
        reach: np.ndarray | None = None,
        rounds: int = 0,
    ) -> None:
        self.eyes, self.neutral, self.rounds = eyes, neutral, rounds
        self.reach = np.ones(len(channels_of_measures())) if reach is None else reach
        self.waiting: list[Keyframe] = []
        self._credit = 0.0 if rounds else 2.0 * _ROUND_COST
        self._studying: Future[UserModel] | None = None
        self.next_eyes: Future[Eyes] | None = None
        self.clarity: float | None = None if reach is None else 1.0  # the best score that noise allows
        self._views, self._depth_rounds = _views_of(likeness.keyframes), 0 if rounds else _DEPTH_ROUNDS
        self.audits, self._calibrated = 0, reach is not None
        self.adopt(likeness)
        _ = eyes.component

    @property
    def eagerness(self) -> float:
        """From 1 at first sight towards 0."""
        return _RATE_DECAY**self.rounds

    def adopt(self, likeness: UserModel) -> None:
        """Track with `likeness` from now on, whatever is being studied meanwhile."""
        self.likeness, self.model, self._studying = likeness, likeness.model, None
        geometry = likeness.geometry
        self.eye_frames, self.measures = eye_frames(geometry.mesh), measure_map(geometry.modes)
        self._known = np.array([signature(each.state) for each in (*likeness.keyframes, *self.waiting)])
        self._heed_rest()

    def _heed_rest(self) -> None:
        rest = self.neutral.rest
        self.model = self.model._replace(rest=rest)
        gain = ~(needs_true_rest() & self.neutral.guessed) / self.reach
        self.channel_map = gain[:, None] * channels_of_measures() @ self.measures
        # Calibration finds the true rest. Otherwise a very wide mouth at rest may be a lasting smile.
        resting = self.likeness.geometry.mesh + np.einsum("k,kva->va", rest, self.likeness.geometry.modes)
        faded = -self.channel_map @ possible_smile(resting)
        self.channel_zero = np.maximum(faded, 0) * needs_true_rest() * (not self._calibrated)
        expression = np.abs(self.measures @ (self.likeness.keyframes[0].state.shape - rest)).max()
        self.base_merit = self.likeness.merit(expression)

    def observe_rest(self, seconds: float, weights: np.ndarray) -> None:
        if self.neutral.observe(seconds, weights, self.measures):
            self._heed_rest()

    def learn_eyes(
        self, pyramid: Pyramid, state: State, shape: np.ndarray, background: Executor | None
    ) -> None:
        """Add an example. Only the first is waited for, if there is a `background`."""
        example = self.eyes, pyramid, self.eye_frames, state, shape
        if background is None or not len(self.eyes.marks):
            self.eyes = _eyes_with(*example)
        else:
            self.next_eyes = background.submit(_eyes_with, *example)

    def renew_base(self, keyframe: Keyframe) -> None:
        """Take a resting frame for the base image and keep all else: the same face, on another day."""
        keyframes = thinned([keyframe, *self.likeness.keyframes], MOST_KEYFRAMES)
        self.adopt(UserModel.of(tuple(keyframes), self.likeness.geometry))

    def wants(self, point: np.ndarray) -> bool:
        """Whether a frame with this `signature` would be news."""
        apart = self._known - point
        return len(self.waiting) < _MOST_WAITING and np.einsum("ij,ij->i", apart, apart).min() > 1

    def keep(self, keyframe: Keyframe, at_once: bool) -> None:
        """Put a keyframe by for the next round. `at_once` tracks with its texture until then."""
        if len(self.waiting) < _MOST_WAITING:
            self.waiting.append(keyframe)
            self._known = np.vstack([self._known, signature(keyframe.state)])
        if at_once:
            self.model = with_texture_of(self.model, keyframe)

    def study(self, background: Executor | None) -> None:
        """Call once a frame. Runs a round if one has been earned: at once, or on `background`."""
        if self.next_eyes is not None and self.next_eyes.done():
            self.eyes, self.next_eyes = self.next_eyes.result(), None
        if self._studying is not None:
            if self._studying.done():
                self.adopt(self._studying.result())
            return
        cost = _ROUND_COST + len(self._known)
        haste = 1.0 if background is None else LIVE_HASTE
        self._credit = min(self._credit + _LAST_RATE + _FIRST_RATE * self.eagerness * haste, 2.0 * cost)
        if self.waiting and self._credit >= cost:
            self._credit -= cost
            if background is None:
                self.adopt(_round(*self._homework()))
            else:
                self._studying = background.submit(_round, *self._homework())

    def study_hard(self, rounds: int) -> None:
        if self._studying is not None:
            self.adopt(self._studying.result())
        for _ in range(rounds):
            self.adopt(_round(*self._homework()[:2], Correct.DEPTH_AND_FLOWS))

    def _homework(self) -> tuple[UserModel, np.ndarray, Correct]:
        keyframes = thinned([*self.likeness.keyframes, *self.waiting], MOST_KEYFRAMES)
        views = _views_of(self.waiting)
        self._depth_rounds = _DEPTH_ROUNDS if views - self._views else self._depth_rounds - 1
        self.waiting, self.rounds, self._views = [], self.rounds + 1, self._views | views
        correct = Correct.DEPTH if self._depth_rounds > 0 else Correct.NOTHING
        return replace(self.likeness, keyframes=tuple(keyframes)), self.neutral.rest, correct


def _views_of(keyframes: Sequence[Keyframe]) -> set[tuple[int, ...]]:
    return {tuple(np.round(signature(each.state)[:2] / _VIEW_BIN).astype(int)) for each in keyframes}


@one_thread()
def _eyes_with(eyes: Eyes, pyramid: Pyramid, frames: np.ndarray, state: State, shape: np.ndarray) -> Eyes:
    more = eyes.with_example(pyramid, frames, state, shape)
    _ = more.component
    return more


@one_thread()
def _round(likeness: UserModel, rest: np.ndarray, correct: Correct) -> UserModel:
    better = improve(likeness, rest, correct)
    _ = better.model, better.geometry.ispm  # built here, which may be off the frame path
    return better
