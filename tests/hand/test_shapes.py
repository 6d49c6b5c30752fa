import hands
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.hand.template import load_hand
from tracker.tracking.result import Pose

SHAPES = {"open": hands.OPEN, "pinch": hands.PINCH, "grab": hands.FIST, "twoFingers": hands.TWO_FINGERS}
poses = st.builds(Pose, *(st.floats(-limit, limit) for limit in (180, 80, 180, 20, 15)), st.floats(45, 150))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(poses, st.sampled_from(list(SHAPES)), st.booleans())
def test_exact_points_give_back_their_pose_and_gesture(pose, name, right):
    hand, shape = load_hand(), SHAPES[name] * (1 if right else -1, 1, 1)
    solid = shape @ pose.rotation.T + pose.position
    middle = solid[hand.palm].mean(axis=0)
    depth = (solid - solid[0]) @ middle / np.linalg.norm(middle)
    scale = hands.LENS.focal * np.linalg.norm(middle) / middle[2] ** 2
    found, rotation, position = hand.place(
        np.column_stack([hands.LENS.project(solid), scale * depth]), right, hands.LENS
    )
    assert np.abs(rotation - pose.rotation).max() < 0.02
    assert np.linalg.norm(position - pose.position) < 0.01 * pose.z
    channels = hand.channels(hand.measures(found, -position @ rotation))
    assert channels == pytest.approx([float(each == name) for each in hand.spec["channels"]], abs=0.25)


def test_flows_are_recovered_as_weights():
    hand, weights = load_hand(), np.random.default_rng(0).normal(size=15)
    assert hand.weights(hand.rest(False) + np.tensordot(weights, hand.modes, 1), False) == pytest.approx(
        weights
    )
