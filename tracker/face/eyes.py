"""The eye components: lids and gaze read from a small patch, without the teacher.

Both eyes share one model, the left seen in a mirror. Its prototypes are the patches that the teacher
labelled, and closed and glancing eyes warped from the most ordinary of them.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from tracker.face.template import load_face
from tracker.prototypes.component import (
    Component,
    Grid,
    analyse_patch,
    learn_analysis,
    normalise,
    sample_patches,
)
from tracker.prototypes.model import State
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import kernel

SIDES = ("right", "left")
_SPACING = 0.2  # cm
_ROWS, _COLUMNS, _BORDER = 9, 14, 2
_PATCH = Grid.of(_ROWS, _COLUMNS)
STORED_SHAPE = (_ROWS + 2 * _BORDER, _COLUMNS + 2 * _BORDER)
_STORED = Grid.of(*STORED_SHAPE)
MOST_EXAMPLES = 32
_NUDGES = np.array([(0, 0), (0.6, 0), (-0.6, 0), (0, 0.4), (0, -0.4)], np.float32)  # samples
_TEACHER_NOISE = 0.12  # of the lid gap; a smaller change is not believed
_SHUT = 0.8  # the teacher leaves a shut eye a fifth of its gap at most
_WIDE = 0.35  # and wide eyes add this much
_RAISED = 0.1  # cm from the line between the corners up to a patch's centre
_WARPED_WEIGHT, _RIDGE = 0.3, 1e-3
_MEMORY = 6000  # uses
_LID_HEIGHT = 0.7  # cm of skin above the lashes that a blink stretches
# An example's marks: cm in the patch's axes. The iris is measured towards the nose.
UPPER_LID, LOWER_LID, IRIS_IN, IRIS_DOWN = range(4)
# What the model reads, as shares of their full range.
CLOSED, WIDE, LOOK_IN, LOOK_DOWN, NOVELTY = range(5)


@cache
def _eye_points() -> np.ndarray:
    """(2, 5): each eye's outer and inner corner, the middle of its upper and lower lid, and its iris."""
    spec = load_face().spec
    lids = [(spec["outlines"][f"{side}_upper_lid"], spec["outlines"][f"{side}_lower_lid"]) for side in SIDES]
    irises = spec["eyes"]["iris"]
    return np.array(
        [(up[0], up[-1], up[4], low[4], iris) for (up, low), iris in zip(lids, irises, strict=True)]
    )


def eye_frames(mesh: np.ndarray) -> np.ndarray:
    """(2, 3, 3): each patch's centre, step towards the nose and step down, in the head's axes."""
    outer, inner = mesh[_eye_points()[:, :2].T]
    across = (inner - outer) / np.linalg.norm(inner - outer, axis=1, keepdims=True)
    centre = (outer + inner) / 2 - (0, _RAISED, 0.5)  # the eyeball bulges beyond the corners
    return np.stack([centre, _SPACING * across, np.tile((0, _SPACING, 0), (2, 1))], axis=1)


@dataclass(frozen=True, eq=False)
class Eyes:
    """Labelled examples, oldest first, each of both eyes."""

    patches: np.ndarray  # (count, 2, 13, 18) float32 grey levels
    marks: np.ndarray  # (count, 2, 4)
    uses: np.ndarray  # (count, 2) float32: in how many frames each was the nearest; reading adds to it

    @classmethod
    def none(cls) -> "Eyes":
        return cls(
            np.zeros((0, 2, *STORED_SHAPE), np.float32), np.zeros((0, 2, 4)), np.zeros((0, 2), np.float32)
        )

    def with_example(self, pyramid: Pyramid, frames: np.ndarray, state: State, shape: np.ndarray) -> "Eyes":
        """Add the eyes of a frame, whose pose-free `shape` (478, 3) the teacher gave."""
        patches = np.empty((2, len(_STORED.across)), np.float32)
        if not sample_patches(pyramid, frames, state.rotation, state.position, _STORED, patches).all():
            return self
        points = shape[_eye_points()]
        upper, lower, iris = (
            points[:, 2:] - points[:, :2].mean(axis=1, keepdims=True) + (0, _RAISED, 0)
        ).T.transpose(1, 2, 0)
        marks = np.column_stack([upper[:, 1], lower[:, 1], iris[:, 0] * (1, -1), iris[:, 1]])
        uses = self.uses * np.float32(min(1, _MEMORY / (self.uses.sum() + 1)))
        new = patches.reshape(1, 2, *STORED_SHAPE), marks[None], np.ones((1, 2), np.float32)
        eyes = Eyes(*map(np.vstack, zip((self.patches, self.marks, uses), new, strict=True)))
        if len(eyes.marks) <= MOST_EXAMPLES:
            return eyes
        both = eyes._prototypes.reshape(len(eyes.marks), -1)
        older, newer = np.unravel_index(np.triu(both @ both.T, 1).argmax(), (len(both),) * 2)
        eyes.uses[newer] += eyes.uses[older]
        return Eyes(*(np.delete(each, older, axis=0) for each in (eyes.patches, eyes.marks, eyes.uses)))

    @cached_property
    def _prototypes(self) -> np.ndarray:
        return _cut(self.patches.reshape(-1, *STORED_SHAPE), _NUDGES[:1])

    @cached_property
    def _ordinary(self) -> np.ndarray:
        """(count,): how much each example says of the eyes at rest: open, and often seen."""
        gaps = (self.marks[..., LOWER_LID] - self.marks[..., UPPER_LID]).min(axis=1)
        is_open = gaps > 0.6 * min(gaps.max(), load_face().spec["eyes"]["usual_gap"])
        return self.uses.sum(axis=1) * (is_open + 1e-6)

    @cached_property
    def rest_gap(self) -> np.ndarray:
        """(2,), cm between the lids."""
        usual = load_face().spec["eyes"]["usual_gap"]
        if not len(self.marks):
            return np.full(2, usual)
        return np.maximum(
            _median(self.marks[..., LOWER_LID] - self.marks[..., UPPER_LID], self._ordinary), usual / 2
        )

    @cached_property
    def component(self) -> Component:
        if not len(self.marks):
            size = _ROWS * _COLUMNS
            return Component(*(np.zeros(shape, np.float32) for shape in [(0, size), (0,), (4, size + 1)]))
        closed = 1 - (self.marks[..., LOWER_LID] - self.marks[..., UPPER_LID]) / self.rest_gap
        iris = self.marks[..., IRIS_IN:]
        # Looking ahead, the eyes mirror each other; a glance moves one in and the other out.
        look = (iris - _median(iris.mean(axis=1), self._ordinary)) / load_face().spec["eyes"]["full_look"]
        labels = np.dstack(
            [
                np.where(closed > _TEACHER_NOISE, np.minimum(closed / _SHUT, 1), 0),
                np.clip((-closed - _TEACHER_NOISE) / _WIDE, 0, 1),
                look * (closed < 0.5)[..., None],
            ]
        )
        plainest = np.argmin(np.abs(closed).sum(axis=1) + np.abs(look).sum(axis=(1, 2)) / 4)
        made = map(_warped, self.patches[plainest], self.marks[plainest], labels[plainest])
        taught = self.patches.reshape(-1, *STORED_SHAPE), labels.reshape(-1, 4)
        patches, labels = map(np.vstack, zip(taught, *made, strict=True))
        weights = np.where(np.arange(len(labels)) < self.uses.size, 1, _WARPED_WEIGHT)
        copies = len(_NUDGES)
        analysis = learn_analysis(
            _cut(patches, _NUDGES), np.tile(labels, (copies, 1)), np.tile(weights, copies), _RIDGE
        )
        return Component(self._prototypes, self.uses.ravel(), analysis)


def _median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column of (count, 2), with weighted rows."""
    order = values.argsort(axis=0)
    middle = (weights[order].cumsum(axis=0) < weights.sum() / 2).sum(axis=0)
    return values[order[middle, (0, 1)], (0, 1)]


def with_lids(shape: np.ndarray, eyes: Eyes, readings: np.ndarray) -> np.ndarray:
    """A pose-free shape (V, 3) with its upper lids where the components' `readings` put them."""
    outlines, shape = load_face().spec["outlines"], shape.copy()
    for side, gap, reading in zip(SIDES, eyes.rest_gap, readings.clip(0, 1), strict=True):
        upper, lower = outlines[f"{side}_upper_lid"], outlines[f"{side}_lower_lid"]
        arch = np.sin(np.linspace(0, np.pi, len(upper)))
        shape[upper, 1] = shape[lower, 1] - arch * gap * (1 - reading[CLOSED]) * (1 + _WIDE * reading[WIDE])
    return shape


def _cut(stored: np.ndarray, nudges: np.ndarray) -> np.ndarray:
    """Normalised patches (nudges * count, d) from the middle of stored ones, each moved by under a sample."""

    def moved(x: int, y: int) -> np.ndarray:
        return stored[:, _BORDER + y : _BORDER + y + _ROWS, _BORDER + x : _BORDER + x + _COLUMNS]

    shares = np.abs(nudges).sum(axis=1)
    steps = np.sign(nudges).astype(int)
    cut = [
        (1 - share) * moved(0, 0) + share * moved(*step) for share, step in zip(shares, steps, strict=True)
    ]
    patches = np.vstack(cut).reshape(-1, _ROWS * _COLUMNS)
    normalise(patches, _PATCH)
    return patches


def _warped(patch: np.ndarray, marks: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One eye with its lid lowered and its iris moved, by flow fields; and the labels of those."""
    moves = np.array(
        [(shut, across, 0) for shut in (0, 0.5) for across in (-0.7, 0, 0.7)]
        + [(0, 0, -0.6), (0.1, 0, 0.6), (-0.4, 0, 0), (0.75, 0, 0), (1, 0, 0), (1, 0, 0)]
    )
    shut, across, down = moves.T[:, :, None]
    full_across, full_down = load_face().spec["eyes"]["full_look"]
    x, y = _STORED.across * _SPACING, _STORED.down * _SPACING
    arch = np.clip(1 - (x / 1.45) ** 2, 0, 1)
    upper, lower = _RAISED + (marks[[UPPER_LID, LOWER_LID], None] - _RAISED) * arch
    lid, top = upper + shut * (lower - upper), upper - _LID_HEIGHT
    stretched = np.where(y > top, top + (y - top) * _LID_HEIGHT / (lid - top), y)
    inside = np.clip(np.minimum(y - lid, lower - y) / _SPACING + 0.5, 0, 1) * np.sqrt(arch)
    from_x = x - inside * across * full_across
    from_y = np.where(
        y < lid,
        stretched,
        np.where((shut < 0) & (y < upper), upper + _SPACING / 2, y - inside * down * full_down),
    )
    maps = [
        (value / _SPACING + (size - 1) / 2).astype(np.float32)
        for value, size in zip((from_y, from_x), STORED_SHAPE, strict=True)
    ]
    patches = cv2.remap(patch, maps[1], maps[0], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    closed = label[CLOSED] + (1 - label[CLOSED]) * np.where(shut > _TEACHER_NOISE, shut, 0)
    labels = np.hstack([closed, np.maximum(-2 * shut, 0), (label[LOOK_IN:] + moves[:, 1:]) * (shut <= 0.5)])
    return patches.reshape(-1, *STORED_SHAPE), labels


def read_eyes(component: Component, pyramid: Pyramid, frames: np.ndarray, state: State) -> np.ndarray:
    """(2, 5): each eye's CLOSED, WIDE, LOOK_IN and LOOK_DOWN, then its novelty; NaN if it is out of view."""
    return _read(component, pyramid, frames, state.rotation, state.position, _PATCH)


@kernel
def _read(
    component: Component,
    pyramid: Pyramid,
    frames: np.ndarray,
    rotation: np.ndarray,
    position: np.ndarray,
    grid: Grid,
) -> np.ndarray:
    readings, patches = np.full((2, NOVELTY + 1), np.nan), np.zeros((2, len(grid.across)), np.float32)
    in_view = sample_patches(pyramid, frames, rotation, position, grid, patches)
    normalise(patches, grid)
    for eye in range(2):
        if in_view[eye]:
            readings[eye, NOVELTY] = analyse_patch(component, patches[eye], readings[eye])
    return readings
