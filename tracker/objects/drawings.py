"""Line drawings in SVG. Drawings whose paths match, segment for segment, are in correspondence (3.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import svgelements as svg

from tracker.errors import ProtoposeError
from tracker.objects.tables import MAX_POINTS, MAX_TEXT_BYTES
from tracker.support.archive import read_small
from tracker.support.svg import (
    explaining_errors,
    paint_of,
    parse_page,
    parse_xml,
    shapes_in,
    subpaths,
    to_page,
)

MAX_PAGE = 4096  # pixels each way
_POINTS_PER_SEGMENT = 6
_DRAWN_PER_POINT = 4
_DRAWN_SIDE = 1024  # a smaller page is drawn about this large and then shrunk, for smooth lines


@dataclass(frozen=True, eq=False)
class Drawing:
    """A line drawing, as a picture and as points along its paths."""

    image: np.ndarray  # (height, width) uint8, on white
    paths: list[np.ndarray]  # the points (n, 2) of each path, in the file's order
    groups: list[str]  # each path's named groups, as "eyes/left"; "" for none

    @property
    def points(self) -> np.ndarray:
        return np.vstack(self.paths)


def read_drawing(path: Path | str) -> Drawing:
    return parse_drawing(read_small(Path(path), MAX_TEXT_BYTES), str(path))


def parse_drawing(data: bytes, name: str = "The drawing") -> Drawing:
    """Shapes and paths, with their fills and strokes in grey. Text, images and effects are left out."""
    with explaining_errors(f"{name} is not a readable SVG drawing"):
        root = parse_xml(data)
        if root.find(".//{*}use") is not None:
            raise ProtoposeError(f"{name} holds clones (<use>). Unlink them in the drawing program.")
        return _draw(parse_page(root), name)


def _draw(page: svg.SVG, name: str) -> Drawing:
    width, height = round(page.width), round(page.height)
    if not (0 < width <= MAX_PAGE and 0 < height <= MAX_PAGE):
        raise ProtoposeError(
            f"{name} is {width} x {height} pixels. A page may have 1 to {MAX_PAGE} each way."
        )
    zoom = max(1, _DRAWN_SIDE // max(width, height))
    image = np.full((height * zoom, width * zoom), 255, np.uint8)
    paths, names, count = [], [], 0
    for groups, shape in shapes_in(page):
        fill, stroke = _grey(shape.fill), _grey(shape.stroke)
        if shape.values.get("visibility") == "hidden" or (stroke is None and fill in (None, 255)):
            continue
        lines = list(_polylines(shape))
        count += sum(len(line[::_DRAWN_PER_POINT]) for line in lines)
        if count > MAX_POINTS:
            raise ProtoposeError(f"{name} is over the limit of {MAX_POINTS} points. Simplify its paths.")
        if not all(np.abs(line).max() < 4 * MAX_PAGE for line in lines):
            raise ProtoposeError(f"{name} has a path far outside its page.")
        fixed = [np.round((line * zoom - 0.5) * 16).astype(np.int32) for line in lines]
        if fill is not None and lines:
            cv2.fillPoly(image, fixed, (fill,), cv2.LINE_8, 4)
        if stroke is not None and lines:
            thickness = int(np.clip(round(shape.implicit_stroke_width * zoom), 1, MAX_PAGE))
            cv2.polylines(image, fixed, False, (stroke,), thickness, cv2.LINE_8, 4)
        for line in lines:  # SVG counts from a pixel's corner, and arrays from its centre
            paths.append(line[::_DRAWN_PER_POINT] - 0.5)
            names.append("/".join(group.replace("/", " ") for group in groups))
    if not paths:
        raise ProtoposeError(f"{name} has no visible paths.")
    return Drawing(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), paths, names)


def _polylines(shape: svg.Shape) -> Iterator[np.ndarray]:
    """Each subpath, at even steps of each segment's parameter, so that an edited curve keeps its points."""
    steps = np.linspace(0, 1, _POINTS_PER_SEGMENT * _DRAWN_PER_POINT + 1)[1:]
    for run in subpaths(shape):
        points = [[tuple(run[0].start)], *(segment.npoint(steps) for segment in run)]
        yield to_page(shape, np.vstack(points, dtype=float))


def _grey(colour: svg.Color | None) -> int | None:
    blue, green, red, opacity = paint_of(colour) or (0, 0, 0, 0)
    return round(255 - opacity * (255 - 0.299 * red - 0.587 * green - 0.114 * blue)) if opacity else None
