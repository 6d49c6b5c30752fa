"""The one error that users are meant to read."""

from os import PathLike


class ProtoposeError(Exception):
    """A problem that the user can mend. Its message is one plain line that names the cause."""


def cannot_write(path: PathLike[str] | str, error: Exception) -> ProtoposeError:
    return ProtoposeError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.")
