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
from tracker.prototypes.cells import SHIFT_X, SHIFT_Y, Evidence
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
    x, y, z = state.position[0], state.position[1], state.position[2]
    for at, i in enumerate(cells):
        a = np.sqrt(trust[0, at] + np.float32(1e-9))  # trust = [[a, 0], [b, c]] [[a, b], [0, c]]
        b = trust[1, at] / a
        c = np.sqrt(max(trust[2, at] - b * b, np.float32(0)))
        seen.roots[row, 0, i], seen.roots[row, 1, i], seen.roots[row, 2, i] = a, b, c
        seen.shifts[row, 0, i] = a * found[SHIFT_X, at] + b * found[SHIFT_Y, at]
        seen.shifts[row, 1, i] = c * found[SHIFT_Y, at]
        for p in range(len(jacobian)):
            seen.jacobians[row, p, 0, i] = a * jacobian[p, 0, at] + b * jacobian[p, 1, at]
            seen.jacobians[row, p, 1, i] = c * jacobian[p, 1, at]
        for way in range(2):
            for axis in range(3):
                for other in range(3):
                    seen.moves[row, axis, way, i] += (
                        state.rotation[other, axis] * jacobian[3 + other, way, at]
                    )
            # A longer lens spreads the image. The head backs away and turns with its ray, as in `Zero`.
            spread = out.posed[0, 0, i] * jacobian[3, way, at] + out.posed[0, 1, i] * jacobian[4, way, at]
            turned = (y * jacobian[0, way, at] - x * jacobian[1, way, at]) / z
            seen.moves[row, 3, way, i] = spread + z * jacobian[5, way, at] + turned
    prior = shape_prior(model, state.shape)
    for k in range(len(prior)):
        seen.shapes[row, k] = state.shape[k]
        gradient = prior[k] * state.shape[k] - model.guide_pull[k]
        for other in range(len(prior)):
            seen.priors[row, k, other] = model.guide_precision[k, other] + prior[k] * (k == other)
            gradient += model.guide_precision[k, other] * state.shape[other]
        seen.prior_gradients[row, k] = gradient
