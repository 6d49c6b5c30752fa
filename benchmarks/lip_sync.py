"""Lip sync: the gap between each avatar's lips, against the real one, on any videos of one face.

    python benchmarks/lip_sync.py VIDEO... --task face_landmarker.task [--sheets FOLDER]

Face Landmarker's unfiltered lips are the judge, with 90 mm between the outer corners of the eyes. No offset
or gain is fitted. `--sheets` also draws each video's faces above the avatars that they drive.
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from baselines import Baseline

from tracker import Result, Tracker, open_source
from tracker.avatar.cartoon import Cartoon
from tracker.avatar.lips import WIDEST_GAP, read_lips
from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture
from tracker.avatar.settings import BACKGROUND
from tracker.avatar.stage import backdrop
from tracker.demo import clip
from tracker.outputs.centring import REST

FRAMES = 450  # of each video
EYE_SPAN_MM = 90
SHUT_MM, OPEN_MM = 1.5, 5  # lips that are plainly one or the other
CELL, COLUMNS = 160, 9


class Observation(NamedTuple):
    """One frame that both trackers saw."""

    result: Result
    gap: float  # mm, by the judge
    face: np.ndarray


def observe(video: Path, task: Path) -> list[Observation]:
    judge, seen = Baseline("landmarks", task), []
    with open_source(str(video)) as source, Tracker() as tracker:
        for frame in islice(source, FRAMES):
            result, judged = tracker.update(frame.image, frame.time), judge(frame.image)
            if result.pose is None or not judged:
                continue
            points = np.array(judged) * [*frame.image.shape[1::-1], frame.image.shape[1]]
            gap = EYE_SPAN_MM * math.dist(points[13], points[14]) / math.dist(points[33], points[263])
            zoom = CELL / 1.2 / np.ptp(points[:, :2], axis=0).max()
            crop = np.column_stack([zoom * np.eye(2), CELL / 2 - zoom * points[:, :2].mean(axis=0)])
            seen.append(
                Observation(
                    replace(result, locate=None), gap, cv2.warpAffine(frame.image, crop, (CELL, CELL))
                )
            )
    return seen


def drawn_gaps(results: Sequence[Result]) -> dict[str, np.ndarray]:
    """Millimetres. The cartoon's are read from its pixels, and the photograph's from its mesh."""
    juniper, puppet = Cartoon(), clip.puppet()

    def cartoon(channels: dict) -> float:
        canvas = np.zeros((360, 300, 4), np.uint8)
        juniper.draw(canvas, Posture(REST, channels), 0, {"mouth"})
        return canvas[200:280, :, 3].sum(axis=0).max()

    def photograph(channels: dict) -> float:
        moved = puppet.part_lips(puppet.express(channels), read_lips(channels).gap) - puppet.shape
        return 10 * (moved[14, 1] - moved[13, 1])

    scale = 10 * WIDEST_GAP / cartoon({"jawOpen": 1})
    return {
        "cartoon": scale * np.array([cartoon(result.channels) for result in results]),
        "photograph": np.array([photograph(result.channels) for result in results]),
        "`jawOpen` alone": 10 * WIDEST_GAP * np.array([result.channels["jawOpen"] for result in results]),
    }


def report(true: np.ndarray, drawn: dict[str, np.ndarray]) -> None:
    print(f"{len(true)} frames: {np.sum(true < SHUT_MM)} shut and {np.sum(true > OPEN_MM)} open.\n")
    print(
        "| lips of | RMS error, mm | correlation | shut, drawn open | open, drawn shut |\n"
        + "| --- " * 5
        + "|"
    )
    for name, gaps in drawn.items():
        error, correlation = np.sqrt(np.mean((gaps - true) ** 2)), np.corrcoef(gaps, true)[0, 1]
        gaping, stuck = np.mean(gaps[true < SHUT_MM] > 3), np.mean(gaps[true > OPEN_MM] < SHUT_MM)
        print(f"| {name} | {error:.1f} | {correlation:.2f} | {gaping:.1%} | {stuck:.1%} |")


def sheet(seen: Sequence[Observation]) -> np.ndarray:
    """Faces from all through a video, above the cartoon and the photograph with their expressions."""
    chosen = [seen[index] for index in np.linspace(len(seen) / 20, len(seen) - 1, COLUMNS).astype(int)]
    rows = [[each.face for each in chosen]]
    for character, top in ((Cartoon(), 120), (Portrait(clip.puppet()), 115)):
        rows.append([])
        for each in chosen:
            character.draw(canvas := backdrop((320, 360), BACKGROUND), Posture(REST, each.result.channels), 0)
            rows[-1].append(canvas[top : top + CELL, 80 : 80 + CELL])
    return np.vstack([np.hstack(row) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--task", type=Path, required=True, help="Face Landmarker's model")
    parser.add_argument("--sheets", type=Path, help="a folder for the sheets")
    options = parser.parse_args()
    gaps, results = [], []
    for video in options.videos:
        seen = observe(video, options.task)
        if options.sheets and seen:
            options.sheets.mkdir(exist_ok=True)
            cv2.imencode(".png", sheet(seen))[1].tofile(options.sheets / f"{video.stem}.png")
        gaps += [each.gap for each in seen]
        results += [each.result for each in seen]
    report(np.array(gaps), drawn_gaps(results))


if __name__ == "__main__":
    main()
