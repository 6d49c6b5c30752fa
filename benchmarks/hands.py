"""The hand tracker beside MediaPipe Hands (one hand, full model, every frame), on the same frames in one run.

    python benchmarks/hands.py CLIP...

cpu     process time a frame, over all threads, without decoding; taught: frames with a network call
near    of the baseline's frames, those on which the centre of our palm points (and our heel) is within a
        quarter palm of its centre (and its wrist)
pinches the frames of each press and release. The baseline presses when its tips come within 0.3 palm with
        the other three fingertips over 1.4 palms from the wrist, and releases at 0.45
travel  how far our heel gets while the baseline's fingers close, over how far its palm's centre does
jitter  the same two, as RMS about a straight line in 12-frame windows in which that centre stays within 4% of
        a palm; frozen is on one frame, repeated with fresh noise, where there is no real tremor
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from baselines import Baseline, cpu_seconds

from tracker import Tracker
from tracker.sources.opening import open_source

PALM, WINDOW = [0, 5, 9, 13, 17], 12
NOWHERE = np.full((21, 2), np.nan)


@dataclass
class Comparison:
    """Arrays have a row for each frame, in pixels, and are NaN where there is no hand."""

    theirs: np.ndarray  # (frames, 21, 2)
    ours: np.ndarray
    heel: np.ndarray  # (frames, 2)
    pinch: np.ndarray
    taught: np.ndarray
    our_seconds: np.ndarray
    their_seconds: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.theirs[:, PALM].mean(axis=1)

    @property
    def palm(self) -> np.ndarray:
        return self.between(0, 9)

    def between(self, a: int, b: int) -> np.ndarray:
        return np.linalg.norm(self.theirs[:, a] - self.theirs[:, b], axis=1)


def compare(frames: Iterable[tuple[np.ndarray, float]]) -> Comparison:
    baseline, rows = Baseline("hands"), []
    with Tracker(target="hand") as tracker:
        for image, seconds in frames:
            start = cpu_seconds()
            result = tracker.update(image, seconds)
            middle = cpu_seconds()
            found = baseline(image)
            spent = middle - start, cpu_seconds() - middle
            theirs = np.array(found)[:, :2] if found else NOWHERE
            ours = NOWHERE, NOWHERE[0], np.nan
            if result.pose:
                ours = result.landmarks, result.lens.project(result.pose.position), result.channels["pinch"]
            rows.append((theirs * image.shape[1::-1] - 0.5, *ours, result.taught, *spent))
    return Comparison(*map(np.array, zip(*rows, strict=True)))


def read(path: Path) -> Iterator[tuple[np.ndarray, float]]:
    """Decoded in batches, since the decoder's threads work ahead, at the cost of whoever runs next."""
    with open_source(str(path)) as source:
        frames = iter(source)
        while batch := list(islice(frames, 60)):
            time.sleep(0.1)
            yield from ((frame.image, frame.time) for frame in batch)


def frozen(path: Path, index: int) -> Iterator[tuple[np.ndarray, float]]:
    image = next(image for number, (image, _) in enumerate(read(path)) if number == index)
    random = np.random.default_rng(0)
    for number in range(5 * WINDOW):
        yield (
            cv2.add(image, 2 * random.standard_normal(image.shape, np.float32), dtype=cv2.CV_8U),
            number / 30,
        )


def spans(closed: np.ndarray, opened: np.ndarray) -> list[tuple[int, int]]:
    found, start = [], None
    for index, (close, release) in enumerate(zip([*closed, False], [*opened, True], strict=True)):
        if start is None and close:
            start = index
        elif start is not None and release:
            found.append((start, index))
            start = None
    return found


def our_pinches(run: Comparison) -> list[tuple[int, int]]:
    return spans(run.pinch > 0.75, ~(run.pinch >= 0.4))


def their_pinches(run: Comparison) -> list[tuple[int, int]]:
    """Those that last three frames: a flip crosses the tips for less."""
    gap, out = run.between(4, 8) / run.palm, np.min([run.between(0, tip) for tip in (12, 16, 20)], axis=0)
    found = spans((gap < 0.3) & (out > 1.4 * run.palm), ~(gap <= 0.45))
    return [(press, release) for press, release in found if release - press >= 3]


def near(run: Comparison, ours: np.ndarray, theirs: np.ndarray) -> float:
    seen = np.isfinite(run.palm)
    return float(np.mean(np.linalg.norm(ours - theirs, axis=1)[seen] < np.median(run.palm[seen]) / 4))


def travel(run: Comparison, press: int) -> tuple[float, float]:
    """Ours and theirs, in palms, from the last frame before the gap fell by 2% of a palm a frame."""
    gap, start = run.between(4, 8) / run.palm, press
    while start and (gap[start] < 0.6 or gap[start - 1] - gap[start] > 0.02):
        start -= 1
    ours, theirs = (
        np.linalg.norm(x[start : press + 1] - x[start], axis=1).max() for x in (run.heel, run.centre)
    )
    return ours / run.palm[press], theirs / run.palm[press]


def jitter(run: Comparison) -> float:
    found, palm = [], np.nanmedian(run.palm)
    for start in range(len(run.heel) - WINDOW):
        ours, theirs = run.heel[start : start + WINDOW], run.centre[start : start + WINDOW]
        if np.isfinite(ours + theirs).all() and np.ptp(theirs, axis=0).max() < 0.04 * palm:
            found.append([np.polyfit(range(WINDOW), x, 1, full=True)[1].sum() ** 0.5 for x in (ours, theirs)])
    return float(np.divide(*np.median(found, axis=0))) if found else np.nan


def report(path: Path) -> None:
    run = compare(read(path))
    ours, theirs = 1000 * run.our_seconds.mean(), 1000 * run.their_seconds.mean()
    print(f"\n{path.stem}: {len(run.heel)} frames, tracked on {np.isfinite(run.pinch).mean():.1%}")
    taught = run.taught.mean()
    print(f"  cpu      {ours:.2f} ms against {theirs:.2f}: ratio {ours / theirs:.2f}; taught {taught:.0%}")
    if not len(seen := np.flatnonzero(np.isfinite(run.palm))):
        return
    centre, heel = (
        near(run, run.ours[:, PALM].mean(axis=1), run.centre),
        near(run, run.heel, run.theirs[:, 0]),
    )
    print(f"  near     {centre:.1%} (heel {heel:.1%}), for a palm of {np.nanmedian(run.palm):.0f} px")
    print(f"  pinches  {our_pinches(run)}; the baseline {their_pinches(run)}")
    for press, _ in their_pinches(run):
        ours, theirs = travel(run, press)
        print(f"  travel   {ours:.1%} of a palm against {theirs:.1%}: ratio {ours / theirs:.2f}")
    still = compare(frozen(path, seen[len(seen) // 3]))
    print(f"  jitter   ratio {jitter(run):.2f}; frozen {jitter(still):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    cv2.setNumThreads(1)  # or its pool's spinning after the colour conversion is charged to the baseline
    for path in parser.parse_args().clips:
        report(path)


if __name__ == "__main__":
    main()
