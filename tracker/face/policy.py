"""When to ask the teacher, what to believe, and what to learn from: pure functions of one frame's evidence.

A score is the mean correlation of image and model. On its own user a model mostly scores over 0.8, and on
anyone else 0.3 to 0.6.
"""

from enum import Enum, auto
from typing import NamedTuple

SAME_PERSON = 0.72  # score: nobody else reaches it, so the fit needs no second opinion
SOUND = 0.55  # score: the fit stands even if the teacher sees no face
HELD = 0.42  # score: enough to go on without asking
FAINT = 0.27  # score: less is no match at all, of the face or of one zone of it
SUDDEN = 0.7  # of the last frame's score: less means a cut, a hand, or a very quick move
AGREED = 12.0  # degrees between fit and teacher, whose own error in a wide turn is nearly this
LEAP = 5.0  # degrees in a frame, or from the predicted pose: more is checked
MOST_LEAP = 22.0  # degrees: no head turns further from its predicted pose in one frame
SIDE_ON = 38.0  # degrees from the camera, beyond which the far side of the face is hidden
IN_VIEW = 0.65  # of the mesh: with less inside the picture, the teacher errs as well
AUDIT = 1.0  # seconds between labels. They begin closer, and grow further apart as a face is known
LAST_AUDIT = 4.0  # seconds between labels in the end
DENIALS = 4  # calls in a row that see no face, after which a fit is dropped however well it matches
UNPROVEN = 0.4  # confidence, at most, while the teacher or the mean texture denies that this is the face
RETRY = 0.1  # seconds before asking again, when the last answer taught nothing


class Verdict(Enum):
    """What a frame's pose is taken from. Each is also the state that the follower is then in."""

    FITTED = auto()  # the grey levels
    TAUGHT = auto()  # the teacher, in a view that the model has not learned
    LOST = auto()


class FitEvidence(NamedTuple):
    """What is known of a fit, and of the teacher's label if there is one. Angles are degrees."""

    score: float
    last_score: float
    leap: float  # from the predicted pose
    in_view: float = 1.0
    cut: bool = False  # whether the whole scene has changed
    apart: float | None = None  # from the teacher's pose; None if it sees no face
    taught_leap: float = 0.0
    taught_turn: float = 0.0


def is_doubtful(score: float, last_score: float, leap: float, speed: float) -> bool:
    """Whether a fit must be checked by the teacher on this same frame. `speed` is in degrees a frame."""
    return score < max(HELD, SUDDEN * last_score) or speed > LEAP or (leap > LEAP and score < SAME_PERSON)


def wants_label(novelty: float, since_asked: float, fruitless: bool, known_for: float) -> bool:
    """Whether a sound fit is worth a call: a component does not know what it sees, or an audit is due."""
    if fruitless and since_asked < RETRY:
        return False
    return novelty > 1 or since_asked >= min(known_for / 4 - RETRY, max(known_for / 20, AUDIT), LAST_AUDIT)


def judge(seen: FitEvidence) -> Verdict:
    """The verdict on a doubtful fit, once the teacher has been asked."""
    score, sudden = seen.score, seen.score < SUDDEN * seen.last_score
    if score >= SAME_PERSON:
        return Verdict.FITTED
    if seen.cut or (score < SOUND and seen.in_view < IN_VIEW):
        return Verdict.LOST
    if seen.apart is None:
        return Verdict.FITTED if score >= SOUND and seen.leap <= LEAP else Verdict.LOST
    if seen.taught_leap > MOST_LEAP and (sudden or score < HELD):
        return Verdict.LOST
    if seen.apart < AGREED and score >= min(max(FAINT, seen.last_score / 2), HELD):
        return Verdict.FITTED
    if (
        score >= HELD
        and not sudden
        and seen.leap <= LEAP
        and seen.apart < MOST_LEAP
        and seen.taught_turn <= SIDE_ON
    ):
        return Verdict.FITTED  # cover misleads the teacher more than it does a fit that has held steady
    # The teacher finds faces behind hands too, so it leads only where the model could not be expected to.
    return Verdict.TAUGHT if seen.taught_turn > SIDE_ON else Verdict.LOST


def confidence(score: float, turn: float, covered: bool) -> float:
    """0 to 1. Cover and a wide turn each set a ceiling, since expressions are then doubtful."""
    ceiling = 0.5 if turn > SIDE_ON + AGREED else 0.7 if covered else 1.0
    return min(max((score - 0.2) / (SAME_PERSON - 0.2), 0.05), ceiling)
