"""When a hand needs the teacher: at once if a click may depend on it, and otherwise as seldom as is safe."""

import numpy as np

from tracker.hand.fit import HandFit
from tracker.prototypes.model import degrees_between

HELD = 0.5  # a palm score above which the fit's position can be used
MATCHED = 0.7  # and one at which it is surely the same palm
_FINGER_MATCHED = 0.65
_MOST_BEND = 0.4  # in shape weights
_TURNED, _MOST_TURN = 8.0, 18.0  # degrees
# Changes in the channels since the last label, at which the teacher is called: at once, and soon.
_MOST_GESTURE, _SOME_GESTURE = np.array([0.12, 0.2, 0.2]), 0.05
_CLOSING = (0.3, 0.9)  # a pinch between these is on its way, and any change in it may be a press or a release
_READY = 1.35  # with the other fingers less far out than this, no pinch is near
SOON, _LATER, _AUDIT = 0.07, 0.24, 0.6  # seconds


def teacher_interval(fit: HandFit, labelled: np.ndarray) -> float:
    """Seconds that may pass between calls of the teacher. `labelled` is the fit's channels at the last."""
    keyframe, changes = fit.keyframe, np.abs(fit.channels - labelled)
    closing = _CLOSING[0] < labelled[0] < _CLOSING[1] and changes[0] > _SOME_GESTURE / 2
    if fit.palm_score < HELD or closing or (changes > _MOST_GESTURE).any():
        return 0.0
    if fit.pinch_score < _FINGER_MATCHED:
        ready = keyframe.measures["others"] > _READY
        return 0.0 if ready else SOON
    turn = degrees_between(fit.state, keyframe.state)
    if (
        fit.palm_score < MATCHED
        or fit.others_score < _FINGER_MATCHED
        or np.abs(fit.state.shape).max() > _MOST_BEND
        or turn > _MOST_TURN
        or changes.max() > _SOME_GESTURE
    ):
        return SOON
    return _LATER if turn > _TURNED else _AUDIT
