"""The real pointer of an Xvfb, read back by another client; and what Wayland would be sent."""

import sys
from types import SimpleNamespace

import pytest
from pointing import BROWS, MOUTH, SMILE, WINK, Bystander, Sitter

from tracker.errors import ProtoposeError
from tracker.mouse import backends
from tracker.mouse.backends import open_backend
from tracker.mouse.keys import KEYS, parse_keys
from tracker.mouse.screens import Rect


@pytest.fixture(params=["x11", "pynput"])
def backend(request, x_display):
    if request.param == "pynput":
        pytest.importorskip("pynput")
    return open_backend(request.param)


def test_the_real_pointer_reaches_each_corner(backend):
    user = Sitter(backend)
    with user.mouse, Bystander() as other:
        assert other.at == 700 + 450j
        for aim, corner in ((-23 - 15j, 0j), (23 - 15j, 1399), (23 + 15j, 1399 + 899j), (-23 + 15j, 899j)):
            user.turn(aim)
            user.rest(0.5)
            assert other.at == corner
        assert not other.events


def test_another_program_gets_the_clicks_the_drag_and_the_wheel(backend):
    user = Sitter(backend, smile_action="drag", left_wink_action="scroll", pucker_action="double click")
    with user.mouse, Bystander() as other:
        for channels in (MOUTH, BROWS, {"mouthPucker": 1}, SMILE):
            user.make(channels)
        assert other.events == [("+", 1), ("-", 1), ("+", 3), ("-", 3), *[("+", 1), ("-", 1)] * 2, ("+", 1)]
        assert other.holding
        user.frame(confidence=0)
        assert not other.holding
        user.rest(1)
        user.make(WINK)
        for aim, button in ((5j, 5), (-5j, 4), (5, 7), (-5, 6)):
            user.turn(aim)
            other.events.clear()
            user.rest(1)
            assert set(other.events) == {("+", button), ("-", button)}


def test_another_program_gets_the_keys(x_display):
    user = Sitter(open_backend("x11"), mouth_action="hold key", mouth_key="ctrl+pagedown")
    with Bystander() as other:
        with user.mouse:
            user.rest(0.5, MOUTH)
            assert other.holding
        assert other.events == [("+", "Control_L"), ("+", "Next"), ("-", "Next"), ("-", "Control_L")]


def test_a_real_mouse_takes_the_real_pointer(backend, xdotool):
    user = Sitter(backend, mouth_action="drag")
    with user.mouse, Bystander() as other:
        user.make(MOUTH)
        xdotool("mousemove", 50, 60)
        user.turn(10, 1)
        assert other.at == 50 + 60j and not other.holding
        user.turn(0, 2)
        assert other.at != 50 + 60j


def test_only_one_mouse_moves_the_pointer_at_a_time(x_display):
    with Sitter(open_backend()).mouse, pytest.raises(ProtoposeError, match="already moving"):
        Sitter(open_backend())
    Sitter(open_backend()).mouse.close()


def test_monitors_come_from_the_x_server_with_the_primary_first():
    def monitor(x, primary):
        return SimpleNamespace(x=x, y=0, width_in_pixels=700, height_in_pixels=900, primary=primary)

    root = SimpleNamespace(
        xrandr_get_monitors=lambda: SimpleNamespace(monitors=[monitor(0, 0), monitor(700, 1)]),
        get_geometry=lambda: None,
    )
    display = SimpleNamespace(screen=lambda: SimpleNamespace(root=root))
    assert backends._x11_monitors(display) == [Rect(700, 0, 700, 900), Rect(0, 0, 700, 900)]


@pytest.fixture
def wayland(monkeypatch, tmp_path):
    if sys.platform != "linux":
        pytest.skip("Wayland is Linux's")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-test")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setattr(backends, "UINPUT", tmp_path / "uinput")
    return tmp_path / "uinput"


def test_wayland_without_evdev_says_what_to_install(wayland, monkeypatch):
    monkeypatch.setitem(sys.modules, "evdev", None)
    with pytest.raises(ProtoposeError, match=r"pip install pynput evdev"):
        open_backend()


def test_wayland_without_uinput_gives_the_rule(wayland):
    pytest.importorskip("evdev")
    with pytest.raises(ProtoposeError, match=r"modprobe uinput.*uaccess"):
        open_backend()


def test_wayland_gets_absolute_events_from_a_virtual_mouse(wayland, monkeypatch):
    evdev, written = pytest.importorskip("evdev"), []
    codes = evdev.ecodes

    def virtual(abilities, name):
        def write(kind, code, value):
            assert code in [each[0] if isinstance(each, tuple) else each for each in abilities[kind]]
            written.append((kind, code, value))

        return SimpleNamespace(write=write, syn=lambda: None, close=lambda: None)

    wayland.touch()
    monkeypatch.setattr(evdev, "UInput", virtual)
    monkeypatch.setattr(evdev, "list_devices", list)
    user = Sitter(open_backend(), mouth_action="drag", brows_action="key")
    with user.mouse:
        user.turn(23 - 15j)
        user.rest(1)
        (_, _, x), (_, _, y) = written[-2:]
        assert (x * 1920 >> 15, y * 1080 >> 15) == (1919, 0)
        user.make(BROWS)
        user.make(MOUTH)
    keys = [event[1:] for event in written if event[0] == codes.EV_KEY]
    assert keys == [(codes.KEY_ENTER, 1), (codes.KEY_ENTER, 0), (codes.BTN_LEFT, 1), (codes.BTN_LEFT, 0)]


def test_wayland_types_by_the_layout_that_xwayland_has_or_else_by_number(wayland, x_server, monkeypatch):
    evdev, pressed = pytest.importorskip("evdev"), []

    def write(kind, code, value):
        pressed.extend([evdev.ecodes.KEY[code].removeprefix("KEY_")] * value)

    wayland.touch()
    monkeypatch.setenv("DISPLAY", x_server.name)
    monkeypatch.setattr(evdev, "UInput", lambda *_: SimpleNamespace(write=write, syn=lambda: None))
    monkeypatch.setattr(evdev, "list_devices", list)
    backend = open_backend()
    for character in "a?é":
        backend.enter(character)
    assert pressed == ["A", "LEFTSHIFT", "SLASH", "LEFTCTRL", "LEFTSHIFT", "U", "E", "9", "SPACE"]


def test_every_key_has_a_name_in_x11_and_in_pynput(x_display):
    from Xlib import XK

    assert all(XK.string_to_keysym(key.x11) for key in KEYS.values())
    named = pytest.importorskip("pynput.keyboard").Key.__members__
    assert all(len(key.pynput) == 1 or key.pynput in named for key in KEYS.values())


@pytest.mark.parametrize("text", ["", "ctrl+", "a+b", "hyper+c", "é"])
def test_a_key_that_does_not_exist_is_named(text):
    with pytest.raises(ProtoposeError, match="is not a key"):
        parse_keys(text)
