"""One cell's grey levels: sampling them, and what they say of the cell's place (Jones and Poggio, 3.2).

Summing the paper's derivatives over a cell first leaves two equations a cell in place of 64.
"""

from typing import NamedTuple

import numpy as np

from tracker.prototypes.model import ACROSS, DOWN, SAMPLES, SIDE, Model
from tracker.prototypes.pyramid import Pyramid
from tracker.support.compiled import inline_kernel, kernel

_F = np.float32
_RAMP_ENERGY = _F(ACROSS @ ACROSS)
_SHARE = _F(1 / SAMPLES)
# Weights of the differences to each neighbour: central slopes, but one-sided at a cell's edges.
_RIGHT, _LEFT, _BELOW, _ABOVE = (
    np.interp(offset, (-3.5, -2.5, 2.5, 3.5), (1, 0.5, 0.5, 0)).astype(_F)
    for offset in (ACROSS, -ACROSS, DOWN, -DOWN)
)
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


@inline_kernel
def sample_grids(
    pyramid: Pyramid,
    level: int,
    placed: np.ndarray,
    chosen: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Bilinear samples of the `chosen` frames in `placed` (3, 2, n), into their rows of `out` (n, d).

    The grid `across`, `down` (d,) is symmetric about 0 and ends on its largest corner.
    Returns which of the chosen lie wholly inside the image; the others' rows are left alone.
    """
    start, height, width = pyramid.layout[level, 0], pyramid.layout[level, 1], pyramid.layout[level, 2]
    focal, centre_x, centre_y = (
        _F(pyramid.lens[level, 0]),
        _F(pyramid.lens[level, 1]),
        _F(pyramid.lens[level, 2]),
    )
    upper, lower, d = pyramid.pixels[start:], pyramid.pixels[start + width :], len(across)
    inside, at, taps = np.zeros(len(chosen), np.bool_), np.empty(d, np.uint32), np.empty((6, d), _F)
    for index, i in enumerate(chosen):
        x0, y0 = focal * placed[0, 0, i] + centre_x, focal * placed[0, 1, i] + centre_y
        ux, uy = focal * placed[1, 0, i], focal * placed[1, 1, i]
        vx, vy = focal * placed[2, 0, i], focal * placed[2, 1, i]
        reach_x = abs(ux) * across[-1] + abs(vx) * down[-1] + _F(0.01)
        reach_y = abs(uy) * across[-1] + abs(vy) * down[-1] + _F(0.01)
        if not (x0 >= reach_x and y0 >= reach_y and x0 + reach_x < width - 1 and y0 + reach_y < height - 1):
            continue
        inside[index] = True
        # Three loops, of which the first and last vectorise.
        for j in range(d):
            x, y = x0 + ux * across[j] + vx * down[j], y0 + uy * across[j] + vy * down[j]
            column, row = np.int32(x), np.int32(y)
            at[j], taps[4, j], taps[5, j] = row * np.int32(width) + column, x - _F(column), y - _F(row)
        for j in range(d):
            left, right = np.uint64(at[j]), np.uint64(at[j]) + np.uint64(1)
            taps[0, j], taps[1, j], taps[2, j], taps[3, j] = (
                upper[left],
                upper[right],
                lower[left],
                lower[right],
            )
        for j in range(d):
            above = taps[0, j] + taps[4, j] * (taps[1, j] - taps[0, j])
            below = taps[2, j] + taps[4, j] * (taps[3, j] - taps[2, j])
            out[i, j] = above + taps[5, j] * (below - above)
    return inside


@kernel
def sample_cells(pyramid: Pyramid, level: int, cells: np.ndarray, relight: bool, out: Evidence) -> None:
    """Fill `seen` for placed cells. With `relight` it is contrast: the best plane removed, over the mean."""
    facing, seen, shown, count = out.cells[FACING], out.seen, np.empty(len(cells), np.int64), 0
    for i in cells:
        if facing[i] >= _LEAST_FACING:
            shown[count], count = i, count + 1
        else:
            facing[i] = 0
    for index, inside in enumerate(
        sample_grids(pyramid, level, out.placed, shown[:count], ACROSS, DOWN, seen)
    ):
        i = shown[index]
        if not inside:
            facing[i] = -facing[i]
        elif relight:
            mean, tilt_x, tilt_y = _F(0), _F(0), _F(0)
            for j in range(SAMPLES):
                mean += seen[i, j] * _SHARE
                tilt_x += seen[i, j] * ACROSS[j]
                tilt_y += seen[i, j] * DOWN[j]
            gain, tilt_x, tilt_y = _F(1) / (mean + _BLACK), tilt_x / _RAMP_ENERGY, tilt_y / _RAMP_ENERGY
            for j in range(SAMPLES):
                seen[i, j] = gain * (seen[i, j] - mean - tilt_x * ACROSS[j] - tilt_y * DOWN[j])


@inline_kernel
def render_cells(model: Model, weights: np.ndarray, cells: np.ndarray, relight: bool, out: Evidence) -> None:
    """Fill `expected` and `moments`: I_0 + sum b_j DI_j (4.2). `weights` is one level's (parts, M)."""
    base, textures, expected = model.base, model.textures, out.expected
    grey = np.zeros(SAMPLES + 2 * SIDE, _F)  # with a spare row above and below
    for i in cells:
        for j in range(SAMPLES):
            grey[SIDE + j] = base[i, j]
        for m in range(weights.shape[1]):
            weight = _F(weights[model.part[i], m])
            for j in range(SAMPLES):
                grey[SIDE + j] += weight * textures[i, m, j]
        energy = _F(1e-12)
        for j in range(SAMPLES):
            here = grey[SIDE + j]
            expected[i, 0, j], energy = here, energy + here * here
            expected[i, 1, j] = _RIGHT[j] * (grey[SIDE + j + 1] - here) + _LEFT[j] * (
                here - grey[SIDE + j - 1]
            )
            expected[i, 2, j] = _BELOW[j] * (grey[2 * SIDE + j] - here) + _ABOVE[j] * (here - grey[j])
        for way in range(1, 3 if relight else 1):  # a change of shading or contrast must not read as a shift
            mean, tilt_x, tilt_y, along = _F(0), _F(0), _F(0), _F(0)
            for j in range(SAMPLES):
                slope = expected[i, way, j]
                mean, along = mean + slope * _SHARE, along + slope * grey[SIDE + j]
                tilt_x, tilt_y = tilt_x + slope * ACROSS[j], tilt_y + slope * DOWN[j]
            tilt_x, tilt_y, along = tilt_x / _RAMP_ENERGY, tilt_y / _RAMP_ENERGY, along / energy
            for j in range(SAMPLES):
                expected[i, way, j] -= mean + tilt_x * ACROSS[j] + tilt_y * DOWN[j] + along * grey[SIDE + j]
        xx, xy, yy = _F(0), _F(0), _F(0)
        for j in range(SAMPLES):
            x, y = expected[i, 1, j], expected[i, 2, j]
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        out.moments[i, 0], out.moments[i, 1], out.moments[i, 2], out.moments[i, 3] = energy, xx, xy, yy


@inline_kernel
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
