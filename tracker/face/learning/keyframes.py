"""The prototype store: the few frames of a user that the model is learned from."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from tracker.face.layout import LEVELS, SPACING, face_layout
from tracker.face.measures import face_measures
from tracker.face.template import MESH_POINTS
from tracker.geometry.lens import Lens
from tracker.prototypes.model import State
from tracker.prototypes.pyramid import Pyramid, build_pyramid
from tracker.tracking.zero import Zero

_REACH = 13.0  # cm from the middle of the face to the edge of a crop
_MIDDLE = np.array([0.0, 1.5, 1.0])
MOST_KEYFRAMES = 40
LARGEST_CROP = 250  # pixels; OpenCV keeps to one thread below 256 x 256
_VIEW_STEP = math.radians(7.0)  # keyframes this far apart in view, or...
_SHAPE_STEP = 0.5  # ...in shape weights, are distinct

Sight = tuple[float, float, float]


def head_box(state: State, lens: Lens) -> tuple[tuple[float, float, float, float], float]:
    """The pixels that a head and its next move can cover, and the pixels to a cm at its distance."""
    x, y, z = (state.rotation.dot(_MIDDLE) + state.position).tolist()
    scale = lens.focal / max(z, 1.0)
    x, y, reach = lens.centre_x + scale * x, lens.centre_y + scale * y, scale * _REACH
    return (x - 0.85 * reach, y - reach, x + 0.85 * reach, y + reach), scale


def head_pyramid(image: np.ndarray, lens: Lens, state: State) -> Pyramid:
    box, scale = head_box(state, lens)
    return build_pyramid(image, lens, box, scale * SPACING, LEVELS)


def line_of_sight(state: State) -> Sight:
    """The direction from the camera to the head, in the head's axes."""
    x, y, z = state.position.dot(state.rotation).tolist()
    distance = math.hypot(x, y, z)
    return x / distance, y / distance, z / distance


def degrees_turned(state: State) -> float:
    """Between the way that the face points and the camera."""
    return degrees_off_axis(line_of_sight(state))


def degrees_off_axis(sight: Sight) -> float:
    return math.degrees(math.atan2(math.hypot(sight[0], sight[1]), sight[2]))


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A crop of one labelled frame, with the model's place in it."""

    image: np.ndarray  # (h, w, 3) BGR, or (h, w) grey
    lens: Lens  # of the crop
    state: State
    pyramid: Pyramid = field(repr=False)
    taught_shape: np.ndarray  # (468, 3): the teacher's, free of pose
    taught_rotation: np.ndarray  # (3, 3)
    channels: np.ndarray  # what was reported of it
    stored: bool = False  # whether it came from a profile, and so from another day and maybe another lens

    @classmethod
    def cut(
        cls,
        frame: np.ndarray,
        lens: Lens,
        state: State,
        taught: tuple[np.ndarray, np.ndarray],
        channels: np.ndarray,
        pyramid: Pyramid | None = None,
    ) -> "Keyframe":
        """`taught` is the teacher's shape and rotation. The head's `pyramid` is made if there is none."""
        box, _ = head_box(state, lens)
        left, top = max(int(box[0]), 0), max(int(box[1]), 0)
        image = frame[top : int(box[3]), left : int(box[2])]
        zoom = min(LARGEST_CROP / max(image.shape), 1.0)
        if zoom < 1:  # averaging costs ten times as much, and is needed only if pixels would be skipped
            how = cv2.INTER_AREA if zoom < 1 / 3 else cv2.INTER_LINEAR
            image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=how)
        centre = zoom * (lens.centre_x - left + 0.5) - 0.5, zoom * (lens.centre_y - top + 0.5) - 0.5
        crop_lens, pyramid = Lens(zoom * lens.focal, *centre), pyramid or head_pyramid(frame, lens, state)
        return cls(
            image.copy(), crop_lens, state.copy(), pyramid, taught[0][:MESH_POINTS], taught[1], channels
        )

    @property
    def measures(self) -> np.ndarray:
        """(J,), the teacher's."""
        return face_measures().of(self.taught_shape)

    def moved(self, state: State) -> "Keyframe":
        return replace(self, state=state)

    def carried(self, change: Zero, shape_change: np.ndarray | float = 0.0) -> "Keyframe":
        """The same frame after a change of the head's axes, of the lens, and of the shape weights' origin."""
        change = change._replace(zoom=0.0) if self.stored else change
        state = carried_state(self.state, change, shape_change)
        if not change.zoom:
            return self.moved(state)
        return replace(
            self,
            lens=self.lens.zoomed(change.zoom),
            state=state,
            taught_rotation=Zero(zoom=change.zoom).apply(self.taught_rotation, self.state.position)[0],
            pyramid=self.pyramid._replace(lens=self.pyramid.lens * (math.exp(change.zoom), 1, 1)),
        )


def carried_state(state: State, change: Zero, shape_change: np.ndarray | float) -> State:
    return State(
        *change.apply(state.rotation, state.position), state.shape + shape_change, state.texture.copy()
    )


def view_point(sight: Sight) -> complex:
    """The first two entries of `signature`, which tell the view alone, as one number."""
    return complex(*sight[:2]) / _VIEW_STEP


def signature(state: State) -> np.ndarray:
    """A point whose distance from another frame's is about 1 when the two are just worth keeping both."""
    view = view_point(line_of_sight(state))
    return np.concatenate([(view.real, view.imag), face_layout().exertion.dot(state.shape) / _SHAPE_STEP])


def thinned(keyframes: list[Keyframe], most: int) -> list[Keyframe]:
    """Drop the older of the two most alike until `most` are left."""
    points = np.array([signature(keyframe.state) for keyframe in keyframes])
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    apart[np.tril_indices(len(points))] = np.inf
    dropped = set()
    for _ in range(len(keyframes) - most):
        dropped.add(older := int(apart.argmin()) // len(apart))
        apart[older] = apart[:, older] = np.inf
    return [keyframe for index, keyframe in enumerate(keyframes) if index not in dropped]
