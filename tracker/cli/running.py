"""What the commands that track have in common: opening source, outputs and tracker, and running the loop."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

import typer

from tracker.cli.readout import Readout
from tracker.cli.terminal import console, counted, tell
from tracker.errors import ProtoposeError
from tracker.loop import Estimator, Loop, Summary, learn_profile
from tracker.outputs.base import Controls, Output
from tracker.outputs.files import check_outputs
from tracker.outputs.rows import JsonLines
from tracker.run.destinations import open_destination
from tracker.run.hotkeys import Hotkeys
from tracker.settings import CameraSettings, HotkeySettings, Settings
from tracker.sources.base import DEFAULT_RATE, Source
from tracker.sources.kinds import check_turn, typed_path
from tracker.sources.opening import open_camera, open_recording, open_source

if TYPE_CHECKING:
    from tracker.face.profile import Profile


class Run:
    """One command's use of a source. Everything that can be refused is refused before a file is touched.

    `writes` and `reads` are the command's other files: none of the first may be one of the second.
    The user's saved settings apply to their own camera, and never to a recording.
    """

    def __init__(
        self,
        source: str | Source | None,
        *,
        profile: Path | None = None,
        fov: float | None = None,
        smoothing: float = 1.0,
        realtime: bool = False,
        send: Sequence[str] | None = None,
        rotate: int | None = None,
        rate: float = DEFAULT_RATE,
        wait: bool = False,
        writes: Iterable[Path | None] = (),
        reads: Iterable[Path | None] = (),
    ) -> None:
        self.controls = Controls()
        self.settings = Settings()
        self._profile: Path | Profile | None = profile
        self._smoothing = smoothing
        self.senders = [open_destination(text) for text in dict.fromkeys(send or ())]
        self.uses_stdout = any(isinstance(sender, JsonLines) for sender in self.senders)
        camera = self.settings.get(CameraSettings)
        own = source in (None, "", camera.name)
        if own:
            self._tell_problems()
        else:
            camera = CameraSettings()
        self.fov = camera.fov if fov is None else fov
        rotate = camera.rotate if rotate is None else rotate
        check_turn(rotate)
        self._given, self._rotate, self._rate = source, rotate, rate
        if isinstance(source, Source):
            self.source = source
        elif own:
            self.source = open_camera(camera.name, rotate=rotate, size=camera.pixels, wait=wait)
        else:
            self.source = open_source(str(source), realtime=realtime, rotate=rotate, rate=rate, wait=wait)
        with ExitStack() as opened:
            opened.enter_context(self.source)
            check_outputs(writes, [*self.source.files, profile, *reads])
            if console.is_terminal:
                from tracker.support.first_run import announcing_compilation

                opened.enter_context(announcing_compilation(tell))
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def learn(self) -> None:
        """Go through the recording once, so that `track` knows the face from the first frame."""
        files = self.source.files
        if not files or not files[0].is_file():
            raise ProtoposeError(
                f"--two-pass needs a file or folder: {self.source.name} cannot be read twice."
            )
        with open_recording(typed_path(str(self._given)), rotate=self._rotate, rate=self._rate) as source:
            tell(f"Learning from {source.name}.")
            self._profile, summary = learn_profile(source, self.fov, [Readout(source)])
        if summary.signal is not None:
            tell("Stopped while learning. Nothing was written.")
            raise typer.Exit(128 + summary.signal)

    def track(self, outputs: Iterable[Output] = (), *, target: str = "face") -> Summary:
        """Track to the end, close the outputs, and say how it went."""
        from tracker.pipeline.tracker import Tracker

        outputs = list(outputs)
        with ExitStack() as unused:
            for output in outputs:
                unused.enter_context(output)
            tracker = Tracker(
                self._profile, self.fov, target=target, smoothing=self._smoothing, live=self.source.live
            )
            unused.pop_all()
        with tracker:
            summary = self.drive(tracker, outputs)
        tell(_verdict(summary, target, self.source.name))
        # Ctrl-C is how a camera's run ends, but it leaves a recording unfinished.
        if summary.signal is not None and self.source.duration is not None:
            raise typer.Exit(128 + summary.signal)
        return summary

    def drive(self, tracker: Estimator, outputs: Iterable[Output], readout: Readout | None = None) -> Summary:
        """Run the loop with the `--send` outputs, these, the terminal's readout and, if live, the hotkeys."""
        everything = [*self.senders, *outputs, readout or Readout(self.source)]
        with ExitStack() as stack:
            if self.source.live:
                hotkeys = stack.enter_context(Hotkeys(self.settings.get(HotkeySettings), self.controls))
                self._tell_problems()
                if hotkeys.problem and self.senders:
                    tell(hotkeys.problem)
            return Loop(self.source, tracker, everything, controls=self.controls, tell=tell).run()

    def _tell_problems(self) -> None:
        while self.settings.problems:
            tell(self.settings.problems.pop(0))


def _verdict(summary: Summary, target: str, name: str) -> str:
    frames = counted(summary.frames, "frame")
    if not summary.tracked:
        return f"No {target} was found in {name}: {frames}, all lost."
    return (
        f"{'Stopped. ' if summary.signal else ''}Tracked {summary.tracked} of {frames} "
        f"in {summary.seconds:.1f} s ({summary.frames / summary.seconds:.0f} a second). "
        f"The last is at {summary.reached:.2f} s."
    )
