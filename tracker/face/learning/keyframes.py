"""The prototype store: the few frames of a user that the model is learned from."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from tracker.face.layout import LEVELS, SPACING
from tracker.geometry.lens import Lens
from tracker.prototypes.model import State
from tracker.prototypes.pyramid import Pyramid, build_pyramid

_REACH = 13.0  # cm from the middle of the face to the edge of a crop
_MIDDLE = np.array([0.0, 1.5, 1.0])
LARGEST_CROP = 250  # pixels; OpenCV keeps to one thread below 256 x 256
_VIEW_STEP = np.radians(7.0)  # keyframes this far apart in view, or...
_SHAPE_STEP = 0.35  # ...in shape weights, are distinct


def head_box(state: State, lens: Lens) -> tuple[tuple[float, float, float, float], float]:
    """The pixels that a head and its next move can cover, and the pixels to a cm at its distance."""
    x, y, z = (state.rotation.dot(_MIDDLE) + state.position).tolist()
    scale = lens.focal / max(z, 1.0)
    x, y, reach = lens.centre_x + scale * x, lens.centre_y + scale * y, scale * _REACH
    return (x - 0.85 * reach, y - reach, x + 0.85 * reach, y + reach), scale


def head_pyramid(image: np.ndarray, lens: Lens, state: State) -> Pyramid:
    box, scale = head_box(state, lens)
    return build_pyramid(image, lens, box, scale * SPACING, LEVELS)


def line_of_sight(state: State) -> np.ndarray:
    """(3,): the direction from the camera to the head, in the head's axes."""
    return state.position.dot(state.rotation) / np.sqrt(state.position.dot(state.position))


def degrees_turned(state: State) -> float:
    """Between the way that the face points and the camera."""
    (x, y, z), (a, b, c) = state.position.tolist(), state.rotation[:, 2].tolist()
    return math.degrees(math.acos(max(min((x * a + y * b + z * c) / math.hypot(x, y, z), 1.0), -1.0)))


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A crop of one frame, with the model's place in it."""

    image: np.ndarray  # (h, w, 3) BGR, or (h, w) grey
    lens: Lens  # of the crop
    state: State
    pyramid: Pyramid = field(repr=False)
    channels: np.ndarray  # what was reported of it
    vouched: np.ndarray  # the shape weights that it was taken with

    @classmethod
    def cut(cls, frame: np.ndarray, lens: Lens, state: State, channels: np.ndarray) -> "Keyframe":
        box, _ = head_box(state, lens)
        left, top = max(int(box[0]), 0), max(int(box[1]), 0)
        image = frame[top : int(box[3]), left : int(box[2])]
        zoom = min(LARGEST_CROP / max(image.shape), 1.0)
        if zoom < 1:
            image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        centre = zoom * (lens.centre_x - left + 0.5) - 0.5, zoom * (lens.centre_y - top + 0.5) - 0.5
        crop_lens = Lens(zoom * lens.focal, *centre)
        return cls(
            image.copy(),
            crop_lens,
            state.copy(),
            head_pyramid(frame, lens, state),
            channels,
            state.shape.copy(),
        )

    def moved(self, state: State) -> "Keyframe":
        return replace(self, state=state)


def signature(state: State) -> np.ndarray:
    """A point whose distance from another frame's is about 1 when the two are just worth keeping both."""
    return np.concatenate([line_of_sight(state)[:2] / _VIEW_STEP, state.shape / _SHAPE_STEP])


def thinned(keyframes: list[Keyframe], most: int) -> list[Keyframe]:
    """Drop the older of the two most alike until `most` are left. The first, the base, always stays."""
    points = np.array([signature(keyframe.state) for keyframe in keyframes])
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    apart[np.tril_indices(len(points))] = np.inf
    dropped = set()
    for _ in range(len(keyframes) - most):
        older, newer = np.unravel_index(apart.argmin(), apart.shape)
        dropped.add(victim := int(older or newer))
        apart[victim] = apart[:, victim] = np.inf
    return [keyframe for index, keyframe in enumerate(keyframes) if index not in dropped]
