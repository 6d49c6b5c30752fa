"""The hands-free set-up: its steps in order. Each moves on by itself, so nobody can be stuck in one."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from tracker.mouse.screens import Desktop
from tracker.mouse.settings import GESTURES, MouseSettings
from tracker.mouse.trials import (
    DIRECTIONS,
    ReachTrial,
    SustainedLevel,
    gesture_changes,
    least_level,
    reach_changes,
    threshold_between,
)

STAGES = ("Rest", "Reach", "Talk", "Gestures", "Targets")
_REST_SECONDS, _TALK_SECONDS, _SUMMARY_SECONDS = 3.0, 6.0, 4.0
_REACH_SECONDS, _TRY_SECONDS, _RELAX_SECONDS, _TARGET_SECONDS = 6.0, 4.0, 2.5, 12.0  # at most
_TRIES, _HELD_SECONDS, _RELAXED_SECONDS = 2, 0.35, 0.35  # a try is held this much longer than a click needs
_ABSENT_SECONDS = 20.0
_TARGETS = (-0.33 - 0.12j, 0.33 + 0.3j, 0.1 - 0.1j)  # shares of the monitor, from its middle
_TARGET_RADIUS = 48  # px
_SENTENCE = "“How about a warm walk around the harbour? Oh, what a marvellous idea that was!”"
_REQUESTS = {
    "mouth": "Open your mouth wide",
    "brows": "Raise your eyebrows",
    "left_wink": "Close your left eye only",
    "right_wink": "Close your right eye only",
    "smile": "Smile broadly",
    "pucker": "Pucker your lips",
    "pinch": "Pinch with thumb and index finger",
    "two_fingers": "Hold up two fingers",
}


class SetUpView(NamedTuple):
    """What the overlay needs to draw one moment of the set-up."""

    stage: str  # one of STAGES, or empty at the end
    title: str
    hint: str = ""
    progress: float = 0.0
    way: complex = 0j  # of the reach that is asked for
    meter: tuple[float, float] | None = None  # a gesture's level, and what it must reach
    target: tuple[complex, float] | None = None  # its middle and radius, in the desktop's pixels


class Moment(NamedTuple):
    """One well-tracked frame, as the set-up needs it."""

    aim: complex
    levels: Mapping[str, float]
    elapsed: float


T = TypeVar("T")
Step = Generator[SetUpView, Moment, T]  # it yields what to show, and is sent each frame


class SetUp:
    """The guided set-up. It calls `settle` when the user is at rest, to take their centre and resting face.

    `changes` are to the settings, and are empty until all is measured. While `practising` the mouse
    should use them, and give each click to `click`.
    """

    def __init__(self, settings: MouseSettings, desktop: Desktop, settle: Callable[[], None]) -> None:
        self.changes: dict[str, Any] = {}
        self.practising = self.finished = False
        self._settings, self._desktop, self._settle = settings, desktop, settle
        self._face, self._absent = settings.target == "face", 0.0
        self._clicks: list[complex] = []
        self._steps = self._run()
        self.view = next(self._steps)

    def update(self, moment: Moment) -> None:
        self._absent = 0.0
        try:
            self.view = self._steps.send(moment)
        except StopIteration:
            self.finished = True

    def wait(self, elapsed: float) -> None:
        """For a frame that does not show the user well. If they stay away, the set-up ends."""
        self._absent += elapsed
        self.finished |= self._absent > _ABSENT_SECONDS

    def click(self, pixel: complex) -> None:
        self._clicks.append(pixel)

    def _run(self) -> Step[None]:
        words = "Look at the ring, and relax your face" if self._face else "Hold up your open hand, at ease"
        yield from _lasting(SetUpView("Rest", words, "The set-up takes about a minute."), _REST_SECONDS)
        self._settle()
        extents = dict.fromkeys(DIRECTIONS, 0.0)
        for _ in range(2):  # a direction that was missed gets a second chance
            for direction in [name for name, extent in extents.items() if not extent]:
                extents[direction] = yield from self._reach(direction)
            if not any(extents.values()):
                yield from _lasting(SetUpView("", "No movement was seen", "Nothing has changed."), 3.0)
                return
        everyday, thresholds = (yield from self._talk()), {}
        for name in GESTURES[self._settings.target]:
            if (threshold := (yield from self._gesture(name, *everyday[name]))) is not None:
                thresholds[name] = threshold
        self.changes = reach_changes(self._settings, extents) | gesture_changes(self._settings, thresholds)
        self.practising, hits = True, 0
        for share in _TARGETS:
            hit = yield from self._target(share)
            hits += hit
            if not hit:  # the gestures are not enough
                self.changes = self.changes | {"dwell": True}
        self.practising = False
        title = f"Ready. You hit {hits} of {len(_TARGETS)} targets"
        yield from _lasting(SetUpView("", title, self._summary()), _SUMMARY_SECONDS)

    def _reach(self, direction: str) -> Step[float]:
        title = f"{'Turn your head' if self._face else 'Move your hand'} {direction}, and hold it there"
        hint = "Only as far as is comfortable" + (", with the screen still in sight." if self._face else ".")
        trial, spent = ReachTrial(direction), 0.0
        while not trial.extent and (
            spent < _REACH_SECONDS or (trial.progress and spent < 2 * _REACH_SECONDS)
        ):
            moment = yield SetUpView("Reach", title, hint, trial.progress, DIRECTIONS[direction])
            trial.update(moment.aim, moment.elapsed)
            spent += moment.elapsed
        return trial.extent

    def _talk(self) -> Step[dict[str, tuple[float, float]]]:
        """For each gesture, the highest level that talk keeps up, and its median level."""
        words = ("Read this aloud, or just mouth it", _SENTENCE)
        title, hint = words if self._face else ("Move your open hand about", "As you would to point.")
        names, spent = GESTURES[self._settings.target], 0.0
        kept = {name: SustainedLevel(self._settings.binding(name).hold) for name in names}
        seen = []
        while spent < _TALK_SECONDS:
            moment = yield SetUpView("Talk", title, hint, spent / _TALK_SECONDS)
            spent += moment.elapsed
            seen.append(moment.levels)
            for name in names:
                kept[name].update(moment.levels[name], moment.elapsed)
        return {name: (kept[name].highest, sorted(x[name] for x in seen)[len(seen) // 2]) for name in names}

    def _gesture(self, name: str, everyday: float, usual: float) -> Step[float | None]:
        """Its threshold, or None if this person cannot make it and let it go, twice running."""
        least, hold = least_level(everyday), self._settings.binding(name).hold
        made, relaxed = list[float](), 0.0
        for attempt in range(_TRIES):
            title = f"{_REQUESTS[name]}{' once more' if attempt else ''}"
            kept, held, spent, level = SustainedLevel(hold), 0.0, 0.0, 0.0
            while (progress := held / (hold + _HELD_SECONDS)) < 1:
                if spent > _TRY_SECONDS and not held:
                    return None
                hint = "Hold it until the ring fills. If you cannot, just wait."
                moment = yield SetUpView("Gestures", title, hint, progress, meter=(level, least))
                level, spent = moment.levels[name], spent + moment.elapsed
                held = held + moment.elapsed if level >= least else 0.0
                kept.update(level, moment.elapsed)
            made.append(kept.highest)
            lowest, calm, spent = level, 0.0, 0.0
            while calm < _RELAXED_SECONDS and spent < _RELAX_SECONDS:
                moment = yield SetUpView("Gestures", "And relax", meter=(level, least))
                level, spent = moment.levels[name], spent + moment.elapsed
                lowest, calm = min(lowest, level), calm + moment.elapsed if level < usual + 0.1 else 0.0
            relaxed = max(relaxed, lowest)
        return threshold_between(everyday, made, relaxed)

    def _target(self, share: complex) -> Step[bool]:
        main, settings = self._desktop.main, replace(self._settings, **self.changes)
        middle = main.middle + complex(share.real * main.width, share.imag * main.height)
        radius, gesture = _TARGET_RADIUS * self._desktop.scale, settings.clicking_gesture
        ways = [_REQUESTS[gesture].lower()] if gesture else []
        hint = f"To click, {' or '.join(ways + ['rest the pointer there'] * settings.dwell)}."
        self._clicks, spent = [], 0.0
        while spent < _TARGET_SECONDS:
            spent += (yield SetUpView("Targets", "Click the target", hint, target=(middle, radius))).elapsed
            if any(abs(pixel - middle) <= radius for pixel in self._clicks):
                return True
        return False

    def _summary(self) -> str:
        settings = replace(self._settings, **self.changes)
        titles = GESTURES[settings.target]
        lines = [f"{titles[name]}: {binding.action}" for name, binding in settings.bindings.items()]
        lines += ["Rest the pointer: left click"] * settings.dwell
        lines += ["The pointer now moves like a mouse"] * (self._settings.absolute and not settings.absolute)
        return "\n".join([*lines, "To do this again, rest on Set up, on the palette."])


def _lasting(view: SetUpView, seconds: float) -> Step[None]:
    spent = 0.0
    while spent < seconds:
        spent += (yield view._replace(progress=spent / seconds)).elapsed
