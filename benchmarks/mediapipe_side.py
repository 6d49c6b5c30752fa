"""The part of the benchmarks that imports MediaPipe. `baselines.py` runs it in an environment of its own.

    mediapipe_side.py serve MODEL [TASK]    answer pickled frames on standard input
    mediapipe_side.py track VIDEO TASK      the job of `protopose track VIDEO --out a.csv`

Only plain Python values cross the pipe, since the two sides have different NumPys.
"""

import csv
import itertools
import pickle
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import mediapipe
import numpy as np
from google.protobuf import text_format
from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
from mediapipe.framework.formats.rect_pb2 import NormalizedRect
from mediapipe.python.solution_base import SolutionBase
from mediapipe.tasks.python import BaseOptions, vision

solutions = mediapipe.solutions


def _points(found):
    return found and [(mark.x, mark.y, mark.z) for mark in found.landmark]


def _boxes(detections):
    boxes = [each.location_data.relative_bounding_box for each in detections or ()]
    return [(box.xmin + box.width / 2, box.ymin + box.height / 2, box.width, box.height) for box in boxes]


def landmarker(task):
    """Video mode, with its own filter. Gives the face's (3, 4) matrix and its blendshapes."""
    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_buffer=Path(task).read_bytes()),
        vision.RunningMode.VIDEO,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    model, stamp = vision.FaceLandmarker.create_from_options(options), -1

    def answer(rgb, seconds):
        nonlocal stamp
        stamp = max(stamp + 1, round(1000 * seconds))
        found = model.detect_for_video(mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb), stamp)
        if not found.facial_transformation_matrixes:
            return None
        shapes = {each.category_name: each.score for each in found.face_blendshapes[0]}
        return found.facial_transformation_matrixes[0][:3].tolist(), shapes

    return answer


def landmarks(task):
    """Face Landmarker's points. It is told that frames are a second apart, which turns its filter off."""
    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_buffer=Path(task).read_bytes()), vision.RunningMode.VIDEO
    )
    model, stamps = vision.FaceLandmarker.create_from_options(options), itertools.count(0, 1000)

    def answer(rgb, _):
        faces = model.detect_for_video(mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb), next(stamps))
        return [(mark.x, mark.y, mark.z) for face in faces.face_landmarks for mark in face]

    return answer


def solution(model, read):
    model.process(np.zeros((64, 64, 3), np.uint8))  # it loads on its first frame
    return lambda rgb, _: read(model.process(rgb))


def subgraph(calculator, side_packet, setting, output, read):
    """One network with MediaPipe's own steps around it, and no tracking, on the whole of a picture."""
    whole = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
    inputs = {"roi": whole} if output == "LANDMARKS" else {}
    streams = ["image", *inputs]
    text = f"""
        {" ".join(f'input_stream: "{name}"' for name in streams)}
        input_side_packet: "setting" output_stream: "found"
        node {{
          calculator: "{calculator}"
          {" ".join(f'input_stream: "{name.upper()}:{name}"' for name in streams)}
          input_side_packet: "{side_packet}:setting" output_stream: "{output}:found"
        }}"""
    graph = text_format.Parse(text, CalculatorGraphConfig())
    model = SolutionBase(graph_config=graph, side_inputs={"setting": setting})
    model.process({"image": np.zeros((64, 64, 3), np.uint8)} | inputs)
    return lambda rgb, _: read(model.process({"image": rgb} | inputs).found)


def face_detector(far):
    model = solutions.face_detection.FaceDetection(model_selection=far)
    return solution(model, lambda found: _boxes(found.detections))


MODELS = {
    "landmarker": landmarker,
    "landmarks": landmarks,
    "face mesh": lambda: solution(
        solutions.face_mesh.FaceMesh(), lambda found: _points((found.multi_face_landmarks or [None])[0])
    ),
    "hands": lambda: solution(
        solutions.hands.Hands(max_num_hands=1),
        lambda found: _points((found.multi_hand_landmarks or [None])[0]),
    ),
    "near faces": partial(face_detector, 0),
    "far faces": partial(face_detector, 1),
    "palms": partial(subgraph, "PalmDetectionCpu", "MODEL_COMPLEXITY", 1, "DETECTIONS", _boxes),
    "mesh": partial(subgraph, "FaceLandmarkCpu", "WITH_ATTENTION", True, "LANDMARKS", _points),
    "hand": partial(subgraph, "HandLandmarkCpu", "MODEL_COMPLEXITY", 1, "LANDMARKS", _points),
}


def serve(name, *arguments):
    answer, reply = MODELS[name](*arguments), None
    while True:
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        try:
            shape, pixels, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        started = time.process_time()
        rgb = cv2.cvtColor(np.frombuffer(pixels, np.uint8).reshape(shape), cv2.COLOR_BGR2RGB)
        reply = answer(rgb, seconds), time.process_time() - started


def track(video, task):
    """As a user of MediaPipe would write it."""
    answer, capture = landmarker(task), cv2.VideoCapture(video)
    with Path("baseline.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        while (image := capture.read()[1]) is not None:
            seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            row = [seconds]
            if found := answer(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), seconds):
                matrix = np.array(found[0])
                row += [*cv2.RQDecomp3x3(matrix[:, :3])[0], *matrix[:, 3], *found[1].values()]
            writer.writerow(f"{value:.4f}" for value in row)


if __name__ == "__main__":
    {"serve": serve, "track": track}[sys.argv[1]](*sys.argv[2:])
