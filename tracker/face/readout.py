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
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import MOBILE_TRUST
from tracker.face.measures import BROWS, MOUTH, RIGHT_EYE, face_measures
from tracker.face.template import MESH_POINTS, load_face
from tracker.face.thresholds import HELD
from tracker.geometry.lens import Lens
from tracker.tracking.follower import Reading

_FAMILIAR = 16.0  # degrees from the usual view; from twice this the brows need a second witness
_LANDMARK_NOISE = 0.05  # cm, of those that expressions move


def read_face(
    learner: OnlineLearner,
    context: FrameContext,
    fit: Fit,
    analysis: Analysis,
    cover: Cover,
    turned: np.ndarray,
) -> Reading | None:
    """The pose is in the learner's present axes, and the confidence is the bare score.

    `turned` (3,) is the fit's turn since the last frame.
    """
    geometry, state, ispm = learner.user.geometry, fit.state, learner.user.ispm
    rays = partial(analysis.rays, geometry.mesh, geometry.modes, state, hidden=cover.hidden)
    start = np.zeros(len(ispm.modes))
    start[: len(state.shape)] = state.shape
    noise = _LANDMARK_NOISE * MOBILE_TRUST**0.5 / state.position[2]
    view = ispm.analyse(rays(_landmarks()), noise, (state.rotation, state.position, start))
    if view is None:
        return None
    rest, (across, down, away), (x, y, z) = learner.rest, fit.sight, learner.model.home.tolist()
    unusual = math.degrees(math.acos(min(across * x + down * y + away * z, 1)))
    change = fit.measures - rest.measures
    brows = face_measures().parts[BROWS]
    if unusual > _FAMILIAR:
        change[brows] = _corroborated(change[brows], analysis.measures[brows] - rest.measures[brows], unusual)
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
        (across, down),
    )
    named = name_expression(change, rest.lowest, unusual, learner.amounts)
    weights = view.weights[: len(state.shape)] - learner.model.rest
    covariance, drift = learner.pose_noise.of(fit.precision, weights, turned)
    channels = np.minimum(np.concatenate([named, eyes.channels])[_channel_order()] * learner.gains, 1)
    return Reading(
        view.rotation,
        view.position,
        covariance,
        weights,
        channels,
        fit.score,
        partial(_locate, rays, learner.lens(context.lens)),
        gaze=eyes.direction,
        drift=drift,
    )


def _corroborated(fitted: np.ndarray, read: np.ndarray, turn: float) -> np.ndarray:
    """The brows' `fitted` change, as far as their component has `read` it too, `turn` degrees from the usual.

    In a turn a fringe or a pair of glasses slides over the face, and the grey levels take that for the brows.
    """
    measures = face_measures()
    limit = 1.5 * np.maximum(read * np.sign(fitted), 0) + measures.noise[measures.parts[BROWS]] * 2
    share = min(turn / _FAMILIAR - 1, 1.0)
    return fitted + share * (np.minimum(np.maximum(fitted, -limit), limit) - fitted)


@cache
def _landmarks() -> np.ndarray:
    return np.array(load_face().spec["landmarks"])


@cache
def _channel_order() -> np.ndarray:
    made = [*signatures().names, *EYE_CHANNELS]
    return np.array([made.index(name) for name in channel_names()])


def _locate(rays: Callable[[np.ndarray], np.ndarray], lens: Lens) -> np.ndarray:
    return lens.focal * rays(np.arange(MESH_POINTS)) + lens[1:]
