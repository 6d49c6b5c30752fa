"""The files that release 0.1.0 wrote open whole. Expected values are what that release read from them."""

import csv
import json
import shutil
import tomllib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from rigs import write_video

from tracker import Profile, open_source
from tracker.avatar.recording import WeightsRecording
from tracker.avatar.settings import AvatarSettings
from tracker.demo.clip import DEMO
from tracker.mouse.settings import MouseSettings
from tracker.objects.drawings import read_drawing
from tracker.objects.model import ObjectModel
from tracker.objects.tables import read_landmarks
from tracker.settings import CameraSettings, HotkeySettings, Settings, TrackingSettings

STORED = Path(__file__).parent / "stored" / "0.1.0"
CARTOONS = Path(str(files("protopose_models") / "cartoon"))


def frames_of(path):
    with open_source(str(path)) as source:
        return [frame.image for frame in source]


def test_the_profile_keeps_its_mesh_keyframes_and_portrait():
    profile = Profile.load(STORED / "profile.npz")
    nose_eye_chin_eye = [[0.09, 3.55, -5.03], [-4.52, -0.03, -0.37], [0, 10.71, -1.32], [4.47, -0.07, -0.89]]
    assert profile.mesh[[1, 33, 152, 263]] == pytest.approx(
        np.array(nose_eye_chin_eye), abs=0.3
    )  # it is learned anew
    assert np.abs(profile.mesh[:468]).mean() == pytest.approx(2.8703, abs=0.05)
    assert len(profile.keyframes) == 40
    with np.load(STORED / "profile.npz") as stored:
        assert np.array_equal(profile.portrait, stored["portrait"])
        for index, keyframe in enumerate(profile.keyframes):
            assert np.array_equal(keyframe.image, stored[f"image_{index}"])


def test_the_profile_tracks_its_person_and_is_not_rewritten(protopose, tmp_path):
    clip, profile = replace(DEMO, seconds=3, size=(320, 240)), shutil.copy(STORED / "profile.npz", tmp_path)
    video = write_video(tmp_path / "demo.mp4", (shot.frame for shot in clip))
    outcome = protopose("track", video, "--profile", profile, "--fov", clip.fov, "--out", "-")
    rows = list(csv.DictReader(outcome.out.splitlines()))
    assert [row["state"] for row in rows] == ["tracking"] * 90
    errors = np.array([float(row["yaw"]) - clip.truth(float(row["time"]))[0].yaw for row in rows])
    assert np.abs(errors - np.median(errors)).mean() < 1.5
    assert Path(profile).read_bytes() == (STORED / "profile.npz").read_bytes()


def test_the_weights_keep_every_frame_and_value():
    recording = WeightsRecording(STORED / "weights.ppw")
    results = list(recording)
    assert (len(results), results[-1].time, recording.size, recording.problem) == (
        300,
        9.967,
        (320, 240),
        None,
    )
    assert results[30].pose == pytest.approx((26.3, -2.26, -0.48, -3.9, -2.06, 56.0))
    assert results[30].channels["eyeLookInLeft"] == pytest.approx(0.2)
    poses = np.abs([result.pose for result in results]).sum(axis=0)
    assert poses == pytest.approx([1342.64, 896.16, 297.96, 360.5, 588.38, 16407.7])
    assert np.abs([result.weights for result in results]).sum() == pytest.approx(102.9)
    assert sum(sum(result.channels.values()) for result in results) == pytest.approx(191.7)


def test_the_weights_play_on_the_profile_s_face(protopose, tmp_path):
    outcome = protopose(
        *("avatar", STORED / "weights.ppw", "--profile", STORED / "profile.npz"),
        *("--video", tmp_path / "me.mp4", "--background", "black", "--send", "jsonl"),
    )
    rows, frames = list(map(json.loads, outcome.out.splitlines())), frames_of(tmp_path / "me.mp4")
    assert len(rows) == len(frames) == 300 and rows[30]["yaw"] == 26.3
    # A face's skin is where the recorded pose puts its nose.
    blue, _, red = frames[0][115:135, 150:170].mean(axis=(0, 1))
    assert frames[0].shape == (240, 320, 3) and red > blue + 20
    assert np.abs(frames[30].astype(int) - frames[0]).mean() > 3


def test_the_object_model_keeps_every_array():
    model = ObjectModel.load(STORED / "object-model.npz")
    assert (model.shapes.shape, len(model.flows), model.blur, model.drawn) == ((14, 91, 2), 60, 1.5, True)
    with np.load(STORED / "object-model.npz") as stored:
        for name in set(stored) - {"protopose", "version"}:
            np.testing.assert_array_equal(getattr(model, name), stored[name])


def test_the_object_model_finds_a_drawing_s_points_and_labels(protopose, tmp_path):
    drawing, out = CARTOONS / "happy.svg", tmp_path / "happy.pts"
    report = json.loads(protopose("model", "match", STORED / "object-model.npz", drawing, "--out", out).out)
    assert len(report["labels"]) == 9 and report["labels"]["smile"] == pytest.approx(1, abs=0.2)
    assert np.linalg.norm(read_landmarks(out) - read_drawing(drawing).points, axis=1).mean() < 1


def test_every_setting_keeps_its_value():
    from tracker.run.destination_settings import OpentrackSettings, VmcSettings
    from tracker.ui.panel import WindowSettings

    stored, settings = (
        tomllib.loads((STORED / "settings.toml").read_text()),
        Settings(STORED / "settings.toml"),
    )
    kinds = [CameraSettings, TrackingSettings, HotkeySettings, MouseSettings, AvatarSettings]
    for kind in [*kinds, WindowSettings, OpentrackSettings, VmcSettings]:
        table = stored.pop(kind.table)
        assert {name: getattr(settings.get(kind), name) for name in table} == table
    assert stored == {"version": 1} and settings.problems == []


def test_a_command_reads_the_settings_and_saving_one_keeps_the_rest(protopose, config_folder, tmp_path):
    path = Path(shutil.copy(STORED / "settings.toml", config_folder))
    video = write_video(tmp_path / "wall.mp4", np.zeros((2, 48, 64, 3), np.uint8))
    outcome = protopose("mouse", video, "--dry-run", "-", "--gain", 2, "--save")
    assert outcome.code == 0 and "No hand was found" in outcome.err and "Dwell is on" in outcome.err
    expected = tomllib.loads((STORED / "settings.toml").read_text())
    expected["mouse"]["gain"] = 2.0
    assert Settings(path).get(MouseSettings).gain == 2 and tomllib.loads(path.read_text()) == expected
