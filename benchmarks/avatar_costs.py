"""The CPU that each avatar and sender takes for a frame, and Qt's painter against our own rasteriser.

    python benchmarks/avatar_costs.py

All are driven by the demo's true poses, so nothing is tracked. The profile's cost is in `avatars.py`.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from tracker import Result
from tracker.avatar.cartoon import Cartoon
from tracker.avatar.example import write_example
from tracker.avatar.inking import Rasteriser
from tracker.avatar.layered import LayeredCharacter
from tracker.avatar.portrait import Portrait
from tracker.avatar.stage import Stage
from tracker.demo import clip
from tracker.run.destinations import open_destination

SIZES = ((640, 360), (1280, 720), (3840, 2160))
RESULTS = list(clip.DEMO.results())[::5]


def cost(draw: Callable[[Result], object]) -> str:
    """Mean milliseconds, over all threads."""
    draw(RESULTS[0])
    start = time.process_time()
    for result in RESULTS:
        draw(result)
    return f"{1000 * (time.process_time() - start) / len(RESULTS):.2f}"


def paint_with_qt(self: Rasteriser, canvas: np.ndarray, curves: np.ndarray, shapes: np.ndarray) -> None:
    """In Qt's fastest format. It has no tapered strokes, and its clips are not anti-aliased."""
    image = QImage(canvas.data, *canvas.shape[1::-1], QImage.Format.Format_ARGB32_Premultiplied)
    numbers, clips = curves.reshape(-1, 8).tolist(), {}
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for first, stop, fill, stroke, width, _, clip_by, mask in shapes.tolist():
            path, here = QPainterPath(), None
            path.setFillRule(Qt.FillRule.WindingFill)
            for curve in numbers[first:stop]:
                if curve[:2] != here:
                    path.moveTo(*curve[:2])
                path.cubicTo(*curve[2:])
                here = curve[6:]
            clips[mask] = path
            painter.setClipPath(clips[clip_by]) if clip_by else painter.setClipping(False)
            if fill[3] > 0:
                painter.fillPath(path, QColor(*map(int, fill[2::-1]), int(255 * fill[3])))
            if stroke[3] > 0:
                colour = QColor(*map(int, stroke[2::-1]), int(255 * stroke[3]))
                painter.strokePath(
                    path, QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
                )


def report_avatars(folder: Path) -> None:
    def row(name: str, character, background: str = "white") -> None:
        cells = (cost(Stage(character, size=x, background=background, settle=False).draw) for x in SIZES)
        print(f"| {name} | {' | '.join(cells)} |")

    print("| CPU ms a frame | " + " | ".join(f"{w}x{h}" for w, h in SIZES) + " |\n" + "| --- " * 4 + "|")
    row("cartoon", Cartoon())
    row("cartoon, transparent", Cartoon(), "transparent")
    ours, Rasteriser.paint = Rasteriser.paint, paint_with_qt
    row("the same by Qt's painter", Cartoon(), "transparent")
    Rasteriser.paint = ours
    row("photograph", Portrait(clip.puppet()))
    for size in ((900, 1072), (3440, 4096)):
        write_example(folder / str(size[0]), size)
        start = time.process_time()
        character = LayeredCharacter(folder / str(size[0]))
        row(f"15 layers of {size[0]}x{size[1]}, read in {time.process_time() - start:.1f} s", character)


def serve(pipe: Connection) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from vtube_studio import VtubeStudio

    with VtubeStudio() as studio:
        pipe.send(studio.port)
        pipe.recv()


def report_senders() -> None:
    """At 30 frames a second, to the tests' server in another process."""
    pipe, other_end = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[other_end], daemon=True)
    server.start()
    port = pipe.recv()
    print("\n| sender | CPU ms a frame | of it on the tracker's thread |\n| --- | --- | --- |")
    for options in ("", "?arkit"):
        with open_destination(f"vts://127.0.0.1:{port}{options}") as sender:
            while sender.news() != "Sending to VTube Studio.":
                sender.write(RESULTS[0])
                time.sleep(0.05)
            start = time.thread_time()
            whole = cost(lambda result, sender=sender: (sender.write(result), time.sleep(1 / 30)))
            print(
                f"| vts{options} | {whole} | {1000 * (time.thread_time() - start) / (len(RESULTS) + 1):.2f} |"
            )
    pipe.send("stop")
    server.join()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PROTOPOSE_CONFIG"] = scratch  # for the token
        report_senders()
        report_avatars(Path(scratch))
