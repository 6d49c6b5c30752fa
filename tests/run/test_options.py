"""A setting means the same in a command, the window and a batch."""

import inspect
import pickle
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import cv2_enumerate_cameras
import pytest
from cv2_enumerate_cameras.camera_info import CameraInfo
from rigs import MjpegServer, numbered, wait_until, write_video

from tracker import ProtoposeError
from tracker.run.builder import Run
from tracker.run.destinations import SCHEMES, open_destination
from tracker.run.options import RunOptions
from tracker.settings import Settings
from tracker.sources.live import Reconnecting
from tracker.ui.choices import Choices
from tracker.ui.engine import Engine, Feed, Listener

PROFILE = Path(__file__).parents[1] / "stored" / "0.1.0" / "profile.npz"


@pytest.fixture(autouse=True)
def saved(config_folder, monkeypatch):
    cameras = [
        CameraInfo(n, name, f"/dev/video{n}", None, None, 0) for n, name in enumerate(["Lid", "Brio 4K"])
    ]
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: cameras)
    (config_folder / "settings.toml").write_text(
        "[camera]\nname = 'Brio 4K'\nfov = 78\nrotate = 90\n"
        f"[tracking]\nsmoothing = 4\nprofile = '{PROFILE}'",
        encoding="utf-8",
    )


@pytest.fixture
def built(monkeypatch):
    """Whether there is a profile, and the smoothing, of each Tracker asked for. The run ends there."""
    asked = []

    def tracker(profile, fov, *, smoothing, **_):
        asked.append((profile is not None, smoothing))
        raise ProtoposeError("Built.")

    monkeypatch.setattr("tracker.pipeline.tracker.Tracker", tracker)
    return asked


def in_window(source, built):
    engine = Engine(Listener(*[lambda *_: None] * 4))
    choices = Choices(Feed("other", str(source)), RunOptions())
    engine.configure(choices.feed, choices.options(Settings(), "face"))
    wait_until(lambda: engine.phase == "failed")
    engine.close()
    return built[0]


@pytest.mark.parametrize(
    ("source", "lens"),
    [(own, (78, 90)) for own in ("", "Brio 4K", "brio", "1")]
    + [(other, (None, None)) for other in ("Lid", "0", "take.mp4", "rtsp://127.0.0.1/a")],
)
def test_the_camera_s_settings_follow_that_camera_however_it_is_named(source, lens):
    options = RunOptions(source).with_saved(Settings())
    assert (options.fov, options.rotate) == lens
    given = RunOptions(source, fov=50, rotate=0).with_saved(Settings())
    assert (given.fov, given.rotate) == (50, 0)


def test_a_lens_that_was_neither_given_nor_saved_is_unknown(config_folder):
    (config_folder / "settings.toml").write_text("[camera]\nrotate = 90")
    assert RunOptions().with_saved(Settings()).fov is None


@pytest.mark.parametrize(
    "command", ["track", "mouse --dry-run -", "avatar --no-window --send jsonl", "window"]
)
def test_saved_tracking_reaches_a_stream_and_not_a_recording(protopose, built, tmp_path, command):
    def asked(source):
        built.clear()
        if command == "window":
            return in_window(source, built)
        protopose(*command.split(), source)
        return built[0]

    with MjpegServer(numbered(3)) as camera:
        assert asked(camera.url) == (True, 4)
    assert asked(write_video(tmp_path / "a.mp4", numbered(3))) == (False, 1)


def test_what_is_given_prevails_over_what_is_saved(protopose, built):
    with MjpegServer(numbered(3)) as camera:
        protopose("track", camera.url, "--profile", "None", "--smoothing", 1)
        protopose("track", camera.url, "--target", "hand")
    assert built == [(False, 1), (False, 4)]


def test_a_saved_profile_that_has_gone_is_named_and_tracking_goes_on(config_folder):
    (config_folder / "settings.toml").write_text("[tracking]\nprofile = 'gone.npz'")
    told, camera = [], Reconnecting("camera", None)
    Run(RunOptions().with_saved(Settings()), camera, told.append).tracker().close()
    assert len(told) == 1 and "gone.npz" in told[0] and "without a profile" in told[0]


def test_an_edit_in_the_window_holds_for_a_recording_while_it_plays():
    choices = Choices(Feed("other", "a.mp4"), RunOptions(fov=50, smoothing=2)).with_edits(fov=70)
    options = choices.options(Settings(), "face")
    assert (options.fov, options.smoothing, choices.profile(Settings())) == (70, 2, "")
    assert choices.with_feed(Feed("other", "b.mp4")).options(Settings(), "face").fov is None
    camera = choices.with_feed(Feed("camera", "Brio 4K"))
    assert (camera.options(Settings(), "face").fov, camera.profile(Settings())) == (78, str(PROFILE))


def test_a_recipe_changes_with_each_option_that_changes_a_track_and_with_no_other():
    plain = RunOptions("a.mp4")
    assert pickle.loads(pickle.dumps(plain)) == plain
    assert replace(plain, source="b.mp4", smoothing=1.0, rotate=0, profile="").recipe() == plain.recipe()
    changes = {"fov": 70, "smoothing": 0, "rotate": 90, "fps": 25, "two_pass": True, "landmarks": True}
    changes["faces"] = 2
    assert all(replace(plain, **{name: value}).recipe() != plain.recipe() for name, value in changes.items())


def test_a_destination_with_no_address_is_the_saved_one(protopose, config_folder, demo_video, receiver):
    (config_folder / "settings.toml").write_text(f"[opentrack]\nport = {receiver.port}\nhlod = 2")
    outcome = protopose("track", demo_video, "--send", "opentrack")
    assert abs(receiver.poses()[:, 3]).max() > 15 and "opentrack.hold?" in outcome.err


@pytest.mark.parametrize("name", ["opentrack", "vmc", "vts"])
def test_options_prevail_over_a_saved_destination_and_an_address_stands_alone(
    config_folder, monkeypatch, name
):
    option = "ease" if name == "opentrack" else "head"
    (config_folder / "settings.toml").write_text(f"[{name}]\nport = 9\n{option} = 2")
    sender, asked = resolve_name(SCHEMES[name].sender), []
    signature = inspect.signature(sender)

    def note(_, *address, **options):
        given = signature.bind(*address, **options).arguments
        asked.append((given["port"], given.get(option)))

    note.__signature__ = inspect.signature(sender.__init__)
    monkeypatch.setattr(sender, "__init__", note)
    for text in (name, f"{name}?{option}=3", f"{name}://127.0.0.1:7"):
        open_destination(text, Settings())
    assert asked == [(9, 2), (9, 3), (7, None)]
