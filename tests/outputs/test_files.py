import csv
import signal
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from rigs import AHEAD, results

from tracker import ProtoposeError
from tracker.demo import clip
from tracker.outputs.marks import ANGLE_COLOURS, Bar, bars, marked
from tracker.outputs.overlay import OverlayVideo, overlay
from tracker.outputs.rows import CsvFile
from tracker.outputs.video import VideoWriter
from tracker.sources.opening import open_source


@contextmanager
def disk_of(size):
    """No file may grow past `size` bytes."""
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def frames_of(path):
    with open_source(str(path)) as source:
        return list(source)


def true_result(pose):
    first = next(clip.DEMO.results())
    return replace(first, pose=pose, locate=lambda: clip.landmarks(pose))


def test_rows_are_on_disk_as_they_come_and_lost_ones_are_empty(tmp_path):
    path = tmp_path / "a.csv"
    with CsvFile(path) as output:
        for result in results((1 / 30, AHEAD), (1 / 30, None)):
            output.write(result)
            assert path.read_text().startswith("frame,")
    assert path.read_text().splitlines() == [
        "frame,time,state,confidence,yaw,pitch,roll,x,y,z,jawOpen,gaze_yaw,gaze_pitch",
        "0,0.000000,tracking,1.0000,0.0000,0.0000,0.0000,0.0000,0.0000,60.0000,0.2500,,",
        "1,0.033333,lost,0.0000,,,,,,,,,",
    ]


def test_an_output_that_gets_no_frame_leaves_an_older_file_alone(tmp_path):
    for path, make in ((tmp_path / "a.csv", CsvFile), (tmp_path / "a.mp4", VideoWriter)):
        path.write_text("precious")
        make(path).close()
        assert path.read_text() == "precious"


def test_a_full_disk_leaves_whole_rows(tmp_path):
    with (
        pytest.raises(ProtoposeError, match="Cannot write"),
        disk_of(5000),
        CsvFile(tmp_path / "a.csv") as out,
    ):
        for result in results((20, AHEAD)):
            out.write(result)
    text = (tmp_path / "a.csv").read_text()
    rows = list(csv.DictReader(text.splitlines()))
    assert text.endswith("\n") and len(rows) > 50 and rows[-1]["jawOpen"] == "0.2500"


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_full_disk_leaves_a_video_that_plays(tmp_path, name):
    writer, random = VideoWriter(tmp_path / name), np.random.default_rng(0)
    with pytest.raises(ProtoposeError, match="Cannot write"), disk_of(300_000):
        for index in range(1000):
            writer.add(random.integers(0, 255, (48, 64, 3), np.uint8), index / 30)
    writer.close()
    assert len(frames_of(tmp_path / name)) >= 60


@pytest.mark.parametrize("name", ["é 100%d: a.mp4", "a.MOV", "a.mkv", "a.webm"])
def test_a_video_keeps_times_and_colours_at_any_size(tmp_path, name):
    times, writer = [5.0, 5.04, 5.5, 5.52], VideoWriter(tmp_path / name)
    for index, seconds in enumerate(times):
        writer.add(np.full((45 + index, 67, 3), (200, 120, 40), np.uint8), seconds)
    writer.close()
    frames = frames_of(tmp_path / name)
    assert [frame.time + 5 for frame in frames] == pytest.approx(times, abs=1e-3)
    assert frames[-1].image.mean(axis=(0, 1)) == pytest.approx((200, 120, 40), abs=5)


@pytest.mark.parametrize("yaw", [-25, 25])
def test_the_forward_axis_points_where_the_face_does(yaw):
    result = true_result(clip.REST._replace(yaw=yaw))
    picture = marked(np.zeros((480, 640, 3), np.uint8), result, (640, 480))
    columns = np.nonzero((picture == ANGLE_COLOURS["roll"][::-1]).all(axis=2))[1]
    # Turning to one's right is towards the left of an unmirrored picture.
    assert (columns.mean() - result.landmarks[4, 0]) * np.sign(yaw) < -10


def test_bars_keep_the_sides_apart():
    found = bars({"eyeBlinkLeft": 1.0, "eyeBlinkRight": None, "jawOpen": 0.5})
    assert found == [Bar("Blink", 1.0, 0.0), Bar("Jaw open", 0.5, 0.5)]


@pytest.mark.parametrize("size", [(1, 1), (67, 45), (480, 848), (4000, 100), (3840, 2160)])
def test_the_overlay_takes_any_frame_and_a_face_outside_it(size):
    frame = np.zeros((size[1], size[0], 3), np.uint8)
    picture = overlay(frame, true_result(clip.REST._replace(x=-60)))
    assert 480 <= picture.shape[0] <= 1080 and picture.any() and not frame.any()


def test_a_lost_frame_is_left_unmarked(tmp_path):
    with OverlayVideo(tmp_path / "a.mp4", 30) as video:
        video.write_picture(next(results((1, None))), np.zeros((480, 640, 3), np.uint8))
    assert frames_of(tmp_path / "a.mp4")[0].image[:, :630].max() < 8
