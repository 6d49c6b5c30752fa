"""The invented 3D face of `models/wire_face`, with its five expressions."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np


@dataclass(frozen=True)
class WireFace:
    """The points of the wire face, and how each expression moves them."""

    shape: np.ndarray  # (n, 3), cm
    expressions: np.ndarray  # (5, n, 3): what neutral, angry, happy, sad and surprised add to it
    names: tuple[str, ...]
    anchors: list[int]
    lines: list[list[int]]


@cache
def load_wire_face() -> WireFace:
    spec = tomllib.loads((files("protopose_models") / "wire_face" / "face.toml").read_text(encoding="utf-8"))
    half = spec["points"]
    points = [(name, side) for name in half for side in ((1, -1) if half[name][0] else (1,))]

    def whole(values: dict[str, list[float]]) -> np.ndarray:
        return np.array(
            [np.multiply(values.get(name, (0.0, 0.0, 0.0)), (side, 1, 1)) for name, side in points]
        )

    return WireFace(
        whole(half),
        np.array([whole(moves) for moves in spec["expressions"].values()]),
        tuple(spec["expressions"]),
        [index for index, (name, _) in enumerate(points) if name in spec["anchors"]],
        [
            [points.index((name, side if half[name][0] else 1)) for name in line]
            for line in spec["lines"]
            for side in (1, -1)
        ],
    )
