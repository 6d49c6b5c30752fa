"""Tracking one recording of a batch, in a process of this computer or on a Dask worker."""

import os
import time
import uuid
from collections.abc import Callable
from functools import partial

from tracker.batch.job import Job, Report, digest
from tracker.errors import ProtoposeError
from tracker.loop import Loop, learn_profile
from tracker.outputs.base import Output
from tracker.outputs.files import cannot_write
from tracker.outputs.rows import CsvFile
from tracker.pipeline.tracker import Tracker
from tracker.sources.base import Source
from tracker.sources.opening import open_recording
from tracker.support.first_run import announcing_compilation
from tracker.tracking.result import Result

_GAUGE_SECONDS = 0.25


def track_recording(job: Job) -> Report:
    """Leave the track on the desk. Each attempt has a file of its own, so a job may safely run twice."""
    if not job.desk.is_dir():
        raise ProtoposeError(
            f"A worker cannot see {job.desk.parent.parent}. Every worker needs the recordings and the "
            "output folder at the same paths."
        )
    recipe, draft = job.recipe, job.desk / f"{job.key}.{uuid.uuid4().hex[:8]}.part"
    reopen = partial(open_recording, job.source, rotate=recipe.rotate, rate=recipe.fps)
    try:
        job.gauge.write_text("0")
        with announcing_compilation(job.compiling.write_text):
            return _track(job, reopen, draft.name)
    except BaseException as error:
        draft.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise cannot_write(job.desk.parent.parent, error) from error
        raise


def _track(job: Job, reopen: Callable[[], Source], draft: str) -> Report:
    recipe, learned = job.recipe, None
    if recipe.two_pass:
        with reopen() as source:
            learned, _ = learn_profile(source, recipe.fov, [_Gauge(job, source, 0.0, 0.5)])
    with (
        reopen() as source,
        Tracker(
            learned or recipe.profile, recipe.fov, target=recipe.target, smoothing=recipe.smoothing
        ) as tracker,
    ):
        rows = CsvFile(job.desk / draft, recipe.format, landmarks=recipe.landmarks)
        summary = Loop(source, tracker, [rows, _Gauge(job, source, 0.5 * recipe.two_pass, 1.0)]).run()
    if summary.signal is not None:
        raise ProtoposeError(f"The worker was stopped while it tracked {job.source}.")
    with (job.desk / draft).open("ab") as file:
        os.fsync(file.fileno())
    nobody = None if summary.tracked else f"No {recipe.target} was found in {job.source}."
    remark = " ".join(filter(None, [source.problem, nobody])) or None
    return Report(draft, digest(job.source), summary.frames, summary.tracked, remark)


class _Gauge(Output):
    """Reports progress through the desk, which every kind of worker can reach. It raises if that is gone."""

    def __init__(self, job: Job, source: Source, start: float, end: float) -> None:
        self._path, self._duration, self._start, self._end = job.gauge, source.duration, start, end
        self._written = time.monotonic()

    def write(self, result: Result) -> None:
        if (now := time.monotonic()) - self._written > _GAUGE_SECONDS:
            share = min(result.time / self._duration, 1.0) if self._duration else 0.0
            self._path.write_text(f"{self._start + share * (self._end - self._start):.4f}")
            self._written = now
