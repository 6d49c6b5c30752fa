"""The one gate for output files. Every command claims its outputs here before it does any work."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tracker.errors import ProtoposeError, cannot_write
from tracker.run.file_kinds import FileKind
from tracker.support.locks import locked

Wanted = tuple[Path | None, FileKind]  # None for an output that was not asked for
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")  # the shell has chosen what these are


@contextmanager
def claim_outputs(outputs: Iterable[Wanted], inputs: Iterable[Path | None] = ()) -> Iterator[None]:
    """Refuse any output that could harm a file, and keep other runs off the rest until the block ends.

    An output must have its kind's suffix, and may replace only an empty file or one of its own kind. Under
    no name may it be an input, or another output. No output is made or changed here.
    """
    taken = {_identity(path): "an input" for path in inputs if path is not None}
    with ExitStack() as locks:
        for path, kind in outputs:
            if path is None:
                continue
            try:
                if kind.streams and (path.is_fifo() or path.is_char_device()):
                    continue
                if (identity := _identity(path)) in taken:
                    raise ProtoposeError(f"Will not write {path}: it is {taken[identity]} of this run.")
                _check_name(path, kind)
                locks.enter_context(locked(path))
                _check_replaceable(path, kind)
            except OSError as error:
                raise cannot_write(path, error) from error
            taken[identity] = "another output"
        yield


def _check_name(path: Path, kind: FileKind) -> None:
    if path.is_dir():
        raise ProtoposeError(f"Cannot write {path}: it is a folder.")
    if not kind.allows_name(path) and not (kind.streams and str(path).startswith(_DESCRIPTORS)):
        *others, last = kind.suffixes
        choices = f"{', '.join(others)} or {last}" if others else last
        raise ProtoposeError(f"Will not write {path}: the name of {kind.name} must end in {choices}.")
    if not path.parent.is_dir():
        raise ProtoposeError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ProtoposeError(f"Cannot write {path}: permission denied.")


def _check_replaceable(path: Path, kind: FileKind) -> None:
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or kind.recognises(path))):
        raise ProtoposeError(
            f"Will not replace {path}: it is not {kind.name}. Choose another name, or delete it first."
        )


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
