"""The mouth, the brows and each eye, as components that are read by comparison with the teacher's labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from tracker.face.measures import RIGHT_EYE, face_measures
from tracker.face.template import MESH_POINTS, load_face
from tracker.prototypes.component import AnalysisMap, Patch, describe
from tracker.prototypes.model import State, bent_points, rays_of
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel
from tracker.tracking.zero import Zero

MOST_PROTOTYPES = 64
_BLEND = 0.4  # of a component's reach: beyond it, its hold on the mesh fades out over this much more
_FAMILIAR, _PATIENCE = 0.2, 1.2  # novelty above the first adds up from frame to frame, as far as the second
_FLICKER_RISE = 0.02  # the share by which the estimate of noise may grow in a frame


@dataclass(frozen=True)
class ComponentLayout:
    """One component. Its labels are its measures, where an eye looks (2), and its points (n, 3)."""

    spec: dict[str, Any]  # its table in face.toml
    middle: np.ndarray  # the points that it lies about
    mirrored: bool  # the left eye is seen as in a mirror, so that the two can be compared
    points: np.ndarray  # (n,), that it places
    hold: np.ndarray  # (n,), how far it overrules the fit at each
    measures: slice

    @property
    def first_point(self) -> int:
        """Where its points begin among its labels."""
        return self.measures.stop - self.measures.start + 2

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The patch's x and y (2, rows, columns) about its centre, and their quadric's terms."""
        spec = self.spec
        columns, rows = (spec["pool"] * blocks + 2 for blocks in spec["blocks"])
        x, y = np.meshgrid(*((np.arange(n) - (n - 1) / 2) * spec["spacing"] for n in (columns, rows)))
        x = -x if self.mirrored else x
        return np.array([x, y]), _quadric(x, y)

    def patch(self, mesh: np.ndarray) -> Patch:
        """A grid on the quadric that best fits this part of a `mesh` (V, 3)."""
        (grid, terms), centre = self._grid, mesh[self.middle, :2].mean(axis=0) - (0, self.spec["raised"])
        offsets = mesh[:MESH_POINTS, :2] - centre
        inside = np.flatnonzero((np.abs(offsets) < np.abs(grid[:, 0, 0])).all(axis=1))
        shape = np.linalg.lstsq(_quadric(*offsets[inside].T), mesh[inside, 2], rcond=None)[0]
        points = np.empty((3, *grid.shape[1:]), np.float32)
        points[:2], points[2] = grid + centre[:, None, None], terms.dot(shape)
        return Patch(points, self.spec["pool"])


def _quadric(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.stack([np.ones_like(x), x, y, x * x], axis=-1)


@cache
def component_layouts() -> tuple[ComponentLayout, ...]:
    face = load_face()
    layouts: list[ComponentLayout] = []
    mesh = face.template[:MESH_POINTS]
    for spec in face.spec["components"].values():
        for mirrored in (False, True) if spec.get("sided") else (False,):
            middle = face.mirror[spec["points"]] if mirrored else np.array(spec["points"])
            offsets = np.abs(mesh[:, :2] - mesh[middle, :2].mean(axis=0)) / spec["reach"]
            hold = np.clip(1 - (offsets.max(axis=1) - 1) / _BLEND, 0, 1)
            hold[face.spec["anchors"]] = 0
            points, part = np.flatnonzero(hold), face_measures().parts[len(layouts)]
            layouts.append(ComponentLayout(spec, middle, mirrored, points, hold[points], part))
    return tuple(layouts)


@cache
def _label_starts() -> np.ndarray:
    """Where each component's labels begin in an Analysis, and where the last ones end."""
    return np.cumsum([0, *(each.first_point + 3 * len(each.points) for each in component_layouts())])


@cache
def _label_indices() -> tuple[np.ndarray, np.ndarray]:
    """Where the measures (J,) and the eyes' looks (2, 2) lie among an Analysis's labels."""
    starts = [
        (start, each.first_point) for start, each in zip(_label_starts(), component_layouts(), strict=False)
    ]
    measures = np.concatenate([start + np.arange(first - 2) for start, first in starts])
    return measures, np.array([start + first - np.array([2, 1]) for start, first in starts[RIGHT_EYE:]])


@cache
def _owners() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of the 468 points: the component that holds it most, how firmly, and where its label lies."""
    parts, holds, places = (
        np.zeros(MESH_POINTS, np.int64),
        np.zeros(MESH_POINTS),
        np.zeros(MESH_POINTS, np.int64),
    )
    for part, layout in enumerate(component_layouts()):
        won = np.flatnonzero(layout.hold >= holds[layout.points])
        points = layout.points[won]
        parts[points], holds[points] = part, layout.hold[won]
        places[points] = _label_starts()[part] + layout.first_point + 3 * won
    return parts, holds, places


class Analysis(NamedTuple):
    """What the components read in one frame."""

    features: list[np.ndarray]
    labels: np.ndarray  # of each component in turn
    variances: list[float]
    measures: np.ndarray  # (J,)

    @property
    def looks(self) -> list[list[float]]:
        """(2, 2): the sines by which the right and left eye are turned in the head, to its left and down."""
        return self.labels[_label_indices()[1]].tolist()

    def rays(
        self, mesh: np.ndarray, modes: np.ndarray, state: State, chosen: np.ndarray, hidden: list[bool]
    ) -> np.ndarray:
        """(len(chosen), 2): measured landmarks. They are the fit's, as components in view correct them."""
        return _measured_rays(mesh, modes, *state[:3], chosen, self.labels, np.array(hidden), *_owners())


@kernel
def _measured_rays(
    mesh: np.ndarray,
    modes: np.ndarray,
    rotation: np.ndarray,
    position: np.ndarray,
    weights: np.ndarray,
    chosen: np.ndarray,
    labels: np.ndarray,
    hidden: np.ndarray,
    parts: np.ndarray,
    holds: np.ndarray,
    places: np.ndarray,
) -> np.ndarray:
    shape = bent_points(mesh, modes, weights, chosen)
    for row, i in enumerate(chosen):
        for axis in range(0 if hidden[parts[i]] else 3):
            shape[row, axis] += holds[i] * (labels[places[i] + axis] - shape[row, axis])
    return rays_of(shape, rotation, position)


class Components:
    """One user's components. Their patches are placed by the rigid pose alone."""

    def __init__(self, mesh: np.ndarray) -> None:
        self._layouts, starts = component_layouts(), _label_starts().tolist()
        self._spans = list(map(slice, starts, starts[1:]))
        self.place(mesh)
        self.maps = [
            AnalysisMap(patch.size, span.stop - span.start, MOST_PROTOTYPES)
            for span, patch in zip(self._spans, self._patches, strict=True)
        ]
        self._lasting = [0.0] * len(self.maps)
        self._flicker, self._before = (
            [1.0] * len(self.maps),
            [np.zeros(p.size, np.float32) for p in self._patches],
        )

    def place(self, mesh: np.ndarray) -> None:
        self._patches = [layout.patch(mesh) for layout in self._layouts]

    def carry(self, change: Zero) -> None:
        """The head's axes have changed."""
        for layout, known in zip(self._layouts, self.maps, strict=True):
            points = known.labels[:, layout.first_point :]
            points[:] = change.carry(points.reshape(-1, 3)).reshape(points.shape)

    def describe(self, pyramid: Pyramid, state: State) -> list[np.ndarray]:
        return [describe(pyramid, *patch, state.rotation, state.position) for patch in self._patches]

    def analyse(self, features: list[np.ndarray]) -> Analysis:
        labels = np.empty(self._spans[-1].stop, np.float32)
        variances = list(map(AnalysisMap.analyse, self.maps, features, map(labels.__getitem__, self._spans)))
        return Analysis(features, labels, variances, labels[_label_indices()[0]].astype(float))

    def novelty(self, analysis: Analysis) -> list[float]:
        """Call once a frame. Above 1, a component does not know what it sees.

        A slight difference counts for more as it lasts. Noise makes every frame new, so the variance that the
        steadiest frames show from one to the next is let off.
        """
        novelties = []
        for part, features in enumerate(analysis.features):
            change = max(1 - float(features.dot(self._before[part])), 1e-3)
            self._flicker[part] = min(self._flicker[part] * (1 + _FLICKER_RISE), change)
            novelty = (analysis.variances[part] - self._flicker[part]) / self._layouts[part].spec["novelty"]
            self._lasting[part] = max(self._lasting[part] + novelty - _FAMILIAR, 0.0)
            novelties.append(max(novelty, self._lasting[part] / _PATIENCE))
        self._before = analysis.features
        return novelties

    def labels_of(self, measures: np.ndarray, shape: np.ndarray, looks: np.ndarray) -> list[np.ndarray]:
        """Each component's labels, from taught `measures` (J,), `shape` (478, 3) and `looks` (2, 2)."""
        each_look = np.vstack([np.zeros((RIGHT_EYE, 2)), looks])
        return [
            np.concatenate([measures[layout.measures], look, shape[layout.points].ravel()], dtype=np.float32)
            for layout, look in zip(self._layouts, each_look, strict=True)
        ]

    def learn(self, features: list[np.ndarray], labels: list[np.ndarray], parts: Iterable[int]) -> None:
        for part in parts:
            self.maps[part].add(features[part], labels[part])
            self._lasting[part] = 0.0
