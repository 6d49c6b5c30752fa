"""One round of learning: tie the model to the labels, register the keyframes to their mean, and adjust."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.face.guide import MeasureGuide
from tracker.face.layout import face_layout
from tracker.face.learning.geometry import Sightings, refine_depth, refine_flows
from tracker.face.learning.keyframes import Keyframe, degrees_turned, signature
from tracker.face.learning.labels import Consensus, taught_flows, unexplained_shapes
from tracker.face.learning.user_model import Geometry, UserModel, turns_from, view_weights
from tracker.face.measures import face_measures
from tracker.geometry.rotations import small_turn
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import (
    Search,
    advance,
    cell_jacobian,
    cell_trust,
    cell_variance,
    columns_of,
    match_levels,
    shape_prior,
    worthy_cells,
)
from tracker.prototypes.model import Model, State
from tracker.support.compiled import kernel
from tracker.support.threads import one_thread
from tracker.tracking.zero import Zero

_REGISTER = Search(steps=2, at_once=True)
_AT_REST = 0.08  # a smaller shape weight is taken for a trick of the light, and left to the texture


class Round(NamedTuple):
    """What a round made, and what it changed for everything that refers to the old model."""

    user: UserModel
    consensus: Consensus
    change: Zero
    shape_change: np.ndarray  # (K,), to add to shape weights
    slips: np.ndarray  # (F, 7): what would take each keyframe back, beyond `change`


@one_thread()
def improve(
    keyframes: tuple[Keyframe, ...],
    geometry: Geometry,
    consensus: Consensus,
    zoom_to_prior: float | None,
) -> Round:
    """`zoom_to_prior` would take the lens to its prior; it is None if the lens is known."""
    layout, measures = face_layout(), face_measures()
    shape_change = measures.to_modes @ (geometry.measures + consensus.drift - measures.of(consensus.shape))
    keyframes = tuple(keyframe.carried(consensus.change, shape_change) for keyframe in keyframes)
    cameras = np.array([-each.state.position @ each.state.rotation for each in keyframes])
    geometry = replace(
        geometry,
        taught_mesh=layout.face.with_scalp(consensus.shape),
        taught_flows=taught_flows(*unexplained_shapes(keyframes, consensus.shape)),
        viewpoint=view_weights(keyframes) @ cameras,
    )
    taught = geometry.taught_cells()
    keyframes, geometry, zoom, slips = _adjust(
        UserModel.of(keyframes, geometry, taught), zoom_to_prior, consensus.usual_view
    )
    user = UserModel.of(keyframes, geometry, taught)
    _ = user.model, user.ispm  # built here, which may be off the frame path
    return Round(user, consensus, consensus.change._replace(zoom=zoom), shape_change, slips)


def _adjust(
    user: UserModel, zoom_to_prior: float | None, usual_view: np.ndarray
) -> tuple[tuple[Keyframe, ...], Geometry, float, np.ndarray]:
    """Keyframes are matched without texture prototypes, which would only confirm their old places."""
    layout, model, geometry, keyframes = face_layout(), user.plain, user.geometry, user.keyframes
    fine, evidence = len(geometry.depth), Evidence.empty(len(model.base))
    seen = Sightings.empty(len(keyframes), len(model.rest), fine)
    states = [
        keyframe.state._replace(texture=keyframe.state.texture[..., :0]).copy() for keyframe in keyframes
    ]
    for row, (keyframe, state) in enumerate(zip(keyframes, states, strict=True)):
        guided = MeasureGuide.of(
            geometry.of_modes, keyframe.measures - geometry.measures, degrees_turned(state)
        ).on(model)
        match_levels(guided, keyframe.pyramid, state, _REGISTER, evidence, 1, 0)
        _sight(guided, state, evidence, seen, row)
        seen.moves[row, 3] *= not keyframe.stored
        seen.disagreements[row] = small_turn(state.rotation, keyframe.taught_rotation)

    places = model.frames[0, :, :fine]
    turns, shares, rays = turns_from(model, states), user.shares[:, :fine], geometry.rays(places.T).T
    depth, held, zoom, steps = refine_depth(seen, turns, shares, rays, geometry.depth, zoom_to_prior, layout)
    geometry = replace(geometry, depth=depth, depth_variance=1 / (1 / layout.depth_variance[:fine] + held))
    fixes, variance, carried = refine_flows(seen, turns, places, geometry.flow_fixes, layout)
    geometry = replace(geometry, flow_fixes=fixes, flow_variance=variance)
    for step, state, motion in zip(steps, states, carried, strict=True):
        step[:6] += (motion.reshape(2, 3) @ state.rotation.T).ravel()
    for state, step in zip(states, steps, strict=True):
        advance(state, step)
        np.copyto(state.shape, 0, where=np.abs(state.shape) < _AT_REST)
    # Games and pointers are centred on the user's usual view, so the keyframes near it stay put on average.
    points = np.array([signature(state) for state in states])
    points[:, :2] -= usual_view
    weights = 1 / (1 + np.sum(points**2, axis=1)) ** 2
    slips = [Zero.between(state, keyframe.state) for keyframe, state in zip(keyframes, states, strict=True)]
    back = Zero._make(np.average(slips, axis=0, weights=weights).tolist())._replace(zoom=zoom)
    moved = (
        keyframe.moved(state._replace(texture=keyframe.state.texture)).carried(back)
        for keyframe, state in zip(keyframes, states, strict=True)
    )
    return tuple(moved), geometry, zoom, np.subtract(slips, back)[:, :7]


@kernel
def _sight(model: Model, state: State, out: Evidence, seen: Sightings, row: int) -> None:
    """Write the row of `seen` for a keyframe that has just been matched on both fine levels."""
    cells = worthy_cells(model.worth, model.starts[0], model.starts[2])
    jacobian, found = cell_jacobian(model, state, cells, out), columns_of(out.cells, cells)
    trust = cell_trust(found, cell_variance(model, state, state.shape, cells), found, True)
    n, roots = len(cells), seen.roots[row]
    for at, i in enumerate(cells):
        a = np.sqrt(trust[0, at] + np.float32(1e-9))  # trust = [[a, 0], [b, c]] [[a, b], [0, c]]
        b = trust[1, at] / a
        c = np.sqrt(max(trust[2, at] - b * b, np.float32(0)))
        roots[0, i], roots[1, i], roots[2, i] = a, b, c
    _whiten(found.reshape(-1)[: 2 * n].reshape(1, 2, n), cells, roots, seen.shifts[row : row + 1])
    _whiten(jacobian, cells, roots, seen.jacobians[row])
    (x, y, z), rotation, moves = state.position, state.rotation, seen.moves[row]
    for way in range(2):
        for at, i in enumerate(cells):
            across, down, away = jacobian[3, way, at], jacobian[4, way, at], jacobian[5, way, at]
            for axis in range(3):
                moves[axis, way, i] = (
                    rotation[0, axis] * across + rotation[1, axis] * down + rotation[2, axis] * away
                )
            # A longer lens spreads the image. The head backs away and turns with its ray, as in `Zero`.
            spread = out.posed[0, 0, i] * across + out.posed[0, 1, i] * down
            moves[3, way, i] = spread + z * away + (y * jacobian[0, way, at] - x * jacobian[1, way, at]) / z
    prior = shape_prior(model, state.shape)
    for k in range(len(prior)):
        seen.shapes[row, k] = state.shape[k]
        gradient = prior[k] * state.shape[k] - model.guide_pull[k]
        for other in range(len(prior)):
            seen.priors[row, k, other] = model.guide_precision[k, other] + prior[k] * (k == other)
            gradient += model.guide_precision[k, other] * state.shape[other]
        seen.prior_gradients[row, k] = gradient


@kernel
def _whiten(rows: np.ndarray, cells: np.ndarray, roots: np.ndarray, out: np.ndarray) -> None:
    """Some cells' `rows` (r, 2, len(cells)), times their `roots` (3, m), into `out` (r, 2, m)."""
    for p in range(len(rows)):
        for at in range(len(cells)):
            i, x, y = np.uint64(cells[at]), rows[p, 0, at], rows[p, 1, at]
            out[p, 0, i], out[p, 1, i] = roots[0, i] * x + roots[1, i] * y, roots[2, i] * y
