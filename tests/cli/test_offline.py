"""Every system call of a run is watched, so native code and child processes are covered too."""

import re
import shutil
import subprocess
import sys

import pytest
from rigs import write_video

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


def network_calls(folder, *arguments):
    """The calls that could reach anything, which a connected pair of local sockets cannot."""
    log = folder / "calls.txt"
    watch = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=%network", "-e", "signal=none", "-o", log]
    subprocess.run([*watch, sys.executable, "-m", "tracker", *map(str, arguments)], cwd=folder, check=True)
    return re.findall(r"^\d+ +((?:socket|connect|bind|sendto|sendm+sg)\(.*)", log.read_text(), re.MULTILINE)


@pytest.fixture
def folder(tmp_path, demo_clip):
    write_video(tmp_path / "a.mp4", (demo_clip[index].frame for index in range(25)))
    (tmp_path / "track.csv").write_text("time,yaw\n0,1\n1,2\n")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "track a.mp4 --two-pass --landmarks --out a.csv --video b.mp4",
        "track . --target hand --out tracks/",
        "plot track.csv",
    ],
)
def test_a_run_opens_no_socket(folder, command):
    assert network_calls(folder, *command.split()) == []


def test_a_run_that_is_asked_to_send_reaches_that_address_alone(folder, receiver):
    calls = network_calls(folder, "track", "a.mp4", "--send", f"opentrack://127.0.0.1:{receiver.port}")
    addresses = set(re.findall(r'sin_port=htons\((\d+)\), sin_addr=inet_addr\("(.*?)"', "\n".join(calls)))
    assert addresses == {(str(receiver.port), "127.0.0.1")} and "AF_INET6" not in "".join(calls)
