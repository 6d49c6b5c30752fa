"""A run from the command line: the builder's parts, with a readout, hotkeys and a verdict in the terminal."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import typer

from tracker.cli.readout import Readout
from tracker.cli.terminal import console, counted, tell
from tracker.loop import Estimator, Loop, Summary
from tracker.outputs.base import Controls, Output
from tracker.outputs.rows import JsonLines
from tracker.run.builder import Run, build_senders, build_source
from tracker.run.files import Wanted, claim_outputs
from tracker.run.hotkeys import Hotkeys
from tracker.run.options import RunOptions
from tracker.settings import HotkeySettings, Settings
from tracker.sources.base import Source
from tracker.sources.kinds import typed_path


class TerminalRun(Run):
    """One command's run. Everything that can be refused is refused before a file is touched.

    `source` stands in for the one that the options name. `writes` and `reads` are the command's own files.
    """

    def __init__(
        self,
        options: RunOptions,
        source: Source | None = None,
        *,
        writes: Iterable[Wanted] = (),
        reads: Iterable[Path | None] = (),
    ) -> None:
        options.check()
        self.controls, self.settings = Controls(), Settings()
        self.senders = build_senders(options, self.settings)
        self.uses_stdout = any(isinstance(sender, JsonLines) for sender in self.senders)
        if source is None:
            options = options.with_saved(self.settings)
        if options.saved_camera is not None or self.senders:  # a mistake may be why either does not work
            self._tell_problems()
        named = [typed_path(text) for text in (options.source, options.profile) if text]
        with ExitStack() as opened:
            opened.enter_context(claim_outputs(writes, [*named, *reads]))
            super().__init__(options, opened.enter_context(source or build_source(options)), tell)
            if console.is_terminal:
                from tracker.support.first_run import announcing_compilation

                opened.enter_context(announcing_compilation(tell))
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def track(self, outputs: Iterable[Output] = (), on_tick: Callable[[], None] | None = None) -> Summary:
        """Track to the end, close the outputs, and say how it went."""
        outputs = list(outputs)
        with ExitStack() as unused:
            for output in outputs:
                unused.enter_context(output)
            if self.options.two_pass:
                self._first_pass()
            tracker = self.tracker()
            unused.pop_all()
        with tracker:
            summary = self.drive(tracker, outputs, on_tick=on_tick)
        tell(_verdict(summary, self.options.target, self.source.name))
        # Ctrl-C is how a camera's run ends, but it leaves a recording unfinished.
        if summary.signal is not None and self.source.duration is not None:
            raise typer.Exit(128 + summary.signal)
        return summary

    def drive(
        self,
        tracker: Estimator,
        outputs: Iterable[Output],
        readout: Readout | None = None,
        on_tick: Callable[[], None] | None = None,
    ) -> Summary:
        """Run the loop with the `--send` outputs, these, the terminal's readout and, if live, the hotkeys."""
        everything = [*self.senders, *outputs, readout or Readout(self.source)]
        with ExitStack() as stack:
            if self.source.live:
                hotkeys = stack.enter_context(Hotkeys(self.settings.get(HotkeySettings), self.controls))
                self._tell_problems()
                if hotkeys.problem and (self.senders or self.shows_user):
                    tell(hotkeys.problem)
                if hotkeys.summary and self.shows_user:
                    tell(hotkeys.summary)
            loop = Loop(self.source, tracker, everything, controls=self.controls, tell=tell, on_tick=on_tick)
            return loop.run()

    def _first_pass(self) -> None:
        if self.rereadable and not self.source.unrelated:
            tell(f"Learning from {self.source.name}.")
        if (stopped_by := self.learn([Readout(self.source)]).signal) is not None:
            tell("Stopped while learning. Nothing was written.")
            raise typer.Exit(128 + stopped_by)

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
        + "".join(f" Face {face} is in {count}." for face, count in sorted(summary.faces.items()))
    )
