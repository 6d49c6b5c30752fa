"""When a search for a lost target is worth its cost, so that an empty room costs less than a face."""

import cv2
import numpy as np

_EAGER_FRAMES = 10  # just after a loss, every frame is searched
_BUSY_INTERVAL, _QUIET_INTERVAL = 4, 30  # frames between searches, with and without movement in view
_STIR = 6.0  # grey levels in any block of the thumbnail
_SAME_SCENE = 0.5  # correlation of thumbnails


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """(15, 20) block means of a sparse sample, whose cost does not depend on the frame's size."""
    sparse = cv2.resize(frame, (80, 60), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sparse, (20, 15), interpolation=cv2.INTER_AREA)
    return (small if small.ndim == 2 else small[..., 1]).astype(np.float32)


def _is_other_scene(a: np.ndarray, b: np.ndarray) -> bool:
    a, b = a.ravel() - a.mean(), b.ravel() - b.mean()
    return bool(a @ b < _SAME_SCENE * np.sqrt((a @ a + 300) * (b @ b + 300)) and a @ a + b @ b > 3000)


class Lookout:
    def __init__(self) -> None:
        self.searches = 0  # since the target was lost, or the scene changed
        self._frames = self._waited = 0
        self._home: np.ndarray | None = None
        self._searched = self._now = np.zeros((15, 20), np.float32)

    def found(self, frame: np.ndarray) -> None:
        """Call on every frame that is tracked."""
        if self.searches or self._frames % 8 == 0:
            self._home = thumbnail(frame)
        self._frames, self.searches = self._frames + 1, 0

    def is_time(self, frame: np.ndarray) -> bool:
        """Call on every frame that is not: whether to search it."""
        last, self._now, self._waited = self._now, thumbnail(frame), self._waited + 1
        eager = self.searches < (_EAGER_FRAMES if self._home is not None else 1)
        stirred = np.abs(self._now - self._searched).max() > _STIR
        if not eager and self._waited < (_BUSY_INTERVAL if stirred else _QUIET_INTERVAL):
            if not (stirred and _is_other_scene(last, self._now)):
                return False
        self.cut = _is_other_scene(self._searched, self._now)
        self._searched, self._waited, self.searches = self._now, 0, self.searches + 1
        return True

    @property
    def scene_changed(self) -> bool:
        """Whether this is another scene than the one in which the target was last seen."""
        return self._home is None or _is_other_scene(self._home, self._now)
