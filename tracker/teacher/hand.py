"""MediaPipe Hands, as two questions with no memory: where are palms, and where are this hand's points."""

import math
from typing import NamedTuple

import numpy as np

from tracker.teacher.face import build_graph, silenced
from tracker.teacher.region import Region

_HAND_SIDE, _PALM_SIDE = 224, 192  # the models' inputs
_FULL_MODEL = {"complexity": 1}  # the lite one saves a quarter of the time, and misses pinches
_STEADY_POINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # all but the fingers' ends
# The subgraph has no output for its belief that there is a hand, so that is read from a stream inside it.
_PRESENCE = "handlandmarkcpu__hand_presence_score"
_HAND_GRAPH = f"""
input_stream: "image" input_stream: "roi" input_side_packet: "complexity"
output_stream: "landmarks" output_stream: "handedness" output_stream: "{_PRESENCE}"
node {{
  calculator: "HandLandmarkCpu"
  input_stream: "IMAGE:image" input_stream: "ROI:roi" input_side_packet: "MODEL_COMPLEXITY:complexity"
  output_stream: "LANDMARKS:landmarks" output_stream: "HANDEDNESS:handedness"
}}
"""
_PALM_GRAPH = """
input_stream: "image" input_side_packet: "complexity" output_stream: "palms"
node {
  calculator: "PalmDetectionCpu"
  input_stream: "IMAGE:image" input_side_packet: "MODEL_COMPLEXITY:complexity"
  output_stream: "DETECTIONS:palms"
}
"""


class Label(NamedTuple):
    points: np.ndarray  # (21, 3): x, y and relative depth, in pixels
    presence: float  # 0.5 to 1
    rightness: float  # from -1, surely a left hand in an unmirrored image, to 1, surely a right one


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
    def __init__(self) -> None:
        with silenced():
            # Importing the solution registers its calculators' options.
            import mediapipe.python.solutions.hands  # noqa: F401
            from mediapipe.framework.formats.rect_pb2 import NormalizedRect

            self._whole = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
            self._hand = build_graph(_HAND_GRAPH, _FULL_MODEL)
            self._palms = build_graph(_PALM_GRAPH, _FULL_MODEL)
            # The models load, and log, on their first frame.
            blank, region = np.zeros((_HAND_SIDE, _HAND_SIDE), np.uint8), Region(0, 0, _HAND_SIDE, 0)
            self.find(blank, region)
            self.label(blank, region)

    def find(self, frame: np.ndarray, within: Region) -> list[Region]:
        """Regions that may hold a hand, likeliest first, in an upright part of the frame."""
        regions = []
        for palm in self._palms.process({"image": within.crop(frame, _PALM_SIDE)}).palms or ():
            box, marks = palm.location_data.relative_bounding_box, palm.location_data.relative_keypoints
            angle = math.atan2(marks[2].x - marks[0].x, marks[0].y - marks[2].y)
            x = box.xmin + (box.width + box.height * math.sin(angle) - 1) / 2
            y = box.ymin + (box.height - box.height * math.cos(angle) - 1) / 2
            side = 2.6 * max(box.width, box.height) * within.side
            regions.append(Region(within.x + x * within.side, within.y + y * within.side, side, angle))
        return regions

    def label(self, frame: np.ndarray, region: Region) -> Label | None:
        found = self._hand.process({"image": region.crop(frame, _HAND_SIDE), "roi": self._whole})
        if found.landmarks is None:
            return None
        points = np.array([(point.x, point.y, point.z) for point in found.landmarks.landmark])
        to_image = region.to_image(_HAND_SIDE)
        pixels = (points[:, :2] * _HAND_SIDE - 0.5) @ to_image[:, :2].T + to_image[:, 2]
        side = found.handedness.classification[0]
        # MediaPipe names the hand as if the image were mirrored.
        rightness = (2 * side.score - 1) * (1 if side.label == "Left" else -1)
        return Label(
            np.column_stack([pixels, points[:, 2] * region.side]), getattr(found, _PRESENCE), rightness
        )

    def close(self) -> None:
        self._hand.close()
        self._palms.close()
