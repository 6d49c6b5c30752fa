import json
import plistlib
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import ProtoposeError
from tracker.mouse import login

WORDS = ["mouse", 'a "b" \\ 100%', "http://127.0.0.1/a?b=1&calc", "it's $HOME `x` ^!|<>", "C:\\é\\"]
COMMAND = ["/opt/my python", "-P", "-m", "tracker", *WORDS]


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Has `login` write for this platform, into a temporary folder."""
    monkeypatch.setattr(login, "FOLDER_VARIABLE", "NOT_SET")
    monkeypatch.setattr(login, "login_file", lambda: tmp_path / "start" / "entry")
    return lambda platform, python=COMMAND[0]: monkeypatch.setattr(
        login, "sys", SimpleNamespace(platform=platform, executable=python)
    )


def desktop_command(path):
    line = path.read_text(encoding="utf-8").split("Exec=")[1].replace("\\\\", "\\").replace("%%", "%")
    return shlex.split(re.sub(r"\\([$`])", r"\1", line))


def windows_command(batch):
    """The arguments that a program gets, by the quoting rules of cmd.exe and then of the C runtime."""
    line = batch.decode().split("/min ", 1)[1].removesuffix("\r\n")
    assert "%" not in line.replace("%%", ""), "cmd.exe would expand a variable"
    assert not "".join(line.split('"')[::2]).strip(), "cmd.exe would see a sign outside quotes"
    words, word, quoted = [], "", False
    pieces = re.findall(r'\\*"|.', line.replace("%%", "%"), re.DOTALL)
    while pieces:
        piece = pieces.pop(0)
        if piece.endswith('"'):
            word += "\\" * ((len(piece) - 1) // 2)
            if len(piece) % 2 == 0 or (quoted and pieces[:1] == ['"'] and pieces.pop(0)):
                word += '"'
            else:
                quoted = not quoted
        elif piece == " " and not quoted:
            words, word = [*words, word], ""
        else:
            word += piece
    return [*words, word]


def test_a_desktop_entry_keeps_awkward_words_whole(system):
    system("linux")
    assert desktop_command(login.start_at_login(WORDS)) == COMMAND


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text('a &|^%!"\\<>()é'), max_size=4))
def test_a_batch_file_keeps_every_word_whole_and_runs_no_part_of_one(words):
    assert windows_command(login._batch_file([*COMMAND, *words])) == [*COMMAND, *words]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_on_macos_it_starts_through_terminal_which_has_the_permissions(system, tmp_path):
    python = tmp_path / "my python"
    python.write_text(f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))")
    python.chmod(0o700)
    system("darwin", str(python))
    script = login.start_at_login(WORDS)
    agent = plistlib.loads(login.login_file().read_bytes())
    assert agent["ProgramArguments"] == ["/usr/bin/open", "-a", "Terminal", str(script)]
    assert json.loads(subprocess.check_output([script])) == COMMAND[1:] and "Terminal" in login.login_advice()
    login.start_at_login(None)
    assert not script.exists() and not login.login_file().exists()


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_a_settings_folder_that_a_variable_chose_is_kept(system, monkeypatch, tmp_path, platform):
    system(platform)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(login, "FOLDER_VARIABLE", "PROTOPOSE_CONFIG")
    monkeypatch.setenv("PROTOPOSE_CONFIG", "my 100% & more")
    path, wanted = login.start_at_login(WORDS), f"PROTOPOSE_CONFIG={tmp_path / 'my 100% & more'}"
    if platform == "win32":
        assert f'@set "{wanted}"\r\n@start'.replace("%", "%%").encode() in path.read_bytes()
    else:
        words = (
            desktop_command(path) if platform == "linux" else shlex.split(path.read_text("utf-8"), True)[1:]
        )
        assert words == ["/usr/bin/env", wanted, *COMMAND]


def test_a_line_break_is_refused(system):
    system("win32")
    with pytest.raises(ProtoposeError, match="line break"):
        login.start_at_login(["mouse", "a\r\ncalc"])


def test_every_option_is_kept_and_a_stored_password_is_mentioned(protopose, system):
    system("linux")
    options = "--profile none --fov 70.0 --smoothing 3.0 --rotate 0 --wait --send opentrack --send vmc"
    url = "http://me:hunter2@127.0.0.1/video"
    outcome = protopose("mouse", url, "--at-login", *options.split())
    assert desktop_command(login.login_file())[4:] == ["mouse", *options.split(), "--", url]
    assert "password" in outcome.err and "hunter2" not in outcome.err
    assert sys.platform == "win32" or login.login_file().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("options", ["--smoothing 99", "--send nowhere", "--profile gone.npz", "--dry-run -"])
def test_what_would_fail_at_login_is_refused_now(protopose, system, config_folder, options):
    system("linux")
    assert protopose("mouse", "--at-login", "--gain", 2, *options.split()).code == 1
    assert not login.login_file().exists() and not list(config_folder.iterdir())
