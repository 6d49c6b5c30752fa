"""A line of text for each frame: CSV, and JSON Lines."""

import io
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tracker.outputs.base import Output
from tracker.outputs.centring import REST, Centring
from tracker.outputs.files import cannot_write
from tracker.pipeline.result import Result

_FLUSH_SECONDS = 0.02


class LineFile:
    """A file, or standard output for None, that only ever holds whole lines.

    It is not opened until there is a line, so a run that fails to start leaves an older file alone.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: io.FileIO | None = None
        self._waiting: list[str] = []
        self._flushed = 0.0

    def add(self, line: str, *, urgent: bool = False) -> None:
        self._waiting.append(line + "\n")
        if urgent or time.monotonic() - self._flushed > _FLUSH_SECONDS:
            self._flush()

    def close(self) -> None:
        try:
            if self._waiting:
                self._flush()
        finally:
            if self._file is not None:
                self._file.close()

    def _flush(self) -> None:
        data, self._waiting, self._flushed = "".join(self._waiting).encode(), [], time.monotonic()
        written = 0
        try:
            if self._file is None:
                self._file = io.FileIO(self._path or sys.stdout.fileno(), "w", closefd=bool(self._path))
            while written < len(data):
                written += self._file.write(data[written:]) or 0
        except BrokenPipeError:
            raise
        except OSError as error:
            if self._file is not None:
                fragment = written - data.rfind(b"\n", 0, written) - 1
                with suppress(OSError):
                    self._file.truncate(self._file.tell() - fragment)
            raise cannot_write(self._path or "to standard output", error) from error


class CsvFile(Output):
    """The columns are the keys of the first `row(result)`. A `path` of None is standard output."""

    ignores_pause = True

    def __init__(self, path: Path | None, row: Callable[[Result], dict[str, Any]] = Result.as_dict) -> None:
        self._lines, self._row = LineFile(path), row
        self._headed = False

    def write(self, result: Result) -> None:
        row = self._row(result)
        if not self._headed:
            self._headed = True
            self._lines.add(",".join(row))
        row["time"] = f"{result.time:.6f}"
        self._lines.add(
            ",".join(
                ["" if v is None else f"{v:.4f}" if isinstance(v, float) else str(v) for v in row.values()]
            )
        )

    def close(self) -> None:
        self._lines.close()


class JsonLines(Output):
    """The CSV's rows on standard output. With `centred`, poses are those that a game would get."""

    def __init__(self, *, centred: bool = False) -> None:
        self._lines = LineFile(None)
        self._centring = Centring() if centred else None

    def write(self, result: Result) -> None:
        row = result.as_dict()
        if self._centring is not None:
            if (pose := self._centring.update(result)) is None:
                return
            row.update(zip(REST._fields, pose, strict=True))
        rounded = {name: round(v, 6) if isinstance(v, float) else v for name, v in row.items()}
        self._lines.add(json.dumps(rounded, separators=(",", ":")), urgent=True)

    def centre(self) -> None:
        if self._centring is not None:
            self._centring.centre()

    def close(self) -> None:
        self._lines.close()
