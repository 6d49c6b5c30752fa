"""The guided calibration in a terminal."""

import sys
import threading

from rich.console import RenderableType
from rich.text import Text

from tracker.calibration.guide import Guide
from tracker.cli.readout import Readout
from tracker.cli.terminal import console, tell
from tracker.sources.base import Source
from tracker.tracking.result import Result


class Prompter(Readout):
    """A Readout that also shows the calibration's prompts, and lets Enter skip a step."""

    def __init__(self, source: Source, guide: Guide) -> None:
        super().__init__(source)
        self._guide = guide
        self._announced = 0
        if sys.stdin is not None and sys.stdin.isatty():
            threading.Thread(target=self._skip_on_enter, name="keyboard", daemon=True).start()

    def write(self, result: Result) -> None:
        prompt = self._guide.prompt
        if prompt is not None and prompt.number != self._announced:
            self._announced = prompt.number
            tell(f"Step {prompt.number} of {prompt.total}: {prompt.text}.")
            console.bell()  # for someone who has turned away from the screen
        super().write(result)

    def lines(self, result: Result) -> list[RenderableType]:
        if (prompt := self._guide.prompt) is None:
            return []
        goals = [
            (f"[{'x' if seen else ' '}] {name}  ", "green" if seen else "")
            for name, seen in prompt.goals.items()
        ]
        skipping = f"Enter skips, or wait {prompt.seconds_left:.0f} s."
        return [Text(prompt.hint, "bold"), Text.assemble(*goals, (skipping, "dim")), super().lines(result)[0]]

    def _skip_on_enter(self) -> None:
        # Unbuffered, as Python cannot shut down while a thread holds the buffer's lock.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
            while keyboard.readline():
                self._guide.skip()
