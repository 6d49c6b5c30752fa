"""Filling an empty place: with the person who was lost if they can be found, and else with someone new."""

import math
from functools import cache, partial

import numpy as np

from tracker.face.fit import FrameContext
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.precedence import Circumstances, may_be_covered, may_step_in
from tracker.face.roster import SPARE, Roster
from tracker.face.sighting import Sighting, overlap, prominence, recognise, same_place, verified
from tracker.face.thresholds import LEEWAY, MOMENT, SMALL_FACE, SOUND, WAIT_ALONE
from tracker.face.track import FaceTrack
from tracker.support.threads import one_thread
from tracker.teacher.region import Region
from tracker.tracking.search_schedule import SearchSchedule


class FaceSearch:
    """The search for faces while the roster has room."""

    def __init__(self, roster: Roster) -> None:
        self._roster, self._schedule = roster, SearchSchedule()  # for when nobody is missing
        self._company: list[Region] = []  # other people, who were in view when someone was lost
        self._doubts = self._looks = 0

    def search(self, context: FrameContext) -> None:
        """Look for whoever was lost last, and for others if there is room or that person is long gone."""
        roster, fits = self._roster, self._roster.fits
        missing = roster.latest if roster.latest not in fits else None
        searches = missing.searches if missing else self._schedule
        if not searches.is_time(context.frame):
            return
        if searches.searches == 1:
            self._company, self._doubts = [], 0
        context.taught, last = True, missing.place if missing else None
        gone = context.seconds - missing.seen_at if missing else math.inf
        same_scene = last is not None and not searches.scene_changed
        with one_thread():
            strangers = []
            for region, points in self._look(context, searches, last, gone):
                bystander = region in self._company
                in_place = same_scene and last is not None and not bystander and same_place(region, last)
                where = Circumstances(gone, same_scene, in_place, bystander)
                absent = [
                    (each, where if each is missing else None) for each in roster.tracks if each not in fits
                ]
                match = recognise(context, points, absent)
                if match and (
                    missing in (None, match.track) or roster.outranks(context, match.track, missing)
                ):
                    fits[match.track] = match.fit
                else:
                    strangers.append((points, where, match))
                if len(fits) == roster.faces:
                    return
            for points, where, match in sorted(
                strangers, key=lambda each: (not each[1].in_place, -prominence(each[0]))
            ):
                searches.hopeful |= where.expected
                if len(fits) < roster.faces:
                    self._consider(context, points, where, match, missing if missing not in fits else None)

    def _look(
        self, context: FrameContext, searches: SearchSchedule, last: Region | None, gone: float
    ) -> list[tuple[Region, np.ndarray]]:
        """Faces that nobody has, nearest to the `last` place first. Notes which are other people's."""
        roster, fits = self._roster, self._roster.fits
        frame, taken = context.frame, roster.places(context).values()
        far = (
            last is not None
            and last.side < SMALL_FACE * max(frame.shape)
            and bool(searches.eager or self._company)
        )
        # A face that is not upright is looked for as the last one lay, and now and then in other ways.
        tries = [(far, last.angle if last and abs(last.angle) > math.pi / 4 else 0.0)]
        quarters = (2, 1, 3) if searches.searches == 1 and last is None else (2, 1 + 2 * (self._looks % 2))
        tries += [(True, 0.0), *((False, each * math.pi / 2) for each in quarters)] * searches.thorough
        self._looks += searches.thorough
        regions: list[Region] = []
        label = cache(partial(roster.teacher.label, frame))
        for far, angle in dict.fromkeys(tries):
            wanted = 1 if angle else roster.faces  # one face shows which way is up
            if searches.thorough:  # a face on its side can be detected too crookedly to be labelled
                regions = [region for region in regions[: roster.faces + SPARE] if label(region) is not None]
            if len(regions) + len(fits) < wanted:
                for region in roster.teacher.find(frame, far=far, angle=angle):
                    if not any(overlap(region, other) for other in (*taken, *regions)):
                        regions.append(region)
        if last is not None:
            too_soon = gone < MOMENT and not searches.scene_changed  # for the lost person to have got there
            others = [
                region
                for region in regions
                if any(same_place(region, other) for other in self._company)
                or (
                    not same_place(region, last, LEEWAY)
                    and (too_soon or searches.is_unchanged(frame, *region[:3]))
                )
            ]
            self._company = others or self._company
            # A large face can hide a small one from the detector, and so can a mask.
            if (
                others == regions
                and (others or searches.eager)
                and not any(overlap(last, each) for each in taken)
            ):
                regions.append(last)
            regions.sort(key=lambda region: math.dist(region[:2], last[:2]))
        labelled = [(region, label(region)) for region in regions[: roster.faces + SPARE]]
        return [(region, points) for region, points in labelled if points is not None]

    def _consider(
        self,
        context: FrameContext,
        rough: np.ndarray,
        where: Circumstances,
        match: Sighting | None,
        missing: FaceTrack | None,
    ) -> None:
        """Take up a face that is not the `missing` person's, if it is time to."""
        roster, fits = self._roster, self._roster.fits
        room = missing is None or roster.faces > 1
        if not where.in_place and not may_step_in(where, 0, room):
            return
        if match is None:
            if (points := verified(roster.teacher, context.frame, rough)) is None:
                return
            here, places = Region.around_face(points), roster.places(context).values()
            beside = any(math.dist(here[:2], each[:2]) < (here.side + each.side) / 2 for each in places)
            if beside and where.gone < WAIT_ALONE:
                return  # it may be the missing person, still partly behind someone
            learner = OnlineLearner.from_points(context.frame, context.lens, points, context.lens_known)
            symmetry, known = learner.symmetry, missing.learner.symmetry if missing else 0.0
            if where.in_place and missing and missing.profile is None and known < min(symmetry, SOUND):
                fits[missing] = roster.relearn(context, missing, points)
                return
            if may_be_covered(where, symmetry, known, room):
                return
        self._doubts += where.in_place
        if may_step_in(where, self._doubts, room) and (match := match or roster.identify(context, rough)):
            fits[match.track] = match.fit
