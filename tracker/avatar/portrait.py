"""A puppet, framed as a streamer's camera would frame a person."""

import math

import numpy as np

from tracker.avatar.lips import read_lips
from tracker.avatar.posture import Posture, limited
from tracker.avatar.puppet import Puppet
from tracker.geometry.lens import Lens
from tracker.outputs.centring import NECK
from tracker.tracking.result import Pose

_FOCAL = Lens.from_fov(16, 9, 60).focal / 9  # over the height: 60 degrees across a 16:9 canvas
_HEADROOM = 18.0  # cm above the eyes
_LENGTHS = 15.0, 23.0  # cm below them; a photograph that ends early is shown closer
_TEETH_HIDDEN = 0.6  # cm of each row, behind rounded lips
_ROAM = np.array([15.0, 5.0, 15.0])  # how far it may move, so that it stays in the picture
# One picture does not show the sides of the head, which smear in a wide turn. So yaw and pitch are followed
# exactly up to the first of these degrees, and then level off at the second.
_YAW, _PITCH = (16.0, 25.0), (12.0, 19.0)


class Portrait:
    """A character that is a Puppet, framed as head and shoulders."""

    def __init__(self, puppet: Puppet) -> None:
        self.puppet = puppet
        length = np.clip(puppet.cutout.length, *_LENGTHS)
        self._seat = np.array([0, (_HEADROOM - length) / 2, _FOCAL * (_HEADROOM + length)])

    def framing(self, canvas: np.ndarray, posture: Posture) -> tuple[Lens, Pose]:
        """The lens, and the head's pose before it."""
        (height, width), pose = canvas.shape[:2], posture.pose
        pose = pose._replace(yaw=_levelled(pose.yaw, *_YAW), pitch=_levelled(pose.pitch, *_PITCH))
        lens = Lens(_FOCAL * min(height, 1.3 * width), (width - 1) / 2, (height - 1) / 2)
        position = self._seat + np.clip(pose.position, -_ROAM, _ROAM) + NECK - pose.rotation @ NECK
        return lens, Pose(*pose[:3], *position.tolist())

    def draw(self, canvas: np.ndarray, posture: Posture, time: float) -> None:
        lips = read_lips(posture.channels)
        shape = self.puppet.part_lips(self.puppet.express(posture.channels), lips.gap)
        self.puppet.draw(
            canvas, *self.framing(canvas, posture), posture.channels, shape, _TEETH_HIDDEN * lips.rounded
        )


def _levelled(angle: float, exact: float, most: float) -> float:
    beyond = max(abs(angle) - exact, 0)
    return angle - math.copysign(beyond - limited(beyond, most - exact), angle)
