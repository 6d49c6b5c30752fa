"""The two questions that we ask of the face networks: where are faces, and where are this one's points.

Neither answer depends on an earlier call, so none goes stale between sparse calls.
"""

import math
from functools import cached_property

import numpy as np

from tracker.teacher import mesh
from tracker.teacher.detector import FAR_FACES, NEAR_FACES, Detection, Detector
from tracker.teacher.region import FACE_MARGIN, Region

_SPREAD = 0.015  # of a region's side, between the crops whose labels are averaged
_WIDER = 1.5  # the detector is surest of a face that fills under half of its picture


class FaceTeacher:
    """MediaPipe's face detectors and mesh. Each loads when first needed. One thread may use it at a time."""

    def __init__(self) -> None:
        self.log_odds = -math.inf
        """The log odds that the region last given to `label` held a face."""

    @cached_property
    def _near(self) -> Detector:
        return Detector(NEAR_FACES)

    @cached_property
    def _far(self) -> Detector:
        return Detector(FAR_FACES)

    @cached_property
    def _mesh(self) -> mesh.AttentionMesh:
        return mesh.AttentionMesh()

    def load(self) -> None:
        """Load all the networks now, so that no frame waits for one."""
        _ = self._near, self._far, self._mesh

    def find(self, frame: np.ndarray, *, far: bool = False, angle: float = 0.0) -> list[Region]:
        """Regions that may hold a face, largest first. `far` sees smaller faces at 2.5 times the cost.

        Only faces within about 45 degrees of `angle`, in radians clockwise, are found reliably.
        """
        height, width = frame.shape[:2]
        whole = Region((width - 1) / 2, (height - 1) / 2, max(width, height), angle)
        found = (self._far if far else self._near).detect(frame, whole)
        return sorted(map(_region_of, found), key=lambda region: -region.side)

    def upright_score(self, frame: np.ndarray, region: Region) -> float:
        """The detector's belief that a region holds a face the right way up. The mesh is easier to fool."""
        return self._near.score(frame, region._replace(side=_WIDER * region.side))

    def label(self, frame: np.ndarray, region: Region) -> np.ndarray | None:
        """The face in a region as (478, 3): x, y and relative depth, in pixels. The last ten are irises."""
        self.log_odds = self._mesh.look(frame, region)
        if self.log_odds <= 0:
            return None
        return region.uncrop(self._mesh.points(), mesh.SIDE)

    def label_nearby(self, frame: np.ndarray, near: Region) -> np.ndarray | None:
        """Points as `label` gives them, of a face that lies roughly in a region and roughly its way up."""
        found = map(_region_of, self._near.detect(frame, near._replace(side=_WIDER * near.side)))
        inside = [region for region in found if math.dist(region[:2], near[:2]) < near.side / 3]
        return self.label(frame, inside[0]) if inside else None

    def relabel(self, frame: np.ndarray, rough: np.ndarray) -> np.ndarray | None:
        """Points as `label` gives them, from `rough` ones. A label leans to its crop, which is set twice."""
        better = self.label(frame, Region.around_face(rough))
        return None if better is None else self.label(frame, Region.around_face(better))

    def label_photograph(self, image: np.ndarray) -> np.ndarray | None:
        """The points of the largest face in a lone image, as `label` gives them."""
        for region in self.find(image) or self.find(image, far=True):
            if (rough := self.label(image, region)) is not None:
                return self.label(image, Region.around_face(rough))
        return None

    def refine(self, image: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The mean label of nine crops about a face's `points`. One alone errs by nearly a degree."""
        region = Region.around_face(points)
        steps = _SPREAD * region.side * np.array([-1, 0, 1])
        crops = (region._replace(x=region.x + x, y=region.y + y) for x in steps for y in steps)
        labels = [label for crop in crops if (label := self.label(image, crop)) is not None]
        return np.mean(labels, axis=0) if labels else points

    def close(self) -> None:
        """Free the networks now. Dropping the teacher frees them too."""
        for name in ("_near", "_far", "_mesh"):
            vars(self).pop(name, None)


def _region_of(face: Detection) -> Region:
    (x, y), across = face.centre.tolist(), face.key_points[1] - face.key_points[0]  # the eyes
    return Region(x, y, FACE_MARGIN * float(face.size.max()), math.atan2(across[1], across[0]))
