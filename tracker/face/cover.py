"""Which components are hidden, by a hand or by the turn of the head. Those are not read or learned."""

import math
from typing import NamedTuple

from tracker.face.fit import Fit
from tracker.face.layout import AROUND_EYES, LOWER_ZONES, UPPER_ZONES
from tracker.face.learning.keyframes import line_of_sight
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import sample_all, symmetry
from tracker.face.policy import AGREED, FAINT, HELD, SIDE_ON
from tracker.prototypes.cells import Evidence

WHOLE_FACE = 0.55  # the symmetry of a face that nothing hides
_LOPSIDED = 0.35  # between the scores around the two eyes; a gentle wink makes about 0.2
_LOWER_FACE = 4.5  # cm below the eyes


class Cover(NamedTuple):
    """What cannot be seen in one frame."""

    hidden: list[bool]  # for each component, wholly or in part: the teacher then makes up what it cannot see
    anywhere: bool  # whether something is in front of the face

    @property
    def seen(self) -> list[int]:
        return [part for part, hidden in enumerate(self.hidden) if not hidden]


def find_cover(learner: OnlineLearner, fit: Fit) -> Cover:
    scores, across = fit.scores, line_of_sight(fit.state)[0]
    right, left = (scores[zone] for zone in AROUND_EYES)
    eyes = [own < max(FAINT, min(HELD, other - _LOPSIDED)) for own, other in ((right, left), (left, right))]
    turned = abs(across) > math.sin(math.radians(SIDE_ON)) * 2 / 3
    upper = any(score < FAINT for score in scores[UPPER_ZONES]) or (any(eyes) and not turned)
    lower = any(score < FAINT for score in scores[LOWER_ZONES])
    if lower and fit.label is not None:
        # A new expression can match as badly as a hand does, but its two halves are alike.
        lower = frame_symmetry(learner, fit, _LOWER_FACE) < WHOLE_FACE
    profile = abs(across) > math.sin(math.radians(SIDE_ON + AGREED))
    eyes[int(across > 0)] |= profile
    return Cover([lower, profile or all(eyes), *eyes], upper or lower)


def frame_symmetry(learner: OnlineLearner, fit: Fit, below: float = -math.inf) -> float:
    seen = Evidence.empty(len(learner.model.base))
    sample_all(learner.model, fit.pyramid, fit.state, seen)
    return symmetry(seen.seen, below)
