"""Steadying a pose without delaying it: a Kalman filter that estimates its own process noise at each frame.

A fit knows where an object is in the image far better than how it is turned. A head or a hand turns on a
joint, so a real turn moves it too, and is seen at once. A change of angle that leaves it where it was must
stand out from the fit's own noise to be believed.

The state is an error about the last pose (turn 3, move 3), its velocity (6), and the readings' bias (6),
which fades. A follower says how far that bias may have drifted since the last frame.
Angles are radians, lengths cm, and time is in frames of 1/30 s.
"""

from typing import NamedTuple

import numpy as np

from tracker.geometry.linear import inverse_corner, solve_in_place
from tracker.geometry.rotations import product, rotation_vector, turn_by
from tracker.support.compiled import inline_kernel, kernel
from tracker.tracking.follower import Reading

_FRAME = 1 / 30
_LONGEST_GAP = 15.0  # frames, after which a pose is taken as it comes
_LARGEST_TURN = 0.7  # and the same for a pose that is further than this from the prediction
# The process noise has a level for turning and a level for sliding. Each is one of a geometric series.
_LEVELS, _LEVEL_RATIO, _LEAST_TURN, _LEAST_SLIDE = 9, 3.0, 1.5e-5, 9e-5
_FIRST_LEVEL = 2.0
_RISE_COST, _FALL_COST = 3.0, 2.5  # of a change of one level between frames, in -2 log likelihood
_PIVOT_DOUBT = 1.5  # cm; a turn about a joint that is further off is a turn and a slide together
_DEPTH_FREEDOM = 2.3  # how much more freely than sideways the object slides in depth
_VELOCITY_SHARE, _VELOCITY_KEPT = 0.6, 0.7  # of the process noise, that lasts; of a velocity, a frame later
_BIAS_KEPT = 0.98  # a frame later
# A channel follows a change of the first size at once, and smaller ones at the second rate.
_QUICK_CHANGE, _CHANNEL_RATE = 0.1, 0.4


class _Belief(NamedTuple):
    """The filter's estimate. It is changed in place."""

    rotation: np.ndarray  # (3, 3)
    position: np.ndarray  # (3,)
    velocity: np.ndarray  # (6,)
    bias: np.ndarray  # (6,)
    covariance: np.ndarray  # (18, 18)
    levels: np.ndarray  # (2,), of turning and of sliding


class PoseFilter:
    """A filter for one object. `pivot` (3,) is its joint, in its own axes. `strength` 1 is the default."""

    def __init__(self, strength: float, pivot: np.ndarray) -> None:
        self._strength, self._pivot = strength, np.array(pivot, float)
        self._belief = _Belief(
            np.eye(3), np.zeros(3), np.zeros(6), np.zeros(6), np.zeros((18, 18)), np.zeros(2)
        )
        self._seconds, self._channels = -np.inf, np.zeros(0)
        # Loads the kernels now. It leaves nothing behind, since the next reading comes after a gap.
        self.update(
            -1e18, Reading(np.eye(3), np.zeros(3), np.eye(6), np.zeros(1), np.zeros(1), 0, np.eye(2).copy)
        )

    def update(self, seconds: float, reading: Reading) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The steadied rotation, position and channels."""
        if not self._strength:
            return reading.rotation, reading.position, reading.channels
        frames = np.inf if reading.jumped else max((seconds - self._seconds) / _FRAME, 0.01)
        if frames > _LONGEST_GAP:
            self._channels = reading.channels.copy()
        self._seconds, noise, drift = seconds, reading.covariance, reading.drift
        if self._strength != 1:
            noise, drift = noise * self._strength**2, drift * self._strength**2
        _filter(self._belief, reading.rotation, reading.position, noise, drift, self._pivot, frames)
        _ease(self._channels, reading.channels, frames / self._strength)
        return self._belief.rotation, self._belief.position, self._channels


@kernel
def _ease(channels: np.ndarray, seen: np.ndarray, frames: float) -> None:
    """Small changes are averaged over a few frames; large ones pass at once."""
    for i in range(len(channels)):
        change = seen[i] - channels[i]
        channels[i] += change * min(max(_CHANNEL_RATE * frames, abs(change) / _QUICK_CHANGE), 1.0)
        if seen[i] == 0 and channels[i] < 0.01:
            channels[i] = 0


@kernel
def _filter(
    belief: _Belief,
    rotation: np.ndarray,
    position: np.ndarray,
    noise: np.ndarray,
    drift: np.ndarray,
    pivot: np.ndarray,
    frames: float,
) -> None:
    covariance, innovation, expected = belief.covariance, np.empty(6), noise.copy()
    if frames <= _LONGEST_GAP:
        _predict(belief, frames)
    between = product(rotation, belief.rotation.T.copy())
    if frames > _LONGEST_GAP or between[0, 0] + between[1, 1] + between[2, 2] < 1 + 2 * np.cos(_LARGEST_TURN):
        _restart(belief, rotation, position, noise)
        return
    turned = rotation_vector(between)
    for i in range(6):
        innovation[i] = (turned[i] if i < 3 else position[i - 3] - belief.position[i - 3]) - belief.bias[i]
        for j in range(6):
            covariance[12 + i, 12 + j] += drift[i, j]
            expected[i, j] += covariance[i, j] + covariance[i, 12 + j]
            expected[i, j] += covariance[12 + i, j] + covariance[12 + i, 12 + j]
    process_noise = _process_noise(belief, expected, innovation, pivot, frames)
    lasting = _VELOCITY_SHARE / frames
    for i in range(6):
        for j in range(6):
            expected[i, j] += process_noise[i, j]
            covariance[i, j] += process_noise[i, j]
            covariance[i, 6 + j] += lasting * process_noise[i, j]
            covariance[6 + i, j] += lasting * process_noise[i, j]
            covariance[6 + i, 6 + j] += lasting / frames * process_noise[i, j]
    observed, gain, step = np.empty((18, 6)), np.empty(6), np.zeros(18)
    for i in range(18):
        for k in range(6):
            observed[i, k] = covariance[i, k] + covariance[i, 12 + k]
    precision = inverse_corner(expected, 6)
    for i in range(18):
        for k in range(6):
            gain[k] = 0
            for j in range(6):
                gain[k] += precision[k, j] * observed[i, j]
            step[i] += gain[k] * innovation[k]
        for j in range(i + 1):
            for k in range(6):
                covariance[i, j] -= gain[k] * observed[j, k]
            covariance[j, i] = covariance[i, j]
    _move(belief, step, 1.0)
    for i in range(6):
        belief.velocity[i] += step[6 + i]
        belief.bias[i] += step[12 + i]


@inline_kernel
def _restart(belief: _Belief, rotation: np.ndarray, position: np.ndarray, noise: np.ndarray) -> None:
    belief.velocity[:], belief.bias[:], belief.covariance[:], belief.levels[:] = 0, 0, 0, _FIRST_LEVEL
    for i in range(6):
        for j in range(6):
            belief.covariance[i, j] = noise[i, j]
    for i in range(3):
        belief.position[i] = position[i]
        for j in range(3):
            belief.rotation[i, j] = rotation[i, j]


@kernel
def _move(belief: _Belief, by: np.ndarray, times: float) -> None:
    turn_by(belief.rotation, by[0] * times, by[1] * times, by[2] * times)
    for axis in range(3):
        belief.position[axis] += by[3 + axis] * times


@inline_kernel
def _predict(belief: _Belief, frames: float) -> None:
    covariance, kept, fading = belief.covariance, _VELOCITY_KEPT**frames, _BIAS_KEPT**frames
    for i in range(6):
        belief.velocity[i] *= kept
        belief.bias[i] *= fading
        for j in range(18):
            covariance[6 + i, j] *= kept
            covariance[i, j] += frames * covariance[6 + i, j]
            covariance[12 + i, j] *= fading
    for i in range(18):
        for j in range(6):
            covariance[i, 6 + j] *= kept
            covariance[i, j] += frames * covariance[i, 6 + j]
            covariance[i, 12 + j] *= fading
    _move(belief, belief.velocity, frames)


@inline_kernel
def _process_noise(
    belief: _Belief, expected: np.ndarray, innovation: np.ndarray, pivot: np.ndarray, frames: float
) -> np.ndarray:
    """(6, 6), at the posterior mean of the two levels. Unlike a choice, a mean cannot stick and jump."""
    turning, sliding = _motions(belief.rotation, pivot)
    was_turn, was_slide = belief.levels[0], belief.levels[1]
    costs, trial, solved = np.full((_LEVELS, _LEVELS), np.inf), np.empty((6, 6)), np.empty(6)
    least = np.inf
    for turn in range(max(int(was_turn) - 1, 0), _LEVELS):
        for slide in range(max(int(was_slide) - 1, 0), _LEVELS):
            a, b = _variances(turn, slide, frames)
            for i in range(6):
                solved[i] = innovation[i]
                for j in range(i + 1):
                    trial[i, j] = expected[i, j] + a * turning[i, j] + b * sliding[i, j]
            cost, root = solve_in_place(trial, solved), 1.0
            for i in range(6):
                root *= trial[i, i]
            for change in (turn - was_turn, slide - was_slide):
                cost += max(_RISE_COST * change, -_FALL_COST * change)
            costs[turn, slide] = cost - 2 * np.log(root)
            least = min(least, costs[turn, slide])
    total, mean_turn, mean_slide = 0.0, 0.0, 0.0
    for turn in range(_LEVELS):
        for slide in range(_LEVELS):
            weight = np.exp((least - costs[turn, slide]) / 2)
            total, mean_turn, mean_slide = (
                total + weight,
                mean_turn + weight * turn,
                mean_slide + weight * slide,
            )
    if total > 0:
        belief.levels[0], belief.levels[1] = mean_turn / total, mean_slide / total
    a, b = _variances(belief.levels[0], belief.levels[1], frames)
    for i in range(6):
        for j in range(6):
            trial[i, j] = a * turning[i, j] + b * sliding[i, j]
    return trial


@kernel
def _variances(turn: float, slide: float, frames: float) -> tuple[float, float]:
    return (_LEAST_TURN * _LEVEL_RATIO**turn * frames) ** 2, (
        _LEAST_SLIDE * _LEVEL_RATIO**slide * frames
    ) ** 2


@inline_kernel
def _motions(rotation: np.ndarray, pivot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The covariances (6, 6) of a unit turn about the pivot, and of a unit slide."""
    swing, turning, sliding = np.zeros((3, 6)), np.zeros((6, 6)), np.zeros((6, 6))
    for k in range(3):
        arm = rotation[k, 0] * pivot[0] + rotation[k, 1] * pivot[1] + rotation[k, 2] * pivot[2]
        i, j = (k + 1) % 3, (k + 2) % 3
        swing[k, k], swing[i, 3 + j], swing[j, 3 + i] = 1, arm, -arm
        sliding[3 + k, 3 + k] = _DEPTH_FREEDOM**2 if k == 2 else 1.0
    for i in range(6):
        for j in range(6):
            turning[i, j] = _PIVOT_DOUBT**2 * sliding[i, j]
            for k in range(3):
                turning[i, j] += swing[k, i] * swing[k, j]
    return turning, sliding
