"""The point that a hand points with: the skin of its heel and wrist, which moves least when fingers do.

The teacher's heel jitters, and slides as the fingers close. The skin does neither, but it drifts as one
prototype replaces another. So the point moves with the skin. Its drift from the teacher's heel is corrected
during fast movements, where that goes unnoticed, and slowly whenever it is large.
"""

import math

import numpy as np

from tracker.hand.fit import HandFit
from tracker.hand.prototypes import cut_heel, heel_layout
from tracker.hand.template import HEEL
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, match, scores
from tracker.prototypes.model import State

_SEARCH = Search(caution=10.0, rigid_damping=30.0, joint=True, settled=0.08)
_HELD = 0.45  # a score under which the skin is not found
_STALE = 0.85  # of a prototype's best score; under this it is replaced
_MOST_SLIP = 0.25  # palms in a frame, between the skin's move and the hand's
_CORRECTION = 0.3  # the share of a movement by which it may be bent towards the teacher's heel
_LEAST_SPEED = 0.3  # palms a second; slower movements are aiming, and are not corrected
_SLACK, _RETURN_TIME = 0.15, 0.12  # a drift beyond this many palms decays in this many seconds
_TREMOR, _TREMOR_TIME = 0.02, 0.05  # moves under this many palms are averaged over about this many seconds


class Heel:
    """A tracker of the skin at the heel of the hand, which gives the steady point that a hand aims with."""

    _state: State
    _best: float  # the best score of the present prototype

    def __init__(self, fit: HandFit, smoothing: float) -> None:
        self.ray = fit.rays[HEEL].copy()  # (2,): x / z and y / z
        self.held = False  # whether the last move was measured on the skin
        self.zoom = 0.0  # the change of log distance in that move
        self._taught = self._point = self.ray
        self._tremor_time = smoothing * _TREMOR_TIME
        self._evidence = Evidence.empty(len(heel_layout().spacing))
        self._cut(fit)

    def follow(self, fit: HandFit, palm_move: np.ndarray, seconds: float) -> None:
        """`palm_move` (2,) is how far the palm has gone, in rays, in the `seconds` since the last frame."""
        rough, self._taught = fit.rays[HEEL] - self._taught, fit.rays[HEEL]
        score, state = self._match(fit, rough)
        if score < _STALE * self._best:  # the guess may be only the teacher's jitter: try no move
            score, state = max((score, state), self._match(fit, 0 * rough), key=lambda found: found[0])
        move = state.position[:2] / state.position[2] - self._state.position[:2] / self._state.position[2]
        self.held = score >= _HELD and math.dist(move, rough) < _MOST_SLIP * fit.palm
        if not self.held:  # take the lesser: an occluded heel's label jumps, and a flip moves only the palm
            move = min(rough, palm_move, key=np.linalg.norm)
        self.zoom = math.log(state.position[2] / self._state.position[2]) if self.held else 0.0
        self._state, self._best = state, max(self._best, score)
        if not self.held or score < _STALE * self._best:
            self._cut(fit)
        self._point = self._point + move
        drift = self._taught - self._point
        if distance := math.hypot(*drift):
            in_motion = _CORRECTION * max(math.hypot(*move) - _LEAST_SPEED * seconds * fit.palm, 0)
            excess = max(distance - _SLACK * fit.palm * self.held, 0) * -math.expm1(-seconds / _RETURN_TIME)
            self._point += drift * min((in_motion + excess) / distance, 1)
        behind = self._point - self.ray
        lag = self._tremor_time / (1 + math.hypot(*behind) / (_TREMOR * fit.palm))
        self.ray = self._point - behind * (math.exp(-seconds / lag) if lag else 0.0)

    def _match(self, fit: HandFit, guess: np.ndarray) -> tuple[float, State]:
        state = self._state.copy()
        state.position[:2] += guess * state.position[2]
        match(self._model, fit.pyramid, state, _SEARCH, self._evidence)
        score = scores(heel_layout().regions, self._model.worth, self._evidence.cells)[0]
        return score if score > 0 else 0.0, state

    def _cut(self, fit: HandFit) -> None:
        self._model, self._state = cut_heel(fit.pyramid, fit.state.rotation, fit.state.position)
        self._best = 0.0
