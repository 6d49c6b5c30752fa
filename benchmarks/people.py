"""Real people, beside Face Landmarker, on any videos of one face. No sensor or truth is needed.

    python benchmarks/people.py VIDEO... --task face_landmarker.task [--two-pass]

Lips    Face Landmarker's unfiltered lips are the judge of the gap between the lips and of the mouth's width.
        The teacher on every frame shows how near another good tracker comes. Clips with a still mouth are
        left out.
Laps    Each clip is played there and back, once from each end. A frame should read the same however it was
        reached. In the first laps one constant turn is allowed for; in the second laps nothing is.
Blinks  A video with a CSV of the same name, with the columns `start` and `end` in seconds, is used for its
        blinks alone. Nobody may wink in it.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from baselines import Baseline, landmarker
from scipy.spatial.transform import Rotation

from tracker import Tracker, open_source
from tracker.calibration.calibrator import Calibration
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region

OURS, THEIRS, TEACHER = "Protopose", "Face Landmarker", "the teacher"
FRAMES = 450  # of each video
LIPS = {"lip gap error (mm)": (13, 14), "mouth width error (mm)": (61, 291)}
EYE_SPAN_MM, MOVING_MOUTH_MM = 90, 2
BLINK_SLACK = 0.1  # seconds
EXPRESSIONS = [
    {"jawOpen": 1},
    {"mouthPucker": 1},
    {"mouthSmileLeft": 1 / 2, "mouthSmileRight": 1 / 2},
    dict.fromkeys(["browInnerUp", "browOuterUpLeft", "browOuterUpRight"], 1 / 3)
    | dict.fromkeys(["browDownLeft", "browDownRight"], -1 / 2),
]

Figures = Iterator[tuple[str, str, float]]  # a figure's name, the tracker, and its value


def read(video: Path) -> tuple[list[np.ndarray], float]:
    with open_source(str(video)) as source:
        return [frame.image for frame in islice(source, FRAMES)], source.rate


def play(system: str, frames: list[np.ndarray], rate: float, task: Path, profile=None) -> list[dict]:
    if system == THEIRS:
        estimate = landmarker(task, 60)
        return [estimate(frame, index / rate) for index, frame in enumerate(frames)]
    with Tracker(profile) as tracker:
        results = (tracker.update(frame, index / rate) for index, frame in enumerate(frames))
        return [result.as_dict() | {"points": result.landmarks} for result in results]


def values(rows: list[dict], name: str) -> np.ndarray:
    return np.array([row.get(name) for row in rows], float)


def degrees_apart(first: list[dict], second: list[dict], less_a_constant: bool = False) -> float:
    angles = np.array([[values(rows, name) for name in ("yaw", "pitch", "roll")] for rows in (first, second)])
    angles = angles[..., np.isfinite(angles).all(axis=(0, 1))].transpose(0, 2, 1) * (1, -1, 1)
    one, other = (Rotation.from_euler("YXZ", each, degrees=True) for each in angles)
    between = one.inv() * other
    return math.degrees((between * between.mean().inv() if less_a_constant else between).magnitude().mean())


def laps(system: str, ahead: list[dict], astern: list[dict]) -> Figures:
    count = len(ahead) // 2
    first, second = (ahead[:count], astern[:count][::-1]), (ahead[count:], astern[count:][::-1])
    yield "first laps differ (degrees)", system, degrees_apart(*first, less_a_constant=True)
    yield "second laps differ (degrees)", system, degrees_apart(*second)
    for mix in EXPRESSIONS:
        one, other = (sum(share * values(rows, name) for name, share in mix.items()) for rows in second)
        yield "second laps differ (channels)", system, np.nanpercentile(np.abs(one - other), 95)


def lips(frames: list[np.ndarray], ours: list[dict], task: Path) -> Figures:
    judge, teacher = Baseline("landmarks", task), FaceTeacher()
    judged = [judge(frame) for frame in frames]
    seen = [row for row, points in enumerate(judged) if points and ours[row]["points"] is not None]
    true = np.array([judged[row] for row in seen]) * [*frames[0].shape[1::-1], frames[0].shape[1]]
    taught = [teacher.label(frames[row], Region.around_face(ours[row]["points"])) for row in seen]
    scale = EYE_SPAN_MM / np.linalg.norm(true[:, 33] - true[:, 263], axis=1)

    def lengths(faces, a: int, b: int) -> np.ndarray:
        return scale * [np.nan if face is None else math.dist(face[a, :2], face[b, :2]) for face in faces]

    if lengths(true, 13, 14).std() > MOVING_MOUTH_MM:
        for system, faces in ((OURS, [ours[row]["points"] for row in seen]), (TEACHER, taught)):
            for name, ends in LIPS.items():
                error = lengths(faces, *ends) - lengths(true, *ends)
                yield name, system, math.sqrt(np.nanmean((error - np.nanmedian(error)) ** 2))


def blinks(system: str, rows: list[dict], rate: float, labels: Path) -> Figures:
    left, right = (np.nan_to_num(values(rows, f"eyeBlink{side}")) for side in ("Left", "Right"))
    marked = np.genfromtxt(labels, delimiter=",", names=True, ndmin=1)
    unmatched = list(zip(marked["start"] - BLINK_SLACK, marked["end"] + BLINK_SLACK, strict=True))
    found, invented = 0, 0
    for first, after in stretches(left + right > 1) / rate:
        hits = [blink for blink in unmatched if blink[0] <= after - 1 / rate and first <= blink[1]]
        if hits:
            unmatched.remove(hits[0])
        found, invented = found + bool(hits), invented + (not hits)
    yield "blinks found", system, found
    yield "blinks missed", system, len(unmatched)
    yield "blinks invented", system, invented
    yield "winks invented", system, len(stretches(np.abs(left - right) > 0.5))


def stretches(true: np.ndarray) -> np.ndarray:
    """(n, 2): the first row of each, and the row after its last."""
    return np.flatnonzero(np.diff(true, prepend=False, append=False)).reshape(-1, 2)


def two_passes(frames: list[np.ndarray], rate: float, task: Path) -> list[dict]:
    with Calibration() as calibration:
        for index, frame in enumerate(frames):
            calibration.update(frame, index / rate)
        return play(OURS, frames, rate, task, calibration.finish(strict=False))


def measure(video: Path, options: argparse.Namespace) -> Figures:
    (frames, rate), task = read(video), options.task
    if options.two_pass:
        forwards, backwards = (two_passes(order, rate, task) for order in (frames, frames[::-1]))
        yield "two passes from each end differ (degrees)", OURS, degrees_apart(forwards, backwards[::-1])
        return
    for system in (OURS, THEIRS):
        if (labels := video.with_suffix(".csv")).exists():
            yield from blinks(system, play(system, frames, rate, task), rate, labels)
            continue
        ahead, astern = (play(system, order + order[::-1], rate, task) for order in (frames, frames[::-1]))
        yield from laps(system, ahead, astern)
        if system == OURS:
            yield from lips(frames, ahead, task)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--task", type=Path, required=True, help="Face Landmarker's model")
    parser.add_argument("--two-pass", action="store_true", help="compare each video with its reverse instead")
    options = parser.parse_args()
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for video in options.videos:
        for name, system, value in measure(video, options):
            table[name][system].append(value)
    print(f"{'':44}" + "".join(f"{system:>18}" for system in (OURS, THEIRS, TEACHER)))
    for name, row in table.items():
        total: Callable = np.sum if "inks" in name else np.mean
        cells = (f"{total(row[system]):.3g}" if system in row else "" for system in (OURS, THEIRS, TEACHER))
        print(f"{name:44}" + "".join(f"{cell:>18}" for cell in cells))


if __name__ == "__main__":
    main()
