"""Checks that let a run fail before it has touched any file."""

import os
from collections.abc import Iterable
from pathlib import Path

from tracker.errors import ProtoposeError


def cannot_write(path: Path | str, error: Exception) -> ProtoposeError:
    return ProtoposeError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output that cannot be written, or that is an input or another output under any name."""
    taken = {_identity(path): "an input" for path in inputs if path is not None}
    for path in filter(None, outputs):
        try:
            if (identity := _identity(path)) in taken:
                raise ProtoposeError(f"Will not write {path}: it is {taken[identity]} of this run.")
            if path.is_dir():
                raise ProtoposeError(f"Cannot write {path}: it is a folder.")
            if not path.parent.is_dir():
                raise ProtoposeError(f"Cannot write {path}: there is no folder {path.parent}.")
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise ProtoposeError(f"Cannot write {path}: permission denied.")
        except OSError as error:
            raise cannot_write(path, error) from error
        taken[identity] = "another output"


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
