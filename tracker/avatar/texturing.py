"""Textured triangles in true perspective, painted from back to front."""

import math

import numpy as np

from tracker.support.compiled import inline_kernel, kernel

_LANES = np.uint64(0x00FF00FF00FF00FF)  # one colour channel to each 16 bits, so that one product scales all


def edge_neighbours(triangles: np.ndarray) -> np.ndarray:
    """(T, 3): the triangle across the edge that faces each corner, or -1."""
    edges = [[(b, c), (c, a), (a, b)] for a, b, c in triangles.tolist()]
    owner = {edge: index for index, three in enumerate(edges) for edge in three}
    return np.array([owner.get((end, start), -1) for three in edges for start, end in three], int).reshape(
        -1, 3
    )


def pack(image: np.ndarray) -> np.ndarray:
    """A BGRA image as the (height, width) texture that `paint` samples."""
    return np.ascontiguousarray(image).view(np.uint32)[..., 0]


@inline_kernel
def _spread(texel: np.uint32) -> np.uint64:
    wide = np.uint64(texel)
    return (wide | wide << np.uint64(24)) & _LANES  # blue, red, green, alpha


@inline_kernel
def _mix(first: np.uint64, second: np.uint64, share: int) -> np.uint64:
    total = first * np.uint64(256 - share) + second * np.uint64(share) + np.uint64(0x0080008000800080)
    return total >> np.uint64(8) & _LANES


@inline_kernel
def _blend_sample(
    row: np.ndarray, depth: int, x: int, texture: np.ndarray, u: float, v: float, opacity: int
) -> None:
    """Blend one bilinear sample into a row of pixels of `depth` bytes. `opacity` runs to 256."""
    fine_u = min(max(int(u * 256), 0), texture.shape[1] * 256 - 257)
    fine_v = min(max(int(v * 256), 0), texture.shape[0] * 256 - 257)
    i, j, one = np.uint64(fine_v >> 8), np.uint64(fine_u >> 8), np.uint64(1)
    a, b, c, d = texture[i, j], texture[i, j + one], texture[i + one, j], texture[i + one, j + one]
    colour = _spread(a)
    if (a ^ b) | (a ^ c) | (a ^ d):  # Most of a drawing is flat, and needs no mixing.
        above, below = _mix(colour, _spread(b), fine_u & 255), _mix(_spread(c), _spread(d), fine_u & 255)
        colour = _mix(above, below, fine_v & 255)
    alpha = int(np.int64(colour >> np.uint64(48)))
    alpha = (alpha + (alpha >> 7)) * opacity >> 8
    if alpha == 0:
        return
    at = np.uint64(depth * x)
    if depth == 4:
        row[at + np.uint64(3)] = (row[at + np.uint64(3)] * (256 - alpha) + 255 * alpha + 128) >> 8
    if alpha < 256:
        under = np.uint64(row[at]) | np.uint64(row[at + one + one]) << np.uint64(16)
        colour = _mix(under | np.uint64(row[at + one]) << np.uint64(32), colour, alpha)
    row[at] = np.uint8(colour)
    row[at + one] = np.uint8(colour >> np.uint64(32))
    row[at + one + one] = np.uint8(colour >> np.uint64(16))


@inline_kernel
def _span(edges: np.ndarray, slack: np.ndarray, y: int, width: int) -> tuple[int, int]:
    """The pixels of a row whose edge functions are all over `-slack`. A shared edge goes to one side only."""
    start, stop = 0.0, float(width)
    for k in range(3):
        slope, level = edges[k, 0], edges[k, 1] * y + edges[k, 2] + slack[k]
        if slope > 0:
            start = max(start, np.ceil(-level / slope))
        elif slope < 0:
            stop = min(stop, np.ceil(-level / slope))
        elif level < 0 or (level == 0 and edges[k, 1] < 0):
            stop = 0.0
    return int(min(start, width)), int(max(stop, 0))


@kernel
def paint(
    canvas: np.ndarray,
    pixels: np.ndarray,
    depths: np.ndarray,
    triangles: np.ndarray,
    neighbours: np.ndarray,
    order: np.ndarray,
    uv: np.ndarray,
    opacity: np.ndarray,
    texture: np.ndarray,
) -> None:
    """Paint the `triangles` (T, 3) that run clockwise on a `canvas`, in this `order`.

    The canvas is BGR, or BGRA with its colours premultiplied. The texture's colours are not.
    Corners lie at `pixels` (V, 2) and `depths` (V,), and at `uv` (T, 3, 2) in the texture. An edge with no
    visible neighbour is an outline, and fades out over one pixel.
    """
    height, width, depth = canvas.shape
    rows = canvas.reshape(height, width * depth)
    areas = np.zeros(len(triangles))
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        if min(depths[a], depths[b], depths[c]) > 0:
            areas[t] = (pixels[b, 0] - pixels[a, 0]) * (pixels[c, 1] - pixels[a, 1])
            areas[t] -= (pixels[b, 1] - pixels[a, 1]) * (pixels[c, 0] - pixels[a, 0])
    edges, planes, corners = np.empty((3, 3)), np.empty((3, 3)), np.empty((3, 3))
    fringe, none = np.empty(3), np.zeros(3)
    for t in order:
        if not areas[t] > 1e-9 or opacity[t] <= 0:
            continue
        top, bottom, left, right = np.inf, -np.inf, np.inf, -np.inf
        planes[:] = 0  # u / z, v / z and 1 / z, each linear in (x, y, 1)
        for k in range(3):
            own, p, q = triangles[t, k], triangles[t, (k + 1) % 3], triangles[t, (k + 2) % 3]
            edges[k, 0], edges[k, 1] = pixels[p, 1] - pixels[q, 1], pixels[q, 0] - pixels[p, 0]
            edges[k, 2] = pixels[p, 0] * pixels[q, 1] - pixels[p, 1] * pixels[q, 0]
            outline = neighbours[t, k] < 0 or not areas[neighbours[t, k]] > 1e-9
            fringe[k] = math.hypot(edges[k, 0], edges[k, 1]) if outline else 0
            top, bottom = min(top, pixels[own, 1]), max(bottom, pixels[own, 1])
            left, right = min(left, pixels[own, 0]), max(right, pixels[own, 0])
            near = 1 / depths[own]
            corners[k, 0], corners[k, 1], corners[k, 2] = uv[t, k, 0] * near, uv[t, k, 1] * near, near
            for i in range(3):
                for j in range(3):
                    planes[i, j] += corners[k, i] * edges[k, j]
        strength = int(256 * opacity[t])
        outlined = fringe[0] + fringe[1] + fringe[2] > 0
        du, dv, dw = planes[0, 0], planes[1, 0], planes[2, 0]
        for y in range(int(min(max(top, 0), height)), int(max(min(bottom + 2, height), 0))):
            row = rows[y]
            start, stop = _span(edges, none, y, width)
            u0, v0 = planes[0, 1] * y + planes[0, 2], planes[1, 1] * y + planes[1, 2]
            w0 = planes[2, 1] * y + planes[2, 2]
            for x in range(start, stop):
                scale = 1 / (w0 + dw * x)
                _blend_sample(row, depth, x, texture, (u0 + du * x) * scale, (v0 + dv * x) * scale, strength)
            if not outlined:
                continue
            first, last = _span(edges, fringe, y, width)
            for x in range(max(first, int(left)), min(last, int(right) + 2)):
                if start <= x < stop:
                    continue
                cover, u, v, w = 1.0, 0.0, 0.0, 0.0
                for k in range(3):
                    inside = edges[k, 0] * x + edges[k, 1] * y + edges[k, 2]
                    if inside > 0:
                        u, v = u + inside * corners[k, 0], v + inside * corners[k, 1]
                        w += inside * corners[k, 2]
                    elif fringe[k] > 0:
                        cover = min(cover, 1 + inside / fringe[k])
                if w > 0 and cover > 0:
                    _blend_sample(row, depth, x, texture, u / w, v / w, int(strength * cover))
