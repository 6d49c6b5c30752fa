"""Who a face is, and who is followed when there are too many: pure functions, as in `policy`."""

from typing import NamedTuple

from tracker.face.policy import HELD, SAME_PERSON, SOUND

WAIT_ALONE = 2.0  # seconds for which someone who was lost is expected back
WAIT_IN_COMPANY = 10.0  # seconds before someone who was in view beside them is followed in their stead
PATIENCE = 4  # looks in a row at an unknown, whole face in their place, before it is someone else's
BEYOND_DOUBT = 0.78  # score: it is this person, wherever they are and whoever else is there


class Claim(NamedTuple):
    """A person's claim to be followed. The greater wins, field by field."""

    chosen: bool  # by a click
    has_profile: bool
    living: bool
    seniority: float  # seconds since they were first seen


class Circumstances(NamedTuple):
    """Where a face was found, as that bears on the person who was last lost."""

    gone: float  # seconds since that person was seen
    same_scene: bool
    in_place: bool  # where they were
    bystander: bool  # where someone else was already

    @property
    def expected(self) -> bool:
        return self.same_scene and not self.bystander and self.gone < WAIT_ALONE


def is_match(resemblance: float, score: float, above_mask: float, where: Circumstances | None) -> bool:
    """Whether a fit shows its model's person. `where` is None unless they are the one who was last lost.

    The likelier that they are to be there, the less need show. In their own place, a mask is no obstacle.
    """
    if where is None or (not where.same_scene and not where.bystander):
        # Faces are more alike without their eyes, so a match of that kind must be closer.
        return score >= SAME_PERSON or (resemblance >= BEYOND_DOUBT and score >= HELD)
    if where.bystander:
        return resemblance >= BEYOND_DOUBT and score >= HELD
    if above_mask >= (SOUND if where.in_place else SAME_PERSON):
        return True
    return score >= HELD and resemblance >= (
        SAME_PERSON if not where.expected else HELD if where.in_place else SOUND
    )


def may_step_in(where: Circumstances, doubts: int, room_for_both: bool) -> bool:
    """Whether someone else may now be followed. `doubts` counts looks at them in the lost person's place."""
    if where.in_place and where.expected:
        return doubts >= PATIENCE
    return room_for_both or (where.gone > WAIT_IN_COMPANY if where.bystander else not where.expected)


def patience_with_cover(known_whole: bool) -> float:
    """Seconds for which a lopsided face is waited on, in case it is the lost person behind a hand.

    Light from one side looks the same and does not go away. A model of a lopsided face is worth less waiting.
    """
    return WAIT_IN_COMPANY if known_whole else WAIT_ALONE


def displaces(rival: Claim, holder: Claim, holder_lifeless: bool) -> bool:
    """Whether a face in view takes the place of one that is followed. Sitting still for a moment is safe."""
    earlier = rival.seniority > holder.seniority
    return rival > holder and (rival[:2] > holder[:2] or (rival.living and (earlier or holder_lifeless)))
