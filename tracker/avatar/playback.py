"""Playing a recording of weights."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tracker.avatar.posture import PostureFilter
from tracker.avatar.recording import WeightsRecording
from tracker.avatar.resynthesis import Resynthesis
from tracker.avatar.settings import BACKGROUND
from tracker.avatar.stage import backdrop
from tracker.geometry.lens import Lens
from tracker.sources.base import Frame, Source
from tracker.tracking.result import Pose, Result

_NO_PICTURE = np.zeros((1, 1, 3), np.uint8)
_LONGEST_WAIT = 1.0  # seconds; a gap in the recording must not freeze the window


class Playback(Source):
    """A recording of weights, as both source and tracker of a Loop. `paced` plays it at its own speed."""

    def __init__(self, path: Path, paced: bool = False) -> None:
        self.recording, self._paced = WeightsRecording(path), paced
        self.name, self.files, self.rate = str(path), (path,), self.recording.rate

    def __iter__(self) -> Iterator[Frame]:
        due, last = time.perf_counter(), 0.0
        for result in self.recording:
            if self._paced:
                due, last = due + min(result.time - last, _LONGEST_WAIT), result.time
                time.sleep(max(due - time.perf_counter(), 0))
            self._result = result
            yield Frame(_NO_PICTURE, result.time)
        self.problem = self.recording.problem

    def update(self, frame: np.ndarray, seconds: float) -> Result:
        return self._result


class Replay:
    """The user re-synthesised where the camera saw them: the recorded lens and pose, and no mirror."""

    def __init__(
        self,
        user: Resynthesis,
        recording: WeightsRecording,
        *,
        size: tuple[int, int] | None = None,
        background: str = BACKGROUND,
    ) -> None:
        self.size = width, height = size or recording.size
        self._user, self._backdrop = user, backdrop(self.size, background)
        zoom = min(width / recording.size[0], height / recording.size[1])
        self._lens = Lens(zoom * recording.lens.focal, (width - 1) / 2, (height - 1) / 2)
        self._follower = PostureFilter(settle=False)
        self._pose: Pose | None = None

    def centre(self) -> None:
        """A replay keeps the camera's axes, so there is nothing to centre."""

    def draw(self, result: Result) -> np.ndarray:
        canvas, posture = self._backdrop.copy(), self._follower.follow(result)
        if result.pose is not None:
            self._pose, channels, weights = result.pose, result.channels, result.weights
        elif self._pose is not None:
            channels, weights = posture.channels, posture.weights
        else:
            return canvas
        share = 1 if result.pose else self._follower.presence
        yaw, pitch, roll, x, y, z = self._pose
        pose = Pose(share * yaw, share * pitch, share * roll, x, y, z)
        self._user.draw_through(self._lens, canvas, pose, channels, weights)
        return canvas
