"""Where the prototype model's cells lie on a face, and how far each may be trusted before any learning."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from tracker.face.template import MESH_POINTS, Face, load_face
from tracker.prototypes.model import SIDE, State, attach_cells, cell_frames

SPACING = 0.15  # cm between samples on the finest level
LEVELS = 3
PARTS, _MOUTH = 5, 4  # the face's four quarters and the mouth, each with texture prototypes of its own
TEXTURES = 6  # prototypes for each part and level
# Rows of FaceLayout.regions.
WHOLE, WITHOUT_EYES, AROUND_EYES, MOUTH_ZONE = 0, 1, (2, 3), 6
ZONES, UPPER_ZONES, LOWER_ZONES, ABOVE_MASK = slice(2, 9), slice(2, 6), slice(6, 9), 9
_LIP_SPACING = 0.11
_PITCH = (1.0, 0.8, 0.5)  # between neighbouring cells on each level, over their side
_INSIDE = (0.5, 0.42, 0.3)  # how far from its centre a cell must lie on the mesh, over its side

# Standard deviations in cm of the teacher's depth: on the face, where a fringe may hang, and over the scalp.
_FACE_DEPTH, _FOREHEAD_DEPTH, _SCALP_DEPTH = 0.32, 0.6, 0.9
# Faces lean forward of the teacher's mesh by this mean and deviation, in cm for each cm below the eyes.
_LEAN, _LEAN_SPREAD = 0.06, 0.07
_TEMPLES = 0.25  # cm by which the sides of the head mostly lie behind it
_WHOLE_MOVE = 2.0  # cm, root of the sum of squares over the fine cells: a mode that moves less counts less
_EYE_MOBILITY = 4.0  # of a cell over an eye, whose lids and iris no mode moves
# A shipped flow may be wrong by these shares of what it moves nearby, and by some cm anywhere on the skin.
_ROUGH_FLOW, _SMOOTH_FLOW, _STRAY_FLOW = 0.25, 0.2, 0.04
_FLOW_ERRORS = (12, 14, 6)  # smooth ones, along x, y and z
# The prior on shape weights, as in Model.stiffness. Its slopes keep a mode at rest until it is needed.
_ONE_WAY, _EITHER_WAY, _RIVALRY = (2.0, 6.0, 20.0), (2.0, 14.0, 14.0), 40.0


@dataclass(frozen=True)
class FaceLayout:
    """The cells of a face's model: n cells, of which the first m = `starts[2]` are fine. K modes."""

    face: Face
    starts: np.ndarray  # (LEVELS + 1,)
    spacing: np.ndarray  # (n,), cm
    centres: np.ndarray  # (n, 2), on the flat mesh
    attachment: sparse.csr_array  # (3 n, V)
    flows: np.ndarray  # (K, 3, 3, n)
    part: np.ndarray  # (n,)
    groups: list[np.ndarray]  # the cells of each part on each level
    regions: np.ndarray  # (r, n), over which fits are scored
    mirror: np.ndarray  # (n,), each cell's opposite number
    scalp: np.ndarray  # (n,), how much of a cell lies beyond the teacher's mesh
    mobile: np.ndarray  # (n,), 0 on the skull, 1 on the lips, and more on the eyes
    either_way: np.ndarray  # (K,), whether a mode's weight may fall below rest
    stiffness: np.ndarray  # (K, 3)
    rivalry: np.ndarray  # (K, K)
    exertion: np.ndarray  # (K, K): takes shape weights to a vector, of length 1 for a whole expression
    upper_exertion: np.ndarray  # (K, K): the same, mostly of the face above the lips, on which the pose rests
    flow_variance: np.ndarray  # (K, n), cm²
    flow_bases: np.ndarray  # (K, r, 3, m): smooth ways in which each mode may be wrong
    flow_to_mesh: sparse.csr_array  # (V, m)
    usual_depth: np.ndarray  # (m,), cm by which faces lie beyond the teacher's mesh
    depth_variance: np.ndarray  # (n,), cm²
    depth_precision: np.ndarray  # (m, m)
    depth_to_mesh: np.ndarray  # (V, m)


def new_state(rotation: np.ndarray, position: np.ndarray, shape: np.ndarray | None = None) -> State:
    shape = np.zeros(len(load_face().modes)) if shape is None else shape
    copies = (np.array(each, float, order="C") for each in (rotation, position, shape))
    return State._make([*copies, np.zeros((LEVELS, PARTS, TEXTURES))])


@cache
def face_layout() -> FaceLayout:
    face = load_face()
    mesh, seam = Delaunay(face.flat), face.flat[face.spec["outlines"]["upper_lip"]].mean(axis=0)
    lips, grids = _lip_grid(seam[1]), [_grid(face, mesh, seam[1], level) for level in range(LEVELS)]
    starts = np.cumsum([0, len(lips) + len(grids[0]), *map(len, grids[1:])])
    centres, fine, level = np.vstack([lips, *grids]), starts[2], np.repeat(np.arange(LEVELS), np.diff(starts))
    spacing = np.where(np.arange(len(centres)) < len(lips), _LIP_SPACING, SPACING * 2.0**level)
    attachment = attach_cells(mesh, centres, spacing)
    at_cells = attachment[: len(centres)]
    beyond = (np.arange(len(face.flat)) >= MESH_POINTS).astype(float)
    scalp = np.clip(at_cells @ beyond, 0, 1)
    quarter = 2 * (centres[:, 1] > 2.5) + (centres[:, 0] > 0)
    part = np.where((np.abs(centres - seam) < (3.7, 2.0)).all(axis=1), _MOUTH, quarter)
    group = level * PARTS + part

    nearness = np.exp(-cdist(centres, face.flat, "sqeuclidean") / (2 * 1.3**2))
    nearby = np.array([(moved * nearness).max(axis=1) for moved in np.linalg.norm(face.modes, axis=2)])  # cm
    stray = _STRAY_FLOW * np.sqrt(nearby.max(axis=1, keepdims=True)) * (1 - 0.95 * scalp)
    either_way = np.array([name.endswith(("_sideways", "_more")) for name in face.mode_names])
    rivalry = np.zeros((len(face.modes),) * 2)
    for pair in face.spec["rivals"]:
        a, b = map(face.mode_names.index, pair)
        rivalry[a, b] = rivalry[b, a] = _RIVALRY
    # Places that the jaw draws apart are not neighbours, so that the lips can part.
    drop = face.modes[face.mode_names.index("jaw_open"), :, 1]
    parted = np.column_stack([centres, at_cells @ drop])[:fine]
    blend = np.exp(-cdist(np.column_stack([face.flat, drop]), parted, "sqeuclidean") / (2 * 0.7**2))

    depth_sd = np.interp(np.concatenate([scalp, beyond]), (0, 1), (_FACE_DEPTH, _SCALP_DEPTH))
    heights = np.concatenate([centres[:, 1], face.flat[:, 1]])
    depth_sd = np.maximum(depth_sd, np.interp(heights, (-4, -1.5), (_FOREHEAD_DEPTH, 0)))
    cell_sd, mesh_sd = np.split(depth_sd, [len(centres)])
    among_cells = _depth_covariance(centres[:fine], cell_sd[:fine], centres[:fine], cell_sd[:fine])
    precision = np.linalg.inv(among_cells + np.diag((0.4 * cell_sd[:fine]) ** 2))
    depth_to_mesh = _depth_covariance(face.flat, mesh_sd, centres[:fine], cell_sd[:fine]) @ precision
    eyes = depth_to_mesh[face.spec["eye_corners"]].mean(axis=0)  # they stay put, which fixes the scale
    flows = cell_frames(attachment, face.modes)
    moves = flows[:, 0, :2, len(lips) : starts[1]]
    mobile = np.minimum(np.linalg.norm(np.minimum(nearby, 1), axis=0) / 1.5, 1)
    places = np.column_stack([centres, 100 * spacing])
    return FaceLayout(
        face=face,
        starts=starts,
        spacing=spacing,
        centres=centres,
        attachment=attachment,
        flows=flows,
        part=part,
        groups=[np.flatnonzero(group == each) for each in np.unique(group)],
        regions=_regions(centres, len(lips), fine),
        mirror=cdist(places, places * (-1, 1, 1)).argmin(axis=1),
        scalp=scalp,
        mobile=np.where(_over_an_eye(face, centres), _EYE_MOBILITY, mobile),
        either_way=either_way,
        stiffness=np.where(either_way[:, None], _EITHER_WAY, _ONE_WAY),
        rivalry=rivalry,
        exertion=_exertion(moves),
        upper_exertion=_exertion(moves * np.where(grids[0][:, 1] < seam[1] - 2, 1, 0.08)),
        flow_variance=(_ROUGH_FLOW * nearby) ** 2 + stray**2,
        flow_bases=_flow_bases(parted, _SMOOTH_FLOW * nearby[:, :fine], either_way),
        flow_to_mesh=sparse.csr_array(blend * (blend > 1e-3) / (blend.sum(axis=1, keepdims=True) + 0.1)),
        usual_depth=np.interp(np.abs(centres[:fine, 0]), (5, 8), (0, _TEMPLES))
        - _LEAN * centres[:fine, 1].clip(0),
        depth_variance=cell_sd**2,
        depth_precision=precision + np.outer(eyes, eyes) / 0.02**2,
        depth_to_mesh=depth_to_mesh,
    )


def _exertion(moves: np.ndarray) -> np.ndarray:
    """From each mode's `moves` (K, 2, cells). Modes that move little skin, or undo each other, add little."""
    moves = moves.reshape(len(moves), -1).astype(float)
    return np.linalg.qr(moves.T / np.maximum(np.linalg.norm(moves, axis=1), _WHOLE_MOVE)).R


def _grid(face: Face, mesh: Delaunay, seam: float, level: int) -> np.ndarray:
    """Cell centres (n, 2). Rows run up and down from the lips' seam, so that it tears no fine cell."""
    side = SIDE * SPACING * 2**level
    pitch = side * _PITCH[level]
    steps = np.arange(0, 20, pitch)
    across = np.concatenate([-steps[::-1] - pitch / 2, steps + pitch / 2])
    down = seam + np.concatenate([-steps[::-1] - side / 2, steps + side / 2, [0.0] * (level > 0)])
    centres = np.array([(x, y) for y in down for x in across])
    corners = centres[:, None] + side * _INSIDE[level] * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    corners[:, :, 1] -= 0.25 * side * (centres[:, 1:] > seam)  # the chin's edge moves with it
    keep = (mesh.find_simplex(corners) >= 0).all(axis=1) & (np.abs(centres[:, 0]) < 9.5)
    if level == 0:  # eyes move by themselves, and are components
        keep &= ~_over_an_eye(face, centres)
    return centres[keep]


def _over_an_eye(face: Face, centres: np.ndarray) -> np.ndarray:
    eye = face.flat[face.spec["outlines"]["left_upper_lid"]]
    offset = np.column_stack([np.abs(centres[:, 0]), centres[:, 1]]) - (eye[0] + eye[-1]) / 2 + (0, 0.2)
    return (np.abs(offset) <= (1.6, 1.0)).all(axis=1)


def _lip_grid(seam: float) -> np.ndarray:
    """The mouth component's own cells (n, 2): small and overlapping, since lips bend within a centimetre."""
    rows = [(-0.6, 2.5), (0.0, 3.2), (0.6, 2.5), (1.1, 1.8)]  # cm below the seam, and half the row's length
    return np.array([(x, seam + y) for y, half in rows for x in np.arange(-2.925, 3, 0.65) if abs(x) < half])


def _regions(centres: np.ndarray, lips: int, fine: int) -> np.ndarray:
    """The whole face, the same without its eyes, the zones in which cover is looked for, and the top half."""
    (x, y), index = centres.T, np.arange(len(centres))
    upper = [(-3.4, -0.3, 2.6), (3.4, -0.3, 2.6), (0, 3, 2.6), (0, -4, 3.6)]  # x, y and radius
    lower = [(0, 7.5, 3.4), (-4.5, 6, 3.4), (4.5, 6, 3.4)]
    whole = np.where(index < lips, 0.3, 1)
    rows = [
        whole,
        whole * (np.abs(y - 0.3) > 2.6),
        *(np.hypot(x - a, y - b) < r for a, b, r in upper + lower),
        y < 1.2,
    ]
    return (np.array(rows) * (index < fine)).astype(np.float32)


def _flow_bases(places: np.ndarray, spreads: np.ndarray, one_sided: np.ndarray) -> np.ndarray:
    """Mirror-symmetric errors, each of unit prior variance. One-sided modes are seldom seen, and get none."""
    same, opposite = (
        np.exp(-cdist(places, places * (side, 1, 1), "sqeuclidean") / (2 * 1.5**2)) for side in (1, -1)
    )
    bases, used = np.zeros((len(spreads), sum(_FLOW_ERRORS), 3, len(places)), np.float32), ~one_sided
    ends, directions = np.cumsum(_FLOW_ERRORS), {}
    for sign in (-1, 1):
        sizes, shapes = np.linalg.eigh(same + sign * opposite)
        roots = spreads[used, :, None] * (shapes[:, -50:] * np.sqrt(np.abs(sizes[-50:])))
        directions[sign] = (roots @ np.linalg.eigh(roots.mT @ roots)[1]).mT
    for axis, (end, count) in enumerate(zip(ends, _FLOW_ERRORS, strict=True)):
        bases[used, end - count : end, axis] = directions[1 if axis else -1][:, -count:]
    return bases


def _depth_covariance(a: np.ndarray, a_sd: np.ndarray, b: np.ndarray, b_sd: np.ndarray) -> np.ndarray:
    """The teacher's depth errors are smooth, and much the same on both sides."""
    squares = cdist(a, b, "sqeuclidean"), cdist(a * (-1, 1), b, "sqeuclidean")
    same, opposite = (np.exp(-s / (2 * 1.5**2)) + np.exp(-s / (2 * 5.0**2)) for s in squares)
    return (same + 0.7 * opposite) / 2 * np.outer(a_sd, b_sd) + _LEAN_SPREAD**2 * np.outer(a[:, 1], b[:, 1])
