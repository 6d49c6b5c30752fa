"""The hand of `models/hand`: 21 points, the flows of its fingers, and the channels that name its shapes."""

import math
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from tracker.geometry.lens import Lens

HEEL, MIDDLE_KNUCKLE = 0, 9
PINCHING = [4, 8]  # the tips of the thumb and the index finger
# The teacher may put touching tips far apart in depth, so some of that distance is ignored: more as the index
# finger bends beside the middle one. Tips that only cross, as in a flip, leave it straight.
# These are values of the measure `lead`, and the palms of depth that are ignored at each.
_DEPTH_SLACK = (0.82, 0.92), (0.45, 0.15)


@dataclass(frozen=True, eq=False)
class Hand:
    """The shipped model of a hand. Lengths are cm in the hand's axes, from its heel."""

    spec: dict[str, Any]  # hand.toml
    template: np.ndarray  # (21, 3), of a right hand
    modes: np.ndarray  # (K, 21, 3)
    palm: np.ndarray  # the points that give the pose
    length: float  # of the palm

    def rest(self, right: bool) -> np.ndarray:
        return self.template if right else self.template * (-1, 1, 1)

    def place(self, points: np.ndarray, right: bool, lens: Lens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The teacher's points (21, 3) as a shape (21, 3), with its rotation (3, 3) and position (3,)."""
        rays = np.column_stack([lens.rays(points[:, :2]), np.ones(len(points))])
        # The teacher's depth runs along the line of sight to the hand, as if it were in mid-frame.
        sight = rays[self.palm].mean(axis=0)
        square = sight @ sight
        depth = square + (points[:, 2] - points[self.palm, 2].mean()) / lens.focal
        solid = rays * (depth / (rays @ sight))[:, None]
        seen, known = (x[self.palm] - x[self.palm].mean(axis=0) for x in (solid, self.rest(right)))
        solid *= math.sqrt(np.vdot(known, known) / np.vdot(seen, seen))
        left, _, back = np.linalg.svd(seen.T @ known)
        left[:, 2] *= np.linalg.det(left @ back)  # the palm is flat, so only this sign is open
        rotation = left @ back
        return (solid - solid[HEEL]) @ rotation, rotation, solid[HEEL]

    def weights(self, shape: np.ndarray, right: bool) -> np.ndarray:
        """(K,): the flows that take the open hand nearest to `shape`. They are orthogonal and equal."""
        flows = self.modes.reshape(len(self.modes), -1)
        return flows @ (shape - self.rest(right)).ravel() / (flows[0] @ flows[0])

    def measures(self, shape: np.ndarray, camera: np.ndarray) -> dict[str, float]:
        """What the channels are defined on. `camera` (3,) is its place in the hand's axes."""
        points, eye = shape.tolist(), camera.tolist()
        found = {
            name: math.hypot(*points[tip]) / math.hypot(*points[root])
            for name, (root, *_, tip) in self.spec["fingers"].items()
        }
        found["others"] = (found["middle"] + found["ring"] + found["little"]) / 3
        found["lead"] = found["index"] / found["middle"]
        thumb, index = (points[tip] for tip in PINCHING)
        apart = math.dist(thumb, index) / self.length
        deep = abs(math.dist(thumb, eye) - math.dist(index, eye)) / self.length
        slack = float(np.interp(found["lead"], *_DEPTH_SLACK))
        found["gap"] = math.sqrt(max(apart**2 - deep**2, 0) + max(deep - slack, 0) ** 2)
        return found

    def channels(self, measures: dict[str, float]) -> np.ndarray:
        return np.array(
            [
                min(np.interp(measures[each["of"]], each["at"], each["value"]) for each in conditions)
                for conditions in self.spec["channels"].values()
            ]
        )


@cache
def load_hand() -> Hand:
    spec = tomllib.loads((files("protopose_models") / "hand" / "hand.toml").read_text(encoding="utf-8"))
    template = np.array(spec["points"])
    travel = np.zeros((len(spec["fingers"]), len(template)))
    for row, finger in zip(travel, spec["fingers"].values(), strict=True):
        row[finger] = spec["flows"]["travel"]
    modes = np.einsum("fn,ab->fanb", travel, np.eye(3)).reshape(-1, *template.shape)
    return Hand(
        spec, template, modes, np.array(spec["palm"]), float(np.linalg.norm(template[MIDDLE_KNUCKLE]))
    )
