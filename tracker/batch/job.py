"""What passes between a batch and its workers. It is small, and loads no library."""

import hashlib
import stat
from pathlib import Path
from typing import NamedTuple

from tracker.errors import ProtoposeError
from tracker.run.about import About
from tracker.run.options import RunOptions
from tracker.sources.kinds import images_in


class Job(NamedTuple):
    """One recording for a worker to track."""

    options: RunOptions  # its source is the recording's full path
    key: str  # begins the name of each file that the worker makes
    work_folder: Path  # for those files. Removing it cancels the job

    @property
    def source(self) -> Path:
        return Path(self.options.source)

    @property
    def progress_file(self) -> Path:
        """Holds the share that is done, from 0 to 1."""
        return self.work_folder / f"{self.key}.share"

    @property
    def compiling_file(self) -> Path:
        """Holds a message for the user, if there is code to compile."""
        return self.work_folder / "compiling"


class Report(NamedTuple):
    """What a worker sends back when it has tracked a recording."""

    draft: str  # the name of the finished track, in the work folder
    source_digest: str
    frames: int
    tracked: int
    remark: str | None  # what the user should know of a track that was made all the same
    about: About


class Stamp(NamedTuple):
    """A quick fingerprint of a recording, from the names, sizes and dates of its files."""

    size: int
    mark: str


def stamp(source: Path) -> Stamp:
    try:
        statuses = [(path.name, path.stat()) for path in _files(source)]
    except OSError as error:
        raise _unreadable(source, error) from error
    if not all(stat.S_ISREG(status.st_mode) for _, status in statuses):
        raise ProtoposeError(f"{source} is not an ordinary file.")
    facts = [(name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in statuses]
    return Stamp(sum(size for _, size, _, _ in facts), hashlib.sha256(repr(facts).encode()).hexdigest())


def digest(path: Path) -> str:
    """Of a file's content, or of that of a folder's images in their order."""
    whole = hashlib.sha256()
    try:
        for part in _files(path):
            with part.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise _unreadable(path, error) from error
    return whole.hexdigest()


def _files(source: Path) -> list[Path]:
    return [path for path in images_in(source) if path.is_file()] if source.is_dir() else [source]


def _unreadable(path: Path, error: OSError) -> ProtoposeError:
    return ProtoposeError(f"Cannot open {error.filename or path}: {str(error.strerror).lower()}.")
