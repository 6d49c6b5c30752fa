"""The pointer device: it records what is held down, and releases it on any error, stall or exit."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from tracker.errors import ProtoposeError
from tracker.mouse.backends import Backend
from tracker.mouse.release_watchdog import ReleaseWatchdog
from tracker.mouse.screens import Desktop
from tracker.settings import config_folder
from tracker.support.locks import locked

_STALL_SECONDS = 1.0  # seconds by the clock without a frame, after which everything is let go
_MONITOR_SECONDS = 3.0  # between looks for a monitor that was plugged in or out
_CLAIM_SECONDS = 1.0  # to wait for another mouse that is closing


def _claim() -> ExitStack:
    """Two mice would make every click twice. A folder that cannot be written is no reason to have none."""
    with suppress(OSError):
        config_folder().mkdir(parents=True, exist_ok=True)
    claim = ExitStack()
    try:
        claim.enter_context(locked(config_folder() / "mouse", _CLAIM_SECONDS))
    except ProtoposeError as error:
        raise ProtoposeError("Another Protopose is already moving the pointer. Stop it first.") from error
    return claim


class PointerDevice:
    """A Backend with a record of what is held down, so that nothing stays held.

    Use it only inside `frame`. With `watched`, a thread releases everything when frames stop coming.
    """

    def __init__(self, backend: Backend, *, watched: bool = True) -> None:
        self._backend = backend
        try:
            self._claim = _claim() if backend.real else ExitStack()
        except ProtoposeError:
            backend.close()
            raise
        self.desktop = Desktop(backend.monitors())
        self.held: list[str] = []
        self._at: complex | None = None
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._last_frame = self._monitors_read = time.monotonic()
        self._watchdog = ReleaseWatchdog(backend.name) if backend.name else None
        if watched:
            threading.Thread(target=self._watch, name="mouse watchdog", daemon=True).start()

    @contextmanager
    def frame(self, seconds: float) -> Iterator[None]:
        with self._lock:
            self._backend.seconds, self._last_frame = seconds, time.monotonic()
            try:
                if self._last_frame - self._monitors_read > _MONITOR_SECONDS:
                    self._monitors_read, monitors = self._last_frame, tuple(self._backend.monitors())
                    if monitors != self.desktop.monitors:
                        self.desktop = Desktop(monitors)
                yield
            except self._backend.faults as error:
                raise ProtoposeError(f"The pointer can no longer be moved: {error}.") from error
            except BaseException:
                self.release_all("error")
                raise

    def position(self) -> complex | None:
        return self._backend.position()

    def displaced(self) -> bool:
        """Whether a real mouse has moved the pointer since the last frame."""
        if moved := self._backend.displaced():
            self._at = None
        return moved

    def move(self, pixel: complex) -> None:
        if pixel != self._at:
            self._at = pixel
            self._backend.move(pixel)

    def press(self, controls: Sequence[str], cause: str) -> None:
        self._backend.cause = cause
        for control in controls:
            if control not in self.held:
                self.held.append(control)
                self._note()
                self._backend.set(control, True)

    def release(self, controls: Sequence[str], cause: str) -> None:
        self._backend.cause = cause
        for control in reversed(controls):
            if control in self.held:
                self._backend.set(control, False)
                self.held.remove(control)
                self._note()

    def click(self, button: str, count: int, cause: str) -> None:
        self._backend.cause = cause
        self.held.append(button)  # in case the click is cut short
        self._note()
        self._backend.click(button, count)
        self.held.remove(button)
        self._note()

    def scroll(self, right: int, down: int, cause: str) -> None:
        self._backend.cause = cause
        self._backend.scroll(right, down)

    def enter(self, character: str, cause: str) -> None:
        self._backend.cause = cause
        self._backend.enter(character)

    def release_all(self, cause: str) -> None:
        """From any thread, at any time."""
        with self._lock, suppress(*self._backend.faults):
            self.release(tuple(self.held), cause)

    def close(self) -> None:
        with self._lock:
            if self._closed.is_set():
                return
            self._closed.set()
            try:
                self.release_all("stop")
                with suppress(*self._backend.faults):
                    self._backend.close()
            finally:
                self._claim.close()
                if self._watchdog is not None:
                    self._watchdog.close()

    def _note(self) -> None:
        if self._watchdog is not None:
            self._watchdog.note(self.held)

    def _watch(self) -> None:
        while not self._closed.wait(_STALL_SECONDS / 4):
            with self._lock:
                if (
                    self.held
                    and not self._closed.is_set()
                    and time.monotonic() - self._last_frame > _STALL_SECONDS
                ):
                    self.release_all("stall")
