"""CPU time of the ISPM's calls, for 70 points and 14 modes: python benchmarks/ispm_speed.py"""

import time
import timeit

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.ispm.model import Ispm


def main() -> None:
    random = np.random.default_rng(0)
    shape, modes = random.normal(size=(70, 3)) * (4, 5, 2), random.normal(0, 0.2, (14, 70, 3))
    trust, weights, position = random.uniform(0.1, 1, 70), random.normal(size=14), np.array([9.0, -4, 60])
    rotation = Rotation.from_euler("YXZ", [30, 15, 10], degrees=True).as_matrix()
    model = Ispm.from_solid(shape, modes, trust)
    rays = model.project(weights, rotation, position)
    calls = {
        "from_solid": lambda: Ispm.from_solid(shape, modes, trust),
        "analyse, started at the answer": lambda: model.analyse(rays, 1e-6, (rotation, position, weights)),
        "analyse, with no start": lambda: model.analyse(rays, 1e-6),
    }
    for name, call in calls.items():
        seconds = min(timeit.repeat(call, timer=time.process_time, number=1000, repeat=5)) / 1000
        print(f"{seconds * 1e6:7.1f} microseconds  {name}")


if __name__ == "__main__":
    main()
