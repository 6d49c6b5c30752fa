"""Prototypes cut from one frame of a hand: of the whole hand, whose fingers flow, and of its heel alone.

A hand has no one surface that every view shows. So cells are fixed to its skeleton, facing the camera.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from tracker.geometry.lens import Lens
from tracker.hand.template import MIDDLE_KNUCKLE, load_hand
from tracker.prototypes.cells import FACING, Evidence, place_cells, sample_cells
from tracker.prototypes.model import SAMPLES, Model, State
from tracker.prototypes.pyramid import Pyramid, build_pyramid

LEVELS = 3
_MARGIN = 5.5  # cm around the points: for the wrist's cells, and a frame's unforeseen movement
_PLACE_DEVIATION = 0.1  # samples, of a cell's place
_FLOW_DEVIATION = 0.5  # samples more for each cm that a flow moves it
_FINGER_STIFFNESS = 20.0  # precision of the shape weights, about the prototype's own


class HandLayout(NamedTuple):
    """Where the cells of a hand's prototype lie, and which are scored together."""

    blank: Model  # with no grey levels
    spacing: np.ndarray  # (n,), cm
    places: np.ndarray  # of the whole hand (n, 21), as blends of its points; of the heel (n, 3), in cm
    regions: np.ndarray  # (r, n) float32, the cells that are scored together


def _layout(levels: np.ndarray, places: np.ndarray, flows: np.ndarray, regions: np.ndarray) -> HandLayout:
    """`flows` (K, n, 3) move the cells' centres."""
    count, n = flows.shape[:2]
    frame_flows, doubt = np.zeros((count, 3, 3, n), np.float32), np.zeros((2 + count, n), np.float32)
    frame_flows[:, 0], doubt[0] = flows.transpose(0, 2, 1), _PLACE_DEVIATION**2
    doubt[2:] = _FLOW_DEVIATION**2 * (flows**2).sum(axis=2)
    blank = Model(
        starts=np.searchsorted(levels, np.arange(LEVELS + 1)),
        frames=np.zeros((3, 3, n), np.float32),
        flows=frame_flows,
        base=np.zeros((n, SAMPLES), np.float32),
        textures=np.zeros((n, 0, SAMPLES), np.float32),
        gram=np.zeros((n, 0, 0), np.float32),
        part=np.zeros(n, np.int64),
        worth=np.ones(n, np.float32),
        doubt=doubt,
        home=np.array([0.0, 0.0, 1.0]),
        rest=np.zeros(count),
        stiffness=np.tile([_FINGER_STIFFNESS, 0.0, 0.0], (count, 1)),
    )
    spacing = load_hand().spec["cells"]["spacing"] * 2.0**levels
    return HandLayout(blank, spacing, places, np.array(regions, np.float32))


@cache
def hand_layout() -> HandLayout:
    """Its regions are the palm, and then each finger."""
    hand, rows = load_hand(), []
    cells, points = hand.spec["cells"], np.eye(len(hand.template))
    for level in range(LEVELS):
        lines = [(0, [0, end], cells["along_palm"][level]) for end in cells["palm_towards"][level]]
        fingers = enumerate(hand.spec["fingers"].values(), 1)
        lines += [(region, line, cells["along_fingers"][level]) for region, line in fingers]
        for region, line, places in lines:
            for place in places:
                shares = np.maximum(1 - np.abs(np.arange(len(line)) - place), 0)
                rows.append((level, region, shares @ points[line]))
    levels, regions, blends = map(np.array, zip(*rows, strict=True))
    scored = (regions == np.unique(regions)[:, None]) & (levels == levels.min())
    return _layout(levels, blends, blends @ hand.modes, scored)


@cache
def heel_layout() -> HandLayout:
    cells = load_hand().spec["cells"]
    grids = enumerate(zip(cells["heel_x"], cells["heel_y"], strict=True))
    table = np.array([(level, x, y, 0) for level, (xs, ys) in grids for y in ys for x in xs])
    levels = table[:, 0].astype(int)
    return _layout(levels, table[:, 1:], np.zeros((0, len(table), 3)), np.array([levels < LEVELS - 1]))


def hand_pyramid(frame: np.ndarray, lens: Lens, pixels: np.ndarray, distance: float) -> Pyramid:
    """Around a hand whose points are at `pixels` (21, 2)."""
    scale = lens.focal / max(distance, 1.0)
    (left, top), (right, bottom) = pixels.min(axis=0).tolist(), pixels.max(axis=0).tolist()
    margin = scale * _MARGIN
    box = left - margin, top - margin, right + margin, bottom + margin
    return build_pyramid(frame, lens, box, scale * load_hand().spec["cells"]["spacing"], LEVELS)


def facing_camera(rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(3, 3): axes whose z is the line of sight, and whose y runs down the hand as the camera sees it."""
    away = position / math.sqrt(position.dot(position))
    down = rotation[:, 1] - away * away.dot(rotation[:, 1]) + 1e-9 * rotation[:, 2]
    (a, b, c), (x, y, z) = (down / math.sqrt(down.dot(down))).tolist(), away.tolist()
    return np.array([[b * z - c * y, a, x], [c * x - a * z, b, y], [a * y - b * x, c, z]])


def cut_hand(
    pyramid: Pyramid, shape: np.ndarray, rotation: np.ndarray, position: np.ndarray
) -> tuple[Model, State]:
    """The prototype of a hand of this `shape` (21, 3) and pose, and the state at which it matches."""
    layout = hand_layout()
    axes = facing_camera(rotation, position + rotation @ shape[MIDDLE_KNUCKLE]).T @ rotation
    return _cut(layout, pyramid, layout.places @ shape, axes, rotation, position)


def cut_heel(pyramid: Pyramid, rotation: np.ndarray, position: np.ndarray) -> tuple[Model, State]:
    """The prototype of the heel and wrist of a hand in this pose: a flat patch that faces the camera."""
    layout = heel_layout()
    return _cut(layout, pyramid, layout.places, np.eye(3), facing_camera(rotation, position), position)


def _cut(
    layout: HandLayout,
    pyramid: Pyramid,
    centres: np.ndarray,
    axes: np.ndarray,
    rotation: np.ndarray,
    position: np.ndarray,
) -> tuple[Model, State]:
    """The first two rows of `axes` are the cells' across and down, in the model's axes."""
    n, starts = len(centres), layout.blank.starts
    frames, seen = np.empty((3, 3, n), np.float32), Evidence.empty(n)
    frames[0], frames[1:] = centres.T, axes[:2, :, None] * layout.spacing
    model = layout.blank._replace(frames=frames)
    state = State(rotation.copy(), position.copy(), model.rest.copy(), np.zeros((LEVELS, 1, 0)))
    place_cells(model, state.rotation, state.position, state.shape, 0, n, seen)
    for level in range(LEVELS):
        sample_cells(pyramid, level, np.arange(starts[level], starts[level + 1]), True, seen)
    contrast = np.einsum("nj,nj->n", seen.seen, seen.seen)
    worth = np.minimum(contrast / (np.sort(contrast)[n // 2] + np.float32(1e-9)), 1)
    return model._replace(base=seen.seen, worth=worth * (seen.cells[FACING] > 0)), state
