"""When to ask the teacher, what to believe, and how sure to be: pure functions of one frame's evidence."""

from enum import Enum, auto
from typing import NamedTuple

from tracker.face.thresholds import (
    AGREED,
    AUDIT_SHARES,
    FAINT,
    HELD,
    IN_VIEW,
    LEAP,
    LULL,
    PATIENCE,
    PROFILE,
    RETRY,
    SAME_PERSON,
    SETTLING,
    SIDE_ON,
    SOUND,
    SUDDEN,
    WIDE,
)

_CHANCE, _LEAST_CONFIDENCE = (
    0.2,
    0.05,
)  # the score of a model on anything at all; a tracked face is never at 0


class Verdict(Enum):
    """What a frame's pose is taken from."""

    FITTED = auto()  # the grey levels
    TAUGHT = auto()  # the teacher, in a view that the model has not learned
    LOST = auto()


class Standing(Enum):
    """The state of a face that is tracked. Its value is the most confidence that it allows."""

    CLEAR = 1.0
    COVERED = 0.7  # in part, so nothing is learned
    IN_PROFILE = 0.5  # expressions are doubtful
    UNPROVEN = 0.4  # the teacher or the mean texture denies that this is the face, so nothing is learned


class FitEvidence(NamedTuple):
    """What is known of a fit, and of the teacher's label if there is one. Angles are degrees."""

    score: float
    last_score: float
    leap: float  # from the predicted pose
    speed: float = 0.0  # from the last pose
    turn: float = 0.0  # from the camera
    denials: int = 0  # calls in a row on which the teacher saw no face where the fit saw one
    in_view: float = 1.0
    cut: bool = False  # whether the whole scene has changed
    apart: float | None = None  # from the teacher's pose; None if it sees no face
    taught_leap: float = 0.0
    taught_turn: float = 0.0

    @property
    def sudden(self) -> bool:
        return self.score < SUDDEN * self.last_score


def is_doubtful(seen: FitEvidence) -> bool:
    """Whether a fit must be checked by the teacher on this same frame."""
    if seen.score < HELD or seen.sudden or seen.speed > LEAP:
        return True
    return seen.score < SAME_PERSON and (seen.leap > LEAP or seen.denials > 0 or seen.turn > PROFILE)


def wants_label(novelty: float, since_asked: float, fruitless: bool, known_for: float) -> bool:
    """Whether a sound fit is worth a call: a component does not know what it sees, or an audit is due."""
    if fruitless and since_asked < RETRY:
        return False
    early, late = AUDIT_SHARES
    return novelty > 1 or since_asked >= min(early * known_for - RETRY, max(late * known_for, SETTLING), LULL)


def judge_sound(seen: FitEvidence) -> Verdict:
    """The verdict on a fit that was not doubtful, once the teacher has been asked."""
    return Verdict.LOST if seen.denials >= PATIENCE else Verdict.FITTED


def judge(seen: FitEvidence) -> Verdict:
    """The same for a doubtful fit."""
    score, steady = seen.score, seen.leap <= LEAP
    if score >= SAME_PERSON:
        return Verdict.FITTED
    if seen.cut or (score < SOUND and seen.in_view < IN_VIEW):
        return Verdict.LOST
    if seen.apart is None:  # in profile a middling fit can be 20 degrees off
        return Verdict.FITTED if score >= SOUND and steady and seen.turn <= PROFILE else Verdict.LOST
    if seen.taught_leap > WIDE and (seen.sudden or score < HELD):
        return Verdict.LOST
    if seen.apart < AGREED and score >= least_beside(seen.last_score):
        return Verdict.FITTED
    # The teacher finds faces behind hands too, so it leads only where the model could not be expected to.
    if seen.taught_turn > SIDE_ON:
        return Verdict.TAUGHT
    # Cover misleads the teacher more than it does a fit that has held steady.
    return (
        Verdict.FITTED if score >= HELD and steady and not seen.sudden and seen.apart < WIDE else Verdict.LOST
    )


def is_worth_learning(score: float, turn: float) -> bool:
    """Side on, the teacher reads a turn far too small, and a keyframe would then confirm that for good."""
    return score >= (SOUND if turn > SIDE_ON else HELD)


def least_beside(other: float) -> float:
    """The least score that is still a match, beside that of the last frame or of the other eye."""
    return max(FAINT, min(HELD, other / 2))


def standing(turn: float, covered: bool, denied: bool) -> Standing:
    if denied:
        return Standing.UNPROVEN
    return Standing.IN_PROFILE if turn > PROFILE else Standing.COVERED if covered else Standing.CLEAR


def confidence(score: float, state: Standing) -> float:
    """0 to 1."""
    return min(max((score - _CHANCE) / (SAME_PERSON - _CHANCE), _LEAST_CONFIDENCE), state.value)
