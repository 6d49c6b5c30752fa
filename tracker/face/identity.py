"""Whose face is followed: finding them again, and taking up someone new."""

import math

import numpy as np

from tracker.face.cover import WHOLE_FACE, frame_symmetry
from tracker.face.fit import Fit, FrameContext, fit_by_label, taught_state
from tracker.face.learning.keyframes import degrees_turned
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import SEASONED, OnlineLearner
from tracker.face.learning.perspective import PerspectivePrior
from tracker.face.policy import AGREED, HELD, SAME_PERSON, SOUND
from tracker.face.profile import Profile
from tracker.face.template import load_face
from tracker.prototypes.model import degrees_between
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region
from tracker.tracking.search_schedule import SearchSchedule

_WAIT_ALONE, _WAIT_IN_COMPANY = 2.0, 10.0  # seconds before a face somewhere else is taken up
_PROBATION = 5.0  # seconds in which a profile may yet turn out to fit
_MORE_WHOLE = 0.2  # symmetry; a frame with this much more than the model shows that the model was covered
_BEYOND_DOUBT = 0.78  # the score at which someone taken for a bystander is the user after all
_DASH = 0.3  # seconds
_PATIENCE = 4  # searches in which an unknown face must be in the user's place
_MOST_FACES = 4


class Identity:
    """Keeps the learner of the person who is followed, and a spare one of someone who may come back."""

    def __init__(self, teacher: FaceTeacher, profile: Profile | None, lens_known: bool) -> None:
        self.learner = None if profile is None else profile.learner()
        self._teacher, self._profile, self._lens_known = teacher, profile, lens_known
        self._spare: OnlineLearner | None = None
        self._verdict_due = math.inf  # when to say that the profile is someone else's
        self._company: list[Region] = []  # other people, who were in view when the user was lost
        self._doubts = 0  # searches or audits in a row that found an unknown face in the user's place

    def search(
        self, context: FrameContext, searches: SearchSchedule, last: Region | None, gone: float
    ) -> Fit | None:
        """Look for the user, last seen in `last` `gone` seconds ago. Someone new is taken up only in time."""
        context.taught = True
        if searches.searches == 1:
            self._company, self._doubts = [], 0
        home = None if searches.scene_changed else last
        stranger = None
        for region in self._faces(context.frame, searches, last, gone):
            if (points := self._teacher.label(context.frame, region)) is None:
                continue
            if gone == math.inf and self.learner is not None:
                self._choose_lens(self.learner, context, points)
            bystander = region in self._company
            in_place = home is not None and not bystander and _same_place(region, home)
            expected = home is not None and not bystander and gone < _WAIT_ALONE
            enough = (
                (HELD if in_place else SOUND) if expected else _BEYOND_DOUBT if bystander else SAME_PERSON
            )
            if fit := self._recognise(context, points, enough, self.learner, self._spare):
                return fit
            if in_place and (fit := self._doubt_model(context, points)):
                return fit
            searches.hopeful |= expected
            due = gone > _WAIT_IN_COMPANY if bystander else not expected or self._doubts >= _PATIENCE
            stranger = points if due and stranger is None else stranger
        return None if stranger is None else self._take_up(context, stranger, gone == math.inf, home is None)

    def _faces(
        self, frame: np.ndarray, searches: SearchSchedule, last: Region | None, gone: float
    ) -> list[Region]:
        """Nearest to the user's last place first, or else largest first. Notes which are other people."""
        far = (
            last is not None and last.side < 0.2 * max(frame.shape) and bool(searches.eager or self._company)
        )
        regions = self._teacher.find(frame, far=far)
        if not regions and not far and searches.thorough:
            regions = self._teacher.find(frame, far=True)
        if last is None:
            return regions[:_MOST_FACES]
        too_soon = gone < _DASH and not searches.scene_changed  # for the user to have got there
        others = [
            region
            for region in regions
            if any(_same_place(region, other) for other in self._company)
            or (
                not _same_place(region, last, 1.5) and (too_soon or searches.is_unchanged(frame, *region[:3]))
            )
        ]
        self._company = others or self._company
        if others == regions and others:  # a large face can hide a small one from the detector
            regions = [last, *regions]
        return sorted(regions, key=lambda region: math.dist(region[:2], last[:2]))[:_MOST_FACES]

    def _choose_lens(self, learner: OnlineLearner, context: FrameContext, points: np.ndarray) -> None:
        """A profile's own lens serves for frames of its size."""
        if self._lens_known or self._profile is None:
            return
        if self._profile.camera is not None and self._profile.camera[1:] == context.lens[1:]:
            learner.zoom = math.log(self._profile.camera.focal / context.lens.focal)
        else:
            learner.perspective = PerspectivePrior(load_face().place(points, context.lens)[2][2])
            learner.zoom = learner.perspective.zoom

    def _first_sight(self, context: FrameContext, points: np.ndarray) -> OnlineLearner:
        return OnlineLearner.from_points(context.frame, context.lens, points, self._lens_known)

    def _doubt_model(self, context: FrameContext, points: np.ndarray) -> Fit | None:
        """An unknown face in the user's own place is theirs, if the model was made from a covered frame."""
        assert self.learner is not None
        fresh, symmetry = self._first_sight(context, points), self.learner.user.symmetry
        self._doubts += fresh.user.symmetry > WHOLE_FACE
        if symmetry < min(fresh.user.symmetry, WHOLE_FACE) and self.learner.rounds < SEASONED:
            return self._start(context, fresh, points)
        return None

    def _recognise(
        self, context: FrameContext, points: np.ndarray, enough: float, *learners: OnlineLearner | None
    ) -> Fit | None:
        for learner in filter(None, learners):
            label = FaceLabel.of(points, learner.lens(context.lens))
            fit = fit_by_label(learner, context, label, None)
            needed = enough if learner is self.learner else SAME_PERSON
            if fit.resemblance < needed or fit.score < HELD or fit.is_strange:
                continue
            if degrees_between(taught_state(learner, label), fit.state) < AGREED:
                if learner is self._spare:
                    self.learner, self._spare, self._verdict_due = learner, self.learner, math.inf
                return fit
        return None

    def _take_up(self, context: FrameContext, rough: np.ndarray, first: bool, anyhow: bool) -> Fit | None:
        """Start learning a face. Unless `anyhow`, it must be whole, or it may be the user behind a hand."""
        if (points := self._teacher.relabel(context.frame, rough)) is None:
            return None
        fresh = self._first_sight(context, points)
        if fresh.user.symmetry < WHOLE_FACE and not anyhow:
            return None
        if not first:
            context.notice = "This face is new, or looks different now, so it is being learned afresh."
        elif self.learner is not None:
            self._verdict_due = context.seconds + _PROBATION
        if self._spare is None or (self.learner is not None and self.learner.rounds >= self._spare.rounds):
            self._spare = self.learner
        return self._start(context, fresh, points)

    def _start(self, context: FrameContext, learner: OnlineLearner, points: np.ndarray) -> Fit:
        self.learner, self._doubts = learner, 0
        return fit_by_label(learner, context, FaceLabel.of(points, learner.lens(context.lens)), None)

    def reconsider(self, context: FrameContext, fit: Fit) -> Fit:
        """On a labelled frame: is this someone known after all, or someone new, or was the model covered?"""
        learner, label = self.learner, fit.label
        assert learner is not None and label is not None
        on_probation = self._spare is not None and self._spare.rounds > learner.rounds and learner.rounds < 20
        if on_probation and (known := self._recognise(context, label.points, SAME_PERSON, self._spare)):
            return known
        if fit.score >= _BEYOND_DOUBT or degrees_turned(fit.state) > 20:
            self._doubts = 0
            return fit
        symmetry = frame_symmetry(learner, fit)
        if (
            symmetry > max(WHOLE_FACE, learner.user.symmetry + _MORE_WHOLE)
            and learner.user.symmetry < WHOLE_FACE
        ):
            return self._start(context, self._first_sight(context, label.points), label.points)
        self._doubts = self._doubts + 1 if fit.is_strange and symmetry > WHOLE_FACE else 0
        if self._doubts > _PATIENCE:
            return self._take_up(context, label.points, first=False, anyhow=True) or fit
        return fit

    def announce(self, context: FrameContext) -> None:
        if context.seconds >= self._verdict_due:
            context.notice = "The profile does not match this face, which is being learned afresh."
            self._verdict_due = math.inf


def _same_place(a: Region, b: Region, leeway: float = 1.0) -> bool:
    return math.dist(a[:2], b[:2]) < 0.5 * leeway * b.side and 1 / 1.4 < a.side / b.side < 1.4
