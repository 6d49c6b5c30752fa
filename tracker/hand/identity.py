"""Which hand is the user's: the one first seen, known by its place and by being a left or a right."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from tracker.geometry.lens import Lens
from tracker.hand.template import load_hand
from tracker.teacher.hand import HandTeacher, Label, around_hand
from tracker.teacher.region import Region
from tracker.tracking.search_schedule import SearchSchedule

_SURE_PRESENCE = 0.8  # to start following a hand; 0.5 is enough to go on
_CERTAIN_PRESENCE = 0.96  # a real hand soon reaches this, and a face mistaken for one does not
_MOST_VOTES, _SETTLED_VOTES = 8.0, 1.5
_LEAST_FOLLOWED = 0.4  # seconds; a hand that only passes through the view is not waited for
_CLEAR = 0.3  # a label's rightness that tells the side clearly
_CONTRARY_SECONDS = 0.3  # for which labels of the other side count as the teacher's error
_REACH, _SPEED = 0.5, 5.0  # regions, and regions a second: how far a lost hand can have gone
_MOST_CANDIDATES = 3
_HANDOVER = 2.0  # seconds for which the other hand must be shown, open, to take over
_HANDOVER_NOTICE = "Now following the other hand."


class HandIdentity:
    """The record of which hand is followed, left or right, and the search that finds it again."""

    def __init__(self, teacher: HandTeacher) -> None:
        self.notice: str | None = None
        self.certain = False  # whether the teacher has been certain of the hand since it was found
        self._teacher, self._votes = teacher, 0.0
        self._known = False  # whether a hand has been followed for long enough to be waited for
        self._voted_at = self._found_at = self._doubted_since = self._offered_since = math.inf

    @property
    def right(self) -> bool:
        return self._votes >= 0

    @property
    def in_doubt(self) -> bool:
        return self._doubted_since < math.inf

    def accepts(self, label: Label, seconds: float, *, unbroken: bool) -> bool:
        """Whether a label of the followed hand's region is of that hand. `unbroken`: the fit agrees."""
        self._note_followed(seconds)
        against = self._against(label)
        if self._known and (against > -_CLEAR if self.in_doubt else against > 0 and not unbroken):
            self._doubted_since = min(self._doubted_since, seconds)
            return seconds - self._doubted_since < _CONTRARY_SECONDS
        self._vote(label, seconds)
        return True

    def search(
        self,
        frame: np.ndarray,
        lens: Lens,
        seconds: float,
        searches: SearchSchedule,
        place: Region | None,
        away: float,
    ) -> Label | None:
        """Look for the user's hand, which was at `place` until `away` seconds ago."""
        self._note_followed(seconds - away)
        offered = None
        for region in islice(self._candidates(frame, searches, place, away), _MOST_CANDIDATES):
            label = self._teacher.label(frame, region)
            if label and not (self._known and self._against(label) > _CLEAR):
                label = self._teacher.label(frame, around_hand(label.points))
            if label is None or label.presence < _SURE_PRESENCE:
                continue
            if not self._known or self._against(label) < -_CLEAR:
                return self._take(label, seconds)
            offered = label if _is_held_up(label, lens) else offered
        self._offered_since = min(self._offered_since, seconds) if offered else math.inf
        if offered and seconds - self._offered_since >= _HANDOVER:
            self._known, self.notice = False, _HANDOVER_NOTICE
            return self._take(offered, seconds)
        return None

    def _candidates(
        self, frame: np.ndarray, searches: SearchSchedule, place: Region | None, away: float
    ) -> Iterator[Region]:
        height, width = frame.shape[:2]
        regions = self._teacher.find(frame, Region((width - 1) / 2, (height - 1) / 2, max(width, height), 0))
        if place is None:
            yield from regions
            return
        if not regions and searches.thorough and 3 * place.side < max(width, height):  # too small to be seen?
            regions = self._teacher.find(frame, place._replace(side=2 * place.side, angle=0))
        reach = place.side * (_REACH + _SPEED * away) if self._known else math.inf
        by_distance = sorted((math.dist(region[:2], place[:2]), region) for region in regions)
        yield from (region for distance, region in by_distance if distance < reach)
        if searches.eager:
            yield place

    def _note_followed(self, until: float) -> None:
        established = self.certain and until - self._found_at >= _LEAST_FOLLOWED
        self._known |= established and abs(self._votes) >= _SETTLED_VOTES

    def _against(self, label: Label) -> float:
        return -label.rightness if self.right else label.rightness

    def _take(self, label: Label, seconds: float) -> Label:
        self._votes, self._found_at = self._votes if self._known else 0.0, seconds
        self.certain = self.certain and seconds - self._voted_at < _LEAST_FOLLOWED
        self._vote(label, seconds)
        return label

    def _vote(self, label: Label, seconds: float) -> None:
        self.certain, self._voted_at = self.certain or label.presence >= _CERTAIN_PRESENCE, seconds
        self._votes = min(max(self._votes + label.rightness, -_MOST_VOTES), _MOST_VOTES)
        self._doubted_since = self._offered_since = math.inf


def _is_held_up(label: Label, lens: Lens) -> bool:
    """Whether a hand is open, with its palm to the camera and its fingers up."""
    hand = load_hand()
    shape, rotation, position = hand.place(label.points, label.rightness > 0, lens)
    found = hand.measures(shape, -position @ rotation)
    return bool(min(rotation[1, 1], rotation[2, 2]) > 0.7 and min(found["index"], found["others"]) > 1.6)
