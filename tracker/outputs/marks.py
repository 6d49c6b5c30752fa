"""The mesh and head axes drawn over a frame, and the expression bars' values."""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.face.template import MESH_POINTS, load_face
from tracker.support.compiled import kernel
from tracker.tracking.result import Result

Colour = tuple[int, int, int]  # RGB

BACKGROUND, SURFACE, TRACK = (16, 19, 26), (27, 32, 43), (48, 56, 72)
TEXT, MUTED = (233, 237, 244), (156, 167, 186)
ACCENT, WARNING = (72, 219, 196), (255, 190, 92)
# Each angle has the colour of the axis that it turns about.
ANGLE_COLOURS = {"yaw": (126, 226, 122), "pitch": (255, 128, 124), "roll": (112, 180, 255)}

_MESH_COLOUR, _MESH_OPACITY = (170, 255, 240), 0.36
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
# For the overlay video, which has room for more.
_FURTHER_BARS = {
    "Squint": "eyeSquint",
    "Upper lip up": "mouthUpperUp",
    "Lower lip down": "mouthLowerDown",
    "Lips pressed": "mouthPress",
    "Funnel": "mouthFunnel",
}
_HAND_BARS = {"Pinch": "pinch", "Grab": "grab", "Two fingers": "twoFingers"}


class Bar(NamedTuple):
    """A bar that grows both ways from its middle, to the user's left and right. Each is from 0 to 1."""

    label: str
    left: float
    right: float


def bars(channels: Mapping[str, float | None], *, further: bool = False) -> list[Bar]:
    values = {name: value or 0.0 for name, value in channels.items()}
    if "eyeLookInLeft" in values:
        values["gazeLeft"] = (values["eyeLookOutLeft"] + values["eyeLookInRight"]) / 2
        values["gazeRight"] = (values["eyeLookInLeft"] + values["eyeLookOutRight"]) / 2
    return [
        Bar(label, *(values.get(name + side, values.get(name, 0.0)) for side in ("Left", "Right")))
        for label, name in (FACE_BARS | (_FURTHER_BARS if further else {}) | _HAND_BARS).items()
        if name in values or f"{name}Left" in values
    ]


def marked(image: np.ndarray, result: Result, size: tuple[int, int], *, marks: bool = True) -> np.ndarray:
    """A BGR copy of the frame, scaled to `size` (width, height), with the tracking drawn on it."""
    scale = np.array(size) / image.shape[1::-1]
    picture = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale[0] < 0.5 else cv2.INTER_LINEAR)
    for each in result.everyone if marks else ():
        _mark(picture, each, scale)
    return picture


def _mark(picture: np.ndarray, result: Result, scale: np.ndarray) -> None:
    if result.pose is None or (landmarks := result.landmarks) is None:
        return
    points = (landmarks + 0.5) * scale - 0.5
    weight = 1 + int(np.ptp(points, axis=0).max() > 260)
    if len(points) >= MESH_POINTS:
        _draw_mesh(picture, np.ascontiguousarray(points, np.float64), *_mesh())
        lines, anchor = list(load_face().spec["outlines"].values()), _NOSE_TIP
    else:
        lines, anchor, weight = _FINGERS, _MID_PALM, weight + 1
    fixed = _fixed(points)
    cv2.polylines(picture, [fixed[line] for line in lines], False, ACCENT[::-1], 1, cv2.LINE_AA, _SHIFT)
    if result.lens is not None:
        position, rotation = result.pose.position, result.pose.rotation
        # To the user's left, up and forward: the axes of pitch, yaw and roll.
        tips = position + _AXIS_CM * rotation.T * np.array([[1], [-1], [-1.5]])
        arms = (result.lens.project(tips) - result.lens.project(position)) * scale
        start = fixed[anchor].tolist()
        for arm, name in zip(arms, ("pitch", "yaw", "roll"), strict=True):
            end, colour = _fixed(points[anchor] + arm).tolist(), ANGLE_COLOURS[name][::-1]
            cv2.line(picture, start, end, colour, weight + 1, cv2.LINE_AA, _SHIFT)
            cv2.circle(picture, end, (weight + 2) << _SHIFT, colour, -1, cv2.LINE_AA, _SHIFT)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.round(np.clip(points, -1e5, 1e5) * (1 << _SHIFT)).astype(np.int32)


@kernel
def _draw_mesh(
    picture: np.ndarray, points: np.ndarray, triangles: np.ndarray, edges: np.ndarray, edges_of: np.ndarray
) -> None:
    """Faint edges, of the triangles that face the camera, by Wu's method.

    OpenCV's smooth lines take several times as long.
    """
    shown = np.zeros(len(edges), np.bool_)
    for index in range(len(triangles)):
        a, b, c = points[triangles[index, 0]], points[triangles[index, 1]], points[triangles[index, 2]]
        if (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]):
            for side in range(3):
                shown[edges_of[index, side]] = True
    for index in range(len(edges)):
        a, b = points[edges[index, 0]], points[edges[index, 1]]
        long = 0 if abs(b[0] - a[0]) >= abs(b[1] - a[1]) else 1  # the axis to step along
        if not shown[index] or a[long] == b[long]:
            continue
        slope = (b[1 - long] - a[1 - long]) / (b[long] - a[long])
        first, last = math.ceil(min(a[long], b[long])), math.ceil(max(a[long], b[long]))
        for along in range(max(first, 0), min(last, picture.shape[1 - long])):
            exact = a[1 - long] + slope * (along - a[long])
            below = math.floor(exact)
            for across in range(max(below, 0), min(below + 2, picture.shape[long])):
                share = _MESH_OPACITY * (1 - abs(across - exact))
                x, y = (across, along) if long else (along, across)
                for channel in range(3):
                    level = picture[y, x, channel]
                    picture[y, x, channel] = int(level + share * (_MESH_COLOUR[2 - channel] - float(level)))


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
