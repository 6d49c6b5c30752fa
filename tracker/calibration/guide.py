"""The guided calibration: it says what to do next, and watches Results to see it done."""

import statistics
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from tracker.outputs.base import Output
from tracker.outputs.centring import Centring
from tracker.tracking.result import Pose, Result

if TYPE_CHECKING:
    from tracker.calibration.calibrator import Coverage

_GOAL_SECONDS = 0.25  # longer than a natural blink
_LONGEST_FRAME = 0.2  # a gap in the frames is not time spent on the step


class Goal(NamedTuple):
    """One movement that a step waits to see."""

    name: str
    measure: list[str]
    beyond: float
    turned: float = 0.0

    def met(self, pose: Pose, result: Result) -> bool:
        values = {**result.channels, **pose._asdict()}
        value = statistics.fmean(values.get(name) or 0.0 for name in self.measure)
        return value / self.beyond >= 1 and max(abs(pose.yaw), abs(pose.pitch)) >= self.turned


@dataclass(frozen=True)
class Step:
    """One prompt of the routine."""

    name: str
    prompt: str
    hint: str
    least: float
    most: float
    goals: tuple[Goal, ...]


class Prompt(NamedTuple):
    """What to show the user now."""

    number: int  # from 1
    total: int
    text: str
    hint: str
    goals: dict[str, bool]  # which have been seen
    seconds_left: float  # until the step is skipped


@cache
def load_routine() -> tuple[Step, ...]:
    text = (files("protopose_calibration") / "routine.toml").read_text(encoding="utf-8")
    return tuple(
        Step(**step | {"goals": tuple(Goal(**goal) for goal in step.get("goals", ()))})
        for step in tomllib.loads(text)["step"]
    )


class Guide(Output):
    """`prompt` is what to show, and None once the routine is over. Any thread may read it, or `skip`."""

    ignores_pause = True

    def __init__(self, on_end: Callable[[], None] = lambda: None) -> None:
        self._on_end = on_end
        self.skipped: list[str] = []
        self._steps = load_routine()
        self._centring = Centring(follow_posture=False)
        self._time: float | None = None
        self._skip_asked = False
        self._begin(0)
        self.prompt: Prompt | None = self._prompt(in_view=True)

    def skip(self) -> None:
        self._skip_asked = True

    def write(self, result: Result) -> None:
        if self.prompt is None:
            return
        step, pose = self._steps[self._index], self._centring.update(result)
        elapsed = 0.0 if self._time is None else min(result.time - self._time, _LONGEST_FRAME)
        self._time = result.time
        if result.pose is not None:
            self._spent += elapsed
            for goal in step.goals:
                if self._held[goal.name] < _GOAL_SECONDS:
                    met = pose is not None and goal.met(pose, result)
                    self._held[goal.name] = self._held[goal.name] + elapsed if met else 0.0
        seen = pose is not None and all(held >= _GOAL_SECONDS for held in self._held.values())
        if (seen and self._spent >= step.least) or self._spent >= step.most or self._skip_asked:
            if not seen:
                self.skipped.append(step.name)
            self._skip_asked = False
            if self._index + 1 == len(self._steps):
                self.prompt = None
                self._on_end()
                return
            if self._index == 0 and pose is None:
                self._centring.centre()
            self._begin(self._index + 1)
        self.prompt = self._prompt(in_view=result.pose is not None)

    def _begin(self, index: int) -> None:
        self._index, self._spent = index, 0.0
        self._held = {goal.name: 0.0 for goal in self._steps[index].goals}

    def _prompt(self, in_view: bool) -> Prompt:
        step = self._steps[self._index]
        hint = step.hint if in_view else "Your face is not in view. Turn back to the camera."
        goals = {name: held >= _GOAL_SECONDS for name, held in self._held.items()}
        return Prompt(self._index + 1, len(self._steps), step.prompt, hint, goals, step.most - self._spent)


def describe(coverage: "Coverage") -> list[str]:
    """What a calibration has seen and what it lacks, as lines for the user."""
    (left, right), (down, up) = coverage.yaw, coverage.pitch
    return [
        f"Yaw: {left:+.0f} to {right:+.0f} degrees. Pitch: {down:+.0f} to {up:+.0f} degrees.",
        f"Expressions: {', '.join(sorted(coverage.expressions)) or 'none'}.",
        f"Missing: {'; '.join(coverage.missing) or 'nothing'}.",
    ]
