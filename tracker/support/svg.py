"""Reading SVG, for object models' drawings and for cartoon avatars."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import svgelements as svg

from tracker.errors import ProtoposeError

_INKSCAPE_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_NO_GAP = 0.05  # page units; a path that ends this near its start has no closing segment


@contextmanager
def explaining_errors(verdict: str) -> Iterator[None]:
    """Turn whatever a bad file raises in the block into one line that starts with `verdict`."""
    try:
        yield
    except (ElementTree.ParseError, ValueError) as error:
        raise ProtoposeError(f"{verdict}: {str(error) or 'a path is malformed'}.") from error
    except RecursionError as error:
        raise ProtoposeError(f"{verdict}: its groups are nested too deep.") from error
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:  # svgelements, on bad values
        raise ProtoposeError(f"{verdict}: a shape or a style is malformed.") from error


def parse_xml(data: bytes) -> ElementTree.Element:
    """The <svg> element, to check or edit before `parse_page`."""
    root = ElementTree.fromstring(data)
    if tag_of(root) != "svg":
        raise ValueError("it is not SVG, as it has no <svg> element")
    return root


def parse_page(root: ElementTree.Element, *, with_hidden: bool = False) -> svg.SVG:
    """Resolve styles and transforms. `with_hidden` keeps what has `display: none`."""
    text = io.BytesIO(ElementTree.tostring(root))
    return svg.SVG.parse(text, reify=False, parse_display_none=with_hidden, on_error="raise")


def tag_of(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def name_of(attributes: Mapping[str, str]) -> str:
    """The name that a drawing program shows for an element: Inkscape's label, or else the id."""
    return (attributes.get(_INKSCAPE_LABEL) or attributes.get("id", "")).strip()


def shapes_in(group: svg.Group, names: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], svg.Shape]]:
    """Each shape from back to front, with the names of the groups around it, outermost first."""
    for child in group:
        if isinstance(child, svg.Group):
            name = name_of(child.values.get("attributes", {}))
            yield from shapes_in(child, (*names, name) if name else names)
        elif isinstance(child, svg.Shape):
            yield names, child


def subpaths(shape: svg.Shape) -> list[list[svg.PathSegment]]:
    """The runs of segments that a shape draws, in its own coordinates. `to_page` places their points."""
    scale = abs(shape.transform.determinant) ** 0.5
    runs: list[list[svg.PathSegment]] = [[]]
    for segment in shape.segments(transformed=False):
        if isinstance(segment, svg.Move):
            runs.append([])
        elif not isinstance(segment, svg.Close) or segment.length() * scale > _NO_GAP:
            runs[-1].append(segment)
    return [run for run in runs if run]


def to_page(shape: svg.Shape, points: np.ndarray) -> np.ndarray:
    """Points (..., 2) in a shape's own coordinates, on the page."""
    matrix = shape.transform
    return points @ [[matrix.a, matrix.b], [matrix.c, matrix.d]] + (matrix.e, matrix.f)


def paint_of(colour: svg.Color | None) -> tuple[int, int, int, float] | None:
    """Blue, green, red (to 255) and opacity (to 1) of a fill or stroke, or None if there is none."""
    if colour is None or colour.value is None:
        return None
    return colour.blue, colour.green, colour.red, colour.opacity
