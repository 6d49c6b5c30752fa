"""The surfaces of a portrait: the face's mesh, a closed head around it, and the shoulders behind."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from tracker.avatar.cutout import Cutout, carry_on, over, polygon_mask
from tracker.face.template import load_face
from tracker.teacher.network import mesh_layout

_SPOKES_A_POINT = 3  # the head's outline has this many corners for each on the face's
_BACK_POLE = np.array([0.0, -1.5, 15.5])
_NECK_RADIUS = 5.2


@dataclass(frozen=True)
class Sheet:
    """A grid of points (rows, columns, 3) in the head's axes, and their pixels in an image."""

    points: np.ndarray
    uv: np.ndarray
    image: np.ndarray  # BGRA


def strip(rows: np.ndarray) -> np.ndarray:
    """Triangles over a grid of point numbers, clockwise if its rows run rightward and follow downward."""
    a, b, c, d = rows[:-1, :-1], rows[:-1, 1:], rows[1:, 1:], rows[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


@cache
def face_triangles() -> np.ndarray:
    """MediaPipe's triangles, clockwise from the front. They leave holes for the eyes and the mouth."""
    linked = np.zeros((468, 468), bool)
    linked[tuple(np.array(mesh_layout()["edges"]).T)] = True
    linked |= linked.T
    pairs = np.argwhere(np.triu(linked))
    found = np.array([(a, b, c) for a, b in pairs for c in np.flatnonzero(linked[a] & linked[b]) if c > b])
    # Three linked points may also ring a fourth, and then each of their edges has a third triangle.
    sharing = (linked[found] & linked[np.roll(found, 1, axis=1)]).sum(axis=2)
    found = found[sharing.min(axis=1) < 3]
    corners = load_face().template[found]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = np.sum(normals * ((0, 2, 30) - corners[:, 0]), axis=1) > 0
    return np.where(inward[:, None], found, found[:, ::-1])


def opaque(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.clip(image, 0, 255).astype(np.uint8), cv2.COLOR_BGR2BGRA)


def shows(image: np.ndarray, corners: np.ndarray) -> bool:
    """Whether a BGRA image is anything but clear in the box around these pixels (n, 2)."""
    (left, top), (right, bottom) = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int) + 2
    return bool(image[top:bottom, left:right, 3].any())


def rim_points() -> np.ndarray:
    """For each spoke of the head, clockwise and the first again, the nearest point of the face."""
    oval = np.array(load_face().spec["outlines"]["oval"])
    return oval[np.round(np.arange((len(oval) - 1) * _SPOKES_A_POINT + 1) / _SPOKES_A_POINT).astype(int)]


def head_sheets(cutout: Cutout) -> tuple[Sheet, Sheet]:
    """Rings from the face's outline out to the silhouette, and on from there to the back of the head."""
    oval = load_face().spec["outlines"]["oval"]
    steps = np.arange(len(rim_points())) / _SPOKES_A_POINT
    rim = np.column_stack([np.interp(steps, range(len(oval)), axis) for axis in cutout.shape[oval].T])
    start = cutout.project(rim)
    outward = start - cutout.project(np.array([0.0, 2.0, 2.0]))
    outward *= cutout.scale / np.linalg.norm(outward, axis=1, keepdims=True)
    # Along the jaw the picture shows neck, not head: there the surface turns under and out of sight.
    jaw = np.clip((rim[:, 1] / cutout.shape[152, 1] - 0.52) / 0.22, 0, 1)
    probes = np.arange(0, 13, 0.05)
    along = start[:, None] + probes[:, None] * outward[:, None]
    on_person = map_coordinates(np.minimum(cutout.matte, cutout.seen), along.T[::-1], order=1).T > 127
    reach = np.minimum(on_person.cumprod(axis=1).sum(axis=1) * 0.05, np.interp(rim[:, 1], [-4, 0], [13, 3.2]))
    reach = _smooth_ring(np.maximum(reach, 0.3) * (1 - jaw), 1.1)

    turn = np.radians([14, 28, 44, 60, 75, 90])[:, None]
    spread = np.sin(turn)
    uv = start + (spread * (reach + 1.5 * jaw))[..., None] * outward
    sink = 0.25 * spread + 0.75 * (1 - np.cos(turn))
    depth = rim[:, 2] + sink * np.maximum(np.interp(rim[:, 1], [-4, 0, 9], [7, 5.2, 4]) - rim[:, 2], 0.7)
    front = cutout.lift(start + (spread * reach - 0.7 * sink * jaw)[..., None] * outward, depth)

    turn = np.radians([0, 5, 22, 45, 68, 90])[:, None, None]
    back = _BACK_POLE + (front[-1] - _BACK_POLE) * np.where([1, 1, 0], np.cos(turn), 1 - np.sin(turn))
    back[..., 1] -= np.sin(2 * turn[..., 0]) * 2.5 * jaw
    # Nobody photographed the back: it takes the colours of the silhouette, and then those of the hair.
    colours = np.stack(
        [map_coordinates(plane, uv.T[::-1], order=1).T for plane in cv2.split(cutout.image)], -1
    )
    hair = np.median(colours[1:4, rim[:, 1] < -1].reshape(-1, 3), axis=0)
    edge = colours[-1].astype(float)
    blurred = _smooth_ring(edge, 3)
    hair = hair + jaw[:, None] * (0.7 * blurred - hair)
    paint = np.stack([edge, 0.2 * blurred + 0.75 * hair, hair, hair, hair, hair])
    grid = np.dstack(np.meshgrid(np.arange(len(rim)), np.arange(len(paint)))).astype(float)
    return Sheet(front, uv, opaque(cutout.image)), Sheet(back, grid, opaque(paint))


def body_sheet(cutout: Cutout, silhouette: np.ndarray) -> Sheet:
    """All of the person outside the head's `silhouette` (n, 2): neck, shoulders and long hair."""
    scale, (height, width) = cutout.scale, cutout.matte.shape
    origin = np.array([cutout.project(np.array([0.0, 9.0, 5.0]))[0], cutout.points[152, 1]])
    columns = np.array([-26, -20, -15, -11, -8, -5.5, -3, 0, 3, 5.5, 8, 11, 15, 20, 26])
    rows = np.array([-15, -12, -9, -6, -4, -2, 0, 2, 4, 7, 11, 16, 20, 45])
    across, down = np.meshgrid(columns, rows)
    pixels = origin + scale * np.dstack([across, down])
    depth = cutout.position[2] + 7.5 - 4 * np.exp(-((across / np.interp(down, [2, 12], [5, 14])) ** 2))
    points = np.dstack([cutout.lens.rays(pixels) * depth[..., None], depth])
    # The shoulders keep the attitude that they have in the picture, however the head is held there.
    throat = np.array([0, cutout.shape[152, 1], 2])
    points += throat - (cutout.rotation @ throat + cutout.position) - (0, 0.6, 0)
    return Sheet(points, np.clip(pixels, 0, (width - 1, height - 1)), _body_image(cutout, silhouette, origin))


def _body_image(cutout: Cutout, silhouette: np.ndarray, chin: np.ndarray) -> np.ndarray:
    """The picture as BGRA without the head, and with a guess at what the head hides."""
    scale, (height, width) = cutout.scale, cutout.matte.shape
    y, x = (np.arange(height)[:, None] - chin[1]) / scale, (np.arange(width) - chin[0]) / scale
    oval = cutout.points[load_face().spec["outlines"]["oval"]]
    outside = (polygon_mask((height, width), silhouette) | polygon_mask((height, width), oval)) == 0
    clearance = cv2.distanceTransform(outside.astype(np.uint8), cv2.DIST_L2, 3) / scale
    # Hair that hangs beside the head goes on behind it. Wisps that merely edge it are left out.
    hair = carry_on(np.dstack([cutout.image, cutout.matte]), clearance > 0.8)
    hair = cv2.GaussianBlur(hair, (0, 0), 0.25 * scale).astype(float)
    hair[..., 3] = np.clip(4 * hair[..., 3] - 384, 0, 255)
    clear = np.clip((clearance - np.interp(y, [-4, -1], [0.8, 0.2])) / 0.2, 0, 1)
    image = over(hair, np.dstack([cutout.image, cutout.matte]), clear)
    downward = np.pad(np.maximum.accumulate(cutout.seen)[:, 1:-1], ((0, 0), (1, 1)))
    inset = cv2.distanceTransform(downward, cv2.DIST_L2, 3) / scale
    image[..., 3] *= np.clip((y + 15) / 2, 0, 1) * np.clip(inset / 1.2, 0, 1)

    # Each column of the neck takes the colour just below the head, and higher up that of the throat.
    lowest = np.minimum(height - 1 - (clearance < 0.4)[::-1].argmax(axis=0), height - 1)
    streaks = gaussian_filter1d(cutout.image[lowest, np.arange(width)].astype(float), 0.15 * scale, axis=0)
    throat = cutout.image[int(chin[1] + scale) : int(chin[1] + 2.5 * scale), np.abs(x) < 3.5]
    hidden = np.clip((lowest - np.arange(height)[:, None]) / (2.5 * scale), 0, 1)
    neck = opaque(over(streaks, 0.85 * np.median(throat, axis=(0, 1)), hidden))
    on_person = cutout.matte[lowest, np.arange(width)] / 255
    cover = np.clip((_NECK_RADIUS - np.abs(x)) * scale / 2, 0, 1) * on_person * (y > -9) * (1 - clear)
    return over(image, neck, cover).astype(np.uint8)


def _smooth_ring(values: np.ndarray, sigma: float) -> np.ndarray:
    """Blur along the first axis, whose last entry repeats its first."""
    smooth = gaussian_filter1d(values[:-1], sigma, axis=0, mode="wrap")
    return np.concatenate([smooth, smooth[:1]])
