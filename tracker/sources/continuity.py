"""Telling a video's frames from unrelated photographs: a frame is the one before it, moved a little.

A movement too quick to follow shows in another way: it carries on, so the third frame is further off still.
"""

from collections.abc import Callable

import cv2
import numpy as np

_PAIRS = 15  # of neighbours, spread over the folder. Most of them decide, so a video may have cuts
_SIDE, _WINDOW, _BORDER = 160, 25, 8  # pixels: of a thumbnail, of a part of it, and of its unused edge
_NOISE = 3.0  # grey levels
# Unexplained detail is 0 for a perfect match and 1 for none. Its median is under 0.15 in real video, and
# about 1 between portraits of different people, even before the same backdrop.
_MOST_UNEXPLAINED = 0.4
# The difference across two steps over that across the larger: about 1 among photographs, and 1.3 in movement.
_ONWARD = 1.2


def are_unrelated(count: int, read: Callable[[int], np.ndarray | None]) -> bool:
    """Whether `count` BGR images are photographs. `read` gives one by its index, or None if it cannot."""
    firsts = np.unique(np.linspace(0, count - 2, min(_PAIRS, count - 1)).round().astype(int)).tolist()
    breaks = joins = 0
    for index in firsts:
        if (first := read(index)) is not None and (second := read(index + 1)) is not None:
            joined = first.shape == second.shape and (
                _unexplained(first, second) <= _MOST_UNEXPLAINED
                or (index + 2 < count and _carries_on(first, second, read(index + 2)))
            )
            breaks, joins = breaks + (not joined), joins + joined
        if max(breaks, joins) > len(firsts) / 2:
            break
    return breaks >= max(joins, 1)


def _unexplained(first: np.ndarray, second: np.ndarray) -> float:
    """The share of detail that optical flow cannot carry from one image to the other, in the worst part."""
    first, second = _thumbnail(first), _thumbnail(second)
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)
    flow = solver.calc(first, second, None)  # type: ignore[call-overload]
    y, x = np.indices(first.shape, dtype=np.float32)
    moved = cv2.remap(
        second, x + flow[..., 0], y + flow[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    one, other, window = _detail(first), _detail(moved), (_WINDOW, _WINDOW)
    shares = cv2.blur((one - other) ** 2, window) / (cv2.blur(one**2 + other**2, window) + 2 * _NOISE**2)
    return float(shares[_BORDER:-_BORDER, _BORDER:-_BORDER].max())


def _carries_on(first: np.ndarray, second: np.ndarray, third: np.ndarray | None) -> bool:
    """Whether the second image lies on the way from the first to the third."""
    if third is None or third.shape != first.shape:
        return False
    a, b, c = (cv2.GaussianBlur(_thumbnail(x).astype(np.float32), (0, 0), 2) for x in (first, second, third))
    return bool(np.abs(a - c).mean() > _ONWARD * max(np.abs(a - b).mean(), np.abs(b - c).mean()))


def _thumbnail(image: np.ndarray) -> np.ndarray:
    width, height = (max(round(side * _SIDE / max(image.shape)), 2 * _WINDOW) for side in image.shape[1::-1])
    return cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (width, height), interpolation=cv2.INTER_AREA)


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without the noise of single pixels, or changes of light."""
    levels = grey.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 4)
