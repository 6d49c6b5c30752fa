"""Whose faces are followed: finding people again, taking up new ones, and giving way to the right one."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tracker.face.channels import channel_names
from tracker.face.cover import frame_symmetry
from tracker.face.fit import FrameContext, against_earlier
from tracker.face.layout import face_layout
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import turns_from
from tracker.face.precedence import shows_more
from tracker.face.profile import Profile
from tracker.face.roster import SPARE, Roster
from tracker.face.search import FaceSearch
from tracker.face.sighting import Sighting, overlap, recognise, verified
from tracker.face.thresholds import LULL, MOMENT, PATIENCE, SOUND, WIDE
from tracker.face.track import FaceTrack
from tracker.face.warm_up import warm_up
from tracker.geometry.lens import Lens
from tracker.prototypes.cells import Evidence
from tracker.support.threads import one_thread
from tracker.teacher.face import FaceTeacher
from tracker.tracking.follower import Reading
from tracker.tracking.search_schedule import SearchSchedule


class FaceFollower:
    """The Follower of up to `faces` faces. `curiosity` scales how readily the teacher is asked."""

    pivot = np.array([0.0, 8.0, 8.0])  # the neck, in cm from between the eyes

    def __init__(
        self,
        profiles: Sequence[tuple[str | None, Profile]],
        live: bool,
        lens_known: bool,
        faces: int = 1,
        curiosity: float = 1.0,
    ) -> None:
        warm_up()
        self.channel_names, self.taught = channel_names(), False
        self.notice: str | None = None
        self.chosen_pixel: tuple[float, float] | None = None  # set from any thread
        self._profiles, self._lens_known, self._faces, self._curiosity = (
            profiles,
            lens_known,
            faces,
            curiosity,
        )
        self._teacher, self._evidence = FaceTeacher(), Evidence.empty(len(face_layout().spacing))
        self._teacher.load()
        self._background = ThreadPoolExecutor(1, "protopose-learning") if live else None
        self.restart()

    def restart(self) -> None:
        self.others: dict[int, Reading | None] = {}  # of the last frame, by number, for all but face 0
        self._roster = Roster(self._profiles, self._faces, self._teacher, self._background, self._curiosity)
        self._search, self._scanned_at = FaceSearch(self._roster), -math.inf
        self._scans = self._numbers = 0
        self._lens: Lens | None = None
        self._told: set[str] = set()

    @property
    def learner(self) -> OnlineLearner | None:
        roster = self._roster
        return None if roster.latest is None else roster.latest.learner

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None:
        """The Reading of face 0."""
        roster = self._roster
        context = FrameContext(frame, lens, seconds, self._evidence, self._lens_known)
        if lens != self._lens:  # another camera, or the same in another size
            self._lens, self._search = lens, FaceSearch(roster)
            for track in roster.tracks:
                track.lose()
                track.searches = SearchSchedule()
        self._advance(context)
        if roster.has_room:
            roster.end_trial()
            self._search.search(context)
        elif self.chosen_pixel or self._scan_is_due(context):
            with one_thread():
                self._scan(context)
        readings = self._conclude(context)
        if self._faces > 1:
            numbers = sorted(track.number for track in roster.tracks if track.number)
            self.others = {number: readings.get(number) for number in numbers}
        self.taught, self.notice = context.taught, context.notice
        return readings.get(0)

    def declare_rest(self) -> bool:
        """Take the last frame's expression as the resting face of each person who was shown."""
        roster = self._roster
        shown = [(track.learner, track.last) for track in roster.tracks if track is not roster.on_trial]
        for learner, last in shown:
            if last is not None:
                learner.declare_rest(last.measures)
        return any(last for _, last in shown)

    def close(self) -> None:
        if self._background is not None:
            self._background.shutdown(cancel_futures=True)
        self._teacher.close()

    def _advance(self, context: FrameContext) -> None:
        """Carry on with everyone who was in the last frame."""
        roster, fits = self._roster, self._roster.fits
        fits.clear()
        for track in [track for track in roster.tracks if track.last]:
            assert track.last is not None
            if fit := track.advance(context, track.last):
                fits[track] = fit
            else:
                roster.lose(track)
        for track, fit in list(fits.items()):
            if fit.label is None:
                continue
            if (
                track.strange
                or track.learner.symmetry < SOUND
                or context.seconds - track.reviewed_at >= MOMENT
            ):
                self._review(context, track, fit.label.points)
        if len(fits) > 1:  # as people cross, two models can come to rest on one face
            places = roster.places(context)
            for track in sorted(fits, key=lambda track: fits[track].score):
                if any(overlap(places[track], places[other]) for other in fits if other is not track):
                    roster.lose(track)

    def _review(self, context: FrameContext, track: FaceTrack, points: np.ndarray) -> None:
        """On a labelled frame: is the face now someone else's, or was the model made from a covered one?"""
        roster, fits = self._roster, self._roster.fits
        fit, known = fits[track], track.learner.symmetry
        track.reviewed_at = context.seconds
        model, state = track.learner.earlier(fit.state)
        if turns_from(model, [state])[0] > WIDE:  # a mean texture says little of other views
            track.strange = 0
            return
        strange = against_earlier(track.learner, context, fit).is_strange
        symmetry = frame_symmetry(track.learner, fit) if known < SOUND else 0.0
        if strange:  # a model sits askew on another's face, so the teacher's points alone must show it whole
            fresh = OnlineLearner.from_points(context.frame, context.lens, points, context.lens_known)
            symmetry = fresh.symmetry
        track.strange = track.strange + 1 if strange and symmetry > SOUND else 0
        if shows_more(symmetry, known) and track.profile is None:
            fits[track] = roster.relearn(context, track, points)
        elif track.strange > PATIENCE and (match := roster.identify(context, points, track)):
            track.drifted = True
            roster.replace(track, match)

    def _scan_is_due(self, context: FrameContext) -> bool:
        """Often if someone else might take over, and else only until the user has been told of company."""
        roster, since = self._roster, context.seconds - self._scanned_at
        if since < MOMENT:
            return False
        weakest = roster.weakest(context)
        return (
            (since >= LULL and "company" not in self._told and self._faces == 1)
            or weakest.life.is_lifeless(context.seconds)
            or any(
                roster.outranks(context, each, weakest) for each in roster.tracks if each not in roster.fits
            )
        )

    def _scan(self, context: FrameContext) -> None:
        """With no room left, look for someone who has a better claim than someone who is shown."""
        roster, fits = self._roster, self._roster.fits
        pixel, self.chosen_pixel = self.chosen_pixel, None
        self._scanned_at, self._scans, frame = context.seconds, self._scans + 1, context.frame
        weakest, places = roster.weakest(context), roster.places(context)
        regions = self._teacher.find(frame, far=bool(self._scans % 2))
        if pixel is not None:
            regions = [*places.values(), *regions, *self._teacher.find(frame, far=not self._scans % 2)]
            regions = [region for region in regions if math.dist(region[:2], pixel) < region.side / 2]
            regions = sorted(regions, key=lambda region: math.dist(region[:2], pixel))[:1]
        better = [
            each for each in roster.tracks if each not in fits and roster.outranks(context, each, weakest)
        ]
        for region in regions[: self._faces + SPARE]:
            holder = next((track for track, place in places.items() if overlap(region, place)), None)
            if holder is not None and pixel is not None:
                roster.chosen = holder
            # A newcomer may be a known person after all, with a hand gone from the face.
            probation = holder is weakest and better and context.seconds - weakest.first_seen < LULL
            if (holder is not None and not probation) or (
                points := self._teacher.label(frame, region)
            ) is None:
                continue
            context.taught = True
            if match := recognise(context, points, [(track, None) for track in better]):
                roster.chosen = match.track if pixel is not None else roster.chosen
                return roster.replace(weakest, match)
            if holder is None:
                self._meet(context, points, weakest, pixel is not None)
        return None

    def _meet(self, context: FrameContext, points: np.ndarray, weakest: FaceTrack, chosen: bool) -> None:
        """Another face is in view: say so, and follow it if `chosen`, or try it against a lifeless one."""
        roster, fits = self._roster, self._roster.fits
        on_trial = roster.on_trial not in fits and weakest.life.is_lifeless(context.seconds)
        if (chosen or on_trial) and (match := roster.identify(context, points)):
            if chosen:
                roster.chosen = match.track
                roster.replace(weakest, match)
            else:
                roster.on_trial, fits[match.track] = match
        if (
            self._faces == 1
            and "company" not in self._told
            and verified(self._teacher, context.frame, points) is not None
        ):
            self._tell(context, "company", "More than one face is in view, and only one is followed.")

    def _conclude(self, context: FrameContext) -> dict[int, Reading]:
        """Read and learn from each face. Returns the Readings of those who are shown, by number."""
        roster, fits = self._roster, self._roster.fits
        trial, readings = roster.on_trial, {}
        if trial is not None and trial in fits:
            weakest = roster.weakest(context)
            if roster.outranks(context, trial, weakest):
                roster.replace(weakest, Sighting(trial, fits[trial]))
            elif not weakest.life.is_lifeless(context.seconds) or trial.life.is_lifeless(context.seconds):
                roster.end_trial()
        roster.on_trial = roster.on_trial if roster.on_trial in fits else None
        for track, fit in fits.items():
            last, track.last = track.last, None
            if (reading := track.conclude(context, fit, last)) and track is not roster.on_trial:
                if track.number is None:
                    track.number, self._numbers = self._numbers * (self._faces > 1), self._numbers + 1
                    self._greet(context, track)
                readings[track.number] = reading
                if self._faces == 1 or roster.latest is None:
                    roster.latest = track
        unmatched = self._profiles and not any(track.profile and track.seen for track in roster.tracks)
        if (
            readings
            and unmatched
            and context.seconds - min(track.first_seen for track in roster.tracks) >= LULL
        ):
            which = "The profile does not match" if len(self._profiles) == 1 else "No profile matches"
            self._tell(context, "profile", f"{which} this face, which is being learned afresh.")
        return readings

    def _greet(self, context: FrameContext, track: FaceTrack) -> None:
        if track.name is not None and len(self._profiles) > 1:
            context.notice = f"Recognised {track.name}."
        elif track.profile is None and self._faces == 1 and self._numbers > 1:
            context.notice = "This face is new, or looks different now, so it is being learned afresh."

    def _tell(self, context: FrameContext, topic: str, notice: str) -> None:
        if topic not in self._told and context.notice is None:
            self._told.add(topic)
            context.notice = notice
