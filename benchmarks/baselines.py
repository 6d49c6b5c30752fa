"""MediaPipe's face trackers, giving Protopose's columns.

Face Landmarker's model is not in the wheel: download `face_landmarker.task` from MediaPipe's site.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tracker.face.template import load_face
from tracker.geometry.lens import Lens
from tracker.teacher.face import silenced
from tracker.tracking.result import Pose

Estimator = Callable[[np.ndarray, float], dict[str, Any]]

_TO_OUR_AXES = np.array([1, -1, -1])  # its y is up, and its z towards the camera
_BETWEEN_EYES = np.array([0.0, 2.6, 2.5])  # cm, in its canonical face
_ASSUMED_VERTICAL_FOV = 63


def landmarker(task: Path | str, fov: float) -> Estimator:
    """Video mode with its own filter. Distance is corrected from the lens it assumes to the true one."""
    import mediapipe
    from mediapipe.tasks.python import BaseOptions, vision

    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_buffer=Path(task).read_bytes()),
        vision.RunningMode.VIDEO,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    with silenced():
        model = vision.FaceLandmarker.create_from_options(options)
    stamp = -1

    def estimate(frame: np.ndarray, seconds: float) -> dict[str, Any]:
        nonlocal stamp
        stamp = max(stamp + 1, round(1000 * seconds))
        picture = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        found = model.detect_for_video(picture, stamp)
        if not found.facial_transformation_matrixes:
            return {}
        turn, move = np.hsplit(found.facial_transformation_matrixes[0][:3], [3])
        position = (turn @ _BETWEEN_EYES + move[:, 0]) * _TO_OUR_AXES
        rows, columns = frame.shape[:2]
        position[2] *= (
            Lens.from_fov(columns, rows, fov).focal
            / Lens.from_fov(rows, columns, _ASSUMED_VERTICAL_FOV).focal
        )
        pose = Pose.from_matrix(turn * np.outer(_TO_OUR_AXES, _TO_OUR_AXES), position)
        return pose._asdict() | {each.category_name: each.score for each in found.face_blendshapes[0]}

    return estimate


def face_mesh(fov: float) -> Estimator:
    """MediaPipe's fastest face model, unfiltered: each mesh is aligned rigidly on its stillest points."""
    with silenced():
        from mediapipe.python.solutions.face_mesh import FaceMesh

        model = FaceMesh()
        model.process(np.zeros((64, 64, 3), np.uint8))

    def estimate(frame: np.ndarray, seconds: float) -> dict[str, Any]:
        faces = model.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks
        if not faces:
            return {}
        rows, columns = frame.shape[:2]
        points = np.array([(each.x, each.y, each.z) for each in faces[0].landmark]) * (columns, rows, columns)
        return Pose.from_matrix(*load_face().place(points, Lens.from_fov(columns, rows, fov))[1:])._asdict()

    return estimate
