"""VTube Studio, against a server on the loopback."""

import os
import threading
import time

import numpy as np
import pytest
from rigs import wait_until
from vtube_studio import VtubeStudio

from tracker import Pose, ProtoposeError, Result
from tracker.avatar import vts_link
from tracker.avatar.recording import WeightsWriter
from tracker.demo import clip
from tracker.outputs.centring import NECK
from tracker.run.destinations import open_destination


@pytest.fixture
def studio(monkeypatch):
    monkeypatch.setattr(vts_link, "_RETRY_SECONDS", 0.02)
    with VtubeStudio() as server:
        yield server
    wait_until(lambda: "VTube Studio" not in [thread.name for thread in threading.enumerate()])


class Streamer:
    def __init__(self, studio, options=""):
        self.sender = open_destination(f"vts://127.0.0.1:{studio.port}?settle=no&{options}")
        self.studio, self.frames, self.told = studio, 0, []

    def __enter__(self):
        for _ in range(40):
            self.play()
        return self

    def __exit__(self, *exception):
        self.sender.close()

    def play(self, yaw=0, pitch=0, roll=0, x=0, y=0, z=0, lost=False, **channels):
        eyes = np.add((x, y, 60 + z), NECK) - Pose(yaw, pitch, roll, 0, 0, 0).rotation @ NECK
        self.frames += 1
        self.sender.write(
            Result(
                self.frames, self.frames / 30, 1, None if lost else Pose(yaw, pitch, roll, *eyes), channels
            )
        )
        self.told += filter(None, [self.sender.news()])

    def until(self, condition, **motion):
        wait_until(lambda: self.play(**motion) or condition())

    def sends(self, **motion):
        self.play(**motion)
        count = len(self.studio.injected)
        self.until(lambda: len(self.studio.injected) > count + 2, **motion)
        return self.studio.values

    def hears(self, words):
        self.until(lambda: self.told and words in self.told[-1])


def test_the_table_of_signs_and_resting_values(studio):
    with Streamer(studio) as user:
        rest = user.sends()
        halves = {"MouthSmile", "Brows", "BrowLeftY", "BrowRightY", "EyeOpenLeft", "EyeOpenRight"}
        assert rest == {name: 0.5 * (name in halves) for name in rest}
        for motion, changed in [
            ({"yaw": 20}, {"FaceAngleX": 20}),
            ({"pitch": 20}, {"FaceAngleY": 20}),
            ({"roll": 20}, {"FaceAngleZ": -20}),
            ({"x": 5, "y": -3, "z": 4}, {"FacePositionX": -5, "FacePositionY": 3, "FacePositionZ": 4}),
            ({"jawOpen": 0.5}, {"MouthOpen": 0.58}),
            ({"jawOpen": 0.6, "mouthClose": 0.9}, {}),
            ({"mouthSmileLeft": 1, "mouthSmileRight": 1}, {"MouthSmile": 1}),
            ({"eyeBlinkRight": 1}, {"EyeOpenLeft": 0}),
            (
                {"browDownLeft": 1, "browDownRight": 1},
                {"Brows": 0, "BrowLeftY": 0, "BrowRightY": 0, "MouthSmile": 0.2},
            ),
            ({"eyeLookOutLeft": 1, "eyeLookUpRight": 1}, {"EyeRightX": 1, "EyeLeftY": 1}),
        ]:
            assert user.sends(**motion) == pytest.approx(rest | changed, abs=0.03), motion
        assert studio.injected[-1]["faceFound"]
        user.until(lambda: not studio.injected[-1]["faceFound"], lost=True)
    assert studio.errors == []


def test_options_unmirror_scale_and_add_arkits_shapes(studio):
    with Streamer(studio, "mirror=no&head=0.5&arkit") as user:
        values = user.sends(yaw=20, mouthFunnel=0.4)
    assert (values["FaceAngleX"], values["MouthFunnel"]) == pytest.approx((-10, 0.4), abs=0.03)
    assert len(studio.custom) == 50 and studio.errors == [352]  # one is a default, and one another plugin's


def test_permission_is_asked_once_and_kept_privately(studio, config_folder, monkeypatch):
    monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{studio.port}")  # which would fail, were it used
    studio.answered.clear()
    with Streamer(studio) as user:
        user.hears("Choose Allow")
        studio.answered.set()
        user.hears("Sending to VTube Studio")
        studio.stop()
        user.hears("does not answer")
        studio.start()
        user.hears("Sending to VTube Studio")
    with Streamer(studio) as again:
        again.sends()
    (token,) = config_folder.iterdir()
    assert studio.prompts == 1 and token.read_text() == "secret-1"
    assert os.name == "nt" or token.stat().st_mode & 0o077 == 0
    assert len(user.told) == 4 and "secret" not in str(user.told)


def test_revoking_stops_it_and_the_next_run_asks_again(studio):
    with Streamer(studio) as user, pytest.raises(ProtoposeError, match="refused Protopose permission"):
        user.sends()
        studio.tokens.clear()
        user.until(lambda: False)
    with Streamer(studio) as user:
        user.sends()
    assert studio.prompts == 2


@pytest.mark.parametrize("failure", [(1, "The API is off."), (51, "A request is open."), (454, "In use.")])
def test_an_error_is_told_once_and_outlasted(studio, failure):
    with Streamer(studio) as user:
        user.sends()
        studio.failure = failure
        user.until(lambda: len(studio.errors) > 3)
        studio.failure = None
        user.sends()
    assert sum(failure[1] in message for message in user.told) == 1


def test_a_stalled_server_holds_up_no_frame_and_then_gets_only_the_newest(studio):
    with Streamer(studio) as user:
        user.sends()
        studio.responsive.clear()
        count = len(studio.injected)
        for _ in range(300):
            user.play(yaw=5)
        user.play(yaw=20)
        studio.responsive.set()
        wait_until(lambda: studio.values["FaceAngleX"] > 19)
        assert len(studio.injected) <= count + 3
        count, started = len(studio.injected), time.monotonic()
        wait_until(lambda: len(studio.injected) > count or time.monotonic() > started + 10)
        assert len(studio.injected) > count  # With no new frame, the last is repeated before it lapses.


def test_the_command_sends_and_explains_a_refusal(protopose, studio, tmp_path):
    with WeightsWriter(path := tmp_path / "talk.ppw") as writer:
        for result in clip.Clip([("jawOpen", 0.5, 1.5, 1)], 2).results():
            writer.write(result)
    command = "avatar", path, "--no-window", "--realtime", "--send", f"vts://127.0.0.1:{studio.port}"
    studio.allows = False
    code, _, error = protopose(*command)
    assert code == 1 and "refused Protopose permission" in error and studio.prompts == 1
    studio.allows = True
    code, _, error = protopose(*command)
    assert code == 0 and "Sending to VTube Studio." in error
    assert (
        max(x["value"] for data in studio.injected for x in data["parameterValues"] if x["id"] == "MouthOpen")
        > 0.8
    )
