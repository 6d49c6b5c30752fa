from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import angle_errors, column, lost, noisy, track, track_clip

from tracker import Pose
from tracker.demo import clip
from tracker.demo.clip import Clip
from tracker.geometry.lens import Lens


@pytest.fixture(scope="module")
def demo():
    return track_clip(clip.DEMO, fov=60)


def test_pose_is_recovered_with_no_set_up(demo):
    results, poses = demo
    assert not lost(results)
    assert angle_errors(results, poses).mean() < 0.6
    off = np.array([result.pose for result in results]) - poses
    assert np.abs(off[:, :3].mean(axis=0)).max() < 4
    assert off[:, 3:].std(axis=0).max() < 0.4
    assert np.abs(off[:, 3:].mean(axis=0)).max() < 3


@pytest.mark.parametrize(
    "name",
    [
        "jawOpen",
        "mouthSmileLeft",
        "mouthPucker",
        "browInnerUp",
        "browDownRight",
        "eyeBlinkLeft",
        "eyeBlinkRight",
    ],
)
def test_expressions_are_recovered(demo, name):
    found, true = column(demo[0], name), column(list(clip.DEMO.results()), name)
    assert np.corrcoef(found, true)[0, 1] > 0.93
    assert found.max() > 0.55


def test_the_teacher_is_seldom_needed(demo):
    again = track([shot.frame for shot in clip.DEMO] * 2)[300:]
    assert np.mean([result.taught for result in demo[0]]) < 0.2
    assert np.mean([result.taught for result in again]) < 0.06


def test_landmarks_lie_on_the_face(demo):
    for index in (0, 30, 175, 200):
        true = clip.landmarks(*clip.DEMO.truth(index / 30))
        assert np.median(np.linalg.norm(demo[0][index].landmarks - true, axis=1)) < 2.5


def test_the_same_frames_give_the_same_rows(demo):
    again, _ = track_clip(replace(clip.DEMO, seconds=3), fov=60)
    assert [result.as_dict() for result in again] == [result.as_dict() for result in demo[0][:90]]


@pytest.mark.parametrize(
    ("shown", "quiet"),
    [
        ("mouthSmileLeft", "mouthSmileRight"),
        ("browOuterUpRight", "browOuterUpLeft"),
        ("eyeBlinkRight", "eyeBlinkLeft"),
        ("mouthLeft", "mouthRight"),
        ("jawRight", "jawLeft"),
        ("mouthFrownLeft mouthFrownRight", "mouthSmileLeft"),
        ("eyeLookOutLeft eyeLookInRight", "eyeLookInLeft"),
        ("eyeLookUpLeft eyeLookUpRight", "eyeLookDownLeft"),
    ],
)
def test_channels_have_the_right_side_and_sense(shown, quiet):
    channels = track_clip(Clip([(shown, 0.3, 1.7, 1)], 1.1, size=(1280, 960)))[0][-1].channels
    coarse = shown.startswith("eyeLook")
    assert np.mean([channels[name] for name in shown.split()]) > (0.1 if coarse else 0.33)
    assert channels[quiet] < channels[shown.split()[0]] / 2


@pytest.mark.parametrize(("smoothing", "limit"), [(1, 0.4), (0, 1.5)])
def test_expressions_do_not_move_the_pose(smoothing, limit):
    names = ["mouthSmile", "jawOpen", "browInnerUp browOuterUp", "mouthLeft", "mouthPucker"]
    script = Clip([(name, 0.4 + 0.8 * at, 1.2 + 0.8 * at, 0.9) for at, name in enumerate(names)], 4.5)
    assert np.percentile(angle_errors(*track_clip(script, smoothing=smoothing)), 95) < limit


def test_turning_does_not_change_the_expression():
    results, _ = track_clip(Clip([("yaw", 0.2, 1.8, 30), ("pitch", 1.5, 3, -18)], 3))
    for name in ("jawOpen", "mouthSmileLeft", "mouthPucker", "browInnerUp", "browDownLeft", "eyeBlinkLeft"):
        assert column(results, name).max() < 0.15, name


def test_a_fringe_that_slides_in_a_turn_is_no_frown():
    script = Clip([("yaw", 0.3, 3.7, 35)], 2.4)

    def with_fringe(index, frame):
        """It hangs 2.5 cm before the brows."""
        pose, random = script.truth(index / 30)[0], np.random.default_rng(0)
        for x in np.linspace(-5, 5, 21):
            strand = np.array([[x, -7, -4.5], [x + random.uniform(-0.5, 0.5), random.uniform(-3, -2), -4.5]])
            ends = Lens.from_fov(640, 480, 60).project(strand @ pose.rotation.T + pose.position)
            cv2.line(frame, *np.round(16 * ends).astype(int), (25, 25, 30), 3, cv2.LINE_AA, 4)
        return frame

    results, _ = track_clip(script, with_fringe, fov=60)
    assert not lost(results)
    assert max(column(results, name).max() for name in ("browDownLeft", "browDownRight", "browInnerUp")) < 0.3


def test_a_two_frame_blink_is_seen_and_then_known():
    shut = {"eyeBlinkLeft": 1, "eyeBlinkRight": 1}
    results = track(
        noisy(count=50)
        + noisy(channels=shut, count=2)
        + noisy(count=10)
        + noisy(channels=shut, count=2, start=50)
    )[40:]
    assert column(results, "eyeBlinkLeft")[[10, 11, 22, 23]].min() > 0.7
    assert column(results, "eyeBlinkLeft")[12:22].max() < 0.1
    assert not all(result.taught for result in results[22:])


@pytest.mark.parametrize("fov", [55, 80])
def test_sliding_sideways_is_no_turn(fov):
    results, _ = track_clip(
        Clip([("x", 0, 2, 18), ("x", 1.8, 3.8, -18)], 3, fov=fov, size=(800, 600)), fov=fov
    )
    assert np.ptp(column(results, "yaw")) < 2.5
    assert np.ptp(column(results, "x")) == pytest.approx(36, rel=0.08)


def test_yaw_is_followed_to_sixty_degrees():
    results, poses = track_clip(Clip([("yaw", 0.2, 2.6, 60), ("yaw", 2.4, 4.8, -60)], 4.8))
    assert not lost(results)
    assert angle_errors(results, poses).max() < 8


@pytest.mark.parametrize("axis", ["yaw", "pitch", "roll"])
@pytest.mark.parametrize("on_neck", [True, False])
def test_a_small_step_shows_within_three_frames(axis, on_neck):
    turned = clip.REST._replace(**{axis: 0.3})
    if on_neck:
        turned = Clip([(axis, 0, 2, 0.3)], 2).truth(1)[0]
    angles = column(track(noisy(count=45) + noisy(turned, count=3, start=45)), axis)
    assert np.std(np.diff(angles[15:45])) < 0.02
    assert 0.18 < angles[-1] - angles[44] < 0.45


def test_a_slow_drift_is_followed():
    poses = [clip.REST._replace(yaw=0.3 * max(index / 30 - 1, 0)) for index in range(120)]
    yaw = column(track(clip.render(pose, noise=2, seed=index) for index, pose in enumerate(poses)), "yaw")
    assert np.abs(yaw - yaw[20:30].mean() - [pose.yaw for pose in poses])[30:].max() < 0.2


def test_smoothing_zero_is_off():
    frames = noisy(count=90)
    raw, steadied = (np.std(np.diff(column(track(frames, smoothing=each), "pitch")[45:])) for each in (0, 1))
    assert raw > 4 * steadied


@pytest.mark.parametrize("size", [(320, 240), (1920, 1080), (481, 643)])
def test_any_size_and_grey(size):
    script = Clip([("yaw", 0.1, 1.3, 20)], 1.3, size=size)
    results, poses = track_clip(script, lambda _, frame: cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
    assert not lost(results)
    assert angle_errors(results, poses).mean() < 1.2


def test_a_small_far_face_is_found_at_once():
    assert track(noisy(Pose(0, 0, 0, 20, 0, 160), count=1, size=(1280, 720)))[0].pose.z == pytest.approx(
        160, rel=0.1
    )


def test_learning_in_the_background_tracks_as_well(demo_clip):
    results, poses = track_clip(demo_clip, live=True)
    assert not lost(results)
    assert angle_errors(results, poses).mean() < 1
