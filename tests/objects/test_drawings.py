import numpy as np
import pytest

from tracker.errors import ProtoposeError
from tracker.objects.drawings import parse_drawing
from tracker.objects.matching import match
from tracker.objects.model import ObjectModel

PEN = 'fill="none" stroke="black" stroke-width="2"'


def page(body, size='width="160" height="120"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def walls(roof=20):
    return f'<g id="walls"><path {PEN} d="M40 100 V55 L80 {roof} L120 55 V100 Z"/></g>'


def window(x=95, size=8):
    return f'<g id="window"><circle {PEN} cx="{x}" cy="72" r="{size}"/></g>'


def model_of(folder, *bodies):
    for number, body in enumerate(bodies):
        (folder / f"house{number}.svg").write_text(page(body))
    return ObjectModel.from_folder(folder)


def error_on(model, body):
    novel = parse_drawing(page(body).encode())
    fit = match(model, novel.image)
    assert fit.found
    return np.linalg.norm(fit.points - novel.points, axis=1).mean()


@pytest.mark.parametrize(
    "text",
    [
        page(f'<polyline {PEN} points="20,30 80,30 80,90"/>'),
        page(
            '<style>.pen {fill:none;stroke:#000;stroke-width:2}</style><path class="pen" d="m20 30h60v60"/>'
        ),
        page(
            '<path style="fill:none;stroke:#000" d="M10 15 40 15 40 45"/>',
            'width="160" height="120" viewBox="0 0 80 60"',
        ),
        page(f'<path {PEN} d="M20 30 H80 V90"/>', 'viewBox="0 0 160 120"'),
        page(f'<path {PEN} d="M20 30 H80 V90"/>', 'width="42.3333mm" height="31.75mm" viewBox="0 0 160 120"'),
        page(
            f'<rect width="160" height="120" fill="white"/>'
            f'<g transform="translate(20 30)"><path {PEN} d="M0 0 H60 V60"/></g>'
        ),
        page(
            f'<defs><path d="M0 0 L9 9 L0 9"/></defs><path display="none" d="M0 0 L9 9 L0 9"/>'
            f'<path {PEN} d="M20 30 H80 V90"/><text>hi</text>'
        ),
    ],
)
def test_one_drawing_saved_in_several_ways(text):
    drawing = parse_drawing(text.encode())
    assert drawing.image.shape == (120, 160)
    assert drawing.points[::6] == pytest.approx(np.array([[20, 30], [80, 30], [80, 90]]) - 0.5, abs=0.01)
    ink = 255.0 - drawing.image[:60, 50]
    assert ink @ np.arange(60) / ink.sum() == pytest.approx(29.5, abs=0.15)
    assert ink.sum() / 255 == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<svg", "not a readable SVG"),
        ("<html/>", "no <svg> element"),
        (page(""), "no visible paths"),
        (page(f'<path {PEN} d="M0 0 L oops"/>'), "not a readable SVG"),
        (page(f'<path id="a" {PEN} d="M0 0 L9 9"/><use href="#a"/>'), "clones"),
        (page(walls(), 'width="90000" height="9"'), "A page may have"),
        (page(f'<path {PEN} d="M0 0 L1e30 9"/>'), "far outside"),
        (page(f'<path {PEN} d="M0 0{" l1 1 l-1 -1" * 500}"/>'), "limit of 5000 points"),
        (page("<g>" * 5000 + "</g>" * 5000), "not a readable SVG"),
    ],
    ids=lambda value: value[-24:],
)
def test_unfit_drawings_are_named(text, message):
    with pytest.raises(ProtoposeError, match=message):
        parse_drawing(text.encode())


def test_components_vary_apart_though_the_prototypes_vary_them_together(tmp_path):
    parted = model_of(tmp_path, walls(12) + window(95, 6), window(95, 11) + walls(30))
    novel = walls(12) + window(95, 11)
    assert error_on(parted, novel) < 0.4
    whole = match(ObjectModel.from_folder(tmp_path, parts={}), parse_drawing(page(novel).encode()).image)
    assert np.linalg.norm(whole.points - parse_drawing(page(novel).encode()).points, axis=1).mean() > 1


def test_a_part_may_have_prototypes_of_its_own(tmp_path):
    model = model_of(tmp_path, walls() + window(), walls(8), walls(34))
    assert list(model.learned_flows) == ["walls/shape 1"]
    assert error_on(model, walls(31) + window()) < 0.4


def test_groups_with_other_names_are_matched_in_the_order_drawn(tmp_path):
    model = model_of(tmp_path, walls() + window(90), (walls() + window(100)).replace('id="w', 'id="g'))
    assert error_on(model, walls() + window(98)) < 0.4


@pytest.mark.parametrize(
    ("bodies", "message"),
    [
        ([walls()], "Too few prototypes"),
        (
            [walls(), walls().replace("V55 ", "")],
            "house1.svg: path 1 in the group 'walls' has not as many nodes",
        ),
        ([walls() * 2, walls()], "house1.svg has 1 paths in the group 'walls', but house0.svg has 2"),
        ([f'<path {PEN} d="M9 9 L90 90"/>'] * 2, "'house0' is degenerate"),
    ],
)
def test_drawings_that_do_not_correspond_are_named(tmp_path, bodies, message):
    with pytest.raises(ProtoposeError, match=message):
        model_of(tmp_path, *bodies)
