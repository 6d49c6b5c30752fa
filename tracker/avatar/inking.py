"""Anti-aliased fills and strokes of Bézier paths, by exact area coverage.

Each edge leaves in a row of cells the change in coverage that it causes there. A running sum gives the
coverage, which is constant between touched cells: so the cost is in outlines, and areas are plain fills.
"""

import math

import numpy as np

from tracker.support.compiled import inline_kernel, kernel

_BLOCK = 3  # cells are marked as touched in blocks of 2 ** 3
_CAP_STEPS = 5
_MOST_STEPS = 24  # straight pieces to a curve

# One row for each shape. `clip` and `mask` are planes of the masks: to paint within, and to record itself in.
SHAPE = np.dtype(
    [
        ("first", np.int64),
        ("stop", np.int64),
        ("fill", np.float64, 4),  # blue, green, red (to 255) and opacity (to 1)
        ("stroke", np.float64, 4),
        ("width", np.float64),
        ("taper", np.bool_),
        ("clip", np.int64),
        ("mask", np.int64),
    ],
    align=True,
)


class Rasteriser:
    """A rasteriser of paths, with its working memory for canvases of one size."""

    def __init__(self, height: int, width: int, masks: int) -> None:
        blocks = (width + 2 >> _BLOCK) + 1
        self.size = height, width
        self._cells = np.zeros((height, blocks << _BLOCK), np.float32)
        self._touched = np.zeros((height, blocks), np.bool_)
        self._masks = np.zeros((masks + 1, height, width), np.uint8)
        self._boxes = np.zeros((masks + 1, 4), np.int64)

    def paint(self, canvas: np.ndarray, curves: np.ndarray, shapes: np.ndarray) -> None:
        """Paint `shapes`, each a run of the cubic `curves` (n, 4, 2) in pixels, on a canvas.

        The canvas is BGR, or BGRA with its colours premultiplied.
        """
        _paint(canvas, curves, shapes, self._cells, self._touched, self._masks, self._boxes)


@kernel
def _edge(cells: np.ndarray, touched: np.ndarray, width: int, start: complex, end: complex) -> None:
    sign = 1.0
    if start.imag > end.imag:
        start, end, sign = end, start, -1.0
    top, bottom = max(start.imag, 0.0), min(end.imag, float(len(cells)))
    if not bottom - top > 1e-9:
        return
    slope = (end.real - start.real) / (end.imag - start.imag)
    for y in range(int(top), math.ceil(bottom)):
        above, below = max(top, y), min(bottom, y + 1)
        a, b = start.real + slope * (above - start.imag), start.real + slope * (below - start.imag)
        left, right = min(max(min(a, b), 0.0), width), min(max(max(a, b), 0.0), width) + 1e-7
        rise = sign * (below - above) / (right - left)
        for x in range(int(left), int(right) + 1):
            near, far = max(left, x), min(right, x + 1)
            share, middle = rise * (far - near), (near + far) / 2 - x
            cells[y, x] += share * (1 - middle)
            cells[y, x + 1] += share * middle
            touched[y, x >> _BLOCK] = touched[y, x + 1 >> _BLOCK] = True


@inline_kernel
def _run(pixels: np.ndarray, planes: int, blue: int, green: int, red: int, alpha: int) -> None:
    if alpha < 256:
        for x in range(len(pixels) // planes):
            _blend(pixels, planes, x, blue, green, red, alpha)
    elif planes == 3:
        for x in range(len(pixels) // 3):
            pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2] = blue, green, red
    else:
        for x in range(len(pixels) // 4):
            pixels[4 * x], pixels[4 * x + 1], pixels[4 * x + 2], pixels[4 * x + 3] = blue, green, red, 255


@kernel
def _blend(row: np.ndarray, planes: int, x: int, blue: int, green: int, red: int, alpha: int) -> None:
    at, one = np.uint64(planes * x), np.uint64(1)
    row[at] = (row[at] * (256 - alpha) + blue * alpha + 128) >> 8
    row[at + one] = (row[at + one] * (256 - alpha) + green * alpha + 128) >> 8
    row[at + one + one] = (row[at + one + one] * (256 - alpha) + red * alpha + 128) >> 8
    if planes == 4:
        at += np.uint64(3)
        row[at] = (row[at] * (256 - alpha) + 255 * alpha + 128) >> 8


@kernel
def _sweep(
    canvas: np.ndarray,
    cells: np.ndarray,
    touched: np.ndarray,
    box: np.ndarray,
    colour: np.ndarray,
    masks: np.ndarray,
    clip: int,
    mask: int,
) -> None:
    """Turn the cells in a `box` (left, top, right, bottom) into paint, and leave them empty."""
    height, width, planes = canvas.shape
    rows = canvas.reshape(height, width * planes)
    blue, green, red, opacity = int(colour[0]), int(colour[1]), int(colour[2]), int(256 * colour[3])
    stop = (box[2] + 1 >> _BLOCK) + 1
    for y in range(box[1], box[3]):
        row, within, record = rows[y], masks[clip, y], masks[mask, y]
        total, block = 0.0, box[0] >> _BLOCK
        while block < stop:
            first = block << _BLOCK
            if touched[y, block]:
                touched[y, block] = False
                block += 1
                for x in range(first, block << _BLOCK):
                    at = np.uint64(x)
                    total += cells[y, at]
                    cells[y, at] = 0
                    cover = int(min(abs(total), 1) * 255 + 0.5)
                    if cover and x < width:
                        if clip:
                            cover = cover * (within[at] + 1) >> 8
                        if mask:
                            record[at] = cover
                        _blend(row, planes, x, blue, green, red, (cover + (cover >> 7)) * opacity >> 8)
                continue
            while block < stop and not touched[y, block]:
                block += 1
            cover, last = int(min(abs(total), 1) * 255 + 0.5), min(block << _BLOCK, width)
            if cover == 0 or first >= last:
                continue
            alpha = (cover + (cover >> 7)) * opacity >> 8
            if not clip:
                _run(row[planes * first : planes * last], planes, blue, green, red, alpha)
                if mask:
                    record[first:last] = cover
                continue
            for x in range(first, last):
                inside = int(within[np.uint64(x)])
                if inside:
                    _blend(row, planes, x, blue, green, red, alpha * (inside + 1) >> 8)
                    if mask:
                        record[x] = cover * (inside + 1) >> 8


@kernel
def _at(curve: np.ndarray, t: float) -> complex:
    s = 1 - t
    return s * s * (s * curve[0] + 3 * t * curve[1]) + t * t * (3 * s * curve[2] + t * curve[3])


@kernel
def _heading(curve: np.ndarray, t: float) -> complex:
    step = _at(curve, min(t + 1e-3, 1.0)) - _at(curve, max(t - 1e-3, 0.0))
    return step / (math.sqrt(step.real**2 + step.imag**2) + 1e-30)


@kernel
def _steps(curve: np.ndarray) -> int:
    """Enough straight pieces to stay within a tenth of a pixel of the curve."""
    bend = max(abs(curve[0] - 2 * curve[1] + curve[2]), abs(curve[1] - 2 * curve[2] + curve[3]))
    return int(min(math.sqrt(7.5 * bend) + 3, _MOST_STEPS))


@inline_kernel
def _outline_area(cells: np.ndarray, touched: np.ndarray, width: int, curves: np.ndarray) -> None:
    start = here = curves[0, 0]
    for curve in curves:
        if abs(curve[0] - here) > 1e-3:  # a new subpath: close the last
            _edge(cells, touched, width, here, start)
            start = here = curve[0]
        steps = _steps(curve)
        for step in range(1, steps + 1):
            there = _at(curve, step / steps)
            _edge(cells, touched, width, here, there)
            here = there
    _edge(cells, touched, width, here, start)


@inline_kernel
def _outline_line(
    cells: np.ndarray, touched: np.ndarray, width: int, curves: np.ndarray, radius: float, taper: bool
) -> None:
    """A ribbon along each curve, rounded off wherever it does not run smoothly into its neighbour."""
    count = len(curves)
    for index in range(count):
        curve, steps = curves[index], _steps(curves[index])
        left = right = 0j
        for step in range(steps + 1):
            along = (index + step / steps) / count
            reach = radius * (0.15 + 0.85 * math.sqrt(4 * along * (1 - along)) if taper else 1.0)
            centre, heading = _at(curve, step / steps), _heading(curve, step / steps)
            side = 1j * heading * reach
            if step:
                _edge(cells, touched, width, left, centre + side)
                _edge(cells, touched, width, centre - side, right)
            left, right = centre + side, centre - side
            if 0 < step < steps:
                continue
            other, end = (curves[(index + 1) % count], 0) if step else (curves[index - 1], 1)
            smooth = abs(other[3 * end] - centre) < 1e-3 and abs(_heading(other, end) - heading) < 0.03
            spoke, pieces = side if step else -side, 1 if smooth else _CAP_STEPS
            turn = np.exp(-1j * math.pi / pieces)
            for _ in range(pieces):
                _edge(cells, touched, width, centre + spoke, centre + spoke * turn)
                spoke *= turn


@kernel
def _paint(
    canvas: np.ndarray,
    curves: np.ndarray,
    shapes: np.ndarray,
    cells: np.ndarray,
    touched: np.ndarray,
    masks: np.ndarray,
    boxes: np.ndarray,
) -> None:
    height, width = canvas.shape[:2]
    for plane in range(1, len(masks)):
        left, top, right, bottom = boxes[plane]
        masks[plane, top:bottom, left:right] = 0
    points = curves[..., 0] + 1j * curves[..., 1]
    box = np.empty(4, np.int64)
    for shape in shapes:
        own, margin = curves[shape.first : shape.stop], shape.width / 2 + 2
        for axis, limit in enumerate((width, height)):
            box[axis] = int(min(max(own[..., axis].min() - margin, 0), limit))
            box[axis + 2] = int(min(max(own[..., axis].max() + margin, 0), limit))
        if shape.fill[3] > 0 or shape.mask:
            _outline_area(cells, touched, width, points[shape.first : shape.stop])
            _sweep(canvas, cells, touched, box, shape.fill, masks, shape.clip, shape.mask)
            boxes[shape.mask] = box
        if shape.stroke[3] > 0:
            _outline_line(
                cells, touched, width, points[shape.first : shape.stop], shape.width / 2, shape.taper
            )
            _sweep(canvas, cells, touched, box, shape.stroke, masks, shape.clip, 0)
