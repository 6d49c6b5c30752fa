"""What Windows' shells and pipes leave to the program."""

import os
import subprocess
import sys

from tracker.cli.app import expand_wildcards


def test_only_wildcards_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("take", "other")
    for name in ("a1.mp4", "a[1].mp4", "b.mp4"):
        (tmp_path / name).touch()
    literal = ["a[1].mp4", "$take.mp4", "%take%.mp4", "~take.mp4", "*.mov", "http://127.0.0.1/?pwd=$take"]
    assert expand_wildcards(literal) == literal
    assert expand_wildcards(["track", "?.mp4", "a[1].*", "a*"]) == [
        *("track", "b.mp4", "a[1].mp4"),
        *("a1.mp4", "a[1].mp4"),
    ]


def test_a_name_that_a_pipes_code_page_lacks_is_still_printed(tmp_path):
    settings = {"PYTHONIOENCODING": "cp1252", "XDG_DATA_HOME": str(tmp_path / "я")}
    settings |= dict.fromkeys(("APPDATA", "HOME"), settings["XDG_DATA_HOME"])
    command = [sys.executable, "-m", "tracker", "shortcut", "--remove"]
    assert b"\\u044f" in subprocess.check_output(command, env=os.environ | settings)
