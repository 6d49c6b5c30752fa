"""A rendered hand, through the real teacher."""

import csv
from itertools import pairwise

import cv2
import hands
import numpy as np
import pytest
from hands import FIST, LENS, OPEN, PINCH, REST, SIZE, TWO_FINGERS, presses
from rigs import write_video
from scenes import column, lost, track

from tracker import ProtoposeError, Tracker
from tracker.demo import clip

PALM = LENS.focal * 9.5 / REST.z  # pixels
DESK = clip.backdrop(SIZE, "textured")
_GRAIN = np.random.default_rng(0).normal(0, 1, (2 * SIZE[1], SIZE[0], 3)).astype(np.float32)


def noisy(frames, sigma=2):
    for index, frame in enumerate(frames):
        start = index * 37 % SIZE[1]
        yield cv2.add(frame, sigma * _GRAIN[start : start + SIZE[1]], dtype=cv2.CV_8U)


def follow(frames, sigma=2, **options):
    return track(noisy(frames, sigma), target="hand", **options)


def heels(results):
    return np.array([LENS.project(each.pose.position) if each.pose else (np.nan,) * 2 for each in results])


def gesture(shape, hold=8):
    """Open for 8 frames, 5 to close, held, and 5 to open again."""
    closing = [hands.render(shape=OPEN + share * (shape - OPEN)) for share in np.linspace(0, 1, 6)]
    return closing[:1] * 8 + closing[1:] + closing[-1:] * hold + closing[-2::-1]


@pytest.fixture(scope="module")
def still():
    return hands.render()


@pytest.mark.parametrize("right", [True, False])
def test_an_open_hand_is_placed(right):
    pose = REST._replace(x=6, roll=20)
    result = follow([hands.render(pose, right=right)] * 10)[-1]
    assert result.target == "hand" and result.confidence > 0.9
    assert result.channels == pytest.approx({"pinch": 0, "grab": 0, "twoFingers": 0}, abs=0.1)
    assert np.linalg.norm(result.landmarks - hands.landmarks(pose, right=right), axis=1).mean() < 0.1 * PALM
    assert np.linalg.norm(heels([result])[0] - LENS.project(pose.position)) < 0.1 * PALM
    assert result.pose.z == pytest.approx(pose.z, rel=0.15)
    assert result.pose.roll == pytest.approx(20, abs=6)
    assert result.pose.rotation[2, 2] > 0.8  # the palm faces the camera


@pytest.mark.parametrize("right", [True, False])
def test_yaw_and_pitch_are_right_or_absent(right):
    given = []
    for yaw, pitch in ((0, 0), (20, 0), (-20, 0), (40, 0), (-40, 0), (0, 25), (0, -25), (0, 45), (30, -30)):
        row = follow([hands.render(REST._replace(yaw=yaw, pitch=pitch), right=right)] * 8)[-1].as_dict()
        given += [
            (row[name], true) for name, true in (("yaw", yaw), ("pitch", pitch)) if row[name] is not None
        ]
        assert row["z"] == pytest.approx(REST.z, rel=0.08)
    assert all(abs(found - true) < 10 and found * true > 0 for found, true in given)
    assert len(given) >= 5  # of the nine that have a sign


def test_a_turning_hand_has_most_of_its_angles_and_none_that_is_wrong():
    tilts = 38 * np.exp(1j * np.linspace(0, 2 * np.pi, 120))  # 60 degrees a second
    results = follow([hands.render(REST._replace(yaw=tilt.real, pitch=tilt.imag)) for tilt in tilts])
    found = np.array([[each.as_dict()[name] for name in ("yaw", "pitch")] for each in results], float)
    given, truth = np.isfinite(found), np.column_stack([tilts.real, tilts.imag])
    assert given.mean() > 0.5 and np.abs(found - truth)[given].max() < 10 and (found * truth)[given].min() > 0


@pytest.mark.parametrize(("yaw", "shape"), [(180, OPEN), (0, FIST), (0, PINCH)])
def test_the_tilt_of_a_hand_that_is_closed_or_seen_from_behind_is_not_given(yaw, shape):
    row = follow([hands.render(REST._replace(yaw=yaw), shape)] * 8)[-1].as_dict()
    assert row["state"] == "tracking" and row["roll"] is not None and row["yaw"] is row["pitch"] is None


@pytest.mark.parametrize("shape", [FIST, PINCH])
def test_closing_the_hand_leaves_its_distance_and_moving_it_closed_does_not(shape):
    closed = gesture(shape, hold=30)[:-5]
    z = column(follow(closed + [hands.render(REST._replace(z=55 - n / 2), shape) for n in range(25)]), "z")
    assert np.abs(z[7 : len(closed)] / z[7] - 1).max() < 0.05
    assert z[-1] / z[7] == pytest.approx(43 / 55, abs=0.06)


def test_only_the_teacher_changes_a_gesture_so_the_fit_never_clicks_at_any_threshold():
    slowly = [hands.render(shape=OPEN + share * (PINCH - OPEN)) for share in np.linspace(0, 1, 30)]
    results = follow(slowly + slowly[::-1], smoothing=0)
    assert len(presses(results)) == 1 and sum(not each.taught for each in results) > 15
    assert all(now.taught or now.channels == before.channels for before, now in pairwise(results))


@pytest.mark.parametrize("order", [(2, 1, 0), (0, 2, 1)])
def test_a_blue_or_green_glove_is_followed_and_pinches(order):
    results = follow(np.ascontiguousarray(frame[..., order]) for frame in gesture(PINCH))
    assert presses(results) == pytest.approx([12], abs=1)
    assert max(each.confidence for each in results[:3]) < 0.3  # one look may be of a mask or a sleeve
    assert min(each.confidence for each in results[9:]) > 0.6


def test_a_sweep_is_followed_by_the_fit_and_ends_where_it_began():
    phases = 2 * np.pi * np.clip(np.arange(-5, 70) / 60, 0, 1)
    poses = [REST._replace(x=10 * np.sin(t), y=8 + 3 * np.sin(2 * t), roll=15 * np.sin(t)) for t in phases]
    results = follow(map(hands.render, poses))
    errors = heels(results) - [LENS.project(pose.position) for pose in poses]
    assert np.linalg.norm(errors - errors[4], axis=1).max() < 0.12 * PALM
    assert np.linalg.norm(np.diff(errors, axis=0), axis=1).max() < 0.05 * PALM
    assert np.std(column(results, "roll") - [pose.roll for pose in poses]) < 2.5
    assert np.mean([each.taught for each in results]) < 0.4
    assert not presses(results)


def test_a_still_hand_is_still_without_smoothing_and_seldom_taught(still):
    results = follow([still] * 90, sigma=3, smoothing=0)[5:]
    assert np.ptp(heels(results), axis=0).max() < 0.005 * PALM
    assert np.mean([each.taught for each in results]) < 0.1


def test_a_creeping_hand_is_not_held_back():
    results = follow(hands.render(REST._replace(x=0.01 * index)) for index in range(50))
    assert np.diff(heels(results)[[10, -1], 0])[0] == pytest.approx(0.39 * LENS.focal / REST.z, rel=0.1)
    assert np.abs(np.diff(heels(results), axis=0)).max() < 0.005 * PALM


def test_each_pinch_presses_once_on_time_and_leaves_the_heel_alone():
    once = gesture(PINCH)
    results = follow(once * 4 + once[:3], smoothing=0)
    assert presses(results) == pytest.approx([12 + len(once) * each for each in range(4)], abs=1)
    assert min(each.confidence for each in results[1:]) > 0.6
    assert np.ptp(heels(results)[3:], axis=0).max() < 0.03 * PALM
    assert results[-1].channels["pinch"] < 0.1


@pytest.mark.parametrize(("shape", "channel"), [(FIST, "grab"), (TWO_FINGERS, "twoFingers")])
def test_other_gestures_raise_their_own_channel_and_never_press(shape, channel):
    results = follow(gesture(shape))
    held = dict(results[19].channels)
    assert held.pop(channel) > 0.7 and max(held.values()) < 0.2
    assert not presses(results)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("right", [True, False])
def test_a_second_hand_never_takes_over(right, mirrored):
    """It is nearer and pinches. The first leaves for a second, and comes back somewhere else."""
    side = -1 if right else 1
    own, back, other = (
        REST._replace(x=12 * side),
        REST._replace(x=16 * side, y=12),
        REST._replace(x=-10 * side, z=45),
    )
    rival = hands.render(other, PINCH, right=not right)
    frames = [hands.render(own, right=right)] * 20 + [hands.render(own, right=right, background=rival)] * 10
    frames += [rival] * 30 + [hands.render(back, right=right, background=rival)] * 10
    results = follow(np.ascontiguousarray(frame[:, :: -1 if mirrored else 1]) for frame in frames)
    x = column(results, "x") * (-1 if mirrored else 1) * side
    assert (x[:30] > 8).all() and np.isnan(x[30:60]).all() and (x[65:] > 12).all()
    assert not presses(results)


def test_a_hand_that_passes_in_front_does_not_carry_the_pointer_off(still):
    passing = [
        hands.render(REST._replace(x=x, z=45), right=False, background=still) for x in range(28, -29, -1)
    ]
    results = follow([still] * 20 + passing + [still] * 8)
    trusted = [each for each in results if each.confidence >= 0.3]
    assert np.linalg.norm(heels(trusted) - heels(results)[10], axis=1).max() < 0.4 * PALM
    assert results[-1].confidence > 0.9
    assert not presses(trusted)


def test_the_other_hand_takes_over_when_it_alone_is_held_up(still):
    results = follow([still] * 20 + [hands.render(REST._replace(x=18), right=False)] * 100)
    assert set(range(20, 80)) <= set(lost(results))
    assert results[-1].pose.x > 15
    assert [each.notice for each in results if each.notice] == ["Now following the other hand."]


def test_a_pinch_in_the_dark_is_no_click(still):
    dark = [(frame * 0.1).astype(np.uint8) for frame in gesture(PINCH)[::2]]
    results = follow([still] * 10 + dark * 3 + [still] * 6, sigma=4, fps=15)
    assert max(each.confidence for each in results[10:-6]) < 0.3
    assert results[-1].confidence > 0.9


def test_an_empty_desk_is_lost_and_seldom_searched(still):
    results = follow([still] * 5 + [DESK] * 120)
    assert lost(results) == list(range(5, 125))
    assert results[-1].channels == {"pinch": None, "grab": None, "twoFingers": None}
    assert sum(each.taught for each in results[15:]) <= 4


def test_a_pinch_outside_the_picture_is_not_trusted():
    results = follow(hands.render(REST._replace(y=y)) for y in np.linspace(0, -11, 25))
    assert results[2].confidence > 0.6 and results[-1].confidence < 0.6


def test_frames_may_be_grey_tiny_repeated_in_time_or_change_size(still):
    grey = cv2.cvtColor(still, cv2.COLOR_BGR2GRAY)
    with Tracker(target="hand") as tracker:
        poses = [
            tracker.update(frame, 0.0).pose
            for frame in (still, grey, still[:1, :1], cv2.resize(still, None, fx=3, fy=3))
        ]
    assert poses[2] is None
    assert poses[1].position == pytest.approx(poses[3].position, abs=4)


def test_a_face_profile_is_refused():
    with pytest.raises(ProtoposeError, match="profile is of a face"):
        Tracker("me.npz", target="hand")


def test_the_command_writes_a_hands_columns(protopose, tmp_path):
    video = write_video(tmp_path / "pinch.mp4", gesture(PINCH))
    out, overlay = tmp_path / "hand.csv", tmp_path / "overlay.mp4"
    assert protopose("track", video, "--target", "hand", "--out", out, "--video", overlay).code == 0
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert list(rows[0])[-3:] == ["pinch", "grab", "twoFingers"]
    assert float(rows[4]["pinch"]) < 0.1 and float(rows[18]["pinch"]) > 0.75
    assert rows[18]["yaw"] == "" != rows[18]["roll"]
    assert overlay.stat().st_size > 1000
