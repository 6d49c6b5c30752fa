"""The pinhole camera. Axes: x right and y down in the unmirrored image, z away from the camera."""

import math
from typing import NamedTuple

import numpy as np


class Lens(NamedTuple):
    """Focal length and principal point, in pixels whose centres are at whole numbers."""

    focal: float
    centre_x: float
    centre_y: float

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float) -> "Lens":
        """`fov` is horizontal, in degrees."""
        return cls(width / 2 / math.tan(math.radians(fov) / 2), (width - 1) / 2, (height - 1) / 2)

    def zoomed(self, zoom: float) -> "Lens":
        """With e^zoom times the focal length."""
        return Lens(self.focal * math.exp(zoom), self.centre_x, self.centre_y)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 3) in camera axes to pixels (..., 2)."""
        return self.focal * points[..., :2] / points[..., 2:] + (self.centre_x, self.centre_y)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) to (x / z, y / z)."""
        return (pixels - (self.centre_x, self.centre_y)) / self.focal
