import time
import wave

import cv2_enumerate_cameras
import pytest
from pointing import MOUTH, Bystander, Desk, Sitter
from rigs import MjpegServer, wait_until

from tracker.demo import clip
from tracker.mouse.screens import Rect
from tracker.mouse.settings import MouseSettings
from tracker.run.options import RunOptions
from tracker.settings import CameraSettings, Settings
from tracker.ui.engine import Feed
from tracker.ui.qt import start_qt


@pytest.fixture
def wait(x_display):
    app = start_qt()
    return lambda condition: wait_until(condition, 60, app.processEvents)


@pytest.fixture(scope="module")
def sitting():
    return [clip.render(channels={"mouthPucker": float(n > 45)}, noise=2, seed=n) for n in range(60)]


@pytest.fixture
def window(wait, sitting, config_folder, monkeypatch):
    """With the mouse switched on, and pointing."""
    from tracker.ui import revert_timer
    from tracker.ui.window import Window

    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: [])
    monkeypatch.setattr(revert_timer, "_TRIAL_SECONDS", 1.0)
    monkeypatch.setattr("tracker.mouse.mouse._CENTRE_SECONDS", 0.2)
    (config_folder / "settings.toml").write_text("[window]\noutputs = 'mouse'")
    with MjpegServer(sitting) as camera:
        window = Window(Settings(), RunOptions(camera.url))
        window.show()
        window.app = start_qt()
        window.mouse, window.url = window.panels["Mouse"], camera.url
        window.tabs.setCurrentIndex(list(window.panels).index("Mouse"))
        try:
            wait(lambda: pointing(window))
            yield window
        finally:
            window.close()
            wait(lambda: window.mouse.overlay.view is None)


def pointing(window):
    return (view := window.mouse.overlay.view) and view.state == "pointing"


def by_head(window):
    window.mouse.memory.clicked = time.monotonic()


def test_meters_move_and_settings_reach_the_running_mouse_without_a_new_centre(window, wait, xdotool):
    panel, states = window.mouse, set()
    wait(lambda: panel.cards["pucker"].level > 0.4)
    panel.overlay.presented.connect(lambda view: states.add(view and view.state))
    window.host.change(MouseSettings, gain=2.0, smile_action="key", smile_key="hyper")
    wait(lambda: panel.overlay.view.settings.gain == 2)
    assert states == {"pointing"} and "not a key" in window.notices.messages["mouse keys"]

    box = panel.overlay.view.palette
    xdotool("mousemove", box.left + 20, box.top + 20, "click", 1)
    wait(lambda: Settings().get(MouseSettings).dwell)
    window.pause.click()
    wait(panel.overlay.pad.isVisible)
    xdotool("mousemove", box.left, 450, "click", 1)
    wait(lambda: not window.engine.controls.paused)


def answer(window, words):
    from PySide6.QtWidgets import QPushButton

    next(b for b in window.notices.findChildren(QPushButton) if b.text() == words and b.isVisible()).click()


def test_no_click_or_double_click_on_the_switch_or_on_reset_is_enough(window, wait):
    window.host.change(MouseSettings, gain=3.0)
    for control in (window.mouse.reset, window.mouse.switch):
        control.click()
        control.click()
    assert window.mouse.switch.isChecked() and Settings().get(MouseSettings).gain == 3
    wait(window.notices.isVisible)
    window.app.processEvents()
    answer(window, "Switch off")
    wait(lambda: not window.mouse.overlay.palette.isVisible())
    assert not window.mouse.switch.isChecked()


def test_the_close_button_asks_before_it_ends_the_pointer(window, wait):
    from Xlib import X, display
    from Xlib.protocol.event import ClientMessage

    def click_close():
        """As a window manager passes it on."""
        server = display.Display()
        target, atom = server.create_resource_object("window", int(window.winId())), server.intern_atom
        data = 32, [atom("WM_DELETE_WINDOW"), X.CurrentTime, 0, 0, 0]
        target.send_event(ClientMessage(window=target, client_type=atom("WM_PROTOCOLS"), data=data))
        server.sync()
        server.close()

    click_close()
    click_close()
    wait(lambda: "stops the pointer" in window.notices.messages.get("question", ""))
    frames = window.engine.monitor.frames
    wait(lambda: window.engine.monitor.frames > frames + 10)
    assert window.isVisible() and pointing(window)
    answer(window, "Quit")
    assert not window.isVisible()


def test_a_real_mouse_types_on_the_keyboard_and_stops_the_set_up(window, wait, xdotool):
    overlay = window.mouse.overlay
    with Bystander() as other:
        overlay.chosen.emit("keyboard")
        wait(lambda: overlay.keyboard.isVisible() and overlay.keyboard.windowHandle().isExposed())
        box = overlay.view.keyboard.box
        xdotool("mousemove", box.left + 10, box.top + 10, "click", 1)
        wait(lambda: other.events == [("+", "Escape"), ("-", "Escape")])
    window.mouse.set_up_button.click()
    wait(lambda: overlay.set_up.isVisible() and overlay.set_up.windowHandle().isExposed())
    xdotool("mousemove", 300, 300, "click", 1)
    wait(lambda: not overlay.set_up.isVisible() and pointing(window))


def test_changes_by_head_that_take_the_pointer_away_are_undone(window, wait):
    for change in (
        lambda: window.use_feed(Feed("demo")),
        lambda: window.host.change(MouseSettings, target="hand"),
        lambda: window.host.change(CameraSettings, rotate=180),
    ):
        by_head(window)
        change()
        wait(lambda: not pointing(window))
        wait(lambda: pointing(window))
        assert window.choices.feed.text == window.url and window.mouse.overlay.view.settings.target == "face"


def test_the_demo_does_not_get_a_pointer_that_was_given_to_the_camera(window, wait):
    window.use_feed(Feed("demo"))
    wait(lambda: "A recording" in window.notices.messages.get("mouse", ""))
    assert window.mouse.overlay.view is None


def test_the_countdown_is_drawn_round_the_pointer_and_lets_clicks_through(wait, xdotool):
    from tracker.ui import theme
    from tracker.ui.pointer_overlay import PointerOverlay

    user, overlay = Sitter(Desk(Rect(0, 0, 1400, 900))), PointerOverlay()
    user.rest(0.25, MOUTH)
    with Bystander() as other:
        overlay.present(user.view)
        wait(lambda: overlay.ring.windowHandle().isExposed())
        assert overlay.ring.geometry().adjusted(28, 28, -28, -28).contains(700, 450)
        drawn = overlay.ring.grab().toImage()
        assert drawn.pixelColor(54, 30) == theme.ACCENT != drawn.pixelColor(12, 12)
        xdotool("mousemove", 724, 450, "click", 1)
        wait(lambda: other.events == [("+", 1), ("-", 1)])
        overlay.present(None)


@pytest.mark.parametrize("sound", [True, False])
def test_each_click_plays_a_sound_unless_that_is_turned_off(wait, tmp_path, monkeypatch, sound):
    from tracker.ui.pointer_overlay import PointerOverlay

    (player := tmp_path / "paplay").write_text(f'#!/bin/sh\n/bin/cp "$1" {tmp_path}/heard-$$.wav\n')
    player.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    user, overlay = Sitter(Desk(Rect(0, 0, 1400, 900)), sound=sound), PointerOverlay()
    for channels in ({}, MOUTH, {}, MOUTH):
        user.make(channels)
        overlay.present(user.view)
    overlay.present(None)
    wait(lambda: all(process.poll() is not None for process in overlay.sound._playing))
    heard = list(tmp_path.glob("heard-*.wav"))
    assert len(heard) == 2 * sound
    for path in heard:
        with wave.open(str(path)) as file:
            assert 0.02 < file.getnframes() / file.getframerate() < 0.2 and any(file.readframes(500))
