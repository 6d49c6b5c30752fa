"""A camera's field of view, from views of the chessboard in `calibration/`."""

import math
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from tracker.errors import ProtoposeError

CORNERS = (9, 6)
ENOUGH_VIEWS = 12
_FEWEST_VIEWS, _MOST_VIEWS = 3, 30
_SEARCH_SIDE = 960  # larger frames are searched at this size
_NEW_VIEW = 0.03  # mean movement of the corners, over the frame's diagonal
_LEAST_TILT = 15.0  # degrees; a board that faces the camera says nothing of the focal length
_MOST_DOUBT = 1.5  # degrees
_SQUARE_CENTRED_LENS = (
    cv2.CALIB_FIX_ASPECT_RATIO
    | cv2.CALIB_FIX_PRINCIPAL_POINT
    | cv2.CALIB_ZERO_TANGENT_DIST
    | cv2.CALIB_FIX_K2
    | cv2.CALIB_FIX_K3
)


class Measurement(NamedTuple):
    """A field of view, as the chessboard shows it."""

    fov: float  # horizontal, in degrees
    doubt: float  # its standard deviation
    views: int


def board_svg() -> bytes:
    return (files("protopose_calibration") / "chessboard.svg").read_bytes()


class Chessboard:
    """Keeps views that differ from one another, and fits a pinhole with one term of radial distortion."""

    def __init__(self) -> None:
        self.views: list[np.ndarray] = []
        self._size = (0, 0)

    @property
    def full(self) -> bool:
        return len(self.views) >= _MOST_VIEWS

    def add(self, image: np.ndarray) -> bool:
        """Look for the board in a BGR frame. True if it gave a new view."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        size = grey.shape[1], grey.shape[0]
        if self.full or (self.views and size != self._size) or (corners := _corners(grey)) is None:
            return False
        # The board can be found starting from either end.
        moved = [np.abs(view - c).mean() for view in self.views for c in (corners, corners[::-1])]
        if min(moved, default=math.inf) < _NEW_VIEW * math.hypot(*size) / 2:
            return False
        self._size = size
        self.views.append(corners)
        return True

    def measure(self) -> Measurement:
        if len(self.views) < _FEWEST_VIEWS:
            raise ProtoposeError(
                f"The chessboard was seen in {len(self.views)} different views, of {_FEWEST_VIEWS} needed. "
                "Show all of it, tilted several ways."
            )
        grid = np.zeros((math.prod(CORNERS), 3), np.float32)
        grid[:, :2] = np.indices(CORNERS).T.reshape(-1, 2)
        too_flat = ProtoposeError("These views do not fix the lens. Hold the board closer, and tilt it more.")
        try:
            _, matrix, _, turns, _, doubts, _, _ = cv2.calibrateCameraExtended(
                [grid] * len(self.views),
                self.views,
                self._size,
                np.eye(3),
                np.zeros(5),
                flags=_SQUARE_CENTRED_LENS,
            )
        except cv2.error as error:
            raise too_flat from error
        focal, half = matrix[1, 1], self._size[0] / 2
        doubt = math.degrees(2 * half / (focal**2 + half**2) * doubts[:2].max())
        facing = min(abs(cv2.Rodrigues(turn)[0][2, 2]) for turn in turns)
        fov = math.degrees(2 * math.atan(half / focal))
        if not (doubt < _MOST_DOUBT and facing < math.cos(math.radians(_LEAST_TILT)) and fov > 10):
            raise too_flat
        return Measurement(fov, doubt, len(self.views))


def _corners(grey: np.ndarray) -> np.ndarray | None:
    """(54, 2) inner corners, to a fraction of a pixel."""
    scale = min(1.0, _SEARCH_SIDE / max(grey.shape))
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if min(small.shape) < 40:
        return None
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(small, CORNERS, flags=flags)
    if not found:
        return None
    corners = (corners + 0.5) / scale - 0.5
    rows = corners.reshape(CORNERS[1], CORNERS[0], 2)
    square = min(np.linalg.norm(np.diff(rows, axis=axis), axis=2).min() for axis in (0, 1))
    reach = max(2, int(square / 3))
    stop = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    return cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), stop).reshape(-1, 2)
