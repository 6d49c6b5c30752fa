"""The mesh and head axes drawn over a frame, and the expression bars' values."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.face.template import MESH_POINTS, load_face
from tracker.support.compiled import inline_kernel, kernel
from tracker.tracking.result import Result

Colour = tuple[int, int, int]  # RGB

BACKGROUND, SURFACE, TRACK = (16, 19, 26), (27, 32, 43), (48, 56, 72)
TEXT, MUTED = (233, 237, 244), (156, 167, 186)
ACCENT, WARNING = (72, 219, 196), (255, 190, 92)
# Each angle has the colour of the axis that it turns about.
ANGLE_COLOURS = {"yaw": (126, 226, 122), "pitch": (255, 128, 124), "roll": (112, 180, 255)}

_MESH_COLOUR, _MESH_OPACITY = (170, 255, 240), 92  # of 256
# In cm: the head's origin, and tips to the user's left, up and forward on the axes of pitch, yaw and roll.
_AXES = np.array([[0.0, 0, 0], [6, 0, 0], [0, -6, 0], [0, 0, -9]])
_SHIFT = 4  # OpenCV takes fixed-point pixels with this many bits of fraction
_NOSE_TIP, _MID_PALM = 4, 9
_FINGERS = [np.r_[0, first : first + 4] for first in (1, 5, 9, 13, 17)] + [np.array([5, 9, 13, 17])]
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
    sides = _sides(tuple(values), further)
    return [Bar(label, values[left], values.get(right, 0.0)) for label, left, right in sides]


@cache
def _sides(channels: tuple[str, ...], further: bool) -> list[tuple[str, str, str]]:
    """Each bar's label, and its channels to the left and right."""
    return [
        (label, name, name) if name in channels else (label, f"{name}Left", f"{name}Right")
        for label, name in (FACE_BARS | (_FURTHER_BARS if further else {}) | _HAND_BARS).items()
        if name in channels or f"{name}Left" in channels
    ]


def marked(image: np.ndarray, result: Result, size: tuple[int, int], *, marks: bool = True) -> np.ndarray:
    """A BGR copy of the frame, scaled to `size` (width, height), with the tracking drawn on it."""
    picture = np.empty((size[1], size[0], 3), np.uint8)
    draw_marked(picture, image, result.everyone if marks else (), size[0])
    return picture


def draw_marked(canvas: np.ndarray, image: np.ndarray, results: Iterable[Result], width: int) -> None:
    """The same, in the first `width` columns of a contiguous `canvas`. Marks may spill into the rest."""
    size, scale = (width, len(canvas)), np.array([width / image.shape[1], len(canvas) / len(image)])
    cv2.resize(image, size, canvas[:, :width], 0, 0, cv2.INTER_AREA if scale[0] < 0.5 else cv2.INTER_LINEAR)
    for result in results:
        _mark(canvas, result, scale)


def _mark(picture: np.ndarray, result: Result, scale: np.ndarray) -> None:
    if result.pose is None or (landmarks := result.landmarks) is None:
        return
    points = (landmarks + 0.5) * scale - 0.5
    fixed = _fixed(points)
    weight = 1 + int(max(cv2.boundingRect(fixed)[2:]) > 260 << _SHIFT)
    if len(points) >= MESH_POINTS:
        _draw_mesh(picture, np.ascontiguousarray(points, np.float64), *_mesh())
        lines, anchor = _outlines(), _NOSE_TIP
    else:
        lines, anchor, weight = _FINGERS, _MID_PALM, weight + 1
    cv2.polylines(
        picture, [fixed.take(line, 0) for line in lines], False, ACCENT[::-1], 1, cv2.LINE_AA, _SHIFT
    )
    if result.lens is not None:
        pixels = result.lens.project(result.pose.position + _AXES.dot(result.pose.rotation.T))
        start, *ends = _fixed(points[anchor] + (pixels - pixels[0]) * scale).tolist()
        for end, name in zip(ends, ("pitch", "yaw", "roll"), strict=True):
            colour = ANGLE_COLOURS[name][::-1]
            cv2.line(picture, start, end, colour, weight + 1, cv2.LINE_AA, _SHIFT)
            cv2.circle(picture, end, (weight + 2) << _SHIFT, colour, -1, cv2.LINE_AA, _SHIFT)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(np.minimum(np.maximum(points, -1e5), 1e5) * (1 << _SHIFT)).astype(np.int32)


@kernel
def _draw_mesh(
    picture: np.ndarray, points: np.ndarray, triangles: np.ndarray, edges: np.ndarray, edges_of: np.ndarray
) -> None:
    """Faint edges, of the triangles that face the camera, by Wu's method.

    OpenCV's smooth lines take several times as long.
    """
    shown = np.zeros(len(edges), np.bool_)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        x, y = points[a, 0], points[a, 1]
        if (points[b, 0] - x) * (points[c, 1] - y) > (points[b, 1] - y) * (points[c, 0] - x):
            for side in range(3):
                shown[edges_of[index, side]] = True
    levels, sides, strides = picture.reshape(-1), picture.shape[1::-1], (3, 3 * picture.shape[1])
    for index in range(len(edges)):  # each is stepped along its long axis
        a, b = edges[index, 0], edges[index, 1]
        long = 0 if abs(points[b, 0] - points[a, 0]) >= abs(points[b, 1] - points[a, 1]) else 1
        start, end, short = points[a, long], points[b, long], 1 - long
        if not shown[index] or start == end:
            continue
        slope = (points[b, short] - points[a, short]) / (end - start)
        offset, step, aside, room = (
            points[a, short] - slope * start,
            strides[long],
            strides[short],
            sides[short],
        )
        for along in range(max(math.ceil(min(start, end)), 0), min(math.ceil(max(start, end)), sides[long])):
            exact = offset + slope * along
            if 0 <= exact < room - 1:
                at, share = along * step + int(exact) * aside, int(_MESH_OPACITY * (exact - int(exact)))
                _tint(levels, at, _MESH_OPACITY - share)
                _tint(levels, at + aside, share)


@inline_kernel
def _tint(levels: np.ndarray, at: int, share: int) -> None:
    for channel in range(3):
        place = np.uint64(at + channel)
        levels[place] += (share * (_MESH_COLOUR[2 - channel] - np.int64(levels[place]))) >> 8


@cache
def _outlines() -> list[np.ndarray]:
    return [np.array(line) for line in load_face().spec["outlines"].values()]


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
