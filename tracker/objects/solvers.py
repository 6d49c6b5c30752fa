"""The paper's two minimisers (3.2, 3.3), for one level of the pyramid, made of the fitter's own steps."""

import numpy as np

from tracker.objects.appearance import Appearance, fold_similarity
from tracker.prototypes.cells import (
    FACING,
    SHIFT_X,
    SHIFT_Y,
    Evidence,
    compare_cells,
    place_cells,
    sample_cells,
)
from tracker.prototypes.fitter import (
    Search,
    cell_jacobian,
    cell_trust,
    cell_variance,
    descend,
    look,
    squared_error,
)
from tracker.prototypes.model import Model, State
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel

_RIGID = 6  # the fitter's first unknowns, a turn and a move in space, which stay frozen here
_STEPS_DRAWN, _STEPS_PHOTOGRAPHED = 12, 4
_SETTLED = 0.02  # samples
_DAMPING = 1e-3
_BATCH = 8  # cells, for one stochastic step
_BATCHES = 14  # between renderings of the texture
_RATES = (0.2, 0.1, 0.05)  # one for each rendering


def levenberg_marquardt(
    appearance: Appearance, pyramid: Pyramid, state: State, level: int, out: Evidence
) -> None:
    """Improve `state` in place. On drawings, a step that raises the error is taken back, with more damping.

    On photographs the cells' weights change with every step, so errors do not compare and every step stands.
    """
    model = appearance.cells
    cells, search, precision = _set_up(appearance, level)
    best, least, damping = state.copy(), np.inf, _DAMPING
    for _ in range(_STEPS_PHOTOGRAPHED if appearance.relight else _STEPS_DRAWN):
        look(model, pyramid, state, level, cells, True, search, out)
        if not appearance.relight:
            in_view = (
                np.mean(out.cells[FACING, cells] > 0) + 1e-9
            )  # so that leaving the image cannot lower the error
            error = (
                squared_error(model, level, out) / in_view / search.noise**2
                + model.stiffness[:, 0] @ state.shape**2
            )
            if error <= least:
                best, least, damping = state.copy(), error, damping / 10
            else:
                for now, before in zip(state, best, strict=True):
                    now[...] = before
                look(model, pyramid, state, level, cells, True, search, out)
                damping = max(10 * damping, 1.0)
        moved = descend(model, state, cells, search._replace(damping=damping), 0.0, out, precision)
        fold_similarity(state)
        if moved < _SETTLED:
            break


def stochastic_gradient(
    appearance: Appearance, pyramid: Pyramid, state: State, level: int, out: Evidence
) -> None:
    """Improve `state` in place by many small steps, each down the gradient of a few cells drawn at random.

    The flows are far from orthogonal, so the gradient is scaled by the inverse of the curvature at the start.
    """
    model, random = appearance.cells, np.random.default_rng(level)
    cells, search, precision = _set_up(appearance, level)
    look(model, pyramid, state, level, cells, True, search, out)
    descend(model, state.copy(), cells, search._replace(reweightings=0), 0.0, out, precision)
    scaling, batch = np.linalg.inv(precision[_RIGID:, _RIGID:]), min(_BATCH, len(cells))
    runs = np.linspace(cells[0], cells[-1] + 1 - batch, -(-len(cells) // batch)).astype(np.int64)
    for rate in _RATES:
        firsts = np.resize(random.permutation(runs), _BATCHES)
        _stochastic_steps(model, pyramid, state, level, firsts, batch, rate * scaling, search, out)
        fold_similarity(state)
        look(model, pyramid, state, level, cells, True, search, out)


def _set_up(appearance: Appearance, level: int) -> tuple[np.ndarray, Search, np.ndarray]:
    """A level's cells, how to compare them, and room for the precision of the unknowns."""
    search = Search(
        relight=appearance.relight,
        noise=float(appearance.contrast[level] + 1e-6),
        reweightings=int(appearance.relight),
        rigid_damping=1e20,
        damping=_DAMPING,
    )
    unknowns = _RIGID + len(appearance.cells.flows)
    return np.arange(*appearance.cells.starts[level : level + 2]), search, np.zeros((unknowns, unknowns))


@kernel
def _stochastic_steps(
    model: Model,
    pyramid: Pyramid,
    state: State,
    level: int,
    firsts: np.ndarray,
    batch: int,
    scaling: np.ndarray,
    search: Search,
    out: Evidence,
) -> None:
    """One step for each run of `batch` cells that starts at one of `firsts`."""
    gradient, share = np.empty(len(state.shape)), batch / (model.starts[level + 1] - model.starts[level])
    for first in firsts:
        cells = np.arange(first, first + batch)
        place_cells(model, state.rotation, state.position, state.shape, first, first + batch, out)
        sample_cells(pyramid, level, cells, search.relight, out)
        compare_cells(cells, search.relight, search.noise, out)
        slopes, found = cell_jacobian(model, state, cells, out), out.cells[:, first : first + batch].copy()
        variance = cell_variance(model, state, state.shape, cells)
        trust = cell_trust(found, variance, found[SHIFT_X : SHIFT_Y + 1], search.reweightings > 0)
        for k in range(len(gradient)):
            total = 0.0
            for i in range(batch):
                x, y = found[SHIFT_X, i], found[SHIFT_Y, i]
                total += slopes[_RIGID + k, 0, i] * (trust[0, i] * x + trust[1, i] * y)
                total += slopes[_RIGID + k, 1, i] * (trust[1, i] * x + trust[2, i] * y)
            gradient[k] = total / share + model.stiffness[k, 0] * state.shape[k]
        for k in range(len(gradient)):
            total = 0.0
            for other in range(len(gradient)):
                total += scaling[k, other] * gradient[other]
            state.shape[k] -= total
