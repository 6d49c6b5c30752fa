"""The square of an image that a network is shown."""

import math
from typing import NamedTuple

import cv2
import numpy as np

_EYE_CORNERS = (33, 263)
FACE_MARGIN = 1.5  # the crop's side over the face's, as the model was trained


class Region(NamedTuple):
    """A square of the image, in pixels, turned clockwise by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float

    @classmethod
    def around_face(cls, points: np.ndarray) -> "Region":
        """The region in which the teacher best labels a face with these (468 or more, 2 or 3) points."""
        across = points[_EYE_CORNERS[1]] - points[_EYE_CORNERS[0]]
        x, y = points[:468, 0], points[:468, 1]
        left, right, top, bottom = x.min(), x.max(), y.min(), y.max()
        side = FACE_MARGIN * max(right - left, bottom - top)
        return cls((left + right) / 2, (top + bottom) / 2, side, math.atan2(across[1], across[0]))

    def to_image(self, pixels: int) -> np.ndarray:
        """The (2, 3) map from a crop of `pixels` a side to the image."""
        cos, sin = self.side / pixels * math.cos(self.angle), self.side / pixels * math.sin(self.angle)
        half = (pixels - 1) / 2
        return np.array([[cos, -sin, self.x - half * (cos - sin)], [sin, cos, self.y - half * (sin + cos)]])

    def crop(self, frame: np.ndarray, pixels: int) -> np.ndarray:
        """The region of a BGR or grey frame as a (pixels, pixels, 3) RGB image."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        # OpenCV starts its spinning thread pool from 65,536 pixels up, which these crops stay under.
        crop = cv2.warpAffine(frame, self.to_image(pixels), (pixels, pixels), flags=flags)
        return cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB if crop.ndim == 2 else cv2.COLOR_BGR2RGB)
