"""The people whom a tracker knows, and which of them are in the present frame."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from tracker.face.fit import Fit, FrameContext, fit_by_label, mesh_pixels
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.precedence import Claim, displaces
from tracker.face.profile import Profile
from tracker.face.sighting import Sighting, recognise, verified
from tracker.face.track import FaceTrack
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region

SPARE = 4  # people who are remembered, or faces that are looked at, beyond the number that is followed


class Roster:
    """Everyone who is known. Each is *absent*, *shown*, or *on trial*.

    Someone on trial is followed out of sight, to see if they are more alive than someone who is shown.
    """

    def __init__(
        self,
        profiles: Sequence[tuple[str | None, Profile]],
        faces: int,
        teacher: FaceTeacher,
        background: Executor | None,
        curiosity: float,
    ) -> None:
        self.profiles, self.faces, self.teacher = profiles, faces, teacher
        self._background, self._curiosity = background, curiosity
        self.tracks: list[FaceTrack] = []
        self.fits: dict[FaceTrack, Fit] = {}  # of those who are in the present frame
        self.latest: FaceTrack | None = None  # who was shown last, or lost last
        self.on_trial: FaceTrack | None = None
        self.chosen: FaceTrack | None = None  # by a click
        for name, profile in profiles:
            track = self._new_track(profile.learner())
            track.name, track.profile = name, profile

    @property
    def has_room(self) -> bool:
        return len(self.fits) - (self.on_trial in self.fits) < self.faces

    def lose(self, track: FaceTrack) -> None:
        self.fits.pop(track, None)
        track.lose()
        self.latest = self.latest if track is self.on_trial else track

    def identify(
        self, context: FrameContext, rough: np.ndarray, other_than: FaceTrack | None = None
    ) -> Sighting | None:
        """Whose face this is: someone absent, or else someone new. None if it is no face."""
        if (points := verified(self.teacher, context.frame, rough)) is None:
            return None
        absent = [track for track in self.tracks if track not in self.fits and track is not other_than]
        if match := recognise(context, points, [(track, None) for track in absent]):
            return match
        # No number is given out twice, and face 0 is kept, so that every frame has a first row.
        spare = [each for each in absent if each.profile is None and (each.number != 0 or self.faces == 1)]
        if len(self.tracks) - len(self.profiles) >= self.faces + SPARE and spare:
            self.tracks.remove(min(spare, key=lambda track: self._claim(context, track)))
        track = self._new_track(
            OnlineLearner.from_points(context.frame, context.lens, points, context.lens_known)
        )
        return Sighting(track, self._first_fit(context, track, points))

    def _new_track(self, learner: OnlineLearner) -> FaceTrack:
        self.tracks.append(FaceTrack(learner, self.teacher, self._background, self._curiosity))
        return self.tracks[-1]

    def relearn(self, context: FrameContext, track: FaceTrack, points: np.ndarray) -> Fit:
        """Start the same person's model again, from a frame that shows them better."""
        track.learner = OnlineLearner.from_points(context.frame, context.lens, points, context.lens_known)
        track.lose()
        return self._first_fit(context, track, points)

    def _first_fit(self, context: FrameContext, track: FaceTrack, points: np.ndarray) -> Fit:
        return fit_by_label(
            track.learner, context, FaceLabel.of(points, track.learner.lens(context.lens)), None
        )

    def replace(self, old: FaceTrack, new: Sighting) -> None:
        """Follow one person in place of another."""
        self.fits.pop(old, None)
        old.lose()
        new.track.lose()  # so that its pose is not smoothed with the other's
        self.fits[new.track] = new.fit
        if self.on_trial in (old, new.track):
            self.on_trial = None if self.on_trial is new.track else new.track

    def end_trial(self) -> None:
        if self.on_trial is not None:
            self.fits.pop(self.on_trial, None)
            self.on_trial.lose()
            self.on_trial = None

    def places(self, context: FrameContext) -> dict[FaceTrack, Region]:
        """Where each person in this frame is."""
        return {
            track: Region.around_face(mesh_pixels(track.learner, fit.state, context.lens))
            for track, fit in self.fits.items()
        }

    def _claim(self, context: FrameContext, track: FaceTrack) -> Claim:
        seniority = max(context.seconds - track.first_seen, 0.0)
        return Claim(
            track is self.chosen, track.profile is not None, track.life.is_living(context.seconds), seniority
        )

    def weakest(self, context: FrameContext) -> FaceTrack:
        """Of those who are shown, the first to give way."""
        shown = [each for each in self.fits if each is not self.on_trial]
        return shown[0] if len(shown) == 1 else min(shown, key=lambda each: self._claim(context, each))

    def outranks(self, context: FrameContext, rival: FaceTrack, holder: FaceTrack | None) -> bool:
        if holder is None:
            return True
        claims = self._claim(context, rival), self._claim(context, holder)
        return displaces(*claims, holder.life.is_lifeless(context.seconds))
