"""A drawn character. Its expression is a linear combination of prototypes (Jones and Poggio), and its view
a linear combination of basis views (the LCV on which Dias and Buxton build).

With views v, prototypes k and the flow F[v, k] of prototype k as seen in view v, the control points are

    X = sum_v a_v (B[v] + sum_k c_k F[v, k])

The weights a depend on the pose alone and c on the channels alone, so turning cannot change the face.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from tracker.avatar.arkit import BLEND_SHAPES
from tracker.avatar.drawing import LayeredDrawing, Part, read_drawing
from tracker.avatar.inking import SHAPE, Rasteriser
from tracker.avatar.lips import WIDEST_GAP, read_lips
from tracker.avatar.posture import Posture, Sway, limited, place_on_canvas
from tracker.errors import ProtoposeError

DEFAULT = Path(str(files("protopose_models") / "avatar" / "juniper.svg"))
MAX_CURVES = 5000
MAX_LAYERS = 128
MAX_CLIPS = 32

_TURN, _NOD = 40.0, 25.0  # degrees at which the basis views are drawn
_VIEWS = {
    "rest": (0, 0),
    "turnRight": (_TURN, 0),
    "turnLeft": (-_TURN, 0),
    "nodUp": (0, _NOD),
    "nodDown": (0, -_NOD),
}
_SWAY = "sway"  # a prototype driven by the head's movement, for hair that swings after it
_LIPS_APART = "lipsApart"  # a prototype driven by the gap between the lips. Without it, `jawOpen` is
# A channel that a cartoon has no layer for is shown by a share of another.
_STAND_INS = {"mouthFunnel": ("mouthPucker", 0.7)} | {
    name + side: (other + side, share)
    for name, other, share in (
        ("mouthDimple", "mouthSmile", 0.35),
        ("noseSneer", "browDown", 0.7),
        ("eyeSquint", "eyeBlink", 0.3),
    )
    for side in ("Left", "Right")
}


class Cartoon:
    """A character drawn from a layered SVG file, by default the built-in one."""

    def __init__(self, path: Path = DEFAULT) -> None:
        drawing = read_drawing(path)
        if problem := _find_problem(drawing):
            raise ProtoposeError(f"{path} is not a usable cartoon: {problem}.")
        self._box, self._neck = drawing.box, complex(*drawing.neck)
        rest = drawing.layers["rest"]
        self.shape_names, self._shapes = tuple(rest), _shape_table(rest)
        self._turns = np.repeat(
            [part.turn for part in rest.values()], [4 * len(x.curves) for x in rest.values()]
        )

        derived = np.concatenate([_views_of(part, drawing.centre) for part in rest.values()], axis=1)
        self._views = derived.copy()  # B: (views, curves, 4, 2)
        runs = dict(zip(rest, (slice(row["first"], row["stop"]) for row in self._shapes), strict=True))
        for view, layer in zip(self._views, _VIEWS, strict=True):
            for name, part in drawing.layers.get(layer, {}).items():
                view[runs[name]] = part.curves

        # A prototype may show several channels at once. It adds a flow and a change of opacity to theirs.
        layers = {frozenset(_channels(name)): x for name, x in drawing.layers.items() if name not in _VIEWS}
        self._prototypes = sorted(layers, key=len)
        self._flows = np.zeros(
            (len(layers), *derived.shape), np.float32
        )  # F: (prototypes, views, curves, 4, 2)
        self._fadings = np.zeros((len(layers), len(rest), 2))
        places = {name: place for place, name in enumerate(rest)}
        for index, channels in enumerate(self._prototypes):
            within = [k for k in range(index) if self._prototypes[k] < channels]
            for name, part in layers[channels].items():
                run, place, own = runs[name], places[name], rest[name]
                flow = _views_of(replace(own, curves=part.curves), drawing.centre) - derived[:, run]
                self._flows[index, :, run] = flow - self._flows[within, :, run].sum(axis=0)
                fading = np.array([part.fill[3] - own.fill[3], part.stroke[3] - own.stroke[3]])
                self._fadings[index, place] = fading - self._fadings[within, place].sum(axis=0)
        self._rasteriser: Rasteriser | None = None
        self._drawn, self._sway = frozenset().union(*layers), Sway()

    def weights(self, channels: Mapping[str, float]) -> np.ndarray:
        """c: (prototypes,)."""
        opening = _LIPS_APART if _LIPS_APART in self._drawn else "jawOpen"
        channels = {**channels, opening: min(read_lips(channels).gap / WIDEST_GAP, 1.0)}
        for name, (other, share) in _STAND_INS.items():
            if name not in self._drawn and channels.get(name):
                channels[other] = min(channels.get(other, 0.0) + share * channels[name], 1.0)
        return np.array(
            [math.prod(channels.get(name, 0.0) for name in x) for x in self._prototypes], np.float32
        )

    def curves(self, yaw: float, pitch: float, weights: np.ndarray) -> np.ndarray:
        """X: (curves, 4, 2), on the page."""
        used = np.flatnonzero(weights)
        # einsum, as BLAS would start threads that spin.
        views = self._views + np.einsum("k,k...->...", weights[used], self._flows[used])
        return np.einsum("v,v...->...", view_weights(yaw, pitch), views)

    def draw(
        self, canvas: np.ndarray, posture: Posture, time: float, only: Collection[str] | None = None
    ) -> None:
        """Paint the character, or `only` the shapes of these names."""
        yaw, pitch, roll = posture.pose[:3]
        weights = self.weights({**posture.channels, _SWAY: self._sway.follow(posture.pose, time)})
        points = self.curves(limited(yaw, 44), limited(pitch, 27), weights).reshape(-1, 2).view(complex)[:, 0]
        points = (points - self._neck) * np.exp(
            1j * math.radians(limited(roll, 35)) * self._turns
        ) + self._neck

        points, scale = place_on_canvas(points, self._box, canvas, posture.pose)
        shapes = self._shapes.copy()
        shapes["width"] *= scale
        for kind, fading in zip(
            ("fill", "stroke"), np.einsum("k,ksp->ps", weights, self._fadings), strict=True
        ):
            shapes[kind][:, 3] = np.clip(shapes[kind][:, 3] + fading, 0, 1)
            if only is not None:
                shapes[kind][:, 3] *= [name in only for name in self.shape_names]
        if self._rasteriser is None or self._rasteriser.size != canvas.shape[:2]:
            self._rasteriser = Rasteriser(len(canvas), canvas.shape[1], shapes["mask"].max())
        self._rasteriser.paint(canvas, points.view(float).reshape(-1, 4, 2), shapes)


def view_weights(yaw: float, pitch: float) -> np.ndarray:
    """a: (5,), in the order of the views. They sum to 1.

    Three views about one axis span 1, cos and sin of its angle. So they give exactly both the turned image
    of a rigid point and an outline that keeps its place, as the edge of a ball does.
    """
    sides = []
    for angle, drawn in ((math.radians(yaw), math.radians(_TURN)), (math.radians(pitch), math.radians(_NOD))):
        even, odd = (1 - math.cos(angle)) / (1 - math.cos(drawn)), math.sin(angle) / math.sin(drawn)
        sides += [(even + odd) / 2, (even - odd) / 2]
    return np.array([1 - sum(sides), *sides])


def _views_of(part: Part, centre: tuple[float, ...]) -> np.ndarray:
    """(views, curves, 4, 2): the basis views that follow from a shape's depth."""
    offsets = part.curves - centre
    angles = np.radians(list(_VIEWS.values()))[:, None, None] * part.turn
    if len(part.depth) == 1:
        return part.curves - part.depth[0] * np.sin(angles)
    depth = part.depth[0] - np.sum(offsets**2 / part.depth[1:], axis=-1, keepdims=True) / 2
    return offsets * np.cos(angles) - depth * np.sin(angles) + centre


def _channels(layer: str) -> list[str]:
    return [name.strip() for name in layer.split("+")]


def _shape_table(parts: dict[str, Part]) -> np.ndarray:
    clips = sorted({part.clip for part in parts.values() if part.clip})
    planes: dict[str | None, int] = {name: plane for plane, name in enumerate(clips, 1)}
    stops = np.cumsum([len(part.curves) for part in parts.values()])
    rows = [
        (
            stop - len(x.curves),
            stop,
            x.fill,
            x.stroke,
            x.width,
            x.taper,
            planes.get(x.clip, 0),
            planes.get(name, 0),
        )
        for stop, (name, x) in zip(stops, parts.items(), strict=True)
    ]
    return np.array(rows, SHAPE)


def _find_problem(drawing: LayeredDrawing) -> str | None:
    rest = drawing.layers["rest"]
    if not rest:
        return 'the layer "rest" is empty'
    for count, most, what in (
        (sum(len(part.curves) for part in rest.values()), MAX_CURVES, "curves"),
        (len(drawing.layers), MAX_LAYERS, "layers"),
        (len({part.clip for part in rest.values() if part.clip}), MAX_CLIPS, "clips"),
    ):
        if count > most:
            return f"it is over the limit of {most} {what}"
    behind: set[str | None] = {None}
    for name, part in rest.items():
        if part.clip not in behind:
            return f'"{name}" is clipped by "{part.clip}", which must lie behind it in the layer "rest"'
        behind.add(name)
    for layer, parts in drawing.layers.items():
        if layer not in _VIEWS and not {_SWAY, _LIPS_APART, *BLEND_SHAPES}.issuperset(_channels(layer)):
            return f'the layer "{layer}" is named after neither a view nor a channel'
        for name, part in parts.items():
            if name not in rest:
                return f'"{name}" of the layer "{layer}" is not in the layer "rest"'
            if len(part.curves) != len(rest[name].curves):
                counts = f"{len(part.curves)} segments, but {len(rest[name].curves)} at rest"
                return f'"{name}" of the layer "{layer}" has {counts}'
    return None
