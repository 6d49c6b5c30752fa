"""Fitting one person's model to one frame, guided by its components or by the teacher's label."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.face.components import Analysis
from tracker.face.guide import MeasureGuide
from tracker.face.layout import ABOVE_MASK, WHOLE, WITHOUT_EYES, ZONES, face_layout, new_state
from tracker.face.learning.keyframes import (
    Sight,
    degrees_off_axis,
    degrees_turned,
    head_pyramid,
    line_of_sight,
)
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.measures import face_measures
from tracker.face.template import MESH_POINTS
from tracker.face.thresholds import AGREED, NEAR, SAME_PERSON, SOUND
from tracker.geometry.lens import Lens
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, match_levels, scores
from tracker.prototypes.model import State, degrees_between, mesh_rays
from tracker.prototypes.pyramid import Pyramid

_SEARCH = Search(caution=200.0, joint=True, steps=6, reweightings=1)
_AT_ONCE = Search(steps=3, reweightings=1, at_once=True)
_RELIEF = 3.0  # cm that a face's cells lie before or behind its eyes
_TAUGHT = (1.0,) * 4  # the components' doubts when the teacher stands in for them
_CLEAR = 0.8  # scores are scaled up as far as noise keeps the best of them under this
_UNSURE = 0.07  # the variance of a component at which it errs as much again as the teacher does
_UNHEEDED = 100.0  # a variance that leaves the grey levels to themselves
_FAR = 0.1  # a shape weight that starts further than this from the last is matched from a coarser level
_ALL_POINTS = np.arange(MESH_POINTS)


@dataclass
class FrameContext:
    """One frame, and what has been asked of the teacher about it."""

    frame: np.ndarray
    lens: Lens  # as it was given. A learner may have an estimate of its own
    seconds: float
    evidence: Evidence  # scratch space
    lens_known: bool = True
    taught: bool = False
    notice: str | None = None


class Fit(NamedTuple):
    """The model's match to one frame."""

    state: State
    sight: Sight  # of that state
    pyramid: Pyramid
    precision: np.ndarray
    scores: list[float]  # of the layout's regions; NaN for one that is turned away
    measures: np.ndarray  # (J,), by the grey levels and the guide together
    analysis: Analysis | None = None  # of the components, if they were the guide
    label: FaceLabel | None = None  # if the teacher was

    @property
    def score(self) -> float:
        return self.scores[WHOLE] if self.scores[WHOLE] > 0 else 0.0

    @property
    def turn(self) -> float:
        """Degrees between the way that the face points and the camera."""
        return degrees_off_axis(self.sight)

    @property
    def resemblance(self) -> float:
        """The score, with or without the eyes: glasses come and go."""
        return max(self.score, self.scores[WITHOUT_EYES])

    @property
    def above_mask(self) -> float:
        """The score of the eyes and forehead."""
        return max(0.0, self.scores[ABOVE_MASK])

    @property
    def is_strange(self) -> bool:
        """Whether the face is unlike the model all over. Cover leaves at least one zone that matches well."""
        return self.resemblance < SOUND and not self.has_zone_over(SAME_PERSON)

    def has_zone_over(self, least: float) -> bool:
        return any(score > least for score in self.scores[ZONES])


def fit_by_components(
    learner: OnlineLearner, context: FrameContext, start: State, hidden: list[bool], calm: bool
) -> Fit:
    """Match from `start`. The components are read at the coarse pose.

    Those that were `hidden` in the last frame do not guide the fit. A `calm` head is likely to be where it
    is expected, so the coarse match is left out unless it turns out not to be.
    """
    pyramid = head_pyramid(context.frame, learner.lens(context.lens), start)
    while True:
        state = start.copy()
        if not calm:
            match_levels(learner.model, pyramid, state, _SEARCH, context.evidence, 2, 1)
        analysis = learner.components.analyse(learner.components.describe(pyramid, state))
        doubts = tuple(
            1 + (_UNHEEDED if unseen else variance) / _UNSURE
            for unseen, variance in zip(hidden, analysis.variances, strict=True)
        )
        fit = _finish(learner, context, pyramid, state, analysis.measures, doubts, int(calm), calm, analysis)
        if not calm or (fit.score > SAME_PERSON and shift_between(state, start) < NEAR):
            return fit
        calm = False


def shift_between(a: State, b: State) -> float:
    """Roughly the cm that a face's cells move across the view."""
    moved = math.dist(a.position[:2].tolist(), b.position[:2].tolist())
    return moved + _RELIEF * math.radians(degrees_between(a, b))


def fit_by_label(
    learner: OnlineLearner, context: FrameContext, label: FaceLabel, near: Fit | None, level: int = 1
) -> Fit:
    """Match with the teacher as guide: from the pose of a fit that is `near`, or from its own, or both.

    The match from `near` starts on `level`.
    """
    taught, fits = taught_state(learner, label), []
    if near is not None:
        fits.append(
            _finish(learner, context, near.pyramid, near.state.copy(), label.measures, _TAUGHT, level)
        )
    apart = degrees_between(taught, fits[0].state) if fits else np.inf
    if apart > AGREED * 2 / 3 or fits[0].score < SOUND:
        pyramid = head_pyramid(context.frame, learner.lens(context.lens), taught)
        other = _finish(learner, context, pyramid, taught, label.measures, _TAUGHT, 2)
        # A middling score can come of a face that is moved and turned the wrong way to match.
        fits = [*fits, other] if fits and (apart < AGREED or fits[0].score >= SAME_PERSON) else [other]
    return max(fits, key=lambda fit: fit.score)._replace(label=label)


def taught_state(learner: OnlineLearner, label: FaceLabel) -> State:
    weights = face_measures().to_modes @ (label.measures - learner.user.geometry.measures)
    return new_state(label.rotation, label.position, weights)


def _finish(
    learner: OnlineLearner,
    context: FrameContext,
    pyramid: Pyramid,
    state: State,
    taught: np.ndarray,
    doubts: tuple[float, ...],
    level: int,
    at_once: bool = False,
    analysis: Analysis | None = None,
) -> Fit:
    """Match from `level` down, guided by measures (J,) with `doubts` times the teacher's variance."""
    geometry = learner.user.geometry
    guide = MeasureGuide.of(geometry.of_modes, taught - geometry.measures, degrees_turned(state), doubts)
    jump = face_measures().to_modes.dot(guide.tethered(state.shape)[1])
    state.shape[:] += jump
    level, search = max(level, int(jump.dot(jump) > _FAR**2)), _AT_ONCE if at_once else _SEARCH
    precision = match_levels(guide.on(learner.model), pyramid, state, search, context.evidence, level, 0)
    found = scores(face_layout().regions, learner.model.worth, context.evidence.cells)
    if learner.clarity is not None and learner.clarity < _CLEAR:
        learner.clarity = max(learner.clarity, found[WHOLE])
        found /= min(learner.clarity / _CLEAR, 1)
    fitted = geometry.measures + guide.tethered(state.shape)[0]
    return Fit(state, line_of_sight(state), pyramid, precision, found.tolist(), fitted, analysis)


def against_earlier(learner: OnlineLearner, context: FrameContext, fit: Fit) -> Fit:
    """A fit scored by the mean texture of a while ago. A model that is learning can drift to another face."""
    model, state = learner.earlier(fit.state)
    match_levels(model, fit.pyramid, state, _SEARCH._replace(steps=2), context.evidence, 1, 0)
    found = scores(face_layout().regions, model.worth, context.evidence.cells)
    return fit._replace(scores=(found / min((learner.clarity or 1.0) / _CLEAR, 1)).tolist())


def mesh_pixels(learner: OnlineLearner, state: State, given: Lens) -> np.ndarray:
    """(468, 2)"""
    geometry, lens = learner.user.geometry, learner.lens(given)
    return lens.focal * mesh_rays(geometry.mesh, geometry.modes, _ALL_POINTS, state) + lens[1:]
