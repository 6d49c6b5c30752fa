"""A puppet, framed as a streamer's camera would frame a person."""

import numpy as np

from tracker.lens import Lens
from tracker.outputs.avatar.posture import Posture
from tracker.outputs.avatar.puppet import Puppet
from tracker.outputs.centring import NECK
from tracker.pipeline.result import Pose

_SEAT = np.array([0.0, -1.5, 65.0])  # cm; where the eyes are at rest
_ROAM = np.array([18.0, 5.0, 20.0])  # how far from there it may go, so that it stays in the picture


def framing(canvas: np.ndarray, posture: Posture) -> tuple[Lens, Pose]:
    """The lens, which sees 60 degrees across a 16:9 canvas, and the head's pose before it."""
    height, width = canvas.shape[:2]
    focal = Lens.from_fov(16, 9, 60).focal / 9 * min(height, 1.3 * width)
    pose = posture.pose
    position = _SEAT + np.clip(pose.position, -_ROAM, _ROAM) + NECK - pose.rotation @ NECK
    return Lens(focal, (width - 1) / 2, (height - 1) / 2), Pose(*pose[:3], *position.tolist())


class Portrait:
    def __init__(self, puppet: Puppet) -> None:
        self._puppet = puppet

    def draw(self, canvas: np.ndarray, posture: Posture, time: float) -> None:
        self._puppet.draw(canvas, *framing(canvas, posture), posture.channels)
