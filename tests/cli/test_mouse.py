"""`protopose mouse` from pictures to events, in the situations where other trackers go wrong."""

import csv
import io
import signal
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from pointing import Bystander
from rigs import MjpegServer, spawn, wait_until, write_video

from tracker import Tracker
from tracker.calibration.guide import Guide, load_routine
from tracker.demo import clip
from tracker.tracking.result import Result

OPEN = {"jawOpen": 0.9}


@pytest.fixture
def dry_run(protopose, tmp_path):
    """Frames and options to the events."""

    def run(frames, *options, **video):
        path = write_video(tmp_path / "clip.mp4", frames, **video)
        code, out, err = protopose("mouse", path, "--dry-run", "-", *options)
        assert code == 0, err
        return list(csv.DictReader(io.StringIO(out)))

    return run


def script(moves, seconds):
    return (shot.frame for shot in clip.Clip(moves, seconds))


def presses(events):
    return [(event["what"], event["cause"]) for event in events if event["event"] == "press"]


def places(events):
    return np.array([complex(int(event["x"]), int(event["y"])) for event in events])


def test_the_head_points_and_the_mouth_clicks(dry_run):
    events = dry_run(script([("yaw", 1, 3, 12), ("pitch", 3, 5, 8), ("jawOpen", 5, 6.2, 0.9)], 6.5))
    at = places(events)
    assert at.real.max() == pytest.approx(960 + 12 * 48, abs=110)
    assert at.imag.min() == pytest.approx(540 - 8 * 45, abs=90)
    assert [event["event"] for event in events if event["what"]] == ["press", "release"]
    assert presses(events) == [("left button", "mouth")]


def test_the_set_up_keeps_the_pointer_and_the_buttons_to_itself(dry_run):
    assert not dry_run(script([("yaw", 1, 3, 12), ("jawOpen", 3, 4.2, 0.9)], 4.5), "--set-up")


def test_brows_and_a_sideways_mouth_do_not_push_the_pointer_off_its_target(dry_run):
    # At 1.2 the demo's brows rise as far as the channels' signatures do at 1.
    amounts = {"browInnerUp browOuterUp": 1.2, "mouthLeft": 1}
    moves = [(name, 1 + 1.5 * n, 2.3 + 1.5 * n, by) for n in range(10) for name, by in amounts.items()]
    events = dry_run(script(moves, 16), "--bind", "brows=left-click")
    assert presses(events) == [("left button", "brows")] * 10
    assert np.abs(places(events) - (960 + 540j)).max() <= 8


def test_talking_and_smiling_neither_move_the_pointer_nor_click(dry_run):
    talk = [("jawOpen", 1 + 0.3 * n, 1.3 + 0.3 * n, 0.3 + 0.15 * (n % 3)) for n in range(12)]
    events = dry_run(script([*talk, ("mouthSmile", 4, 6, 1)], 6.5), "--dwell", 1)
    assert not presses(events) and np.abs(places(events) - (960 + 540j)).max() <= 8


def test_a_dark_noisy_slow_camera_and_then_an_empty_desk_click_nothing(dry_run):
    random = np.random.default_rng(0)
    bright = list(script([], 1.5))[::2]
    scenes = [*list(script([("yaw", 0, 4, 4)], 4))[::2], *[clip.backdrop((640, 480), "textured")] * 45]
    dark = [
        (0.1 * scene + random.normal(0, 4, scene.shape)).clip(0, 255).astype(np.uint8) for scene in scenes
    ]
    frames = bright + dark
    events = dry_run(frames, "--bind", "wink=left", times=np.arange(len(frames)) / 15)
    assert events and not presses(events)
    assert not [event for event in events if float(event["time"]) > 5.8]


def test_blinks_with_the_head_turned_or_an_eye_covered_do_not_click_but_a_wink_does(dry_run):
    def frames():
        for index in range(420):
            seconds = index / 30
            yaw = np.interp(seconds, [1.5, 2.5, 5, 6], [0, 40, 40, 0])
            shut = float(seconds < 11 and index % 30 > 24)
            channels = {"eyeBlinkLeft": float(shut or 12.5 <= seconds < 13), "eyeBlinkRight": shut}
            frame = clip.render(clip.REST._replace(yaw=yaw), channels, noise=1.5, seed=index)
            if 7 <= seconds < 10.5:
                x, y = clip.landmarks(clip.REST, {})[386].astype(int)
                frame[y - 22 : y + 20, x - 24 : x + 40] = (110, 130, 175)
            yield frame

    events = dry_run(frames(), "--bind", "wink=left-click", "--gain", 0.5)
    assert presses(events) == [("left button", "left_wink")]
    assert 12.5 < next(float(event["time"]) for event in events if event["what"]) < 13


def test_a_slow_turn_moves_the_pointer_steadily_and_a_dwell_follows(dry_run):
    yaws = np.interp(np.arange(300) / 30, [1, 7], [0, 1.8])
    poses = (clip.Clip([("yaw", 0, 2, yaw)], 2).truth(1)[0] for yaw in yaws)
    events = dry_run((clip.render(pose, noise=3, seed=n) for n, pose in enumerate(poses)), "--dwell", 1)
    across = places(events).real
    assert across[-1] > 995 and np.abs(np.diff(across)).max() <= 2
    assert presses(events) == [("left button", "dwell")]
    assert next(float(event["time"]) for event in events if event["what"]) > 7


@pytest.fixture(scope="module")
def gaping():
    """Someone who opens their mouth every two seconds."""
    return [clip.render(channels=OPEN if n > 40 else {}, noise=2, seed=n) for n in range(60)]


@pytest.fixture
def dragging(gaping, x_display):
    """The real command, in the middle of a drag of the real pointer, with dwell on."""
    with (
        MjpegServer(gaping) as camera,
        Bystander() as other,
        spawn("mouse", camera.url, "--bind", "mouth=drag", "--dwell", 1) as process,
    ):
        try:
            wait_until(lambda: other.holding or process.poll() is not None, 120)
            assert other.holding, process.stderr.read()
            yield process, camera, other
        finally:
            process.kill()


def test_a_fault_in_the_tracker_releases_the_button_and_the_mouse_comes_back(
    gaping, x_display, protopose, monkeypatch
):
    update = Tracker.update

    def faulty(tracker, frame, seconds):
        if other.holding and len(other.events) == 1:
            raise RuntimeError("a fault")
        if len(other.events) == 3:
            signal.raise_signal(signal.SIGINT)
        assert seconds < 60
        return update(tracker, frame, seconds)

    monkeypatch.setattr(Tracker, "update", faulty)
    with MjpegServer(gaping) as camera, Bystander() as other:
        code, _, err = protopose("mouse", camera.url, "--bind", "mouth=drag")
        assert code == 0 and "a fault" in err and other.events == [("+", 1), ("-", 1)] * 2


@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_during_a_drag_releases_the_button(dragging, number):
    process, _, other = dragging
    process.send_signal(getattr(signal, number))
    assert process.wait(20) == (-9 if number == "SIGKILL" else 0)
    wait_until(lambda: not other.holding, 10)
    assert other.events == [("+", 1), ("-", 1)]


def test_a_camera_that_freezes_dies_and_returns_during_a_drag(dragging):
    process, camera, other = dragging
    live = list(camera._parts)
    camera._parts[:] = [live[0]] * len(live)
    camera.kill()
    camera.start()
    wait_until(lambda: not other.holding, 3)
    for line in process.stderr:
        if "frozen" in line:
            break
    assert other.events == [("+", 1), ("-", 1)]
    camera.kill()
    camera._parts[:] = live
    camera.start()
    wait_until(lambda: other.holding, 30)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a pointer")
def test_without_a_display_it_says_so_before_opening_anything(protopose, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    code, _, err = protopose("mouse", "missing.mp4")
    assert code == 1 and "no display" in err and "--dry-run" in err and err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--target", "foot"], "'face', 'hand'"),
        (["--gain", "nan"], "from 0.5 to 5"),
        (["--dwell", "-1"], "from 0.3 to 5"),
        (["--bind", "mouth"], "GESTURE=ACTION"),
        (["--bind", "pinch=drag"], "no gesture 'pinch'"),
        (["--bind", "mouth=explode"], "'left click'"),
        (["--bind", "mouth=key:hyper"], "not a key"),
        (["--set", "speed=2"], "no setting 'speed'"),
        (["--set", "dwell=maybe"], "true or false"),
    ],
)
def test_a_bad_option_is_one_line_and_loses_nothing(protopose, demo_video, tmp_path, options, words):
    (events := tmp_path / "events.csv").write_text("kept")
    code, _, err = protopose("mouse", demo_video, "--dry-run", events, *options)
    assert code == 1 and words in err and err.count("\n") == 1 and events.read_text() == "kept"


def test_a_dry_run_will_not_overwrite_its_source(protopose, demo_video):
    code, _, err = protopose("mouse", demo_video, "--dry-run", demo_video)
    assert code == 1 and "an input" in err


def test_starting_at_login_keeps_the_settings(protopose, config_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("tracker.mouse.login.login_file", lambda: tmp_path / "start" / "entry")
    assert protopose("mouse", "--at-login", "--dwell", 0.8, "--bind", "Left-Wink=Right Click").code == 0
    assert "--wait" in (tmp_path / "start" / "entry").read_text()
    saved = tomllib.loads((config_folder / "settings.toml").read_text())["mouse"]
    assert saved == {"dwell": True, "dwell_time": 0.8, "left_wink_action": "right click"}
    assert protopose("mouse", "--not-at-login").code == 0
    assert not (tmp_path / "start" / "entry").exists()


def test_calibration_steps_pass_by_themselves_for_someone_who_cannot_make_them():
    guide, still = Guide(), Result(0, 0.0, 1.0, clip.REST, {})
    for frame in range(round(30 * sum(step.most for step in load_routine())) + 30):
        guide.write(replace(still, time=frame / 30))
    assert guide.prompt is None and len(guide.skipped) >= 5
