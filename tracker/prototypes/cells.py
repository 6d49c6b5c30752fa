"""One cell's grey levels: sampling them, and what they say of the cell's place (Jones and Poggio, 3.2).

Summing the paper's derivatives over a cell first leaves two equations a cell in place of 64.
"""

from typing import NamedTuple

import numpy as np

from tracker.compiled import kernel
from tracker.prototypes.model import ACROSS, DOWN, SAMPLES, SIDE, Model
from tracker.prototypes.pyramid import Pyramid

_F = np.float32
_RAMP_ENERGY = _F(ACROSS @ ACROSS)
_BLACK = _F(10)  # grey levels added to a cell's mean, so that darkness does not amplify noise
_FREE_SAMPLES = _F(16)  # independent samples in a cell: neighbours share their blur
_LEAST_NOISE = _F(SAMPLES * 0.002**2)
_LEAST_FACING = 0.2  # cosine; a cell turned further from the camera is not looked at
# Columns of Evidence.cells.
SHIFT_X, SHIFT_Y, INFO_XX, INFO_XY, INFO_YY, LIKENESS, FACING, ERROR = range(8)


class Evidence(NamedTuple):
    """What a match saw, cell by cell; float32, and reused from one match to the next."""

    seen: np.ndarray  # (n, 64): the image's grey levels
    expected: np.ndarray  # (n, 3, 64): the model's, and their slopes across and down
    moments: np.ndarray  # (n, 4): sums of expected**2, and of the slopes' products xx, xy, yy
    posed: np.ndarray  # (3, 3, n): the frames in camera axes
    placed: np.ndarray  # (3, 2, n): the frames projected, as x / z and y / z
    # (8, n): how far off the cell is sampled, the inverse covariance of that, its correlation with the
    # model, the cosine at which it faces the camera (negative if it is outside the image), its squared error
    cells: np.ndarray

    @classmethod
    def empty(cls, n: int) -> "Evidence":
        shapes = (n, SAMPLES), (n, 3, SAMPLES), (n, 4), (3, 3, n), (3, 2, n), (8, n)
        return cls(*(np.zeros(shape, _F) for shape in shapes))


@kernel
def place_cells(
    model: Model,
    rotation: np.ndarray,
    position: np.ndarray,
    shape: np.ndarray,
    lo: int,
    hi: int,
    out: Evidence,
) -> None:
    """Fill `posed`, `placed` and FACING for cells lo to hi."""
    n = hi - lo
    bent = np.empty((3, n), _F)
    for vector in range(3):
        for axis in range(3):
            row, still = bent[axis], model.frames[vector, axis, lo:hi]
            for i in range(n):
                row[i] = still[i]
            for k in range(len(shape)):
                weight, flow = _F(shape[k]), model.flows[k, vector, axis, lo:hi]
                for i in range(n):
                    row[i] += weight * flow[i]
        for axis in range(3):
            a, b, c = _F(rotation[axis, 0]), _F(rotation[axis, 1]), _F(rotation[axis, 2])
            offset, row = _F(0 if vector else position[axis]), out.posed[vector, axis, lo:hi]
            for i in range(n):
                row[i] = a * bent[0, i] + b * bent[1, i] + c * bent[2, i] + offset
    posed, placed = out.posed, out.placed
    for i in range(np.uint64(lo), np.uint64(hi)):
        near = _F(1) / posed[0, 2, i]
        x, y = posed[0, 0, i] * near, posed[0, 1, i] * near
        ux, uy, uz = posed[1, 0, i], posed[1, 1, i], posed[1, 2, i]
        vx, vy, vz = posed[2, 0, i], posed[2, 1, i], posed[2, 2, i]
        placed[0, 0, i], placed[0, 1, i] = x, y
        placed[1, 0, i], placed[1, 1, i] = (ux - x * uz) * near, (uy - y * uz) * near
        placed[2, 0, i], placed[2, 1, i] = (vx - x * vz) * near, (vy - y * vz) * near
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        length = np.sqrt((nx * nx + ny * ny + nz * nz) * (x * x + y * y + _F(1))) + _F(1e-20)
        out.cells[FACING, i] = (nx * x + ny * y + nz) / length if near > 0 else _F(0)


@kernel
def sample_grid(
    pyramid: Pyramid, level: int, frame: np.ndarray, across: np.ndarray, down: np.ndarray, out: np.ndarray
) -> bool:
    """Bilinear samples at frame[0] + across * frame[1] + down * frame[2]; False if any is outside.

    `frame` is (3, 2), as in `Evidence.placed`. The grid is symmetric about 0 and ends on its largest corner.
    """
    start, height, width = pyramid.layout[level, 0], pyramid.layout[level, 1], pyramid.layout[level, 2]
    focal = _F(pyramid.lens[level, 0])
    x0, y0 = (
        focal * frame[0, 0] + _F(pyramid.lens[level, 1]),
        focal * frame[0, 1] + _F(pyramid.lens[level, 2]),
    )
    ux, uy, vx, vy = focal * frame[1, 0], focal * frame[1, 1], focal * frame[2, 0], focal * frame[2, 1]
    reach_x = abs(ux) * across[-1] + abs(vx) * down[-1] + _F(0.01)
    reach_y = abs(uy) * across[-1] + abs(vy) * down[-1] + _F(0.01)
    if not (x0 >= reach_x and y0 >= reach_y and x0 + reach_x < width - 1 and y0 + reach_y < height - 1):
        return False
    pixels, one, stride = pyramid.pixels, np.uint64(1), np.uint64(width)
    for j in range(len(out)):
        x, y = x0 + ux * across[j] + vx * down[j], y0 + uy * across[j] + vy * down[j]
        column, row = np.int32(x), np.int32(y)
        at = np.uint64(start + row * width + column)
        fx, fy = x - _F(column), y - _F(row)
        above = pixels[at] + fx * (pixels[at + one] - pixels[at])
        below = pixels[at + stride] + fx * (pixels[at + stride + one] - pixels[at + stride])
        out[j] = above + fy * (below - above)
    return True


@kernel
def _level_out(values: np.ndarray, relative: bool) -> None:
    """Remove the best plane; if `relative`, leave contrast: what is left over the mean."""
    mean, tilt_x, tilt_y = _F(0), _F(0), _F(0)
    for j in range(SAMPLES):
        mean += values[j]
        tilt_x += values[j] * ACROSS[j]
        tilt_y += values[j] * DOWN[j]
    mean, tilt_x, tilt_y = mean / _F(SAMPLES), tilt_x / _RAMP_ENERGY, tilt_y / _RAMP_ENERGY
    gain = _F(1) / (mean + _BLACK) if relative else _F(1)
    for j in range(SAMPLES):
        values[j] = gain * (values[j] - mean - tilt_x * ACROSS[j] - tilt_y * DOWN[j])


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = _F(0)
    for j in range(SAMPLES):
        total += a[j] * b[j]
    return total


@kernel
def sample_cells(pyramid: Pyramid, level: int, cells: np.ndarray, relight: bool, out: Evidence) -> None:
    """Fill `seen` for placed cells. With `relight`, each cell's own brightness and shading are removed."""
    frame, facing = np.empty((3, 2), _F), out.cells[FACING]
    for i in cells:
        if facing[i] < _LEAST_FACING:
            facing[i] = 0
            continue
        for vector in range(3):
            frame[vector, 0], frame[vector, 1] = out.placed[vector, 0, i], out.placed[vector, 1, i]
        if not sample_grid(pyramid, level, frame, ACROSS, DOWN, out.seen[i]):
            facing[i] = -facing[i]
        elif relight:
            _level_out(out.seen[i], True)


@kernel
def render_cells(model: Model, weights: np.ndarray, cells: np.ndarray, relight: bool, out: Evidence) -> None:
    """Fill `expected` and `moments`: I_0 + sum b_j DI_j (4.2). `weights` is one level's (parts, M)."""
    for i in cells:
        grey, slope_x, slope_y = out.expected[i, 0], out.expected[i, 1], out.expected[i, 2]
        for j in range(SAMPLES):
            grey[j] = model.base[i, j]
        for m in range(weights.shape[1]):
            weight = _F(weights[model.part[i], m])
            for j in range(SAMPLES):
                grey[j] += weight * model.textures[i, m, j]
        for j in range(1, SAMPLES - 1):
            slope_x[j] = _F(0.5) * (grey[j + 1] - grey[j - 1])
        for j in range(SIDE, SAMPLES - SIDE):
            slope_y[j] = _F(0.5) * (grey[j + SIDE] - grey[j - SIDE])
        for j in range(SIDE):
            first, last, bottom = j * SIDE, j * SIDE + SIDE - 1, SAMPLES - SIDE + j
            slope_x[first], slope_x[last] = grey[first + 1] - grey[first], grey[last] - grey[last - 1]
            slope_y[j], slope_y[bottom] = grey[j + SIDE] - grey[j], grey[bottom] - grey[bottom - SIDE]
        energy = _dot(grey, grey) + _F(1e-12)
        if relight:  # a change of shading or contrast must not read as a shift
            _level_out(slope_x, False)
            _level_out(slope_y, False)
            along_x, along_y = _dot(slope_x, grey) / energy, _dot(slope_y, grey) / energy
            for j in range(SAMPLES):
                slope_x[j] -= along_x * grey[j]
                slope_y[j] -= along_y * grey[j]
        out.moments[i, 0], out.moments[i, 1] = energy, _dot(slope_x, slope_x)
        out.moments[i, 2], out.moments[i, 3] = _dot(slope_x, slope_y), _dot(slope_y, slope_y)


@kernel
def compare_cells(cells: np.ndarray, relight: bool, noise: float, out: Evidence) -> None:
    """Fill the rest of `cells`. With `relight` each cell judges its own noise; without, it is `noise`."""
    found = out.cells
    for i in cells:
        if found[FACING, i] <= 0:
            for row in range(FACING):
                found[row, i] = 0
            found[ERROR, i] = 0
            continue
        power, overlap, pull_x, pull_y = _F(1e-12), _F(0), _F(0), _F(0)
        for j in range(SAMPLES):
            value = out.seen[i, j] if relight else out.seen[i, j] - out.expected[i, 0, j]
            power += value * value
            overlap += value * out.expected[i, 0, j]
            pull_x += value * out.expected[i, 1, j]
            pull_y += value * out.expected[i, 2, j]
        energy, xx, xy, yy = out.moments[i, 0], out.moments[i, 1], out.moments[i, 2], out.moments[i, 3]
        ridge = _F(1e-3) * (xx + yy) + _F(1e-12)
        xx, yy = xx + ridge, yy + ridge
        area = xx * yy - xy * xy
        shift_x, shift_y = (yy * pull_x - xy * pull_y) / area, (xx * pull_y - xy * pull_x) / area
        if relight:
            gain, likeness = np.sqrt(power / energy), overlap / np.sqrt(power * energy)
            unexplained = power * (_F(1) - likeness * likeness) - shift_x * pull_x - shift_y * pull_y
            belief = min(max(_F(2) * likeness - _F(0.4), _F(0)), _F(1))
            weight = (
                belief * gain * gain * _FREE_SAMPLES / (max(unexplained, _F(0.02) * power) + _LEAST_NOISE)
            )
            shift_x, shift_y = shift_x / gain, shift_y / gain
            found[ERROR, i] = power - _F(2) * overlap + energy
            # The same pattern at a quite different contrast is chance: a smooth hand, a busy wall.
            found[LIKENESS, i] = likeness * min(_F(1), _F(2.5) * gain, _F(2.5) / gain)
        else:
            weight = _F(1 / noise**2)
            found[ERROR, i], found[LIKENESS, i] = power, _F(1) - power / energy
        found[SHIFT_X, i], found[SHIFT_Y, i] = shift_x, shift_y
        found[INFO_XX, i], found[INFO_XY, i], found[INFO_YY, i] = weight * xx, weight * xy, weight * yy
