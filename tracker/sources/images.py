"""A photograph, or a folder of photographs or of a video's frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.sources.base import DEFAULT_RATE, Frame, Source, check_size, turned
from tracker.sources.continuity import are_unrelated
from tracker.support.pictures import picture_size


def read_image(path: Path) -> np.ndarray:
    """A picture as 8-bit BGR, upright by its EXIF tag."""
    check_size(str(path), *picture_size(path))
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    if image is None:
        raise ProtoposeError(f"Cannot read {path}: the image is damaged.")
    return image


class Images(Source):
    """A source of image files. One that cannot be read is a black frame, so that rows still match files."""

    def __init__(self, name: str, paths: Sequence[Path], rate: float = DEFAULT_RATE, rotate: int = 0) -> None:
        self.name, self.files, self.rate, self._rotate = name, tuple(paths), rate, rotate
        self.duration = len(paths) / rate
        if not paths:
            raise ProtoposeError(f"There are no images or videos in {name}.")
        for path in paths:
            try:
                self._blank = np.zeros_like(read_image(path))
                break
            except ProtoposeError:
                if path == paths[-1]:
                    raise

    @cached_property
    def unrelated(self) -> bool:
        def read(index: int) -> np.ndarray | None:
            with suppress(ProtoposeError):
                return read_image(self.files[index])
            return None

        return are_unrelated(len(self.files), read)

    def __iter__(self) -> Iterator[Frame]:
        unread = 0
        for index, path in enumerate(self.files):
            try:
                image = read_image(path)
            except ProtoposeError as error:
                image, unread = self._blank, unread + 1
                self.problem = f"{error} Its row is lost{f', which makes {unread}' * (unread > 1)}."
            yield Frame(turned(image, self._rotate), index / self.rate)
