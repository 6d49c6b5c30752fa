"""MediaPipe, behind the two questions that we ask of it: where are faces, and where are this one's points.

Neither answer depends on an earlier call. MediaPipe's own tracking goes stale between sparse calls.
"""

import math
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tracker.teacher.deferred import import_mediapipe
from tracker.teacher.region import FACE_MARGIN, Region

_CROP_SIDE = 192  # the mesh model's input
_silence = threading.RLock()  # standard error is the whole process's
_MESH_GRAPH = """
input_stream: "image" input_stream: "roi" input_side_packet: "with_attention" output_stream: "landmarks"
node {
  calculator: "FaceLandmarkCpu"
  input_stream: "IMAGE:image" input_stream: "ROI:roi" input_side_packet: "WITH_ATTENTION:with_attention"
  output_stream: "LANDMARKS:landmarks"
}
"""


@contextmanager
def silenced() -> Iterator[None]:
    """Import MediaPipe, and drop the start-up chatter that its native code writes to standard error."""
    with _silence:
        sys.stderr.flush()
        kept = os.dup(2)
        try:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            import_mediapipe()
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)


def build_graph(text: str, side_inputs: Mapping[str, Any]) -> Any:
    """A runnable MediaPipe graph from its text form."""
    from google.protobuf import text_format
    from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
    from mediapipe.python.solution_base import SolutionBase

    return SolutionBase(
        graph_config=text_format.Parse(text, CalculatorGraphConfig()), side_inputs=side_inputs
    )


class FaceTeacher:
    def __init__(self) -> None:
        with silenced():
            from mediapipe.framework.formats.rect_pb2 import NormalizedRect
            from mediapipe.python.solutions.face_detection import FaceDetection

            self._whole = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
            self._mesh = build_graph(_MESH_GRAPH, {"with_attention": True})
            self._near, self._far = FaceDetection(model_selection=0), FaceDetection(model_selection=1)
            # The models load, and log, on their first frame.
            blank = np.zeros((_CROP_SIDE, _CROP_SIDE), np.uint8)
            self.find(blank)
            self.find(blank, far=True)
            self.label(blank, Region(0, 0, _CROP_SIDE, 0))

    def find(self, frame: np.ndarray, *, far: bool = False) -> list[Region]:
        """Regions that may hold a face, largest first. `far` sees smaller faces at 2.5 times the cost."""
        height, width = frame.shape[:2]
        whole = Region((width - 1) / 2, (height - 1) / 2, max(width, height), 0)
        found = (self._far if far else self._near).process(whole.crop(frame, _CROP_SIDE)).detections
        regions = []
        for detection in found or ():
            box = detection.location_data.relative_bounding_box
            right_eye, left_eye = detection.location_data.relative_keypoints[:2]
            x = whole.x + (box.xmin + box.width / 2 - 0.5) * whole.side
            y = whole.y + (box.ymin + box.height / 2 - 0.5) * whole.side
            angle = math.atan2(left_eye.y - right_eye.y, left_eye.x - right_eye.x)
            regions.append(Region(x, y, FACE_MARGIN * max(box.width, box.height) * whole.side, angle))
        return sorted(regions, key=lambda region: -region.side)

    def label(self, frame: np.ndarray, region: Region) -> np.ndarray | None:
        """The face in a region as (478, 3): x, y and relative depth, in pixels. The last ten are irises."""
        found = self._mesh.process({"image": region.crop(frame, _CROP_SIDE), "roi": self._whole}).landmarks
        if found is None:
            return None
        points = np.array([(point.x, point.y, point.z) for point in found.landmark])
        to_image = region.to_image(_CROP_SIDE)
        pixels = (points[:, :2] * _CROP_SIDE - 0.5) @ to_image[:, :2].T + to_image[:, 2]
        return np.column_stack([pixels, points[:, 2] * region.side])

    def label_photograph(self, image: np.ndarray) -> np.ndarray | None:
        """The points of the largest face in a lone image, as `label` gives them."""
        for region in self.find(image) or self.find(image, far=True):
            if (rough := self.label(image, region)) is not None:
                return self.label(image, Region.around_face(rough))
        return None

    def close(self) -> None:
        for graph in (self._mesh, self._near, self._far):
            graph.close()
