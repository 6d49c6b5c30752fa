"""The time and memory of whole commands, start-up included, and of the API's calls.

    python benchmarks/commands.py [VIDEO] [--only WORD...] [--repeats 3]

VIDEO is the large input. Without one, the rendered calibration clip is. This needs Linux.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# Each runs in a folder that `prepare` has filled, after those above it.
COMMANDS = (
    "--help",
    "track --help",
    "cameras",
    "track photo.png --out a.csv",
    "track small.mp4 --out small.csv",
    "track large --out large.csv",
    "track large --out a.csv --landmarks",
    "track large --out a.csv --format openface",
    "track large --out a.csv --two-pass",
    "track large --send jsonl",
    "track large --video a.mp4",
    "track large --out a.csv --faces 2",
    "track pair.mp4 --out a.csv",
    "track pair.mp4 --out pair.csv --faces 2",
    "track pair.mp4 --out a.csv --faces 8",
    "track pair.mp4 --video a.mp4 --faces 2",
    "track large --target hand --out a.csv",
    "track 4k.mp4 --out a.csv",
    "track frames --out a.csv",
    "track four --out fresh --jobs 1",
    "track four --out fresh",
    "track many --out fresh",
    "track many --out kept",
    "plot small.csv",
    "plot large.csv",
    "plot hour.csv",
    "plot pair.csv",
    "events small.csv",
    "events hour.csv",
    "events kept",
    "about large.csv",
    "calibrate small.mp4 --profile small.npz",
    "calibrate large --profile large.npz",
    "track photo.png --profile large.npz --out a.csv",
    "mouse small.mp4 --dry-run mouse.csv",
    "mouse large --dry-run mouse.csv",
    "avatar small.mp4 --video a.mp4",
    "avatar large --video a.mp4",
    "demo",
    "doctor",
    "fov --board board.svg",
)
PROTOPOSE = (sys.executable, "-m", "tracker")


class Cost(NamedTuple):
    seconds: float
    cpu: float  # of every thread and child
    mebibytes: float  # the peak of the largest process
    first_output: float | None  # seconds until a line on standard output

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu:6.2f} s CPU {self.mebibytes:4.0f} MiB"


def measure(command: list[str], folder: Path) -> Cost:
    shutil.rmtree(folder / "fresh", ignore_errors=True)
    started = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors)
        first = time.perf_counter() - started if process.stdout.readline() else None
        while process.stdout.read(2**16):
            pass
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode and not {"cameras", "doctor"} & set(command):
            errors.seek(0)
            sys.exit(f"{shlex.join(command)} failed:\n{errors.read().decode()}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, first)


def prepare(folder: Path, video: Path | None) -> None:
    from contextlib import closing
    from dataclasses import replace

    import cv2

    from tracker.demo.clip import CALIBRATION, DEMO
    from tracker.outputs.rows import CsvFile
    from tracker.outputs.video import VideoWriter

    def film(name: str, shots, size=None) -> Path:
        with closing(VideoWriter(folder / name)) as writer:
            for shot in shots:
                writer.add(cv2.resize(shot.frame, size) if size else shot.frame, shot.time)
        return folder / name

    small = replace(DEMO, seconds=5)
    pair = zip(*(replace(DEMO, size=(400, 480), fov=40, person=person) for person in (0, 1)), strict=True)
    film("small.mp4", small)
    film("4k.mp4", replace(DEMO, seconds=3, size=(1280, 720)), (3840, 2160))
    shutil.copy(video or film("calibration.mp4", CALIBRATION), folder / "large")
    film("pair.mp4", (shot._replace(frame=cv2.hconcat([shot.frame, other.frame])) for shot, other in pair))
    cv2.imwrite(str(folder / "photo.png"), DEMO[0].frame)
    for name in ("frames", "four", "many"):
        (folder / name).mkdir()
    for index, shot in enumerate(small):
        cv2.imwrite(str(folder / "frames" / f"{index}.jpg"), shot.frame)
    for index in range(4):
        os.link(folder / "large", folder / "four" / f"{index}.mp4")
    for index in range(40):
        os.link(folder / "small.mp4", folder / "many" / f"{index}.mp4")
    with CsvFile(folder / "hour.csv") as hour:
        results = list(DEMO.results())
        for index in range(108000):
            hour.write(replace(results[index % len(results)], frame=index, time=index / 30))


def own(*arguments: object) -> list[str]:
    """This script again. A child inherits its parent's peak memory, so this one loads nothing."""
    return [sys.executable, str(Path(__file__).resolve()), *map(str, arguments)]


def time_api(folder: Path) -> None:
    def timed(name, call):
        started = time.perf_counter()
        value = call()
        print(f"{name:50}{1000 * (time.perf_counter() - started):9.2f} ms")
        return value

    tracker = timed("import tracker", lambda: __import__("tracker"))
    timed("tracker.Tracker", lambda: tracker.Tracker)
    timed("the first Tracker()", tracker.Tracker).close()
    from tracker.calibration.calibrator import Calibration
    from tracker.face.profile import Profile
    from tracker.sources.opening import open_source

    with timed("open_source()", lambda: open_source(str(folder / "small.mp4"))) as source:
        frames = list(source)
    with timed("a second Tracker()", tracker.Tracker) as face:
        timed("the first update()", lambda: face.update(*frames[0][:2]))
        result = timed("100 more", lambda: [face.update(*frame[:2]) for frame in frames[1:101]])[-1]
    timed("as_dict()", result.as_dict)
    timed("landmarks", lambda: result.landmarks)
    with Calibration() as calibration:
        timed("150 of Calibration.update()", lambda: [calibration.update(*frame[:2]) for frame in frames])
        profile = timed("Calibration.finish()", calibration.finish)
    timed("Profile.save()", lambda: profile.save(folder / "api.npz"))
    timed("Profile.load()", lambda: Profile.load(folder / "api.npz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="time only the commands with such a word")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest counts")
    for hidden in ("--prepare", "--api"):
        parser.add_argument(hidden, type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        return prepare(arguments.prepare, arguments.video)
    if arguments.api:
        return time_api(arguments.api)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["PROTOPOSE_CONFIG"] = name
        subprocess.run(own("--prepare", folder, *filter(None, [arguments.video])), check=True)
        first = [
            measure([*PROTOPOSE, "track", "large" if n else "photo.png", "--send", "jsonl"], folder)
            for n in (0, 1)
        ]
        print(f"{'The first pose':50}{first[-1].first_output:6.2f} s", flush=True)
        for command in (command for command in COMMANDS if any(x in command for x in arguments.only)):
            if command.endswith("kept"):  # this times a resume
                measure([*PROTOPOSE, *command.split()], folder)
            cost = min(measure([*PROTOPOSE, *command.split()], folder) for _ in range(arguments.repeats))
            print(f"{command:50}{cost}", flush=True)
        subprocess.run(own("--api", folder), check=True)
    return None


if __name__ == "__main__":
    main()
