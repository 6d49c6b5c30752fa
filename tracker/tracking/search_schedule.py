"""When a search for a lost target is worth its cost, so that an empty room costs less than a face."""

import cv2
import numpy as np

_EAGER = 4  # searches: just after a loss, every frame is searched. Then so many frames pass between them
_QUIET = 30  # frames between searches while nothing in view moves
_SELDOM = 8  # searches from one thorough one to the next; and frames from one thumbnail of home to the next
_STIR = 6.0  # grey levels, in any block of a thumbnail. Noise makes half of that
_SAME_SCENE, _UNCHANGED = 0.5, 0.85  # correlations of thumbnails
_ROWS, _COLUMNS, _BLOCK = 15, 20, 4  # of a thumbnail; and the samples along a block's side
_FEWEST_BLOCKS = 6  # that can show a change


def _thumbnail(frame: np.ndarray) -> np.ndarray:
    """Block means of a sparse sample, in one row. The cost does not depend on the frame's size."""
    sparse = cv2.resize(frame, (_BLOCK * _COLUMNS, _BLOCK * _ROWS), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sparse, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    return (small if small.ndim == 2 else small[..., 1]).astype(np.float32).ravel()


def _is_other_scene(a: np.ndarray, b: np.ndarray, alike: float = _SAME_SCENE) -> bool:
    a, b, blank = a - a.mean(), b - b.mean(), len(a) * (_STIR / 2) ** 2
    return bool(a @ b + blank < alike * np.sqrt((a @ a + blank) * (b @ b + blank)))


class SearchSchedule:
    """A schedule of searches, from thumbnails of the scene with and without the target."""

    def __init__(self) -> None:
        self.searches = 0  # since the target was lost
        self.thorough = True  # whether this search should also use means that cost more
        self.scene_changed = True  # whether this search is of another scene than the target was last seen in
        self._alike = _SAME_SCENE  # how like the last scene a frame must be, to be the same
        self.hopeful = False  # set by a search that nearly succeeded, to bring the next one forward
        self._frames = self._waited = 0
        self._home: np.ndarray | None = None
        self._searched = self._before = np.zeros(_ROWS * _COLUMNS, np.float32)

    @property
    def eager(self) -> bool:
        return self.searches <= (_EAGER if self._home is not None else 0)

    def found(self, frame: np.ndarray) -> None:
        """Call on every frame that is tracked."""
        self._alike = _SAME_SCENE
        if self.searches or self._frames % _SELDOM == 0:
            self._home = _thumbnail(frame)
        self._frames, self.searches = self._frames + 1, 0

    def is_cut(self, frame: np.ndarray, suspected: bool = False) -> bool:
        """Whether a frame shows another scene. If that is `suspected` already, less change will do."""
        self._alike = _UNCHANGED if suspected else _SAME_SCENE
        return self._home is None or _is_other_scene(self._home, _thumbnail(frame), self._alike)

    def is_unchanged(self, frame: np.ndarray, x: float, y: float, side: float) -> bool:
        """Whether a square of the frame being searched looks as it did when the target was last seen."""
        rows, columns = np.indices((_ROWS, _COLUMNS)).reshape(2, -1) + 0.5
        inside = (
            np.maximum(abs(columns * frame.shape[1] / _COLUMNS - x), abs(rows * frame.shape[0] / _ROWS - y))
            < side / 2
        )
        if self._home is None or inside.sum() < _FEWEST_BLOCKS:
            return False
        return not _is_other_scene(self._home[inside], self._searched[inside], _UNCHANGED)

    def is_time(self, frame: np.ndarray) -> bool:
        """Call on every frame that is not tracked: whether to search it."""
        before, now = self._before, _thumbnail(frame)
        self._before, self._waited = now, self._waited + 1
        stirred = np.abs(now - self._searched).max() > _STIR
        interval = _EAGER // 2 if self.hopeful else _EAGER
        waiting = not self.eager and self._waited < (interval if stirred else _QUIET)
        if waiting and not (stirred and _is_other_scene(before, now)):
            return False
        self.thorough = self.searches % _SELDOM == 0 or _is_other_scene(self._searched, now) or not stirred
        self.hopeful = False
        self.scene_changed = self._home is None or _is_other_scene(self._home, now, self._alike)
        self._searched, self._waited, self.searches = now, 0, self.searches + 1
        return True
