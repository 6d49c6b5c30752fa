"""Naming and rest, on measures that are made from the signatures."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.avatar.arkit import BLEND_SHAPES
from tracker.face.channels import channel_names, name_expression, signatures
from tracker.face.measures import face_measures
from tracker.face.rest import RestingFace

TABLE, MEASURES = signatures(), face_measures()
RAISED, FROWN = {"browInnerUp": 1, "browOuterUp": 1}, {"browDown": 1}


def change(amounts):
    sides = ("", "Left", "Right")
    full = {name + side: amount for name, amount in amounts.items() for side in sides}
    return TABLE.matrix @ [full.get(name, 0) for name in TABLE.names]


def read(script, person=0, known=False):
    """Channels at 30 frames a second, for (seconds, amounts) in turn, on a face that differs by `person`."""
    random, face, amounts, rows = (
        np.random.default_rng(0),
        MEASURES.usual + person,
        np.zeros(len(TABLE.names)),
        [],
    )
    rest = RestingFace(face if known else face + change(script[0][1]), known)
    for seconds, shown in script:
        for _ in range(round(30 * seconds)):
            measures = face + change(shown) + 0.3 * MEASURES.noise * random.normal(size=len(face))
            rows.append(name_expression(measures - rest.measures, rest.lowest, 0, amounts))
            rest.observe(len(rows) / 30, measures, 0)
    return dict(zip(TABLE.names, np.transpose(rows), strict=True))


def test_the_channels_are_all_of_arkits_that_a_camera_can_see():
    assert set(BLEND_SHAPES) - set(channel_names()) == {"jawForward", "tongueOut"}
    assert set(channel_names()) <= set(BLEND_SHAPES)


@pytest.mark.parametrize(
    "name", sorted({name.removesuffix("Left").removesuffix("Right") for name in TABLE.names})
)
def test_each_shape_is_read_as_itself(name):
    name = f"{name}Left" if name in ("jaw", "mouth") else name
    found = read([(0.2, {name: 1, "jawOpen": 0.8} if name == "mouthClose" else {name: 1})], known=True)
    own = [found.pop(each)[-1] for each in TABLE.names if each.startswith(name)]
    others = [values[-1] for each, values in found.items() if (name, each) != ("mouthClose", "jawOpen")]
    assert min(own) > max(0.3, 1.5 * max(others))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.dictionaries(st.sampled_from(TABLE.names), st.floats(0, 1), max_size=3))
def test_the_channels_carry_the_gap_between_the_lips(amounts):
    found = read([(0.2, amounts)], known=True)
    gap = MEASURES.names.index("lip_gap")
    assert TABLE.matrix[gap] @ [each[-1] for each in found.values()] == pytest.approx(
        change(amounts)[gap], abs=0.2
    )


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize(
    ("held", "opposite"), [("browDown", "browInnerUp"), ("mouthPucker", "mouthSmileLeft")]
)
def test_a_held_expression_does_not_become_rest(held, opposite, known):
    found = read([(3, {}), (40, {held: 0.8}), (2, {})], known=known)
    own = found.get(held, found.get(f"{held}Left"))
    assert own[95:1290].min() > 0.5
    assert max(own[1295:].max(), found[opposite].max()) < 0.1


@pytest.mark.parametrize("brows", [-0.3, 0, 0.3])
@pytest.mark.parametrize("seconds", [0.1, 2])
def test_raised_brows_at_first_do_not_make_a_frown_of_rest(brows, seconds):
    person = MEASURES.vector({"inner_brow_lift": brows, "outer_brow_lift": brows})
    found = read([(seconds, RAISED), (20, {}), (1, RAISED), (1, {}), (1, FROWN)], person)
    assert found["browDownLeft"][:-30].max() < 0.2
    assert found["browInnerUp"][-65] > 0.7 and found["browDownLeft"][-1] > 0.6


@pytest.mark.parametrize("name", ["jawOpen", "mouthSmile", "mouthPucker", "browInnerUp", "browDown"])
def test_a_photograph_is_read_against_faces_in_general(name):
    found = read([(1 / 30, RAISED if name == "browInnerUp" else {name: 1})])
    assert found.get(name, found.get(f"{name}Left"))[0] > 0.3


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 999))
def test_any_ordinary_face_soon_reads_as_at_rest(seed):
    person = 0.6 * MEASURES.spread * np.random.default_rng(seed).normal(size=len(MEASURES.names))
    assert max(values[-1] for values in read([(2, {})], person).values()) < 0.1


def test_the_user_can_say_what_rest_is():
    smiling = MEASURES.usual + change({"mouthSmile": 1})
    rest = RestingFace(smiling)
    assert np.abs(rest.measures - smiling).max() > 0.5
    rest.declare(smiling)
    for frame in range(300):
        rest.observe(frame / 30, MEASURES.usual, 0)
    assert rest.measures == pytest.approx(smiling, abs=0.02)


@pytest.mark.parametrize("brows", [-0.3, 0, 0.3])
def test_the_end_of_a_first_laugh_is_no_frown(brows):
    person = MEASURES.vector({"inner_brow_lift": brows, "outer_brow_lift": brows})
    laugh = {"mouthSmile": 0.9, "jawOpen": 0.3, "browInnerUp": 0.7, "browOuterUp": 0.7}
    found = read([(2.5, laugh), (1, {}), (0.5, RAISED)], person)
    assert found["browDownLeft"].max() < 0.2
    assert found["browInnerUp"][-1] > 0.7


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(0, 999))
def test_rest_does_not_depend_on_the_order_of_speech(seed):
    random, names = np.random.default_rng(seed), ("jawOpen", "mouthSmile", "mouthPucker")
    shown = [change(dict(zip(names, 0.4 * random.random(3) ** 3, strict=True))) for _ in range(100)]
    rests = []
    for order in (shown, shown[::-1]):
        rest = RestingFace(MEASURES.usual + order[0])
        for frame in range(600):
            rest.observe(frame / 30, MEASURES.usual + order[frame // 6], 0)
        rests.append(rest.measures)
    assert np.abs((rests[0] - rests[1]) / MEASURES.noise).max() < 1
