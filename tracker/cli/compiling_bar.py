"""The terminal's progress bar for the first run after an installation."""

from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class CompilingBar:
    """A bar that is there only while a tracker is being compiled."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    def show(self, share: float | None) -> None:
        # Here, as every command has one of these and few runs need it.
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        from tracker.cli.terminal import console

        if not console.is_terminal:
            return
        with suppress(OSError):  # the terminal may have been closed
            if self._progress is None:
                columns = "Compiling", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
                self._progress = Progress(*columns, console=console, transient=True, redirect_stdout=False)
                self._progress.add_task("", total=1)
                self._progress.start()
            if share is None:
                progress, self._progress = self._progress, None
                progress.stop()
            else:
                self._progress.update(self._progress.task_ids[0], completed=share)
