"""CPU a frame through the API, by frame size and by what is in view, and the time that calibration takes.

    python benchmarks/frame_cost.py

CPU is that of every thread, teacher and learning included. If it is more than the time by the clock, a
thread pool is spinning.
"""

import time
from dataclasses import replace

import numpy as np

from tracker import Tracker
from tracker.calibration.calibrator import Calibration
from tracker.demo import clip


def report(name: str, frames: list[np.ndarray], profile=None) -> None:
    with Tracker(profile) as tracker:
        clock, cpu = time.perf_counter(), time.process_time()
        taught = [tracker.update(frame, index / 30).taught for index, frame in enumerate(frames)]
        clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    print(f"{name:32}{1000 * cpu / len(frames):10.2f}{cpu / clock:14.2f}{100 * np.mean(taught):14.1f}")


def main() -> None:
    with Calibration() as calibration:
        for shot in clip.CALIBRATION:
            calibration.update(shot.frame, shot.time)
        started = time.perf_counter()
        profile = calibration.finish()
        print(f"calibration ends {time.perf_counter() - started:.1f} s after its recording\n")
    print(f"{'':32}{'CPU (ms)':>10}{'CPU / clock':>14}{'teacher (%)':>14}")
    for size in ((640, 480), (1920, 1080)):
        frames = [shot.frame for shot in replace(clip.DEMO, size=size)]
        report(f"{size[1]}p, no profile", frames)
        report(f"{size[1]}p, profile", frames, profile)
    room = clip.backdrop()
    report("480p, empty room", [room] * 300)
    report("480p, empty, the view moving", [np.roll(room, 3 * index, axis=1) for index in range(300)])


if __name__ == "__main__":
    main()
