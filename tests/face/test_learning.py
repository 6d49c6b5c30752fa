from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import Pose
from tracker.demo import clip
from tracker.face.expressions import channel_names, channels_of_measures, measure_map
from tracker.face.layout import face_layout, new_state
from tracker.face.learning.keyframes import Keyframe, signature, thinned
from tracker.face.learning.refinement import Correct, improve
from tracker.face.learning.user_model import Geometry, UserModel
from tracker.face.neutral import Neutral, evident_expression
from tracker.face.template import load_face
from tracker.geometry.lens import Lens

FACE, LENS = load_face(), Lens.from_fov(640, 480, 60)
MEASURES = measure_map(FACE.modes)
REST = np.zeros(len(FACE.modes))


def weights(**amounts):
    return np.array([amounts.get(name, 0.0) for name in FACE.mode_names])


def keyframe(pose, frame=None, shape=None):
    frame = clip.render(pose, noise=1) if frame is None else frame
    return Keyframe.cut(frame, LENS, new_state(pose.rotation, pose.position, shape), np.zeros(1))


def test_the_grey_levels_correct_a_wrong_depth():
    true, base = clip.puppet().shape, keyframe(clip.REST)
    geometry = Geometry.taught(true, base.state)
    inner = np.flatnonzero(np.abs(true[:, 0]) < 5)
    bulge = 0.5 * np.exp(-(true[:, 0] ** 2 + (true[:, 1] - 5) ** 2) / 8)
    geometry = Geometry.taught(true + geometry.rays(true) * bulge[:, None], base.state)
    views = [
        keyframe(clip.REST._replace(yaw=yaw, pitch=pitch))
        for yaw in (-25, -12, 12, 25)
        for pitch in (-12, 12)
    ]
    likeness = UserModel.of((base, *views), geometry)
    for _ in range(6):
        likeness = improve(likeness, REST, Correct.DEPTH)
    before, after = (np.std((each.mesh[inner] - true[inner])[:, 2]) for each in (geometry, likeness.geometry))
    assert after < 0.5 * before


def test_the_grey_levels_correct_a_flow_without_moving_the_head():
    base = keyframe(clip.REST)
    lopsided = {"mouthSmileLeft": 1, "mouthSmileRight": 1, "mouthFrownLeft": 0.5, "mouthFrownRight": 0.5}
    frames = [
        clip.render(clip.REST, {name: share * value for name, value in lopsided.items()})
        for share in (0.6, 0.8, 1)
    ]
    smiles = [
        keyframe(clip.REST, frame, weights(smile=share))
        for frame, share in zip(frames, (0.6, 0.8, 1), strict=True)
    ]
    likeness = UserModel.of((base, *smiles), Geometry.taught(clip.puppet().shape, base.state))
    true = clip.puppet().express(lopsided) - clip.puppet().shape
    lips = FACE.spec["outlines"]["mouth"]

    def error(of):
        moved = np.tensordot(of.keyframes[-1].state.shape, of.geometry.modes, 1)
        return np.linalg.norm((moved[lips] - true[lips])[:, :2], axis=1).mean()

    shipped = likeness
    for _ in range(8):
        likeness, shipped = (
            improve(likeness, REST, Correct.DEPTH_AND_FLOWS),
            improve(shipped, REST, Correct.DEPTH),
        )
    assert error(likeness) < 0.9 * error(shipped)
    assert np.abs(Pose.from_matrix(*likeness.keyframes[-1].state[:2])[:3]).max() < 0.4


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.floats(-40, 40), min_size=1, max_size=30), st.integers(3, 8))
def test_the_store_is_bounded_and_keeps_its_base_and_its_range(yaws, most):
    blank = keyframe(clip.REST, clip.backdrop())
    kept = [
        replace(blank, state=new_state(Pose(yaw, 0, 0, 0, 0, 0).rotation, (0, 0, 60))) for yaw in [0, *yaws]
    ]
    thin = thinned(kept, most)
    assert len(thin) == min(most, len(kept))
    assert thin[0] is kept[0]
    spans = [np.ptp([signature(each.state)[0] for each in group]) for group in (thin, kept)]
    assert spans[0] >= 0.5 * spans[1]


@pytest.mark.parametrize(
    ("mode", "channel"),
    [
        ("jaw_open", "jawOpen"),
        ("smile", "mouthSmileLeft"),
        ("pucker", "mouthPucker"),
        ("frown", "mouthFrownRight"),
        ("brow_down", "browDownLeft"),
    ],
)
def test_each_shipped_mode_sets_off_its_own_channel_most(mode, channel):
    values = dict(
        zip(channel_names(), channels_of_measures() @ MEASURES @ weights(**{mode: 1}), strict=False)
    )
    assert values[channel] > 0.7
    kin = channel.removesuffix("Left").removesuffix("Right")
    assert max(value for name, value in values.items() if not name.startswith(kin)) < 0.35


def observed(neutral, *spells):
    seconds = 0.0
    for shape, length in spells:
        for _ in range(int(10 * length)):
            neutral.observe(seconds := seconds + 0.1, shape, MEASURES)
    return neutral.rest


def test_rest_moves_to_what_the_face_comes_back_to():
    relaxed = weights(brow_up=-0.8)
    assert observed(Neutral(REST, 2), (REST, 1), (relaxed, 8)) == pytest.approx(relaxed, abs=0.02)


def test_rest_outlasts_a_long_smile():
    assert observed(Neutral(REST, 2), (REST, 10), (weights(smile=1), 60)) == pytest.approx(REST)


def test_an_open_mouth_is_evident_in_anyone():
    assert not evident_expression(FACE.template).any()
    opened = FACE.template + np.tensordot(weights(jaw_open=0.8), FACE.modes, 1)
    assert evident_expression(opened) == pytest.approx(weights(jaw_open=0.7), abs=0.15)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(-50, 50), st.floats(-30, 30), st.floats(-40, 40), st.floats(-15, 15))
def test_the_teachers_points_are_placed_where_they_came_from(yaw, pitch, roll, x):
    pose = Pose(yaw, pitch, roll, x, 0, 60)
    solid = FACE.template[:468] @ pose.rotation.T + pose.position
    depth = solid @ pose.position / np.linalg.norm(pose.position)
    points = np.column_stack([LENS.project(solid), (depth - depth.mean()) * LENS.focal / 60])
    assert Pose.from_matrix(*FACE.place(points, LENS)[1:]) == pytest.approx(pose, abs=1.2)


def test_the_layout_is_the_one_that_profiles_of_format_1_were_stored_against():
    """If this fails, stored profiles no longer mean what they did: raise `profile.FORMAT` and migrate."""
    layout = face_layout()
    assert layout.starts.tolist() == [0, 226, 306, 350]
    assert np.abs(layout.centres).sum() == pytest.approx(2948.482, abs=0.01)
    assert np.abs(FACE.modes).sum() == pytest.approx(1446.948, abs=0.01)
    assert len(channel_names()) == 27
