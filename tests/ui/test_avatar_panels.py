"""The Avatar and Live2D tabs."""

import cv2_enumerate_cameras
import pytest
from rigs import MjpegServer, wait_until
from vtube_studio import VtubeStudio

from tracker.avatar.settings import AvatarSettings
from tracker.demo import clip
from tracker.run.options import RunOptions
from tracker.settings import Settings
from tracker.ui.qt import start_qt


@pytest.fixture
def window(x_display, monkeypatch):
    app = start_qt()
    from tracker.ui.window import Window

    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: [])
    with MjpegServer([clip.render(noise=2, seed=seed) for seed in range(4)]) as camera:
        window = Window(Settings(), RunOptions(camera.url))
        window.show()
        window.wait = lambda condition: wait_until(condition, 90, app.processEvents)
        yield window
        window.close()


def test_one_button_opens_the_full_size_avatar_which_outlives_its_tab(window):
    avatar = window.panels["Avatar"]
    avatar.full_size.click()
    window.wait(lambda: avatar.view is not None and avatar.view.isVisible())
    assert avatar.switch.isChecked() and not avatar.isVisible()
    assert (avatar.view.windowTitle(), avatar.view.width(), avatar.view.height()) == (
        "Protopose avatar",
        1280,
        720,
    )

    window.host.change(AvatarSettings, background="transparent")
    window.wait(lambda: avatar.view.grab().toImage().pixelColor(5, 5).alpha() == 0)
    assert avatar.view.grab().toImage().pixelColor(640, 400).alpha() == 255
    assert avatar.view.windowHandle().format().hasAlpha()

    avatar.view.actions()[0].trigger()
    window.wait(lambda: avatar.view is None)
    assert not avatar.full_size.isChecked() and not window.engine.controls.stopped
    avatar.full_size.click()
    window.wait(lambda: avatar.view is not None)
    avatar.switch.click()
    assert avatar.view is None


def test_the_switch_sends_to_vtube_studio_and_a_refusal_turns_it_off(window):
    panel = window.panels["Live2D"]
    with VtubeStudio() as studio:
        window.host.change(panel.section, port=studio.port)
        studio.allows = False
        panel.switch.click()
        window.wait(lambda: not panel.switch.isChecked())
        assert "refused Protopose permission" in window.notices.messages["vts"]
        studio.allows = True
        panel.switch.click()
        window.wait(lambda: studio.injected and studio.injected[-1]["faceFound"])
        window.wait(lambda: "Sending to VTube Studio." in window.notices.messages.values())
