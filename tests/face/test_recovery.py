"""Bad first frames, cover, cuts, and other people."""

import cv2
import numpy as np
import pytest
from scenes import angle_errors, column, hand, lost, noisy, track, track_clip

from tracker import Pose
from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.demo.clip import Clip

EMPTY = clip.backdrop()
SWEEP = [("yaw", 3, 4.5, 20), ("pitch", 4, 5.5, -12), ("mouthSmile", 5, 6, 1)]
GESTURES = ["jawOpen", "mouthSmileLeft", "mouthPucker", "browInnerUp", "eyeBlinkLeft", "eyeBlinkRight"]


def left_half(index, frame, until=15):
    return hand(frame, (365, 250), (45, 90)) if index < until else frame


@pytest.mark.parametrize(
    ("start", "edit"),
    [
        ([("yaw", -1, 1, 40)], None),
        ([("mouthSmile", -1, 1, 1), ("jawOpen", -1, 1, 0.5)], None),
        ([("eyeBlink", -0.3, 0.3, 1)], None),
        ([("pitch", -1, 1, -25)], None),
        ([], left_half),
    ],
    ids=["mid-turn", "laughing", "blinking", "looking down", "half covered"],
)
def test_a_bad_first_frame_does_not_spoil_the_rest(start, edit):
    results, poses = track_clip(Clip(start + SWEEP, 6), *filter(None, [edit]))
    assert not lost(results[20:] if edit else results)
    assert angle_errors(results[75:], poses[75:]).mean() < 0.8
    assert np.abs(results[85].pose[:3]).max() < 6
    assert max(results[85].channels[name] for name in GESTURES) < 0.15
    assert results[165].channels["mouthSmileLeft"] > 0.6
    assert column(results[20:], "mouthPucker").max() < 0.4


def test_rest_is_not_taken_from_raised_brows():
    results, _ = track_clip(
        Clip([("browInnerUp browOuterUp", -1, 1, 1), ("browInnerUp browOuterUp", 7, 8, 1)], 7.6)
    )
    assert results[200].channels["browDownLeft"] < 0.15
    assert results[225].channels["browInnerUp"] > 0.6


def test_a_held_gesture_does_not_become_rest():
    results = track(noisy(count=30) + noisy(channels={"jawOpen": 0.7}, count=3) * 100)
    assert results[-1].channels["jawOpen"] > 0.5


@pytest.mark.parametrize(
    ("centre", "axes"),
    [((320, 300), (60, 38)), ((355, 215), (30, 28)), ((270, 260), (32, 70))],
    ids=["mouth", "eye", "cheek"],
)
def test_partial_cover_is_tracked_through_and_is_no_gesture(centre, axes):
    script = Clip([("yaw", 1, 3, 12)], 3.5)
    results, poses = track_clip(
        script, lambda index, frame: hand(frame, centre, axes) if 20 <= index < 90 else frame
    )
    assert not lost(results)
    assert angle_errors(results, poses).max() < 3
    assert max(column(results, name).max() for name in GESTURES) < 0.4


def test_covered_frames_are_never_learned():
    script = Clip([("yaw", 0.3, 2, 20), ("yaw", 2, 6, -25), ("pitch", 2.5, 5, 12)], 6)
    with Calibration() as calibration:
        for index, shot in enumerate(script):
            frame = hand(shot.frame, (320, 295), (110, 42)) if index >= 60 else shot.frame
            frame[:, :, 0] = 255 if index >= 60 else 0  # marks the frame, and hardly changes its grey
            calibration.update(frame, shot.time)
        keyframes = calibration.finish(strict=False).keyframes
    assert len(keyframes) > 2
    assert not any(keyframe.image[..., 0].any() for keyframe in keyframes)


@pytest.mark.parametrize(
    "gone",
    [
        hand(clip.render(), (320, 240), (85, 120)),
        EMPTY,
        np.zeros_like(EMPTY),
        np.random.default_rng(0).integers(0, 255, EMPTY.shape, np.uint8),
    ],
    ids=["hand", "empty", "black", "cut"],
)
@pytest.mark.parametrize("count", [2, 47])
def test_lost_on_that_very_frame_and_back_within_five(gone, count):
    back = Pose(15, 5, 0, 6, -1, 60)
    results = track(noisy(count=15) + [gone] * count + noisy(back, count=8))
    assert lost(results[: 15 + count]) == list(range(15, 15 + count))
    assert not lost(results[15 + count + 5 :])
    assert set(list(results[15].as_dict().values())[4:]) == {None}
    assert results[-1].pose.yaw - results[0].pose.yaw == pytest.approx(15, abs=2)
    assert not any(result.notice for result in results)


def test_an_empty_room_is_seldom_searched():
    results = track([EMPTY] * 120 + noisy(count=5))
    assert sum(result.taught for result in results[:120]) <= 5
    assert results[-1].pose is not None


def test_a_cut_to_another_person_is_learned_afresh_and_said():
    other = noisy(Pose(10, 0, 0, 2, -2, 52), count=12, person=1, background=255 - EMPTY)
    results = track(noisy(count=15) + other)
    assert not lost(results)
    assert results[-1].pose.yaw == pytest.approx(10, abs=5)
    assert [result.frame for result in results if result.notice] == [15]


@pytest.mark.parametrize("hidden", [15, 150])
def test_it_stays_on_its_person(hidden):
    user, bigger = Pose(0, 0, 0, -15, -2, 62), Pose(0, 0, 0, 11, -2, 42)
    alone = noisy(user, count=3)
    both = [clip.render(bigger, person=1, background=frame) for frame in alone]
    covered = [hand(frame, (185, 240), (75, 105)) for frame in both]
    results = track(alone * 20 + both * 10 + covered * (hidden // 3) + both * 4)
    assert np.nanmax(column(results, "x")) < -10
    assert not lost(results[:90] + results[-7:])


def test_a_bystander_is_not_taken_up_when_most_of_the_scene_is_hidden():
    both = clip.render(
        Pose(0, 0, 0, 17, -2, 55), person=1, background=clip.render(Pose(0, 0, 0, -12, -2, 50))
    )
    hidden = both.copy()
    hidden[:, :400] = 255 - cv2.blur(both[:, :400], (99, 99))
    results = track(noisy(Pose(0, 0, 0, -12, -2, 50), count=5) + [both] * 20 + [hidden] * 30 + [both] * 6)
    assert np.nanmax(column(results, "x")) < 0
    assert results[-1].pose is not None


def test_someone_else_is_taken_up_once_the_user_has_left():
    results = track(
        noisy(Pose(0, 0, 0, -15, -2, 62), count=10)
        + [EMPTY] * 90
        + noisy(Pose(0, 0, 0, 8, -2, 50), count=8, person=1)
    )
    assert results[-1].pose.x == pytest.approx(8, abs=2)


def test_glasses_and_glare_cost_little():
    script = Clip([("yaw", 1, 3, 28), ("yaw", 2.8, 4.8, -28)], 4.5)

    def glare(index, frame):
        points = clip.landmarks(*script.truth(index / 30))
        for eye in points[[159, 386]].astype(int) if index > 15 else ():
            cv2.ellipse(frame, eye, (24, 17), 0, 0, 360, (30, 30, 30), 2, cv2.LINE_AA)
            cv2.circle(
                frame, eye + np.array([int(10 * np.sin(index / 5)), -3]), 8, (250, 250, 250), -1, cv2.LINE_AA
            )
        return frame

    results, poses = track_clip(script, glare)
    assert not lost(results)
    assert angle_errors(results, poses).mean() < 1.2


def test_the_light_may_change():
    def dim(index, frame):
        return (frame * np.linspace(0.1, 0.6, 640)[:, None]).astype(np.uint8) if index > 20 else frame

    results, poses = track_clip(Clip([("yaw", 1, 3, 20)], 3), dim)
    assert not lost(results)
    assert angle_errors(results, poses).mean() < 1


def test_a_very_noisy_picture_is_followed_from_the_start():
    script = Clip([("yaw", 0.5, 2.5, 20)], 2.5, size=(320, 240), noise=0)
    grain = np.random.default_rng(0).normal(0, 7, (75, 240, 320, 1))
    results, poses = track_clip(
        script, lambda index, frame: (0.15 * frame + 12 + grain[index]).clip(0, 255).astype(np.uint8)
    )
    assert len(lost(results)) <= 2
    assert angle_errors(results, poses).mean() < 5


def test_the_frame_may_change_size():
    results = track(noisy(count=5) + noisy(count=5, size=(1280, 720)))
    assert not lost(results)
    assert results[-1].pose.z == pytest.approx(results[0].pose.z, rel=0.03)
