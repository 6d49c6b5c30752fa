"""Blinks from `protopose events`, against labelled ones.

    protopose track CLIPS --out tracks/
    python benchmarks/events.py tracks/ CLIPS

CLIPS holds a CSV of the same name for each video, with each blink's `start` and `end` in seconds.
"""

import argparse
from pathlib import Path

import numpy as np

from tracker.events.measuring import measure_file

SLACK = 0.1  # seconds by which a blink may miss its label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tracks", type=Path)
    parser.add_argument("clips", type=Path)
    arguments = parser.parse_args()
    errors, missed, extra, gestures, seconds = [], 0, 0, 0, 0.0
    for path in sorted(arguments.tracks.glob("*.csv")):
        labels = np.loadtxt(arguments.clips / path.name, delimiter=",", skiprows=1, ndmin=2).tolist()
        (face,) = measure_file(path, near=10)
        seconds += face.summary["seconds"]
        gestures += face.summary["nods"] + face.summary["shakes"]
        for blink in (event for event in face.events if event.kind == "blink"):
            end = blink.start + blink.length
            overlaps = [min(end, label[1]) - max(blink.start, label[0]) for label in labels]
            if max(overlaps, default=-1) >= -SLACK:
                label = labels.pop(int(np.argmax(overlaps)))
                errors.append((blink.start - label[0], blink.length - (label[1] - label[0])))
            else:
                extra += 1
                print(f"{path.stem}: no label at {blink.start:.2f} s, of {face.summary['seconds']:.2f}")
        missed += len(labels)
        for start, end in labels:
            print(f"{path.stem}: missed {start:.2f} to {end:.2f} s, of {face.summary['seconds']:.2f}")
    print(f"{len(errors)} blinks found, {missed} missed, {extra} with no label.")
    print(f"{gestures} nods and shakes in {seconds:.0f} s.")
    for name, values in zip(("start", "length"), 1000 * np.array(errors).T, strict=True):
        print(f"Error in {name}: mean {values.mean():+.0f} ms, standard deviation {values.std():.0f} ms.")


if __name__ == "__main__":
    main()
