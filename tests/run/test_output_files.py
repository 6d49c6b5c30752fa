"""No slip on the command line destroys a file."""

import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from rigs import numbered, write_image, write_video

from tracker import Profile, ProtoposeError
from tracker.objects.model import ObjectModel
from tracker.run.file_kinds import TRACK, VIDEO
from tracker.run.files import claim_outputs

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
TRACK_TEXT = "frame,time,state,confidence,yaw\n0,0.0,tracking,1.0,2.0\n1,0.1,tracking,1.0,3.0\n"


@pytest.fixture
def folder(tmp_path, monkeypatch, demo_clip):
    """A working folder with one of each kind of file that a user would miss."""
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mp4", numbered(2))
    write_video(tmp_path / "b.mp4", [demo_clip[0].frame] * 2)
    write_image("photo.png", demo_clip[0].frame)
    shutil.copy(STORED / "profile.npz", "me.npz")
    shutil.copy(STORED / "object-model.npz", "model.npz")
    shutil.copytree(str(files("protopose_models") / "cartoon"), "cartoon")
    np.save("data.npy", np.arange(3))
    Path("track.csv").write_text(TRACK_TEXT)
    Path("openface.csv").write_text("frame, face_id, timestamp, confidence, success, pose_Tx, AU01_r\n")
    for name in ("notes.csv", "notes.ppw", "notes.pts", "notes.pdf", "results.md"):
        Path(name).write_text("name,age\nAda,36\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("track --out a.mp4 b.mp4", "must end in .csv"),
        ("track --out a.mp4 b.mp4 photo.png", "name a folder"),
        ("track --video a.mp4 b.mp4", "not a video made by Protopose"),
        ("track b.mp4 --out me.npz", "must end in .csv"),
        ("track b.mp4 --out x.xlsx", "must end in .csv"),
        ("track b.mp4 --out x.json", "must end in .csv"),
        ("track a.mp4 b.mp4 --out x.xlsx", "name a folder"),
        ("track b.mp4 --out notes.csv", "not a track"),
        ("track b.mp4 --out openface.csv --format openface", "not a track"),
        ("mouse --dry-run a.mp4 b.mp4", "must end in .csv"),
        ("mouse --dry-run track.csv b.mp4", "not a list of mouse events"),
        ("calibrate --profile a.mp4 b.mp4", "must end in .npz"),
        ("calibrate --profile new.mp4", "must end in .npz"),
        ("calibrate --profile model.npz b.mp4", "not a profile"),
        ("avatar --video a.mp4 b.mp4", "not a video made by Protopose"),
        ("avatar --record notes.ppw b.mp4", "not a recording of weights"),
        ("demo --video a.mp4", "not a video made by Protopose"),
        ("fov --board cartoon/base.svg", "not a chessboard"),
        ("plot track.csv --out photo.png", "not a plot"),
        ("plot track.csv --out notes.pdf", "not a plot"),
        ("model build cartoon --out me.npz", "not an object model"),
        ("model match model.npz cartoon/sad.svg --out track.csv", "not a file of landmarks"),
        ("model match model.npz cartoon/sad.svg --render photo.png", "not a picture made by Protopose"),
        ("model match model.npz cartoon/sad.svg --flow data.npy", "not a flow field"),
        ("model modes model.npz --out photo.png", "not a picture made by Protopose"),
        ("model view model.npz --out notes.pts", "not a file of landmarks"),
        ("model reproduce .", "not a table of the papers' results"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(protopose, folder, command, cause):
    before = contents(folder)
    outcome = protopose(*command.split())
    assert outcome.code == 1 and cause in outcome.err.splitlines()[-1]
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "track b.mp4 --out track.csv --video new.mp4",
        "track b.mp4 --out NEW.CSV --format openface --landmarks --video new.mkv",
        "track b.mp4 --video new.mov",
        "avatar b.mp4 --record new.ppw --video new.webm --size 64x64",
        "mouse b.mp4 --dry-run new.csv",
        "fov --board new.svg",
        *(f"plot track.csv --out new.{suffix}" for suffix in ("png", "svg", "pdf")),
        "model build cartoon --out model.npz",
        "model match model.npz cartoon/sad.svg --out new.pts --render new.png --flow new.npy",
        "model match model.npz cartoon/sad.svg --out new.csv --render new.jpg",
    ],
)
def test_a_command_replaces_its_own_earlier_output(protopose, folder, command):
    assert [protopose(*command.split()).code for _ in range(2)] == [0, 0]
    assert not list(folder.glob(".*"))


def test_saving_from_python_replaces_only_the_same_kind(folder):
    before, profile, model = contents(folder), Profile.load("me.npz"), ObjectModel.load("model.npz")
    for stored, name in ((profile, "a.mp4"), (profile, "model.npz"), (model, "me.npz")):
        with pytest.raises(ProtoposeError, match="Will not replace"):
            stored.save(name)
    assert contents(folder) == before
    profile.save("me.npz")
    assert np.allclose(Profile.load("me.npz").mesh, profile.mesh)


def test_an_input_is_never_an_output_under_any_name(tmp_path):
    clip = tmp_path / "clip.mp4"
    clip.touch()
    (tmp_path / "hard.mp4").hardlink_to(clip)
    (tmp_path / "soft.mp4").symlink_to(clip)
    soft = ["soft.mp4"] * (tmp_path / "soft.mp4").exists()  # Wine only pretends to make one
    for name in ("clip.mp4", "hard.mp4", *soft, f"../{tmp_path.name}/clip.mp4"):
        with (
            pytest.raises(ProtoposeError, match="an input"),
            claim_outputs([(tmp_path / name, VIDEO)], [clip]),
        ):
            pass
    with (
        pytest.raises(ProtoposeError, match="another output"),
        claim_outputs([(tmp_path / "b.mp4", VIDEO)] * 2),
    ):
        pass


def test_a_second_run_is_refused_an_output_until_the_first_ends_or_is_killed(protopose, folder):
    script = """
from pathlib import Path
from tracker.run.file_kinds import TRACK
from tracker.run.files import claim_outputs
with claim_outputs([(Path("track.csv"), TRACK)]):
    input("claimed\\n")
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as first:
        first.stdout.readline()
        second = protopose("track", "a.mp4", "--out", folder / "track.csv")
        first.kill()
    assert second.code == 1 and "another run" in second.err and Path("track.csv").read_text() == TRACK_TEXT
    assert protopose("track", "a.mp4", "--out", "track.csv").code == 0 and not list(folder.glob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
def test_a_track_may_go_to_a_pipe_whatever_its_name(protopose, folder):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert protopose("track", "a.mp4", "--out", "pipe").code == 0
    assert os.read(reader, 4096).startswith(b"frame,time")
    os.close(reader)


def test_a_track_that_a_spreadsheet_saved_again_is_still_a_track(tmp_path):
    (path := tmp_path / "a.csv").write_text('"frame";"time";"state";"confidence"\r\n', encoding="utf-8-sig")
    assert TRACK.recognises(path)
