"""A recording's sound, carried over to a video that is made from it."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from tracker.sources.video import open_file

_ENCODERS = {"aac": "aac", "opus": "libopus"}
_RATE = 48000


class Soundtrack:
    """The first sound track of a file, as a stream of an `output` container that has not yet begun.

    Sound that is already in `codec` is copied. The output begins `start` seconds into the recording.
    """

    def __init__(self, recording: Any, output: Any, codec: str, start: float) -> None:
        self._recording, self._output, source = recording, output, recording.streams.audio[0]
        video = recording.streams.video[0]
        self._origin = start + float((video.start_time or 0) * video.time_base)
        # Without extradata the muxer would parse each packet's header, and fail on a damaged one.
        self._copies = source.codec_context.name == codec and bool(source.codec_context.extradata)
        if self._copies:
            self._stream = output.add_stream_from_template(source)
        else:
            layout = "mono" if source.codec_context.channels == 1 else "stereo"
            self._stream = output.add_stream(_ENCODERS[codec], _RATE, layout=layout)
            self._stream.codec_context.bit_rate = 160_000
        self._packets = self._timed(recording.demux(source) if self._copies else self._encoded(source))
        self._next: tuple[float, av.Packet] | None = None

    @classmethod
    def of(cls, path: Path, output: Any, codec: str, start: float) -> "Soundtrack | None":
        """None if the file is not a video with sound."""
        try:
            recording = open_file(path)
        except av.FFmpegError:
            return None
        if recording.streams.video and recording.streams.audio and recording.streams.audio[0].codec_context:
            return cls(recording, output, codec, start)
        recording.close()
        return None

    def write_until(self, seconds: float) -> None:
        """Add the sound that begins before this time in the output."""
        while (waiting := self._next or next(self._packets, None)) is not None:
            if waiting[0] >= seconds:
                self._next = waiting
                return
            self._next = None
            self._output.mux(waiting[1])

    def close(self) -> None:
        self._recording.close()

    def _encoded(self, source: Any) -> Iterator[av.Packet]:
        for packet in self._recording.demux(source):
            with suppress(av.InvalidDataError):  # A damaged packet is a moment's silence.
                for frame in packet.decode():
                    yield from self._stream.encode(frame)
        yield from self._stream.encode()

    def _timed(self, packets: Iterator[av.Packet]) -> Iterator[tuple[float, av.Packet]]:
        """Each packet on the output's clock. Where the recording is cut short, so is the sound."""
        origin, last, ends = self._origin, None, 0.0
        with suppress(av.FFmpegError, ValueError, IndexError):
            for packet in packets:
                if packet.pts is None or not packet.size:
                    continue
                tick = packet.time_base or Fraction(1, _RATE)
                seconds = float(packet.pts * tick) - origin
                if last is not None and seconds <= last:  # The clock runs backwards in joined recordings.
                    origin, seconds = origin + seconds - ends, ends
                last, ends = seconds, seconds + max(float((packet.duration or 0) * tick), 0.002)
                if seconds >= 0:
                    packet.pts = packet.dts = round(seconds / tick)
                    packet.stream = self._stream
                    yield seconds, packet
