"""What the terminal shows while tracking."""

import time
from contextlib import suppress

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.text import Text

from tracker.cli.terminal import console
from tracker.outputs.base import Output
from tracker.sources.base import Source
from tracker.tracking.result import Result

_REFRESH_SECONDS = 0.125
_STRONGEST_SHOWN = 3


class Readout(Output):
    """The terminal's live display: state, pose, strongest expressions and, for a recording, progress."""

    ignores_pause = True

    def __init__(self, source: Source) -> None:
        self._live = Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._progress = Progress(BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), console=console)
        self._task = self._progress.add_task("", total=source.duration, visible=bool(source.duration))
        self._paused = False
        self._shown = (0.0, 0)  # when, and which frame
        self._rate = 0.0

    def pause(self, paused: bool) -> None:
        self._paused = paused

    def write(self, result: Result) -> None:
        now, (then, frame) = time.monotonic(), self._shown
        if now - then < _REFRESH_SECONDS:
            return
        self._shown = now, result.frame
        if console.is_terminal:
            rate = (result.frame - frame) / (now - then)
            self._rate += (rate - self._rate) / 4 if self._rate else rate
            self._progress.update(self._task, completed=result.time)
            self._live.start()
            self._live.update(Group(*self.lines(result), self._progress), refresh=True)

    def lines(self, result: Result) -> list[RenderableType]:
        """Two for each face. Of several, those who are lost are left out."""
        shown = [each for each in result.everyone if each.pose] or [result]
        return [line for each in shown for line in self._face_lines(each, each is shown[-1])]

    def _face_lines(self, result: Result, with_rate: bool) -> list[RenderableType]:
        state = "paused" if self._paused else result.state
        word = f"face {result.face}" if state == "tracking" and result.face is not None else state
        head = Text.assemble((f"{word:8}", "bold green" if state == "tracking" else "bold yellow"))
        if pose := result.pose:
            head.append(f" yaw {pose.yaw:+5.1f}  pitch {pose.pitch:+5.1f}  roll {pose.roll:+5.1f}")
            head.append(f"  at {pose.x:+5.1f} {pose.y:+5.1f} {pose.z:5.1f} cm")
            head.append(f"  {result.person}" if result.person else "")
        strong = sorted(((v, name) for name, v in result.channels.items() if v and v > 0.15), reverse=True)
        shown = "  ".join(f"{name} {value:.2f}" for value, name in strong[:_STRONGEST_SHOWN])
        rate = f"{self._rate:4.0f} fps " if with_rate else " " * 9
        return [head, Text.assemble((rate, "dim"), (shown, "cyan"))]

    def close(self) -> None:
        with suppress(OSError):
            self._live.stop()
