"""Which components are hidden, by a hand or by the turn of the head. Those are not read or learned."""

import math
from typing import NamedTuple

from tracker.face.fit import Fit
from tracker.face.layout import AROUND_EYES, LOWER_ZONES, UPPER_ZONES
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import sample_all, symmetry
from tracker.face.policy import least_beside
from tracker.face.thresholds import FAINT, PROFILE, SOUND, WIDE
from tracker.prototypes.cells import Evidence

_LOWER_FACE = 4.5  # cm below the eyes


class Cover(NamedTuple):
    """What cannot be seen in one frame."""

    hidden: list[bool]  # for each component, wholly or in part: the teacher then makes up what it cannot see
    anywhere: bool  # whether something is in front of the face

    @property
    def seen(self) -> list[int]:
        return [part for part, hidden in enumerate(self.hidden) if not hidden]


def find_cover(learner: OnlineLearner, fit: Fit) -> Cover:
    scores, across = fit.scores, math.degrees(math.asin(fit.sight[0]))
    right, left = scores[AROUND_EYES[0]], scores[AROUND_EYES[1]]
    eyes = [right < least_beside(left), left < least_beside(right)]
    upper = any(score < FAINT for score in scores[UPPER_ZONES]) or (any(eyes) and abs(across) < WIDE)
    lower = any(score < FAINT for score in scores[LOWER_ZONES])
    if lower and fit.label is not None:
        # A new expression can match as badly as a hand does, but its two halves are alike.
        lower = frame_symmetry(learner, fit, _LOWER_FACE) < SOUND
    profile = abs(across) > PROFILE
    eyes[int(across > 0)] |= profile
    return Cover([lower, profile or all(eyes), *eyes], upper or lower)


def frame_symmetry(learner: OnlineLearner, fit: Fit, below: float = -math.inf) -> float:
    seen = Evidence.empty(len(learner.model.base))
    sample_all(learner.model, fit.pyramid, fit.state, seen)
    return symmetry(seen.seen, below)
