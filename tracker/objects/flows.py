"""The shape half of a model: flow prototypes of the whole, or of hierarchical components (3.1, 4.1)."""

from collections.abc import Iterator

import numpy as np

from tracker.errors import ProtoposeError
from tracker.ispm.fsm import LinearModel, centred, radius
from tracker.objects.examples import Parts

MOST_MODES = 30  # of one linear model
_KEEP = 0.995
_PART_WARP = 0.08  # standard deviation of each term of a component's own affine map
_PART_SLIDE = 0.04  # and of its own shift, over the object's radius
_MOST_PARTS = 32
# Scale, turn and the two shifts; then stretch and shear. Each acts on (x, y, 1).
_AFFINE = np.array(
    [
        [[1, 0, 0], [0, 1, 0]],
        [[0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, 0, 0]],
        [[0, 0, 0], [0, 0, 1]],
        [[1, 0, 0], [0, -1, 0]],
        [[0, 1, 0], [1, 0, 0]],
    ]
)


def affine_flows(points: np.ndarray) -> np.ndarray:
    """(6, n, 2): what scale, turn, the shifts, stretch and shear do to points (n, 2), about the origin."""
    return np.column_stack([points, np.ones(len(points))]) @ _AFFINE.transpose(0, 2, 1)


def is_affine(name: str) -> bool:
    return name.rpartition("/")[2].startswith("affine ")


def checked_parts(parts: Parts, count: int) -> dict[str, list[int]]:
    if len(parts) > _MOST_PARTS or any(name.count("/") > _MOST_PARTS for name in parts):
        raise ProtoposeError(f"A model may have at most {_MOST_PARTS} parts, and as many levels of them.")
    owners: dict[int, str] = {}
    for name, indices in parts.items():
        if not name or not len(indices):
            raise ProtoposeError(f"The part '{name}' needs a name and at least one point.")
        for index in indices:
            if not 0 <= index < count:
                raise ProtoposeError(
                    f"The part '{name}' has point {index + 1}, but points run from 1 to {count}."
                )
            if owners.setdefault(index, name) != name:
                raise ProtoposeError(f"Point {index + 1} is in both '{owners[index]}' and '{name}'.")
    return {name: sorted(set(indices)) for name, indices in parts.items()}


def owners_of(parts: Parts, count: int) -> np.ndarray:
    """(count,): the name of each point's part, or "" for none."""
    owners = np.full(count, "", dtype=object)
    for name, indices in parts.items():
        owners[list(indices)] = name
    return owners.astype(str)


def learn_flows(shapes: np.ndarray, base: np.ndarray, parts: Parts) -> dict[str, np.ndarray]:
    """Named flows (n, 2), each of one standard deviation, from shapes (m, n, 2) in the frame of `base`."""
    owners = owners_of(parts, len(base))
    if len(set(owners)) == 1:
        return dict(_modes("shape", shapes - base, base, np.arange(len(base))))
    paths = [(*owner.split("/"), "") if owner else ("",) for owner in owners]
    return dict(_component(shapes - base, base, paths, np.arange(len(base)), depth=0))


def _component(
    moves: np.ndarray, base: np.ndarray, paths: list[tuple[str, ...]], members: np.ndarray, depth: int
) -> Iterator[tuple[str, np.ndarray]]:
    """A linear model of where this component's children lie, and then each child's own flows."""
    prefix = paths[members[0]][:depth]
    steps = np.array([paths[member][depth] for member in members])
    children = {step: members[steps == step] for step in dict.fromkeys(steps)}
    if len(children) > 1:
        places = np.zeros_like(moves)
        for child in children.values():
            places[:, child] = moves[:, child].mean(axis=1, keepdims=True)
        if depth:  # the component's own place belongs to the level above
            places[:, members] = centred(places[:, members])
        yield from _modes("/".join([*prefix, "layout"]), places, base, members)
    for step, child in children.items():
        if step:
            yield from _component(moves, base, paths, child, depth + 1)
            continue
        name, own = "/".join(prefix) or "rest", np.zeros_like(moves)
        own[:, child] = centred(moves[:, child])
        yield from _modes(f"{name}/shape", own, base, child)
        sizes = np.array([_PART_WARP] * 2 + [_PART_SLIDE * radius(base)] * 2 + [_PART_WARP] * 2)
        flows = np.zeros((6, *base.shape))
        flows[:, child] = affine_flows(centred(base[child])) * sizes[:, None, None]
        yield from ((f"{name}/affine {number}", flow) for number, flow in enumerate(flows, 1))


def _modes(
    name: str, moves: np.ndarray, base: np.ndarray, members: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Principal components about the base, of the prototypes that have all these points."""
    known = moves[:, members][np.isfinite(moves[:, members]).all(axis=(1, 2))]
    model = LinearModel.fit(np.concatenate([known, -known]), _KEEP, MOST_MODES)
    for number, mode in enumerate(model.unit_modes, 1):
        if np.abs(mode).max() > 1e-4 * radius(base):
            flow = np.zeros_like(base)
            flow[members] = mode
            yield f"{name} {number}", flow
