"""Files, servers and stand-ins for testing what surrounds the tracker."""

import itertools
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import cv2
import numpy as np

from tracker.outputs.base import Output
from tracker.sources.base import Frame, Source
from tracker.tracking.result import Pose, Result

AHEAD = Pose(0.0, 0.0, 0.0, 0.0, 0.0, 60.0)

LITERT_GREETING = "INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\n"  # once in each process
# On Windows, FFmpeg cannot tell a refused connection from one that times out.
REFUSED = "it does not answer" if sys.platform == "win32" else "connection refused"


def no_such_file():
    """This system's words for it, in lower case."""
    try:
        Path(__file__).with_name("absent").stat()
    except OSError as error:
        return error.strerror.lower()


def write_image(path, image):
    """Unlike `cv2.imwrite`, this takes any name on Windows."""
    Path(path).write_bytes(cv2.imencode(Path(path).suffix, image)[1])


def read_image(path, flags=cv2.IMREAD_COLOR):
    return cv2.imdecode(np.fromfile(path, np.uint8), flags)


def write_video(path, images, *, times=None, codec="libx264", pixels="yuv420p", prepare=None, **options):
    """BGR images as a video, 30 a second unless they have `times`. `prepare` may change the stream."""
    images = iter(images)
    first = next(images)
    quality = {"libx264": {"preset": "ultrafast", "crf": "16"}, "libx265": {"x265-params": "log-level=none"}}
    with av.open(f"file:{path}", "w", container_options=options) as container:
        stream = container.add_stream(codec, 30, options=quality.get(codec, {}))
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *first.shape[:2], pixels
        tick = stream.codec_context.time_base = Fraction(1, 30 if times is None else 1000)
        if prepare:
            prepare(stream)
        for index, image in enumerate(itertools.chain([first], images)):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = index if times is None else round(times[index] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered(count, size=(64, 48)):
    """Images whose grey level is ten times their number."""
    return [np.full((size[1], size[0], 3), 10 * index % 250, np.uint8) for index in range(count)]


def results(*stretches):
    """Results at 30 a second from (seconds, pose) pairs. A pose may be None, or a function of time."""
    frame = 0
    for seconds, pose in stretches:
        for step in range(round(seconds * 30)):
            now = pose(step / 30) if callable(pose) else pose
            yield Result(frame, frame / 30, float(now is not None), now, {"jawOpen": 0.25 if now else None})
            frame += 1


def wait_until(condition, seconds=20, pump=lambda: None):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        pump()
        time.sleep(0.005)
    return value


def spawn(*arguments, **options):
    """The command line in a process of its own."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, "-m", "tracker", *map(str, arguments)], **options)


class Listed(Source):
    name = "the list"

    def __init__(self, images, rate=30.0):
        self.images, self.rate, self.closed = images, rate, False

    def __iter__(self):
        return (Frame(image, index / self.rate) for index, image in enumerate(self.images))

    def close(self):
        self.closed = True


class StandIn:
    """A tracker that reports a frame's first grey level as yaw, after calling `before`."""

    def __init__(self, before=lambda frame: None):
        self.before, self.frames = before, 0

    def update(self, image, seconds):
        self.before(self.frames)
        self.frames += 1
        return Result(
            self.frames - 1, seconds, 1.0, AHEAD._replace(yaw=float(image[0, 0, 0])), {"jawOpen": 0.5}
        )


class Recorder(Output):
    def __init__(self):
        self.results, self.events = [], []

    def write(self, result):
        self.results.append(result)

    def centre(self):
        self.events.append(("centre", len(self.results)))

    def pause(self, paused):
        self.events.append(("pause" if paused else "resume", len(self.results)))

    def close(self):
        self.events.append(("close", len(self.results)))


class Receiver(socket.socket):
    def __init__(self):
        super().__init__(socket.AF_INET, socket.SOCK_DGRAM)
        self.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.bind(("127.0.0.1", 0))
        self.setblocking(False)
        self.port = self.getsockname()[1]

    def datagrams(self):
        """Those that have come since the last call."""
        found = []
        with suppress(BlockingIOError):
            while True:
                found.append(self.recv(65536))
        return found

    def poses(self):
        """opentrack packets as (n, 6): X, Y, Z, yaw, pitch, roll."""
        return np.array([struct.unpack("<6d", datagram) for datagram in self.datagrams()]).reshape(-1, 6)


class MjpegServer:
    """A network camera on loopback, which shows `images` round and round."""

    def __init__(self, images):
        self._parts = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
        self.port = 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/video"

    def start(self):
        parts, killed = self._parts, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with suppress(OSError):
                    for part in itertools.cycle(parts):
                        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(part)}\r\n\r\n"
                        self.wfile.write(head.encode() + part + b"\r\n")
                        if killed.wait(1 / 30):
                            return

            def log_message(self, *_):
                pass

        self._killed, self._server = killed, ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def kill(self):
        self._killed.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
