"""What every output is, and the controls that steer them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from tracker.tracking.result import Result


class Output:
    """A consumer of one Result for each frame, lost ones included. All calls are on the loop's thread."""

    # While paused, an output is given `lost` Results, unless it sets this.
    ignores_pause = False

    def write(self, result: Result) -> None:
        raise NotImplementedError

    def news(self) -> str | None:
        """Something to tell the user, once. It is asked for after each frame."""
        return None

    def centre(self) -> None:
        """The user asks that the present pose be straight ahead."""

    def pause(self, paused: bool) -> None:
        """The user has paused, or resumed."""

    def close(self) -> None:
        """Let go of everything. This runs after an error, Ctrl-C and SIGTERM too."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class PictureOutput(Output):
    """An output that is given the frame as well, through `write_picture` in place of `write`."""

    def write_picture(self, result: Result, image: np.ndarray) -> None:
        """`image` is BGR, unmirrored and shared, so draw on a copy. In a stall it is the last one seen."""
        raise NotImplementedError


@dataclass
class Controls:
    """Requests to the loop, from any thread: a button, a hotkey, a gesture. They act on the next frame."""

    paused: bool = False
    stopped: bool = False
    centrings: int = 0
    rests: int = 0  # times that the user has said "this is my resting face"
    outlives_terminal: Callable[[], bool] = lambda: False  # asked when the terminal is closed

    def centre(self) -> None:
        self.centrings += 1

    def declare_rest(self) -> None:
        self.rests += 1

    def toggle_pause(self) -> None:
        self.paused = not self.paused

    def stop(self) -> None:
        self.stopped = True
