"""Where jobs run: in processes of this computer, or on a Dask cluster. Either outlives a worker's death."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, Protocol

from tracker.batch.job import Job, Report
from tracker.errors import ProtoposeError
from tracker.support import threads

_WORKER_BYTES = 600 * 2**20
_ATTEMPTS = 2
_CONNECT_SECONDS = 5


class Pool(Protocol):
    """Workers that take Jobs."""

    def submit(self, job: Job) -> Future[Report]: ...

    def close(self) -> None:
        """Drop whatever is unfinished."""


def run_job(job: Job) -> Report:
    """Only a worker loads the tracker."""
    from tracker.batch.worker import track_recording

    return track_recording(job)


def usable_cores() -> int:
    """Those that we may run on, and have the memory for."""
    cores = threads.cores()
    with suppress(AttributeError, ValueError):  # Windows cannot say
        cores = min(cores, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _WORKER_BYTES)
    return max(cores, 1)


class LocalPool:
    """A Pool of processes on this computer.

    Each has an executor of its own, since in a shared one a single crash would fail every job.
    """

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers, "protopose-batch")
        self._own = threading.local()
        self._context = multiprocessing.get_context("spawn")
        # Workers end when this pipe does, as it will even if we are killed.
        self._worker_end, self._our_end = self._context.Pipe(duplex=False)
        self._processes: list[ProcessPoolExecutor] = []

    def submit(self, job: Job) -> Future[Report]:
        return self._threads.submit(self._run, job)

    def close(self) -> None:
        self._our_end.close()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.shutdown()
        self._worker_end.close()

    def _run(self, job: Job) -> Report:
        for _ in range(_ATTEMPTS):
            if self._our_end.closed:
                break
            if getattr(self._own, "process", None) is None:
                self._own.process = ProcessPoolExecutor(1, self._context, _start_worker, (self._worker_end,))
                self._processes.append(self._own.process)
            if hasattr(signal, "pthread_sigmask"):  # inherited, so Ctrl-C spares a worker that is starting
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                return self._own.process.submit(run_job, job).result()
            except BrokenProcessPool:
                self._own.process = None
        raise _killed_its_workers(job)


def _start_worker(pipe: Any) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


class DaskPool:
    """A Pool on a Dask cluster, which gives a dead worker's job to another."""

    def __init__(self, address: str, tell: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError as error:
            raise ProtoposeError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
        for name in ("distributed", "distributed.client"):  # a lost scheduler is reported with its jobs
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ProtoposeError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._address = address
        self._tasks: list[Any] = []  # Dask forgets a task that nothing refers to
        if not self._client.nthreads():
            tell(f"The scheduler at {address} has no workers yet. Waiting for one.")

    def submit(self, job: Job) -> Future[Report]:
        from distributed import KilledWorker

        def relay(task: Any) -> None:
            try:
                future.set_result(task.result())
            except KilledWorker:
                future.set_exception(_killed_its_workers(job))
            except BaseException as error:  # a cancellation too
                lost = ProtoposeError(f"The scheduler at {self._address} dropped {job.source}.")
                future.set_exception(error if task.status == "error" else lost)

        future: Future[Report] = Future()
        key = f"protopose-{job.key}{job.work_folder.name}"
        self._tasks.append(self._client.submit(run_job, job, key=key, priority=-len(self._tasks)))
        self._tasks[-1].add_done_callback(relay)
        return future

    def close(self) -> None:
        self._client.close()


def _killed_its_workers(job: Job) -> ProtoposeError:
    return ProtoposeError(
        f"Each worker that tried {job.source} died. It may be damaged, or too big for memory."
    )
