"""A rendered hand of known pose and shape: rounded limbs melted together, with creases, grain and shading."""

from functools import cache

import cv2
import numpy as np
from scenes import column
from scipy.spatial.transform import Rotation

from tracker.demo import clip
from tracker.geometry.lens import Lens
from tracker.hand.template import load_hand
from tracker.tracking.result import Pose

SIZE = (480, 360)
LENS = Lens.from_fov(*SIZE, 60)
REST = Pose(0, 0, 0, 0, 8, 55)

OPEN = load_hand().template
_FINGERS = load_hand().spec["fingers"]
_CURL = (85, 100, 45)  # degrees at each joint, from the knuckle
_FOLDED_THUMB = [(2.6, -1.5, -1.0), (4.0, -4.4, -2.6), (3.2, -7.0, -4.6), (0.8, -7.8, -5.4)]
_PINCHING_THUMB = [(2.7, -1.5, -1.0), (4.6, -3.9, -2.6), (4.5, -7.0, -4.4), (3.3, -9.6, -5.8)]
_MELT = 0.25  # cm
_SKIN = np.array([135, 160, 215], np.float32)
_PALM_LINES = [
    [(-4.6, -6.3), (-2.0, -6.9), (0.0, -7.5), (1.2, -8.6)],
    [(3.6, -6.8), (1.0, -6.2), (-1.5, -5.2), (-3.2, -4.2)],
    [(3.6, -6.6), (1.4, -5.2), (0.3, -3.0), (0.3, -0.6)],
    [(-2.4, 0.2), (0.0, 0.0), (2.4, 0.3)],
    [(-2.3, 1.1), (0.0, 1.0), (2.3, 1.2)],
]


def _bent(thumb, **angles):
    shape = OPEN.copy()
    shape[_FINGERS["thumb"]] = thumb
    for name, degrees in angles.items():
        joints = _FINGERS[name]
        bones = Rotation.from_euler("x", np.cumsum(degrees)[:, None], degrees=True).apply(
            np.diff(OPEN[joints], axis=0)
        )
        bones[:, 0] = -0.05 * OPEN[joints[0], 0]  # bent fingers close up
        shape[joints[1:]] = OPEN[joints[0]] + np.cumsum(bones, axis=0)
    return shape


PINCH = _bent(_PINCHING_THUMB, index=(35, 50, 35))
FIST = _bent(_FOLDED_THUMB, index=_CURL, middle=_CURL, ring=_CURL, little=_CURL)
TWO_FINGERS = _bent(_FOLDED_THUMB, ring=_CURL, little=_CURL)


def landmarks(pose=REST, shape=OPEN, *, right=True):
    """The true (21, 2) pixels."""
    return LENS.project(_posed(shape, pose, right))


def render(pose=REST, shape=OPEN, *, right=True, background=None):
    """A BGR frame. Pass another frame as `background` for two hands."""
    frame = np.array(clip.backdrop(SIZE, "textured") if background is None else background)
    limbs = [
        (LENS.project(ends := _posed(np.array([a, b]), pose, right)), ends[:, 2], *rest)
        for a, b, *rest in _limbs(shape)
    ]
    scale = LENS.focal / pose.z
    cover, weight, depth, crease = np.zeros((4, *frame.shape[:2]), np.float32)
    for (a, b), z, radii, jointed in limbs:
        margin = 1.3 * scale * max(radii) + 2
        low, high = (
            np.clip(x, 0, SIZE).astype(int) for x in (np.minimum(a, b) - margin, np.maximum(a, b) + margin)
        )
        box = np.s_[low[1] : high[1], low[0] : high[0]]
        y, x = np.ogrid[box]
        x, y, line = (x - a[0]).astype(np.float32), (y - a[1]).astype(np.float32), b - a
        along = np.clip((x * line[0] + y * line[1]) / (line @ line + 1e-6), 0, 1)
        middle, radius = z[0] + along * (z[1] - z[0]), radii[0] + along * (radii[1] - radii[0])
        off = np.hypot(x - along * line[0], y - along * line[1]) * middle / LENS.focal
        inside = np.clip((radius - off) * scale + 0.5, 0, 1)
        surface = middle - pose.z - np.sqrt(np.maximum(radius**2 - off**2, 0))
        share = inside * np.exp(-surface / _MELT)
        cover[box], weight[box] = np.maximum(cover[box], inside), weight[box] + share
        depth[box] += share * surface
        crease[box] += share * jointed * np.exp(-(((along - 0.1) / 0.05) ** 2))
    if cover.any():
        left, top, width, height = cv2.boundingRect((cover > 0).astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        total, alpha = weight[box] + 1e-30, cover[box][..., None]
        colour = (
            _shade(box, depth[box] / total, cover[box], pose, right)
            * (1 - 0.25 * crease[box] / total)[..., None]
        )
        frame[box] = np.clip(frame[box] * (1 - alpha) + colour * alpha, 0, 255)
    return frame


def presses(results):
    """The frames on which a button would go down."""
    found, down = [], False
    for index, level in enumerate(column(results, "pinch")):
        found += [index] * bool(level > 0.75 and not down)
        down = level > 0.75 or (down and level >= 0.4)
    return found


def _posed(points, pose, right):
    return (points * (1 if right else -1, 1, 1)) @ pose.rotation.T + pose.position


def _limbs(shape):
    """Both ends, their radii, and whether there is a crease at the first."""
    for x in (-1.1, 0.0, 1.1):
        yield (x, 0, 0.5), (1.5 * x, 22, 0.8), (1.7, 2.3), False
    for name, joints in _FINGERS.items():
        radii = np.array([1.9, 1.3, 1.05, 0.9] if name == "thumb" else [1.12, 0.98, 0.88, 0.78])
        root = shape[joints[0]]
        yield (0.45 * root[0], -1.2, 0), root, (1.7, radii[0] + 0.1), False
        for i in range(3):
            yield shape[joints[i]], shape[joints[i + 1]], radii[i : i + 2], i > 0
    yield (1.5, -3, 0), (3.0, -6, 0), (1.5, 1.0), False


def _shade(box, depth, cover, pose, right):
    smooth = cv2.GaussianBlur(depth * cover, (0, 0), 1.2) / (cv2.GaussianBlur(cover, (0, 0), 1.2) + 1e-6)
    down, across = (cv2.Sobel(smooth, -1, 1 - k, k) * LENS.focal / pose.z / 8 for k in (1, 0))
    light = np.maximum(0.9 + 0.25 * down + 0.25 * across, 0) / np.sqrt(1 + down**2 + across**2)
    y, x = np.mgrid[box]
    rays = np.dstack([LENS.rays(np.dstack([x, y])), np.ones(x.shape)])
    local = (rays * (depth + pose.z)[..., None] - pose.position) @ pose.rotation * (1 if right else -1, 1, 1)
    grain = cv2.remap(
        _grain(),
        (10 * local[..., :2] + 250).astype(np.float32),
        None,
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REFLECT,
    )
    return _SKIN * ((0.45 + 0.6 * light) * grain)[..., None] ** np.array([1.15, 1.1, 0.85], np.float32)


@cache
def _grain():
    """The skin's brightness, at 10 pixels a cm, with the heel in the middle."""
    noise, lines = (
        np.random.default_rng(0).normal(size=(500, 500)).astype(np.float32),
        np.zeros((500, 500), np.float32),
    )
    cv2.polylines(lines, [(10 * np.array(line) + 250).astype(np.int32) for line in _PALM_LINES], False, 1, 2)
    blurred = [
        cv2.GaussianBlur(image, (0, 0), sigma) for image, sigma in ((noise, 2), (noise, 7), (lines, 1.2))
    ]
    return 1 + 0.15 * blurred[0] + 0.5 * blurred[1] - 0.25 * blurred[2]
