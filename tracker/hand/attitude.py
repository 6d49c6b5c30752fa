"""The palm's tilt and distance from frame to frame, and when the tilt cannot be known."""

import math

import numpy as np

from tracker.hand.fit import HandFit
from tracker.hand.tilt import Tilt

_MOST_DEVIATION = 5.5  # degrees; an angle that may be further off than this is not reported
_SURE_SIGN = 1.5  # nor is one within this many deviations of 0
_FACING = 0.4  # the cosine of the widest tilt for which the networks were taught
_OPEN = 1.55  # a finger's measure; under this the palm may be cupped, which looks like a tilt
_PINCHING = 0.25  # and so it may over this level of a pinch
_LABEL_NOISE = 2.0  # degrees between two labels of a still hand, apart from the error that they share
_STALE, _TILTING_WAIT = 1.5, 0.06  # a hand that may have tilted by these degrees is labelled this soon
_FINGERS = ("index", "middle", "ring", "little")
_TILT_SECONDS, _DISTANCE_SECONDS = 0.02, 0.25  # to ease in a new label's
_HIDDEN_DEGREES = 150.0  # of tilt that may hide in a whole change of the hand's outline
_MOST_DRIFT = 0.25  # of the log distance, from a closed hand's label


class Attitude:
    """The estimate of one hand's tilt and distance.

    Both come from labels of the open hand. The teacher's palm shrinks as a hand closes, so the distance
    is then carried by the scale of the heel's skin, and the tilt is reported as unknown.
    """

    def __init__(self, tilt: Tilt, fit: HandFit) -> None:
        self._log_distance = self._correction = 0.0
        self._tilt, self._outline = tilt, _outline(fit)
        self._normal: np.ndarray | None = None
        self._was_open, self._doubt = False, 1e6  # square degrees: of `_tilt`, from noise and movement
        self.teach(tilt, fit)
        self._log_distance, self._correction = self._target, 0.0

    @property
    def distance(self) -> float:
        return math.exp(self._log_distance)

    def teach(self, tilt: Tilt, fit: HandFit) -> None:
        """Take a new label's `tilt`. Call it after `carry` on the label's frame."""
        # A Kalman filter, so that the labels of a still hand are averaged and those of a turning one are not.
        doubt = self._doubt + (2 * self._staleness(fit)) ** 2
        share = doubt / (doubt + _LABEL_NOISE**2)
        normal = self._tilt.normal + share * (tilt.normal - self._tilt.normal)
        variances = self._tilt.variances + share * (tilt.variances - self._tilt.variances)
        self._tilt = Tilt(normal / math.sqrt(normal @ normal), variances, tilt.distance)
        self._doubt, self._outline = (1 - share) * doubt, _outline(fit)
        self._open = min(fit.keyframe.measures[name] for name in _FINGERS) > _OPEN
        self._open &= bool(fit.channels[0] < _PINCHING)
        position, rotation = fit.state.position, fit.state.rotation
        self._facing = min(position @ rotation[:, 2], position @ tilt.normal) > _FACING * np.linalg.norm(
            position
        )
        # Seen from the back, the hand is beyond the networks, and its distance is the fit's.
        self._target = math.log(tilt.distance if self._facing else position[2])
        error = self._target - self._log_distance
        self._was_open |= self._open
        slack = _MOST_DRIFT if self._was_open and not self._open else 0.0
        self._correction = math.copysign(max(abs(error) - slack, 0.0), error)

    def carry(self, zoom: float, elapsed: float) -> None:
        """`zoom` is the change of log distance that was seen since the last frame."""
        step = self._correction * -math.expm1(-elapsed / _DISTANCE_SECONDS)
        self._log_distance, self._correction = self._log_distance + zoom + step, self._correction - step

    def rotation(self, fitted: np.ndarray, fit: HandFit, elapsed: float) -> np.ndarray:
        """(3, 3): the `fitted` rotation with the palm tilted anew. In the picture, its y axis stays."""
        wanted = self._tilt.normal if self._facing else fitted[:, 2]
        if self._normal is None or self._normal @ wanted < 0:
            self._normal = wanted
        normal = wanted + (self._normal - wanted) * math.exp(-elapsed / _TILT_SECONDS)
        normal = self._normal = normal / math.sqrt(normal @ normal)
        sight, down = fit.state.position / np.linalg.norm(fit.state.position), fitted[:, 1]
        down = down - sight * (down @ normal) * (sight @ normal) / ((sight @ normal) ** 2 + 0.02)
        down = down - normal * (down @ normal)
        (a, b, c), (x, y, z) = (down / math.sqrt(down @ down + 1e-12)).tolist(), normal.tolist()
        return np.array([[b * z - c * y, a, x], [c * x - a * z, b, y], [a * y - b * x, c, z]])

    def unknown(self, fit: HandFit) -> tuple[str, ...]:
        """The names of the angles that may be more than 10 degrees off, or of the wrong sign."""
        if not (self._open and self._facing) or self._normal is None:
            return "yaw", "pitch"
        lag = math.degrees(math.dist(self._normal, self._tilt.normal))
        deviations = np.sqrt(self._tilt.variances + self._staleness(fit) ** 2 + lag**2).tolist()
        x, y, z = self._normal.tolist()
        angles = {"yaw": math.atan2(x, z), "pitch": math.atan2(y, math.hypot(x, z))}
        return tuple(
            name
            for (name, angle), deviation in zip(angles.items(), deviations, strict=True)
            if deviation > min(_MOST_DEVIATION, abs(math.degrees(angle)) / _SURE_SIGN)
        )

    def teacher_interval(self, fit: HandFit) -> float:
        """Seconds that may pass between labels, for the tilt's sake."""
        return _TILTING_WAIT if self._open and self._facing and self._staleness(fit) > _STALE else math.inf

    def _staleness(self, fit: HandFit) -> float:
        """Degrees by which the hand may have tilted since the label."""
        return _HIDDEN_DEGREES * math.sqrt(max(1 - abs(np.vdot(self._outline, _outline(fit))) ** 2, 0.0))


def _outline(fit: HandFit) -> np.ndarray:
    """(21,): the fit's points as complex numbers, without their place and size."""
    points = fit.rays @ np.array([1, 1j])
    points -= points.mean()
    return points / np.linalg.norm(points)
