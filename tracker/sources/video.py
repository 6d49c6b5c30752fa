"""Video files and streams, decoded by FFmpeg with their own timestamps."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from tracker.errors import ProtoposeError
from tracker.sources.addresses import without_secrets
from tracker.sources.base import DEFAULT_RATE, MAX_SIDE, Frame, Source, check_size, turned

_NETWORK_TIMEOUTS = (5.0, 3.0)  # seconds to open, and to read
_LIMIT = {"max_pixels": str(MAX_SIDE**2)}
_LIVE_OPTIONS = {"analyzeduration": "200000", "fpsprobesize": "0"}
_LOCAL_OPTIONS = {"protocol_whitelist": "file"}  # a playlist that poses as a video may fetch nothing
_STATE_THEIR_LENGTH = ("asf", "matroska,webm")  # once they are finished
_MAX_THREADS, _LARGE_PIXELS = 4, 2560 * 1440  # each thread holds frames
_PYAV = int(av.__version__.partition(".")[0])
# Before 19, metadata that is not UTF-8 is an error. Before 17, converting a frame has no threads to turn off.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if _PYAV < 19 else {}
_ONE_THREAD: dict[str, Any] = {"threads": 1} if _PYAV >= 17 else {}
_WINDOWS_TIMED_OUT = 138  # the C runtime's ETIMEDOUT, for which FFmpeg has no words
_TEXT_CODECS = ("ansi", "bintext")  # FFmpeg would draw a text file as a film


def open_file(path: Path) -> av.container.InputContainer:
    # The prefix stops a name with a colon from being read as a protocol.
    return av.open(f"file:{path}", "r", options=_LIMIT | _LOCAL_OPTIONS, **_ANY_METADATA)


class Video(Source):
    """A file, or a URL given as a string. Every frame is read, in order."""

    def __init__(self, place: Path | str, rotate: int = 0) -> None:
        self._rotate = rotate
        self._mirrored: bool | None = None
        self._reformatter = VideoReformatter()
        try:
            if isinstance(place, Path):
                self.name, self.files = str(place), (place,)
                self._container = open_file(place)
            else:
                self.name = without_secrets(place)
                self._container = av.open(
                    place, options=_LIMIT | _LIVE_OPTIONS, timeout=_NETWORK_TIMEOUTS, **_ANY_METADATA
                )
        except av.FFmpegError as error:
            raise ProtoposeError(f"Cannot open {self.name}: {_reason(error)}.") from None  # it holds the URL
        try:
            self._choose_stream()
            self._frames = self._decode()
            if (first := next(self._frames, None)) is None:
                raise ProtoposeError(f"{self.name} has no frame that can be decoded.")
            self._first = [first]
        except BaseException:
            self._container.close()
            raise

    def __iter__(self) -> Iterator[Frame]:
        while self._first:
            yield self._first.pop()  # not kept, as it may be 4K
        yield from self._frames

    def close(self) -> None:
        self._frames.close()
        self._container.close()

    def _choose_stream(self) -> None:
        streams = [
            stream
            for stream in self._container.streams.video
            if stream.codec_context is not None
            and stream.codec_context.name not in _TEXT_CODECS
            and not stream.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams:
            raise ProtoposeError(f"{self.name} holds no video.")
        self._stream = stream = streams[0]
        codec = stream.codec_context
        check_size(self.name, codec.width, codec.height)
        # A bare stream, which has no length, claims an average of 25 whatever its rate.
        average = stream.average_rate if self._container.duration else None
        self.rate = float(average or stream.guessed_rate or DEFAULT_RATE)
        if stream.duration and stream.time_base:
            self.duration = float(stream.duration * stream.time_base)
        elif self._container.duration:
            self.duration = self._container.duration / av.time_base
        # Threads that each take a frame decode while we track, but would delay a live stream.
        if self.files or self.duration:
            codec.thread_type = "AUTO"
            large = codec.width * codec.height > _LARGE_PIXELS
            codec.thread_count = 2 if large else min(_MAX_THREADS, (os.cpu_count() or 1) + 1)

    def _decode(self) -> Generator[Frame, None, None]:
        origin, seconds, self._damaged, self._read_to = None, None, 0, 0.0
        for decoded in self._decoded():
            step = 0.0 if seconds is None else seconds + 1 / self.rate
            if (stamp := decoded.time) is None:
                seconds = step
            else:
                # The clock is set again where it runs backwards, as it does in joined recordings.
                if origin is None or stamp - origin <= (seconds or 0.0):
                    origin = stamp - step
                seconds = stamp - origin
            yield Frame(self._upright(decoded), seconds)
        ended = seconds or 0.0
        if self.duration and self._read_to < self.duration - max(0.25, 3 / self.rate):
            self.problem = f"{self.name} is cut short: it ends at {ended:.2f} s of {self.duration:.2f} s."
        elif self._damaged:
            self.problem = f"{self.name} is damaged: parts were skipped, and it ends at {ended:.2f} s."
        elif self.files and not self.duration and self._container.format.name in _STATE_THEIR_LENGTH:
            self.problem = f"{self.name} states no length, so it may be cut short: it ends at {ended:.2f} s."

    def _decoded(self) -> Iterator[av.VideoFrame]:
        start = (self._container.start_time or 0) / av.time_base
        try:
            # Sound counts towards how far the file goes, since it may outlast the picture.
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._read_to = max(self._read_to, end - min(start, 0.0))
                elif packet.size:
                    self._read_to += 1 / self.rate
                if packet.size and packet.stream_index == self._stream.index:
                    self._damaged += packet.is_corrupt
                    yield from self._decode_packet(packet)
        except (av.FFmpegError, IndexError):  # IndexError: a stream that the header did not list
            self._damaged += 1
        yield from self._decode_packet(None)

    def _decode_packet(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self._damaged += 1
            return []
        for frame in frames:
            self._damaged += frame.is_corrupt
            frame.time_base = self._stream.time_base
        return frames

    def _upright(self, decoded: av.VideoFrame) -> np.ndarray:
        """BGR with square pixels, turned as the file's tag and the user ask."""
        width = round(decoded.width * (self._stream.sample_aspect_ratio or 1))
        check_size(self.name, width, decoded.height)
        image = self._reformatter.reformat(decoded, width=width, format="bgr24", **_ONE_THREAD).to_ndarray()
        turn = -90 * round(decoded.rotation / 90)
        if self._mirrored is None:
            self._mirrored = _is_mirrored(decoded)
        return turned(
            cv2.flip(image, 0) if self._mirrored else np.ascontiguousarray(image), self._rotate + turn
        )


def _is_mirrored(decoded: av.VideoFrame) -> bool:
    """Some front cameras tag a reflection, which FFmpeg reports as a turn of the picture upside down."""
    if (tag := decoded.side_data.get("DISPLAYMATRIX")) is None:
        return False
    a, b, _, c, d = np.frombuffer(bytes(tag), np.int32)[:5].tolist()
    return bool(a * d < b * c)


def _reason(error: av.FFmpegError) -> str:
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "it is not a video, or it was cut off before its index was written"
    if isinstance(error, av.ExitError) or (os.name == "nt" and error.errno == _WINDOWS_TIMED_OUT):
        return "it does not answer"
    return str(error.strerror).lower()
