"""A rendered clip as a source, and a score of the tracking against its known motion."""

import itertools
from collections.abc import Iterator

import numpy as np

from tracker.demo.clip import Clip, puppet
from tracker.outputs.base import Output
from tracker.sources.base import Frame, Source
from tracker.tracking.result import Result


class ClipSource(Source):
    """A source that renders a Clip, once or over and over."""

    name = "the demo"

    def __init__(self, clip: Clip, *, repeat: bool = False) -> None:
        self._clip, self._repeat = clip, repeat
        self.rate, self.duration = clip.fps, None if repeat else clip.seconds
        puppet(clip.person)  # its set-up takes a second, which must not count as playing time

    def __iter__(self) -> Iterator[Frame]:
        for index in itertools.count() if self._repeat else range(len(self._clip)):
            yield Frame(self._clip[index % len(self._clip)].frame, index / self.rate)


class Score(Output):
    """An output that measures each Result against a Clip's known motion."""

    ignores_pause = True

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._pose_errors: list[np.ndarray] = []
        self._channel_errors: list[float] = []
        self.taught = 0

    def write(self, result: Result) -> None:
        self.taught += result.taught
        if result.pose is not None:
            pose, channels = self._clip.truth(result.time)
            self._pose_errors.append(np.subtract(result.pose, pose))
            moved = [name for name, value in channels.items() if value > 0 and name in result.channels]
            self._channel_errors += [abs((result.channels[name] or 0) - channels[name]) for name in moved]

    def pose_error(self) -> np.ndarray:
        """(6,) mean absolute errors, less each one's constant offset: nobody defines a face's exact zero."""
        errors = np.array(self._pose_errors)
        return np.abs(errors - np.median(errors, axis=0)).mean(axis=0)

    def expression_error(self) -> float | None:
        """The mean absolute error of channels while they are in use."""
        return float(np.mean(self._channel_errors)) if self._channel_errors else None
