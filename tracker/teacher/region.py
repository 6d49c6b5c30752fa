"""The square of an image that a network is shown."""

import math
from typing import NamedTuple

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

    def axes(self) -> np.ndarray:
        """(3, 3): the crop's x, y and depth axes, as rows, in the image's."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    def uncrop(self, points: np.ndarray, pixels: int) -> np.ndarray:
        """Points (n, 3) in the pixels of a crop, measured from its corner, to the image's pixels."""
        linear = self.axes() * (self.side / pixels)
        return points @ linear + ((self.x, self.y, 0) - pixels / 2 * (linear[0] + linear[1]))
