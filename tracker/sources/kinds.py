"""What can be told of a SOURCE without opening it. This loads no library."""

import re
from pathlib import Path

from tracker.errors import ProtoposeError

DEFAULT_RATE = 30.0
IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
)
# Those that are looked for in a folder. A file that is named may end in anything.
_VIDEOS = (
    "3g2 3gp asf avi divx dv f4v flv h264 h265 hevc m2ts m2v m4v mjpeg mjpg mkv mod mov mp4 mpeg mpg mts mxf "
    "ogv qt ts vob webm wmv y4m"
)
VIDEO_SUFFIXES = frozenset(f".{name}" for name in _VIDEOS.split())


def typed_path(text: str) -> Path:
    return Path(text).expanduser() if text.startswith("~/") else Path(text)


def check_rate(rate: float) -> None:
    if not 0.01 <= rate <= 1000:
        raise ProtoposeError(f"The frame rate must be from 0.01 to 1000, not {rate}.")


def check_turn(degrees: int) -> None:
    if degrees % 90:
        raise ProtoposeError(f"The picture can be turned by 90, 180 or 270 degrees, not {degrees}.")


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts 2.png before 10.png."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def images_in(folder: Path) -> list[Path]:
    found = (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith("."))
    return sorted(sorted(found), key=natural_order)
