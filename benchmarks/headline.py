"""Every timing that depends on the face tracker, beside Face Landmarker's, in about five minutes.

    xvfb-run python benchmarks/headline.py VIDEO --task face_landmarker.task [--start S] [--only PART...]

VIDEO shows one face. 900 of its frames are scaled to 640x480 and played at 30 a second. The part `known`
instead takes it as it is, and times the 900 frames after its first minute. This needs Linux.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from commands import PROTOPOSE, measure
from mediapipe_environment import mediapipe_command

FRAMES, RATE, SIZE = 900, 30, (640, 480)
PARTS = ("first", "commands", "known", "live")
COMMANDS = (
    "track one.mp4 --out a.csv",
    "track one.mp4 --video a.mp4",
    "track one.mp4 --out a.csv --faces 2",
    "track two.mp4 --out a.csv --faces 2",
    "track two.mp4 --video a.mp4 --faces 2",
    "track photo.png --out a.csv",
)


def prepare(folder: Path, video: Path, start: float) -> None:
    """The second person of `two.mp4` is the demo's."""
    from dataclasses import replace

    import cv2

    from tracker import open_source
    from tracker.demo.clip import DEMO
    from tracker.outputs.video import VideoWriter

    other = [shot.frame for shot in replace(DEMO, seconds=5, size=(400, 480), fov=40)]
    others = itertools.cycle(other + other[::-1])
    with (
        open_source(str(video)) as source,
        closing(VideoWriter(folder / "one.mp4")) as one,
        closing(VideoWriter(folder / "two.mp4")) as two,
    ):
        for index, frame in enumerate(
            itertools.islice((each for each in source if each.time >= start), FRAMES)
        ):
            image = cv2.resize(frame.image, SIZE)
            one.add(image, index / RATE)
            two.add(cv2.hconcat([image, next(others)]), index / RATE)
    cv2.imwrite(str(folder / "photo.png"), image)


def time_frames(video: Path, task: Path, start: float) -> None:
    """Prints the CPU seconds of each tracker on frames from `start`. They take turns, by the second."""
    from baselines import cpu_seconds, landmarker

    from tracker import Tracker, open_source

    with open_source(str(video)) as source, Tracker() as tracker:
        frames = []
        for frame in itertools.takewhile(lambda _: len(frames) < FRAMES, source):
            if frame.time < start:
                tracker.update(frame.image, frame.time)
            else:
                frames.append(frame)
        totals = {tracker.update: 0.0, landmarker(task, 60): 0.0}
        for first, estimate in itertools.product(range(0, len(frames), RATE), totals):
            before = cpu_seconds()
            for frame in frames[first : first + RATE]:
                estimate(frame.image, frame.time)
            totals[estimate] += cpu_seconds() - before
    print(*totals.values(), len(frames))


def report_commands(folder: Path, arguments: argparse.Namespace) -> None:
    ours, theirs, frames = map(float, own(arguments, "--frames", folder / "one.mp4").split())
    job = measure(mediapipe_command("track", "one.mp4", arguments.task), folder)
    print(f"\n{'':42}{'':29}  CPU over Face Landmarker's\n{'':71}  {'frames':>8} {'whole job':>10}")
    print(f"{'Face Landmarker, the frames alone':42}{1000 * theirs / frames:6.2f} ms a frame")
    print(f"{'Tracker, the frames alone':42}{1000 * ours / frames:6.2f} ms a frame{ours / theirs:22.2f}")
    print(f"{'Face Landmarker, the job of --out':42}{job}{job.cpu / theirs:9.2f}")
    for command in COMMANDS:
        cost = min((measure([*PROTOPOSE, *command.split()], folder) for _ in "12"), key=lambda c: c.cpu)
        shares = f"{cost.cpu / theirs:9.2f} {cost.cpu / job.cpu:10.2f}" * (".mp4" in command)
        print(f"{command:42}{cost}{shares}", flush=True)


def own(arguments: argparse.Namespace, *more: object) -> str:
    """This script again. A child inherits its parent's peak memory, so the parent loads nothing."""
    words = sys.executable, __file__, arguments.video, "--task", arguments.task, *more
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--task", type=lambda text: Path(text).resolve(), required=True, help="its model")
    parser.add_argument("--start", type=float, default=0.0, help="seconds into VIDEO")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    for hidden in ("--prepare", "--frames"):
        parser.add_argument(hidden, type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        return prepare(arguments.prepare, arguments.video, arguments.start)
    if arguments.frames:
        return time_frames(arguments.frames, arguments.task, arguments.start)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(PROTOPOSE_CONFIG=name, OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
        own(arguments, "--prepare", folder, "--start", arguments.start)
        if "first" in arguments.only:
            os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
            print(
                f"{'The first run, on a photograph':42}{measure([*PROTOPOSE, *COMMANDS[-1].split()], folder)}"
            )
        if "commands" in arguments.only:
            report_commands(folder, arguments)
        if "known" in arguments.only:
            ours, theirs, count = map(
                float, own(arguments, "--frames", arguments.video, "--start", 60).split()
            )
            if count:
                print(f"{'After a minute':42}{1000 * ours / count:6.2f} ms a frame{ours / theirs:22.2f}")
        if "live" in arguments.only:
            print(flush=True)
            live = Path(__file__).with_name("live.py"), "--video", folder / "one.mp4", "--seconds", "25"
            subprocess.run([sys.executable, *live, "--task", arguments.task, "--window"], check=True)
    return None


if __name__ == "__main__":
    main()
