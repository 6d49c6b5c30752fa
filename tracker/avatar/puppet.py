"""One picture of a face, turned in true perspective and animated over a mesh."""

from collections.abc import Mapping
from typing import Literal

import cv2
import numpy as np

from tracker.avatar import bust, features
from tracker.avatar.cutout import Cutout
from tracker.avatar.posture import gaze
from tracker.avatar.texturing import edge_neighbours, pack, paint
from tracker.face.channels import signatures
from tracker.face.measures import face_measures
from tracker.face.template import MESH_POINTS, load_face
from tracker.geometry.lens import Lens
from tracker.outputs.centring import NECK
from tracker.tracking.result import Pose

# The flows of models/face that each channel drives.
_FLOWS: dict[str, dict[str, float]] = {
    "jawOpen": {"jaw_open": 0.8},
    "jawLeft": {"jaw_sideways": 1},
    "jawRight": {"jaw_sideways": -1},
    "mouthLeft": {"mouth_sideways": 1},
    "mouthRight": {"mouth_sideways": -1},
    "mouthPucker": {"pucker": 1},
    "browInnerUp": {"brow_inner_up": 1.2},
    "mouthSmileLeft": {"smile_left": 1, "upper_lip_up": 0.15, "lower_lip_down": 0.15},
    "mouthSmileRight": {"smile_right": 1, "upper_lip_up": 0.15, "lower_lip_down": 0.15},
    "mouthFrownLeft": {"frown": 0.5},
    "mouthFrownRight": {"frown": 0.5},
    "browOuterUpLeft": {"brow_outer_up_left": 1.3},
    "browOuterUpRight": {"brow_outer_up_right": 1.3},
    "browDownLeft": {"brow_down_left": 1},
    "browDownRight": {"brow_down_right": 1},
}
_IRIS = {"Right": 468, "Left": 473}
_UNDER_EYE = {"Right": [230, 229, 231, 223, 222], "Left": [450, 449, 451, 443, 442]}
_GAZE_TRAVEL = np.array([0.55, 0.35])  # cm that an iris moves at a full look
_BODY, _INSIDE, _TEETH, _HEAD = range(4)
_SET_BACK = np.array([1e6, 2.7, 2.5, 0])  # cm by which each of those counts as further, so is painted sooner
_GUTTER = 16  # pixels between the atlas's images, so that they stay apart as it shrinks


class Puppet:
    """A textured mesh of one person, which can be turned and given an expression.

    `shape` (468, 3) is the face at rest, in cm about the point whose place a `Pose` gives.
    """

    def __init__(self, cutout: Cutout) -> None:
        face = load_face()
        self.cutout, self.shape = cutout, cutout.shape[:MESH_POINTS]
        flows = dict(zip(face.flow_names, face.flows[:, :MESH_POINTS], strict=True))
        self._flows = {
            channel: np.sum([share * flows[name] for name, share in mix.items()], axis=0)
            for channel, mix in _FLOWS.items()
        }
        # Any other channel moves the face by the modes that make its measures.
        table = signatures()
        made = np.tensordot((face_measures().to_modes @ table.matrix).T, face.modes[:, :MESH_POINTS], 1)
        self._flows = dict(zip(table.names, made, strict=True)) | self._flows
        parting = flows["upper_lip_up"] + flows["lower_lip_down"]
        self._parting = parting / _lip_gap(parting)
        self._images: list[np.ndarray] = []
        self._parts: list[tuple[np.ndarray, np.ndarray, int]] = []
        self._tops = {"face": _GUTTER}  # where in the atlas the images that may be repainted begin
        self._add_bust()
        self._eyes = {side: self._add_eye(side) for side in _IRIS}
        lips = [face.spec["outlines"][name] for name in ("upper_lip", "lower_lip")]
        gap = mouth_triangles()
        tiles = features.mouth(cutout, lips[0] + lips[1][::-1])
        self._throat = self._add(gap, np.zeros((len(gap), 3, 2)), tiles[0], _INSIDE)
        self._tops["teeth"] = sum(map(len, self._images)) + _GUTTER
        self._teeth = self._add(gap, np.zeros((len(gap), 3, 2)), tiles[1], _TEETH)

        self._triangles = np.vstack([triangles for triangles, _, _ in self._parts])
        self._uv = np.vstack([uv for _, uv, _ in self._parts])
        self._layers = np.concatenate([np.full(len(uv), layer) for _, uv, layer in self._parts])
        self._neighbours = np.full(self._triangles.shape, -1)
        lids = [lid for _, lid in self._eyes.values()]
        skin = np.setdiff1d(np.flatnonzero(self._layers == _HEAD), np.concatenate(lids))
        for joined in (skin, *lids, *(np.flatnonzero(self._layers == layer) for layer in range(_HEAD))):
            self._neighbours[joined] = np.append(joined, -1)[edge_neighbours(self._triangles[joined])]
        width = max(image.shape[1] for image in self._images)
        self.atlas = np.vstack([np.pad(x, ((0, 0), (0, width - x.shape[1]), (0, 0))) for x in self._images])
        self._shrunk = {0: self.atlas}

    def image(self, name: Literal["face", "teeth"]) -> np.ndarray:
        """A BGRA copy of the cutout's picture, or of the tile of upper teeth."""
        height, width = self.cutout.matte.shape if name == "face" else (features.TILE_SIDE,) * 2
        return self.atlas[self._tops[name] :][:height, :width].copy()

    def repaint(self, name: Literal["face", "teeth"], patch: np.ndarray, left: int = 0, top: int = 0) -> None:
        """Put a BGRA patch into one of those images."""
        corner = np.array([left, self._tops[name] + top])
        for atlas in self._shrunk.values():
            zoom = np.divide(atlas.shape[1::-1], self.atlas.shape[1::-1])
            (x, y), (width, height) = np.round([corner * zoom, patch.shape[1::-1] * zoom]).astype(int)
            shrunk = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
            atlas[y : y + height, x : x + width] = shrunk

    def express(self, channels: Mapping[str, float | None]) -> np.ndarray:
        """The face (468, 3) with this expression. Channels that are absent are at rest."""
        shape = self.shape.copy()
        for name, flow in self._flows.items():
            if value := channels.get(name):
                shape += value * flow
        return self.move_lids(shape, channels)

    def part_lips(self, shape: np.ndarray, gap: float) -> np.ndarray:
        """The face (468, 3) with its lips `gap` cm further apart than at rest."""
        return shape + (gap - _lip_gap(shape - self.shape)) * self._parting

    def move_lids(self, shape: np.ndarray, channels: Mapping[str, float | None]) -> np.ndarray:
        for side in _IRIS:
            upper, lower = _lids(side)
            blink, wide, squint = (
                channels.get(f"eye{name}{side}") or 0.0 for name in ("Blink", "Wide", "Squint")
            )
            narrowing = squint * (1 - blink)
            gap = shape[lower] - shape[upper]
            shape[upper] += (0.85 * blink + 0.1 * narrowing - 0.25 * wide * (1 - blink)) * gap
            shape[lower] -= (0.15 * blink + 0.3 * narrowing) * gap
        return shape

    def draw(
        self,
        canvas: np.ndarray,
        lens: Lens,
        pose: Pose,
        channels: Mapping[str, float | None],
        shape: np.ndarray | None = None,
        teeth_back: float = 0.0,
    ) -> None:
        """Paint the person on a canvas. A `shape` (468, 3) takes the place of the channels' own.

        Each row of teeth is drawn `teeth_back` cm further from the middle of the mouth.
        """
        shape = self.express(channels) if shape is None else shape
        rotation, position = pose.rotation, pose.position
        around = self._around + self._follow[:, None] * (shape - self.shape)[self._leaders]
        head = np.vstack([shape, around, self._body]) @ rotation.T + position
        lean = Pose(0.15 * pose.yaw, 0.1 * pose.pitch, 0.15 * pose.roll, 0, 0, 0).rotation
        body = (self._body - NECK) @ lean.T + rotation @ NECK + position
        head[-len(body) :] += self._on_shoulders[:, None] * (body - head[-len(body) :])

        uv, opacity = self._uv.copy(), np.ones(len(self._uv))
        for side, (ball, lid) in self._eyes.items():
            centre = self.cutout.shape[_IRIS[side], :2] + _GAZE_TRAVEL * gaze(channels, side)
            uv[ball] += features.to_tile(shape[self._triangles[ball], :2] - centre)
            opacity[lid] = min(1.0, 2.5 * (channels.get(f"eyeBlink{side}") or 0.0))
        gap, back = shape[self._triangles[self._teeth]], np.array([0, teeth_back, 0])
        uv[self._teeth] += features.to_tile(gap + back - self.shape[13])
        uv[self._throat] += features.to_tile(gap - back - (self.shape[14] + shape[152] - self.shape[152]))

        distance = np.linalg.norm(head, axis=1)[self._triangles].mean(axis=1)
        order = np.argsort(-distance - _SET_BACK[self._layers], kind="stable")
        depths = np.where(head[:, 2] > 1, head[:, 2], 0)  # Nothing within a cm of the lens is drawn.
        head[:, 2] = np.maximum(head[:, 2], 1)
        atlas = self._atlas_for(lens.focal / max(pose.z, 1))
        uv = (uv + 0.5) * np.divide(atlas.shape[1::-1], self.atlas.shape[1::-1]) - 0.5
        pixels = lens.project(head)
        paint(canvas, pixels, depths, self._triangles, self._neighbours, order, uv, opacity, pack(atlas))

    def _atlas_for(self, scale: float) -> np.ndarray:
        """The atlas, shrunk by half octaves until sampling it at `scale` pixels to the cm cannot alias."""
        level = int(np.clip(2 * np.log2(self.cutout.scale / scale), 0, 7))
        if level not in self._shrunk:
            factor = 0.5 ** (level / 2)
            self._shrunk[level] = cv2.resize(self.atlas, None, None, factor, factor, cv2.INTER_AREA)
        return self._shrunk[level]

    def _add(self, triangles: np.ndarray, uv: np.ndarray, image: np.ndarray, layer: int) -> np.ndarray:
        """Take in triangles with their corners' places (T, 3, 2) in an image. Returns their numbers."""
        first, top = sum(len(part[0]) for part in self._parts), sum(map(len, self._images))
        self._images.append(np.pad(image, ((_GUTTER, _GUTTER), (0, _GUTTER), (0, 0)), mode="edge"))
        self._parts.append((triangles, uv + np.array([0, top + _GUTTER]), layer))
        return first + np.arange(len(triangles))

    def _add_bust(self) -> None:
        front, back = bust.head_sheets(self.cutout)
        body = bust.body_sheet(self.cutout, front.uv[-1])
        rim = bust.rim_points()
        rings = np.concatenate([front.points, back.points[1:]])
        numbers = MESH_POINTS + np.arange(rings[..., 0].size).reshape(rings.shape[:2])
        numbers[:, -1] = numbers[:, 0]
        self._around, self._leaders = rings.reshape(-1, 3), np.tile(rim, len(rings))
        self._follow = np.repeat(np.clip(1 - np.arange(len(rings)) / 8, 0, 1), len(rim))

        count = len(front.points)
        triangles = np.vstack([bust.face_triangles(), bust.strip(np.vstack([rim, numbers[:count]])[::-1])])
        uv = np.vstack([self.cutout.points[:MESH_POINTS], *front.uv])
        self._add(triangles, uv[triangles], front.image, _HEAD)
        behind = numbers[count - 1 :]
        grid = bust.strip(np.arange(behind.size).reshape(behind.shape)[::-1])
        self._add(behind.ravel()[grid], back.uv.reshape(-1, 2)[grid], back.image, _HEAD)

        self._body = body.points.reshape(-1, 3)
        x, y = np.abs(self._body[:, 0]), self._body[:, 1] - self.shape[152, 1]
        self._on_shoulders = np.clip((y + 6) / 10 + np.maximum(x - 6, 0) / 8 * (y > -4), 0, 1)
        grid = bust.strip(np.arange(len(self._body)).reshape(body.points.shape[:2]))
        grid = grid[[bust.shows(body.image, corners) for corners in body.uv.reshape(-1, 2)[grid]]]
        self._add(grid + MESH_POINTS + len(self._around), body.uv.reshape(-1, 2)[grid], body.image, _BODY)

    def _add_eye(self, side: str) -> tuple[np.ndarray, np.ndarray]:
        upper, lower = _lids(side)
        opening = bust.strip(np.array([upper, lower])[:, :: 1 if side == "Right" else -1])
        tile = features.eyeball(self.cutout, upper + lower[::-1], _IRIS[side])
        ball = self._add(opening, np.zeros((len(opening), 3, 2)), tile, _INSIDE)
        lid = bust.face_triangles()[np.isin(bust.face_triangles(), upper[1:-1]).any(axis=1)]
        across = np.interp(self.shape[lid, 0], np.sort(self.shape[[upper[0], upper[-1]], 0]), [0, 1])
        uv = np.dstack([across, np.isin(lid, upper)]) * (features.TILE_SIDE - 1)
        return ball, self._add(lid, uv, features.eyelid(self.cutout, _UNDER_EYE[side]), _HEAD)


def mouth_triangles() -> np.ndarray:
    """Those between the lips."""
    return bust.strip(np.array([load_face().spec["outlines"][name] for name in ("upper_lip", "lower_lip")]))


def _lip_gap(shape: np.ndarray) -> float:
    return float(shape[14, 1] - shape[13, 1])


def _lids(side: str) -> tuple[list[int], list[int]]:
    outlines = load_face().spec["outlines"]
    return outlines[f"{side.lower()}_upper_lid"], outlines[f"{side.lower()}_lower_lid"]
