import csv
import io
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import numbered, write_video
from scipy.spatial.transform import Rotation

from tracker.demo import clip
from tracker.outputs.openface import LANDMARKS, openface_gaze, openface_pose
from tracker.tracking.result import Gaze, Pose


def table(text):
    return list(csv.DictReader(io.StringIO(text), skipinitialspace=True))


def points(row, count):
    return np.array([[float(row[f"{axis}_{n}"]) for axis in "xy"] for n in range(count)])


@pytest.fixture(scope="module")
def late_face(demo_clip, tmp_path_factory):
    """An empty room for one frame, and then the face for nine."""
    frames = [np.zeros((480, 640, 3), np.uint8), *(demo_clip[index].frame for index in range(9))]
    return write_video(tmp_path_factory.mktemp("clips") / "late.mp4", frames)


@pytest.mark.parametrize(
    ("motion", "expected"),
    [
        ({}, {}),
        ({"yaw": 20}, {"Ry": 0.349}),  # turn right
        ({"pitch": 20}, {"Rx": -0.349}),  # look up
        ({"roll": 20}, {"Rz": 0.349}),  # tilt to the left shoulder
        ({"x": 10}, {"Tx": 100}),  # slide left
        ({"y": -10}, {"Ty": -100}),  # rise
        ({"z": 10}, {"Tz": 100}),  # lean back
    ],
)
def test_openface_signs_and_units(motion, expected):
    found = openface_pose(Pose(0, 0, 0, 0, 0, 0)._replace(**motion))
    names = "Tx", "Ty", "Tz", "Rx", "Ry", "Rz"
    assert found == pytest.approx([expected.get(name, 0) for name in names], abs=1e-3)


@settings(max_examples=50, derandomize=True)
@given(st.floats(-80, 80), st.floats(-60, 60), st.floats(-179, 179))
def test_openface_angles_are_the_same_rotation_in_its_own_order(yaw, pitch, roll):
    pose = Pose(yaw, pitch, roll, 0, 0, 50)
    assert Rotation.from_euler("XYZ", openface_pose(pose)[3:]).as_matrix() == pytest.approx(pose.rotation)


@settings(max_examples=50, derandomize=True)
@given(st.floats(-80, 80), st.floats(-60, 60))
def test_openface_gaze_angles_are_those_of_the_line_of_gaze(yaw, pitch):
    x, y, z = Pose(yaw, pitch, 0, 0, 0, 50).rotation @ (0, 0, -1)  # out of the face
    assert openface_gaze(Gaze(yaw, pitch)) == pytest.approx((math.atan2(x, -z), math.atan2(y, -z)))


def test_an_openface_script_reads_the_true_motion(protopose, demo_clip, demo_video):
    text = protopose("track", demo_video, "--format", "OpenFace", "--out", "-").out
    assert text.startswith(
        "frame, face_id, timestamp, confidence, success, "
        "pose_Tx, pose_Ty, pose_Tz, pose_Rx, pose_Ry, pose_Rz, gaze_angle_x, gaze_angle_y\n"
        "1, 0, 0.000, "
    )
    found = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)
    truth = np.array([demo_clip.truth(seconds)[0] for seconds in found[:, 2]])
    for column, true in ((8, -truth[:, 1]), (9, truth[:, 0]), (10, truth[:, 2])):
        assert np.polyfit(true, found[:, column], 1)[0] == pytest.approx(math.radians(1), rel=0.25)
    assert found[:, 7] == pytest.approx(10 * truth[:, 5], rel=0.15)


def test_landmarks_lie_on_the_face_in_every_format(protopose, demo_clip, late_face):
    true = clip.landmarks(demo_clip[8].pose, demo_clip[8].channels)
    ours = table(protopose("track", late_face, "--landmarks", "--out", "-").out)
    assert np.median(np.abs(points(ours[-1], 468) - true)) < 2
    assert (ours[0]["state"], ours[0]["x_0"], ours[0]["y_467"]) == ("lost", "", "")

    theirs = table(protopose("track", late_face, "--landmarks", "--format", "openface", "--out", "-").out)
    marks = points(theirs[-1], 68)
    assert marks == pytest.approx(points(ours[-1], 468)[list(LANDMARKS)]) and "x_68" not in theirs[0]
    assert (np.diff(marks[17:27, 0]) > 0).all() and marks[:, 1].argmax() == 8  # the brows, and the chin
    assert [float(cell) for cell in theirs[0].values()] == [1] + [0] * 148

    lines = protopose("track", late_face, "--landmarks", "--send", "jsonl").out.splitlines()
    assert json.loads(lines[0])["landmarks"] is None
    assert np.array(json.loads(lines[-1])["landmarks"]) == pytest.approx(points(ours[-1], 468), abs=0.011)


def test_a_hand_has_its_own_landmarks(protopose, tmp_path):
    room = write_video(tmp_path / "room.mp4", numbered(2))
    row = table(protopose("track", room, "--target", "hand", "--landmarks", "--out", "-").out)[0]
    assert row["pinch"] == row["y_20"] == "" and "x_21" not in row


def test_two_passes_know_from_the_first_frame_what_one_learns_later(protopose, tmp_path):
    smiling = clip.Clip([("mouthSmile", -1, 1, 1), ("yaw", 2, 4, 20)], 5)
    path = write_video(tmp_path / "a.mp4", (shot.frame for shot in smiling))
    errors = []
    for options in ([], ["--two-pass"]):
        rows = table(protopose("track", path, "--out", "-", *options).out)
        assert [int(row["frame"]) for row in rows] == list(range(150))
        truths = [smiling.truth(float(row["time"]))[1].get("mouthSmileLeft", 0) for row in rows]
        errors.append(np.abs(np.array([float(row["mouthSmileLeft"]) for row in rows]) - truths)[:20].mean())
    assert errors[1] < errors[0]


def test_two_passes_over_an_empty_room_give_lost_rows(protopose, tmp_path):
    outcome = protopose("track", write_video(tmp_path / "a.mp4", numbered(5)), "--two-pass", "--out", "-")
    assert outcome.code == 0 and [row["state"] for row in table(outcome.out)] == ["lost"] * 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--two-pass --profile me.npz", "not both"),
        ("--two-pass --target hand", "for faces"),
        ("--format openface", "--out"),
        ("--landmarks", "--out"),
    ],
)
def test_options_that_make_no_sense_together_are_refused(protopose, late_face, arguments, cause):
    outcome = protopose("track", late_face, *arguments.split())
    assert outcome.code == 1 and cause in outcome.err
