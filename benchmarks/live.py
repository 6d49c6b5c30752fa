"""Latency and CPU with frames arriving 30 a second, as from a camera, and going on to opentrack.

    python benchmarks/live.py [--video CLIP] [--seconds 30] [--task face_landmarker.task] [--window]

Latency runs from a frame's arrival in the reader thread until its packet has been handed to the system.
CPU is that of every thread from the first frame to the last, learning included. Decoding is done first.
"""

import argparse
import itertools
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from baselines import cpu_seconds, landmarker

from tracker import Pose, Result, Tracker
from tracker.demo.clip import DEMO
from tracker.loop import Estimator, Loop
from tracker.outputs.opentrack import OpentrackSender
from tracker.settings import Settings
from tracker.sources.base import Frame, Source
from tracker.sources.live import Paced
from tracker.sources.opening import open_source

RATE, FOV = 30, 60
MOST_BYTES = 2**30


class Decoded(Source):
    """Plays forwards and backwards for as long as it is asked to."""

    def __init__(self, images: list[np.ndarray], seconds: float) -> None:
        self._images, self.duration = images, seconds

    def __iter__(self) -> Iterator[Frame]:
        images = itertools.cycle(self._images + self._images[-2:0:-1])
        return (Frame(next(images), index / RATE) for index in range(round(self.duration * RATE)))


class Watched(Paced):
    arrived = 0.0

    def __iter__(self) -> Iterator[Frame]:
        for frame in super().__iter__():
            self.arrived = frame.arrived
            yield frame


class TimedSender(OpentrackSender):
    def __init__(self, port: int, source: Watched) -> None:
        super().__init__("127.0.0.1", port)
        self._source = source
        self.delays: list[float] = []
        self.marks: list[tuple[float, float]] = []

    def write(self, result: Result) -> None:
        super().write(result)
        now = time.perf_counter()
        if self._started and self._source.arrived:
            self.delays.append(1000 * (now - self._source.arrived))
        self.marks.append((now, cpu_seconds()))

    @property
    def cpu(self) -> float:
        wall, cpu = np.subtract(self.marks[-1], self.marks[0])
        return cpu / wall


@dataclass
class Rows:
    """A baseline, which gives rows, in the place of the tracker."""

    estimate: Callable[[np.ndarray, float], dict | None]
    frames: int = 0

    def update(self, frame: np.ndarray, seconds: float) -> Result:
        row = self.estimate(frame, seconds)
        pose = Pose(*(row[name] for name in Pose._fields)) if row and row.get("yaw") is not None else None
        self.frames += 1
        return Result(self.frames - 1, seconds, 1.0, pose, {})


def headless(source: Watched, sender: TimedSender, estimator: Estimator) -> None:
    with source:
        Loop(source, estimator, [sender]).run()


def protopose(source: Watched, sender: TimedSender) -> None:
    with Tracker(fov=FOV, live=True) as tracker:
        headless(source, sender, tracker)


def windowed(source: Watched, sender: TimedSender, minimised: bool) -> None:
    from tracker.ui.qt import start_qt

    app = start_qt()
    from PySide6.QtCore import QTimer

    from tracker.ui.engine import Feed
    from tracker.ui.panel import WindowSettings
    from tracker.ui.window import Window

    class Given(Feed):
        def open(self, options: object) -> Source:
            return source

    with TemporaryDirectory() as folder:
        (settings := Settings(Path(folder) / "settings.toml")).put(WindowSettings(welcome=False))
        window = Window(settings, feed=Given("other", "benchmark"))
        window.engine.set_output("benchmark", lambda: sender)
        window.showMinimized() if minimised else window.show()
        timer = QTimer(interval=2000)
        timer.timeout.connect(lambda: window.engine.phase in ("ended", "failed") and app.quit())
        timer.start()
        app.exec()
        window.close()


def load(video: str | None, count: int) -> list[np.ndarray]:
    if video is None:
        return [shot.frame for shot in itertools.islice(DEMO, count)]
    with open_source(video) as source:
        frames = (frame.image for frame in source)
        first = next(frames)
        return [first, *itertools.islice(frames, min(count, MOST_BYTES // first.nbytes))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--video", help="default: the demo clip")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--task", type=Path, help="Face Landmarker's model, to run it in the same loop")
    parser.add_argument("--window", action="store_true", help="also run the window, minimised and open")
    options = parser.parse_args()
    cv2.setNumThreads(1)  # as the command does

    images = load(options.video, round(options.seconds * RATE))
    with Tracker(fov=FOV) as tracker:  # compiling and loading are not what is measured
        for index, image in enumerate(images[:90]):
            tracker.update(image, index / RATE)
    runs: dict[str, Callable[[Watched, TimedSender], None]] = {}
    if options.task:
        runs["Face Landmarker"] = lambda *ends: headless(*ends, Rows(landmarker(options.task, FOV)))
    runs["Protopose, headless"] = protopose
    if options.window:
        runs["Window, minimised"] = lambda *ends: windowed(*ends, minimised=True)
        runs["Window, open"] = lambda *ends: windowed(*ends, minimised=False)

    print(f"{'':20} {'median ms':>10} {'99th ms':>8} {'frames':>7} {'CPU':>7} {'x the first':>11}")
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        first = None
        for name, run in runs.items():
            source = Watched(Decoded(images, options.seconds))
            sender = TimedSender(receiver.getsockname()[1], source)
            run(source, sender)
            first = first or sender.cpu
            median, worst = np.percentile(sender.delays, (50, 99))
            figures = f"{median:10.2f} {worst:8.2f} {len(sender.marks):7} {sender.cpu:7.1%}"
            print(f"{name:20} {figures} {sender.cpu / first:11.2f}", flush=True)


if __name__ == "__main__":
    main()
