"""Whose face is followed: finding them again, taking up someone new, and changing to a better base."""

import math
from dataclasses import replace

import numpy as np

from tracker.face.expressions import channel_names
from tracker.face.eyes import Eyes
from tracker.face.fit import (
    HELD,
    SAME_PERSON,
    SOUND,
    Fit,
    FrameContext,
    degrees_between,
    fit_face,
    taught_state,
)
from tracker.face.layout import new_state
from tracker.face.learning.keyframes import Keyframe, degrees_turned
from tracker.face.learning.online_learner import SEASONED, OnlineLearner
from tracker.face.learning.user_model import Geometry, UserModel
from tracker.face.neutral import Neutral, evident_expression
from tracker.face.profile import Profile
from tracker.face.template import load_face
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region
from tracker.tracking.search_schedule import SearchSchedule

_WAIT_ALONE, _WAIT_IN_COMPANY = 2.0, 10.0  # seconds before a face somewhere else is taken up
_PROBATION = 5.0  # seconds in which a profile may yet turn out to fit
_FIRST_STANDING, _PROFILE_STANDING = 2.0, 60.0  # seconds of evidence that each one's rest is worth
_WHOLE_FACE = 0.55  # the symmetry of a face that nothing hides
_GOOD_BASE, _BETTER_BASE = 0.6, 0.2  # merits: one that needs no successor, and a gain worth a new start
_SAME_AXES = 5.0  # degrees; within this a new base keeps the old one's idea of straight ahead
_STALE_BASE = 0.8  # a resting, frontal face that scores less has changed its look
_BEYOND_DOUBT = 0.78  # the score at which someone taken for a bystander is the user after all
_DASH = 0.3  # seconds
_PATIENCE = 4  # searches in which an unknown face must be in the user's place
_MOST_FACES = 4


class Identity:
    def __init__(self, teacher: FaceTeacher, profile: Profile | None) -> None:
        self.student: OnlineLearner | None = None
        if profile is not None:
            neutral = Neutral(profile.rest, _PROFILE_STANDING)
            eyes = replace(profile.eyes, uses=profile.eyes.uses.copy())
            self.student = OnlineLearner(profile.likeness, eyes, neutral, profile.reach, SEASONED)
        self._teacher = teacher
        self._spare: OnlineLearner | None = None  # someone from before, who may come back
        self._verdict_due = math.inf  # when to say that the profile is someone else's
        self._company: list[Region] = []  # other people, who were in view when the user was lost
        self._doubts = 0  # searches or audits in a row that found an unknown face in the user's place

    def search(
        self, scene: FrameContext, searches: SearchSchedule, last: Region | None, gone: float
    ) -> Fit | None:
        """Look for the user, last seen in `last` `gone` seconds ago. Someone new is taken up only in time."""
        scene.taught, scene.points = True, None
        if searches.searches == 1:
            self._company, self._doubts = [], 0
        home = None if searches.scene_changed else last
        stranger = None
        for region in self._faces(scene.frame, searches, last, gone):
            if (points := self._teacher.label(scene.frame, region)) is None:
                continue
            bystander = region in self._company
            in_place = home is not None and not bystander and _same_place(region, home)
            expected = home is not None and not bystander and gone < _WAIT_ALONE
            enough = (
                (HELD if in_place else SOUND) if expected else _BEYOND_DOUBT if bystander else SAME_PERSON
            )
            if fit := self._recognise(scene, points, enough, self.student, self._spare):
                return fit
            if in_place and (fit := self._doubt_base(scene, points)):
                return fit
            searches.hopeful |= expected
            due = gone > _WAIT_IN_COMPANY if bystander else not expected or self._doubts >= _PATIENCE
            stranger = points if due and stranger is None else stranger
        return None if stranger is None else self._take_up(scene, stranger, gone == math.inf, home is None)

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

    def _doubt_base(self, scene: FrameContext, points: np.ndarray) -> Fit | None:
        """An unknown face in the user's own place is theirs, if the base was poor or their look changed."""
        assert self.student is not None
        likeness, base = _first_likeness(scene, points), self.student.likeness
        self._doubts += likeness.symmetry > _WHOLE_FACE
        if (
            base.merit(0) < _GOOD_BASE
            and likeness.symmetry > base.symmetry
            and self.student.rounds < SEASONED
        ):
            scene.points = points
            return self._start_from(scene, likeness)
        return None

    def _recognise(
        self, scene: FrameContext, points: np.ndarray, enough: float, *students: OnlineLearner | None
    ) -> Fit | None:
        for student in students:
            if student is None or (start := taught_state(student, points, scene.lens)) is None:
                continue
            fit = fit_face(student, scene, start.copy())
            needed = enough if student is self.student else SAME_PERSON
            if fit.resemblance < needed or fit.score < HELD or fit.is_strange:
                continue
            if degrees_between(start, fit.state) < 12:
                if student is self._spare:
                    self.student, self._spare, self._verdict_due = student, self.student, math.inf
                scene.points = points
                return fit
        return None

    def _take_up(self, scene: FrameContext, rough: np.ndarray, first: bool, anyhow: bool) -> Fit | None:
        """Start learning a face. Unless `anyhow`, it must be whole, or it may be the user behind a hand."""
        points = self._teacher.label(scene.frame, Region.around_face(rough))
        if points is None or (
            (likeness := _first_likeness(scene, points)).symmetry < _WHOLE_FACE and not anyhow
        ):
            return None
        if not first:
            scene.notice = "This face is new, or looks different now, so it is being learned afresh."
        elif self.student is not None:
            self._verdict_due = scene.seconds + _PROBATION
        if self._spare is None or (self.student is not None and self.student.rounds >= self._spare.rounds):
            self._spare = self.student
        scene.points = points
        return self._start_from(scene, likeness)

    def _start_from(self, scene: FrameContext, likeness: UserModel) -> Fit:
        rest = -evident_expression(likeness.geometry.taught_mesh, decided=True)
        self._doubts = 0
        self.student = OnlineLearner(
            likeness, Eyes.none(), Neutral(rest, _FIRST_STANDING, guessed=bool(rest.any()))
        )
        return fit_face(self.student, scene, likeness.keyframes[0].state.copy())

    def is_hopeful(self, fit: Fit) -> bool:
        """Whether an audit now might find a better model than the present one."""
        assert self.student is not None
        unsettled = (
            self._verdict_due < math.inf or fit.score < _STALE_BASE or self.student.base_merit < _GOOD_BASE
        )
        return unsettled and self.student.audits < 60 and degrees_turned(fit.state) < 15

    def reconsider(self, scene: FrameContext, fit: Fit, uncovered: bool) -> Fit:
        """At an audit: is this someone known after all, or does the frame make a better base image?"""
        student, points = self.student, scene.points
        assert student is not None and points is not None
        student.audits += 1
        spare_knows_more = self._spare is not None and self._spare.rounds > student.rounds
        if spare_knows_more and (known := self._recognise(scene, points, SAME_PERSON, self._spare)):
            return known
        if degrees_turned(fit.state) > 20 or (student.base_merit >= _GOOD_BASE and fit.score >= _STALE_BASE):
            return fit
        likeness = _first_likeness(scene, points, fit)
        strange = (
            fit.is_strange and likeness.symmetry > _WHOLE_FACE and student.likeness.merit(0) > _GOOD_BASE
        )
        self._doubts = self._doubts + 1 if strange else 0
        if self._doubts > 1:
            return self._take_up(scene, points, first=False, anyhow=True) or fit
        expression = 2 * evident_expression(likeness.geometry.taught_mesh).sum()
        if not student.neutral.guessed:
            expression += np.abs(student.measures @ (fit.state.shape - student.neutral.rest)).max()
        merit = likeness.merit(expression)
        better = merit > student.base_merit + _BETTER_BASE
        worth_keeping = (
            student.rounds > 10 and student.likeness.merit(0) > _GOOD_BASE and not student.neutral.guessed
        )
        if better and student.rounds < SEASONED and not (worth_keeping and uncovered):
            return self._start_from(scene, likeness)
        stale = fit.score < _STALE_BASE and merit > max(student.base_merit - _BETTER_BASE, _WHOLE_FACE)
        if uncovered and (better or stale):
            student.renew_base(
                Keyframe.cut(scene.frame, scene.lens, fit.state, np.zeros(len(channel_names())))
            )
        return fit

    def announce(self, scene: FrameContext) -> None:
        if scene.seconds >= self._verdict_due:
            scene.notice = "The profile does not match this face, which is being learned afresh."
            self._verdict_due = math.inf


def _same_place(a: Region, b: Region, leeway: float = 1.0) -> bool:
    return math.dist(a[:2], b[:2]) < 0.5 * leeway * b.side and 1 / 1.4 < a.side / b.side < 1.4


def _first_likeness(scene: FrameContext, points: np.ndarray, like: Fit | None = None) -> UserModel:
    """The model that one labelled frame makes. The head's axes follow those of `like`, if they are close."""
    shape, rotation, position = load_face().place(points, scene.lens)
    state = new_state(rotation, position)
    if like is not None and degrees_between(state, like.state) < _SAME_AXES:
        shape, state = shape @ rotation.T @ like.state.rotation, new_state(like.state.rotation, position)
    base = Keyframe.cut(scene.frame, scene.lens, state, np.zeros(len(channel_names())))
    return UserModel.of((base,), Geometry.taught(shape, state))
