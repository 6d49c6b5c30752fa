"""A model's prototypes in the form that the tracker's fitter takes: cells on a flat mesh (3.3, 4.2)."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.geometry.lens import Lens
from tracker.ispm.fsm import LinearModel
from tracker.objects.canvas import Mesh, Placement
from tracker.objects.flows import affine_flows
from tracker.prototypes.cells import FACING, Evidence, place_cells, sample_cells
from tracker.prototypes.model import SAMPLES, Model, State, attach_cells, cell_frames, gram_of
from tracker.prototypes.pyramid import Pyramid, build_pyramid

LEVELS = 4
SIMILARITY, AFFINE = 4, 6  # the first flows: scale, turn and shifts, then stretch and shear
# The fitter works in perspective. A flat mesh that faces a very long lens is the paper's 2D model.
_FOCAL = 1e5
_STRIDES = (6, 4, 3, 2)  # between cells, in each level's pixels; coarse cells overlap, as there are few
_TEXTURE_MODES = 24
_STRETCH = 0.05  # standard deviation of stretch and of shear
_PLACE_VARIANCE = 0.1  # variance of a photograph's cell about where its landmarks put it, in samples


@dataclass(frozen=True)
class Appearance:
    """The fitter's model, whose origin is the base shape's centroid."""

    cells: Model
    contrast: np.ndarray  # (LEVELS,): the standard deviation of the base image's grey levels
    blur: float  # of every level of the pyramid, in its own pixels
    relight: bool

    def pyramid(self, canvas: np.ndarray) -> Pyramid:
        return _pyramid(canvas, self.blur)

    def state(self, placement: Placement, weights: np.ndarray) -> State:
        """The state of a shape whose origin `placement` takes to the canvas."""
        texture = np.zeros((LEVELS, self.cells.part.max() + 1, self.cells.textures.shape[1]))
        state = State(rotation=np.eye(3), position=np.zeros(3), shape=np.array(weights), texture=texture)
        _set_placement(state, placement)
        return state


def placement_of(state: State) -> Placement:
    scale = _FOCAL / state.position[2]
    return Placement(scale * complex(*state.rotation[:2, 0]), scale * complex(*state.position[:2]))


def fold_similarity(state: State) -> None:
    """Move the first four flows' weights into the pose, so that the other flows turn and scale too."""
    scale, turn, x, y = state.shape[:SIMILARITY].tolist()
    _set_placement(state, placement_of(state).after(Placement(complex(1 + scale, turn), complex(x, y))))
    state.shape[:SIMILARITY] = 0


def _set_placement(state: State, placement: Placement) -> None:
    scale, turn = abs(placement.factor), cmath.rect(1, cmath.phase(placement.factor))
    state.rotation[:2, :2] = (turn.real, -turn.imag), (turn.imag, turn.real)
    state.position[:] = placement.shift.real / scale, placement.shift.imag / scale, _FOCAL / scale


def learn_appearance(
    mesh: Mesh,
    flows: np.ndarray,
    canvases: np.ndarray,
    shapes: np.ndarray,
    owners: np.ndarray,
    blur: float,
    drawn: bool,
) -> Appearance:
    """From flows (K, n, 2), prototypes (m, height, width), their shapes (m, n, 2) and the points' parts."""
    levels = [_cell_centres(mesh, level, drawn) for level in range(LEVELS)]
    centres, counts = np.vstack(levels), [len(level) for level in levels]
    starts, count = np.cumsum([0, *counts]), len(centres)
    attachment = attach_cells(mesh.triangulation, centres, np.repeat(2.0 ** np.arange(LEVELS), counts))

    def frames(vertices: np.ndarray) -> np.ndarray:
        return cell_frames(attachment, np.concatenate([vertices, 0 * vertices[..., :1]], axis=-1))

    vertices = mesh.vertices - mesh.base.mean(axis=0)
    flows = np.concatenate([affine_flows(vertices), mesh.spread(flows)])
    stiffness = np.zeros((len(flows), 3))
    stiffness[:, 0] = [1e-6] * SIMILARITY + [_STRETCH**-2] * 2 + [1] * (len(flows) - AFFINE)
    doubt = np.zeros((2 + len(flows), count), np.float32)
    doubt[0] = 0 if drawn else _PLACE_VARIANCE
    part = np.unique(owners[mesh.nearest(centres)[1]], return_inverse=True)[1].astype(np.int64)
    cells = Model(
        starts=starts.astype(np.int64),
        frames=frames(vertices),
        flows=frames(flows),
        base=np.zeros((count, SAMPLES), np.float32),
        textures=np.zeros((count, 0, SAMPLES), np.float32),
        gram=np.zeros((count, 0, 0), np.float32),
        part=part,
        worth=np.ones(count, np.float32),
        doubt=doubt,
        home=np.array([0.0, 0.0, 1.0]),
        rest=np.zeros(len(flows)),
        stiffness=stiffness,
    )
    seen = np.array(
        [
            _sample(cells._replace(frames=frames(mesh.bent(shape))), _pyramid(canvas, blur), not drawn)
            for canvas, shape in zip(canvases, shapes, strict=True)
        ]
    )
    known = np.isfinite(seen)
    base = (np.nansum(seen, axis=0) / np.maximum(known.sum(axis=0), 1)).astype(np.float32)
    level_of = np.repeat(np.arange(LEVELS), counts)
    textures = _texture_modes(np.where(known, seen, base), level_of * count + part, drawn)
    contrast = np.array([base[level_of == level].std() for level in range(LEVELS)])
    return Appearance(
        cells._replace(base=base, textures=textures, gram=gram_of(textures)), contrast, blur, not drawn
    )


def _pyramid(canvas: np.ndarray, blur: float) -> Pyramid:
    box = (0.0, 0.0, float(canvas.shape[1]), float(canvas.shape[0]))
    pyramid = build_pyramid(canvas, Lens(_FOCAL, 0.0, 0.0), box, 1.0, LEVELS)
    for start, height, width in pyramid.layout if blur else ():
        level = pyramid.pixels[start : start + height * width].reshape(height, width)
        cv2.GaussianBlur(level, (0, 0), blur, dst=level, borderType=cv2.BORDER_REPLICATE)
    return pyramid


def _cell_centres(mesh: Mesh, level: int, drawn: bool) -> np.ndarray:
    """A grid over the object, or over a drawing's lines. It is shuffled: any run of it is a sample."""
    step = _STRIDES[level] << level
    middle = (mesh.base.min(axis=0) + mesh.base.max(axis=0)) / 2
    reach = np.ceil(np.ptp(mesh.base, axis=0) / 2 / step).astype(int)
    grid = np.mgrid[-reach[0] : reach[0] + 1, -reach[1] : reach[1] + 1].reshape(2, -1).T * step + middle
    if drawn:
        wanted = mesh.nearest(grid)[0] < max(3 * 2**level, 0.71 * step)
    else:
        wanted = (mesh.depth_inside(grid) > -step / 2) | (mesh.nearest(grid)[0] < 0.71 * step)
    return np.random.default_rng(0).permutation(grid[wanted])


def _sample(cells: Model, pyramid: Pyramid, relight: bool) -> np.ndarray:
    """(n, 64): the grey levels under cells whose frames are on the canvas; NaN where the mesh has folded."""
    evidence = Evidence.empty(len(cells.base))
    place_cells(cells, np.eye(3), np.array([0.0, 0.0, _FOCAL]), np.zeros(0), 0, len(cells.base), evidence)
    for level in range(LEVELS):
        sample_cells(pyramid, level, np.arange(*cells.starts[level : level + 2]), relight, evidence)
    return np.where(evidence.cells[FACING, :, None] > 0, evidence.seen, np.nan)


def _texture_modes(seen: np.ndarray, groups: np.ndarray, drawn: bool) -> np.ndarray:
    """(n, M, 64): principal components of the prototypes (m, n, 64), for each group of cells apart."""
    learned = min(len(seen) - 1, _TEXTURE_MODES)
    textures = np.zeros((seen.shape[1], learned + 2 * drawn, SAMPLES), np.float32)
    for group in np.unique(groups):
        modes = LinearModel.fit(seen[:, groups == group], 0.98, learned).unit_modes
        textures[groups == group, : len(modes)] = modes.transpose(1, 0, 2)
    if drawn:  # allow for another darkness of ink and of paper
        textures[:, -2], textures[:, -1] = 0.5 * (seen.mean(axis=0) - 255), 50
    return textures
