"""From what the user typed as SOURCE to frames."""

import os
import stat
from pathlib import Path

from tracker.errors import ProtoposeError
from tracker.sources.addresses import check_not_mistyped, is_url, password_advice, without_secrets
from tracker.sources.base import DEFAULT_RATE, Source
from tracker.sources.camera import DEFAULT_SIZE, Camera, find_camera, list_cameras
from tracker.sources.images import Images
from tracker.sources.kinds import IMAGE_SUFFIXES, check_rate, images_in, typed_path
from tracker.sources.live import Paced, Reconnecting
from tracker.sources.video import Video


def is_camera(text: str) -> bool:
    """Whether SOURCE names a camera. A file of the same name comes first."""
    if not text or text.startswith(("/dev/video", "/dev/v4l/")):
        return True
    if is_url(text) or os.path.lexists(typed_path(text)):
        return False
    return text.isdecimal() or any(text.casefold() in device.name.casefold() for device in list_cameras())


def open_source(
    text: str | Path,
    *,
    realtime: bool = False,
    rotate: int = 0,
    rate: float = DEFAULT_RATE,
    wait: bool = False,
) -> Source:
    """Open a file, a folder, a URL or a camera ("" is the first).

    `rotate` is clockwise, in whole right angles, and `rate` is that of a folder of images. With `wait`, a
    camera or stream that is not there yet is waited for, where it would be an error.
    """
    text = str(text)
    check_rate(rate)
    check_not_mistyped(text)
    if is_camera(text):
        return open_camera(text, rotate=rotate, wait=wait)
    if is_url(text):
        source = _open_url(text, rotate, wait)
    else:
        source = open_recording(typed_path(text), rotate=rotate, rate=rate)
    return Paced(source) if realtime and not source.live else source


def open_camera(
    wanted: str, *, rotate: int = 0, size: tuple[int, int] = DEFAULT_SIZE, wait: bool = False
) -> Source:
    def connect() -> Source:
        nonlocal wanted
        device = find_camera(wanted)
        wanted = device.name  # it may come back under another number
        return Camera(device, rotate, size)

    return Reconnecting(wanted or "The camera", connect, None if wait else connect())


def _open_url(url: str, rotate: int, wait: bool) -> Source:
    def connect() -> Source:
        try:
            return Video(url, rotate)
        except ProtoposeError as error:
            raise ProtoposeError(f"{error}{password_advice(url)}") from None

    try:
        first = connect()
    except ProtoposeError:
        if not wait:
            raise
        first = None
    # A URL with a known length is a recording.
    return first if first and first.duration else Reconnecting(without_secrets(url), connect, first)


def open_recording(path: Path, *, rotate: int = 0, rate: float = DEFAULT_RATE) -> Source:
    """A video, a photograph or a folder of images, and never a camera or a URL."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return Images(str(path), images_in(path), rate, rotate)
    except OSError as error:
        raise ProtoposeError(f"Cannot open {path}: {str(error.strerror).lower()}.") from error
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise ProtoposeError(f"{path} is empty.")
    if path.suffix.lower() in (".heic", ".heif"):  # FFmpeg would give one tile of the picture
        raise ProtoposeError(f"{path} is a HEIC photograph. Export it as JPEG.")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        from tracker.sources.stacks import Stack, is_stack  # only pictures need Pillow

        return Stack(path, rate, rotate) if is_stack(path) else Images(str(path), [path], rate, rotate)
    return Video(path, rotate)
