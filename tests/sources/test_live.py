import itertools
import threading
import time

import cv2
import cv2_enumerate_cameras
import numpy as np
import pytest
from cv2_enumerate_cameras.camera_info import CameraInfo
from rigs import REFUSED, Listed, MjpegServer, numbered

from tracker import ProtoposeError
from tracker.sources import camera, live
from tracker.sources.live import Paced
from tracker.sources.opening import open_source


class Desk:
    """The cameras that are plugged in, in place of the system's. `mode` is how they behave."""

    def __init__(self, folder):
        self.folder, self.plugged, self.mode = folder, {}, "fine"
        self.opened, self.released, self.asked = [], [], []
        self.late = 0  # frames that fail to come before the first
        self.unblocked = threading.Event()

    def enumerate(self, backend):
        for number in self.plugged:
            (self.folder / f"video{number}").touch()
        return [
            CameraInfo(number, name, str(self.folder / f"video{number}"), None, None, backend)
            for number, name in self.plugged.items()
        ]

    def capture(desk, number, backend):
        assert backend != cv2.CAP_ANY
        desk.opened.append(number)
        counter = itertools.count(1)

        class Capture:
            def isOpened(self):
                return True

            def set(self, key, value):
                desk.asked.append(key)

            def grab(self):
                time.sleep(0.01)
                if desk.mode == "hung":
                    desk.unblocked.wait(20)
                return desk.mode != "busy" and number in desk.plugged

            def retrieve(self):
                """DirectShow grabs from a camera that another program holds, and then fills no picture."""
                desk.late -= 1
                if desk.mode == "held" or desk.late >= 0:
                    return False, np.zeros((48, 64, 3), np.uint8)
                return True, np.full(
                    (48, 64, 3), 0 if desk.mode == "frozen" else next(counter) % 250, np.uint8
                )

            def release(self):
                desk.released.append(number)

        return Capture()


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", desk.enumerate)
    monkeypatch.setattr(cv2, "VideoCapture", desk.capture)
    monkeypatch.setattr(camera, "_BACKEND", cv2.CAP_V4L2)
    monkeypatch.setattr(camera, "_taken", set())
    monkeypatch.setattr(live, "REOPEN_SECONDS", 0.6)
    desk.plugged = {0: "Built-in", 4: "Brio"}
    yield desk
    desk.unblocked.set()


@pytest.fixture
def directshow(desk, monkeypatch):
    monkeypatch.setattr(camera, "_BACKEND", cv2.CAP_DSHOW)
    return desk


def until(frames, condition):
    """The frames up to the first that meets the condition."""
    seen = []
    for frame in frames:
        seen.append(frame)
        if condition(frame):
            return seen
        assert frame.time - seen[0].time < 15
    raise AssertionError("the source ended")


def picture(frame):
    return frame.image is not None


def tick(frame):
    return frame.image is None


@pytest.mark.parametrize("typed", ["4", "Brio", "brio", "bri"])
def test_a_camera_is_found_by_name_or_number_across_gaps(desk, typed):
    with open_source(typed, rotate=270) as source:
        assert source.name == "Brio" and source.live
        assert until(source, picture)[-1].image.shape == (64, 48, 3)
    assert desk.opened == desk.released == [4]
    assert cv2.CAP_PROP_EXPOSURE not in desk.asked and cv2.CAP_PROP_AUTO_EXPOSURE not in desk.asked


def test_twin_cameras_get_names_of_their_own(desk):
    desk.plugged = {2: "Twin", 0: "Twin"}
    assert camera.find_camera("Twin").number == 0 and camera.find_camera("Twin #2").number == 2


def test_missing_busy_and_forbidden_cameras_are_told_apart(desk, monkeypatch):
    with pytest.raises(ProtoposeError, match=r"not a connected camera.* Built-in, Brio"):
        open_source("1")
    desk.mode = "busy"
    with pytest.raises(ProtoposeError, match="Brio is busy"):
        open_source("Brio")
    monkeypatch.setattr(camera.os, "access", lambda *_: False)
    with pytest.raises(ProtoposeError, match="forbidden"):
        open_source("Brio")
    desk.plugged = {}
    with pytest.raises(ProtoposeError, match="No camera was found"):
        open_source("")


def test_the_chosen_camera_is_remembered_by_name(desk, protopose):
    assert protopose("cameras").out == "*  0  Built-in\n   4  Brio\n"
    protopose("cameras", "--use", "4")
    desk.plugged = {0: "Brio", 2: "Built-in"}
    assert protopose("cameras").out == "*  0  Brio\n   2  Built-in\n"
    desk.plugged = {2: "Built-in"}
    assert "Brio (not connected)" in protopose("cameras").out
    assert "'Brio' is not a connected camera" in protopose("track").err


def test_an_unplugged_camera_ticks_and_comes_back_under_a_new_number(desk):
    with open_source("") as source:
        frames = iter(source)
        seen = until(frames, picture)
        del desk.plugged[0]
        seen += until(frames, tick) + until(frames, lambda _: "not a connected camera" in source.problem)
        desk.plugged[7] = "Built-in"
        seen += until(frames, picture)
        assert source.problem is None
    assert desk.opened == [0, 7]  # and never the other camera
    assert (np.diff([frame.time for frame in seen]) > 0).all()


@pytest.mark.parametrize(("fault", "words"), [("frozen", "frozen"), ("hung", "stopped sending")])
def test_a_frozen_or_hung_camera_ticks_and_is_reopened(desk, fault, words):
    with open_source("Brio") as source:
        frames = iter(source)
        until(frames, picture)
        desk.mode = fault
        assert sum(map(picture, until(frames, tick))) <= 3
        assert all(map(tick, until(frames, lambda _: words in (source.problem or ""))))
        assert all(map(tick, until(frames, lambda _: len(desk.opened) > 1)))
        desk.mode = "fine"
        desk.unblocked.set()
        until(frames, picture)


def test_a_camera_that_another_program_holds_is_busy_and_not_covered(directshow):
    directshow.mode = "held"
    with pytest.raises(ProtoposeError, match="Brio is busy"):
        open_source("Brio")
    directshow.mode = "fine"
    with open_source("Brio") as source:
        frames = iter(source)
        until(frames, picture)
        directshow.mode = "held"
        seen = until(frames, lambda _: "busy" in (source.problem or ""))
    assert all(frame.image.any() for frame in filter(picture, seen))


def test_a_camera_that_is_slow_to_start_is_not_called_busy(directshow):
    directshow.late = 2
    with open_source("Brio") as source:
        until(source, picture)
    assert directshow.opened == [4]


def test_directshow_opens_a_camera_only_once_its_last_connection_is_freed(directshow):
    with open_source("Brio") as source:
        frames = iter(source)
        until(frames, picture)
        directshow.mode = "hung"
        until(frames, tick)
    assert directshow.released == []  # the reader is still inside the driver
    directshow.mode = "fine"
    threading.Timer(0.3, directshow.unblocked.set).start()
    with open_source("Brio") as source:
        assert directshow.released == [4]
        until(source, picture)


def test_a_connection_that_never_ends_is_named_and_a_dropped_one_is_freed(directshow, monkeypatch):
    monkeypatch.setattr(camera, "_CLOSING_SECONDS", 0.05)
    first = camera.Camera(camera.find_camera("Brio"))
    with pytest.raises(ProtoposeError, match="not yet let go"):
        open_source("Brio")
    open_source("Built-in").close()
    del first
    open_source("Brio").close()
    assert directshow.opened == [4, 0, 4] and directshow.released == [0, 4, 4]


def test_a_camera_that_is_not_there_yet_can_be_waited_for(desk):
    desk.plugged = {}
    with open_source("", wait=True) as source:
        frames = iter(source)
        until(frames, lambda _: "No camera" in (source.problem or ""))
        desk.plugged = {3: "Late"}
        until(frames, picture)
        assert source.name == "Late"


def test_stalls_in_processing_leave_no_backlog():
    recording, seen = Listed(numbered(25)), []
    started = time.perf_counter()
    with Paced(recording) as source:
        for frame in filter(picture, source):
            seen.append(frame.image[0, 0, 0] // 10)
            assert frame.time == pytest.approx(seen[-1] / 30, abs=0.1)
            if len(seen) == 2:
                time.sleep(0.3)
    assert seen[2] - seen[1] >= 4 and seen[-1] == 24 and seen == sorted(set(seen))
    assert time.perf_counter() - started >= 24 / 30 and recording.closed


def test_a_stream_that_is_killed_is_reopened_when_it_returns():
    with MjpegServer(numbered(10)) as server, open_source(server.url) as source:
        frames = iter(source)
        assert source.live and until(frames, picture)[-1].image.shape == (48, 64, 3)
        server.kill()
        until(frames, tick)
        until(frames, lambda _: REFUSED in source.problem)
        server.start()
        until(frames, picture)
        assert source.problem is None
