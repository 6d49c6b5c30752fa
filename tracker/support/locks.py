"""Locks between processes, on the name of a file. A lock ends when its holder does."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tracker.errors import ProtoposeError

_RETRY_SECONDS = 0.005


@contextmanager
def locked(path: Path, wait: float = 0.0) -> Iterator[None]:
    """Keep other runs from writing `path`. If one is doing so, wait up to `wait` seconds and then raise.

    The lock is a hidden file beside `path`. Where none can be made or locked, the work goes on without.
    """
    real = Path(os.path.realpath(path))
    marker, deadline = real.with_name(f".{real.name}.protopose-lock"), time.monotonic() + wait
    handle = None
    with suppress(OSError):
        while (handle := _acquire(marker)) is None:
            if time.monotonic() >= deadline:
                raise ProtoposeError(f"Cannot write {path}: another run of Protopose is writing it.")
            time.sleep(_RETRY_SECONDS)
    try:
        yield
    finally:
        if handle is not None:
            _release(handle, marker)


def _acquire(marker: Path) -> int | None:
    """The locked file's descriptor, or None if another holds it."""
    while True:
        handle = os.open(marker, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            _lock(handle)
        except OSError as error:
            os.close(handle)
            if error.errno in (errno.EAGAIN, errno.EACCES):
                return None
            marker.unlink()  # this file system has no locks
            raise
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(handle), marker.stat()):
                return handle
        os.close(handle)  # its last holder removed it after we had opened it


if sys.platform == "win32":
    import msvcrt

    def _lock(handle: int) -> None:
        msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)

    def _release(handle: int, marker: Path) -> None:
        msvcrt.locking(handle, msvcrt.LK_UNLCK, 1)
        os.close(handle)
        with suppress(OSError):  # Windows refuses while another run has it open
            marker.unlink()

else:
    import fcntl

    def _lock(handle: int) -> None:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(handle: int, marker: Path) -> None:
        with suppress(OSError):
            marker.unlink()
        os.close(handle)
