"""Very low bandwidth video: each frame's pose and weights, and no picture.

A recording is a gzip stream of a line of JSON and then one row a frame. A row holds its difference from the
last, which is mostly small and so packs well.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracker.errors import ProtoposeError, cannot_write
from tracker.geometry.lens import Lens
from tracker.outputs.base import Output
from tracker.sources.base import DEFAULT_RATE
from tracker.tracking.result import Pose, Result

SUFFIX = ".ppw"
FORMAT = 1
MARK = "Protopose weights"
MAX_VALUES = 80  # weights and channels, which keeps a row within 100 bytes

_MAX_HEADER = 2**14
_POSE_STEP = 0.02  # degrees, and cm
_STEP = 1 / 50  # of a weight or a channel
_FLUSH_SECONDS = 2.0  # the most that a crash can lose


def _row_type(values: int) -> np.dtype:
    return np.dtype(
        [("milliseconds", "<u4"), ("tracking", "u1"), ("pose", "<i2", 6), ("values", "i1", (values,))]
    )


class WeightsWriter(Output):
    """An output that writes a recording of weights. The file is not touched until a face is seen."""

    def __init__(self, path: Path, rate: float = DEFAULT_RATE) -> None:
        if path.suffix.lower() != SUFFIX:
            raise ProtoposeError(
                f"Cannot write {path}: the name of a recording of weights must end in {SUFFIX}."
            )
        self._path, self._rate = path, rate
        self._file: gzip.GzipFile | None = None
        self._waiting: list[float] = []  # the times of the frames before the first face
        self._time: float | None = None
        self._flushed = 0.0

    def write(self, result: Result) -> None:
        if self._file is None and result.pose is None:
            self._waiting.append(result.time)
            return
        try:
            file = self._file or self._open(result)
            while self._waiting:
                file.write(self._encode(Result(0, self._waiting.pop(), 0.0, None, {})))
            file.write(self._encode(result))
            if result.time - self._flushed >= _FLUSH_SECONDS:
                file.flush()
                self._flushed = result.time
        except OSError as error:
            with suppress(ProtoposeError):
                self.close()
            raise cannot_write(self._path, error) from error

    def close(self) -> None:
        file, self._file = self._file, None
        try:
            if file is not None:
                file.close()
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def _open(self, result: Result) -> gzip.GzipFile:
        self._names, self._count = list(result.channels), 0 if result.weights is None else len(result.weights)
        if self._count + len(self._names) > MAX_VALUES:
            raise ProtoposeError(f"A recording holds at most {MAX_VALUES} weights and channels.")
        self._last = np.zeros(1, _row_type(self._count + len(self._names)))
        self._waiting.reverse()
        header = {
            "format": MARK,
            "version": FORMAT,
            "rate": self._rate,
            "lens": list(map(float, result.lens or Lens.from_fov(640, 480, 60))),
            "weights": self._count,
            "channels": self._names,
        }
        self._file = gzip.GzipFile(self._path, "wb", mtime=0)
        self._file.write(json.dumps(header, separators=(",", ":")).encode() + b"\n")
        return self._file

    def _encode(self, result: Result) -> bytes:
        self._time = result.time if self._time is None else self._time
        row = self._last.copy()
        row["milliseconds"] = round(1000 * (result.time - self._time)) % 2**32
        row["tracking"] = result.pose is not None
        if result.pose is not None:
            weights = np.zeros(self._count) if result.weights is None else result.weights
            values = np.array([*weights, *(result.channels[name] or 0.0 for name in self._names)])
            row["pose"] = np.clip(np.round(np.divide(result.pose, _POSE_STEP)), -32767, 32767)
            row["values"] = np.clip(np.round(values / _STEP), -127, 127)
        change = np.zeros_like(row)
        for name in row.dtype.names or ():
            change[name] = row[name] - self._last[name]  # Whole numbers wrap around, and back when summed.
        self._last = row
        return change.tobytes()


class WeightsRecording:
    """A stored recording, read as Results. If it was cut short they end early, and `problem` says so."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem: str | None = None
        try:
            with gzip.open(path) as file:
                header = json.loads(file.readline(_MAX_HEADER))
            if header["format"] != MARK:
                raise ValueError("another kind of file")
            if header["version"] > FORMAT:
                raise ProtoposeError(f"{path} was made by a newer Protopose (format {header['version']}).")
            self.rate, self.lens = float(header["rate"]), Lens(*map(float, header["lens"]))
            self._count, self._names = int(header["weights"]), list(map(str, header["channels"]))
            sized = 0 <= self._count <= MAX_VALUES - len(self._names)
            if not (sized and 0.001 < self.rate < 1e6 and all(0 < number < 1e6 for number in self.lens)):
                raise ValueError("out of range")
        except (
            gzip.BadGzipFile,
            EOFError,
            zlib.error,
            ValueError,
            KeyError,
            TypeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise ProtoposeError(f"{path} is damaged, or is not a recording of weights.") from error
        except OSError as error:
            raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error

    @property
    def size(self) -> tuple[int, int]:
        """Of the camera's picture."""
        return round(2 * self.lens.centre_x + 1), round(2 * self.lens.centre_y + 1)

    def __iter__(self) -> Iterator[Result]:
        row, frame = np.zeros(1, _row_type(self._count + len(self._names))), 0
        try:
            with gzip.open(self.path) as file:
                file.readline(_MAX_HEADER)
                while data := file.read(row.itemsize):
                    change = np.frombuffer(data, row.dtype)
                    for name in row.dtype.names or ():
                        row[name] += change[name]
                    yield self._decode(frame, row[0])
                    frame += 1
        except EOFError:
            self.problem = f"{self.path} was cut short after {frame} frames."
        except (OSError, zlib.error, ValueError) as error:
            raise ProtoposeError(f"{self.path} is damaged.") from error

    def _decode(self, frame: int, row: np.void) -> Result:
        time = int(row["milliseconds"]) / 1000
        if not row["tracking"]:
            return Result(frame, time, 0.0, None, dict.fromkeys(self._names), self.lens)
        pose, values = Pose(*(row["pose"] * _POSE_STEP).tolist()), row["values"].astype(float) * _STEP
        channels = dict(zip(self._names, np.clip(values[self._count :], 0, 1).tolist(), strict=True))
        return Result(
            frame, time, 1.0, pose, channels, self.lens, values[: self._count] if self._count else None
        )
