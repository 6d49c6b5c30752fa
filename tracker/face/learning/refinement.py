"""One round of learning: register every keyframe to the base image, then correct the geometry."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from tracker.face.expressions import audited_difference, measure_map
from tracker.face.layout import face_layout
from tracker.face.learning.geometry import Sightings, refine_depth, refine_flows
from tracker.face.learning.keyframes import Keyframe, line_of_sight
from tracker.face.learning.user_model import UserModel
from tracker.prototypes.cells import SHIFT_X, SHIFT_Y, Evidence
from tracker.prototypes.fitter import (
    Search,
    advance,
    cell_slopes,
    cell_trust,
    cell_variance,
    descend,
    look,
    shape_prior,
)
from tracker.prototypes.model import Model, State
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel

_REGISTER = Search(steps=2)
_MOST_DRIFT = 0.4  # cm; from the expression that a keyframe was taken with
_AT_REST = 0.1  # a smaller shape weight is taken for a trick of the light, and left to the texture


class Correct(Enum):
    """What a round changes, besides the keyframes' places and so the texture prototypes."""

    NOTHING = auto()
    DEPTH = auto()
    # This suits a calibration, which shows each expression plainly. Done for minutes on ordinary talk, it
    # lets the modes wander from what they are named for.
    DEPTH_AND_FLOWS = auto()


def improve(likeness: UserModel, rest: np.ndarray, correct: Correct) -> UserModel:
    """Keyframes are matched without texture prototypes, which would only confirm their old places."""
    base, *others = likeness.keyframes
    if not others:
        return likeness
    layout, model, geometry = face_layout(), likeness.plain._replace(rest=rest), likeness.geometry
    fine, evidence = len(geometry.depth), Evidence.empty(len(model.base))
    seen = Sightings.empty(len(others), len(rest), fine)
    states = [keyframe.state._replace(texture=keyframe.state.texture[..., :0]).copy() for keyframe in others]
    for row, (keyframe, state) in enumerate(zip(others, states, strict=True)):
        _sight(model, keyframe.pyramid, state, _REGISTER, evidence, seen, row)
    seen.shapes[:] -= base.state.shape

    places, steps = model.frames[0, :, :fine], np.zeros(seen.slopes.shape[:2])
    if correct is not Correct.NOTHING:
        turns = np.degrees(np.arccos(np.minimum([line_of_sight(state) @ model.home for state in states], 1)))
        rays = geometry.rays(places.T).T
        depth, held, steps = refine_depth(seen, turns, rays, geometry.depth, rest - base.state.shape, layout)
        geometry = replace(
            geometry, depth=depth, depth_variance=1 / (1 / layout.depth_variance[:fine] + held)
        )
    if correct is Correct.DEPTH_AND_FLOWS:
        fixes, variance, carried = refine_flows(seen, places, geometry.flow_fixes, layout)
        geometry = replace(geometry, flow_fixes=fixes, flow_variance=variance)
        for step, state, motion in zip(steps, states, carried, strict=True):
            step[:6] += (motion.reshape(2, 3) @ state.rotation.T).ravel()
    measures, at_rest = measure_map(geometry.modes), _AT_REST * (1 + 1.5 * layout.either_way)
    for keyframe, state, step in zip(others, states, steps, strict=True):
        advance(state, step)
        if audited_difference(measures, state.shape, keyframe.vouched) > _MOST_DRIFT:
            state.shape[:] = keyframe.vouched
        np.copyto(state.shape, rest, where=np.abs(state.shape - rest) < at_rest)
    return UserModel.of((base, *map(Keyframe.moved, others, states)), geometry)


@kernel
def _sight(
    model: Model, pyramid: Pyramid, state: State, search: Search, out: Evidence, seen: Sightings, row: int
) -> None:
    """Fit a keyframe on both fine levels at once, and write its row of `seen`."""
    cells = np.nonzero(model.worth[: model.starts[2]])[0]
    precision = np.zeros((seen.slopes.shape[1], seen.slopes.shape[1]))
    for step in range(search.steps):
        for level in range(2):
            lo, hi = model.starts[level], model.starts[level + 1]
            look(model, pyramid, state, level, lo + np.nonzero(model.worth[lo:hi])[0], step == 0, search, out)
        if descend(model, state, cells, search, 0.0, out, precision) < search.settled:
            break
    slopes, found = cell_slopes(model, state, cells, out), out.cells[:, cells]
    trust = cell_trust(found, cell_variance(model, state, state.shape, cells), found[:2], True)
    for at, i in enumerate(cells):
        a = np.sqrt(trust[0, at] + np.float32(1e-9))  # Cholesky: trust = [[a, 0], [b, c]] [[a, b], [0, c]]
        b = trust[1, at] / a
        c = np.sqrt(max(trust[2, at] - b * b, np.float32(0)))
        seen.shifts[row, 0, i] = a * found[SHIFT_X, at] + b * found[SHIFT_Y, at]
        seen.shifts[row, 1, i] = c * found[SHIFT_Y, at]
        for p in range(len(slopes)):
            seen.slopes[row, p, 0, i] = a * slopes[p, 0, at] + b * slopes[p, 1, at]
            seen.slopes[row, p, 1, i] = c * slopes[p, 1, at]
        for axis in range(3):
            for way in range(2):
                for other in range(3):
                    seen.moves[row, axis, way, i] += (
                        state.rotation[other, axis] * seen.slopes[row, 3 + other, way, i]
                    )
    prior = shape_prior(model, state.shape)
    for k in range(len(prior)):
        seen.shapes[row, k], seen.priors[row, k] = state.shape[k], prior[k]
