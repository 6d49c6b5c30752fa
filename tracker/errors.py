"""The one error that users are meant to read."""


class ProtoposeError(Exception):
    """A problem that the user can mend. Its message is one plain line that names the cause."""
