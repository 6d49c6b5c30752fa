"""Whether a face is a living one. A portrait on the wall never blinks, turns or sways."""

import math

import numpy as np

from tracker.face.thresholds import EXPRESSION, LEAP, LIFELESS, SETTLING, SWAY, WAIT_IN_COMPANY


class Life:
    """The signs of life that one face has shown."""

    def __init__(self) -> None:
        self._proven, self._signed = False, False
        self._since, self._swayed = math.nan, -math.inf
        self._rotation, self._position = np.eye(3), np.zeros(3)
        self._channels: np.ndarray | None = None

    def observe(
        self, seconds: float, rotation: np.ndarray, position: np.ndarray, channels: np.ndarray
    ) -> None:
        """Count a frame that shows the face clearly."""
        if self._proven:
            return
        if math.isnan(self._since):
            self._since, self._rotation, self._position = seconds, rotation, position
        moved = math.dist(position[:2] / position[2], self._position[:2] / self._position[2]) * position[2]
        if moved > SWAY:
            self._swayed, self._position = seconds, position
        if self._channels is None or seconds - self._since < SETTLING:
            self._channels = channels
        turned = np.vdot(rotation, self._rotation) < 1 + 2 * math.cos(math.radians(LEAP))
        sign = bool(turned or np.abs(channels - self._channels).max() > EXPRESSION)
        self._proven, self._signed = self._signed and sign, sign  # one wild frame is no proof

    def is_living(self, seconds: float) -> bool:
        """A knock to the camera moves a portrait too, so a sway alone does not last."""
        return self._proven or seconds - self._swayed < WAIT_IN_COMPANY

    def is_lifeless(self, seconds: float) -> bool:
        """Whether it has been watched for long enough, and shown no sign."""
        return not self.is_living(seconds) and seconds - self._since > LIFELESS
