import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import Pose, ProtoposeError, Result
from tracker.avatar.cartoon import DEFAULT, Cartoon
from tracker.avatar.characters import open_character
from tracker.avatar.posture import Posture
from tracker.avatar.stage import Stage
from tracker.demo.clip import CHANNELS
from tracker.face.channels import channel_names

SQUARE = '<rect id="box" x="20" y="20" width="40" height="40" fill="white"/>'
AHEAD = Pose(0, 0, 0, 0, 0, 60)


@pytest.fixture(scope="module")
def juniper():
    return Cartoon()


@pytest.fixture
def drawn(tmp_path):
    def make(rest, more=""):
        path = tmp_path / "own.svg"
        head = '<svg xmlns="http://www.w3.org/2000/svg" width="50mm" viewBox="0 0 100 100">'
        path.write_text(f'{head}<g id="rest">{rest}</g>{more}</svg>')
        return Cartoon(path)

    return make


def picture(cartoon, angles=(0, 0, 0), side=100, **channels):
    canvas = np.zeros((side, side, 3), np.uint8)
    for time in (0, 100):  # by when the hair has stopped swinging
        canvas[:] = 0
        cartoon.draw(canvas, Posture(Pose(*angles, 0, 0, 0), channels), time)
    return canvas


def area(canvas):
    return canvas[..., 0].sum() / 255


def place_of(canvas, colour):
    return np.argwhere((canvas == colour).all(axis=2)).mean(axis=0)[::-1]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('<rect x="10.25" y="20.5" width="30.5" height="9.75" fill="white"/>', 30.5 * 9.75),
        (f'<g style="display:none">{SQUARE}</g>', 0),
        ('<circle cx="50" cy="50" r="30" fill="white"/>', math.pi * 900),
        ('<circle cx="50" cy="50" r="30" fill="none" stroke="white" stroke-width="4"/>', math.pi * 240),
        ('<path d="M20 20L50 60" stroke="white" stroke-width="6"/>', 300 + math.pi * 9),
        ('<path d="M10 10H90V90H10ZM30 30V70H70V30Z" fill="white"/>', 4800),
        ('<rect x="-50" y="-50" width="300" height="300" fill="white" opacity="0.5"/>', 5000),
        ('<g transform="scale(2)"><rect x="5" y="5" width="9" height="9" style="fill:#fff"/></g>', 324),
    ],
)
def test_coverage_is_the_shapes_area(drawn, shape, expected):
    assert area(picture(drawn(shape))) == pytest.approx(expected, rel=0.01)


def test_a_clip_keeps_paint_within_a_shape(drawn):
    rest = (
        SQUARE.replace("white", "none")
        + '<rect x="50" width="50" height="99" fill="white" clip-path="url(#c)"/>'
    )
    assert area(picture(drawn(rest, '<clipPath id="c"><use href="#box"/></clipPath>'))) == pytest.approx(400)


def test_expression_is_a_linear_combination_of_prototypes(drawn):
    label = 'xmlns:i="http://www.inkscape.org/namespaces/inkscape" i:label'

    def layer(name, width):
        shape = f'<rect {label}="box" x="20" y="20" width="{width}" height="40" fill="white"/>'
        return f'<g {label}="{name}" style="display:none">{shape}</g>'

    cartoon = drawn(
        SQUARE, layer("jawOpen", 60) + layer("mouthPucker", 30) + layer("jawOpen+mouthPucker", 10)
    )
    for channels, width in [
        ({"jawOpen": 0.25}, 45),
        ({"mouthPucker": 0.5}, 35),
        ({"jawOpen": 1, "mouthPucker": 1}, 10),
    ]:
        assert area(picture(cartoon, **channels)) == pytest.approx(40 * width, rel=0.002)


@pytest.mark.parametrize("yaw", [-45, -10, 25])
def test_combined_views_equal_a_true_rotation(drawn, yaw):
    cartoon = drawn('<path d="M70 40L80 50" data-depth="30 20 9e4" data-turn="1"/>')
    depth = 30 - 20**2 / 40
    expected = 50 + 20 * math.cos(math.radians(yaw)) - depth * math.sin(math.radians(yaw))
    assert cartoon.curves(yaw, 0, np.zeros(0))[0, 0] == pytest.approx((expected, 40), abs=1e-3)


def test_every_channel_shows(juniper):
    rest = picture(juniper, side=360).astype(int)
    for name in CHANNELS:
        changed = np.argwhere(np.abs(picture(juniper, side=360, **{name: 1}) - rest).max(axis=2) > 60)
        assert len(changed) > 30, name
        if name.startswith(("eye", "browDown", "browOuter")):  # The user's left is on the picture's right.
            assert (changed[:, 1].mean() > 180) == name.endswith("Left"), name


def test_the_face_goes_where_the_head_points(juniper):
    iris = (0x4D, 0xC0, 0xFF)
    rest = place_of(picture(juniper, side=360), iris)
    for angles, way in [
        ((30, 0, 0), (-1, 0)),
        ((-45, 0, 0), (1, 0)),
        ((0, 20, 0), (0, -1)),
        ((0, 0, 20), (1, 0)),
    ]:
        assert (place_of(picture(juniper, angles, side=360), iris) - rest) @ way > 10


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.tuples(*[st.floats(-180, 180)] * 3), st.dictionaries(st.sampled_from(channel_names()), st.floats(0, 1))
)
def test_shut_eyes_show_no_iris_whatever_else_happens(juniper, angles, channels):
    canvas = picture(juniper, angles, side=240, **channels | {"eyeBlinkLeft": 1, "eyeBlinkRight": 1})
    assert not (canvas == (0x2A, 0x64, 0xB8)).all(axis=2).any()


def test_recolouring_is_one_edit_even_as_notepad_saves_it(tmp_path):
    text = DEFAULT.read_text().replace(".hair { fill: #6b57c4 }", ".hair { fill: #C0FFEE }")
    (tmp_path / "Mint.SVG").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert (picture(open_character(tmp_path / "Mint.SVG")) == (0xEE, 0xFF, 0xC0)).all(axis=2).sum() > 300


@pytest.mark.parametrize(
    ("rest", "more", "cause"),
    [
        ("", "", "is empty"),
        ("<path", "", "not well-formed"),
        ('<path d="M0 0 C1 2"/>', "", "malformed"),
        ('<path d="M0 0 L1e300 0"/>', "", "far off the page"),
        ('<use href="#rest"/>', "", "<use>"),
        ("<g>" * 500 + "</g>" * 500, "", "nested over the limit"),
        (SQUARE + " " * 2**21, "", "over the limit of 2 MB"),
        (SQUARE * 2, "", "two shapes named"),
        (SQUARE.replace("white", "url(#shine)"), "", "flat colours"),
        (SQUARE.replace("/>", ' data-depth="far"/>'), "", 'data-depth of "box"'),
        (SQUARE.replace("/>", ' clip-path="url(#none)"/>'), "", 'clip of "box"'),
        (SQUARE, f'<g id="grin">{SQUARE}</g>', '"grin" is named after neither'),
        (SQUARE, f'<g id="jawOpen">{SQUARE.replace("box", "lid")}</g>', '"lid" of the layer'),
        (SQUARE, '<g id="jawOpen"><path id="box" d="M0 0L5 5"/></g>', "1 segments, but 4"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_cartoon_is_explained(drawn, rest, more, cause):
    with pytest.raises(ProtoposeError, match=cause):
        drawn(rest, more)


def test_the_stage_mirrors_and_eases_to_rest_on_its_key_colour(drawn):
    stage = Stage(
        drawn(SQUARE.replace("/>", ' data-depth="20"/>')), size=(100, 100), background="Green", settle=False
    )
    turned = Pose(
        25, 0, 0, *(AHEAD.position + np.array([0, 7.5, 8]) - Pose(25, 0, 0, 0, 0, 0).rotation @ (0, 7.5, 8))
    )
    poses = [None] + [AHEAD] * 15 + [turned] * 3 + [None] * 35
    frames = [stage.draw(Result(n, n / 30, 1.0, pose, {})) for n, pose in enumerate(poses)]
    across = np.array([frame[..., 0].sum(axis=0) @ np.arange(100) / frame[..., 0].sum() for frame in frames])
    assert frames[0][0, 0].tolist() == [0, 255, 0]
    assert across[18] - across[0] == pytest.approx(20 * math.sin(math.radians(25)), abs=0.5)
    assert np.abs(np.diff(across[18:])).max() < 1
    assert np.array_equal(frames[-1], frames[0])


@pytest.mark.parametrize("options", [{"background": "greeen"}, {"background": ""}, {"size": (9000, 100)}])
def test_a_bad_stage_is_refused(juniper, options):
    with pytest.raises(ProtoposeError):
        Stage(juniper, **options)
