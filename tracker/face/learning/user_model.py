"""What has been learned of one face, and the prototype model and ISPM that follow from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from tracker.face.layout import TEXTURES, face_layout
from tracker.face.learning.keyframes import Keyframe, degrees_turned, line_of_sight
from tracker.ispm.model import Ispm
from tracker.prototypes.cells import FACING, Evidence, place_cells, sample_cells
from tracker.prototypes.model import SAMPLES, SIDE, Model, State, cell_frames, gram_of
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel

_LEAST_BASE_FACING = 0.35  # cosine; the base image shows a steeper cell too badly to use
_STEADY_DOUBT = 0.08  # samples; of a cell's place in the base view
_TURNED_DOUBT = 0.3  # samples; what shading and blur add to that in a side view
_UNMODELLED = 0.03  # cm; how far the lips move in ways that no mode has


@dataclass(frozen=True, eq=False)
class Geometry:
    """The teacher's mesh, and what the grey levels have corrected at the m fine cells."""

    taught_mesh: np.ndarray  # (V, 3)
    viewpoint: np.ndarray  # (3,), the camera that saw it, in the head's axes
    depth: np.ndarray  # (m,), cm further along that camera's rays
    depth_variance: np.ndarray  # (m,)
    flow_fixes: np.ndarray  # (K, 3, m)
    flow_variance: np.ndarray  # (K, m)

    @classmethod
    def taught(cls, shape: np.ndarray, state: State) -> "Geometry":
        layout = face_layout()
        fine, mesh = layout.starts[2], layout.face.with_scalp(shape)
        variances = layout.depth_variance[:fine], layout.flow_variance[:, :fine]
        fixes = np.zeros((len(layout.flows), 3, fine))
        return cls(mesh, -state.position @ state.rotation, np.zeros(fine), variances[0], fixes, variances[1])

    def rays(self, points: np.ndarray) -> np.ndarray:
        rays = points - self.viewpoint
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    @cached_property
    def mesh(self) -> np.ndarray:
        """(V, 3)"""
        return (
            self.taught_mesh
            + self.rays(self.taught_mesh) * (face_layout().depth_to_mesh @ self.depth)[:, None]
        )

    @cached_property
    def modes(self) -> np.ndarray:
        """(K, V, 3)"""
        layout = face_layout()
        return layout.face.modes + layout.flow_to_mesh @ self.flow_fixes.transpose(0, 2, 1).astype(np.float32)

    @cached_property
    def ispm(self) -> Ispm:
        """Of the face's landmarks. Its modes are the fitter's flows."""
        spec = face_layout().face.spec
        chosen = spec["landmarks"]
        return Ispm.from_solid(
            self.mesh[chosen], self.modes[:, chosen], np.where(np.isin(chosen, spec["anchors"]), 1, 0.5)
        )

    def plausible(self, weights: np.ndarray) -> np.ndarray:
        """The weights (K,) from rest that move the landmarks most like `weights`, with few modes in use."""
        layout = face_layout()
        moves = self.modes[:, layout.face.spec["landmarks"], :2].reshape(len(weights), -1)
        ways = np.vstack([np.eye(len(weights)), -np.eye(len(weights))[layout.either_way]])
        cost = np.where(np.abs(ways) @ layout.either_way, 1.2, 0.4)  # cm of landmark error, a unit of weight
        system = np.vstack([(ways @ moves).T, np.diag(cost)])
        return nnls(system, np.concatenate([weights @ moves, 0 * cost]))[0] @ ways


@dataclass(frozen=True, eq=False)
class UserModel:
    """`keyframes[0]` is the base image; the others give the texture prototypes."""

    keyframes: tuple[Keyframe, ...]
    geometry: Geometry
    plain: Model  # with the base image's texture alone

    @classmethod
    def of(cls, keyframes: tuple[Keyframe, ...], geometry: Geometry) -> "UserModel":
        return cls(keyframes, geometry, _plain_model(keyframes[0], geometry))

    @cached_property
    def model(self) -> Model:
        textures = _texture_prototypes(self.plain, self.keyframes[1:])
        return self.plain._replace(textures=textures, gram=gram_of(textures))

    @cached_property
    def symmetry(self) -> float:
        """How well the base image's halves agree, up to 1. Cover, or a poor label, brings it down."""
        return _symmetry(self.plain.base, -np.inf)

    def merit(self, expression: float) -> float:
        """Of the base image: best if it is whole, frontal, and with no cm of `expression`."""
        return self.symmetry - max(degrees_turned(self.keyframes[0].state) - 8, 0) / 50 - min(expression, 1.0)


def lower_face_symmetry(model: Model, pyramid: Pyramid, state: State) -> float:
    seen = Evidence.empty(len(model.base))
    _sample_all(model, pyramid, state, seen)
    return _symmetry(seen.seen, 4.5)


def _symmetry(greys: np.ndarray, below: float) -> float:
    layout = face_layout()
    cells = np.arange(*layout.starts[1:3])
    x, y = layout.centres[cells].T
    cells = cells[(layout.scalp[cells] < 0.1) & (np.abs(x) < 5.5) & (y > below)]
    own = greys[cells].reshape(-1, SIDE, SIDE)
    other = greys[layout.mirror[cells]].reshape(-1, SIDE, SIDE)[:, :, ::-1]
    both, power = np.sum(own * other, axis=(1, 2)), np.sum(own**2 + other**2, axis=(1, 2)) / 2 + 1e-9
    return float(np.sum(both / np.sqrt(power)) / np.sum(np.sqrt(power)))


def with_texture_of(model: Model, keyframe: Keyframe) -> Model:
    """The model with a keyframe's own texture in place of its weakest prototype."""
    textures, change = model.textures.copy(), np.empty_like(model.base)
    _texture_change(model, keyframe.pyramid, keyframe.state, Evidence.empty(len(change)), change)
    textures[:, -1] = change
    return model._replace(textures=textures, gram=gram_of(textures))


def _plain_model(base: Keyframe, geometry: Geometry) -> Model:
    layout, fine = face_layout(), len(geometry.depth)
    n = len(layout.spacing)
    frames, flows = cell_frames(layout.attachment, geometry.mesh), layout.flows.copy()
    centres = (layout.attachment @ geometry.taught_mesh)[:fine]
    frames[0, :, :fine] = (centres + geometry.rays(centres) * geometry.depth[:, None]).T
    flows[:, 0, :, :fine] += geometry.flow_fixes
    doubt = np.vstack([(_UNMODELLED * layout.mobile) ** 2, layout.depth_variance, layout.flow_variance])
    doubt[1, :fine], doubt[2:, :fine] = geometry.depth_variance, geometry.flow_variance
    doubt /= layout.spacing**2
    doubt[:2] += [[_STEADY_DOUBT**2], [_TURNED_DOUBT**2]]
    model = Model(
        starts=layout.starts,
        frames=frames,
        flows=flows,
        base=np.zeros((n, SAMPLES), np.float32),
        textures=np.zeros((n, 0, SAMPLES), np.float32),
        gram=np.zeros((n, 0, 0), np.float32),
        part=layout.part,
        worth=np.ones(n, np.float32),
        doubt=doubt.astype(np.float32),
        home=line_of_sight(base.state),
        rest=np.zeros(len(flows)),
        stiffness=layout.stiffness,
        rivalry=layout.rivalry,
    )
    seen = Evidence.empty(n)
    _sample_all(model, base.pyramid, base.state, seen)
    contrast = np.einsum("nj,nj->n", seen.seen, seen.seen)
    worth = np.minimum(contrast / (np.sort(contrast)[int(0.7 * n)] + np.float32(1e-9)), 1)
    return model._replace(base=seen.seen, worth=worth * (seen.cells[FACING] > _LEAST_BASE_FACING))


def _texture_prototypes(model: Model, keyframes: tuple[Keyframe, ...]) -> np.ndarray:
    """(n, M, 64): the principal components of the keyframes' DI_j (4.2), part by part and level by level."""
    n = len(model.base)
    textures = np.zeros((n, TEXTURES, SAMPLES), np.float32)
    if not keyframes:
        return textures
    changes, seen = np.empty((len(keyframes), n, SAMPLES), np.float32), Evidence.empty(n)
    for change, keyframe in zip(changes, keyframes, strict=True):
        _texture_change(model, keyframe.pyramid, keyframe.state, seen, change)
    for cells in face_layout().groups:
        table = changes[:, cells].reshape(len(keyframes), -1)
        mixes = np.linalg.eigh(table @ table.T)[1][:, : -TEXTURES - 1 : -1].T / len(keyframes) ** 0.5
        textures[cells, : len(mixes)] = (mixes @ table).reshape(len(mixes), -1, SAMPLES).transpose(1, 0, 2)
    return textures


@kernel
def _sample_all(model: Model, pyramid: Pyramid, state: State, out: Evidence) -> None:
    place_cells(model, state.rotation, state.position, state.shape, 0, model.starts[-1], out)
    for level in range(len(model.starts) - 1):
        sample_cells(pyramid, level, np.arange(model.starts[level], model.starts[level + 1]), True, out)


@kernel
def _texture_change(model: Model, pyramid: Pyramid, state: State, seen: Evidence, out: np.ndarray) -> None:
    _sample_all(model, pyramid, state, seen)
    for i in range(len(out)):
        fade = np.float32(min(max(3.5 * seen.cells[FACING, i] - 0.7, 0), 1) * (model.worth[i] > 0))
        for j in range(SAMPLES):
            out[i, j] = fade * (seen.seen[i, j] - model.base[i, j])
