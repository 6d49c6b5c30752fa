"""`protopose avatar`, through the command line."""

import csv
import signal
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket
from rigs import spawn, wait_until, write_image, write_video
from scipy.spatial.transform import Rotation

from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture
from tracker.avatar.recording import WeightsWriter
from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.sources.opening import open_source
from tracker.support.pictures import MADE_BY


def pictures(path):
    with open_source(str(path)) as source:
        return [frame.image for frame in source]


@pytest.fixture
def photo(tmp_path):
    write_image(tmp_path / "grace.JPG", clip.photograph())
    return tmp_path / "grace.JPG"


@pytest.fixture
def true_weights(tmp_path, demo_clip):
    with WeightsWriter(tmp_path / "truth.ppw") as writer:
        for result in demo_clip.results():
            writer.write(result)
    return tmp_path / "truth.ppw"


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "grace.npz"
    with Calibration() as calibration:
        for shot in clip.CALIBRATION:
            calibration.update(shot.frame, shot.time)
        calibration.finish().save(path)
    return path


def test_the_cartoon_mirrors_a_recording_on_a_key_colour(protopose, demo_video, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    out = tmp_path / "out.mp4"
    assert (
        protopose("avatar", demo_video, "--video", out, "--size", "480x360", "--background", "green").code
        == 0
    )
    frames = pictures(out)
    assert (len(frames), frames[0].shape) == (120, (360, 480, 3))
    assert frames[0][5, 5].tolist() == pytest.approx([0, 255, 0], abs=6)
    skin = [
        np.argwhere(np.abs(frames[n][:240] - (0xBD, 0xD9, 0xFF)).max(axis=2) < 20)[:, 1].mean()
        for n in (0, 30, 54)
    ]
    assert skin[1] > skin[0] + 5 > skin[2] + 10  # A turn to the user's right is one to the screen's.


@pytest.mark.parametrize(("mirror", "signs"), [("--no-mirror", (1, 1, 1)), ("--mirror", (-1, 1, -1))])
def test_tracking_the_portraits_video_recovers_the_pose_that_drove_it(
    protopose, true_weights, demo_clip, photo, tmp_path, mirror, signs
):
    video, rows = tmp_path / "portrait.mp4", tmp_path / "rows.csv"
    assert (
        protopose(
            "avatar", true_weights, "--avatar", photo, "--video", video, "--size", "854x480", mirror
        ).code
        == 0
    )
    assert protopose("track", video, "--out", rows).code == 0
    with rows.open() as file:
        found = [[float(row[name]) for name in ("yaw", "pitch", "roll")] for row in csv.DictReader(file)]
    portrait, canvas = Portrait(clip.puppet()), np.zeros((480, 854, 3), np.uint8)
    shown = [portrait.framing(canvas, Posture(result.pose, {}))[1][:3] for result in demo_clip.results()]
    errors = np.multiply(found, signs) - shown
    assert np.abs(errors).mean(axis=0).max() < 2


def test_weights_play_back_through_the_profile_as_the_face_that_was_recorded(protopose, profile, tmp_path):
    script = clip.Clip([("yaw", 0.2, 1.2, 20), ("jawOpen", 1, 1.8, 0.8), ("x", 0.5, 2, 4)], 2)
    video = write_video(tmp_path / "talk.mp4", (shot.frame for shot in script))
    weights, out = tmp_path / "talk.ppw", tmp_path / "again.mp4"
    assert protopose("avatar", video, "--profile", profile, "--record", weights).code == 0
    assert weights.stat().st_size < 100 * len(script)
    assert "Played 60 frames" in protopose("avatar", weights, "--profile", profile, "--video", out).err
    again = pictures(out)
    for index in (0, 21, 42):
        shot = script[index]
        hull = cv2.convexHull(clip.landmarks(shot.pose, shot.channels).astype(np.int32))
        face = cv2.fillConvexPoly(np.zeros((480, 640), np.uint8), hull, 1) > 0
        assert np.abs(again[index][face].astype(int) - shot.frame[face]).mean() < 13


def test_a_profile_is_an_avatar_and_its_mirror_image_is_exact(
    protopose, profile, true_weights, demo_video, tmp_path
):
    shown = []
    for mirror in ("--mirror", "--no-mirror"):
        out = tmp_path / "out.mp4"
        assert (
            protopose(
                "avatar", demo_video, "--avatar", profile, "--video", out, "--size", "320x240", mirror
            ).code
            == 0
        )
        shown.append(pictures(out)[30].astype(int))
    assert np.abs(shown[0][:, ::-1] - shown[1]).mean() < 2 < np.abs(shown[0] - shown[1]).mean()
    # This recording has channels but no shape weights.
    assert protopose("avatar", true_weights, "--avatar", profile, "--video", out).code == 0


@pytest.mark.parametrize("crop", [np.s_[150:300, 150:370], np.s_[::5, ::5]])
def test_a_tight_or_tiny_photograph_still_makes_a_portrait(protopose, true_weights, tmp_path, crop):
    photo, out = tmp_path / "crop.png", tmp_path / "out.mp4"
    write_image(photo, clip.photograph()[crop])
    assert protopose("avatar", true_weights, "--avatar", photo, "--video", out, "--size", "160x90").code == 0
    blue, _, red = pictures(out)[0][52, 80].tolist()
    assert red > blue + 30


def test_vmc_carries_a_tracked_turn(protopose, receiver, tmp_path):
    video = write_video(tmp_path / "turn.mp4", (shot.frame for shot in clip.Clip([("yaw", 1, 3, 20)], 2)))
    assert protopose("avatar", video, "--no-window", "--send", f"vmc://127.0.0.1:{receiver.port}").code == 0
    messages = [timed.message.params for timed in OscPacket(receiver.datagrams()[59]).messages]
    neck, head = (Rotation.from_quat(x[4:]) for x in messages if x[:1] in (["Neck"], ["Head"]))
    assert (neck * head).as_rotvec(degrees=True) == pytest.approx((0, 20, 0), abs=3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--avatar", "wall.png"), "No face was found in wall.png"),
        (("--avatar", "turned.png"), "degrees away"),
        (("--avatar", "broken.svg"), "not a usable cartoon"),
        (("--avatar", "broken.jpg"), "not an image"),
        (("--avatar", "broken.npz"), "not a cartoon"),
        (("--avatar", "missing.svg"), "No such file"),
        (("--size", "big"), "such as 1280x720"),
        (("--background", "grene"), "not a colour"),
        (("--record", "truth.ppw"), "it is an input"),
        (("--record", "rows.csv"), "must end in .ppw"),
        (("--virtual-camera",), "pip install pyvirtualcam"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(protopose, true_weights, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder := true_weights.parent)
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    write_image("wall.png", clip.backdrop())
    if "turned.png" in arguments:
        write_image("turned.png", clip.render(clip.REST._replace(yaw=40)))
    for name in ("broken.svg", "broken.jpg", "broken.npz", "out.mp4"):
        (folder / name).write_text(f"older, {MADE_BY}")
    code, _, error = protopose("avatar", true_weights, "--video", "out.mp4", *arguments)
    assert (code, error.count("\n")) == (1, 1)
    assert cause in error
    assert (folder / "out.mp4").read_text() == f"older, {MADE_BY}"


def test_the_virtual_camera_is_sent_bgr_and_is_closed(protopose, tmp_path, monkeypatch):
    with WeightsWriter(tmp_path / "short.ppw") as writer:
        for result in clip.Clip([], 0.2).results():
            writer.write(result)
    calls = []

    def camera(*arguments, fmt):
        calls.append((*arguments, fmt))
        return SimpleNamespace(
            device="mock",
            send=lambda image: calls.append(image[0, 0].tolist()),
            close=lambda: calls.append("closed"),
        )

    monkeypatch.setitem(
        sys.modules, "pyvirtualcam", SimpleNamespace(Camera=camera, PixelFormat=SimpleNamespace(BGR="BGR"))
    )
    assert protopose("avatar", tmp_path / "short.ppw", "--virtual-camera", "--background", "blue").code == 0
    assert calls == [(1280, 720, 30, "BGR"), *[[255, 0, 0]] * 6, "closed"]


def test_the_window_shows_the_key_colour_and_q_quits(xdotool, tmp_path):
    from Xlib import X
    from Xlib.display import Display

    with WeightsWriter(tmp_path / "long.ppw") as writer:
        for result in clip.Clip([], 120).results():
            writer.write(result)
    with spawn("avatar", tmp_path / "long.ppw", "--size", "320x240", "--background", "magenta") as process:
        try:
            number = int(xdotool("search", "--sync", "--onlyvisible", "--name", "Protopose avatar"))
            window = Display().create_resource_object("window", number)
            wait_until(lambda: window.get_image(2, 2, 1, 1, X.ZPixmap, 0xFFFFFF).data[:3] == b"\xff\0\xff")
            xdotool("windowfocus", "--sync", number, "key", "q")
            assert process.wait(20) == 0
        finally:
            process.send_signal(signal.SIGKILL)
