"""Gestures: how strongly each is made, and when one counts."""

import math
from collections.abc import Iterator, Mapping

from tracker.mouse.aiming import easing, off_camera
from tracker.mouse.settings import GESTURES, Binding
from tracker.tracking.result import Result

RELEASE = 0.55  # of the threshold
_RELAXED_SECONDS = 0.06  # below that before it can count, so that a flicker is not a second gesture
_CHANGE, _CHANGE_SECONDS = 0.07, 0.1  # a change of level, from its mean over this time, that is not noise
_WINK_TURN = 32.0  # degrees from the camera, beyond which the far eye cannot be judged
_LAUGH = 0.25  # smile that an open mouth reads as by itself
_WIDEST_GAP = 1.6  # palms
_LEAST_HOLD = {"left_wink": 0.15, "right_wink": 0.15}  # eyes close a little apart in a natural blink


def levels(result: Result) -> dict[str, float]:
    """Each of the target's gestures, 0 to 1, for meters and thresholds; and what else bears on a click."""
    if result.pose is None:
        return dict.fromkeys(GESTURES[result.target], 0.0)

    def mean(*names: str) -> float:
        return sum(result.channels.get(name) or 0.0 for name in names) / len(names)

    if result.target == "hand":
        return {
            "pinch": mean("pinch"),
            "two_fingers": mean("twoFingers"),
            "fist": mean("grab"),
            "gap": _gap(result),
        }
    smile = mean("mouthSmileLeft", "mouthSmileRight")
    wink = mean("eyeBlinkLeft") - mean("eyeBlinkRight")
    if wink and off_camera(result.pose) > _WINK_TURN:
        wink = 0.0
    return {
        "mouth": max(mean("jawOpen") - max(smile - _LAUGH, 0.0), 0.0),  # a laugh is not an open mouth
        "brows": mean("browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
        "left_wink": max(0.0, wink),
        "right_wink": max(0.0, -wink),
        "smile": smile,
        "pucker": mean("mouthPucker"),
        "eyes shut": mean("eyeBlinkLeft", "eyeBlinkRight"),
    }


def _gap(result: Result) -> float:
    """From thumb to index. It shows a pinch coming before the pinch channel does."""
    if (points := result.landmarks) is None:
        return 0.0
    palm = max(math.dist(points[0], points[9]), math.dist(points[5], points[17]), 1.0)
    return min(math.dist(points[4], points[8]) / palm / _WIDEST_GAP, 1.0)


class Gestures:
    """A detector of the start and end of each bound gesture.

    A gesture begins when it has been relaxed, and then held over its threshold. One counts at a time.
    """

    def __init__(self, bindings: Mapping[str, Binding]) -> None:
        self.bindings = bindings
        self._watched = {*bindings, "fist", *(["gap"] if "pinch" in bindings else [])}
        self._means: dict[str, float] = {}
        self.changing = False  # whether one is being made or let go just now
        self.forget()

    def forget(self) -> None:
        """Reset, so that nothing seen so far can lead to a click."""
        self.active: str | None = None
        self.progress = 0.0  # of the hold that is furthest on, 0 to 1
        self._relaxed = dict.fromkeys(self.bindings, 0.0)
        self._since: dict[str, float] = {}

    def watch(self, strengths: Mapping[str, float], elapsed: float) -> None:
        self.changing, share = False, easing(elapsed, _CHANGE_SECONDS)
        for name, level in strengths.items():
            mean = self._means.get(name, level)
            self._means[name] = mean + share * (level - mean)
            self.changing |= abs(level - mean) > _CHANGE and name in self._watched

    def update(
        self, strengths: Mapping[str, float], now: float, elapsed: float, trusted: bool
    ) -> Iterator[tuple[str, bool]]:
        """The gestures that end (False) and, only if `trusted`, those that begin (True)."""
        self.progress = 0.0
        for name, binding in self.bindings.items():
            level = strengths[name]
            if level < RELEASE * binding.threshold:
                self._relaxed[name] += elapsed
                if name == self.active:
                    self.active = None
                    yield name, False
            elif self._relaxed[name] < _RELAXED_SECONDS:
                self._relaxed[name] = 0.0
            if level < binding.threshold or self._relaxed[name] < _RELAXED_SECONDS:
                self._since.pop(name, None)
                continue
            held = now - self._since.setdefault(name, now)
            hold = max(binding.hold, _LEAST_HOLD.get(name, 0.0))
            if self.active is not None or not trusted:  # brows often rise with a wide mouth
                self._relaxed[name] = 0.0
            elif held < hold - 1e-6:
                self.progress = max(self.progress, held / hold)
            else:
                self.active, self._relaxed[name] = name, 0.0
                yield name, True
