"""How often a folder of profiles picks the wrong person, or misses the right one.

    python benchmarks/recognition.py VIDEO...

Videos whose names agree up to the first underscore show one person. The first of each makes that person's
profile. Each other video is tracked for two seconds with all the profiles, and again without its own.
"""

import argparse
import tempfile
from collections import Counter
from itertools import groupby, takewhile
from pathlib import Path

from tracker import Tracker, open_source
from tracker.calibration.calibrator import Calibration

SECONDS = 2.0


def make_profile(video: Path, path: Path) -> None:
    with open_source(video) as source, Calibration() as calibration:
        for frame in source:
            calibration.update(frame.image, frame.time)
        calibration.finish(strict=False).save(path)


def named_in(video: Path, profiles: list[Path]) -> set[str]:
    with open_source(video) as source, Tracker(profiles) as tracker:
        frames = takewhile(lambda frame: frame.time < SECONDS, source)
        return {tracker.update(frame.image, frame.time).person for frame in frames} - {None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path)
    videos = sorted(parser.parse_args().videos, key=lambda path: path.name)
    people = {name: list(own) for name, own in groupby(videos, lambda path: path.stem.split("_")[0])}
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        profiles = {name: Path(folder) / f"{name}.npz" for name in people}
        for name, own in people.items():
            make_profile(own[0], profiles[name])
        for name, own in people.items():
            others = [path for other, path in profiles.items() if other != name]
            for video in own[1:]:
                named = named_in(video, list(profiles.values()))
                counts["videos"] += 1
                counts["missed"] += name not in named
                counts["wrong, with their profile there"] += bool(named - {name})
                counts["wrong, without it"] += bool(named_in(video, others))
    for what, count in counts.items():
        print(f"{what}: {count}")


if __name__ == "__main__":
    main()
