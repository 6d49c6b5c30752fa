import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import ProtoposeError
from tracker.settings import CameraSettings, Settings, TrackingSettings


@pytest.fixture
def path(config_folder):
    return config_folder / "settings.toml"


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.text(), st.floats(10, 150))
def test_what_is_saved_is_read_back(tmp_path_factory, name, fov):
    path = tmp_path_factory.mktemp("settings") / "new" / "settings.toml"
    Settings(path).put(CameraSettings(name=name, fov=fov))
    assert Settings(path).get(CameraSettings) == CameraSettings(name=name, fov=fov)


def test_a_file_from_notepad_is_read(path):
    path.write_bytes(b"\xef\xbb\xbf# mine\r\n\r\n[camera]\r\nfov = 70\r\n")
    loaded = Settings()
    assert loaded.get(CameraSettings).fov == 70.0 and loaded.problems == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[camera]\nFOV = 70", "no setting camera.FOV. Did you mean camera.fov?"),
        ("[camra]\nfov = 70", "no setting camra. Did you mean camera?"),
        ("[camera]\nfov = '70'", "camera.fov must be a number from 10 to 150, not '70'"),
        ("[camera]\nfov = nan", "camera.fov must be a number"),
        ("[camera]\nrotate = 45", "camera.rotate must be one of 0, 90, 180, 270, not 45"),
        ("[camera]\nrotate = false", "camera.rotate must be one of"),
        ("[camera]\nname = 2", "camera.name must be text in quotes"),
    ],
)
def test_a_wrong_key_or_value_is_named_and_the_rest_still_counts(path, text, words):
    path.write_text(f"{text}\n[tracking]\nsmoothing = 2")
    loaded = Settings()
    assert loaded.get(CameraSettings) == CameraSettings() and loaded.get(TrackingSettings).smoothing == 2
    assert len(loaded.problems) == 1 and words in loaded.problems[0]


@pytest.mark.parametrize(
    "content",
    [
        b"[camera\nfov = 70",
        b"\xff\xfe[\x00",
        b"version = 2",
        b"camera = 3",
        b"a = " + b"[" * 5000,
        b"#" * 2**21,
    ],
    ids=["syntax", "utf-16", "newer", "not a table", "nested", "huge"],
)
def test_a_damaged_or_newer_file_is_never_overwritten(path, content):
    path.write_bytes(content)
    loaded = Settings()
    assert str(path) in loaded.problems[0]
    with pytest.raises(ProtoposeError, match="not saved"):
        loaded.put(CameraSettings(fov=70))
    assert path.read_bytes() == content and loaded.get(CameraSettings).fov == 70


def test_saving_keeps_what_it_did_not_change(path):
    loaded = Settings()
    path.write_text("[camera]\nrotate = 90\ntypo = 1")
    loaded.put(CameraSettings(fov=70))
    assert tomllib.loads(path.read_text()) == {"version": 1, "camera": {"rotate": 90, "typo": 1, "fov": 70}}


@pytest.mark.parametrize("version", ['"1"', "1.0", "' 1 '"])
def test_a_version_in_quotes_is_that_version(path, version):
    path.write_text(f"version = {version}\n[camera]\nfov = 70")
    assert Settings().get(CameraSettings).fov == 70 and Settings().problems == []


@pytest.mark.parametrize(
    ("version", "words"), [('"2"', "newer"), ("0", "whole number"), ("'x'", "whole number")]
)
def test_only_a_later_version_asks_for_a_newer_protopose(path, version, words):
    path.write_text(f"version = {version}")
    assert words in Settings().problems[0]


def test_a_field_of_view_is_unknown_until_it_is_saved_and_can_be_forgotten(path):
    assert Settings().get(CameraSettings).fov is None
    Settings().put(CameraSettings(fov=60.0))
    assert Settings().get(CameraSettings).fov == 60
    Settings().put(CameraSettings())
    assert tomllib.loads(path.read_text())["camera"] == {}


def test_processes_that_save_at_once_lose_no_change(path):
    script = """
import sys
from dataclasses import replace
from tracker.settings import HotkeySettings, Settings
input("ready\\n")
for number in range(1, 41):
    settings = Settings()
    keys = settings.get(HotkeySettings)
    assert number == 1 or getattr(keys, sys.argv[1]) == str(number - 1)
    settings.put(replace(keys, **{sys.argv[1]: str(number)}))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", script, "centre"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", script, "pause"], **pipes) as second,
    ):
        assert first.stdout.readline() and second.stdout.readline()
        for process in (first, second):
            process.stdin.write(b"\n")
            process.stdin.flush()
    assert (first.returncode, second.returncode) == (0, 0)
    assert tomllib.loads(path.read_text())["hotkeys"] == {"centre": "40", "pause": "40"}
