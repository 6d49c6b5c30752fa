"""The set-up's measurements: how far this person reaches, and which gestures stand clear of their talk."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tracker.mouse.gestures import RELEASE
from tracker.mouse.settings import GESTURES, LEFT_CLICKS, NOTHING, MouseSettings
from tracker.mouse.steering import REACH

DIRECTIONS = {"left": -1 + 0j, "right": 1 + 0j, "up": -1j, "down": 1j}
_OPPOSITES = {"left": "right", "right": "left", "up": "down", "down": "up"}
_LEAST_REACH = 1.5  # steps; less is sway
_STILL, _STILL_SECONDS = 0.2, 0.9  # a reach is held while it stays within this share of itself
_USED = 0.8  # of the comfortable reach, which takes the pointer to the edge
_GAINS = (0.8, 5.0)  # with less, the screen's edge is too far round to be seen

_CLEAR = 0.25  # by which a gesture's level must stand above all else that the face did
# The threshold lies nearer the gesture, since a few seconds of talk do not show the worst of a day's.
_THRESHOLD_SHARE, _LEAST_SHARE = 0.6, 0.72  # of the way up from talk, and from nothing
_THRESHOLDS = (0.2, 0.8)
_LEAST_WINDOW = 0.2  # seconds over which a level is taken, for a gesture with a shorter hold
# In the order that they are given the buttons. People smile without meaning to click, so that comes last.
_PREFERENCE = ("pinch", "mouth", "brows", "left_wink", "right_wink", "pucker", "smile", "two_fingers")


class ReachTrial:
    """One reach in one direction. `extent` is how far, in steps, once it has been held; until then 0."""

    def __init__(self, direction: str) -> None:
        self._way = DIRECTIONS[direction]
        self._since, self._total, self._seconds = 0.0, 0.0, 0.0
        self.extent = self.progress = 0.0

    def update(self, aim: complex, elapsed: float) -> None:
        along = aim / self._way
        if along.real < max(_LEAST_REACH, abs(along.imag) / 2) or abs(along.real - self._since) > min(
            _STILL * along.real + 0.3, 2.0
        ):
            self._since, self._total, self._seconds = along.real, 0.0, 0.0
        else:
            self._total, self._seconds = self._total + along.real * elapsed, self._seconds + elapsed
        self.progress = min(self._seconds / _STILL_SECONDS, 1.0)
        if self.progress == 1:
            self.extent = self._total / self._seconds


class SustainedLevel:
    """The highest level that a gesture has kept up for as long as it must be held to count."""

    def __init__(self, hold: float) -> None:
        self._window, self._now = max(hold, _LEAST_WINDOW), 0.0
        self._recent: deque[tuple[float, float]] = deque()
        self.highest = 0.0

    def update(self, level: float, elapsed: float) -> None:
        self._now += elapsed
        self._recent.append((self._now, level))
        while len(self._recent) > 1 and self._now - self._recent[1][0] >= self._window:
            self._recent.popleft()
        if self._now - self._recent[0][0] >= self._window:
            self.highest = max(self.highest, min(level for _, level in self._recent))


def least_level(everyday: float) -> float:
    """What a gesture must reach, if talk and rest reach `everyday`."""
    return everyday + _CLEAR


def threshold_between(everyday: float, made: Sequence[float], relaxed: float) -> float | None:
    """None unless every try stood clear of `everyday`, and the level fell to `relaxed`, which releases it."""
    if not made or min(made) < least_level(everyday):
        return None
    threshold = max(everyday + _THRESHOLD_SHARE * (min(made) - everyday), _LEAST_SHARE * min(made))
    threshold = round(min(max(threshold, _THRESHOLDS[0], (relaxed + 0.03) / RELEASE), _THRESHOLDS[1]), 2)
    usable = everyday + _CLEAR / 4 < threshold < min(made) - 0.05 and relaxed < RELEASE * threshold
    return threshold if usable else None


def reach_changes(settings: MouseSettings, extents: Mapping[str, float]) -> dict[str, Any]:
    """Gains with which these `extents`, by direction, cover the screen. A direction not reached has 0."""
    gains, changes = {}, dict[str, Any]()
    for name, way in DIRECTIONS.items():
        usual, opposite = REACH[0] if way.real else REACH[1], extents[_OPPOSITES[name]]
        if extents[name] and opposite:
            gains[name] = usual / (_USED * extents[name])
        elif extent := extents[name] or opposite:
            # One side must cover the whole screen, so the pointer has to move like a mouse.
            gains[name] = 2 * usual / (_USED * extent)
            changes["mode" if settings.target == "face" else "hand_mode"] = "relative"
        else:
            gains[name] = settings.gain * getattr(settings, f"gain_{name}")
    # What all directions share goes into `gain`, which also serves the pad and scrolling.
    shared = _within(math.prod(gains.values()) ** (1 / len(gains)), _GAINS)
    for name, gain in gains.items():
        changes[f"gain_{name}"] = _within(max(gain, _GAINS[0]) / shared, (0.5, 5.0))
    return changes | {"gain": shared}


def gesture_changes(settings: MouseSettings, thresholds: Mapping[str, float]) -> dict[str, Any]:
    """Keep the gestures that have `thresholds`, with their actions, and give the buttons to free ones."""
    changes: dict[str, Any] = {f"{name}_threshold": value for name, value in thresholds.items()}
    changes |= {f"{name}_action": NOTHING for name in GESTURES[settings.target] if name not in thresholds}
    kept = [name for name in _PREFERENCE if name in thresholds]

    def actions() -> dict[str, str]:
        return {name: replace(settings, **changes).binding(name).action for name in kept}

    if kept and not set(actions().values()) & set(LEFT_CLICKS):
        takers = [name for name, action in actions().items() if action in (NOTHING, "right click")]
        if takers:
            changes[f"{takers[0]}_action"] = "hold left" if takers[0] == "pinch" else "left click"
    if settings.target == "face" and "right click" not in actions().values():
        takers = [name for name, action in actions().items() if action == NOTHING and name != "smile"]
        changes |= {f"{name}_action": "right click" for name in takers[:1]}
    return changes | ({} if replace(settings, **changes).clicking_gesture else {"dwell": True})


def _within(value: float, limits: tuple[float, float]) -> float:
    return round(min(max(value, limits[0]), limits[1]), 2)
