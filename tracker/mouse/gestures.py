"""Gestures: how strongly each is made, and when one counts.

A deliberate gesture is made alone, from a face at rest. Talk, laughter and scowls move several parts at once,
so each gesture's level is its own movement less whatever else is going on.
"""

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
_GRIMACE = 0.45  # of a scowl or a twisted mouth, which a deliberate gesture does not reach
_SQUINT_SHARE = 0.7  # of a squint, which a lopsided grin makes, that is taken off a wink
_LIPS_APART = 0.08  # of a whole open mouth
_LIP_SHARE = 0.3  # of an open jaw's gap, that a lip makes by itself
_CLOSE_SHARE = 0.7  # of that gap, that the lips can close over it
_MASKED, _SPOILED_SECONDS = 0.3, 0.2  # a movement that lost this much for this long must be made afresh
_SYLLABLE = 0.1  # by which lips part and close in talk
_SYLLABLE_SECONDS, _TALK_SECONDS = 1.0, 0.7  # between two syllables; and for which talk lasts after one
_TALK_HOLD = 0.6  # seconds more for which a gesture must be held during talk
# Under this confidence a face is partly covered. That is a hand, and no gesture counts, until it has lasted
# for these seconds: then it is a mask.
_UNCOVERED, _MASK_SECONDS = 0.8, 8.0
# A laugh or a gasp throws the head about, and someone who clicks is aiming. So while the head is these steps
# from its mean over these seconds, any other expression counts against a gesture, by this factor.
_SWING, _SWING_SECONDS, _COMPANY = 3.5, 0.25, 2.0
# Turned further from the camera, a hand hides its fingertips. One that is busy at the face is turned so.
_PALM_TURN = 100.0  # degrees
SHUT, _BLINK_SECONDS = 0.8, 0.35  # eyes that are shut for longer belong to a yawn or a doze
_WIDEST_GAP = 1.6  # palms
_LEAST_HOLD = {"left_wink": 0.15, "right_wink": 0.15}  # eyes close a little apart in a natural blink


def levels(result: Result) -> dict[str, float]:
    """Each of the target's gestures, 0 to 1, for meters and thresholds; and what else bears on a click.

    "raw mouth" and its like are the movement alone, before the rest of the face is taken into account.
    "beside mouth" and its like are the other expressions that a face at rest may add to that gesture.
    """
    if result.pose is None:
        return dict.fromkeys(GESTURES[result.target], 0.0)

    def mean(*names: str) -> float:
        return sum(result.channels.get(name) or 0.0 for name in names) / len(names)

    if result.target == "hand":
        found = {"fist": mean("grab"), "gap": _gap(result)}
        shown = off_camera(result.pose) < _PALM_TURN
        for name, channel in (("pinch", "pinch"), ("two_fingers", "twoFingers")):
            found |= {name: shown * mean(channel), f"raw {name}": mean(channel)}
        return found

    def both(name: str) -> float:
        return mean(f"{name}Left", f"{name}Right")

    smile, left, right = both("mouthSmile"), mean("eyeBlinkLeft"), mean("eyeBlinkRight")
    jaw = max(mean("jawOpen") - _CLOSE_SHARE * mean("mouthClose"), 0.0)
    brows, laugh = mean("browInnerUp", "browOuterUpLeft", "browOuterUpRight"), max(smile - _LAUGH, 0.0)
    lips = jaw + _LIP_SHARE * (both("mouthLowerDown") + both("mouthUpperUp") + mean("mouthFunnel"))
    grimace = max(both("browDown"), mean("mouthLeft"), mean("mouthRight"), _GRIMACE) - _GRIMACE
    side_on = float(bool(left or right) and off_camera(result.pose) > _WINK_TURN)
    movements = {  # each with what counts against it
        "mouth": (jaw, laugh + grimace),
        "brows": (brows, 3 * max(lips - _LIPS_APART, 0.0) + max(smile - _GRIMACE, 0.0)),
        "left_wink": (left, right + side_on + _SQUINT_SHARE * mean("eyeSquintLeft")),
        "right_wink": (right, left + side_on + _SQUINT_SHARE * mean("eyeSquintRight")),
    }
    found = {name: max(raw - against, 0.0) for name, (raw, against) in movements.items()}
    found |= {f"raw {name}": raw for name, (raw, _) in movements.items()}
    return found | {
        "beside mouth": smile + brows,
        "beside brows": smile + lips,
        "smile": smile,
        "pucker": mean("mouthPucker"),
        "eyes shut": (left + right) / 2,
        "lips": lips,
        "covered": float(result.confidence < _UNCOVERED),
    }


def _gap(result: Result) -> float:
    """From thumb to index. It shows a pinch coming before the pinch channel does."""
    if (points := result.landmarks) is None:
        return 0.0
    palm = max(math.dist(points[0], points[9]), math.dist(points[5], points[17]), 1.0)
    return min(math.dist(points[4], points[8]) / palm / _WIDEST_GAP, 1.0)


class TalkDetector:
    """A detector of talk, which is lips that part and close, twice running."""

    def __init__(self) -> None:
        self._extreme, self._parting, self._quiet = 0.0, False, math.inf
        self._running = False  # whether the last syllable followed another

    @property
    def talking(self) -> bool:
        return self._running and self._quiet < _TALK_SECONDS

    def update(self, lips: float, elapsed: float, *, deliberate: bool) -> None:
        """Lips that close after a `deliberate` gesture are not talk."""
        self._quiet += elapsed
        self._extreme = max(self._extreme, lips) if self._parting else min(self._extreme, lips)
        if abs(lips - self._extreme) > max(_SYLLABLE, self._parting * self._extreme / 4):
            if self._parting:
                self._running = self._quiet < _SYLLABLE_SECONDS
                self._quiet = math.inf if deliberate else 0.0
            self._extreme, self._parting = lips, not self._parting


class Gestures:
    """A detector of the start and end of each bound gesture.

    A gesture begins when it has been relaxed, and then held over its threshold. One counts at a time.
    """

    def __init__(self, bindings: Mapping[str, Binding]) -> None:
        self.bindings = bindings
        self._watched = {*bindings, "fist", *(["gap"] if "pinch" in bindings else [])}
        self._means: dict[str, float] = {}
        self.changing = False  # whether one is being made or let go just now
        self._covered_for, self._shut_for, self._hand_on_face = 0.0, 0.0, False
        self.talk = TalkDetector()
        self.forget()

    def forget(self) -> None:
        """Reset, so that nothing seen so far can lead to a click."""
        self.active: str | None = None
        self.progress = 0.0  # of the hold that is furthest on, 0 to 1
        self._relaxed = dict.fromkeys(self.bindings, 0.0)
        self._masked = dict.fromkeys(self.bindings, 0.0)  # seconds for which it was part of something else
        self._since: dict[str, float] = {}
        self._mean_aim: complex | None = None
        self._swinging = False
        self._in_talk: set[str] = set()  # those that have met with talk since they were last relaxed

    def watch(self, strengths: Mapping[str, float], aim: complex, elapsed: float) -> None:
        mean_aim = aim if self._mean_aim is None else self._mean_aim
        self._mean_aim = mean_aim + easing(elapsed, _SWING_SECONDS) * (aim - mean_aim)
        self._swinging = abs(aim - self._mean_aim) > _SWING
        covered = bool(strengths.get("covered"))
        self._covered_for = min(
            max(self._covered_for + (elapsed if covered else -elapsed), 0), 2 * _MASK_SECONDS
        )
        self._hand_on_face = covered and self._covered_for < _MASK_SECONDS
        self._shut_for = self._shut_for + elapsed if strengths.get("eyes shut", 0.0) > SHUT else 0.0
        self.talk.update(strengths.get("lips", 0.0), elapsed, deliberate=self.active is not None)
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
        trusted = trusted and not self._hand_on_face and self._shut_for <= _BLINK_SECONDS
        for name, binding in self.bindings.items():
            raw = strengths.get(f"raw {name}", strengths[name])
            level = strengths[name] - self._swinging * _COMPANY * strengths.get(f"beside {name}", 0.0)
            masked = level < binding.threshold <= raw and raw - level > _MASKED
            self._masked[name] = self._masked[name] + elapsed if masked else 0.0
            if raw < RELEASE * binding.threshold:
                self._relaxed[name] += elapsed
                self._in_talk.discard(name)
                if name == self.active:
                    self.active = None
                    yield name, False
            elif self._relaxed[name] < _RELAXED_SECONDS or self._masked[name] > _SPOILED_SECONDS:
                self._relaxed[name] = 0.0
            if self.talk.talking and raw >= RELEASE * binding.threshold and name not in _LEAST_HOLD:
                self._in_talk.add(name)
            if level < binding.threshold or self._relaxed[name] < _RELAXED_SECONDS:
                self._since.pop(name, None)
                continue
            held = now - self._since.setdefault(name, now)
            hold = max(binding.hold, _LEAST_HOLD.get(name, 0.0))
            hold += _TALK_HOLD * (name in self._in_talk)
            # Brows often rise with a wide mouth, so none begins while another is active.
            if self.active is not None or not trusted:
                self._relaxed[name] = 0.0
            elif held < hold - 1e-6 or self._shut_for:
                self.progress = max(self.progress, held / hold if held < hold else 1.0)
            else:
                self.active, self._relaxed[name] = name, 0.0
                yield name, True
