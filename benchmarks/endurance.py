"""One Tracker over many laps of a clip: do memory, CPU a frame or the answers drift?

    python benchmarks/endurance.py [VIDEO] [--laps 10]

Without VIDEO, the rendered calibration clip is used. Each lap's pose is compared with the second lap's, frame
by frame, since the first is still learning. CPU is that of all threads, decoding included. This needs Linux.
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tracker import Tracker
from tracker.demo.clip import CALIBRATION
from tracker.sources.opening import open_source


def frames(video: str | None) -> Iterator[tuple[np.ndarray, float]]:
    if video is None:
        yield from ((shot.frame, shot.time) for shot in CALIBRATION)
    else:
        with open_source(video) as source:
            yield from ((frame.image, frame.time) for frame in source)


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?")
    parser.add_argument("--laps", type=int, default=10)
    arguments = parser.parse_args()
    print(" " * 39 + "mean difference from lap 2")
    print("lap   MB  ms a frame  tracked  taught    yaw  pitch   roll   z, cm  worst channel")
    start, reference = 0.0, None
    with Tracker() as tracker:
        for lap in range(1, arguments.laps + 1):
            rows, began, taught = [], time.process_time(), 0
            for image, seconds in frames(arguments.video):
                result = tracker.update(image, start + seconds)
                rows.append(np.array([*(result.pose or (None,) * 6), *result.channels.values()], float))
                taught += result.taught
            cpu = time.process_time() - began
            start, table = result.time + 1 / 30, np.array(rows)
            reference = table if lap == 2 else reference
            line = f"{lap:3} {megabytes():4.0f} {1000 * cpu / len(rows):11.3f}"
            line += f" {np.isfinite(table[:, 0]).mean():8.1%} {taught / len(rows):7.1%}"
            if lap > 2:
                yaw, pitch, roll, _, _, z, *channels = np.nanmean(table - reference, axis=0)
                line += f" {yaw:+6.2f} {pitch:+6.2f} {roll:+6.2f} {z:+7.2f} "
                worst = int(np.abs(channels).argmax())
                line += f" {channels[worst]:+.3f} {list(result.channels)[worst]}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
