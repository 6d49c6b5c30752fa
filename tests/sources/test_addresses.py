"""A secret in an address is never shown, however it is spelt."""

import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import REFUSED, MjpegServer, numbered

from tracker import ProtoposeError, open_source
from tracker.sources.addresses import without_secrets

SPELLINGS = [
    "http://me:{}@127.0.0.1:PORT/video",
    "HTTP://me:{}@127.0.0.1:PORT",
    "http://127.0.0.1:PORT/user=me_password={}/video",
    "http://127.0.0.1:PORT/{}/video",
    "http://127.0.0.1:PORT/video?user=me&pwd={}",
    "http://127.0.0.1:PORT?pwd={}",
    "me:{}@127.0.0.1:PORT/video",
    "127.0.0.1:PORT/video?pwd={}",
    "127.0.0.1:PORT/{}/video",
    "http:/me:{}@127.0.0.1:PORT/video",
    "http//me:{}@127.0.0.1:PORT/video",
    " http://me:{}@127.0.0.1:PORT/video",
    "'http://me:{}@127.0.0.1:PORT/video'",
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from(SPELLINGS), st.lists(st.sampled_from([*"#?/@:%&=[]\\ é", "QZ", "77"]), min_size=1))
def test_no_part_of_a_password_is_shown(spelling, pieces):
    shown = without_secrets(spelling.replace("PORT", "80").format("".join(pieces)))
    assert "QZ" not in shown and "77" not in shown and "me" not in shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://me:secret@camera.local:554/live", "rtsp://camera.local:554/..."),
        ("http://[::1]:8080/", "http://[::1]:8080"),
        ("rtsp://me:12/34@camera.local", "rtsp://..."),
        *(
            (name, name)
            for name in ("me@2x.mp4", "takes/12:30.mp4", r"C:\me@work\a.mp4", "why?.mp4", "Brio #2")
        ),
    ],
)
def test_the_host_is_shown_if_it_is_certain_and_a_file_s_name_always(text, shown):
    assert without_secrets(text) == shown


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    "command",
    [
        "track {}",
        "track {} --out tracks/",
        "track a.mp4 --out {}",
        "track a.mp4 --fov={}",
        "calibrate a.mp4 {} --profile me.npz",
        "plot {}",
        "{}",
    ],
)
def test_no_command_prints_or_stores_one(protopose, unused_port, tmp_path, monkeypatch, spelling, command):
    monkeypatch.chdir(tmp_path)
    address = spelling.replace("PORT", str(unused_port)).format("hunter2")
    outcome = protopose(*(word.format(address) for word in command.split()))
    assert outcome.code and outcome.err and "hunter2" not in outcome.out + outcome.err
    assert not list(tmp_path.iterdir())


def test_neither_a_traceback_nor_a_source_s_name_holds_one(unused_port):
    url = f"http://me:hunter2@127.0.0.1:{unused_port}/hunter2"
    with pytest.raises(ProtoposeError, match=REFUSED) as raised:
        open_source(url)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    with MjpegServer(numbered(3)) as camera, open_source(f"{camera.url}?key=hunter2") as source:
        assert source.name == f"http://127.0.0.1:{camera.port}/..."


def test_a_file_whose_name_looks_like_an_address_still_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me@home").mkdir()
    (tmp_path / "me@home" / "a.mp4").touch()
    with pytest.raises(ProtoposeError, match=r"me@home.a\.mp4 is empty"):
        open_source("me@home/a.mp4")
