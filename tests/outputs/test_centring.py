import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import AHEAD, results

from tracker import Pose
from tracker.outputs.centring import NECK, REST, Centring


def centred(*stretches, **options):
    centring = Centring(**options)
    return [centring.update(result) for result in results(*stretches)]


def about_neck(yaw=0.0, pitch=0.0, roll=0.0, shift=(0, 0, 0)):
    rotation = Pose(yaw, pitch, roll, 0, 0, 0).rotation
    return Pose.from_matrix(rotation, AHEAD.position + shift + NECK - rotation @ NECK)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(*[st.floats(-35, 35)] * 3, st.floats(-45, 45), st.floats(-10, 10))
def test_where_the_camera_stands_makes_no_difference(pan, tilt, lean, yaw, slide):
    camera = Pose(pan, tilt, lean, 0, 0, 0).rotation

    def seen(pose):
        return Pose.from_matrix(camera @ pose.rotation, camera @ pose.position + (3, 10, 5))

    moved = seen(about_neck(yaw, shift=(slide, 0, 0)))
    final = centred((1, seen(AHEAD)), (0.2, moved), follow_posture=False)[-1]
    assert final == pytest.approx((yaw, 0, 0, slide, 0, 0), abs=1e-6)


def test_there_is_no_centre_while_the_picture_is_black_or_the_head_is_turning():
    poses = centred((1, None), (1, lambda t: about_neck(40 - 40 * t)), (1, AHEAD))
    assert poses[:70] == [None] * 70
    assert next(filter(None, poses)) == REST and poses[-1] == pytest.approx(REST, abs=0.01)


def test_a_head_that_never_holds_still_is_centred_on_its_middle():
    poses = centred((5, lambda t: about_neck(10 + 6 * np.sin(2 * np.pi * 3 * t))))
    assert np.mean([pose.yaw for pose in poses[-30:]]) == pytest.approx(0, abs=0.5)


def test_a_short_loss_holds_and_a_long_one_eases_to_rest_and_back():
    turned = about_neck(30)
    yaw = np.array([pose.yaw for pose in centred((1, AHEAD), (1, turned), (3, None), (1, turned))[30:]])
    assert yaw[:59] == pytest.approx(30, abs=0.01)
    assert (np.diff(yaw[60:90]) <= 0).all() and (yaw[90:120] == 0).all()
    assert np.abs(np.diff(yaw)).max() < 6 and yaw[-1] == pytest.approx(30, abs=0.01)


def test_presence_fades_with_the_pose():
    centring, presence = Centring(hold=0.5, ease=0.5), []
    for result in results((1, AHEAD), (1.5, None)):
        centring.update(result)
        presence.append(centring.presence)
    assert presence[0] == 0 and presence[40] == 1 and 0 < presence[52] < 1 and presence[-1] == 0


def test_centring_while_lost_waits_for_the_face():
    centring = Centring()
    for result in results((1, AHEAD), (0.5, None), (1, about_neck(20, 10))):
        if result.frame == 35:
            centring.centre()
        pose = centring.update(result)
    assert pose == pytest.approx(REST, abs=1e-6)


def test_the_centre_follows_posture_but_not_a_look_or_an_absence():
    def posture(seconds):
        if 400 <= seconds < 460:
            return None
        return about_neck(30 * (200 <= seconds < 220), -5 * seconds / 600, shift=(0, 5 * seconds / 600, 0))

    poses = centred((600, posture))
    assert poses[30 * 219].yaw == pytest.approx(30, abs=0.2)
    for seconds in (199, 221, 461, 599):
        assert poses[30 * seconds] == pytest.approx(REST, abs=0.6)
    assert poses[-1] == pytest.approx(REST, abs=0.05)


def test_slow_deliberate_motion_is_not_taken_for_posture():
    assert centred((1, AHEAD), (10, lambda t: about_neck(0.3 * t)))[-1].yaw > 2.7
