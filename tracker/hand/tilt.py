"""The palm's tilt and distance from one label, with how far off each may be.

The teacher's own depths hardly change within 30 degrees of facing the camera. So small networks read the
tilt from all of its points. `scripts/hand_tilt.py` trains them on rendered hands.
"""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tracker.geometry.lens import Lens
from tracker.hand.template import HEEL, MIDDLE_KNUCKLE, load_hand
from tracker.teacher.hand import Label

UNIT = 20.0  # degrees, and hundredths of log distance, for an output of 1
_PALM_RADIUS = 4.0  # cm, about which the palm's points lie from their mean


class UprightLabel(NamedTuple):
    """A label as the networks take it: of a right hand, fingers up, in mid-frame and of a standard size."""

    points: np.ndarray  # (2, 21, 3): the teacher's points in the picture, and its metric ones
    axes: np.ndarray  # (3, 3): its axes as rows, in the camera's. A left hand's are mirrored
    distance: float  # cm, of a flat palm that would look this large


class Tilt(NamedTuple):
    """What the networks say of one label."""

    normal: np.ndarray  # (3,): the hand's z axis, in the camera's axes
    variances: np.ndarray  # (2,): of yaw and of pitch, in square degrees
    distance: float  # cm: the heel's z


def upright(label: Label, right: bool, lens: Lens) -> UprightLabel:
    assert label.world is not None
    palm, both = load_hand().palm, np.array([label.points, label.world])
    both -= both[:, palm].mean(axis=1, keepdims=True)
    x, y = (both[0, MIDDLE_KNUCKLE] - both[0, HEEL])[:2].tolist()
    angle, side = math.atan2(x, -y), 1 if right else -1
    cos, sin = math.cos(angle), math.sin(angle)
    turn = np.array([[side * cos, side * sin, 0], [-sin, cos, 0], [0, 0, 1]])
    scale = _PALM_RADIUS / max(math.sqrt(np.square(both[0, palm, :2]).sum() / len(palm)), 1e-6)
    both[0] *= scale
    sight = np.append(lens.rays(label.points[palm, :2]).mean(axis=0), 1)
    a, b, c = (sight / np.linalg.norm(sight)).tolist()
    k = 1 / (1 + c)  # the rows below are the least turn from the camera's axis to the line of sight
    facing = np.array([[1 - k * a * a, -k * a * b, -a], [-k * a * b, 1 - k * b * b, -b], [a, b, c]])
    return UprightLabel(both @ turn.T, turn @ facing, lens.focal * scale)


def activations(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """Each layer's output. `layers` alternates weights and biases, and may stack several networks."""
    outputs = [inputs]
    for index in range(0, len(layers), 2):
        summed = outputs[-1] @ layers[index] + layers[index + 1]
        outputs.append(summed if index + 2 == len(layers) else np.maximum(summed, 0))
    return outputs


def predict(layers: list[np.ndarray], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and deviations (n, 3) of two tilts and the log distance, for inputs (n, 126).

    Each network gives three values and the log of its likely error in each. Their disagreement adds to that.
    """
    outputs = activations(layers, inputs)[-1]
    means, errors = outputs[..., :3], np.exp(np.minimum(outputs[..., 3:], 3))
    return UNIT * means.mean(axis=0), UNIT * np.sqrt(errors.mean(axis=0) ** 2 + means.var(axis=0))


def measure_tilt(label: Label, right: bool, lens: Lens) -> Tilt:
    seen = upright(label, right, lens)
    (means,), (deviations,) = predict(_layers(), seen.points.reshape(1, -1))
    across = np.sin(np.radians(np.clip(means[:2], -80, 80)))
    normal = np.append(across, math.sqrt(max(1 - across @ across, 0.01))) @ seen.axes
    variances = deviations[:2] ** 2 @ seen.axes[:2, :2] ** 2
    distance = seen.distance * math.exp(min(max(means[2] / 100, -1.0), 1.0))
    return Tilt(normal / np.linalg.norm(normal), variances, distance)


@cache
def _layers() -> list[np.ndarray]:
    stored = json.loads((files("protopose_models") / "hand" / "tilt.json").read_bytes())
    return [np.array(layer["values"]).reshape(layer["shape"]) * layer["step"] for layer in stored]
