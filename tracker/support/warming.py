"""Compiling many kernels at once: on several cores, and with a report of the progress."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO

from numba.core import event

from tracker.support.compiled import KERNEL_SIZES, cache_folder, kernel_name
from tracker.support.first_run import report_compilation
from tracker.support.locks import locked
from tracker.support.threads import cores

Step = Callable[[], object]

_PROGRAM = f"import sys; sys.path[:] = sys.argv[3:]; import {__name__} as m; m._help(*sys.argv[1:3])"
_LONGEST_WAIT = 300.0  # seconds, for the helper of another run


def warm_up_together(*steps: Step) -> None:
    """Run steps that load kernels. If any must be compiled, each spare core starts on one of the last steps.

    Those are functions of a module. Their processes only fill the cache, so a failure there costs only time.
    """
    can_help = cache_folder() is not None and not hasattr(sys, "frozen")  # else the executable is not Python
    own = max(len(steps) - (cores() - 1) * can_help, 1)
    progress = _Progress(steps[own:])
    try:
        with event.install_listener("numba:compile", progress):
            for step in steps[:own]:
                step()
            progress.wait_for_helpers()
            for step in steps[own:]:
                step()
    finally:
        progress.close()


class _Progress(event.Listener):
    """A listener that starts the helpers, and counts the kernels that any of the processes has compiled."""

    def __init__(self, shared: Sequence[Step]) -> None:
        self._shared, self._started, self._lock = shared, False, threading.Lock()
        self._left, self._total = dict(KERNEL_SIZES), sum(KERNEL_SIZES.values())
        self._helpers: list[tuple[subprocess.Popen[str], threading.Thread]] = []

    def on_start(self, _: event.Event) -> None:
        if not self._started:
            self._started = True
            report_compilation(0.0)
            for step in self._shared:
                with suppress(OSError):
                    self._start_helper(step)

    def on_end(self, ended: event.Event) -> None:
        self._count(kernel_name(ended.data["dispatcher"].py_func))

    def _start_helper(self, step: Step) -> None:
        command = [sys.executable, "-P", "-c", _PROGRAM, step.__module__, step.__name__, *map(str, sys.path)]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        reader = threading.Thread(target=self._read, args=[process.stdout], daemon=True)
        reader.start()
        self._helpers.append((process, reader))

    def _read(self, lines: IO[str]) -> None:
        with lines:
            for line in lines:
                self._count(line.strip())

    def _count(self, name: str) -> None:
        with self._lock:
            if self._left.pop(name, None):
                report_compilation(1 - sum(self._left.values()) / self._total)

    def wait_for_helpers(self) -> None:
        self._shared = ()
        for process, _ in self._helpers:
            process.wait()

    def close(self) -> None:
        for process, reader in self._helpers:
            process.kill()
            process.wait()
            reader.join()
        if self._started:
            report_compilation(None)


class _Naming(event.Listener):
    """A helper's listener, which prints each function that it has compiled."""

    def on_start(self, _: event.Event) -> None:
        pass

    def on_end(self, ended: event.Event) -> None:
        print(kernel_name(ended.data["dispatcher"].py_func), flush=True)


def _help(module: str, name: str) -> None:
    """The helpers of runs that start together take turns at a step, so only the first compiles it."""
    gc.set_threshold(50_000)
    turn = Path(cache_folder() or Path(__file__).parent / "__pycache__") / name
    with locked(turn, _LONGEST_WAIT), event.install_listener("numba:compile", _Naming()):
        getattr(import_module(module), name)()
    os._exit(0)  # its run is waiting, and Python is slow to free what Numba made
