import hashlib
import json
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from rigs import numbered, write_video

import tracker

PROFILE = Path(__file__).parents[1] / "stored" / "0.1.0" / "profile.npz"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("ann.mp4", numbered(3))
    shutil.copy(PROFILE, "ann.npz")


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize(("out", "track"), [("a.csv", "a.csv"), ("tracks/", "tracks/ann.csv")])
def test_a_track_s_maker_is_found_even_after_it_is_renamed_or_edited(protopose, out, track):
    protopose("track", "ann.mp4", "--out", out, "--fov", 70, "--profile", "ann.npz")
    outcome = protopose("about", track)
    about = json.loads(outcome.out)
    assert (about["protopose"], about["options"]["fov"], outcome.err) == (tracker.__version__, 70, "")
    assert about["options"]["smoothing"] == 1 and about["options"]["profile"] == {"ann.npz": sha256(PROFILE)}
    assert about["models"]["face/face.toml"] == sha256(files("protopose_models") / "face/face.toml")
    assert about["source"].endswith("ann.mp4") and about["track_sha256"] == sha256(track)
    assert Path(track).read_text().startswith("frame,") and len(list(Path().rglob("*csv*"))) == 1

    copy = shutil.copy(track, Path(track).with_name("renamed.csv"))
    assert protopose("about", copy) == outcome
    Path(track).write_text("frame,time\n")
    edited = protopose("about", track)
    assert edited.out == outcome.out and "has been changed" in edited.err


def test_a_piped_track_is_known_by_its_content_and_leaves_no_name(protopose, config_folder):
    text = protopose("track", "ann.mp4", "--out", "-", "--smoothing", 2, "--profile", "ann.npz").out
    Path("a.csv").write_bytes(text.encode())
    assert json.loads(protopose("about", "a.csv").out)["options"]["smoothing"] == 2
    (record,) = config_folder.rglob("*.json")
    assert "ann" not in record.read_text()


def test_a_file_of_the_user_s_is_not_replaced_by_a_record(protopose):
    Path("a.about.json").write_text('{"mine": 1}')
    assert protopose("track", "ann.mp4", "--out", "a.csv").code == 0
    assert Path("a.about.json").read_text() == '{"mine": 1}' and protopose("about", "a.csv").code == 0


def test_a_track_with_no_record_says_so(protopose):
    Path("a.csv").write_text("frame,time\n")
    assert "no record" in protopose("about", "a.csv").err and "Cannot read" in protopose("about", "b.csv").err
