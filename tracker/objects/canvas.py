"""The base image's frame: moving pictures into it, and the mesh that spreads points' flows to every pixel."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay, KDTree

from tracker.ispm.fsm import centred, radius, similarity
from tracker.prototypes.model import barycentric

RADIUS = 44.0  # RMS, of the base shape's points, in canvas pixels
MARGIN = 64  # pixels around the base shape: room for the coarsest cells, and for a poor start
_RING_POINTS = 32
_OUTLINE = 6  # pixels that a rendering shows beyond the outermost points


class Placement(NamedTuple):
    """A similarity, in complex numbers: z becomes factor z + shift."""

    factor: complex
    shift: complex

    @classmethod
    def between(cls, points: np.ndarray, target: np.ndarray) -> "Placement":
        factor = complex(similarity(points, target))
        return cls(factor, complex(*target.mean(axis=0)) - factor * complex(*points.mean(axis=0)))

    @property
    def matrix(self) -> np.ndarray:
        a, b = self.factor.real, self.factor.imag
        return np.array([[a, -b, self.shift.real], [b, a, self.shift.imag]])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        matrix = self.matrix
        return points @ matrix[:, :2].T + matrix[:, 2]

    def after(self, other: "Placement") -> "Placement":
        return Placement(self.factor * other.factor, self.factor * other.shift + self.shift)

    def inverse(self) -> "Placement":
        return Placement(1 / self.factor, -self.shift / self.factor)


def framed(shape: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """A shape (n, 2) at the standard size within a margin, and the width and height of that canvas."""
    base = centred(shape) * RADIUS / radius(shape)
    base += MARGIN - base.min(axis=0)
    width, height = np.ceil(base.max(axis=0) + MARGIN).astype(int).tolist()
    return base, (width, height)


def cut_out(image: np.ndarray, placement: Placement, size: Sequence[int]) -> np.ndarray:
    """The grey canvas that `placement` lays on an image; `size` is its width and height.

    Beyond the image, its edge is repeated.
    """
    corners = placement(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size)
    limit = np.array(image.shape[1::-1])
    low = np.clip(corners.min(axis=0) - 1, 0, limit - 1).astype(int)
    high = np.clip(corners.max(axis=0) + 2, low + 1, limit).astype(int)
    patch = image[low[1] : high[1], low[0] : high[0]]
    patch = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY) if patch.ndim == 3 else patch
    placement = Placement(1, -complex(*low)).after(placement)
    while abs(placement.factor) > 2:
        patch, placement = cv2.pyrDown(patch), Placement(0.5, 0).after(placement)
    if abs(placement.factor) > 1.1:
        patch = cv2.GaussianBlur(patch, (3, 3), 0.5 * np.sqrt(abs(placement.factor) ** 2 - 1))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(patch, placement.matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


class Mesh:
    """Triangles over the base shape (n, 2) and a ring of points, each of which follows its nearest."""

    def __init__(self, base: np.ndarray) -> None:
        self.base = base
        self._hull = cv2.convexHull(base.astype(np.float32))
        bearings = np.linspace(0, 2 * np.pi, _RING_POINTS, endpoint=False)
        outward = np.column_stack([np.cos(bearings), np.sin(bearings)])
        self._leaders = np.concatenate([np.arange(len(base)), np.argmax(outward @ base.T, axis=1)])
        self.vertices = base[self._leaders]
        self.vertices[len(base) :] += MARGIN * outward
        self.triangulation = Delaunay(self.vertices)
        self.nearest = KDTree(base).query
        # The base image is this part of the canvas.
        self.corner = np.floor(base.min(axis=0)).astype(int) - _OUTLINE
        self.width, self.height = np.ceil(np.ptp(base, axis=0)).astype(int) + 2 * _OUTLINE + 1

    def spread(self, flows: np.ndarray) -> np.ndarray:
        """Flows of the points (..., n, 2) as flows of all the vertices."""
        return flows[..., self._leaders, :]

    def bent(self, points: np.ndarray) -> np.ndarray:
        """The vertices of a shape (n, 2) on the canvas."""
        return self.vertices + self.spread(points - self.base)

    def depth_inside(self, points: np.ndarray) -> np.ndarray:
        """How far each point lies within the base shape's convex hull; negative outside."""
        return np.array([cv2.pointPolygonTest(self._hull, point, True) for point in points.tolist()])

    @cached_property
    def mask(self) -> np.ndarray:
        """(height, width): the pixels of the base image that show the object."""
        mask, hull = (
            np.zeros((self.height, self.width), np.uint8),
            np.round(self._hull - self.corner).astype(np.int32),
        )
        cv2.polylines(cv2.fillConvexPoly(mask, hull, (1,)), [hull], True, (1,), 2 * _OUTLINE - 2)
        return mask > 0

    @cached_property
    def _blend(self) -> sparse.csr_array:
        pixels = np.indices((self.height, self.width))[::-1].reshape(2, -1).T + self.corner
        return barycentric(self.triangulation, pixels.astype(float))

    def correspondence(self, vertices: np.ndarray) -> np.ndarray:
        """(height, width, 2): where each pixel of the base image goes when the mesh has these vertices."""
        return (self._blend @ vertices).reshape(self.height, self.width, 2)

    def unbend(self, canvas: np.ndarray, vertices: np.ndarray) -> np.ndarray:
        """(height, width): a canvas with the shape taken out of it."""
        where = self.correspondence(vertices).astype(np.float32)
        return cv2.remap(
            canvas, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )

    def render(self, texture: np.ndarray, vertices: np.ndarray, background: np.ndarray) -> np.ndarray:
        """A grey `background` with a base image (height, width) warped on to it."""
        triangles = self.triangulation.simplices
        corners = vertices[triangles]
        owner = np.full(background.shape, -1, np.int32)
        for index, triangle in enumerate(np.round(corners * 16).clip(-(2**20), 2**20).astype(np.int32)):
            cv2.fillConvexPoly(owner, triangle, (index,), cv2.LINE_8, 4)
        back = (
            np.linalg.pinv(np.dstack([corners, np.ones(triangles.shape)]))
            @ (self.vertices - self.corner)[triangles]
        )
        rows, columns = np.nonzero(owner >= 0)
        maps, where = (
            back.astype(np.float32)[owner[rows, columns]],
            np.full((2, *owner.shape), -9, np.float32),
        )
        where[:, rows, columns] = (columns[:, None] * maps[:, 0] + rows[:, None] * maps[:, 1] + maps[:, 2]).T
        grey = cv2.remap(
            texture.clip(0, 255).round().astype(np.uint8),
            where[0],
            where[1],
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.where(
            cv2.remap(self.mask.astype(np.uint8), where[0], where[1], cv2.INTER_NEAREST), grey, background
        )
