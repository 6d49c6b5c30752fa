"""MediaPipe's trackers, giving Protopose's columns. Each runs in another process: see `mediapipe_side.py`.

Face Landmarker's model is not in the wheel: download `face_landmarker.task` from MediaPipe's site.
"""

import pickle
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from mediapipe_environment import mediapipe_command

from tracker.face.template import load_face
from tracker.geometry.lens import Lens
from tracker.tracking.result import Pose

Estimator = Callable[[np.ndarray, float], dict[str, Any]]

_TO_OUR_AXES = np.array([1, -1, -1])  # its y is up, and its z towards the camera
_BETWEEN_EYES = np.array([0.0, 2.6, 2.5])  # cm, in its canonical face
_ASSUMED_VERTICAL_FOV = 63


class Baseline:
    """One of `mediapipe_side.MODELS`, called with a BGR frame and its time."""

    cpu_correction = 0.0  # seconds that all have spent on their answers, less ours on the pipes

    def __init__(self, name: str, *arguments: object) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = mediapipe_command("serve", name, *arguments)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        weakref.finalize(self, self._process.communicate)
        self._reply()

    def __call__(self, frame: np.ndarray, seconds: float = 0.0) -> Any:
        started = time.thread_time()
        pickle.dump((frame.shape, frame.tobytes(), float(seconds)), self._process.stdin)
        self._process.stdin.flush()
        answer, cpu = self._reply()
        Baseline.cpu_correction += cpu - (time.thread_time() - started)
        return answer

    def _reply(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except EOFError:
            self._log.seek(0)
            sys.exit(f"MediaPipe failed:\n{self._log.read().decode()}")


def cpu_seconds() -> float:
    """The CPU time of all threads, as if the baselines ran in this process."""
    return time.process_time() + Baseline.cpu_correction


def landmarker(task: Path | str, fov: float) -> Estimator:
    """Video mode with its own filter. Distance is corrected from the lens it assumes to the true one."""
    model = Baseline("landmarker", task)

    def estimate(frame: np.ndarray, seconds: float) -> dict[str, Any]:
        if not (found := model(frame, seconds)):
            return {}
        turn, move = np.hsplit(np.array(found[0]), [3])
        position = (turn @ _BETWEEN_EYES + move[:, 0]) * _TO_OUR_AXES
        rows, columns = frame.shape[:2]
        position[2] *= (
            Lens.from_fov(columns, rows, fov).focal
            / Lens.from_fov(rows, columns, _ASSUMED_VERTICAL_FOV).focal
        )
        pose = Pose.from_matrix(turn * np.outer(_TO_OUR_AXES, _TO_OUR_AXES), position)
        return pose._asdict() | found[1]

    return estimate


def face_mesh(fov: float) -> Estimator:
    """MediaPipe's fastest face model, unfiltered: each mesh is aligned rigidly on its stillest points."""
    model = Baseline("face mesh")

    def estimate(frame: np.ndarray, seconds: float) -> dict[str, Any]:
        if not (found := model(frame)):
            return {}
        rows, columns = frame.shape[:2]
        points = np.array(found) * (columns, rows, columns)
        return Pose.from_matrix(*load_face().place(points, Lens.from_fov(columns, rows, fov))[1:])._asdict()

    return estimate
