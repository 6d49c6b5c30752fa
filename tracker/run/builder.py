"""From RunOptions to a source, a Tracker and outputs. Commands, the window and batch workers all use it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import ProtoposeError
from tracker.loop import Loop, Summary
from tracker.outputs.base import Output
from tracker.outputs.rows import CsvFile, JsonLines
from tracker.run.about import About, describe_run, keep_record
from tracker.run.destinations import open_destination
from tracker.run.options import RunOptions
from tracker.settings import Settings, TrackingSettings
from tracker.sources.base import Source
from tracker.sources.kinds import typed_path
from tracker.sources.live import Reconnecting
from tracker.sources.opening import open_camera, open_recording, open_source

if TYPE_CHECKING:
    from tracker.calibration.calibrator import Calibration
    from tracker.face.profile import Profile
    from tracker.pipeline.tracker import Tracker


def build_source(options: RunOptions) -> Source:
    rotate = options.rotate or 0
    if (camera := options.saved_camera) is not None:
        return open_camera(camera.name, rotate=rotate, size=camera.pixels, wait=options.wait)
    return open_source(
        options.source, realtime=options.realtime, rotate=rotate, rate=options.fps, wait=options.wait
    )


def same_source(first: RunOptions, second: RunOptions) -> bool:
    """Whether a source that was built for one of these also serves the other."""

    def facts(options: RunOptions) -> tuple[object, ...]:
        camera = options.saved_camera and (options.saved_camera.name, options.saved_camera.size)
        return options.source, camera, options.rotate or 0, options.fps, options.realtime, options.wait

    return facts(first) == facts(second)


def build_senders(options: RunOptions, saved: Settings) -> list[Output]:
    """An output for each `--send`."""
    senders = [open_destination(text, saved) for text in dict.fromkeys(options.send)]
    for sender in senders:
        if isinstance(sender, JsonLines):
            sender.landmarks |= options.landmarks
    return senders


class Run:
    """A builder of trackers and outputs for one open source. Whoever opened the source closes it.

    `tell` is given what the user should know of a choice that could not be followed.
    """

    def __init__(
        self, options: RunOptions, source: Source, tell: Callable[[str], None] = lambda message: None
    ) -> None:
        self.options, self.source, self._tell = options, source, tell
        # A camera or stream shows the user as they are now. A recording, even in real time, may show anyone.
        self.shows_user = isinstance(source, Reconnecting)
        self._saved = options.saved_tracking if self.shows_user else TrackingSettings()
        self._learned: Profile | None = None
        smoothing = self._saved.smoothing if options.smoothing is None else options.smoothing
        self._in_force = replace(options, smoothing=smoothing)

    def tracker(self) -> "Tracker":
        options, saved = self.options, self._saved.profile
        if options.profile is None and saved and options.target == "face":
            try:
                tracker = self._tracker_with(typed_path(saved))
                self._in_force = replace(self._in_force, profile=str(typed_path(saved)))
                return tracker
            except ProtoposeError as error:  # the user may depend on this run for a pointer
                self._tell(f"{error} Tracking without a profile.")
        return self._tracker_with(Path(options.profile) if options.profile else self._learned)

    def _tracker_with(self, profile: "Path | Profile | None") -> "Tracker":
        from tracker.pipeline.tracker import Tracker

        options = self.options
        return Tracker(
            profile,
            options.fov,
            target=options.target,
            smoothing=self._in_force.smoothing or 0.0,
            live=self.source.live,
            faces=options.faces,
        )

    def calibration(self) -> "Calibration":
        from tracker.calibration.calibrator import Calibration

        return Calibration(self.options.fov, live=self.source.live)

    def csv(self, path: Path | None, *, landmarks: bool = False) -> CsvFile:
        """A track, with the record of what made it. A `path` of None is standard output."""
        landmarks |= self.options.landmarks

        def record(digest: str | None) -> None:
            about()["options"]["landmarks"] = landmarks
            keep_record(path, about() | {"recognised": track.recognised}, digest)

        about = cache(self.about)  # not until the tracker is built, which settles the profile
        track = CsvFile(path, self.options.format, landmarks=landmarks, record=record)
        return track

    def about(self) -> About:
        about = describe_run(self._in_force, self.source.name)
        about["options"]["live"] = self.source.live
        about["options"]["unrelated_photographs"] = self.source.unrelated
        return about

    @property
    def rereadable(self) -> bool:
        return bool(self.source.files) and self.source.files[0].is_file()

    def learn(self, outputs: Iterable[Output] = ()) -> Summary:
        """The first of two passes: go through the recording, so that `tracker` knows the face at once."""
        options = self.options
        if not self.rereadable:
            raise ProtoposeError(
                f"--two-pass needs a file or folder: {self.source.name} cannot be read twice."
            )
        if self.source.unrelated:  # there is no one face to learn
            return Summary()
        with (
            open_recording(typed_path(options.source), rotate=options.rotate or 0, rate=options.fps) as again,
            Run(options, again).calibration() as calibration,
        ):
            summary = Loop(again, calibration, outputs).run()
            if summary.tracked and summary.signal is None:
                self._learned = calibration.finish(strict=False)
        return summary
