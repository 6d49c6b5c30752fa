"""When a hand needs the teacher: at once if a click may depend on it, and otherwise as seldom as is safe."""

import numpy as np

from tracker.hand.fit import HandFit
from tracker.prototypes.model import degrees_between

HELD = 0.5  # a palm score above which the fit's position can be used
MATCHED = 0.7  # and one at which it is surely the same palm
_FINGER_MATCHED = 0.65
_MOST_BEND = 0.4  # in shape weights
_TURNED, _MOST_TURN = 8.0, 18.0  # degrees
_MOST_GESTURE = 0.2  # in any channel
_PRESS, _RELEASE = 0.75, 0.4  # only the teacher takes `pinch` across these
_READY = 1.35  # with the other fingers less far out than this, no pinch is near
SOON, _LATER, _AUDIT = 0.07, 0.24, 0.6  # seconds


def teacher_interval(fit: HandFit, last: HandFit) -> float:
    """Seconds that may pass between calls of the teacher, given this fit. `last` is the frame before."""
    keyframe, pinch, before = fit.keyframe, fit.channels[0], last.channels[0]
    changes = np.abs(fit.channels - keyframe.channels).tolist()
    crosses = before <= _PRESS < pinch or pinch < _RELEASE <= before
    if fit.palm_score < HELD or crosses or max(changes) > _MOST_GESTURE:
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
        or (_RELEASE + _PRESS) / 2 < pinch <= _PRESS
    ):
        return SOON
    return _LATER if turn > _TURNED else _AUDIT
