"""From a fit to a Reading: measured landmarks to the ISPM, and measures to channels."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from tracker.face.channels import channel_names, name_expression, signatures
from tracker.face.components import Analysis
from tracker.face.cover import Cover
from tracker.face.eyes import EYE_CHANNELS
from tracker.face.fit import Fit, FrameContext
from tracker.face.layout import MOUTH_ZONE
from tracker.face.learning.keyframes import degrees_turned, line_of_sight
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import MOBILE_TRUST
from tracker.face.measures import BROWS, MOUTH, RIGHT_EYE, face_measures
from tracker.face.policy import HELD, confidence
from tracker.face.template import MESH_POINTS, load_face
from tracker.geometry.lens import Lens
from tracker.geometry.linear import inverse_corner
from tracker.support.compiled import kernel
from tracker.tracking.follower import Reading

_LANDMARK_NOISE = 0.05  # cm, of those that expressions move
# Of the fit's covariance, the share that changes from frame to frame. The rest is the model's own error.
_LEAST_SHARE, _MOST_SHARE, _NOISE_MARGIN = 0.02, 0.45, 0.6
_LEAST_MOVE = (0.002, 0.002, 0.05)  # cm of error in the position, at the least
_FALSE_NOD = 0.003  # radians by which a whole expression may tip the fit, however clear the picture
_SKIN_SLIDE = (0.01, 0.02, 0.15)  # cm by which a whole expression seems to move the head


def read_face(
    learner: OnlineLearner,
    context: FrameContext,
    fit: Fit,
    analysis: Analysis,
    cover: Cover,
    turned: np.ndarray,
) -> Reading | None:
    """The pose is in the learner's present axes. `turned` (3,) is the fit's turn since the last frame."""
    geometry, state, ispm = learner.user.geometry, fit.state, learner.user.ispm
    rays = partial(analysis.rays, geometry.mesh, geometry.modes, state, hidden=cover.hidden)
    start = np.zeros(len(ispm.modes))
    start[: len(state.shape)] = state.shape
    noise = _LANDMARK_NOISE * MOBILE_TRUST**0.5 / state.position[2]
    view = ispm.analyse(rays(_landmarks()), noise, (state.rotation, state.position, start))
    if view is None:
        return None
    turn, rest = degrees_turned(state), learner.rest
    unusual = math.degrees(math.acos(min(line_of_sight(state).dot(learner.model.home), 1)))
    change = fit.measures - rest.measures
    for part, unseen in ((MOUTH, not fit.scores[MOUTH_ZONE] >= HELD), (BROWS, True)):
        if cover.hidden[part] and unseen:
            change[face_measures().parts[part]] = 0
    eyes = learner.eyes.read(
        context.seconds,
        analysis.measures,
        rest.measures,
        analysis.looks,
        analysis.features[RIGHT_EYE:],
        cover.hidden[RIGHT_EYE:],
        unusual,
    )
    named = name_expression(change, rest.lowest, unusual, learner.amounts)
    weights = view.weights[: len(state.shape)] - learner.model.rest
    covariance, learner.noise_share = _covariance(fit.precision, weights, turned, learner.noise_share)
    channels = np.minimum(np.concatenate([named, eyes.channels])[_channel_order()] * learner.gains, 1)
    return Reading(
        view.rotation,
        view.position,
        covariance,
        weights,
        channels,
        confidence(fit.score, turn, cover.anywhere),
        partial(_locate, rays, learner.lens(context.lens)),
        gaze=eyes.direction,
    )


@kernel
def _covariance(
    precision: np.ndarray, weights: np.ndarray, turned: np.ndarray, share: float
) -> tuple[np.ndarray, float]:
    """The pose's covariance (6, 6), and the next `share` of the fit's own that is noise in this picture.

    No model has an expression exactly, so the pose is less sure the larger that one is.
    """
    covariance, expression = inverse_corner(precision, 6), np.sum(weights**2)
    shiver = turned[0] ** 2 / covariance[0, 0] + turned[1] ** 2 / covariance[1, 1]
    # Equal steps up and down settle on the median.
    share = min(
        max(share * (1.07 if _NOISE_MARGIN * shiver > share else 1 / 1.07), _LEAST_SHARE), _MOST_SHARE
    )
    covariance *= share + max(_MOST_SHARE, _FALSE_NOD**2 / covariance[0, 0]) * expression
    for axis in range(3):
        covariance[3 + axis, 3 + axis] += (
            _LEAST_MOVE[axis] ** 2 + min(expression, 1.0) * _SKIN_SLIDE[axis] ** 2
        )
    return covariance, share


@cache
def _landmarks() -> np.ndarray:
    return np.array(load_face().spec["landmarks"])


@cache
def _channel_order() -> np.ndarray:
    made = [*signatures().names, *EYE_CHANNELS]
    return np.array([made.index(name) for name in channel_names()])


def _locate(rays: Callable[[np.ndarray], np.ndarray], lens: Lens) -> np.ndarray:
    return lens.focal * rays(np.arange(MESH_POINTS)) + lens[1:]
