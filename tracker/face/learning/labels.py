"""What the teacher's labels agree on: the head's shape at rest, its straight ahead, its size and its flows.

Each label errs by a degree or two, and more in a turn or an expression. So no frame is privileged: the
model is tied to a weighted mean of them all, which soon forgets how tracking began.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tracker.face.learning.keyframes import Keyframe, degrees_turned, signature
from tracker.face.measures import RIGHT_EYE, face_measures
from tracker.face.template import MESH_POINTS, load_face
from tracker.geometry.lens import Lens
from tracker.geometry.rotations import turn
from tracker.prototypes.model import State
from tracker.tracking.zero import Zero

_MOST_LABELS = 160
_FRONTAL = 12.0  # degrees from the camera at which a label counts a quarter
_RESTFUL = 16.0  # and the same for its distance from rest, in the teacher's noise
# From the front the teacher takes part of a nod for a change of shape. From the side (a sine) it does not.
_PITCH_GAIN, _PITCH_SEEN = 1.3, 0.25
_FLOW_PRIOR = 1.0  # a shipped flow is worth this many labels of its whole expression


class FaceLabel(NamedTuple):
    """The teacher's answer for one frame."""

    points: np.ndarray  # (478, 3) pixels
    shape: np.ndarray  # (478, 3), cm in the head's axes as the teacher sees them
    rotation: np.ndarray
    position: np.ndarray
    measures: np.ndarray  # (J,)

    @classmethod
    def of(cls, points: np.ndarray, lens: Lens) -> "FaceLabel":
        shape, rotation, position = load_face().place(points, lens)
        across, down, _ = position @ rotation / np.linalg.norm(position)
        lacking = (_PITCH_GAIN - 1) * math.asin(down) / (1 + (across / _PITCH_SEEN) ** 2)
        turned, middle = (
            rotation @ turn(lacking, 0.0, 0.0),
            load_face().steady_middle,
        )
        return cls(points, shape, turned, position + (rotation - turned) @ middle, face_measures().of(shape))

    def shape_in(self, state: State, lens: Lens) -> np.ndarray:
        """(478, 3): the nearest shape that a head in the pose of `state` would show at these pixels."""
        rays = lens.rays(self.points[:, :2]) @ state.rotation[:2] + state.rotation[2]
        camera = -state.position @ state.rotation
        return camera + rays * (np.vecdot(self.shape - camera, rays) / np.vecdot(rays, rays))[:, None]


class Consensus(NamedTuple):
    """What would bring the model into line with the labels."""

    change: Zero
    drift: np.ndarray  # (J,): the teacher's measures less the fit's
    shape: np.ndarray  # (468, 3), at rest
    usual_view: np.ndarray  # (2,): where the camera mostly is, as in a keyframe's signature


class LabelLog:
    """The labels so far, each beside the fit of its frame. Older ones are merged into their mean."""

    def __init__(self) -> None:
        face, count = load_face(), len(face_measures().names)
        entry = [
            *(
                ("seconds", float),
                ("turn", float),
                ("offset", float, 7),
                ("signature", float, 2 + len(face.modes)),
            ),
            *(("fitted", float, count), ("drift", float, count), ("shape", np.float32, (MESH_POINTS, 3))),
        ]
        self._entries, self._count = np.zeros(_MOST_LABELS, entry), 0
        self.seconds = 0.0

    def add(
        self, label: FaceLabel, state: State, fitted: np.ndarray, rest: np.ndarray, seconds: float
    ) -> None:
        """`fitted` and `rest` (J,) are the fit's measures. The label stands for `seconds` of time."""
        if self._count == _MOST_LABELS:
            self._merge_oldest(self._weights(rest)[: _MOST_LABELS // 2])
        offset, drift = Zero.between(state, (label.rotation, label.position))[:7], label.measures - fitted
        shape = label.shape[:MESH_POINTS]
        self._entries[self._count] = (
            seconds,
            degrees_turned(state),
            offset,
            signature(state),
            fitted,
            drift,
            shape,
        )
        self._count, self.seconds = self._count + 1, self.seconds + seconds

    def add_settled(self, shape: np.ndarray, seconds: float) -> None:
        """Count a resting `shape` (468, 3) with which the model already agrees, as a profile's does."""
        self._entries[self._count] = seconds, 0, 0, 0, face_measures().of(shape), 0, shape
        self._count, self.seconds = self._count + 1, self.seconds + seconds

    def offset(self, rest: np.ndarray) -> Zero:
        """The mean change from the fit's pose to the teacher's. `rest` (J,) is in the fit's terms."""
        weights = self._weights(rest)
        return Zero._make([*(weights @ self._entries["offset"][: self._count] / weights.sum()).tolist(), 0.0])

    def consensus(self, rest: np.ndarray) -> Consensus:
        weights, entries = self._weights(rest), self._entries[: self._count]
        weights /= weights.sum()
        drift, shape = (
            weights @ entries["drift"],
            np.tensordot(weights.astype(np.float32), entries["shape"], 1),
        )
        usual_view = np.average(entries["signature"][:, :2], axis=0, weights=entries["seconds"])
        return Consensus(self.offset(rest), drift, at_rest(shape, rest + drift), usual_view)

    def settle(self, consensus: Consensus, keyframes: Sequence[Keyframe], slips: np.ndarray) -> None:
        """The model has been brought into line with `consensus`.

        Its keyframes were also placed anew, and `slips` (F, 7) would take each back. The fit of a label is
        taken to have moved as the keyframe most like it did.
        """
        entries, points = (
            self._entries[: self._count],
            np.array([signature(each.state) for each in keyframes]),
        )
        nearest = np.argmin(np.sum(points**2, axis=1) - 2 * entries["signature"] @ points.T, axis=1)
        entries["offset"] += slips[nearest] - consensus.change[:7]
        entries["fitted"] += consensus.drift
        entries["drift"] -= consensus.drift

    def _weights(self, rest: np.ndarray) -> np.ndarray:
        measures, entries = face_measures(), self._entries[: self._count]
        away = ((entries["fitted"] - rest) / measures.noise)[:, : measures.parts[RIGHT_EYE].start]
        restful = 1 / (1 + np.vecdot(away, away) / _RESTFUL**2) ** 2
        return entries["seconds"] * frontal_weight(entries["turn"]) * restful

    def _merge_oldest(self, weights: np.ndarray) -> None:
        count, entries = len(weights), self._entries
        for name in ("offset", "signature", "fitted", "drift", "shape"):
            entries[name][0] = np.average(entries[name][:count], axis=0, weights=weights)
        entries["seconds"][0], entries["turn"][0] = weights.sum(), 0
        self._count -= count - 1
        entries[1 : self._count] = entries[count:]


def frontal_weight(turns: np.ndarray) -> np.ndarray:
    return 1 / (1 + (turns / _FRONTAL) ** 2) ** 2


def at_rest(shape: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """A `shape` (468 or more, 3) moved by the shipped flows until its measures are those of `rest` (J,)."""
    measures = face_measures()
    weights = measures.to_modes @ (rest - measures.of(shape))
    return shape[:MESH_POINTS] + np.tensordot(weights, load_face().modes[:, :MESH_POINTS], 1)


def unexplained_shapes(keyframes: Sequence[Keyframe], mesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keyframes' shape weights (F, K) by the teacher, and what the shipped flows leave (F, 468 * 3).

    Both are scaled down as the teacher is trusted less.
    """
    measures, shipped = face_measures(), load_face().modes[:, :MESH_POINTS]
    moves = np.array([(keyframe.taught_shape - mesh[:MESH_POINTS]).ravel() for keyframe in keyframes])
    moves *= (
        frontal_weight(np.array([degrees_turned(keyframe.state) for keyframe in keyframes]))[:, None] ** 0.5
    )
    weights = moves @ measures.matrix.T @ measures.to_modes.T
    return weights, moves - weights @ shipped.reshape(len(shipped), -1)


def taught_flows(weights: np.ndarray, leftovers: np.ndarray) -> np.ndarray:
    """(K, V, 3): this user's own form of each shipped flow, by ridge regression on `unexplained_shapes`."""
    flows = load_face().modes.copy()
    normal = weights.T @ weights + _FLOW_PRIOR * np.eye(len(flows))
    own = np.linalg.solve(normal, weights.T) @ leftovers
    flows[:, :MESH_POINTS] += _reach() * own.reshape(len(flows), -1, 3)
    return flows


@cache
def _reach() -> np.ndarray:
    """(K, 468, 3): 1 where a shipped flow moves the face well, down to 0 where it does not."""
    moved = np.linalg.norm(load_face().modes[:, :MESH_POINTS], axis=2, keepdims=True)
    return np.minimum(3 * moved / moved.max(axis=1, keepdims=True), 1).repeat(3, axis=2)
