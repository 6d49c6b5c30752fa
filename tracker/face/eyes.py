"""Blinks, winks, squints and gaze, from the eye components. Pairs are the right eye, then the left."""

import math
from typing import NamedTuple

import numpy as np

from tracker.face.measures import RIGHT_EYE, face_measures
from tracker.face.template import load_face

EYE_CHANNELS = tuple(
    f"eye{name}{side}"
    for side in ("Right", "Left")
    for name in ("Blink", "Wide", "LookIn", "LookDown", "LookOut", "LookUp", "Squint")
)
# Closure is the share of the resting gap between the lids that has gone.
_NARROWEST = 0.5  # cm; a smaller gap is no eye's rest
_SHUT = (0.12, 0.9)  # closure, from nothing to all, by the teacher alone
# The teacher often leaves a shut eye half open. So once its lid droops, a change in the eye's look counts.
_DROOPING = (0.1, 0.22)
# Each eye learns how far its look changes when it shuts: from a usual amount, and never below the least.
_USUAL_CHANGE, _LEAST_CHANGE = 0.45, 0.22  # 1 - correlation
_CHANGE_MEMORY = 30.0  # seconds in which a larger amount fades back to the usual
_QUICK = (0.2, 0.35)  # seconds. A lid that stays down for longer is not blurred, so its gap is believed
_HELD_SHUT = 0.7  # closure, at which such an eye is surely shut
_HALF_SHUT = (0.3, 0.42)  # closure; an eye that is held less shut than this is squinting, or looking down
_OPEN_MEMORY, _SQUINT_MEMORY = 0.3, 1.0  # seconds in which the look of the open eye follows it
# A wide eye shows its whole iris, which is much the same size in everyone. So narrow eyes must open more.
_FULL_GAP = 0.9  # cm: an eye that rests this open is wide as soon as it opens further
_SHUT_SO_FAR = (0.35, 0.6)  # cm of resting gap, from surely to not at all
_LIDS_FOLLOW = 0.35  # cm that they part, for each sine of a look up or aside
_WIDE = (0.03, 0.2)  # cm of opening beyond all that, from nothing to all
_SQUINT = (0.015, 0.12)  # cm that the lower lid rises
_FULL_LOOK, _LOOK_NOISE = (0.38, 0.27), 0.08  # sines across and down; and a share of them
_LOOK_PRIOR, _LOOK_MEMORY = 0.1, 120.0  # seconds of evidence: for the usual set of the eyes, and at most
_WINK = (0.12, 0.3)  # how much more unlike than usual the eyes must look, for their difference to count
_ALONE = (0.6, 0.8)  # or how much less the one must have changed than the other, as a share
_FLICKER = 0.02  # by which noise changes the look of an eye
_UNLIKE_MEMORY = 0.7  # seconds
_SWUNG = 0.2  # the sine of a change of view at which a change in the eye's look counts half
_TURNED = 30.0  # degrees from the usual view at which the lids' noise has doubled


class EyeReading(NamedTuple):
    """The eyes in one frame."""

    channels: list[float]  # in the order of EYE_CHANNELS
    direction: np.ndarray  # (3,): the reverse of the line of gaze, in the head's axes


def looks_of(irises: np.ndarray, camera: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """(2, 2): the sines by which each eye is turned, to the head's left and down.

    Each eyeball is a sphere behind the corners in `mesh`. It is met by the ray from the `camera` (3,)
    through its point of `irises` (2, 3). All are in the head's axes.
    """
    spec = load_face().spec
    radius = spec["eyes"]["radius"]
    centres = mesh[spec["eye_corners"]].reshape(2, 2, 3).mean(axis=1) + spec["eyes"]["centre"] - camera
    rays = (irises - camera) / np.linalg.norm(irises - camera, axis=1, keepdims=True)
    along = np.sum(rays * centres, axis=1, keepdims=True)
    inside = np.sqrt(np.maximum(radius**2 + along**2 - np.sum(centres**2, axis=1, keepdims=True), 0.1))
    return np.clip(((along - inside) * rays - centres)[:, :2] / radius, -0.7, 0.7)


class EyeReader:
    """Reads one user's eyes together."""

    def __init__(self) -> None:
        self._open: list[np.ndarray] = []  # the features of each eye when it was last open
        self._sight: tuple[float, float] | None = None  # and the view that they were seen from
        self._drooped = [0.0, 0.0]  # seconds
        self._most_change = [_USUAL_CHANGE, _USUAL_CHANGE]
        self._unlike, self._seconds = math.nan, math.nan
        self._looks = [[0.0, 0.0], [0.0, 0.0]]
        self._set, self._watched = [0.0, 0.0, 0.0], _LOOK_PRIOR

    def read(
        self,
        seconds: float,
        measures: np.ndarray,
        rest: np.ndarray,
        looks: list[list[float]],
        features: list[np.ndarray],
        hidden: list[bool],
        turn: float,
        sight: tuple[float, float] = (0.0, 0.0),
    ) -> EyeReading:
        """`features` are the eye components'. A `hidden` eye is taken to do as the other does.

        The head is `turn` degrees from the usual view. `sight` is the sines of the view, across and down.
        """
        elapsed, self._seconds = (
            min(seconds - self._seconds, 0.2) if self._seconds <= seconds else 0.0,
            seconds,
        )
        first = face_measures().parts[RIGHT_EYE].start
        lids, resting = measures[first:].reshape(2, 2).tolist(), rest[first:].reshape(2, 2).tolist()
        closures = [1 - now[0] / max(usual[0], _NARROWEST) for now, usual in zip(lids, resting, strict=True)]
        lifts = [now[1] - usual[1] for now, usual in zip(lids, resting, strict=True)]
        openings = [now[0] - _widest_at_ease(usual[0]) for now, usual in zip(lids, resting, strict=True)]
        if all(hidden):
            closures = lifts = openings = [0.0, 0.0]
            looks = [[0.0, 0.0]] * 2
        elif any(hidden):
            seen = hidden.index(False)
            closures, lifts, openings = ([each[seen]] * 2 for each in (closures, lifts, openings))
            looks = [looks[seen]] * 2
        noise = 1 + (turn / _TURNED) ** 2
        blinks = self._blinks(elapsed, closures, features, noise, hidden, self._steadiness(elapsed, sight))
        # A shut eye shows no iris, so it looks as the other does, or as it did before.
        trust = [1 - _ramp(blink, 0.2, 0.6) for blink in blinks]
        for axis in range(2 if sum(trust) else 0):
            both = (trust[0] * looks[0][axis] + trust[1] * looks[1][axis]) / sum(trust)
            for held, look in zip(self._looks, looks, strict=True):
                held[axis] += max(trust) * (both + min(trust) * (look[axis] - both) - held[axis])
        left, down = (self._looks[0][0] + self._looks[1][0]) / 2, (self._looks[0][1] + self._looks[1][1]) / 2
        direction = np.array([-left, -down, math.sqrt(max(1 - left**2 - down**2, 0))])
        opening = sum(openings) / 2 - _LIDS_FOLLOW * math.hypot(left, min(down, 0))  # nobody widens one eye
        channels, wide = [], _ramp(opening / noise, *_WIDE)
        for eye, (left, down) in enumerate(self._from_rest(elapsed * min(trust))):
            inward, down = (-left if eye else left) / _FULL_LOOK[0], down / _FULL_LOOK[1]
            channels += [blinks[eye], wide * trust[eye]]
            channels += [_ramp(look, _LOOK_NOISE, 1) for look in (inward, down, -inward, -down)]
            channels.append(_ramp(lifts[eye], _SQUINT[0] * noise**2, _SQUINT[1] * noise) * (1 - blinks[eye]))
        return EyeReading(channels, direction)

    def _steadiness(self, elapsed: float, sight: tuple[float, float]) -> float:
        """1 if the open eye's look was learned in this view, falling to 0: a turn changes the look too."""
        was, share = self._sight or sight, 1 - math.exp(-elapsed / _OPEN_MEMORY)
        self._sight = was[0] + share * (sight[0] - was[0]), was[1] + share * (sight[1] - was[1])
        return 1 / (1 + (math.dist(sight, was) / _SWUNG) ** 4)

    def _from_rest(self, seconds: float) -> list[tuple[float, float]]:
        """Each eye's look, less how far down and inwards these eyes sit on average."""
        (right_across, right_down), (left_across, left_down) = self._looks
        self._watched = min(self._watched + seconds, _LOOK_MEMORY)
        for axis, value in enumerate([(right_across - left_across) / 2, right_down, left_down]):
            self._set[axis] += (value - self._set[axis]) * seconds / self._watched
        inward, *downs = self._set
        return [(right_across - inward, right_down - downs[0]), (left_across + inward, left_down - downs[1])]

    def _blinks(
        self,
        elapsed: float,
        closures: list[float],
        features: list[np.ndarray],
        noise: float,
        hidden: list[bool],
        steadiness: float,
    ) -> list[float]:
        """The teacher's eyes often disagree in mid-blink, so a wink must also show in the grey levels."""
        self._open = self._open or [each.copy() for each in features]
        margin, blinks, changes = min(_DROOPING[0] * (noise - 1), 0.2), [], []
        for eye, (closure, now, usual) in enumerate(zip(closures, features, self._open, strict=True)):
            change = steadiness * (1 - float(now.dot(usual)) / math.sqrt(usual.dot(usual) + 1e-9))
            drooping = _ramp(closure - margin, *_DROOPING)
            most = self._most_change[eye]
            if closure > _HALF_SHUT[1]:
                most *= math.exp(-elapsed / _OPEN_MEMORY)
            else:
                most += (min(most, _USUAL_CHANGE) - most) * elapsed / _CHANGE_MEMORY
            self._most_change[eye] = max(most, _LEAST_CHANGE, drooping * change)
            changes.append(change)
            self._drooped[eye] = drooping * (self._drooped[eye] + elapsed)
            limit = max(1 - _ramp(self._drooped[eye], *_QUICK), _ramp(closure, _SHUT[0], _HELD_SHUT))
            by_look = min(drooping * _ramp(change, 0, self._most_change[eye]), limit)
            blinks.append(max(_ramp(closure, _SHUT[0] + margin, _SHUT[1]), by_look))
            rate = (1 - drooping) / _OPEN_MEMORY + (1 - _ramp(closure, *_HALF_SHUT)) / _SQUINT_MEMORY
            usual += (now - usual) * np.float32(1 - math.exp(-elapsed * rate))
        if any(hidden):
            return [0.0 if all(hidden) else blinks[hidden.index(False)]] * 2
        unlike = 1 - float(features[0].dot(features[1]))  # the left eye is seen in a mirror
        if math.isnan(self._unlike):
            self._unlike = min(unlike, 0.5)
        elif max(blinks) < 0.2:
            self._unlike += (unlike - self._unlike) * (1 - math.exp(-elapsed / _UNLIKE_MEMORY))
        alone = abs(changes[0] - changes[1]) / (max(changes) + _FLICKER)
        earned, both = max(_ramp(unlike - self._unlike, *_WINK), _ramp(alone, *_ALONE)), sum(blinks) / 2
        return [both + earned * (blink - both) for blink in blinks]


def _widest_at_ease(resting_gap: float) -> float:
    """The gap in cm beyond which an eye is wide. One that has been shut so far is taken for anyone's."""
    return max(resting_gap, _FULL_GAP + _ramp(resting_gap, *_SHUT_SO_FAR) * (resting_gap - _FULL_GAP) / 2)


def _ramp(value: float, low: float, high: float) -> float:
    return 0.0 if value <= low else 1.0 if value >= high else (value - low) / (high - low)
