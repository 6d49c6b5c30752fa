"""The eye components: lids and gaze read from a small patch, without the teacher.

Both eyes share one model, the left seen in a mirror. Its prototypes are the patches that the teacher
labelled, and closed and glancing eyes warped from the most ordinary of them.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from tracker.compiled import kernel
from tracker.learning.face import load_face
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
    centre = (outer + inner) / 2 - (0, 0.1, 0.5)  # the eyeball bulges beyond the corners
    return np.stack([centre, _SPACING * across, np.tile((0, _SPACING, 0), (2, 1))], axis=1)


@dataclass(frozen=True, eq=False)
class Eyes:
    """Labelled examples, oldest first, each of both eyes."""

    patches: np.ndarray  # (count, 2, 13, 18) float32 grey levels
    marks: np.ndarray  # (count, 2, 4)

    @classmethod
    def none(cls) -> "Eyes":
        return cls(np.zeros((0, 2, *STORED_SHAPE), np.float32), np.zeros((0, 2, 4)))

    def with_example(self, pyramid: Pyramid, frames: np.ndarray, state: State, shape: np.ndarray) -> "Eyes":
        """Add the eyes of a frame, whose pose-free `shape` (478, 3) the teacher gave."""
        patches = np.empty((2, len(_STORED.across)), np.float32)
        if not sample_patches(pyramid, frames, state.rotation, state.position, _STORED, patches).all():
            return self
        points = shape[_eye_points()]
        points = points[:, 2:] - points[:, :2].mean(axis=1, keepdims=True) + (0, 0.1, 0)
        marks = np.column_stack(
            [points[:, 0, 1], points[:, 1, 1], points[:, 2, 0] * (1, -1), points[:, 2, 1]]
        )
        eyes = Eyes(
            np.vstack([self.patches, patches.reshape(1, 2, *STORED_SHAPE)]), np.vstack([self.marks, [marks]])
        )
        if len(eyes.marks) <= MOST_EXAMPLES:
            return eyes
        both = eyes._prototypes.reshape(len(eyes.marks), -1)
        spare = np.triu(both @ both.T, 1)[1:].max(axis=1).argmax() + 1
        return Eyes(np.delete(eyes.patches, spare, axis=0), np.delete(eyes.marks, spare, axis=0))

    @cached_property
    def _prototypes(self) -> np.ndarray:
        return _cut(self.patches.reshape(-1, *STORED_SHAPE), _NUDGES[:1])

    @cached_property
    def component(self) -> Component:
        if not len(self.marks):
            return Component(
                np.zeros((0, _ROWS * _COLUMNS), np.float32), np.zeros((4, _ROWS * _COLUMNS + 1), np.float32)
            )
        spec = load_face().spec["eyes"]
        gaps = self.marks[..., LOWER_LID] - self.marks[..., UPPER_LID]
        wide_enough = gaps.min(axis=1) > 0.6 * min(gaps.min(axis=1).max(), spec["usual_gap"])
        wide_enough |= ~wide_enough.any()
        rest_gap = np.maximum(np.median(gaps[wide_enough], axis=0), 0.5 * spec["usual_gap"])
        iris = self.marks[..., IRIS_IN:]
        # Looking ahead, the eyes mirror each other; a glance moves one in and the other out.
        ahead = np.median(iris[wide_enough].mean(axis=1), axis=0)
        closed = 1 - gaps / rest_gap
        labels = np.dstack(
            [
                np.where(closed > _TEACHER_NOISE, np.minimum(closed / _SHUT, 1), 0),
                np.clip((-closed - _TEACHER_NOISE) / 0.35, 0, 1),
                (iris - ahead) / spec["full_look"] * (closed < 0.5)[..., None],
            ]
        )
        plain = np.argmin(
            np.abs(closed).sum(axis=1)
            + np.abs(labels[..., LOOK_IN:]).sum(axis=(1, 2)) / 4
            + np.arange(len(gaps)) / 100
        )
        made = [
            _warped(self.patches[plain, eye], self.marks[plain, eye], labels[plain, eye]) for eye in range(2)
        ]
        patches = np.vstack([self.patches.reshape(-1, *STORED_SHAPE), *(patch for patch, _ in made)])
        labels = np.vstack([labels.reshape(-1, 4), *(label for _, label in made)])
        weights = np.where(np.arange(len(labels)) < 2 * len(gaps), 1, 0.3)
        analysis = learn_analysis(
            _cut(patches, _NUDGES), np.tile(labels, (len(_NUDGES), 1)), np.tile(weights, len(_NUDGES)), 1e-3
        )
        return Component(self._prototypes, analysis)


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
    upper, lower = 0.1 + (marks[UPPER_LID] - 0.1) * arch, 0.1 + (marks[LOWER_LID] - 0.1) * arch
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
