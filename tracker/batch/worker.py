"""Tracking one recording of a batch, in a process of this computer or on a Dask worker."""

import os
import time
import uuid
from pathlib import Path

from tracker.batch.job import Job, Report, digest
from tracker.errors import ProtoposeError, cannot_write
from tracker.loop import Loop
from tracker.outputs.base import Output
from tracker.outputs.rows import CsvFile
from tracker.run.builder import Run, build_source
from tracker.sources.base import Source
from tracker.support.first_run import announcing_compilation
from tracker.tracking.result import Result

_PROGRESS_SECONDS = 0.25


def track_recording(job: Job) -> Report:
    """Write the track into the work folder. Each attempt has its own file, so a job may safely run twice."""
    if not job.work_folder.is_dir():
        raise ProtoposeError(
            f"A worker cannot see {job.work_folder.parent.parent}. Every worker needs the recordings and the "
            "output folder at the same paths."
        )
    draft = job.work_folder / f"{job.key}.{uuid.uuid4().hex[:8]}.part"
    try:
        job.progress_file.write_text("0")
        with announcing_compilation(job.compiling_file.write_text):
            return _track(job, draft)
    except BaseException as error:
        draft.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise cannot_write(job.work_folder.parent.parent, error) from error
        raise


def _track(job: Job, draft: Path) -> Report:
    options = job.options
    with build_source(options) as source:
        run = Run(options, source)
        if options.two_pass and run.learn([_ProgressWriter(job, source, 0.0, 0.5)]).signal is not None:
            raise _stopped(job)
        with run.tracker() as tracker:
            track = CsvFile(draft, options.format, landmarks=options.landmarks)
            outputs = [track, _ProgressWriter(job, source, 0.5 * options.two_pass, 1.0)]
            summary = Loop(source, tracker, outputs).run()
    if summary.signal is not None:
        raise _stopped(job)
    with draft.open("ab") as file:
        os.fsync(file.fileno())
    nobody = None if summary.tracked else f"No {options.target} was found in {job.source}."
    remark = " ".join(filter(None, [source.problem, nobody])) or None
    about = run.about() | {"recognised": track.recognised}
    return Report(draft.name, digest(job.source), summary.frames, summary.tracked, remark, about)


def _stopped(job: Job) -> ProtoposeError:
    return ProtoposeError(f"The worker was stopped while it tracked {job.source}.")


class _ProgressWriter(Output):
    """An output that writes the job's progress file. It raises if the work folder has been removed."""

    def __init__(self, job: Job, source: Source, start: float, end: float) -> None:
        self._path, self._duration, self._start, self._end = job.progress_file, source.duration, start, end
        self._written = time.monotonic()

    def write(self, result: Result) -> None:
        if (now := time.monotonic()) - self._written > _PROGRESS_SECONDS:
            share = min(result.time / self._duration, 1.0) if self._duration else 0.0
            self._path.write_text(f"{self._start + share * (self._end - self._start):.4f}")
            self._written = now
