"""Characters from folders of PNG layers."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tracker import Pose, ProtoposeError
from tracker.avatar.cartoon import Cartoon
from tracker.avatar.characters import open_character
from tracker.avatar.example import write_example
from tracker.avatar.layers import ROLES, role_of
from tracker.avatar.posture import Posture
from tracker.face.channels import channel_names

COLOURS = {role: (12 * number, 255 - 12 * number, 90) for number, role in enumerate(ROLES, 1)}
BOXES = {
    "body": (20, 130, 180, 200),
    "head": (50, 30, 150, 130),
    "eyes": (65, 65, 135, 80),
    "mouth": (85, 95, 115, 115),
    "brows": (65, 50, 135, 56),
    "hair": (40, 10, 160, 45),
}


def paint(folder, *roles, size=(200, 200)):
    folder.mkdir(exist_ok=True)
    for role in roles:
        picture = Image.new("RGBA", size)
        picture.paste(COLOURS[role][::-1], BOXES.get(role.split("-")[0], (40, 20, 160, 200)))
        picture.save(folder / f"{role}.png")
    return folder


def picture(character, pose=(0,) * 6, time=0, shape=(200, 200, 3), **channels):
    canvas = np.zeros(shape, np.uint8)
    character.draw(canvas, Posture(Pose(*pose), channels), time)
    return canvas


def where(canvas, role):
    return np.argwhere((canvas == COLOURS[role]).all(axis=2))[:, ::-1]


def seen(canvas):
    return {role for role in ROLES if len(where(canvas, role)) > 20}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    write_example(folder := tmp_path_factory.mktemp("example"), (300, 358))
    return folder


def test_two_pictures_talk_without_flicker_and_tilt(tmp_path):
    character = open_character(paint(tmp_path, "quiet", "talking"))
    assert np.array_equal(picture(character), np.asarray(Image.open(tmp_path / "quiet.png"))[..., 2::-1])
    shown = [seen(picture(character, jawOpen=jaw)) for jaw in (0.06, 0.08, 0.06, 0.02)]
    assert shown == [{"quiet"}, {"talking"}, {"talking"}, {"quiet"}]
    assert seen(picture(character, jawOpen=0.6, mouthClose=0.9, eyeBlinkLeft=1, eyeBlinkRight=1)) == {"quiet"}
    tilted = where(picture(character, (0, 0, 20, 0, 0, 0)), "quiet")
    assert tilted[tilted[:, 1] < 60, 0].mean() > 115 > 102 > tilted[tilted[:, 1] == 195, 0].mean()


@pytest.mark.parametrize(
    ("channels", "roles"),
    [
        ({}, "eyes-open mouth-shut brows"),
        ({"eyeBlinkLeft": 0.9, "eyeBlinkRight": 0.6, "jawOpen": 0.5}, "eyes-shut mouth-open brows"),
        ({"eyeSquintLeft": 1, "eyeSquintRight": 1, "mouthFunnel": 1}, "eyes-half mouth-round brows"),
        ({"mouthSmileLeft": 1, "mouthSmileRight": 1, "browInnerUp": 1}, "eyes-open mouth-smile brows-up"),
        (
            {"mouthStretchLeft": 1, "mouthStretchRight": 1, "jawOpen": 0.4, "browDownLeft": 1},
            "eyes-open mouth-wide brows-down",
        ),
    ],
)
def test_an_expression_chooses_its_layers(tmp_path, channels, roles):
    character = open_character(
        paint(tmp_path, *(x for x in ROLES if x.startswith(("head", "eyes", "mouth", "brows"))))
    )
    assert seen(picture(character, **channels)) == {"head", *roles.split()}


def test_it_winks_opens_as_far_as_the_lips_turns_and_sways(tmp_path):
    character = open_character(
        paint(tmp_path, "body", "head", "eyes-open", "eyes-shut", "mouth-open", "hair-front")
    )
    wink = picture(character, eyeBlinkLeft=1)
    assert where(wink, "eyes-open")[:, 0].max() <= 100 <= where(wink, "eyes-shut")[:, 0].min()
    heights = [
        np.ptp(where(picture(character, jawOpen=gap / 2.9), "mouth-open")[:, 1]) + 1 for gap in (0.8, 1.6)
    ]
    assert heights == pytest.approx([10, 20], abs=1.5)
    turned = picture(character, (30, 0, 0, 0, 0, 0), 9)
    assert where(turned, "eyes-open")[:, 0].mean() < where(turned, "head")[:, 0].mean() - 3
    picture(character, time=20)
    swung, settled = (
        where(picture(character, (0, 0, 0, 8, 0, 0), time), "hair-front") for time in (20.03, 30)
    )
    assert swung[:, 0].mean() < settled[:, 0].mean() - 1


def test_the_example_at_rest_is_juniper_and_is_never_overwritten(example):
    layered, drawn = (
        picture(x, shape=(358, 300, 4)).astype(int) for x in (open_character(example), Cartoon())
    )
    assert (np.abs(layered - drawn).max(axis=2) > 30).mean() < 0.01
    with pytest.raises(ProtoposeError, match="not an empty folder"):
        write_example(example)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    st.tuples(*[st.floats(-90, 90)] * 6), st.dictionaries(st.sampled_from(channel_names()), st.floats(0, 1))
)
def test_the_body_never_leaves_the_lower_edge(example, pose, channels):
    assert (picture(open_character(example), pose, shape=(90, 160, 4), **channels)[-2, :, 3] > 250).sum() > 30


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("03_Eyes Closed", "eyes-shut"),
        ("MikuMouthOpen", "mouth-open"),
        ("hero_0002_back hair", "hair-back"),
        ("IDLE", "quiet"),
        ("talking (blinking)", "talking-blink"),
        ("open mouth, closed eyes", "talking-blink"),
        ("eyes_open_mouth_closed", "quiet"),
        ("eyes half open", "eyes-half"),
        ("head and body", None),
    ],
)
def test_names_as_artists_write_them(name, role):
    assert role_of(name) == role


@pytest.mark.parametrize("mode", ["P", "LA", "RGB"])
def test_any_kind_of_png_beside_other_files(tmp_path, mode):
    Image.open(paint(tmp_path, "quiet", "talking") / "quiet.png").convert(mode).save(tmp_path / "Idle.PNG")
    (tmp_path / "quiet.png").rename(tmp_path / "._quiet.png")
    (tmp_path / "me.psd").touch()
    assert picture(open_character(tmp_path), shape=(200, 200, 4))[100, 100, 3] == 255


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: (x / "talking.png").unlink(), "also needs talking.png"),
        (lambda x: [path.unlink() for path in x.iterdir()], "--example"),
        (lambda x: shutil.copy(x / "quiet.png", x / "idle.png"), "both show quiet"),
        (lambda x: shutil.copy(x / "quiet.png", x / "Layer 1.png"), "does not say what it shows"),
        (lambda x: paint(x, "talking", size=(200, 210)), "size of the whole page"),
        (lambda x: paint(x, "quiet", "talking", size=(5000, 200)), "over the limit of 4096"),
        (lambda x: (x / "quiet.png").write_bytes((x / "quiet.png").read_bytes()[:90]), "damaged"),
    ],
)
def test_a_broken_folder_is_explained(tmp_path, spoil, cause):
    spoil(paint(tmp_path, "quiet", "talking"))
    with pytest.raises(ProtoposeError, match=cause):
        open_character(tmp_path)


@pytest.mark.parametrize(
    ("name", "route"), [("Me.VRM", "--send vmc"), ("me.model3.json", "--send vts"), ("me.psd", "PNG")]
)
def test_another_programs_model_gets_the_route_that_works(protopose, tmp_path, name, route):
    (tmp_path / name).touch()
    for words in (["--avatar", tmp_path / name], ["--avatar", tmp_path], [tmp_path / name]):
        code, _, error = protopose("avatar", *words)
        assert code == 1 and route in error
