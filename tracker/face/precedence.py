"""Who a face is, and who is followed when there are too many: pure functions, as in `policy`."""

from typing import NamedTuple

from tracker.face.thresholds import (
    BEYOND_DOUBT,
    HELD,
    PATIENCE,
    SAME_PERSON,
    SOUND,
    SUDDEN,
    WAIT_ALONE,
    WAIT_IN_COMPANY,
)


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


def may_be_covered(where: Circumstances, symmetry: float, known_symmetry: float, room_for_both: bool) -> bool:
    """Whether a face of this `symmetry` is waited on, in case it is the lost person behind a hand.

    Light from one side looks the same and does not go away. A model of a lopsided face is worth less waiting.
    """
    patience = WAIT_IN_COMPANY if known_symmetry >= SOUND else WAIT_ALONE
    return (
        symmetry < SOUND
        and where.same_scene
        and (where.in_place or not room_for_both)
        and where.gone < patience
    )


def shows_more(symmetry: float, known_symmetry: float) -> bool:
    """Whether a frame shows whole a face that was covered when its model was made."""
    return known_symmetry < SOUND < symmetry and known_symmetry < SUDDEN * symmetry


def displaces(rival: Claim, holder: Claim, holder_lifeless: bool) -> bool:
    """Whether a face in view takes the place of one that is followed. Sitting still for a moment is safe."""
    earlier = rival.seniority > holder.seniority
    return rival > holder and (rival[:2] > holder[:2] or (rival.living and (earlier or holder_lifeless)))
