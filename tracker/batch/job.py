"""What passes between a batch and its workers. It is small, and loads no library."""

import hashlib
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tracker.errors import ProtoposeError
from tracker.sources.kinds import images_in


@dataclass(frozen=True)
class Recipe:
    """Every option that can change a track."""

    target: str = "face"
    profile: Path | None = None
    fov: float = 60.0
    smoothing: float = 1.0
    rotate: int = 0
    fps: float = 30.0
    format: str = "protopose"
    landmarks: bool = False
    two_pass: bool = False


class Job(NamedTuple):
    source: Path
    recipe: Recipe
    key: str  # begins the name of each file that the worker makes
    desk: Path  # the folder for those files. Removing it calls the job off

    @property
    def gauge(self) -> Path:
        """Holds the share that is done, from 0 to 1."""
        return self.desk / f"{self.key}.share"

    @property
    def compiling(self) -> Path:
        """Holds a message for the user, if there is code to compile."""
        return self.desk / "compiling"


class Report(NamedTuple):
    draft: str  # the name of the whole track, on the desk
    source_digest: str
    frames: int
    tracked: int
    remark: str | None  # what the user should know of a track that was made all the same


class Stamp(NamedTuple):
    """Stays the same for as long as a recording is not touched."""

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
