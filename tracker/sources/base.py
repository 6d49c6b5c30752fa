"""What every source of frames is."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.sources.kinds import DEFAULT_RATE
from tracker.support.pictures import MAX_SIDE

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Frame(NamedTuple):
    """One picture from a source, with its time."""

    image: np.ndarray | None  # BGR; None for a tick of a live source that has stalled
    time: float  # seconds from the start, always increasing
    arrived: float = 0.0  # time.perf_counter() when a live source got it


class Source:
    """Frames to iterate over. A source that cannot give a first frame raises when it is made."""

    name = ""
    live = False
    rate = DEFAULT_RATE  # nominal frames a second
    duration: float | None = None  # seconds, if known
    files: tuple[Path, ...] = ()  # what it reads, which no output may replace
    problem: str | None = None  # what is wrong with it now, in the user's words

    @property
    def unrelated(self) -> bool:
        """Whether the frames are separate photographs, for each of which a tracker should start afresh."""
        return False

    def __iter__(self) -> Iterator[Frame]:
        raise NotImplementedError

    def close(self) -> None:
        """Release the file or device."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def turned(image: np.ndarray, clockwise: int) -> np.ndarray:
    """The image turned by a multiple of 90 degrees."""
    return cv2.rotate(image, _TURNS[clockwise % 360]) if clockwise % 360 else image


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise ProtoposeError(f"{name} is {width}x{height}, over the limit of {MAX_SIDE} pixels a side.")
