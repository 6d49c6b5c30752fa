import csv
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from rigs import (
    LITERT_GREETING,
    MjpegServer,
    no_such_file,
    numbered,
    spawn,
    wait_until,
    write_image,
    write_video,
)

from tracker.sources.opening import open_source

OLD_TRACK = "frame,time,state,confidence,yaw\n0,0.0,lost,0.0,\n"


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_clip_gives_its_known_motion_the_same_with_and_without_a_video(
    protopose, demo_clip, demo_video, tmp_path
):
    first = protopose("track", demo_video, "--out", tmp_path / "a.csv", "--video", tmp_path / "a.mp4")
    assert first.code == 0 and first.out == "" and "of 120 frames" in first.err
    rows = rows_of(tmp_path / "a.csv")
    assert [int(row["frame"]) for row in rows] == list(range(120))
    errors = [float(row["yaw"]) - demo_clip.truth(float(row["time"]))[0].yaw for row in rows if row["yaw"]]
    assert len(errors) >= 118 and np.abs(errors - np.median(errors)).mean() < 3
    with open_source(str(tmp_path / "a.mp4")) as video:
        assert [frame.time for frame in video] == pytest.approx(
            [float(row["time"]) for row in rows], abs=1e-3
        )
    assert protopose("track", demo_video, "--out", "-").out == (tmp_path / "a.csv").read_text()


def test_a_photograph_gives_one_row(protopose, demo_clip, tmp_path):
    write_image(tmp_path / "me.jpg", demo_clip[30].frame)
    (line,) = protopose("track", tmp_path / "me.jpg", "--send", "jsonl").out.splitlines()
    assert json.loads(line)["yaw"] == pytest.approx(28, abs=10)


def test_no_face_is_rows_of_lost_and_a_line_that_says_so(protopose, tmp_path):
    outcome = protopose(
        "track", write_video(tmp_path / "[red]room.mp4", numbered(9)), "--out", tmp_path / "a.csv"
    )
    assert outcome.code == 0 and "No face was found in" in outcome.err and "[red]room.mp4" in outcome.err
    rows = rows_of(tmp_path / "a.csv")
    assert [(row["state"], row["yaw"], row["jawOpen"]) for row in rows] == [("lost", "", "")] * 9


def test_a_truncated_file_keeps_its_rows_and_says_where_it_ended(protopose, demo_clip, tmp_path):
    path = write_video(tmp_path / "cut.mkv", (demo_clip[index].frame for index in range(40)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    outcome = protopose("track", path, "--out", tmp_path / "a.csv")
    assert f"ends at {float(rows_of(tmp_path / 'a.csv')[-1]['time']):.2f} s of 1.33 s" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.mp4", no_such_file()),
        ("old.csv", "an input"),
        ("in.mp4 --profile gone.npz", "gone.npz"),
        ("in.mp4 --profile old.csv", "an input"),
        ("in.mp4 --fov 400", "400"),
        ("in.mp4 --smoothing -1", "moothing"),
        ("in.mp4 --rotate 45", "90, 180 or 270"),
        ("in.mp4 --send nowhere", "Choose from"),
        ("in.mp4 --video ./in.mp4", "an input"),
        ("in.mp4 --video out.gif", "must end in"),
        ("in.mp4 --video gone/out.mp4", "no folder"),
        ("in.mp4 --video .", "is a folder"),
    ],
)
def test_a_run_that_cannot_start_says_why_and_destroys_nothing(
    protopose, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    video = write_video(tmp_path / "in.mp4", numbered(2)).read_bytes()
    (tmp_path / "old.csv").write_text(OLD_TRACK)
    outcome = protopose("track", *arguments.split(), "--out", "old.csv")
    assert outcome.code == 1 and len(outcome.err.splitlines()) == 1
    assert any(words in outcome.err for words in cause.split("|"))
    assert (tmp_path / "old.csv").read_text() == OLD_TRACK and (tmp_path / "in.mp4").read_bytes() == video


def test_a_turn_reaches_opentrack_with_the_right_signs(protopose, demo_clip, tmp_path, receiver):
    frames = [demo_clip[index // 3].frame for index in range(30)] + [shot.frame for shot in demo_clip][15:]
    path = write_video(tmp_path / "a.mp4", frames)
    assert protopose("track", path, "--send", f"opentrack://127.0.0.1:{receiver.port}").code == 0
    poses = receiver.poses()[:-1]
    truth = np.array([demo_clip.truth(index / 30)[0] for index in range(120 - len(poses), 120)])
    for axis in range(3):
        assert np.corrcoef(poses[:, 3 + axis], truth[:, axis])[0, 1] > 0.9
    # Until the slide at the end, the eyes swing while the neck stays.
    assert np.abs(poses[:-15, 0]).max() < 0.3 * np.abs(truth[:-15, 3]).max()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_whole_files_and_no_traceback(demo_video, tmp_path):
    out, video = tmp_path / "a.csv", tmp_path / "a.mp4"
    with spawn("track", demo_video, "--realtime", "--out", out, "--video", video) as process:
        wait_until(lambda: out.exists() and len(out.read_text().splitlines()) > 5, 120)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1].removeprefix(LITERT_GREETING)
    assert process.returncode == 130 and errors.startswith("Stopped.") and len(errors.splitlines()) == 1
    with open_source(str(video)) as written:
        assert len(list(written)) == len(rows_of(out)) < 120


def test_a_stream_that_is_killed_gives_lost_rows_and_then_tracks_again(demo_clip, tmp_path):
    def wait_for(state):
        assert any(json.loads(line)["state"] == state for line in process.stdout)

    with (
        MjpegServer(demo_clip[index].frame for index in range(10)) as server,
        spawn("track", server.url, "--send", "jsonl", "--out", tmp_path / "a.csv") as process,
    ):
        try:
            wait_for("tracking")
            server.kill()
            wait_for("lost")
            server.start()
            wait_for("tracking")
            process.stdout.close()  # as `| head` does
            process.wait(30)
        finally:
            process.kill()
        errors = process.stderr.read()
    assert "is back" in errors and "Traceback" not in errors and "Exception" not in errors
    rows = rows_of(tmp_path / "a.csv")
    assert (np.diff([float(row["time"]) for row in rows]) > 0).all() and None not in rows[-1].values()


def test_help_and_tracking_load_no_more_than_they_need():
    script = """
import sys
from tracker.cli.app import build_app
build_app()
assert not {"numpy", "cv2", "av"} & set(sys.modules)
import tracker.cli.terminal_run, tracker.cli.checks, tracker.outputs.overlay, tracker.pipeline.tracker
assert "PySide6" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_pose_and_progress(demo_video):
    reader, terminal = os.openpty()
    with spawn("track", demo_video, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while b"Tracked" not in shown:
            shown += os.read(reader, 65536)
    os.close(reader)
    assert process.returncode == 0 and all(word in shown for word in (b"tracking", b"yaw", b"fps", b"%"))
