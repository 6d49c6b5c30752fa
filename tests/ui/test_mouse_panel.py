import time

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


def test_switching_off_by_head_takes_two_clicks(window, wait):
    by_head(window)
    window.mouse.switch.click()
    assert window.mouse.switch.isChecked() and window.mouse.warning.isVisible()
    window.mouse.switch.click()
    wait(lambda: not window.mouse.overlay.palette.isVisible())
    assert not window.mouse.switch.isChecked()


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
