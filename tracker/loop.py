"""The one loop, source to tracker to outputs, that the commands and the window both drive."""

import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

import numpy as np

from tracker.errors import ProtoposeError
from tracker.outputs.base import Controls, Output, PictureOutput
from tracker.sources.base import Frame, Source
from tracker.tracking.result import Result

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_BLINK, _LONGEST_BLINK = 0.2, 15  # a level of the lids, and frames


class Estimator(Protocol):
    """Anything that makes a Result of each frame, such as a Tracker or a Calibration."""

    def update(self, frame: np.ndarray, seconds: float, /) -> Result: ...


@runtime_checkable
class LearnsRest(Protocol):
    """An Estimator that can be told that its last frame showed the user's resting face."""

    def declare_rest(self) -> bool: ...


@runtime_checkable
class Restarts(Protocol):
    """An Estimator that can forget what it has seen."""

    def restart(self) -> None: ...


@dataclass
class Summary:
    """The counts and times of one run of a Loop."""

    frames: int = 0
    tracked: int = 0  # frames with anyone in them
    faces: Counter[int] = field(default_factory=Counter)  # of several faces, the frames that each is in
    seconds: float = 0.0  # by the clock
    reached: float = 0.0  # the last frame's time
    signal: int | None = None  # the one that stopped the run
    recent_costs: deque[float] = field(default_factory=lambda: deque(maxlen=1000))  # the tracker's seconds


class Loop:
    """The loop that takes frames from a source, through a tracker, to outputs.

    It runs until the source ends or `controls.stop()`, and then closes the outputs, whatever happened.
    `tell` is given each message for the user, unless it is the source's problem and there is an `on_source`,
    which is also given None when that is over. If there is an `on_failure`, an output that raises
    ProtoposeError is closed and handed to it, and the others carry on. `on_tick` is called after each frame,
    and also on each tick of a live source that has no picture to give.
    """

    def __init__(
        self,
        source: Source,
        tracker: Estimator,
        outputs: Iterable[Output] = (),
        *,
        controls: Controls | None = None,
        tell: Callable[[str], None] = lambda message: None,
        on_source: Callable[[str | None], None] | None = None,
        on_failure: Callable[[Output, ProtoposeError], None] | None = None,
        on_tick: Callable[[], None] | None = None,
    ) -> None:
        self.source, self.tracker = source, tracker
        self.controls = controls or Controls()
        self.summary = Summary()
        self._outputs = list(outputs)
        self._tell, self._on_failure, self._on_tick = tell, on_failure, on_tick
        self._on_source = on_source or (lambda problem: tell(problem or f"{source.name} is back."))
        self._changes: deque[tuple[Output | None, Output | None]] = deque()
        self._paused, self._centrings = False, self.controls.centrings
        self._rests, self._blink_frames = self.controls.rests, 0
        self._last: tuple[Result, np.ndarray] | None = None
        self._problem: str | None = None

    def swap(self, old: Output | None, new: Output | None) -> None:
        """From any thread: close `old` and start `new` before the next frame. Either may be None."""
        self._changes.append((old, new))

    def run(self) -> Summary:
        started = time.perf_counter()
        with self._stopping_on_signals():
            try:
                for frame in self.source:
                    if self.controls.stopped:
                        break
                    self._step(frame)
                    if self._on_tick is not None:
                        self._on_tick()
                self._tell_problem()
            finally:
                self.close()
        self.summary.seconds = time.perf_counter() - started
        return self.summary

    def _step(self, frame: Frame) -> None:
        self._apply_controls()
        self._tell_problem()
        number = self.summary.frames
        if frame.image is not None:
            self._part_photographs()
            started = time.perf_counter()
            result, image = self.tracker.update(frame.image, frame.time), frame.image
            self.summary.recent_costs.append(time.perf_counter() - started)
            if result.frame != number:  # ticks are rows too, and the tracker has not counted them
                result = replace(
                    result, frame=number, others=tuple(replace(o, frame=number) for o in result.others)
                )
        elif self._last is not None:
            result, image = _lost(self._last[0], number, frame.time), self._last[1]
        else:
            return
        self._last = result, image
        self.summary.frames, self.summary.reached = number + 1, frame.time
        found = [each.face for each in result.everyone if each.pose is not None]
        self.summary.tracked += bool(found)
        if result.face is not None:
            self.summary.faces.update(face or 0 for face in found)
        withheld = _lost(result, number, result.time) if self._paused else result
        for output in tuple(self._outputs):
            self._deliver(output, result if output.ignores_pause else withheld, image)
        if result.notice:
            self._tell(result.notice)

    def _part_photographs(self) -> None:
        if self.source.unrelated and isinstance(self.tracker, Restarts):
            if self._last is None:
                self._tell(f"The images in {self.source.name} are not one video, so each is tracked alone.")
            else:
                self.tracker.restart()

    def _deliver(self, output: Output, result: Result, image: np.ndarray) -> None:
        try:
            if isinstance(output, PictureOutput):
                output.write_picture(result, image)
            else:
                output.write(result)
            if news := output.news():
                self._tell(news)
        except ProtoposeError as error:
            if self._on_failure is None:
                raise
            self._outputs.remove(output)
            output.close()
            self._on_failure(output, error)

    def _apply_controls(self) -> None:
        while self._changes:
            old, new = self._changes.popleft()
            if new is not None:
                self._outputs.insert(0, new)  # ahead of the displays, which can wait
                if self._paused:
                    new.pause(True)
            if old is not None and old in self._outputs:
                self._outputs.remove(old)
                old.close()
        if self._paused != self.controls.paused:
            self._paused = not self._paused
            for output in self._outputs:
                output.pause(self._paused)
        if self._centrings != self.controls.centrings:
            self._centrings = self.controls.centrings
            for output in self._outputs:
                output.centre()
        if self._rests != self.controls.rests:
            self._declare_rest()

    def _declare_rest(self) -> None:
        """A blink is not the resting face, so it waits a few frames for one to pass."""
        channels = self._last[0].channels if self._last else {}
        blinking = max(channels.get("eyeBlinkLeft") or 0, channels.get("eyeBlinkRight") or 0) > _BLINK
        self._blink_frames = self._blink_frames + 1 if blinking else 0
        if 0 < self._blink_frames <= _LONGEST_BLINK:
            return
        self._rests, self._blink_frames = self.controls.rests, 0
        if isinstance(self.tracker, LearnsRest):
            taken = self.tracker.declare_rest()
            self._tell("This is now your resting face." if taken else "No face is in view to take as rest.")

    def _tell_problem(self) -> None:
        problem = self.source.problem
        if problem != self._problem:
            self._problem = problem
            self._on_source(problem)

    def close(self) -> None:
        """Close every output that is still open, even if one of them raises."""
        outputs, self._outputs = self._outputs, []
        while self._changes:
            outputs += filter(None, self._changes.popleft()[1:])
        with ExitStack() as closing:
            for output in reversed(outputs):
                closing.callback(output.close)

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """A signal ends the run between frames, so nothing is left half done. A second one ends it now."""

        def stop(number: int, _: object) -> None:
            if number == getattr(signal, "SIGHUP", None) and self.controls.outlives_terminal():
                return
            if self.summary.signal is not None:
                raise KeyboardInterrupt
            self.summary.signal = number
            self.controls.stop()

        with ExitStack() as restoring:
            if threading.current_thread() is threading.main_thread():
                for number in STOP_SIGNALS:
                    if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                        restoring.callback(signal.signal, number, signal.signal(number, stop))
            yield


def _lost(like: Result, frame: int, seconds: float) -> Result:
    nothing, others = dict.fromkeys(like.channels), tuple(_lost(each, frame, seconds) for each in like.others)
    return Result(
        frame, seconds, 0.0, None, nothing, like.lens, target=like.target, face=like.face, others=others
    )
