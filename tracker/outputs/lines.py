"""A text file that is written a line at a time."""

import hashlib
import io
import sys
import time
from contextlib import suppress
from pathlib import Path

from tracker.errors import cannot_write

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
        self.sha256 = hashlib.sha256()  # of what has been written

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
            self.sha256.update(data)
        except BrokenPipeError:
            raise
        except OSError as error:
            if self._file is not None:
                fragment = written - data.rfind(b"\n", 0, written) - 1
                with suppress(OSError):
                    self._file.truncate(self._file.tell() - fragment)
            raise cannot_write(self._path or "to standard output", error) from error
