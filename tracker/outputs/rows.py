"""A line of text for each frame: CSV, and JSON Lines."""

import io
import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracker.errors import cannot_write
from tracker.outputs import openface
from tracker.outputs.base import Output
from tracker.outputs.centring import REST, Centring
from tracker.tracking.result import Result

_FLUSH_SECONDS = 0.02
_POINTS = {"face": 468, "hand": 21}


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
    """An output that writes a CSV row for each frame.

    A `path` of None is standard output. `layout` is "protopose" or "openface".
    """

    ignores_pause = True

    def __init__(self, path: Path | None, layout: str = "protopose", *, landmarks: bool = False) -> None:
        self._lines, self._openface, self._landmarks = LineFile(path), layout == "openface", landmarks
        self._headed = False

    def write(self, result: Result) -> None:
        if not self._headed:
            self._headed = True
            self._head(result)
        line = openface.openface_row(result) if self._openface else _row(result)
        if self._landmarks and (points := result.landmarks) is not None:
            line += self._points % tuple(points[self._chosen].T.ravel().tolist())
        elif self._landmarks:
            line += self._no_points
        self._lines.add(line)

    def close(self) -> None:
        self._lines.close()

    def _head(self, result: Result) -> None:
        separator, names = (
            (openface.SEPARATOR, openface.COLUMNS) if self._openface else (",", result.as_dict())
        )
        self._chosen = np.array(openface.LANDMARKS if self._openface else range(_POINTS[result.target]))
        points = [f"{axis}_{n}" for axis in "xy" for n in range(len(self._chosen)) if self._landmarks]
        self._points = f"{separator}%.2f" * len(points)
        self._no_points = (f"{separator}0.0" if self._openface else separator) * len(points)
        self._lines.add(separator.join([*names, *points]))


def _row(result: Result) -> str:
    head = f"{result.frame},{result.time:.6f},{result.state},{result.confidence:.4f}"
    values = (*(result.pose or (None,) * 6), *result.channels.values())
    if result.target == "face":
        values += result.gaze or (None, None)
    if result.unknown:
        values = tuple(result.as_dict().values())[4:]
    if None in values:
        return head + "".join("," if value is None else f",{value:.4f}" for value in values)
    return head + ",%.4f" * len(values) % values


class JsonLines(Output):
    """The CSV's rows on standard output. With `centred`, poses are those that a game would get."""

    def __init__(self, *, centred: bool = False, landmarks: bool = False) -> None:
        self._lines, self.landmarks = LineFile(None), landmarks
        self._centring = Centring() if centred else None

    def write(self, result: Result) -> None:
        row = result.as_dict()
        if self._centring is not None:
            if (pose := self._centring.update(result)) is None:
                return
            row.update(zip(REST._fields, pose, strict=True))
            row.update(dict.fromkeys(result.unknown))
        rounded = {name: round(v, 6) if isinstance(v, float) else v for name, v in row.items()}
        if self.landmarks:
            points = result.landmarks
            rounded["landmarks"] = None if points is None else points.astype(float).round(2).tolist()
        self._lines.add(json.dumps(rounded, separators=(",", ":")), urgent=True)

    def centre(self) -> None:
        if self._centring is not None:
            self._centring.centre()

    def close(self) -> None:
        self._lines.close()
