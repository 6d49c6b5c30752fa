"""A small process that lets go of the buttons and keys if the mouse's own process is killed or crashes."""

import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from tracker.errors import ProtoposeError


class ReleaseWatchdog:
    """The mouse's handle on that process, which it tells what is held."""

    def __init__(self, backend: str) -> None:
        # -P keeps the working folder off the import path. Its own session keeps Ctrl-C from it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, backend],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def note(self, held: Iterable[str]) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # the mouse must go on without it
            self._process.stdin.write(f"{','.join(held)}\n".encode())

    def close(self) -> None:
        self._process.communicate()


def _guard(name: str) -> None:
    """Each line of input lists what is held. The input ends when the mouse's process does."""
    held = ""
    for line in sys.stdin:
        held = line.strip()
    if held:
        from tracker.mouse.backends import open_backend

        with suppress(ProtoposeError):
            backend = open_backend(name)
            for control in reversed(held.split(",")):
                backend.set(control, False)
            backend.close()


if __name__ == "__main__":
    _guard(sys.argv[1])
