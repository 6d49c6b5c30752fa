"""Lip sync and sensitivity, measured in the pictures that are drawn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import Pose, ProtoposeError, Result
from tracker.avatar.cartoon import Cartoon
from tracker.avatar.lips import read_lips
from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture, PostureFilter
from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.stage import Stage
from tracker.demo import clip
from tracker.face.channels import channel_names, signatures
from tracker.outputs.centring import REST

PIXELS_A_CM = 56 / 2.9  # of Juniper's lip gap, on a canvas the size of her page
EXPRESSIONS = st.dictionaries(st.sampled_from(signatures().names), st.floats(0, 1), max_size=5)


def both(**channels):
    return {name + side: value for name, value in channels.items() for side in ("", "Left", "Right")}


@pytest.fixture(scope="module")
def juniper():
    return Cartoon()


def cover(cartoon, channels, *shapes):
    canvas = np.zeros((715, 600, 4), np.uint8)
    cartoon.draw(canvas, Posture(REST, channels), 0, shapes or None)
    return canvas[..., 3] / 255 if shapes else canvas


@pytest.mark.parametrize(
    ("channels", "gap"),
    [
        (both(jawOpen=0.5), 1.45),
        (both(jawOpen=0.6, mouthClose=0.87), 0),
        (both(mouthSmile=1), 0),
        (both(mouthPucker=1), 0),
        (both(mouthFunnel=1), 1.25),
        (both(mouthUpperUp=1, mouthLowerDown=1), 1.8),
        (both(mouthSmile=1, jawOpen=0.3), 1.17),
    ],
)
def test_the_gap_is_drawn_whichever_channels_make_it(juniper, channels, gap):
    assert cover(juniper, channels, "mouth")[:, 300].sum() / PIXELS_A_CM == pytest.approx(gap, abs=0.03)
    assert cover(juniper, channels, "teeth", "lower-teeth").sum() < 1 or gap
    puppet = clip.puppet()
    moved = puppet.part_lips(puppet.express(channels), read_lips(channels).gap) - puppet.shape
    assert moved[14, 1] - moved[13, 1] == pytest.approx(gap, abs=0.03)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(EXPRESSIONS, st.floats(0.1, 3))
def test_any_expression_has_its_gap_and_shut_lips_stay_shut_at_any_gain(juniper, channels, gain):
    gap = min(read_lips(channels).gap, 2.9)
    assert cover(juniper, channels, "mouth").sum(axis=0).max() / PIXELS_A_CM == pytest.approx(gap, abs=0.15)
    shut = channels | {"jawOpen": 0.6, "mouthClose": 0.9}
    if signatures().matrix[0] @ [shut.get(name, 0) for name in signatures().names] <= 0:
        assert read_lips(Sensitivity(mouth=gain).channels(shut)).gap == 0


def test_mouths_round_and_stretch_and_bared_teeth_fill_them(juniper):
    def width(**channels):
        return (cover(juniper, both(jawOpen=0.3, **channels), "mouth").sum(axis=0) > 0.5).sum()

    assert width(mouthPucker=1) < width(mouthFunnel=1) < 0.8 * width() < 0.6 * width(mouthStretch=1)
    for channels, least, most in (
        (both(mouthUpperUp=0.7, mouthLowerDown=0.7), 0.8, 1),
        (both(mouthFunnel=1), 0, 0.1),
    ):
        share = (
            cover(juniper, channels, "teeth", "lower-teeth").sum() / cover(juniper, channels, "mouth").sum()
        )
        assert least <= share <= most


def test_a_scowl_loses_the_resting_smile_and_a_squint_narrows_the_eyes(juniper):
    def corners_above_middle(channels):
        line = cover(juniper, channels, "mouth-edge")
        return np.subtract(*(np.average(range(715), weights=line[:, x]) for x in (300, 320)))

    assert corners_above_middle({}) > 1 > -1 > corners_above_middle(both(browDown=1))
    assert cover(juniper, both(eyeSquint=1), "eye-left").sum() < 0.75 * cover(juniper, {}, "eye-left").sum()


def test_juniper_shows_every_channel(juniper):
    rest = cover(juniper, {"jawOpen": 0.3}).astype(int)
    for name in channel_names():
        assert (np.abs(cover(juniper, {"jawOpen": 0.3, name: 1}) - rest).max(axis=2) > 25).sum() > 30, name


def test_a_cartoon_with_only_a_jaw_and_a_pucker_still_follows_the_lips(tmp_path):
    def layer(name, width, height):
        return f'<g id="{name}"><rect i:label="mouth" x="9" y="9" width="{width}" height="{height}"/></g>'

    (tmp_path / "own.svg").write_text(
        '<svg xmlns:i="http://www.inkscape.org/namespaces/inkscape" viewBox="0 0 600 715">'
        f"{layer('rest', 50, 1)}{layer('jawOpen', 50, 30)}{layer('mouthPucker', 20, 1)}</svg>"
    )
    own = Cartoon(tmp_path / "own.svg")
    assert cover(own, both(jawOpen=0.6, mouthClose=0.87), "mouth").sum() == pytest.approx(50, rel=0.02)
    assert cover(own, both(mouthFunnel=1), "mouth").sum() == pytest.approx(29 * 13.5, rel=0.02)


def test_a_photograph_turns_no_further_than_it_can():
    portrait, canvas = Portrait(clip.puppet()), np.zeros((9, 16, 3), np.uint8)
    yaws = [
        portrait.framing(canvas, Posture(REST._replace(yaw=x), {}))[1].yaw for x in (-80, -10, 16, 22, 30)
    ]
    assert yaws[:3] == pytest.approx([-25, -10, 16], abs=0.1) and 20 < yaws[3] < yaws[4] < 25


@pytest.mark.parametrize("kind", ["cartoon", "portrait"])
def test_a_transparent_picture_over_any_colour_is_the_picture_on_that_colour(juniper, kind):
    character = juniper if kind == "cartoon" else Portrait(clip.puppet())
    clear, solid = (
        Stage(character, size=(240, 180), background=colour).draw(Result(0, 0, 0, None, {}))
        for colour in ("#00000000", "#ff8000")
    )
    assert clear[0, 0].tolist() == [0] * 4 and clear[100, 120, 3] == 255
    assert np.abs(clear[..., :3] + (1 - clear[..., 3:] / 255) * (0, 128, 255) - solid).max() < 4


def test_each_sensitivity_scales_its_own_group():
    follower = PostureFilter(
        settle=False, sensitivity=Sensitivity().changed("Mouth = 2, eyes=0,5; brows=0 head=1.5")
    )
    channels = {"jawOpen": 0.3, "eyeWideLeft": 0.8, "eyeBlinkRight": 1, "browInnerUp": 1}
    for frame in range(60):
        posture = follower.follow(
            Result(frame, frame / 30, 1, Pose(10, 0, 0, 0, 0, 60), channels, weights=np.ones(21))
        )
    assert posture.pose.yaw == pytest.approx(15)
    assert posture.channels == pytest.approx(
        {"jawOpen": 0.6, "eyeWideLeft": 0.4, "eyeBlinkRight": 1, "browInnerUp": 0}
    )
    assert posture.weights[0] == 2 and set(posture.weights) == {0, 2}


@pytest.mark.parametrize("text", ["nose=1", "mouth", "mouth=9", "mouth=-1", "head=nan", "2", ""])
def test_a_bad_sensitivity_is_refused(text):
    with pytest.raises(ProtoposeError, match="sensitivity"):
        Sensitivity().changed(text)
