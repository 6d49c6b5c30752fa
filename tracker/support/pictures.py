"""What every reader and writer of pictures shares: the size limit, and the mark on those that we make."""

import warnings
from pathlib import Path

from tracker.errors import ProtoposeError

MAX_SIDE = 8192
# In the metadata of our pictures and videos. It tells them from the user's own, which no output may replace.
MADE_BY = "Made by Protopose"


def picture_size(path: Path) -> tuple[int, int]:
    """Width and height from the header alone, so that a picture over a limit costs nothing to refuse."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as header:
            return header.size
    except Image.DecompressionBombError as error:
        raise ProtoposeError(f"{path} is over the limit of {MAX_SIDE} x {MAX_SIDE} pixels.") from error
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or is not an image"
        raise ProtoposeError(f"Cannot read {path}: {reason}.") from error
