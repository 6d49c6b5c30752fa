"""Opening the window with no terminal."""

import configparser
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from rigs import wait_until

from tracker.cli import launcher
from tracker.ui import desktop


@pytest.fixture
def launch(monkeypatch):
    """Runs the launcher as pythonw would, with no streams. Gives its exit code, and the errors shown."""

    def run(*arguments):
        shown = []
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as leaving:
            patch.setattr(launcher, "show_error", shown.append)
            patch.setattr(sys, "argv", ["protopose-window", *arguments])
            patch.setattr(sys, "stdout", None)
            patch.setattr(sys, "stderr", None)
            launcher.main()
        return leaving.value.code, shown

    return run


@pytest.mark.parametrize(("arguments", "words"), [(["--send", "nowhere"], "nowhere"), (["--fow"], "--fow")])
def test_a_failure_is_shown_and_logged(launch, config_folder, arguments, words):
    code, (shown,) = launch(*arguments)
    assert code and words in shown and str(config_folder / "window.log") in shown
    assert words in (config_folder / "window.log").read_text(encoding="utf-8")


def test_a_crash_is_shown_with_its_traceback_in_the_log(launch, config_folder, monkeypatch):
    monkeypatch.setattr(launcher.app, "main", lambda: 1 / 0)
    code, (shown,) = launch()
    assert code == 1 and shown.startswith("ZeroDivisionError")
    assert "Traceback" in (config_folder / "window.log").read_text(encoding="utf-8")


def test_success_shows_nothing_even_with_nowhere_to_log(launch, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROTOPOSE_CONFIG", str(tmp_path / "file" / "folder"))
    assert launch("--help") == (0, [])


def test_the_menu_entry_opens_the_window(protopose, xdotool, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    path = tmp_path / "applications" / "protopose.desktop"
    assert str(path) in protopose("shortcut").out
    (entry := configparser.ConfigParser(interpolation=None)).read(path, encoding="utf-8")
    search = ["xdotool", "search", "--onlyvisible", "--name", "Protopose"]
    # A recording is named, so that no real camera is opened.
    with subprocess.Popen([*shlex.split(entry["Desktop Entry"]["Exec"]), tmp_path / "absent.mp4"]) as window:
        try:
            wait_until(lambda: subprocess.run(search, capture_output=True).stdout)
            assert window.poll() is None
        finally:
            window.kill()
    assert protopose("shortcut", "--remove").code == 0 and not path.exists()


def test_a_mac_gets_an_application_that_may_ask_for_the_camera(tmp_path, monkeypatch):
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(desktop, "_launcher", lambda: "/Users/José O'Neil/bin/protopose-window")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    contents = desktop.add_shortcut() / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    script = (contents / "MacOS" / about["CFBundleExecutable"]).read_text(encoding="utf-8")
    assert about["NSCameraUsageDescription"] and shlex.split(script)[-1] == desktop._launcher()
    assert not desktop.remove_shortcut().exists()
