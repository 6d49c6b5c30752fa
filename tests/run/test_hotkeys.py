import ctypes
import sys
from itertools import islice
from types import SimpleNamespace

import pytest
from quartz import CAPS_LOCK, COMMAND, CONTROL, OPTION, Quartz
from rigs import MjpegServer, spawn, wait_until

from tracker.demo import clip
from tracker.outputs.base import Controls
from tracker.run import hotkeys, key_listeners
from tracker.run.hotkeys import Hotkeys
from tracker.settings import HotkeySettings

LEFT_CTRL, LEFT_ALT, RIGHT_ALT, SHIFT, BREAK, C, P = 0xA2, 0xA4, 0xA5, 0xA0, 0x03, 0x43, 0x50


def test_hotkeys_work_while_a_game_has_grabbed_the_keyboard(xdotool):
    from Xlib import X, display

    game, controls = display.Display(), Controls()
    window = game.screen().root.create_window(0, 0, 100, 100, 0, X.CopyFromParent)
    window.map()
    assert window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == X.GrabSuccess
    with Hotkeys(HotkeySettings(pause="F9"), controls) as listening:
        assert listening.problem is None
        xdotool("key", "c", "ctrl+c", "ctrl+alt+c", "Num_Lock", "ctrl+alt+c", "Num_Lock")
        xdotool("keydown", "F9", "sleep", 0.9, "keyup", "F9", "key", "ctrl+alt+c")  # held, it repeats
        wait_until(lambda: controls.centrings == 3)
    xdotool("key", "F9")
    game.close()
    assert controls == Controls(paused=True, centrings=3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (HotkeySettings(centre="ctrl+"), "not a hotkey"),
        (HotkeySettings(centre="hyper+c"), "not a hotkey"),
        (HotkeySettings(centre="Alt + Control + P"), "cannot share"),
    ],
)
def test_a_bad_hotkey_is_a_problem_not_a_crash(keys, words):
    assert words in Hotkeys(keys, Controls()).problem


class WindowsKeyboard:
    """Calls a low-level hook as Windows does: before the key's own state changes."""

    def __init__(self):
        self.down, self.hook = set(), None

    def listener(self, win32_event_filter):
        self.hook = win32_event_filter
        return SimpleNamespace(start=list, wait=list, stop=list)

    def press(self, *codes, scan=0):
        for code in codes:
            assert self.hook(0x100, SimpleNamespace(vkCode=code, scanCode=scan)) is False
            self.down.add(code)

    def release(self):
        for code in tuple(self.down):
            self.hook(0x101, SimpleNamespace(vkCode=code, scanCode=0))
        self.down.clear()


@pytest.fixture
def windows(monkeypatch):
    keys = WindowsKeyboard()
    user32 = SimpleNamespace(GetAsyncKeyState=lambda code: -0x8000 * (code in keys.down))
    monkeypatch.setattr(key_listeners, "ctypes", SimpleNamespace(WinDLL=lambda _: user32))
    monkeypatch.setitem(sys.modules, "pynput.keyboard", SimpleNamespace(Listener=keys.listener))
    monkeypatch.setattr(hotkeys, "sys", SimpleNamespace(platform="win32"))
    return keys


@pytest.mark.parametrize(
    ("codes", "centrings"),
    [
        ((LEFT_CTRL, LEFT_ALT, C), 1),
        ((LEFT_CTRL, RIGHT_ALT, C), 1),
        ((LEFT_CTRL, LEFT_ALT, C, C, C), 1),
        ((LEFT_CTRL, C), 0),
        ((LEFT_CTRL, LEFT_ALT, SHIFT, C), 0),
    ],
)
def test_windows_takes_either_alt_and_acts_once_on_the_exact_chord(windows, codes, centrings):
    with Hotkeys(HotkeySettings(), controls := Controls()):
        for _ in range(2):
            windows.press(*codes)
            windows.release()
    assert controls == Controls(centrings=2 * centrings)


def test_on_windows_a_letter_typed_with_altgr_is_no_hotkey(windows):
    with Hotkeys(HotkeySettings(), controls := Controls()):
        windows.press(LEFT_CTRL, scan=0x21D)
        windows.press(RIGHT_ALT, C)
    assert controls == Controls()


def test_on_windows_keys_let_go_on_the_lock_screen_are_not_held(windows):
    with Hotkeys(HotkeySettings(pause="ctrl+pause"), controls := Controls()):
        windows.press(LEFT_CTRL, LEFT_ALT)
        windows.down.clear()
        windows.press(C, LEFT_CTRL, BREAK)
    assert controls == Controls(paused=True)


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
@pytest.mark.parametrize("alt", [LEFT_ALT, RIGHT_ALT])
def test_windows_itself_passes_on_keys_that_a_program_sends(alt):
    def sent_and_heard():  # again and again, since the hook takes a moment to start
        for code, up in ((LEFT_CTRL, 0), (alt, 0), (C, 0), (C, 2), (alt, 2), (LEFT_CTRL, 2)):
            ctypes.windll.user32.keybd_event(code, 0, up | (code == RIGHT_ALT), 0)
        return controls.centrings

    with Hotkeys(HotkeySettings(), controls := Controls()):
        wait_until(sent_and_heard)
    assert not controls.paused


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setitem(sys.modules, "Quartz", quartz := Quartz())
    monkeypatch.setitem(sys.modules, "pynput", None)  # its listener would kill the process
    monkeypatch.setattr(hotkeys, "sys", SimpleNamespace(platform="darwin"))
    return quartz


def test_a_mac_acts_once_on_the_exact_chord_and_outlives_a_timeout(mac):
    with Hotkeys(HotkeySettings(pause="f9"), controls := Controls()):
        mac.press(8, CONTROL | OPTION | CAPS_LOCK)
        mac.press(8, CONTROL | OPTION, repeat=True)
        mac.press(8, CONTROL | OPTION | COMMAND)
        mac.time_out()
        mac.press(101)
    mac.press(101)
    assert controls == Controls(paused=True, centrings=1)


def test_a_mac_says_what_it_lacks(mac):
    assert "no key insert" in Hotkeys(HotkeySettings(pause="insert"), Controls()).problem
    mac.allowed = False
    assert "Input Monitoring" in Hotkeys(HotkeySettings(), Controls()).problem


def test_a_command_names_its_keys_and_takes_the_resting_face(xdotool):
    with (
        MjpegServer([clip.render(clip.REST)]) as camera,
        spawn("track", camera.url, "--send", "jsonl") as run,
    ):
        try:
            assert any('"tracking"' in line for line in run.stdout)
            xdotool("key", "ctrl+alt+r")
            assert len(list(islice(run.stdout, 30))) == 30
        finally:
            run.terminate()
        told = run.communicate(timeout=30)[1]
    assert "Resting face: Ctrl+Alt+R." in told and "This is now your resting face." in told
