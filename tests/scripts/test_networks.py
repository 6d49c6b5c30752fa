"""The build's step that takes the networks from MediaPipe's wheel."""

import runpy
import subprocess
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "networks.py"))


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    """The commands that were run, none of which fetches anything."""
    commands = []
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command))
    monkeypatch.delenv("PROTOPOSE_WHEELS", raising=False)
    return commands


def test_a_named_folder_must_hold_the_very_wheel_and_no_index_is_asked(tmp_path, monkeypatch, downloads):
    monkeypatch.setenv("PROTOPOSE_WHEELS", str(tmp_path))
    with pytest.raises(SystemExit, match=r"not there.*pip download"):
        SCRIPT["write_networks"](tmp_path / "networks")
    (tmp_path / SCRIPT["WHEEL"]).write_bytes(b"something else")
    with pytest.raises(SystemExit, match="damaged or altered"):
        SCRIPT["write_networks"](tmp_path / "networks")
    assert not downloads and not (tmp_path / "networks").exists()


def test_a_failed_download_says_how_to_do_without(tmp_path, downloads):
    with pytest.raises(SystemExit, match=r"could not download.*PROTOPOSE_WHEELS"):
        SCRIPT["write_networks"](tmp_path)
    (command,) = downloads
    assert {"download", "mediapipe==0.10.21", "--only-binary=:all:", "--no-deps"} <= set(command)
