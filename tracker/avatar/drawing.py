"""Reads a cartoon from SVG: a resting drawing, and layers that redraw some of its shapes."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import svgelements as svg

from tracker.support.archive import read_small
from tracker.support.svg import (
    explaining_errors,
    name_of,
    paint_of,
    parse_page,
    parse_xml,
    shapes_in,
    subpaths,
    tag_of,
    to_page,
)

FORMAT = 1
MAX_BYTES = 2 * 2**20
MAX_NESTING = 32
MAX_COORDINATE = 1e5

_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
_SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_UNSUPPORTED = {"use", "image", "text", "svg"}


@dataclass(frozen=True, eq=False)
class Part:
    """One shape, as one layer draws it."""

    curves: np.ndarray  # (n, 4, 2), cubic Béziers
    fill: tuple[float, ...]  # blue, green, red (to 255) and opacity (to 1)
    stroke: tuple[float, ...]
    width: float
    taper: bool
    clip: str | None  # the name of the shape that it is painted within
    depth: tuple[float, ...]  # toward the viewer; then the two radii of any surface that it is painted on
    turn: float  # its share of the head's rotation


@dataclass(frozen=True)
class LayeredDrawing:
    """A cartoon's layers, with its page and the points that its head turns about."""

    layers: dict[str, dict[str, Part]]  # by the layer's name, then the shape's, from back to front
    box: tuple[float, ...]  # left, top, width and height of the page
    centre: tuple[float, ...]  # of the head
    neck: tuple[float, ...]  # where the head tilts


def read_drawing(path: Path) -> LayeredDrawing:
    data = read_small(path, MAX_BYTES)
    with explaining_errors(f"{path} is not a usable cartoon"):
        return _parse(parse_xml(data))


def _parse(root: ElementTree.Element) -> LayeredDrawing:
    if _numbers(root.get("data-protopose", "1"), "data-protopose", 1)[0] > FORMAT:
        raise ValueError("it was made for a newer Protopose")
    left, top, width, height = box = _numbers(root.get("viewBox", ""), "viewBox", 4)
    if min(width, height) < 1e-3:
        raise ValueError("its viewBox is empty")
    centre = _numbers(root.get("data-centre", f"{left + width / 2} {top + height / 2}"), "data-centre", 2)
    neck = _numbers(root.get("data-neck", f"{centre[0]} {centre[1] + height / 5}"), "data-neck", 2)
    for name in ("viewBox", "width", "height"):  # so that coordinates stay as they are written
        root.attrib.pop(name, None)

    names = {element.get("id"): name_of(element.attrib) for element in root.iter()}
    clips = {
        f"#{clip.get('id')}": names.get(use.get(href, "")[1:])
        for clip in root.iterfind(".//{*}clipPath")
        for use in clip
        for href in _HREFS
        if href in use.attrib
    }
    # svgelements gets the styles and the layers alone, so that no reference is ever followed.
    styles = [ElementTree.Element("style") for _ in root.iterfind(".//{*}style")]
    for copy, style in zip(styles, root.iterfind(".//{*}style"), strict=True):
        copy.text = style.text
    groups = [child for child in root if tag_of(child) == "g"]
    if any(tag_of(child) in _SHAPES for child in root) or "rest" not in (
        name_of(group.attrib) for group in groups
    ):
        raise ValueError('its shapes must be in layers, one of them named "rest"')
    for group in groups:
        # Prototypes are hidden only to keep the page tidy. A shape hidden by itself stays unseen.
        group.set("style", group.get("style", "") + ";display:inline")
        _annotate(group, name_of(group.attrib), "", 0)
    root[:] = [*styles, *groups]

    layers: dict[str, dict[str, Part]] = {name_of(group.attrib): {} for group in groups}
    for index, (_, shape) in enumerate(shapes_in(parse_page(root, with_hidden=True))):
        layer, name = shape.values["data-layer"], shape.values["data-name"] or f"shape {index}"
        if name in layers[layer]:
            raise ValueError(f'the layer "{layer}" has two shapes named "{name}"')
        layers[layer][name] = _part(shape, name, clips)
    return LayeredDrawing(layers, box, centre, neck)


def _annotate(element: ElementTree.Element, layer: str, clip: str, nesting: int) -> None:
    """Write on each shape its name, its layer and its clip, which SVG's attributes do not hand down."""
    if nesting > MAX_NESTING:
        raise ValueError(f"its groups are nested over the limit of {MAX_NESTING} deep")
    if tag_of(element) in _UNSUPPORTED:
        raise ValueError(f'the layer "{layer}" holds a <{tag_of(element)}>; turn it into paths')
    clip = "".join(re.findall(r"#[^)\"']+", element.attrib.pop("clip-path", ""))) or clip
    element.attrib |= {"data-layer": layer, "data-name": name_of(element.attrib), "data-clip": clip}
    element[:] = [child for child in element if tag_of(child) in {"g", *_SHAPES, *_UNSUPPORTED}]
    for child in element:
        _annotate(child, layer, clip, nesting + 1)


def _part(shape: svg.Shape, name: str, clips: dict[str, str | None]) -> Part:
    values = shape.values
    cubics = [curve for run in subpaths(shape) for segment in run for curve in _cubics(segment)]
    controls = np.array([[tuple(point) for point in curve] for curve in cubics], float)
    curves = to_page(shape, controls.reshape(-1, 4, 2))
    if not len(curves) or not np.abs(curves).max() < MAX_COORDINATE:
        raise ValueError(f'"{name}" is empty, or far off the page')
    clip = values["data-clip"]
    if clip and not clips.get(clip):
        raise ValueError(f'the clip of "{name}" must be a <use> (a clone) of a shape')
    opacity = _numbers(values.get("opacity", "1"), f'the opacity of "{name}"', 1)[0]
    paints = []
    for kind, colour in (("fill", shape.fill), ("stroke", shape.stroke)):
        if "url(" in values.get(kind, ""):
            raise ValueError(f'"{name}" has a gradient or a pattern; use flat colours')
        paint = None if values.get("display") == "none" else paint_of(colour)
        paints.append((*paint[:3], min(max(paint[3] * opacity, 0), 1)) if paint else (0, 0, 0, 0))
    depth = _numbers(values.get("data-depth", "0"), f'the data-depth of "{name}"', 1, 3)
    if any(abs(radius) < 1e-3 for radius in depth[1:]):
        raise ValueError(f'the data-depth of "{name}" has a radius of 0')
    turn = _numbers(values.get("data-turn", "1"), f'the data-turn of "{name}"', 1)[0]
    width = abs(_numbers(str(shape.implicit_stroke_width), f'the stroke-width of "{name}"', 1)[0])
    taper = values.get("data-taper") == "yes"
    return Part(curves, paints[0], paints[1], width, taper, clips.get(clip), depth, turn)


def _cubics(segment: svg.PathSegment) -> list[tuple[svg.Point, ...]]:
    start, end = segment.start, segment.end
    if isinstance(segment, svg.CubicBezier):
        return [(start, segment.control1, segment.control2, end)]
    if isinstance(segment, svg.Arc):
        return [curve for piece in segment.as_cubic_curves(2) for curve in _cubics(piece)]
    middle = segment.control if isinstance(segment, svg.QuadraticBezier) else (start + end) * 0.5
    return [(start, start + (middle - start) * (2 / 3), end + (middle - end) * (2 / 3), end)]


def _numbers(text: str, what: str, *counts: int) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        numbers = ()
    if len(numbers) not in counts or not all(math.fabs(number) < MAX_COORDINATE for number in numbers):
        raise ValueError(f"{what} must be {' or '.join(map(str, counts))} number{'s' * (counts != (1,))}")
    return numbers
