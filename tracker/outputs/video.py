"""Video files that keep their frames' own times."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from tracker.errors import ProtoposeError, cannot_write
from tracker.outputs.soundtrack import Soundtrack
from tracker.support.pictures import MADE_BY

_TICK = Fraction(1, 90000)
_H264 = ("libx264", {"preset": "veryfast", "crf": "20", "g": "60"})
# A third of the work, for a somewhat larger file.
_QUICK_H264 = {"preset": "ultrafast", "qp": "25", "g": "60"}
_VP9 = ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"})
_CODECS = dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv"), _H264) | {".webm": _VP9}
# Those that keep transparency, with their pixel formats. The second is ProRes 4444.
ALPHA_CODECS = {".webm": (*_VP9, "yuva420p"), ".mov": ("prores", {"profile": "4"}, "yuva444p10le")}
# An MP4 written this way plays up to its last key frame even if it is never closed.
_MP4_OPTIONS = {"movflags": "hybrid_fragmented+frag_keyframe"}


class VideoWriter:
    """A video file to append images to. It is not touched until the first, whose size the rest take.

    `made_from` is the files of the images' source. If that is one recording, its sound is kept. `quick` gives
    up some size and quality for speed.
    """

    def __init__(
        self, path: Path, rate: float = 30.0, made_from: Sequence[Path] = (), *, quick: bool = False
    ) -> None:
        if path.suffix.lower() not in _CODECS:
            raise ProtoposeError(f"Cannot write {path}: a video's name must end in {', '.join(_CODECS)}.")
        self._path, self._rate = path, Fraction(rate).limit_denominator(1001)
        self._quick = quick
        self._container: Any = None
        self._recording = made_from[0] if len(made_from) == 1 and made_from[0].is_file() else None
        self._sound: Soundtrack | None = None
        self._start, self._last_tick = 0.0, -math.inf

    def add(self, image: np.ndarray, seconds: float) -> None:
        """Append a BGR image, or to one of ALPHA_CODECS a premultiplied BGRA one."""
        try:
            if self._container is None:
                self._open(image, seconds)
            size = self._stream.codec_context.width, self._stream.codec_context.height
            if image.shape[1::-1] != size:
                image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            clear = image.shape[2] == 4
            planes: np.ndarray = cv2.cvtColor(
                image, cv2.COLOR_mRGBA2RGBA if clear else cv2.COLOR_BGR2YUV_I420
            )
            frame = av.VideoFrame.from_numpy_buffer(planes, format="bgra" if clear else "yuv420p")
            # Matroska counts in milliseconds, and no two frames may share one.
            self._last_tick = max(round((seconds - self._start) / _TICK), self._last_tick + 90)
            frame.pts, frame.time_base = int(self._last_tick), _TICK
            self._container.mux(self._stream.encode(frame))
            if self._sound is not None:
                self._sound.write_until(seconds - self._start + 1 / self._rate)
        except (OSError, av.FFmpegError) as error:
            container, self._container = self._container, None
            if container is not None:
                with suppress(OSError, av.FFmpegError):
                    container.close()
            raise cannot_write(self._path, error) from error

    def close(self) -> None:
        if self._sound is not None:
            self._sound.close()
            self._sound = None
        container, self._container = self._container, None
        if container is not None:
            try:
                with container:
                    container.mux(self._stream.encode())
            except (OSError, av.FFmpegError) as error:
                raise cannot_write(self._path, error) from error

    def _open(self, image: np.ndarray, seconds: float) -> None:
        suffix = self._path.suffix.lower()
        codec, options, pixels = (
            ALPHA_CODECS[suffix] if image.shape[2] == 4 else (*_CODECS[suffix], "yuv420p")
        )
        options = _QUICK_H264 if self._quick and codec == "libx264" else options
        self._start = seconds
        self._container = av.open(
            f"file:{self._path}",
            "w",
            format={".mkv": "matroska", ".m4v": "mp4"}.get(suffix, suffix[1:]),
            container_options={} if suffix in (".mkv", ".webm") else dict(_MP4_OPTIONS),
        )
        self._container.metadata["comment"] = MADE_BY
        self._stream = self._container.add_stream(codec, self._rate, options=options | {"bf": "0"})
        self._stream.codec_context.height, self._stream.codec_context.width = (
            side + side % 2 for side in image.shape[:2]
        )
        self._stream.codec_context.pix_fmt = pixels
        # Whole frames go to other threads, so that encoding overlaps tracking. Large ones cost much memory.
        if codec == "libx264" and min(image.shape[:2]) <= 1080:
            self._stream.codec_context.thread_type, self._stream.codec_context.thread_count = "FRAME", 2
        self._stream.codec_context.time_base = _TICK
        self._stream.codec_context.colorspace = 6  # BT.601, which OpenCV converts to
        if self._recording is not None:
            sound = "opus" if suffix == ".webm" else "aac"
            self._sound = Soundtrack.of(self._recording, self._container, sound, seconds)
        self._container.start_encoding()
