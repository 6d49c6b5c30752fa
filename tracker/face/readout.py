"""From a fit to a Reading: its landmarks to the ISPM, and the pose-free weights and the eyes to channels."""

import math
from functools import cache, partial

import numpy as np

from tracker.face.expressions import is_of_brows, name_expression
from tracker.face.eyes import CLOSED, NOVELTY, WIDE, Eyes, with_lids
from tracker.face.fit import HELD, SAME_PERSON, Fit, mesh_rays
from tracker.face.layout import MOUTH_ZONE
from tracker.face.learning.keyframes import degrees_turned, line_of_sight
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import Geometry
from tracker.face.teacher_schedule import covered_eyes
from tracker.face.template import MESH_POINTS, load_face
from tracker.geometry.lens import Lens
from tracker.prototypes.model import State
from tracker.tracking.follower import Reading

_EXACT = 1e-7  # the noise of landmarks that come from the model itself
_OTHER_EYE = np.array([1, 1, -1, 1, 0])  # what one eye's reading says of the other's
_BEHIND_NOSE = 35.0  # degrees of yaw from which the far eye is not read
_IN_PROFILE = 50.0  # degrees of turn from which expressions are doubtful
_COVERED_CONFIDENCE, _PROFILE_CONFIDENCE = 0.7, 0.5


def read_face(
    student: OnlineLearner, lens: Lens, fit: Fit, eyes: np.ndarray, uncovered: bool
) -> Reading | None:
    """`eyes` (2, 5) is what the eye components read."""
    geometry, state = student.likeness.geometry, fit.state
    view = geometry.ispm.analyse(
        mesh_rays(geometry.mesh, geometry.modes, _landmarks(), state), _EXACT, state[:3]
    )
    if view is None:
        return None
    weights, turn = view.weights - student.neutral.rest, degrees_turned(state)
    shape_channels = student.channel_map.dot(weights) - student.channel_zero
    if not uncovered and fit.scores[MOUTH_ZONE] < HELD:
        shape_channels *= is_of_brows("channels")
    _distrust_hidden(eyes, fit, turn, uncovered)
    most = _PROFILE_CONFIDENCE if turn > _IN_PROFILE else 1.0 if uncovered else _COVERED_CONFIDENCE
    confidence = min(max((fit.score - 0.2) / (SAME_PERSON - 0.2), 0.05), most)
    channels = name_expression(shape_channels, eyes[:, :NOVELTY])
    locate = partial(_locate, geometry, state, lens, student.eyes, eyes)
    return Reading(view.rotation, view.position, fit.precision, weights, channels, confidence, locate)


def _distrust_hidden(eyes: np.ndarray, fit: Fit, turn: float, uncovered: bool) -> None:
    """An eye that cannot be seen is taken to do as the other does, so that it never winks."""
    hidden = [covered or math.isnan(eyes[eye, 0]) for eye, covered in enumerate(covered_eyes(fit))]
    if turn > _BEHIND_NOSE:
        across = line_of_sight(fit.state)[0]
        hidden[int(across > 0)] |= abs(across) > math.sin(math.radians(_BEHIND_NOSE))
    if any(hidden):
        eyes[hidden] = 0 if all(hidden) else eyes[hidden.index(False)] * _OTHER_EYE
    if not uncovered:
        eyes[:, CLOSED] = eyes[:, CLOSED].min()
    for eye in eyes:
        eye[WIDE] -= max(eye[CLOSED], 0)


@cache
def _landmarks() -> np.ndarray:
    return np.array(load_face().spec["landmarks"])


def _locate(geometry: Geometry, state: State, lens: Lens, eyes: Eyes, readings: np.ndarray) -> np.ndarray:
    shape = geometry.mesh + np.einsum("k,kva->va", state.shape, geometry.modes)
    return lens.project(with_lids(shape, eyes, readings)[:MESH_POINTS] @ state.rotation.T + state.position)
