"""Naming the expression: channels from the pose-free shape weights and the eye components."""

from functools import cache

import numpy as np

from tracker.face.template import load_face

_EYE_CHANNELS = ("eyeBlink", "eyeWide", "eyeLookIn", "eyeLookDown", "eyeLookOut", "eyeLookUp")
_DEAD_ZONE = 0.05
_BLINK_DEAD_ZONE = 0.12


@cache
def channel_names() -> tuple[str, ...]:
    """The shape's channels, then the right eye's, then the left's."""
    eyes = (name + side for side in ("Right", "Left") for name in _EYE_CHANNELS)
    return (*load_face().spec["channels"], *eyes)


def measure_map(modes: np.ndarray) -> np.ndarray:
    """(measures, K): the cm that each weight of `modes` (K, V, 3) adds to each of the face's measures."""
    measures = load_face().spec["measures"].values()
    return np.array(
        [modes[:, each["points"]].sum(axis=1) @ each["along"] / len(each["points"]) for each in measures]
    )


def audited_difference(measures: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """The most cm by which two sets of shape weights differ, in the `measures` that the teacher sees well."""
    return float(np.abs(measures.dot(a - b)[_audited()]).max())


@cache
def _audited() -> np.ndarray:
    return np.flatnonzero([each.get("audited", False) for each in load_face().spec["measures"].values()])


@cache
def channels_of_measures() -> np.ndarray:
    """(shape channels, measures)"""
    spec = load_face().spec
    rows = dict(zip(spec["measures"], np.eye(len(spec["measures"])), strict=True))
    for name, terms in spec["channels"].items():
        rows[name] = np.sum([amount * rows[term] for term, amount in terms.items()], axis=0)
    return np.array([rows[name] for name in spec["channels"]])


@cache
def is_of_brows(table: str) -> np.ndarray:
    """Which entries of "modes", "measures" or "channels" belong to the brows. The rest are the mouth's."""
    return np.array(["brow" in name for name in load_face().spec[table]])


@cache
def needs_true_rest() -> np.ndarray:
    """Which shape channels a fading smile would set off, if rest were judged from the smile."""
    return np.array([name.startswith(("mouthPucker", "mouthFrown")) for name in load_face().spec["channels"]])


@cache
def _dead_zones() -> np.ndarray:
    return np.array([_BLINK_DEAD_ZONE if name.startswith("eye") else _DEAD_ZONE for name in channel_names()])


def name_expression(shape_channels: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """All channels, 0 to 1, from the shape's raw ones and the (2, 4) that the eye components read."""
    values, dead = (
        np.concatenate([shape_channels, eyes[0], -eyes[0, 2:], eyes[1], -eyes[1, 2:]]),
        _dead_zones(),
    )
    return np.minimum(np.maximum((values - dead) / (1 - dead), 0), 1)
