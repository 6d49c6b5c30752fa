"""Which hand is the user's: the one first seen, known by where it was and by whether it is a left or a right."""

import math

import numpy as np

from tracker.learning.hand import load_hand
from tracker.learning.hand_teacher import HandTeacher, Label, around_hand
from tracker.learning.teacher import Region
from tracker.lens import Lens
from tracker.pipeline.lookout import Lookout

_SURE_PRESENCE = 0.8  # to take up a hand; half is enough to keep one
_MOST_VOTES, _SETTLED_VOTES = 8.0, 2.5
_CONTRARY = 0.5  # a label this sure of the other side speaks against the hand
_BENEFIT_OF_DOUBT = 0.3  # seconds for which contrary labels are put down to the teacher
_REACH, _SPEED = 0.5, 3.0  # regions, and regions a second: how far a lost hand can have gone
_MOST_CANDIDATES = 3
_HANDOVER = 2.0  # seconds for which the other hand must be shown, open, to take over
_HANDOVER_NOTICE = "Now following the other hand."


class HandIdentity:
    def __init__(self, teacher: HandTeacher) -> None:
        self.notice: str | None = None
        self.doubted_since = math.inf  # when the teacher began to take the hand for the other
        self._teacher, self._votes, self._offered_since = teacher, 0.0, math.inf

    @property
    def right(self) -> bool:
        return self._votes >= 0

    def accepts(self, label: Label, seconds: float, *, unbroken: bool) -> bool:
        """Whether a label of the followed hand's region is of that hand. `unbroken`: the fit says so."""
        if self._is_contrary(label) and not (unbroken and self.doubted_since == math.inf):
            self.doubted_since = min(self.doubted_since, seconds)
            return seconds - self.doubted_since < _BENEFIT_OF_DOUBT
        self._vote(label)
        return True

    def search(
        self,
        frame: np.ndarray,
        lens: Lens,
        seconds: float,
        lookout: Lookout,
        place: Region | None,
        away: float,
    ) -> Label | None:
        """Look for the user's hand, which was at `place` until `away` seconds ago."""
        height, width = frame.shape[:2]
        regions = self._teacher.find(frame, Region((width - 1) / 2, (height - 1) / 2, max(width, height), 0))
        if place and not regions and lookout.thorough and 2 * place.side < max(width, height):
            regions = self._teacher.find(frame, place._replace(side=2 * place.side, angle=0))
        if place:
            reach = place.side * (_REACH + _SPEED * away)
            regions = [region for region in regions if math.dist(region[:2], place[:2]) < reach]
            regions.sort(key=lambda region: math.dist(region[:2], place[:2]))
            regions += [place] if lookout.eager else []
        offered = None
        for region in regions[:_MOST_CANDIDATES]:
            rough = self._teacher.label(frame, region)
            label = rough and self._teacher.label(frame, around_hand(rough.points))
            if label is None or label.presence < _SURE_PRESENCE:
                continue
            if label.rightness * self._votes >= 0:
                self._vote(label)
                return label
            offered = label if _is_held_up(label, lens) or abs(self._votes) < _SETTLED_VOTES else offered
        self._offered_since = min(self._offered_since, seconds) if offered else math.inf
        if offered and seconds - self._offered_since >= _HANDOVER:
            self._votes, self.notice = 0.0, _HANDOVER_NOTICE
            self._vote(offered)
            return offered
        return None

    def _is_contrary(self, label: Label) -> bool:
        against = -label.rightness if self.right else label.rightness
        return abs(self._votes) >= _SETTLED_VOTES and against > _CONTRARY

    def _vote(self, label: Label) -> None:
        self._votes = min(max(self._votes + label.rightness, -_MOST_VOTES), _MOST_VOTES)
        self.doubted_since = self._offered_since = math.inf


def _is_held_up(label: Label, lens: Lens) -> bool:
    """Whether a hand is open, with its palm to the camera and its fingers up."""
    hand = load_hand()
    shape, rotation, _ = hand.place(label.points, label.rightness > 0, lens)
    found = hand.measures(shape, rotation[2])
    return bool(min(rotation[1, 1], rotation[2, 2]) > 0.7 and min(found["index"], found["others"]) > 1.6)
