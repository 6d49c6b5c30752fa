"""The lens of a camera that nobody has measured, from how large a face looks in it."""

import math

_NEAREST = 40.0  # cm; people seldom sit nearer than this to a camera


class PerspectivePrior:
    """A face that would be nearer than people sit, through the usual lens, is seen through a longer one.

    That is so of any cropped, zoomed or upright video. Zooms are logs of the focal length over the usual.
    """

    def __init__(self, distance: float) -> None:
        self._seconds = self._log_distances = 0.0
        self.observe(distance, 1e-3)

    def observe(self, distance: float, seconds: float) -> None:
        """Count a face that would be `distance` cm away through the usual lens."""
        self._seconds += seconds
        self._log_distances += seconds * math.log(distance)

    @property
    def zoom(self) -> float:
        distance = math.exp(self._log_distances / self._seconds)
        # The nearer that it seems, the surer the crop, and so the nearer the truth is to a usual distance.
        return math.log(max(distance, 2 * _NEAREST - distance) / distance)
