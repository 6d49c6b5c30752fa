"""Line drawings in SVG. Drawings whose paths match, segment for segment, are in correspondence (3.1)."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import svgelements as svg

from tracker.errors import ProtoposeError
from tracker.objects.tables import MAX_POINTS, read_small

MAX_PAGE = 4096  # pixels each way
_POINTS_PER_SEGMENT = 6
_DRAWN_PER_POINT = 4
_DRAWN_SIDE = 1024  # a smaller page is drawn about this large and then shrunk, for smooth lines
_NO_GAP = 0.05  # pixels; a path that ends this near its start has no closing segment
_INKSCAPE_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"


@dataclass(frozen=True)
class Drawing:
    image: np.ndarray  # (height, width) uint8, on white
    paths: list[np.ndarray]  # the points (n, 2) of each path, in the file's order
    groups: list[str]  # each path's named groups, as "eyes/left"; "" for none

    @property
    def points(self) -> np.ndarray:
        return np.vstack(self.paths)


def read_drawing(path: Path | str) -> Drawing:
    return parse_drawing(read_small(Path(path)), str(path))


def parse_drawing(data: bytes, name: str = "The drawing") -> Drawing:
    """Shapes and paths, with their fills and strokes in grey. Text, images and effects are left out."""
    try:
        root = ElementTree.fromstring(data)
        if root.tag.rpartition("}")[2] != "svg":
            raise ValueError("it has no <svg> element")
        if root.find(".//{*}use") is not None:
            raise ProtoposeError(f"{name} holds clones (<use>). Unlink them in the drawing program.")
        page = svg.SVG.parse(io.BytesIO(data), reify=False, on_error="raise")
        return _draw(page, name)
    except (
        ElementTree.ParseError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise ProtoposeError(
            f"{name} is not a readable SVG drawing: {str(error) or 'bad path data'}."
        ) from error


def _draw(page: svg.SVG, name: str) -> Drawing:
    width, height = round(page.width), round(page.height)
    if not (0 < width <= MAX_PAGE and 0 < height <= MAX_PAGE):
        raise ProtoposeError(
            f"{name} is {width} x {height} pixels. A page may have 1 to {MAX_PAGE} each way."
        )
    zoom = max(1, _DRAWN_SIDE // max(width, height))
    image = np.full((height * zoom, width * zoom), 255, np.uint8)
    paths, names, count = [], [], 0
    for groups, shape in _shapes(page, ()):
        fill, stroke = _grey(shape.fill), _grey(shape.stroke)
        if stroke is None and fill in (None, 255):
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
            names.append("/".join(groups))
    if not paths:
        raise ProtoposeError(f"{name} has no visible paths.")
    return Drawing(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), paths, names)


def _shapes(group: svg.Group, names: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], svg.Shape]]:
    for child in group:
        if isinstance(child, svg.Group):
            own = child.values.get("attributes", {})
            label = own.get(_INKSCAPE_LABEL) or own.get("id")
            yield from _shapes(child, (*names, label.replace("/", " ")) if label else names)
        elif isinstance(child, svg.Shape) and child.values.get("visibility") != "hidden":
            yield names, child


def _polylines(shape: svg.Shape) -> Iterator[np.ndarray]:
    """Each subpath, at even steps of each segment's parameter, so that an edited curve keeps its points."""
    steps = np.linspace(0, 1, _POINTS_PER_SEGMENT * _DRAWN_PER_POINT + 1)[1:]
    matrix = shape.transform
    line: list[np.ndarray] = []
    for segment in [*shape.segments(transformed=False), svg.Move(None, (0, 0))]:
        if isinstance(segment, svg.Move):
            if len(line) > 1:
                yield np.vstack(line) @ [[matrix.a, matrix.b], [matrix.c, matrix.d]] + (matrix.e, matrix.f)
            line = [np.array([[segment.end.x, segment.end.y]], dtype=float)]
        elif (
            not isinstance(segment, svg.Close) or segment.length() * abs(matrix.determinant) ** 0.5 > _NO_GAP
        ):
            line.append(np.asarray(segment.npoint(steps), dtype=float))


def _grey(colour: svg.Color | None) -> int | None:
    if colour is None or colour.value is None or colour.alpha == 0:
        return None
    return round(
        255 - colour.opacity * (255 - 0.299 * colour.red - 0.587 * colour.green - 0.114 * colour.blue)
    )
