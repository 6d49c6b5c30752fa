"""The measures of a pose-free face, as `models/face/expressions.toml` defines them. There are J."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np

from tracker.face.template import MESH_POINTS, load_face

MOUTH, BROWS, RIGHT_EYE, LEFT_EYE = range(4)  # the components, in the order of their measures
_SHAPE_RIDGE = 1.0  # the precision of a shape weight, where measures leave it open


@dataclass(frozen=True)
class Measures:
    """Linear measures of the mesh, in cm, and what is known of them on faces in general."""

    names: tuple[str, ...]
    parts: tuple[slice, ...]  # the measures of each component
    matrix: np.ndarray  # (J, 468 * 3)
    usual: np.ndarray  # (J,)
    spread: np.ndarray  # (J,), between people
    noise: np.ndarray  # (J,), of the teacher, from the front
    tether: np.ndarray  # (J,): how many times that the grey levels may differ from the teacher
    strain: np.ndarray  # (J,): log odds against rest, for each cm
    leftward: np.ndarray  # (J,) bool
    of_modes: np.ndarray  # (J, K): what each shape weight adds
    to_modes: np.ndarray  # (K, J): the shape weights that best make a change

    def of(self, shape: np.ndarray) -> np.ndarray:
        """(J,) of a mesh (468 or more, 3)."""
        columns, matrix = self._used
        return matrix.dot(shape.take(columns))

    def moved_by(self, modes: np.ndarray) -> np.ndarray:
        """(J, K) of flows (K, 468 or more, 3). No flow has lids."""
        columns, matrix = self._used
        moved = matrix @ modes.reshape(len(modes), -1)[:, columns].T
        moved[self.parts[RIGHT_EYE].start :] = 0
        return moved

    @cached_property
    def part(self) -> np.ndarray:
        """(J,): the component that reads each."""
        return np.repeat(np.arange(len(self.parts)), [part.stop - part.start for part in self.parts])

    @cached_property
    def _used(self) -> tuple[np.ndarray, np.ndarray]:
        columns = np.flatnonzero(self.matrix.any(axis=0))
        return columns, self.matrix[:, columns]

    def vector(self, amounts: dict[str, Any]) -> np.ndarray:
        """(J,) from those of `amounts` that name a measure."""
        return np.array([amounts.get(name, 0.0) for name in self.names], float)


@cache
def expression_spec() -> dict[str, Any]:
    return tomllib.loads(
        (files("protopose_models") / "face" / "expressions.toml").read_text(encoding="utf-8")
    )


@cache
def face_measures() -> Measures:
    groups = expression_spec()["measures"].values()
    entries = {name: entry for group in groups for name, entry in group.items()}
    ends = np.cumsum([len(group) for group in groups]).tolist()
    matrix = np.zeros((len(entries), MESH_POINTS * 3))
    for row, entry in zip(matrix.reshape(-1, MESH_POINTS, 3), entries.values(), strict=True):
        axis, sign = "xyz".index(entry["along"][-1]), -1 if entry["along"].startswith("-") else 1
        row[entry["points"], axis] += sign / len(entry["points"])
        row[entry["from"], axis] -= sign / len(entry["from"])
    usual, spread, noise, tether, strain, leftward = (
        np.array([entry.get(key, key == "tether") for entry in entries.values()], float)
        for key in ("usual", "spread", "noise", "tether", "strain", "leftward")
    )
    modes = load_face().modes[:, :MESH_POINTS]
    of_modes = matrix @ modes.reshape(len(modes), -1).T
    of_modes[ends[BROWS] :] = 0  # no mode has lids
    weighted = of_modes.T / noise**2
    to_modes = np.linalg.solve(weighted @ of_modes + _SHAPE_RIDGE * np.eye(len(modes)), weighted)
    parts = tuple(map(slice, [0, *ends], ends))
    return Measures(
        tuple(entries), parts, matrix, usual, spread, noise, tether, strain, leftward > 0, of_modes, to_modes
    )
