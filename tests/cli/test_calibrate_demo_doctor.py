import re

import pytest
from rigs import numbered, write_video

from tracker.cli import checks
from tracker.face.profile import Profile
from tracker.sources.opening import open_source
from tracker.support.archive import write_archive


def test_a_recording_makes_a_profile_that_track_can_use(protopose, calibration_video, demo_video, tmp_path):
    outcome = protopose("calibrate", calibration_video, "--profile", tmp_path / "me.npz")
    assert outcome.code == 0 and "Missing:" in outcome.out
    left, right = map(int, re.search(r"Yaw: (\S+) to (\S+)", outcome.out).groups())
    assert (left, right) == pytest.approx((-32, 32), abs=10)
    assert isinstance(Profile.load(tmp_path / "me.npz"), Profile)
    assert "Tracked 120 of 120" in protopose("track", demo_video, "--profile", tmp_path / "me.npz").err


@pytest.mark.parametrize("realtime", [[], ["--realtime"]])
def test_too_little_to_learn_from_leaves_the_old_profile(protopose, tmp_path, realtime):
    write_archive(tmp_path / "me.npz", "profile", 1, {})
    older = (tmp_path / "me.npz").read_bytes()
    room = write_video(tmp_path / "room.mp4", numbered(10))
    outcome = protopose("calibrate", room, "--profile", tmp_path / "me.npz", *realtime)
    assert outcome.code == 1 and (tmp_path / "me.npz").read_bytes() == older
    assert ("Step 1 of 9: Look straight" in outcome.err) == bool(realtime)


def test_the_demo_writes_its_video_and_reports_a_small_error(protopose, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = protopose("demo")
    assert outcome.code == 0 and re.search(r"Speed +[\d.]+ ms", outcome.out)
    assert float(re.search(r"yaw ([\d.]+)", outcome.out)[1]) < 3
    with open_source("protopose-demo.mp4") as video:
        assert sum(1 for _ in video) == 300


def test_the_doctor_passes_what_works_and_says_how_to_mend_the_rest(
    protopose, tmp_path, x_display, config_folder
):
    (config_folder / "settings.toml").write_text("[camera]\nfov = 500")
    dark = write_video(tmp_path / "dark.mp4", numbered(3))
    outcome = protopose("doctor", dark)
    marks = {line.split()[1]: line.split()[0] for line in outcome.out.splitlines()}
    assert outcome.code == 1 and "put a light" in outcome.out and "camera.fov" in outcome.out
    assert marks.pop("Libraries") == "ok" and "LiteRT" in outcome.out
    assert marks.pop("Speed") in ("ok", "FIX") and "ms a frame" in outcome.out
    assert marks == {"Settings": "FIX", "Camera": "FIX", "Display": "ok", "Pointer": "ok", "Hotkeys": "ok"}


def test_without_a_display_the_window_and_the_doctor_say_so(protopose, x_display, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    outcome = protopose()
    assert outcome.code == 1 and "no display" in outcome.err
    assert not checks.check_display().good and not checks.check_pointer().good
