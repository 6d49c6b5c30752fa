"""Steadying a pose without delaying it: a Kalman filter that chooses its own process noise at each frame.

A fit knows where a face is in the image far better than how it is turned. A head turns on its neck, so a
real turn moves the face too, and is seen at once. A change of angle that leaves the face where it was is
noise or, if it comes with a change of expression, a leak from that expression, which the filter learns.

The state is an error about the last pose (turn 3, move 3), its velocity (6), and the K modes' leaks.
Angles are radians, lengths cm, and time is in frames of 1/30 s.
"""

from typing import NamedTuple

import numpy as np

from tracker.geometry.linear import solve_in_place
from tracker.geometry.rotations import turn_by
from tracker.support.compiled import kernel
from tracker.tracking.follower import Reading

_FRAME = 1 / 30
_LONGEST_GAP = 15.0  # after which a pose is taken as it comes
_NOISE_SHARE = 0.8  # of the fit's covariance; the rest does not change from frame to frame
_NOISE_MARGIN = 2.0  # times the noise that is measured at rest
# Process noise is a kick to the turn about the pivot and one to the pivot's place, each from a ladder.
_RUNGS, _RUNG_RATIO, _LEAST_TURN, _LEAST_SLIDE = 9, 3.0, 4e-5, 1.2e-4
_FIRST_STEP_UP, _STEP_UP = 3.0, 1.5  # the cost of climbing, in -2 log likelihood
_SPIN, _SPIN_COST = 0.007, 12.0  # a rarer kick: a small turn that is not about the pivot
_KICK_KEPT, _SPEED_KEPT = 0.6, 0.9  # of a kick, as velocity; of a velocity, a frame later
_LEAK, _LEAK_DRIFT = 0.012, 0.008  # standard deviations, for a full expression
_SKIN_SLIDE = (0.01, 0.02, 0.15)  # cm by which a full expression seems to move the head
_LEAST_WEIGHT = 0.08  # a smaller shape weight is noise, and leaks nothing
_STILL = 0.002  # leaks are learned below this speed...
_LEAK_TRAVEL = 0.1  # ...and forgotten over this much turning
_ARM = 10.0  # cm; a move of this much counts as a turn of 1
_QUICK_CHANGE, _CHANNEL_RATE = 0.1, 0.4


class _Belief(NamedTuple):
    rotation: np.ndarray  # (3, 3)
    position: np.ndarray  # (3,)
    state: np.ndarray  # (12 + K,)
    spread: np.ndarray  # its covariance
    rungs: np.ndarray  # (2,) int64
    weights: np.ndarray  # (K,), of the last frame
    noise_share: np.ndarray  # (1,), of the expected noise that a still, resting face shows


class PoseFilter:
    """`pivot` (3,) is the joint that the object turns on, in its own axes. `strength` 1 is the default."""

    def __init__(self, strength: float, pivot: np.ndarray, modes: int) -> None:
        self._strength, self._pivot = strength, np.array(pivot, float)
        spread = np.diag([0.0] * 12 + [_LEAK**2] * modes)
        rungs = np.zeros(2, np.int64)
        self._belief = _Belief(
            np.eye(3), np.zeros(3), np.zeros(12 + modes), spread, rungs, np.zeros(modes), np.ones(1)
        )
        self._seconds, self._channels = -np.inf, np.zeros(0)
        # Loads the kernels now, and leaves nothing behind, since the next reading comes after a gap.
        self.update(
            -1e18,
            Reading(np.eye(3), np.zeros(3), np.eye(6), np.zeros(modes), np.zeros(1), 0, self._pivot.copy),
        )

    def update(self, seconds: float, reading: Reading) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The steadied rotation, position and channels."""
        if not self._strength:
            return reading.rotation, reading.position, reading.channels
        frames = np.inf if reading.jumped else max((seconds - self._seconds) / _FRAME, 0.01)
        if frames > _LONGEST_GAP:
            self._channels = reading.channels.copy()
        self._seconds = seconds
        _filter(self._belief, *reading[:4], self._pivot, frames, self._strength)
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
    precision: np.ndarray,
    weights: np.ndarray,
    pivot: np.ndarray,
    frames: float,
    strength: float,
) -> None:
    state, spread, size = belief.state, belief.spread, len(belief.state)
    noise = _inverse_corner(precision)
    for m, weight in enumerate(weights):
        weight = np.sign(weight) * max(abs(weight) - _LEAST_WEIGHT, 0.0)
        if spread[12 + m, 12 + m] < _LEAK**2:
            spread[12 + m, 12 + m] += _LEAK_DRIFT**2 * abs(weight - belief.weights[m])
        belief.weights[m] = weight
    noise *= _NOISE_SHARE * strength**2
    if frames > _LONGEST_GAP:
        _restart(belief, rotation, position, noise)
        return
    still = _predict(belief, frames)

    observe, surprise = np.zeros((6, size)), np.zeros((6, 1))
    between = _times(rotation, belief.rotation.T.copy())
    for i in range(3):
        surprise[i, 0] = (between[(i + 2) % 3, (i + 1) % 3] - between[(i + 1) % 3, (i + 2) % 3]) / 2
        surprise[3 + i, 0] = position[i] - belief.position[i]
    if between[0, 0] + between[1, 1] + between[2, 2] < 2.5:  # over 40 degrees is no small error
        _restart(belief, rotation, position, noise)
        return
    for i in range(6):
        observe[i, i] = 1
        # Expressions are symmetric, so they leak into pitch, and into the move that keeps the face in place.
        for m, weight in enumerate(belief.weights):
            leak = weight * noise[i, 0] / noise[0, 0]
            surprise[i, 0] -= leak * state[12 + m]
            observe[i, 12 + m] = leak * still
    expression = np.abs(belief.weights).max()
    for axis in range(3):
        noise[3 + axis, 3 + axis] += (expression * _SKIN_SLIDE[axis]) ** 2
    if still and expression < _LEAST_WEIGHT:  # the noise is then there to be measured
        measured = (surprise[0, 0] ** 2 / noise[0, 0] + surprise[1, 0] ** 2 / noise[1, 1]) / 2 * strength**2
        share = belief.noise_share[0]
        belief.noise_share[0] = min(
            max(share + 0.1 * (min(_NOISE_MARGIN * measured, 4 * share) - share), 0.05), 1.0
        )
        noise *= share
    expected = _times(observe, _times(observe, spread).T.copy())
    _add(expected, 0, 0, 1.0, noise)

    kick = _likeliest_kick(belief, expected, surprise, pivot, frames)
    _add(expected, 0, 0, 1.0, kick)
    _add(spread, 0, 0, 1.0, kick)
    _add(spread, 0, 6, _KICK_KEPT / frames, kick)
    _add(spread, 6, 0, _KICK_KEPT / frames, kick)
    _add(spread, 6, 6, _KICK_KEPT / frames**2, kick)
    seen = _times(observe, spread)
    gain = _times(_inverse_corner(expected), seen).T.copy()
    step, explained = _times(gain, surprise), _times(gain, seen)
    for i in range(size):
        state[i] = state[i] + step[i, 0] if i < 12 else min(max(state[i] + step[i, 0], -3 * _LEAK), 3 * _LEAK)
        for j in range(i + 1):
            spread[i, j] = spread[j, i] = spread[i, j] - (explained[i, j] + explained[j, i]) / 2
    _move(belief, state, 1.0)
    state[:6] = 0


@kernel
def _restart(belief: _Belief, rotation: np.ndarray, position: np.ndarray, noise: np.ndarray) -> None:
    for i in range(3):
        belief.position[i] = position[i]
        for j in range(3):
            belief.rotation[i, j] = rotation[i, j]
    belief.state[:], belief.spread[:], belief.rungs[:] = 0, 0, 2
    _add(belief.spread, 0, 0, 1.0, noise)
    for m in range(12, len(belief.state)):
        belief.spread[m, m] = _LEAK**2


@kernel
def _move(belief: _Belief, by: np.ndarray, times: float) -> None:
    turn_by(belief.rotation, by[0] * times, by[1] * times, by[2] * times)
    for axis in range(3):
        belief.position[axis] += by[3 + axis] * times


@kernel
def _predict(belief: _Belief, frames: float) -> bool:
    """Carry the belief forward. Returns whether the object is still enough for leaks to be learned."""
    state, spread, size = belief.state, belief.spread, len(belief.state)
    kept, speed = _SPEED_KEPT**frames, 0.0
    onward = np.eye(size)
    for i in range(6):
        onward[i, 6 + i], onward[6 + i, 6 + i] = frames * kept, kept
        state[6 + i] *= kept
        speed += (state[6 + i] / (1.0 if i < 3 else _ARM)) ** 2
    still = speed < _STILL**2
    remembered = 1.0 if still else np.exp(-np.sqrt(speed) * frames / _LEAK_TRAVEL)
    for m in range(12, size):
        state[m], onward[m, m] = state[m] * remembered, remembered
    carried = _times(onward, _times(onward, spread).T.copy())
    for i in range(size):
        for j in range(size):
            spread[i, j] = carried[i, j] if still or (i < 12) == (j < 12) else 0.0
        spread[i, i] += (1 - remembered**2) * _LEAK**2 * (i >= 12)
    _move(belief, state[6:], frames)
    return still


@kernel
def _likeliest_kick(
    belief: _Belief, expected: np.ndarray, surprise: np.ndarray, pivot: np.ndarray, frames: float
) -> np.ndarray:
    """(6, 6): the process noise that best explains `surprise`. Rungs fall by one a frame at most."""
    arm = _times(belief.rotation, pivot.reshape(3, 1))
    swing, sliding = np.zeros((3, 6)), np.zeros((6, 6))
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        swing[i, i], swing[i, 3 + j], swing[i, 3 + k], sliding[3 + i, 3 + i] = 1, arm[k, 0], -arm[j, 0], 1
    turning = _times(swing.T.copy(), swing)
    spinning, resting = np.eye(6) - sliding, np.abs(belief.weights).max() < _LEAST_WEIGHT / 2
    was_turn, was_slide = belief.rungs[0], belief.rungs[1]
    least, best, kick, trial, solved = (
        np.inf,
        np.zeros((6, 6)),
        np.empty((6, 6)),
        np.empty((6, 6)),
        np.empty(6),
    )
    lowest_turn, lowest_slide = max(was_turn - 1, 0), max(was_slide - 1, 0)
    for turn in range(lowest_turn, _RUNGS):
        for slide in range(max(lowest_slide, turn - 1), _RUNGS):
            climb = max(turn - was_turn, 0) + max(slide - was_slide, 0)
            for spin in range(2 if climb == 0 and resting else 1):
                a = (_LEAST_TURN * _RUNG_RATIO**turn * frames) ** 2
                b = (_LEAST_SLIDE * _RUNG_RATIO**slide * frames) ** 2
                for i in range(6):
                    solved[i] = surprise[i, 0]
                    for j in range(6):
                        kick[i, j] = a * turning[i, j] + b * sliding[i, j] + spin * _SPIN**2 * spinning[i, j]
                        trial[i, j] = expected[i, j] + kick[i, j]
                solve_in_place(trial, solved)
                cost, root = _STEP_UP * climb + _FIRST_STEP_UP * (climb > 0) + _SPIN_COST * spin, 1.0
                for i in range(6):
                    cost, root = cost + solved[i] * surprise[i, 0], root * trial[i, i]
                if cost - 2 * np.log(root) < least:
                    least, belief.rungs[0], belief.rungs[1] = cost - 2 * np.log(root), turn, slide
                    best, kick = kick, best
    return best


@kernel
def _add(matrix: np.ndarray, row: int, column: int, amount: float, block: np.ndarray) -> None:
    for i in range(6):
        for j in range(6):
            matrix[row + i, column + j] += amount * block[i, j]


@kernel
def _times(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b, for small matrices of which `a` is mostly zeros."""
    product = np.zeros((len(a), b.shape[1]))
    for i in range(len(a)):
        for k in range(len(b)):
            if a[i, k]:
                for j in range(b.shape[1]):
                    product[i, j] += a[i, k] * b[k, j]
    return product


@kernel
def _inverse_corner(matrix: np.ndarray) -> np.ndarray:
    """The first 6 x 6 of a symmetric matrix's inverse."""
    reduced = matrix.copy()
    for last in range(len(matrix) - 1, 5, -1):
        for i in range(last):
            share = reduced[last, i] / reduced[last, last]
            for j in range(last):
                reduced[i, j] -= share * reduced[last, j]
    corner = np.eye(6)
    for row in corner:
        solve_in_place(reduced[:6, :6].copy(), row)
    return corner
