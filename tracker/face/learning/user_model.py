"""What has been learned of one face, and the prototype model and ISPM that follow from it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tracker.face.layout import TEXTURES, face_layout
from tracker.face.learning.keyframes import Keyframe, degrees_turned, line_of_sight
from tracker.face.learning.labels import frontal_weight, unexplained_shapes
from tracker.face.measures import face_measures
from tracker.face.template import MESH_POINTS
from tracker.ispm.model import Ispm
from tracker.prototypes.cells import FACING, Evidence, place_cells, sample_cells
from tracker.prototypes.model import SAMPLES, SIDE, Model, State, cell_frames, gram_of
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel

_LEAST_FACING = 0.35  # cosine; a keyframe shows a steeper cell too badly to add to the mean texture
_STEADY_DOUBT = 0.045  # samples; of a cell's place in the mean view
_TURNED_DOUBT = 0.3  # samples; what shading and blur add to that in a side view
_UNMODELLED = 0.06  # cm; how far the lips move in ways that no mode has
_DISTORTED = 0.05  # cm of doubt in a cell's flow, at which a keyframe counts a quarter in its mean texture
_STORED_SHARE = 0.25  # of its weight that a profile's keyframe keeps, beside today's
_OWN_MODES = 4  # that the ISPM has beyond the named ones
MOBILE_TRUST = 1e-4  # in the ISPM, of a landmark that expressions move, against 1 for an anchor


@dataclass(frozen=True, eq=False)
class Geometry:
    """The teacher's mesh and flows for this face, and what the grey levels have corrected at m fine cells."""

    taught_mesh: np.ndarray  # (V, 3), at rest
    taught_flows: np.ndarray  # (K, V, 3)
    viewpoint: np.ndarray  # (3,), the keyframes' mean camera, in the head's axes
    depth: np.ndarray  # (m,), cm further along that camera's rays
    depth_variance: np.ndarray  # (m,)
    flow_fixes: np.ndarray  # (K, 3, m)
    flow_variance: np.ndarray  # (K, m)

    @classmethod
    def taught(cls, shape: np.ndarray, state: State) -> "Geometry":
        """From one resting `shape` (468 or more, 3)."""
        layout = face_layout()
        fine, face = layout.starts[2], layout.face
        return cls(
            face.with_scalp(shape),
            face.modes,
            -state.position @ state.rotation,
            layout.usual_depth,
            layout.depth_variance[:fine],
            np.zeros((len(face.modes), 3, fine)),
            layout.flow_variance[:, :fine],
        )

    def taught_cells(self) -> np.ndarray:
        """(1 + K, 3, 3, n): the cells' frames on the teacher's mesh, and what each of its flows adds."""
        return cell_frames(
            face_layout().attachment, np.concatenate([self.taught_mesh[None], self.taught_flows])
        )

    def rays(self, points: np.ndarray) -> np.ndarray:
        rays = points - self.viewpoint
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    @cached_property
    def mesh(self) -> np.ndarray:
        """(V, 3)"""
        offsets = face_layout().depth_to_mesh @ self.depth
        return self.taught_mesh + self.rays(self.taught_mesh) * offsets[:, None]

    @cached_property
    def modes(self) -> np.ndarray:
        """(K, V, 3)"""
        fixes = face_layout().flow_to_mesh @ self.flow_fixes.reshape(-1, len(self.depth)).T
        modes = np.add(self.taught_flows, fixes.reshape(len(fixes), -1, 3).transpose(1, 0, 2), order="C")
        modes[:, face_layout().face.spec["anchors"]] = 0  # they define what is pose
        return modes

    @cached_property
    def of_modes(self) -> np.ndarray:
        """(J, K): what each shape weight adds to the measures, by this user's own flows."""
        return face_measures().moved_by(self.modes)

    @cached_property
    def measures(self) -> np.ndarray:
        """(J,), where all shape weights are 0."""
        return face_measures().of(self.taught_mesh)


@dataclass(frozen=True, eq=False)
class UserModel:
    """One user's keyframes and geometry. The base image is the mean of the keyframes, cell by cell."""

    keyframes: tuple[Keyframe, ...]
    geometry: Geometry
    plain: Model  # with the mean texture alone
    shares: np.ndarray  # (F, n): each keyframe's part in each cell of that
    greys: np.ndarray  # (F, n, 64): each keyframe's cells
    facing: np.ndarray  # (F, n): and the cosines at which they face the camera

    @classmethod
    def of(
        cls, keyframes: tuple[Keyframe, ...], geometry: Geometry, taught: np.ndarray | None = None
    ) -> "UserModel":
        """`taught` is `geometry.taught_cells()`, if that is at hand."""
        layout, model = (
            face_layout(),
            _blank_model(geometry, geometry.taught_cells() if taught is None else taught),
        )
        greys = np.zeros((len(keyframes), *model.base.shape), np.float32)
        facing, seen = np.empty(greys.shape[:2], np.float32), Evidence.empty(len(model.base))
        for row, keyframe in enumerate(keyframes):
            sample_all(model, keyframe.pyramid, keyframe.state, Evidence(greys[row], *seen[1:]))
            facing[row] = seen.cells[FACING]
        distortion = np.array([each.state.shape for each in keyframes]) ** 2 @ layout.flow_variance
        shares = view_weights(keyframes)[:, None] / (1 + distortion / _DISTORTED**2) ** 2
        shares *= np.clip((facing - _LEAST_FACING) / 0.15, 0, 1)
        shares = (shares / (shares.sum(axis=0) + 1e-30)).astype(np.float32)
        base = np.einsum("fnj,fn->nj", greys, shares)
        contrast = np.einsum("nj,nj->n", base, base)
        worth = np.minimum(contrast / (np.sort(contrast)[int(0.7 * len(base))] + np.float32(1e-9)), 1)
        return cls(keyframes, geometry, model._replace(base=base, worth=worth), shares, greys, facing)

    @cached_property
    def model(self) -> Model:
        """With texture prototypes: the principal components of the changes DI_j (4.2), by part and level."""
        count, cells = self.facing.shape
        changes = self.greys - self.plain.base
        changes *= (_fade(self.facing) * (self.plain.worth > 0))[..., None]
        textures = np.zeros((cells, TEXTURES, SAMPLES), np.float32)
        groups = face_layout().groups
        tables = [changes.take(group, axis=1).reshape(count, -1) for group in groups]
        grams = np.array([table.dot(table.T.copy()) for table in tables])
        all_mixes = np.linalg.eigh(grams)[1][..., : -TEXTURES - 1 : -1].mT / np.float32(count**0.5)
        for group, table, mixes in zip(groups, tables, all_mixes, strict=True):
            textures[group, : len(mixes)] = mixes.dot(table).reshape(len(mixes), -1, SAMPLES).swapaxes(0, 1)
        return self.plain._replace(textures=textures, gram=gram_of(textures))

    @cached_property
    def ispm(self) -> Ispm:
        """Of the face's landmarks: this user's mesh and named flows, then what else their labels show."""
        spec, geometry = face_layout().face.spec, self.geometry
        chosen = spec["landmarks"]
        still = np.array([point in spec["anchors"] for point in chosen])
        leftovers = unexplained_shapes(self.keyframes, geometry.taught_mesh)[1]
        leftovers = (leftovers.reshape(-1, MESH_POINTS, 3)[:, chosen] * ~still[:, None]).reshape(
            len(leftovers), -1
        )
        mixes = np.linalg.eigh(leftovers @ leftovers.T)[1][:, : -_OWN_MODES - 1 : -1].T
        own = (mixes @ leftovers).reshape(len(mixes), -1, 3) / len(leftovers) ** 0.5
        modes = np.concatenate([geometry.modes[:, chosen], own])
        return Ispm.from_solid(geometry.mesh[chosen], modes, np.where(still, 1, MOBILE_TRUST))


def view_weights(keyframes: tuple[Keyframe, ...]) -> np.ndarray:
    """(F,), summing to 1: high for today's views from the front."""
    weights = frontal_weight(np.array([degrees_turned(each.state) for each in keyframes]))
    weights *= [_STORED_SHARE if each.stored else 1 for each in keyframes]
    return weights / weights.sum()


def turns_from(model: Model, states: list[State]) -> np.ndarray:
    """(F,): degrees between each view and the model's mean one."""
    return np.degrees(np.arccos(np.minimum(list(map(line_of_sight, states)) @ model.home, 1)))


def symmetry(greys: np.ndarray, below: float = -np.inf) -> float:
    """The correlation of cells (n, 64) with their mirror images, from `below` cm under the eyes downwards.

    Cover, or a poor label, brings it down.
    """
    cells, opposite = _mirrored_cells(below)
    own, other = greys[cells].reshape(-1, SIDE, SIDE), greys[opposite].reshape(-1, SIDE, SIDE)[:, :, ::-1]
    both, power = np.sum(own * other, axis=(1, 2)), np.sum(own**2 + other**2, axis=(1, 2)) / 2 + 1e-9
    return float(np.sum(both / np.sqrt(power)) / np.sum(np.sqrt(power)))


@cache
def _mirrored_cells(below: float) -> tuple[np.ndarray, np.ndarray]:
    layout = face_layout()
    cells = np.arange(*layout.starts[1:3])
    x, y = layout.centres[cells].T
    cells = cells[(layout.scalp[cells] < 0.1) & (np.abs(x) < 5.5) & (y > below)]
    return cells, layout.mirror[cells]


def with_texture_of(model: Model, keyframe: Keyframe) -> Model:
    """The model with a keyframe's own texture in place of its weakest prototype."""
    textures, seen = model.textures.copy(), Evidence.empty(len(model.base))
    sample_all(model, keyframe.pyramid, keyframe.state, seen)
    textures[:, -1] = (seen.seen - model.base) * (_fade(seen.cells[FACING]) * (model.worth > 0))[:, None]
    return model._replace(textures=textures, gram=gram_of(textures))


def _fade(facing: np.ndarray) -> np.ndarray:
    return np.clip(3.5 * facing - 0.7, 0, 1)


def _blank_model(geometry: Geometry, taught: np.ndarray) -> Model:
    layout, fine = face_layout(), len(geometry.depth)
    n = len(layout.spacing)
    frames, flows = cell_frames(layout.attachment, geometry.mesh), taught[1:].copy()
    centres = taught[0, 0, :, :fine].T
    frames[0, :, :fine] = (centres + geometry.rays(centres) * geometry.depth[:, None]).T
    flows[:, 0, :, :fine] += geometry.flow_fixes
    doubt = np.vstack([(_UNMODELLED * layout.mobile) ** 2, layout.depth_variance, layout.flow_variance])
    doubt[1, :fine], doubt[2:, :fine] = geometry.depth_variance, geometry.flow_variance
    doubt /= layout.spacing**2
    doubt[:2] += [[_STEADY_DOUBT**2], [_TURNED_DOUBT**2]]
    return Model(
        starts=layout.starts,
        frames=frames,
        flows=flows,
        base=np.zeros((n, SAMPLES), np.float32),
        textures=np.zeros((n, 0, SAMPLES), np.float32),
        gram=np.zeros((n, 0, 0), np.float32),
        part=layout.part,
        worth=np.ones(n, np.float32),
        doubt=doubt.astype(np.float32),
        home=-geometry.viewpoint / np.linalg.norm(geometry.viewpoint),
        rest=np.zeros(len(flows)),
        stiffness=layout.stiffness,
        rivalry=layout.rivalry,
    )


@kernel
def sample_all(model: Model, pyramid: Pyramid, state: State, out: Evidence) -> None:
    """Fill `out.seen` on every level."""
    place_cells(model, state.rotation, state.position, state.shape, model.starts[0], model.starts[-1], out)
    relight = np.bool_(True)  # a literal would have its own copy compiled
    for level in range(len(model.starts) - 1):
        sample_cells(pyramid, level, np.arange(model.starts[level], model.starts[level + 1]), relight, out)
