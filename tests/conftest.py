import os
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from typing import NamedTuple

import pytest
from rigs import Receiver, write_video

from tracker.cli.app import main
from tracker.demo import clip

# A shell's background job inherits an ignored Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def config_folder(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own settings."""
    folder = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("PROTOPOSE_CONFIG", str(folder))
    return folder


@pytest.fixture
def protopose(capfd, monkeypatch):
    """Runs the command line in this process, which saves loading the tracker each time."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["protopose", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capfd.readouterr()
        code = exit.value.code
        return Outcome(1, out, f"{err}{code}\n") if isinstance(code, str) else Outcome(code or 0, out, err)

    return run


@pytest.fixture(scope="session")
def demo_clip():
    """The demo's first four seconds: at rest, a turn each way, a nod, a blink and a tilt."""
    return replace(clip.DEMO, seconds=4)


@pytest.fixture(scope="session")
def demo_video(demo_clip, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clips") / "demo.mp4", (shot.frame for shot in demo_clip))


@pytest.fixture(scope="session")
def calibration_video(tmp_path_factory):
    frames = (shot.frame for shot in clip.CALIBRATION)
    return write_video(tmp_path_factory.mktemp("clips") / "calibration.mp4", frames)


@pytest.fixture
def receiver():
    """A UDP socket on loopback, with `port` and `datagrams()`."""
    with Receiver() as listening:
        yield listening


@pytest.fixture
def unused_port():
    """A TCP port on loopback that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="session")
def x_server():
    """An Xvfb that ends with this process: Qt aborts if its display goes first."""
    if sys.platform != "linux" or not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    from Xlib.display import Display

    read, write = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(write),
        "-screen",
        "0",
        "1400x900x24",
        "-terminate",
        "-nolisten",
        "tcp",
    ]
    server = subprocess.Popen(command, pass_fds=[write], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.close(write)
    with os.fdopen(read) as announced:
        name = f":{announced.readline().strip()}"
    server.first_client = Display(name)
    server.name = name
    os.dup(server.first_client.fileno())  # keeps the server alive until we exit
    return server


@pytest.fixture
def x_display(x_server, monkeypatch):
    """Points DISPLAY at the Xvfb, and gives its name."""
    monkeypatch.setenv("DISPLAY", x_server.name)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    return x_server.name


@pytest.fixture
def xdotool(x_display):
    """Types and clicks on the Xvfb, as another program."""
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")
    return lambda *words: (
        subprocess.run(["xdotool", *map(str, words)], check=True, capture_output=True, text=True).stdout
    )
