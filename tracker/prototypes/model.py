"""The model of Jones and Poggio (3.1, 4.2): flow-field and texture prototypes, with separate weights.

The base image is sampled in cells: squares of 8 x 8 grey levels that ride on a mesh. A cell's *frame* is
three vectors: its centre, and the steps from one sample to the next across and down.
n cells, K flows, M textures; a *sample* is also the unit of length within a cell.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay

from tracker.support.compiled import inline_kernel, kernel

SIDE = 8
SAMPLES = SIDE * SIDE
ACROSS, DOWN = (
    grid.ravel() for grid in np.meshgrid(*[np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2] * 2)
)


class Model(NamedTuple):
    """A prototype model. Cells are stored level by level, finest first. Arrays are float32 unless marked."""

    starts: np.ndarray  # (levels + 1,) int64: level k has cells starts[k] to starts[k + 1]
    frames: np.ndarray  # (3, 3, n): vector, axis, cell
    flows: np.ndarray  # (K, 3, 3, n): what each shape weight c adds to `frames`
    base: np.ndarray  # (n, 64): I_0
    textures: np.ndarray  # (n, M, 64): DI_j, scaled so that their weights b have unit variance
    gram: np.ndarray  # (n, M, M): textures @ textures.T
    part: np.ndarray  # (n,) int64: cells of one part and level share their texture weights
    worth: np.ndarray  # (n,): a cell's say in the score; at 0 it is not looked at
    doubt: np.ndarray  # (2 + K, n): variance of a cell's place, in samples; see `fitter.cell_variance`
    home: np.ndarray  # (3,) float64: the line of sight to the base image, in the model's axes
    rest: np.ndarray  # (K,) float64: where the prior on the shape weights is centred
    stiffness: np.ndarray  # (K, 3) float64: that prior's precision, and its slopes above and below `rest`
    rivalry: np.ndarray = np.zeros((0, 0))  # (K, K) or empty: what each weight adds to another's upward slope
    # Other evidence of the shape weights in one image, as a Gaussian: (K, K) and (K,) float64, or empty.
    guide_precision: np.ndarray = np.zeros((0, 0))
    guide_pull: np.ndarray = np.zeros(0)  # that precision times its mean


class State(NamedTuple):
    """What a match finds. All float64; the fitter updates them in place."""

    rotation: np.ndarray  # (3, 3), model axes to camera axes
    position: np.ndarray  # (3,)
    shape: np.ndarray  # (K,): c
    texture: np.ndarray  # (levels, parts, M): b

    def copy(self) -> "State":
        return State(self.rotation.copy(), self.position.copy(), self.shape.copy(), self.texture.copy())


def degrees_between(a: State, b: State) -> float:
    return math.degrees(math.acos(max(min((np.vdot(a.rotation, b.rotation) - 1) / 2, 1.0), -1.0)))


@kernel
def mesh_rays(mesh: np.ndarray, modes: np.ndarray, chosen: np.ndarray, state: State) -> np.ndarray:
    """(len(chosen), 2): x / z and y / z of some of the mesh's points."""
    return rays_of(bent_points(mesh, modes, state.shape, chosen), state.rotation, state.position)


@inline_kernel
def bent_points(mesh: np.ndarray, modes: np.ndarray, weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(len(chosen), 3): some points of a mesh (V, 3), moved by its weighted modes (K, V, 3)."""
    points = np.empty((len(chosen), 3))
    for row, i in enumerate(chosen):
        for axis in range(3):
            total = mesh[i, axis]
            for k in range(len(modes)):
                total += weights[k] * modes[k, i, axis]
            points[row, axis] = total
    return points


@inline_kernel
def rays_of(points: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(n, 2): x / z and y / z of points (n, 3) in a pose."""
    rays, seen = np.empty((len(points), 2)), np.empty(3)
    for row in range(len(points)):
        for axis in range(3):
            seen[axis] = position[axis]
            for other in range(3):
                seen[axis] += rotation[axis, other] * points[row, other]
        rays[row, 0], rays[row, 1] = seen[0] / seen[2], seen[1] / seen[2]
    return rays


def barycentric(mesh: Delaunay, points: np.ndarray) -> sparse.csr_array:
    """(len(points), V): each point as a blend of the corners of its triangle, or of the nearest."""
    found = mesh.find_simplex(points)
    if (outside := found < 0).any():
        middles = mesh.points[mesh.simplices].mean(axis=1)
        found[outside] = np.linalg.norm(points[outside, None] - middles, axis=2).argmin(axis=1)
    affine = mesh.transform[found]
    two = np.einsum("nij,nj->ni", affine[:, :2], points - affine[:, 2])
    weights = np.column_stack([two, 1 - two.sum(axis=1)])
    rows = np.arange(0, weights.size + 1, 3)
    return sparse.csr_array(
        (weights.ravel(), mesh.simplices[found].ravel(), rows), (len(points), mesh.npoints)
    )


def attach_cells(mesh: Delaunay, centres: np.ndarray, spacings: np.ndarray) -> sparse.csr_array:
    """(3 n, V): the frames of cells on a flat mesh, as the best plane through nine points of each."""
    grid = np.array([(x, y) for y in (-2.7, 0, 2.7) for x in (-2.7, 0, 2.7)])
    nine = barycentric(mesh, (centres[:, None] + spacings[:, None, None] * grid).reshape(-1, 2))
    plane = np.linalg.pinv(np.column_stack([np.ones(9), grid]))
    each = sparse.identity(len(centres))
    return sparse.csr_array(sparse.vstack([sparse.kron(each, row[None]) @ nine for row in plane]))


def cell_frames(attachment: sparse.csr_array, vertices: np.ndarray) -> np.ndarray:
    """Vertices (..., V, 3), or their flows, as frames (..., 3, 3, n)."""
    stacked = vertices.reshape(-1, *vertices.shape[-2:]).transpose(1, 0, 2)
    frames = attachment @ stacked.reshape(len(stacked), -1)
    frames = frames.reshape(3, -1, stacked.shape[1], 3).transpose(2, 0, 3, 1).astype(np.float32, order="C")
    return frames.reshape(*vertices.shape[:-2], *frames.shape[1:])


def gram_of(textures: np.ndarray) -> np.ndarray:
    return textures @ textures.transpose(0, 2, 1)
