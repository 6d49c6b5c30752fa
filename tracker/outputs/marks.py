"""The mesh and head axes drawn over a frame, and the expression bars' values."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.face.template import MESH_POINTS, load_face
from tracker.tracking.result import Result

Colour = tuple[int, int, int]  # RGB

BACKGROUND, SURFACE, TRACK = (16, 19, 26), (27, 32, 43), (48, 56, 72)
TEXT, MUTED = (233, 237, 244), (156, 167, 186)
ACCENT, WARNING = (72, 219, 196), (255, 190, 92)
# Each angle has the colour of the axis that it turns about.
ANGLE_COLOURS = {"yaw": (126, 226, 122), "pitch": (255, 128, 124), "roll": (112, 180, 255)}

_MESH_COLOUR = (170, 255, 240)
_AXIS_CM = 6.0
_SHIFT = 4  # OpenCV takes fixed-point pixels with this many bits of fraction
_NOSE_TIP, _MID_PALM = 4, 9
_FINGERS = [[0, *range(first, first + 4)] for first in (1, 5, 9, 13, 17)] + [[5, 9, 13, 17]]
FACE_BARS = {
    "Blink": "eyeBlink",
    "Eyes wide": "eyeWide",
    "Gaze": "gaze",
    "Inner brows": "browInnerUp",
    "Outer brows": "browOuterUp",
    "Brows down": "browDown",
    "Smile": "mouthSmile",
    "Frown": "mouthFrown",
    "Pucker": "mouthPucker",
    "Jaw open": "jawOpen",
    "Mouth aside": "mouth",
}
_HAND_BARS = {"Pinch": "pinch", "Grab": "grab", "Two fingers": "twoFingers"}


class Bar(NamedTuple):
    """A bar that grows both ways from its middle, to the user's left and right. Each is from 0 to 1."""

    label: str
    left: float
    right: float


def bars(channels: Mapping[str, float | None]) -> list[Bar]:
    values = {name: value or 0.0 for name, value in channels.items()}
    if "eyeLookInLeft" in values:
        values["gazeLeft"] = (values["eyeLookOutLeft"] + values["eyeLookInRight"]) / 2
        values["gazeRight"] = (values["eyeLookInLeft"] + values["eyeLookOutRight"]) / 2
    return [
        Bar(label, *(values.get(name + side, values.get(name, 0.0)) for side in ("Left", "Right")))
        for label, name in (FACE_BARS | _HAND_BARS).items()
        if name in values or f"{name}Left" in values
    ]


def marked(image: np.ndarray, result: Result, size: tuple[int, int], *, marks: bool = True) -> np.ndarray:
    """A BGR copy of the frame, scaled to `size` (width, height), with the tracking drawn on it."""
    scale = np.array(size) / image.shape[1::-1]
    picture = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale[0] < 0.5 else cv2.INTER_LINEAR)
    if not marks or result.pose is None or (landmarks := result.landmarks) is None:
        return picture
    points = (landmarks + 0.5) * scale - 0.5
    weight = 1 + int(np.ptp(points, axis=0).max() > 260)
    if len(points) >= MESH_POINTS:
        _draw_mesh(picture, points)
        lines, anchor = list(load_face().spec["outlines"].values()), _NOSE_TIP
    else:
        lines, anchor, weight = _FINGERS, _MID_PALM, weight + 1
    cv2.polylines(
        picture, [_fixed(points[line]) for line in lines], False, ACCENT[::-1], 1, cv2.LINE_AA, _SHIFT
    )
    if result.lens is not None:
        position, rotation = result.pose.position, result.pose.rotation
        # To the user's left, up and forward: the axes of pitch, yaw and roll.
        tips = position + _AXIS_CM * rotation.T * np.array([[1], [-1], [-1.5]])
        arms = (result.lens.project(tips) - result.lens.project(position)) * scale
        start = _fixed(points[anchor]).tolist()
        for arm, name in zip(arms, ("pitch", "yaw", "roll"), strict=True):
            end, colour = _fixed(points[anchor] + arm).tolist(), ANGLE_COLOURS[name][::-1]
            cv2.line(picture, start, end, colour, weight + 1, cv2.LINE_AA, _SHIFT)
            cv2.circle(picture, end, (weight + 2) << _SHIFT, colour, -1, cv2.LINE_AA, _SHIFT)
    return picture


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.round(np.clip(points, -1e5, 1e5) * (1 << _SHIFT)).astype(np.int32)


def _draw_mesh(picture: np.ndarray, points: np.ndarray) -> None:
    """Faint edges, of the triangles that face the camera."""
    triangles, edges, edges_of = _mesh()
    left, top = np.maximum(points.min(axis=0).astype(int) - 1, 0)
    right, bottom = np.maximum(points.max(axis=0).astype(int) + 2, 0)
    patch = picture[top:bottom, left:right]
    if patch.size:
        shown = np.zeros(len(edges), bool)
        shown[edges_of[_areas(points, triangles) > 0]] = True
        layer = patch.copy()
        segments = _fixed(points - (left, top))[edges[shown]]
        cv2.polylines(layer, list(segments), False, _MESH_COLOUR[::-1], 1, cv2.LINE_AA, _SHIFT)
        patch[:] = cv2.addWeighted(patch, 0.68, layer, 0.32, 0)


def _areas(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    first, second, third = points[triangles.T]
    (ax, ay), (bx, by) = (second - first).T, (third - first).T
    return ax * by - ay * bx


@cache
def _mesh() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Triangles (T, 3) outside the eyes and mouth, their edges (E, 2), and each one's edge numbers (T, 3)."""
    face = load_face()
    outlines = face.spec["outlines"]
    keep = (face.triangles < MESH_POINTS).all(axis=1)
    for hole in ("{}_lip", "right_{}_lid", "left_{}_lid"):
        rim = outlines[hole.format("upper")] + outlines[hole.format("lower")]
        keep &= ~np.isin(face.triangles, rim).all(axis=1)
    triangles = face.triangles[keep]
    sides = np.sort(triangles[:, [[0, 1], [1, 2], [2, 0]]], axis=2).reshape(-1, 2)
    edges, edges_of = np.unique(sides, axis=0, return_inverse=True)
    return triangles, edges, edges_of.reshape(-1, 3)
