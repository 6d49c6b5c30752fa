from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import AHEAD, results

from tracker import Pose
from tracker.geometry.lens import Lens
from tracker.outputs.centring import Centring
from tracker.tracking.zero import Zero

zeros = st.builds(Zero, *[st.floats(-0.1, 0.1)] * 7, st.floats(-0.5, 1))
poses = st.builds(Pose, *[st.floats(-50, 50)] * 3, *[st.floats(-20, 20)] * 2, st.floats(40, 100))
seeded = settings(derandomize=True, deadline=None, max_examples=50)


def moved(zero, pose):
    return Pose.from_matrix(*zero.apply(pose.rotation, pose.position))


@seeded
@given(zeros, poses)
def test_undo_is_the_inverse(zero, pose):
    assert Pose.from_matrix(*zero.undo(*zero.apply(pose.rotation, pose.position))) == pytest.approx(
        pose, abs=1e-6
    )


@seeded
@given(zeros, zeros, poses)
def test_changes_of_axes_compose(first, second, pose):
    first, second = first._replace(zoom=0), second._replace(zoom=0)
    assert moved(first.then(second), pose) == pytest.approx(moved(second, moved(first, pose)), abs=1e-6)


@seeded
@given(zeros, poses)
def test_the_head_stays_where_it_is_in_the_picture(zero, pose):
    lens, nose = Lens.from_fov(640, 480, 60), np.array([0, 3, -3.0])
    axes, after = zero._replace(zoom=0), moved(zero._replace(zoom=0), pose)
    before = lens.project(pose.rotation @ nose + pose.position)
    assert lens.project(after.rotation @ axes.carry(nose) + after.position) == pytest.approx(before, abs=1e-6)
    zoomed = moved(Zero(zoom=zero.zoom), pose)
    assert lens.zoomed(zero.zoom).project(zoomed.position) == pytest.approx(lens.project(pose.position))


def test_a_centred_pose_does_not_move_when_the_zero_does():
    centring, shown = Centring(follow_posture=False), []
    for result in results((3, AHEAD._replace(x=12))):
        zero = Zero().towards(Zero(0.08, -0.05, 0.02, 0.3, 0.2, 0, 0.03, 0.4), max(result.time - 1, 0) / 2)
        shown.append(centring.update(replace(result, pose=moved(zero, result.pose), zero=zero)))
    assert np.abs([pose for pose in shown if pose]).max() < 1e-6
