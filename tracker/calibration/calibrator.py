"""Calibration: track a person for a while, then study what was seen until it makes a profile."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.face.channels import channel_names
from tracker.face.follower import FaceFollower
from tracker.face.profile import Profile
from tracker.geometry.lens import Lens
from tracker.pipeline.tracker import Tracker
from tracker.tracking.result import Pose, Result

_ROUNDS = 12
_CURIOSITY = 1.5
_LEAST_SECONDS, _LEAST_KEYFRAMES = 3.0, 4
_WELL_TURNED, _WELL_NODDED = 15.0, 8.0  # degrees either way from the user's usual pose
_SHOWN = 0.35
_ENOUGH, _MOST_GAIN = 0.7, 1.7  # a gesture that peaks below the first is amplified towards it
_EXPRESSIONS = {
    "open mouth": ("jawOpen",),
    "smile": ("mouthSmileLeft", "mouthSmileRight"),
    "pucker": ("mouthPucker",),
    "raised brows": ("browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
    "frown": ("browDownLeft", "browDownRight"),
    "closed left eye": ("eyeBlinkLeft",),
    "closed right eye": ("eyeBlinkRight",),
}
_PORTRAIT = np.array([[-25, -20, 0], [25, 32, 0]])  # cm about the eyes
_PORTRAIT_DETAIL = 26.0  # pixels to a cm, at most


@dataclass(frozen=True)
class Coverage:
    """The degrees and expressions that were seen, and in plain words what was not."""

    yaw: tuple[float, float]
    pitch: tuple[float, float]
    expressions: frozenset[str]
    missing: tuple[str, ...]


class Calibration(Tracker):
    """A Tracker that asks its teacher freely, and ends in a Profile."""

    def __init__(self, fov: float | None = None, *, live: bool = False) -> None:
        super().__init__(None, fov, live=live)
        self._forget()

    def _new_follower(self) -> FaceFollower:
        self._face = FaceFollower([], self._live, self._lens_known, curiosity=_CURIOSITY)
        return self._face

    def _forget(self) -> None:
        self._learner = self._face.learner
        self._angles: list[tuple[float, float]] = []
        self._peaks: dict[str, float] = {}  # of the channels in _EXPRESSIONS that have been shown
        self._lens: Lens | None = None
        self._tracked = self._before = 0.0
        self._portrait: np.ndarray | None = None
        self._portrait_fault = np.inf

    def update(self, frame: np.ndarray, seconds: float) -> Result:
        result = super().update(frame, seconds)
        if self._face.learner is not self._learner:  # another person
            self._forget()
        if result.pose is not None and result.confidence > 0.5:
            self._tracked += min(seconds - self._before, 0.2) * bool(self._angles)
            self._before = seconds
            self._angles.append(result.pose[:2])
            values = {name: value or 0.0 for name, value in result.channels.items()}
            self._lens = Lens.from_fov(frame.shape[1], frame.shape[0], self._fov)
            for names in _EXPRESSIONS.values():
                if (peak := max(map(values.__getitem__, names))) > max(_SHOWN, self._peaks.get(names[0], 0)):
                    self._peaks |= dict.fromkeys(names, peak)
            sight = result.pose.position @ result.pose.rotation
            fault = 5 * np.hypot(*sight[:2]) / sight[2] + sum(values.values()) - 2 * result.confidence
            if fault < self._portrait_fault - 0.05:
                self._portrait, self._portrait_fault = _portrait(frame, result, result.pose), fault
        return result

    @property
    def coverage(self) -> Coverage:
        angles = np.array(self._angles or [(0.0, 0.0)])
        (left, down), (yaw, pitch), (right, up) = np.percentile(angles, [0, 50, 100], axis=0).tolist()
        turns = {
            "a turn to the left": yaw - left >= _WELL_TURNED,
            "a turn to the right": right - yaw >= _WELL_TURNED,
            "looking up": up - pitch >= _WELL_NODDED,
            "looking down": pitch - down >= _WELL_NODDED,
        }
        shown = frozenset(name for name, names in _EXPRESSIONS.items() if names[0] in self._peaks)
        missing = [name for name, seen in turns.items() if not seen] + [
            name for name in _EXPRESSIONS if name not in shown
        ]
        return Coverage((left, right), (down, up), shown, tuple(missing))

    def finish(self, strict: bool = True) -> Profile:
        """Without `strict`, any face at all is enough."""
        learner = self._face.learner
        if learner is None:
            raise ProtoposeError("No face was seen, so there is nothing to learn from.")
        if strict and self._tracked < _LEAST_SECONDS:
            raise ProtoposeError(
                f"Too little to learn from: a face was clear for {self._tracked:.1f} s, "
                f"and {_LEAST_SECONDS:g} s are needed."
            )
        if strict and len(learner.user.keyframes) + len(learner.waiting) < _LEAST_KEYFRAMES:
            raise ProtoposeError(
                "Too little to learn from: the face hardly moved. Turn, nod or make some expressions."
            )
        learner.study_hard(_ROUNDS)
        if strict:  # the user was asked to give each expression their all
            for name, peak in self._peaks.items():
                learner.gains[channel_names().index(name)] = np.clip(_ENOUGH / peak, 1, _MOST_GAIN)
        return Profile.of(learner, self._lens and learner.lens(self._lens), self._portrait)


def _portrait(frame: np.ndarray, result: Result, pose: Pose) -> np.ndarray:
    assert result.lens is not None
    (left, top), (right, bottom) = np.maximum(result.lens.project(pose.position + _PORTRAIT), 0).astype(int)
    zoom = min(_PORTRAIT_DETAIL * pose.z / result.lens.focal, 1.0)
    picture = cv2.resize(frame[top:bottom, left:right], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
