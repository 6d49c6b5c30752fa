"""A photograph, or a folder of numbered images."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.sources.base import DEFAULT_RATE, MAX_SIDE, Frame, Source, check_size, turned
from tracker.sources.kinds import IMAGE_SUFFIXES

__all__ = ["IMAGE_SUFFIXES", "Images", "read_image"]


def read_image(path: Path) -> np.ndarray:
    """A picture as 8-bit BGR, upright by its EXIF tag."""
    from PIL import Image

    try:
        # Pillow reads only the header, so an image over the limit costs nothing.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as header:
            check_size(str(path), *header.size)
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError as error:
        raise ProtoposeError(f"{path} is over the limit of {MAX_SIDE} pixels a side.") from error
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or 'it is not an image'}.") from error
    if image is None:
        raise ProtoposeError(f"Cannot read {path}: the image is damaged.")
    return image


class Images(Source):
    """An image that cannot be read becomes a black frame, so that rows still match files."""

    def __init__(self, name: str, paths: Sequence[Path], rate: float = DEFAULT_RATE, rotate: int = 0) -> None:
        self.name, self.files, self.rate, self._rotate = name, tuple(paths), rate, rotate
        self.duration = len(paths) / rate
        if not paths:
            raise ProtoposeError(f"There are no images in {name}.")
        for path in paths:
            try:
                self._blank = np.zeros_like(read_image(path))
                break
            except ProtoposeError:
                if path == paths[-1]:
                    raise

    def __iter__(self) -> Iterator[Frame]:
        for index, path in enumerate(self.files):
            try:
                image = read_image(path)
            except ProtoposeError as error:
                image, self.problem = self._blank, f"{error} Its row is lost."
            yield Frame(turned(image, self._rotate), index / self.rate)
