"""The window's side of the loop: a thread that runs it, and starts it again when a choice changes. No Qt."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tracker.calibration.guide import Guide, describe
from tracker.errors import ProtoposeError
from tracker.loop import Estimator, Loop
from tracker.outputs.base import Controls, Output
from tracker.run.builder import Run, build_source, same_source
from tracker.run.options import RunOptions
from tracker.sources.base import Source
from tracker.sources.live import Paced
from tracker.support.first_run import announcing_compilation, watching_compilation
from tracker.tracking.result import Result
from tracker.ui.monitor import Monitor

if TYPE_CHECKING:
    from tracker.calibration.calibrator import Calibration
    from tracker.pipeline.tracker import Tracker

Phase = Literal["starting", "running", "calibrating", "learning", "ended", "failed"]
MakeOutput = Callable[[], Output]


@dataclass(frozen=True)
class Feed:
    """A choice in the window's Source list."""

    kind: Literal["camera", "other", "demo"] = "camera"
    text: str = ""  # the camera's name, or else a SOURCE

    def open(self, options: RunOptions) -> Source:
        if self.kind != "demo":
            return build_source(options)
        from tracker.demo.clip import DEMO
        from tracker.demo.playback import ClipSource

        return Paced(ClipSource(DEMO, repeat=True))


@dataclass(frozen=True)
class Listener:
    """The callbacks through which the engine reports to the window. They are called on its threads."""

    changed: Callable[[], None]  # there is a new frame, or phase
    say: Callable[[str, str], None]  # a topic, and its message or "" for none
    output_failed: Callable[[str], None]  # its key
    calibrated: Callable[[str, str], None]  # the new profile's path, and a report


class Engine:
    """The thread that runs the Loop for the window, and restarts it when a choice changes.

    Outputs are given as functions that make them, since each restart closes them all.
    """

    def __init__(self, listener: Listener) -> None:
        self.controls = Controls()
        self.monitor = Monitor(listener.changed)
        self.phase: Phase = "starting"
        self.source: Source | None = None
        self.run: Run | None = None  # what built the tracker
        self.compiling = False  # whether the start is waiting for the compiler
        self.compiled: float | None = None  # the share that is done, if it is known
        self.guide: Guide | None = None
        self.coverage = ""  # what the calibration has seen so far
        self._listener = listener
        self._lock = threading.Condition()
        self._chosen: tuple[Feed, RunOptions] | None = None
        self._calibrate_to: Path | None = None
        self._restart = self._closed = False
        self._makers: dict[str, MakeOutput] = {}
        self._outputs: dict[str, Output] = {}
        self._loop: Loop | None = None
        self._opened = Feed(), RunOptions()  # what `source` was opened from
        self._tracker: tuple[RunOptions, Tracker] | None = None
        # Some outputs take seconds to make, which must stall neither the frames nor the window.
        self._builder = ThreadPoolExecutor(1, "output builder")
        self._thread = threading.Thread(target=self._work, name="tracking", daemon=True)
        self._thread.start()

    def configure(self, feed: Feed, options: RunOptions, *, again: bool = False) -> None:
        """Track with these choices. `again` replays a recording that has ended, or retries a failure."""
        with self._lock:
            if (feed, options) != self._chosen or again:
                self._chosen, self._calibrate_to = (feed, options), None
                self._interrupt()

    def calibrate(self, path: Path | None) -> None:
        """Run the guided routine and save its profile at `path`. None cancels it."""
        with self._lock:
            self._calibrate_to = path
            self._interrupt()

    def choose(self, x: float, y: float) -> None:
        """Follow the face at this pixel of the frame."""
        if (tracker := self._tracker) is not None:
            tracker[1].choose(x, y)

    def set_output(self, key: str, make: MakeOutput | None) -> None:
        """Start, replace or with None stop the output of this key."""
        with self._lock:
            self._makers.pop(key, None)
            if make is not None:
                self._makers[key] = make
            if self._loop is not None:
                self._loop.swap(self._outputs.pop(key, None), None)
                if make is not None:
                    self._builder.submit(self._build, key, make, self._loop)

    @property
    def outputs(self) -> set[str]:
        """The keys of those that are switched on."""
        with self._lock:
            return set(self._makers)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._interrupt()
        self._thread.join()
        self._builder.shutdown(cancel_futures=True)

    def _interrupt(self) -> None:
        self._restart = True
        self.controls.stop()
        self._lock.notify()

    def _work(self) -> None:
        with announcing_compilation(self._note_compiling), watching_compilation(self._show_compilation):
            self._serve()

    def _note_compiling(self, _: str) -> None:
        self.compiling = self.phase == "starting"
        self._listener.changed()

    def _show_compilation(self, share: float | None) -> None:
        self.compiling, self.compiled = share is not None, share
        self._listener.changed()

    def _serve(self) -> None:
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._restart)
                if self._closed or self._chosen is None:
                    break
                chosen, calibrate_to, self._calibrate_to = self._chosen, self._calibrate_to, None
                self._restart = self.controls.stopped = False
            try:
                self._listener.say("source", "")
                self._enter("starting")
                if calibrate_to is None:
                    self._track(self._open(*chosen))
                else:
                    self._calibrate(self._open(*chosen), calibrate_to)
            except Exception as error:
                self._listener.say("source", _in_words(error))
                self._close_source()
                self._close_tracker()
                self._enter("failed")
        self._close_source()
        self._close_tracker()

    def _enter(self, phase: Phase) -> None:
        self.phase, self.compiling = phase, False
        self.monitor.clear()
        self._listener.changed()

    def _track(self, run: Run) -> None:
        loop = self._loop_for(run.source, self._tracker_for(run), [])
        with self._lock:
            self._loop = loop
            for key, make in self._makers.items():
                self._builder.submit(self._build, key, make, loop)
        self._enter("running")
        try:
            loop.run()
        finally:
            with self._lock:
                self._loop, self._outputs = None, {}
                loop.close()  # closes any output that was built after the run had ended
        if not self._restart:
            self._close_source()
            self._enter("ended")

    def _calibrate(self, run: Run, path: Path) -> None:
        """No other output runs meanwhile: the routine's faces would click and swing the view."""
        guide = Guide(self.controls.stop)
        self._listener.say("calibration", "")
        with run.calibration() as calibration:
            self.guide, self.coverage = guide, ""
            self._enter("calibrating")
            self._loop_for(run.source, calibration, [guide, _CoverageWatch(self, calibration)]).run()
            if self._restart:
                return
            if not self.controls.stopped:
                self._close_source()
            self._enter("learning")
            try:
                profile = calibration.finish()
                path.parent.mkdir(parents=True, exist_ok=True)
                profile.save(path)
                self._listener.calibrated(str(path), " ".join(describe(calibration.coverage)))
                return  # the window restarts tracking, with the profile
            except (ProtoposeError, OSError) as error:
                self._listener.say("calibration", f"No profile was saved. {error}")
        with self._lock:
            self._interrupt()

    def _loop_for(self, source: Source, tracker: Estimator, outputs: list[Output]) -> Loop:
        return Loop(
            source,
            tracker,
            [*outputs, self.monitor],
            controls=self.controls,
            tell=partial(self._listener.say, "tracker"),
            on_source=lambda problem: self._listener.say("source", problem or ""),
            on_failure=self._output_failed,
        )

    def _open(self, feed: Feed, options: RunOptions) -> Run:
        """The source is kept open if only the tracker's options have changed."""
        if self.source is None or feed != self._opened[0] or not same_source(options, self._opened[1]):
            self._close_source()
            self.source, self._opened = feed.open(options), (feed, options)
        return Run(options, self.source, partial(self._listener.say, "profile"))

    def _close_source(self) -> None:
        source, self.source = self.source, None
        if source is not None:
            source.close()
            self._close_tracker()  # the next source's times start from 0 again

    def _tracker_for(self, run: Run) -> "Tracker":
        if self._tracker is None or self._tracker[0] != run.options:
            self._close_tracker()
            self._listener.say("profile", "")
            try:
                self._tracker, self.run = (run.options, run.tracker()), run
            except ProtoposeError as error:
                self.run = Run(replace(run.options, profile=""), run.source)
                self._tracker = self.run.options, self.run.tracker()
                self._listener.say("profile", f"{error} Tracking without a profile.")
        return self._tracker[1]

    def _close_tracker(self) -> None:
        tracker, self._tracker = self._tracker, None
        if tracker is not None:
            tracker[1].close()

    def _build(self, key: str, make: MakeOutput, loop: Loop) -> None:
        def wanted() -> bool:
            return self._loop is loop and self._makers.get(key) is make

        try:
            if not wanted():
                return
            output = make()
        except Exception as error:
            if wanted():
                self._drop(key, error)
            return
        with self._lock:
            if wanted():
                self._outputs[key] = output
                loop.swap(None, output)
            else:
                output.close()

    def _output_failed(self, output: Output, error: ProtoposeError) -> None:
        for key, running in list(self._outputs.items()):
            if running is output:
                self._drop(key, error)

    def _drop(self, key: str, error: Exception) -> None:
        self.set_output(key, None)
        self._listener.say(key, _in_words(error))
        self._listener.output_failed(key)


class _CoverageWatch(Output):
    """An output that reads a calibration's coverage on the loop's thread, where it cannot be changing."""

    def __init__(self, engine: Engine, calibration: "Calibration") -> None:
        self._engine, self._calibration = engine, calibration

    def write(self, result: Result) -> None:
        if result.frame % 15 == 14:
            self._engine.coverage = " ".join(describe(self._calibration.coverage)[:2])


def _in_words(error: Exception) -> str:
    if isinstance(error, ProtoposeError):
        return str(error)
    traceback.print_exception(error)
    return f"Something went wrong inside Protopose: {error!r}."
