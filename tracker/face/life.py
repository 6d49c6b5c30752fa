"""Whether a face is a living one. A portrait on the wall never blinks, turns or sways."""

import math

import numpy as np

_SETTLING = 1.0  # seconds; until rest is known, channels move on any face
_EXPRESSION = 0.5  # of a channel
_TURN = math.radians(5.0)
_SWAY = 0.4  # cm across the view
_SWAY_MEMORY = 10.0  # seconds; a knock to the camera moves a portrait too, so a sway alone does not last
_SIGNS = 2  # frames in a row, so that one wild frame is no sign
_LIFELESS = 3.0  # seconds without a sign, about the time between two blinks


class Life:
    """The signs of life that one face has shown."""

    def __init__(self) -> None:
        self._proven, self._signs = False, 0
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
        if (
            math.dist(position[:2] / position[2], self._position[:2] / self._position[2]) * position[2]
            > _SWAY
        ):
            self._swayed, self._position = seconds, position
        if self._channels is None or seconds - self._since < _SETTLING:
            self._channels = channels
        turned = np.vdot(rotation, self._rotation) < 1 + 2 * math.cos(_TURN)
        self._signs = (
            self._signs + 1 if turned or np.abs(channels - self._channels).max() > _EXPRESSION else 0
        )
        self._proven = self._signs >= _SIGNS

    def is_living(self, seconds: float) -> bool:
        return self._proven or seconds - self._swayed < _SWAY_MEMORY

    def is_lifeless(self, seconds: float) -> bool:
        """Whether it has been watched for long enough, and shown no sign."""
        return not self.is_living(seconds) and seconds - self._since > _LIFELESS
