"""The part of an image that a match looks at, as grey levels at several scales (Jones and Poggio, 3.3)."""

from typing import NamedTuple

import numpy as np

from tracker.geometry.lens import Lens
from tracker.support.compiled import byte_rows, inline_kernel, kernel

_BLUR = 0.55  # the blur that samples are given, in units of their spacing
_LEVEL, _QUARTER = np.float32(1 / 256), np.float32(0.25)
_FINEST = 0.85  # the least number of pyramid pixels between samples, if the image has them


class Pyramid(NamedTuple):
    """Level k has 2**-k times the pixels of level 0 each way. The levels lie end to end in `pixels`."""

    pixels: np.ndarray  # float32, 0 to 255
    layout: np.ndarray  # (levels, 3) int64: start in `pixels`, height, width
    lens: np.ndarray  # (levels, 3): focal length and principal point, in each level's pixels


def build_pyramid(
    image: np.ndarray, lens: Lens, box: tuple[float, float, float, float], spacing: float, levels: int
) -> Pyramid:
    """Cut `box` (left, top, right, bottom) from a BGR or grey image, for samples `spacing` pixels apart.

    The work depends on the box's size in samples, not in pixels.
    """
    return Pyramid(*_build(*byte_rows(image), *lens, *box, spacing, levels))


@kernel
def _build(
    rows: np.ndarray,
    channels: int,
    focal: float,
    centre_x: float,
    centre_y: float,
    left: float,
    top: float,
    right: float,
    bottom: float,
    spacing: float,
    levels: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    step = max(1, int(spacing / _FINEST))
    full_height, full_width = rows.shape[0], rows.shape[1] // channels
    x0, y0 = int(min(max(left, 0.0), full_width)), int(min(max(top, 0.0), full_height))
    width = max(int(min(max(right, 0.0), full_width)) - x0, 0) // step
    height = max(int(min(max(bottom, 0.0), full_height)) - y0, 0) // step
    layout, lens = np.zeros((levels, 3), np.int64), np.empty((levels, 3))
    total = 0
    for k in range(levels):
        layout[k, 0], layout[k, 1], layout[k, 2] = total, height >> k, width >> k
        total += (height >> k) * (width >> k)
    pixels, sharp = np.empty(total, np.float32), np.empty(height * width, np.float32)
    # Each new pixel averages four of the step x step that it covers.
    near, far = (step - 1) // 4, step - 1 - (step - 1) // 4
    for y in range(height):
        above, below = rows[y0 + y * step + near, x0 * channels :], rows[y0 + y * step + far, x0 * channels :]
        _grey_row(above, below, channels, step, near, far, sharp[y * width : (y + 1) * width])
    side = min(max(((_BLUR * spacing / step) ** 2 - 0.25) / 2, 0.0), 1 / 3)
    for k in range(levels):
        start, h, w = layout[k]
        if k:
            _halve(pixels[layout[k - 1, 0] :], layout[k - 1, 2], sharp, h, w)
        _blur(sharp, h, w, np.float32(0.2 if k else side), pixels[start:])
        scale = step << k
        lens[k, 0] = focal / scale
        lens[k, 1], lens[k, 2] = (centre_x - x0 + 0.5) / scale - 0.5, (centre_y - y0 + 0.5) / scale - 0.5
    return pixels, layout, lens


@kernel
def _luma(row: np.ndarray, x: int) -> np.int32:
    """In units of `_LEVEL`."""
    at = np.uint64(3 * x)
    blue, green, red = row[at], row[at + np.uint64(1)], row[at + np.uint64(2)]
    return np.int32(29 * blue + 150 * green + 77 * red)


@inline_kernel
def _grey_row(
    above: np.ndarray, below: np.ndarray, channels: int, step: int, near: int, far: int, out: np.ndarray
) -> None:
    if step == 1:
        for x in range(len(out)):
            out[x] = np.float32(above[x]) if channels == 1 else _LEVEL * np.float32(_luma(above, x))
        return
    both = np.empty(len(out) * step * channels, np.uint16)  # adding whole rows first vectorises
    for i in range(len(both)):
        both[i] = above[i] + below[i]
    if channels == 1:
        for x in range(len(out)):
            out[x] = _QUARTER * np.float32(both[np.uint64(x * step + near)] + both[np.uint64(x * step + far)])
    elif step == 2:  # and so does a stride that is known
        for x in range(len(out)):
            out[x] = _QUARTER * _LEVEL * np.float32(_luma(both, 2 * x) + _luma(both, 2 * x + 1))
    else:
        for x in range(len(out)):
            out[x] = (
                _QUARTER * _LEVEL * np.float32(_luma(both, x * step + near) + _luma(both, x * step + far))
            )


@inline_kernel
def _halve(source: np.ndarray, source_width: int, out: np.ndarray, height: int, width: int) -> None:
    for y in range(height):
        above, below = source[2 * y * source_width :], source[(2 * y + 1) * source_width :]
        row = out[y * width :]
        for x in range(width):
            row[x] = np.float32(0.25) * (above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1])


@inline_kernel
def _blur(source: np.ndarray, height: int, width: int, side: np.float32, out: np.ndarray) -> None:
    """A three-tap blur each way, with weight `side` on each neighbour."""
    if width == 0:
        return
    middle = np.float32(1) - side - side
    line = np.empty(width + 2, np.float32)
    inner, shifted = line[1:], line[2:]
    for y in range(height):
        above, below = source[max(y - 1, 0) * width :], source[min(y + 1, height - 1) * width :]
        here, row = source[y * width :], out[y * width :]
        for x in range(width):
            inner[x] = middle * here[x] + side * (above[x] + below[x])
        line[0], line[width + 1] = line[1], line[width]
        for x in range(width):
            row[x] = middle * inner[x] + side * (line[x] + shifted[x])
