"""The hand's yaw, pitch and distance against the truth, on the tests' rendered hand.

    python benchmarks/hand_pose.py

still   open hands, each held at a random tilt of up to 45 degrees
slow    an open hand that spirals out to 45 degrees and back, at up to 30 degrees a second
quick   the same, at up to 95
wander  12 open hands, left and right, in random places, that each move between random tilts for 6 s
closing a hand that closes to a fist or a pinch, and opens; the change is of z, from the open hand's
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from tracker import Tracker
from tracker.tracking.result import Pose, Result

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import hands


def follow(frames: list[np.ndarray]) -> list[Result]:
    with Tracker(target="hand") as tracker:
        return [tracker.update(frame, index / 30) for index, frame in enumerate(frames)]


def random_pose(random: np.random.Generator, most: float) -> Pose:
    tilt = most * np.sqrt(random.random()) * np.exp(2j * np.pi * random.random())
    return Pose(tilt.real, tilt.imag, *random.uniform((-20, -8, 5, 45), (20, 8, 10, 62)))


def wander(random: np.random.Generator) -> list[Pose]:
    """Four moves of 0.7 to 1.5 s each, with a rest after any that is quick."""
    start, tilts = random_pose(random, 45), [random_pose(random, 45)[:2] for _ in range(5)]
    path = []
    for before, after in pairwise(np.array(tilts)):
        shares = (1 - np.cos(np.pi * np.minimum(np.arange(45) / random.uniform(21, 45), 1))) / 2
        path += [Pose(*(before + share * (after - before)), *start[2:]) for share in shares]
    return path


def report(name: str, results: list[Result], poses: list[Pose]) -> None:
    for index, angle in enumerate(("yaw", "pitch")):
        found = np.array([result.as_dict()[angle] for result in results], float)
        truth, given = np.array(poses)[:, index], np.isfinite(found)
        if not given.any():
            print(f"{name:8}{angle:6} never given")
            continue
        errors, wrong = np.abs(found - truth)[given], found * truth < 0
        print(
            f"{name:8}{angle:6} given on {given.mean():.0%} of {len(given)}; median {np.median(errors):.1f}, "
            f"worst {errors.max():.1f}, within 10: {np.mean(errors <= 10):.1%}; "
            f"wrong sign: {wrong.sum()}"
        )


def main() -> None:
    random = np.random.default_rng(100)
    poses = [random_pose(random, 45) for _ in range(100)]
    stills = [follow([hands.render(pose, right=bool(n % 2))] * 8)[-1] for n, pose in enumerate(poses)]
    report("still", stills, poses)

    times = np.arange(300) / 30
    for name, period in (("slow", 10), ("quick", 3)):
        tilts = 45 * np.sin(np.pi * times / 10) * np.exp(2j * np.pi * times / period)
        poses = [hands.REST._replace(yaw=tilt.real, pitch=tilt.imag) for tilt in tilts]
        report(name, follow([hands.render(pose) for pose in poses]), poses)

    results, poses = [], []
    for number in range(12):
        path = wander(np.random.default_rng(200 + number))
        results += follow([hands.render(pose, right=bool(number % 2)) for pose in path])
        poses += path
    report("wander", results, poses)

    for name, shape in (("fist", hands.FIST), ("pinch", hands.PINCH)):
        changes = []
        for pose in (random_pose(random, 30) for _ in range(8)):
            steps = [hands.render(pose, hands.OPEN + s * (shape - hands.OPEN)) for s in np.linspace(0, 1, 8)]
            results = follow(steps[:1] * 20 + steps + steps[-1:] * 40 + steps[::-1] + steps[:1] * 10)
            z = np.array([result.as_dict()["z"] for result in results[19:]], float)
            changes.append(np.nanmax(np.abs(z / z[0] - 1)))
        print(
            f"closing {name:6} z changes by a median of {np.median(changes):.1%}, at worst {max(changes):.1%}"
        )


if __name__ == "__main__":
    main()
