"""The teacher beside MediaPipe's own runtime: how far their answers differ, and what a call costs.

    python benchmarks/teacher.py --face CLIP... --hand CLIP... [--every 10]

A CLIP is a video, a photograph or a folder of them. Both sides are given the very same crop.

answers  crops on which both found something; disputed: those on which they found different numbers of things
px       the largest difference in any coordinate of a point or a box, in the crop's pixels
ms       CPU time a call, over all threads
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from baselines import Baseline, cpu_seconds

from tracker.sources.opening import open_recording
from tracker.teacher.detector import FAR_FACES, NEAR_FACES, PALMS, Detector, DetectorSpec
from tracker.teacher.face import FaceTeacher
from tracker.teacher.hand import HandTeacher
from tracker.teacher.region import Region


def cut(frame: np.ndarray, region: Region, side: int) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, region.to_image(side), (side, side), flags=flags)


def whole(image: np.ndarray) -> Region:
    height, width = image.shape[:2]
    return Region((width - 1) / 2, (height - 1) / 2, max(width, height), 0)


def frames(paths: list[Path], every: int) -> Iterator[np.ndarray]:
    for path in paths:
        with open_recording(path) as source:
            yield from (frame.image for frame in islice(source, 0, None, 1 if path.is_dir() else every))


def boxes(spec: DetectorSpec) -> Callable[[np.ndarray], np.ndarray]:
    detector = Detector(spec)
    return lambda crop: np.array(
        [(*box.centre + 0.5, *box.size) for box in detector.detect(crop, whole(crop))]
    )


def from_corner(points: np.ndarray | None) -> np.ndarray:
    """MediaPipe measures from a picture's corner, and we from the middle of its first pixel."""
    return np.empty(0) if points is None else points + np.array([0.5, 0.5, 0])


def compare(name: str, ours: Callable[[np.ndarray], np.ndarray], crops: list[np.ndarray]) -> None:
    if not crops:
        return
    theirs, differences, disputed, seconds = Baseline(name), [], 0, np.zeros(2)
    ours(crops[0])
    for crop in crops:
        started = cpu_seconds()
        our_answer = ours(crop)
        between = cpu_seconds()
        their_answer = theirs(crop)
        seconds += between - started, cpu_seconds() - between
        their_answer = np.array(their_answer or []) * len(crop)
        if len(our_answer) != len(their_answer):
            disputed += 1
        elif len(our_answer):
            differences.append(np.abs(our_answer - their_answer).max())
    median, worst = np.percentile(differences or [np.nan], (50, 100))
    our_ms, their_ms = 1000 * seconds / len(crops)
    counts = f"{len(crops):6} {len(differences):8} {disputed:9}"
    print(f"{name:11}{counts} {median:10.4f} {worst:9.4f} {our_ms:8.2f} {their_ms:13.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for kind in ("--face", "--hand"):
        parser.add_argument(kind, nargs="+", type=Path, default=[], metavar="CLIP")
    parser.add_argument("--every", type=int, default=10, help="take every so many frames of a video")
    options = parser.parse_args()

    face, hand = FaceTeacher(), HandTeacher()
    face_scenes, faces, hand_scenes, hands = [], [], [], []
    for frame in frames(options.face, options.every):
        face_scenes.append(cut(frame, whole(frame), 192))
        faces += [cut(frame, region, 192) for region in face.find(frame) or face.find(frame, far=True)]
    for frame in frames(options.hand, options.every):
        hand_scenes.append(cut(frame, whole(frame), 192))
        hands += [cut(frame, region, 224) for region in hand.find(frame, whole(frame))]

    def hand_points(crop: np.ndarray) -> np.ndarray:
        label = hand.label(crop, whole(crop))
        return from_corner(label and label.points)

    print(f"{'':11} crops  answers  disputed  median px  worst px  ours ms  MediaPipe ms")
    compare("near faces", boxes(NEAR_FACES), face_scenes)
    compare("far faces", boxes(FAR_FACES), face_scenes)
    compare("mesh", lambda crop: from_corner(face.label(crop, whole(crop))), faces)
    compare("palms", boxes(PALMS), hand_scenes)
    compare("hand", hand_points, hands)


if __name__ == "__main__":
    main()
