"""Several pictures in one image file: a TIFF stack, or an animated WebP or PNG."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tracker.errors import ProtoposeError
from tracker.sources.base import Frame, Source, check_size, turned
from tracker.sources.continuity import are_unrelated

_SUBFILE_TYPE, _REDUCED = 254, 1  # TIFF 6.0's tag, and its bit for a thumbnail of another page
_DAMAGE = (OSError, EOFError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError)  # from Pillow


def is_stack(path: Path) -> bool:
    with warnings.catch_warnings(action="ignore"), suppress(*_DAMAGE), Image.open(path) as header:
        return header.format != "MPO" and getattr(header, "is_animated", False)  # a phone's JPEG has extras
    return False


class Stack(Source):
    """A source of the pictures in one file. An animation has its own times, and a TIFF goes at `rate`."""

    def __init__(self, path: Path, rate: float, rotate: int = 0) -> None:
        self.name, self.files, self.rate, self._rotate = str(path), (path,), rate, rotate
        with warnings.catch_warnings(action="ignore"):
            self._file = Image.open(path)
        try:
            if self._read(0) is None:
                raise ProtoposeError(f"Cannot read {path}: the image is damaged.")
        except ProtoposeError:
            self.close()
            raise
        self.rate = 1 / self._seconds_shown()

    @cached_property
    def unrelated(self) -> bool:
        with suppress(*_DAMAGE):
            return self._file.format == "TIFF" and are_unrelated(
                getattr(self._file, "n_frames", 1), self._read
            )
        return False

    def __iter__(self) -> Iterator[Frame]:
        index, seconds = 0, 0.0
        while (image := self._read(index)) is not None:
            if not index or not getattr(self._file, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & _REDUCED:
                yield Frame(turned(image, self._rotate), seconds)
                seconds += self._seconds_shown()
            index += 1

    def close(self) -> None:
        self._file.close()

    def _seconds_shown(self) -> float:
        return self._file.info.get("duration", 0) / 1000 or 1 / self.rate

    def _read(self, index: int) -> np.ndarray | None:
        """BGR, or None beyond the last picture that can be read."""
        try:
            with warnings.catch_warnings(action="ignore"):
                self._file.seek(index)
                check_size(self.name, *self._file.size)
                if self._file.mode.startswith("I;16"):  # Pillow would clip it, where OpenCV scales
                    return cv2.cvtColor((np.asarray(self._file) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
                return cv2.cvtColor(np.asarray(self._file.convert("RGB")), cv2.COLOR_RGB2BGR)
        except EOFError:
            return None
        except _DAMAGE:
            self.problem = f"{self.name} is damaged: it ends before picture {index + 1}."
            return None
