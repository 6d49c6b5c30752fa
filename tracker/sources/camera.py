"""Cameras, found by name, since their numbers change when they are plugged in again."""

import os
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.sources.base import DEFAULT_RATE, Frame, Source, turned

DEFAULT_SIZE = (640, 480)
# Backends number the devices differently, so one is always named.
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_PERMISSION = {
    "win32": "Allow desktop apps in Settings > Privacy & security > Camera.",
    "darwin": "Allow your terminal, or Protopose, in System Settings > Privacy & Security > Camera.",
}
_FIRST_FRAME_TRIES = 3  # DirectShow gives up on a frame after a second, and a camera may be slower to start
_CLOSING_SECONDS = 5.0  # the longest wait for our own last connection to a camera to end

# OpenCV's DirectShow backend has one unlocked table of devices for the whole process. A second connection
# to a camera shares the first one's entry, and whichever closes first frees it under the other.
_table = threading.Condition()
_taken: set[int] = set()


class Device(NamedTuple):
    """A camera as the system lists it."""

    name: str  # a second camera of the same model ends in " #2"
    number: int
    path: str


def list_cameras() -> list[Device]:
    from cv2_enumerate_cameras import enumerate_cameras

    devices, seen = [], Counter[str]()
    for found in sorted(enumerate_cameras(_BACKEND), key=lambda found: found.index):
        name = found.name or "Camera"
        seen[name] += 1
        devices.append(
            Device(name if seen[name] == 1 else f"{name} #{seen[name]}", found.index, found.path or "")
        )
    return devices


def find_camera(wanted: str = "") -> Device:
    """The camera with this name, part of a name, number or device path. With "", the first."""
    devices = list_cameras()
    if not devices:
        raise ProtoposeError("No camera was found. Plug one in, or give a video file.")
    if not wanted:
        return devices[0]
    key = wanted.strip().casefold()
    matches = [
        d for d in devices if key in (d.name.casefold(), str(d.number)) or d.path == os.path.realpath(wanted)
    ]
    if not matches and not key.isdecimal():
        matches = [d for d in devices if key in d.name.casefold()]
    if len(matches) != 1:
        trouble = "fits more than one camera" if matches else "is not a connected camera"
        raise ProtoposeError(
            f"{wanted!r} {trouble}. There is: {', '.join(d.name for d in matches or devices)}."
        )
    return matches[0]


class Camera(Source):
    """One connection to a camera. It ends when a read fails."""

    def __init__(self, device: Device, rotate: int = 0, size: tuple[int, int] = DEFAULT_SIZE) -> None:
        self.name, self._rotate = device.name, rotate
        with _table if _BACKEND == cv2.CAP_DSHOW else nullcontext():
            if _BACKEND == cv2.CAP_DSHOW:
                if not _table.wait_for(lambda: device.number not in _taken, _CLOSING_SECONDS):
                    raise ProtoposeError(f"{device.name} is busy: this program has not yet let go of it.")
                _taken.add(device.number)
            self._capture = cv2.VideoCapture(device.number, _BACKEND)
            self._release = weakref.finalize(self, _release, self._capture, device.number)
            self._release.atexit = False  # a reader thread may still be inside the driver
            if self._capture.isOpened():
                self._configure(size)
        if all(self._read() is None for _ in range(_FIRST_FRAME_TRIES if _BACKEND == cv2.CAP_DSHOW else 1)):
            self.close()
            raise ProtoposeError(_why_not(device))

    def __iter__(self) -> Iterator[Frame]:
        started = time.perf_counter()
        while (image := self._read()) is not None:
            yield Frame(turned(image, self._rotate), time.perf_counter() - started)

    def close(self) -> None:
        self._release()

    def _read(self) -> np.ndarray | None:
        """OpenCV's `read` drops the flag of `retrieve`, so under DirectShow a busy camera gives black."""
        if not self._capture.grab():
            return None
        arrived, image = self._capture.retrieve()
        return image if arrived else None

    def _configure(self, size: tuple[int, int]) -> None:
        """Ask for MJPG, without which many cameras are slow. Exposure is left alone: it outlives us."""
        codec = [(cv2.CAP_PROP_FOURCC, float(cv2.VideoWriter.fourcc(*"MJPG")))]
        mode = [
            (cv2.CAP_PROP_FRAME_WIDTH, float(size[0])),
            (cv2.CAP_PROP_FRAME_HEIGHT, float(size[1])),
            (cv2.CAP_PROP_FPS, DEFAULT_RATE),
        ]
        for key, value in codec + mode if sys.platform == "linux" else mode + codec:
            self._capture.set(key, value)


def _release(capture: cv2.VideoCapture, number: int) -> None:
    if _BACKEND != cv2.CAP_DSHOW:
        capture.release()
        return
    with _table:
        capture.release()
        _taken.discard(number)
        _table.notify_all()


def _why_not(device: Device) -> str:
    if advice := _PERMISSION.get(sys.platform):
        return f"{device.name} is busy or forbidden. Close other programs that use it. {advice}"
    if not Path(device.path).exists():
        return f"{device.name} is missing: it was unplugged."
    if not os.access(device.path, os.R_OK | os.W_OK):
        return f"You are forbidden to use {device.name}. Run `sudo usermod -aG video $USER` and log in again."
    return f"{device.name} is busy. Close the other program that is using it."
