"""One keyframe from the teacher, and fitting it to later frames."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.geometry.lens import Lens
from tracker.geometry.rotations import small_turn
from tracker.hand.prototypes import cut_hand, hand_layout, hand_pyramid
from tracker.hand.template import load_hand
from tracker.ispm.model import Ispm
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, match, scores
from tracker.prototypes.model import Model, State, mesh_rays
from tracker.prototypes.pyramid import Pyramid
from tracker.teacher.hand import Label

_SEARCH = Search(finest=1, caution=100.0, rigid_damping=30.0, joint=True)
_POINTS = np.arange(21)
_RIGID = 0.15  # a shape weight at which half of a fitted tilt is put down to cupping
_FINGER_WEIGHT = 0.2  # the weight of a finger's point in the ISPM, where the palm's have 1


@dataclass(frozen=True, eq=False)
class HandKeyframe:
    """The hand as the teacher last showed it. Shape weights in a fit are changes from this."""

    shape: np.ndarray  # (21, 3)
    model: Model
    state: State
    ispm: Ispm
    weights: np.ndarray  # (K,), of `shape`, from the open hand
    measures: dict[str, float]
    channels: np.ndarray
    right: bool


class HandFit(NamedTuple):
    """A keyframe fitted to one frame, with how well each region matches."""

    keyframe: HandKeyframe
    state: State
    pyramid: Pyramid
    rays: np.ndarray  # (21, 2)
    channels: np.ndarray
    palm_score: float  # mean correlations of image and prototype
    pinch_score: float  # the worse of thumb and index finger
    others_score: float  # the worst of the other three

    def pixels(self, lens: Lens) -> np.ndarray:
        return lens.focal * self.rays + lens[1:]

    @property
    def palm(self) -> float:
        """Its length, in the units of rays."""
        return load_hand().length / self.state.position[2]


def learn(
    frame: np.ndarray, lens: Lens, label: Label, right: bool, pyramid: Pyramid | None = None
) -> HandFit:
    """A new keyframe, as its fit to its own frame. `pyramid` may be that of a fit that lay close."""
    hand, pixels = load_hand(), label.points[:, :2]
    shape, rotation, position = hand.place(label.points, right, lens)
    pyramid = pyramid or hand_pyramid(frame, lens, pixels, position[2])
    model, state = cut_hand(pyramid, shape, rotation, position)
    trust = np.full(len(shape), _FINGER_WEIGHT)
    trust[hand.palm] = 1
    ispm, measures = Ispm.from_solid(shape, hand.modes, trust), hand.measures(shape, -position.dot(rotation))
    channels = hand.channels(measures)
    keyframe = HandKeyframe(shape, model, state, ispm, hand.weights(shape, right), measures, channels, right)
    return HandFit(keyframe, state, pyramid, lens.rays(pixels), channels, 1.0, 1.0, 1.0)


def fit_hand(frame: np.ndarray, lens: Lens, last: HandFit, move: np.ndarray, evidence: Evidence) -> HandFit:
    """Match the last frame's keyframe, from its answer there and a guess at the `move` since, in rays."""
    hand, keyframe, state = load_hand(), last.keyframe, last.state.copy()
    state.position[:2] += move * state.position[2]
    pyramid = hand_pyramid(frame, lens, last.pixels(lens) + lens.focal * move, state.position[2])
    match(keyframe.model, pyramid, state, _SEARCH, evidence)
    found = scores(hand_layout().regions, keyframe.model.worth, evidence.cells).tolist()
    shape = keyframe.shape + state.shape.dot(hand.modes.reshape(len(hand.modes), -1)).reshape(-1, 3)
    rays = mesh_rays(keyframe.shape, hand.modes, _POINTS, state)
    channels = hand.channels(hand.measures(shape, -state.position.dot(state.rotation)))
    # A finger that was outside the picture has no score, and counts as matched.
    fingers = [1.0 if math.isnan(score) else score for score in found[1:]]
    palm = found[0] if found[0] > 0 else 0.0
    return HandFit(keyframe, state, pyramid, rays, channels, palm, min(fingers[:2]), min(fingers[2:]))


def palms_apart(fit: HandFit, rays: np.ndarray) -> np.ndarray:
    """(21,): how far each of a fit's points is from `rays`."""
    return np.hypot(*(fit.rays - rays).T) / fit.palm


def false_tilt(fit: HandFit) -> np.ndarray:
    """(3,): the part of a fit's turn from its keyframe that is put down to the palm's cupping.

    A palm that cups narrows just as one that tilts does, and it cups when its fingers move.
    """
    turn, away = small_turn(fit.state.rotation, fit.keyframe.state.rotation), fit.state.position
    bend = fit.state.shape.dot(fit.state.shape)
    return (turn - away * (away.dot(turn) / away.dot(away))) * (bend / (bend + _RIGID**2))
