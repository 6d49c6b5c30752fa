"""Sources that do not wait for us: only the newest frame counts, and they can stall or vanish."""

import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from tracker.errors import ProtoposeError
from tracker.sources.base import DEFAULT_RATE, Frame, Source

STALL_SECONDS = 0.35  # without a new picture for this long, or three frames of a slow camera, it is lost
REOPEN_SECONDS = 3.0
_RETRY_SECONDS = (0.25, 2.0)  # the first and the longest wait between attempts to reopen
_MAX_STUCK_READERS = 4


class _Newest(Source):
    """A reader thread offers frames. Iteration takes the newest, or ticks while there is none."""

    live = True

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._frame: Frame | None = None
        self._ended = False
        self._readers: list[threading.Thread] = []
        self._started = self._fresh = time.perf_counter()
        self._period = 1 / DEFAULT_RATE
        self._seconds = -1.0

    def __iter__(self) -> Iterator[Frame]:
        if not self._readers:
            self._started = self._fresh = time.perf_counter()
            self._start_reader()
        while True:
            with self._changed:
                stalls_in = self._fresh + self._patience() - time.perf_counter()
                self._changed.wait_for(lambda: self._frame or self._ended, max(stalls_in, 1 / DEFAULT_RATE))
                frame, self._frame = self._frame, None
                if frame is None and self._ended:
                    return
            if frame is None or (not self._ended and time.perf_counter() - frame.arrived > self._patience()):
                self._stalled()
                frame = Frame(None, time.perf_counter() - self._started)
            self._seconds = max(frame.time, self._seconds + 1e-4)
            yield frame._replace(time=self._seconds)

    def close(self) -> None:
        self._closed.set()
        self._end()
        for reader in self._readers[-1:]:
            reader.join(timeout=0.5)

    def _patience(self) -> float:
        return min(max(STALL_SECONDS, 3 * self._period), 1.5)

    def _start_reader(self) -> None:
        reader = threading.Thread(target=self._read, name="frame reader", daemon=True)
        self._readers = [*filter(threading.Thread.is_alive, self._readers), reader]
        reader.start()

    def _offer(self, image: np.ndarray | None, seconds: float | None = None) -> None:
        now = time.perf_counter()
        with self._changed:
            self._period += (min(now - self._fresh, 0.5) - self._period) / 10
            self._fresh = now
            self._frame = Frame(image, now - self._started if seconds is None else seconds, now)
            self._changed.notify()

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()

    def _read(self) -> None:
        raise NotImplementedError

    def _stalled(self) -> None:
        """Runs on each tick without a frame."""


class Paced(_Newest):
    """A recording played at its own speed."""

    def __init__(self, recording: Source) -> None:
        super().__init__()
        self._recording = recording
        self.name, self.files = recording.name, recording.files
        self.rate, self.duration = recording.rate, recording.duration
        self._period = 1 / self.rate

    @property
    def unrelated(self) -> bool:
        return self._recording.unrelated

    def close(self) -> None:
        super().close()
        if not self._readers:
            self._recording.close()

    def _read(self) -> None:
        try:
            with self._recording:
                for frame in self._recording:
                    if self._closed.wait(self._started + frame.time - time.perf_counter()):
                        break
                    self._offer(frame.image, frame.time)
            self.problem = self._recording.problem
        except ProtoposeError as error:
            self.problem = str(error)
        finally:
            self._end()


class Reconnecting(_Newest):
    """A camera or stream, stamped on arrival, and opened again by `connect` whenever it fails or freezes.

    `first` is a connection that is already open.
    """

    def __init__(self, name: str, connect: Callable[[], Source], first: Source | None = None) -> None:
        super().__init__()
        self.name = first.name if first else name
        self._connect, self._first = connect, first
        self._reading_since: float | None = None  # when the reader last heard from an open connection

    def close(self) -> None:
        super().close()
        if not self._readers and self._first is not None:
            self._first.close()

    def _wanted(self) -> bool:
        return not self._closed.is_set() and threading.current_thread() is self._readers[-1]

    def _read(self) -> None:
        wait, last = _RETRY_SECONDS[0], None
        while self._wanted() or self._first is not None:  # a connection that is open must be closed
            fresh = self._fresh
            try:
                connection, self._first = self._first or self._connect(), None
                with connection:
                    self.name = connection.name
                    last = self._drain(connection, last)
            except ProtoposeError as error:
                self.problem = f"{error} Trying again."
            wait = min(2 * wait, _RETRY_SECONDS[1]) if fresh == self._fresh else _RETRY_SECONDS[0]
            self._closed.wait(wait)

    def _drain(self, connection: Source, last: np.ndarray | None) -> np.ndarray | None:
        """Offer new pictures until the connection ends or stays frozen. Returns the last of them."""
        self._reading_since = opened = time.perf_counter()
        for frame in connection:
            if not self._wanted():
                return last
            self._reading_since = now = time.perf_counter()
            if not _same(frame.image, last):
                last, self.problem = frame.image, None
                self._offer(last)
            elif now - self._fresh > self._patience():
                self.problem = f"The picture from {self.name} is frozen or black. Is its lens covered?"
                if now - max(self._fresh, opened) > REOPEN_SECONDS:
                    break
        else:
            if self._wanted():
                self.problem = f"{self.name} has stopped, or was unplugged. Trying again."
        if self._wanted():
            self._reading_since = None
        return last

    def _stalled(self) -> None:
        if (since := self._reading_since) is None:
            return
        silent = time.perf_counter() - since
        if silent > self._patience():
            self.problem = f"{self.name} has stopped sending pictures. Waiting for it."
        # A read that hangs in the driver cannot be interrupted, so its thread is left behind.
        if (
            silent > REOPEN_SECONDS
            and sum(map(threading.Thread.is_alive, self._readers)) < _MAX_STUCK_READERS
        ):
            self._reading_since = None
            self._start_reader()


def _same(image: np.ndarray | None, other: np.ndarray | None) -> bool:
    """A working sensor never gives the same picture twice."""
    if image is None or other is None:
        return False
    return np.array_equal(image[::32, ::32], other[::32, ::32]) and np.array_equal(image, other)
