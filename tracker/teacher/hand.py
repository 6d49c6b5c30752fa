"""The hand networks, as two questions with no memory: where are palms, and where are this hand's points."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracker.teacher.detector import PALMS, Detector
from tracker.teacher.network import Network
from tracker.teacher.region import Region

_HAND_SIDE = 224  # the model's input
_DEPTH_SCALE = 0.4  # the model's depths over their size in pixels
_LEAST_PRESENCE = 0.5
_HAND_OVER_PALM = 2.6  # a crop's side over the palm's, as the model was trained
_STEADY_POINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # all but the fingers' ends


class Label(NamedTuple):
    """What the teacher says of one hand."""

    points: np.ndarray  # (21, 3): x, y and relative depth, in pixels
    presence: float  # 0.5 to 1
    rightness: float  # from -1, surely a left hand in an unmirrored image, to 1, surely a right one
    world: np.ndarray | None = None  # (21, 3): cm from the hand's middle, along the axes of `points`


def around_hand(points: np.ndarray) -> Region:
    """The region in which the teacher best labels a hand with these (21, 2 or 3) points."""
    x, y = ((points[5] + points[13]) / 4 + points[9] / 2 - points[0])[:2]
    angle = math.atan2(x, -y)
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    upright = points[_STEADY_POINTS, :2] @ axes.T
    low, high = upright.min(axis=0), upright.max(axis=0)
    x, y = ((low + high) / 2 - (0, 0.1 * (high - low)[1])) @ axes
    return Region(x, y, 2 * (high - low).max(), angle)


class HandTeacher:
    """MediaPipe's palm detector and hand model. Each loads on first use. One thread may use it at a time."""

    @cached_property
    def _palms(self) -> Detector:
        return Detector(PALMS)

    @cached_property
    def _hand(self) -> Network:
        return Network("hand")

    def find(self, frame: np.ndarray, within: Region) -> list[Region]:
        """Regions that may hold a hand, likeliest first, in an upright part of the frame."""
        regions = []
        for palm in self._palms.detect(frame, within):
            along = palm.key_points[2] - palm.key_points[0]  # from the wrist to the middle finger's knuckle
            angle = math.atan2(along[0], -along[1])
            x, y = (palm.centre + palm.size[1] / 2 * np.array([math.sin(angle), -math.cos(angle)])).tolist()
            regions.append(Region(x, y, _HAND_OVER_PALM * float(palm.size.max()), angle))
        return regions

    def label(self, frame: np.ndarray, region: Region) -> Label | None:
        self._hand.run_on(frame, region.to_image(_HAND_SIDE))
        points, presence, right, metres = (self._hand.output(index).astype(float) for index in range(4))
        if presence.item() <= _LEAST_PRESENCE:
            return None
        points = region.uncrop(points.reshape(-1, 3) / (1, 1, _DEPTH_SCALE), _HAND_SIDE)
        world = 100 * metres.reshape(-1, 3) @ region.axes()
        return Label(points, presence.item(), 2 * right.item() - 1, world)

    def close(self) -> None:
        """Free the networks now. Dropping the teacher frees them too."""
        for name in ("_palms", "_hand"):
            vars(self).pop(name, None)
