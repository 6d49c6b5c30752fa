"""The face of `models/face`: a resting mesh, and the flows that expressions start from."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.spatial import Delaunay

from tracker.geometry.lens import Lens

MESH_POINTS = 468
_FLAT_CENTRE = np.array([0.0, 1.5])
_UNFOLD = 0.6  # cm outwards on the flat mesh for each cm of depth
_STEADY = 0.1  # cm; a point that a full expression moves this far counts half in aligning a face
_LIDS = (1.2, 0.9)  # cm from the middle of an eye, across and down, that a blink moves


@dataclass(frozen=True)
class Face:
    """The template face: V points, the teacher's 468 and then the scalp's, in cm in the head's axes."""

    spec: dict[str, Any]  # face.toml
    template: np.ndarray  # (V, 3)
    mirror: np.ndarray  # (468,), each point's opposite number
    flat: np.ndarray  # (V, 2), the mesh laid flat with little stretch
    triangles: np.ndarray  # (T, 3)
    flow_names: tuple[str, ...]
    flows: np.ndarray  # (F, V, 3), of full expressions
    mode_names: tuple[str, ...]
    modes: np.ndarray  # (K, V, 3), the sums of flows that the tracker weighs

    def place(self, points: np.ndarray, lens: Lens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The teacher's points (n, 3) as a shape (n, 3), with its rotation (3, 3) and position (3,)."""
        rays = np.ones((len(points), 3))
        rays[:, :2] = lens.rays(points[:, :2])
        # The teacher's depth runs along the line of sight to the face, as if it were in mid-frame.
        corners = self.spec["eye_corners"]
        sight, eye_depth = rays[corners].sum(axis=0) / 4, points[corners, 2].sum() / 4
        solid = (
            rays * ((sight.dot(sight) + (points[:, 2] - eye_depth) / lens.focal) / rays.dot(sight))[:, None]
        )
        # Procrustes on the points that expressions leave alone. The face is taken to be the template's size.
        weighted, power = self._procrustes_target
        left, sizes, right = np.linalg.svd(solid[:MESH_POINTS].T.dot(weighted))
        left[:, 2] *= np.sign(np.linalg.det(left.dot(right)))
        rotation, scale = left.dot(right), power / sizes.sum()
        position = scale * self.steadiness.dot(solid[:MESH_POINTS]) - rotation.dot(self.steady_middle)
        return solid.dot(scale * rotation) - position.dot(rotation), rotation, position

    @cached_property
    def steady_middle(self) -> np.ndarray:
        """(3,): the centroid of the points that expressions leave alone."""
        return self.steadiness @ self.template[:MESH_POINTS]

    @cached_property
    def _procrustes_target(self) -> tuple[np.ndarray, float]:
        centred = self.template[:MESH_POINTS] - self.steady_middle
        weighted = self.steadiness[:, None] * centred
        return weighted, float(np.vdot(weighted, centred))

    @cached_property
    def steadiness(self) -> np.ndarray:
        """(468,), summing to 1: high where no expression moves the mesh."""
        mesh, moved = self.template[:MESH_POINTS], np.linalg.norm(self.modes[:, :MESH_POINTS], axis=2)
        share = 1 / (1 + (moved.max(axis=0) / _STEADY) ** 2)
        for eye in mesh[self.spec["eye_corners"]].reshape(2, 2, 3).mean(axis=1):
            share[(np.abs(mesh - eye)[:, :2] < _LIDS).all(axis=1)] = 0
        return share / share.sum()

    def with_scalp(self, shape: np.ndarray) -> np.ndarray:
        """A user's (468, 3) mesh as (V, 3)."""
        return _with_scalp(shape[:MESH_POINTS], self.spec["scalp"])


@cache
def load_face() -> Face:
    folder = files("protopose_models") / "face"
    spec = tomllib.loads((folder / "face.toml").read_text(encoding="utf-8"))
    table = np.loadtxt((folder / "template.csv").read_text(encoding="utf-8").splitlines(), delimiter=",")
    mesh, mirror = table[:, :3] - (0, 0, spec["eye_centre_depth"]), table[:, 3].astype(int)
    template = _with_scalp(mesh, spec["scalp"])
    flows: dict[str, np.ndarray] = {}
    for name, recipe in spec["flows"].items():
        flow = _flow(recipe, mesh, mirror, spec)
        sides = {f"{name}_right": flow, f"{name}_left": _mirrored(flow, mirror)}
        flows |= sides if recipe.get("sided") else {name: flow}
    padded = np.pad(np.array(list(flows.values())), ((0, 0), (0, len(template) - MESH_POINTS), (0, 0)))
    mixes = [[mode.get(name, 0) for name in flows] for mode in spec["modes"].values()]
    modes, flat = np.tensordot(mixes, padded, 1), _flatten(template)
    return Face(
        spec,
        template,
        mirror,
        flat,
        Delaunay(flat).simplices,
        tuple(flows),
        padded,
        tuple(spec["modes"]),
        modes,
    )


def _with_scalp(mesh: np.ndarray, scalp: dict[str, Any]) -> np.ndarray:
    spokes = mesh[scalp["edge"]] - scalp["centre"]
    radii = np.linalg.norm(spokes, axis=1, keepdims=True)
    axes = np.cross([0.0, 0.0, -1.0], spokes)
    onward = np.cross(axes / np.linalg.norm(axes, axis=1, keepdims=True), spokes)
    arcs = np.linspace(0, 1, scalp["rows"] + 1)[1:, None, None] * np.array(scalp["reach"])[:, None] / radii
    rows = scalp["centre"] + np.cos(arcs) * spokes + np.sin(arcs) * onward
    return np.vstack([mesh, *rows])


def _flatten(points: np.ndarray) -> np.ndarray:
    """The front view, with what curves away behind the eyes folded outwards."""
    outward = points[:, :2] - _FLAT_CENTRE
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    return points[:, :2] + outward * _UNFOLD * np.logaddexp(0, points[:, 2:] + 0.5)


def _mirrored(flow: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    return flow[mirror] * (-1, 1, 1)


def _jaw_share(mesh: np.ndarray, outlines: dict[str, list[int]]) -> np.ndarray:
    """(468,): 1 where a point goes with the jaw, 0 with the skull. It jumps only between the lips."""
    seam = (mesh[outlines["upper_lip"]] + mesh[outlines["lower_lip"]]) / 2
    x, y = np.abs(mesh[:, 0]), mesh[:, 1]
    seam = np.vstack([seam[len(seam) // 2 :], [7.0, 5.5, 0.0]])
    below = y - np.interp(x, seam[:, 0], seam[:, 1])
    parting = np.sqrt(np.clip(1 - (x / seam[-2, 0]) ** 2.5, 0, 1))
    return 0.5 + 0.5 * np.sign(below) * np.minimum(parting + np.abs(below) / 2.6, 1)


def _flow(recipe: dict[str, Any], mesh: np.ndarray, mirror: np.ndarray, spec: dict[str, Any]) -> np.ndarray:
    jaw = _jaw_share(mesh, spec["outlines"])
    flow = jaw[:, None] * np.cross(recipe.get("turn", (0, 0, 0)), mesh - spec["jaw"]["hinge"])
    for pull in recipe.get("pulls", ()):
        distance = np.sum(((mesh - mesh[pull["at"]])[:, :2] / pull["spread"]) ** 2, axis=1)
        share = np.exp(-distance / 2) * {"jaw": jaw, "skull": 1 - jaw, None: 1}[pull.get("on")]
        moved = share[:, None] * pull["by"]
        flow += moved + _mirrored(moved, mirror) if pull.get("both") else moved
    from_anchor = np.linalg.norm(mesh[:, None] - mesh[spec["anchors"]], axis=2).min(axis=1)
    return flow * (1 - np.exp(-((from_anchor / 1.2) ** 2)))[:, None]
