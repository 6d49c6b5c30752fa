import signal
import time
import tomllib
from dataclasses import replace

import cv2_enumerate_cameras
import numpy as np
import pytest
from rigs import MjpegServer, spawn, wait_until, write_video

from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.mouse.settings import MouseSettings
from tracker.run.options import RunOptions
from tracker.settings import CameraSettings, Settings, TrackingSettings
from tracker.ui.qt import start_qt


class User:
    """Opens the window on the Xvfb, and types at it through the X server."""

    def __init__(self, xdotool):
        self.app, self.xdotool, self.window = start_qt(), xdotool, None

    def open(self, source="", **options):
        from tracker.ui.window import Window

        self.window = Window(Settings(), RunOptions(str(source), **options))
        self.window.show()
        self.wait(lambda: self.window.windowHandle().isExposed())
        self.xdotool("windowfocus", int(self.window.winId()))
        self.wait(self.window.isActiveWindow)
        return self.window

    def wait(self, condition):
        return wait_until(condition, 90, self.app.processEvents)

    def sees(self, state):
        self.wait(lambda: state in self.window.status.state.text())

    def reads(self, words):
        self.wait(lambda: any(words in text for text in self.window.notices.messages.values()))

    def press(self, *keys):
        self.xdotool("key", *keys)

    def tab_to(self, widget):
        for _ in range(60):
            if (focused := self.app.focusWidget()) is widget:
                return
            self.press("Tab")
            self.wait(lambda before=focused: self.app.focusWidget() is not before)
        raise AssertionError(f"the keyboard cannot reach {widget.accessibleName()}")


@pytest.fixture
def user(xdotool, monkeypatch):
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: [])
    user = User(xdotool)
    yield user
    if user.window is not None:
        user.window.close()


@pytest.fixture(scope="module")
def sitting():
    """Someone who sits still, to the left of the picture."""
    return [clip.render(clip.REST._replace(x=-10), noise=2, seed=seed) for seed in range(8)]


@pytest.fixture
def camera(sitting):
    with MjpegServer(sitting) as server:
        yield server


def pixels(widget):
    image = widget.grab().toImage()
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3]


@pytest.mark.parametrize("mirror", ["true", "false"])
def test_a_file_plays_and_a_right_turn_is_positive_mirrored_or_not(
    user, receiver, config_folder, tmp_path, mirror
):
    (config_folder / "settings.toml").write_text(
        f"[window]\nmirror = {mirror}\noutputs = 'opentrack'\n[opentrack]\nport = {receiver.port}"
    )
    yaws = np.interp(range(75), [45, 60], [0, 20])
    frames = (clip.render(clip.REST._replace(yaw=yaw, x=-10), background="plain") for yaw in yaws)
    window = user.open(write_video(tmp_path / "turn.mp4", frames))
    user.sees("Tracking")
    user.wait(lambda: float(window.pose.angles["yaw"].text().strip("°-") or 0) > 12)
    assert window.pose.angles["yaw"].text().startswith("+")
    blue, _, red = pixels(window.preview).astype(int).transpose(2, 0, 1)
    skin = np.nonzero(red > blue + 50)[1].mean() / red.shape[1]
    assert (skin > 0.5) == (mirror == "true")
    user.sees("Finished")
    assert receiver.poses()[-2, 3] == pytest.approx(20, abs=7)


def test_a_stream_that_is_killed_is_said_to_be_and_comes_back(user, camera):
    window = user.open(camera.url)
    user.sees("Tracking")
    user.wait(lambda: "frames/s" in window.status.load.text())
    camera.kill()
    user.sees("Lost")
    user.reads("Trying again")
    user.wait(lambda: window.pose.angles["yaw"].text() == "-")
    camera.start()
    user.sees("Tracking")
    user.wait(lambda: "source" not in window.notices.messages)


def test_the_keyboard_sets_up_games_and_the_choice_is_kept(user, camera, receiver, config_folder):
    window = user.open(camera.url)
    games = window.panels["Games"]
    user.tab_to(games.forms[0].editors["port"])
    user.xdotool("type", receiver.port)
    user.tab_to(games.switch)
    user.press("space")
    user.wait(receiver.datagrams)
    saved = tomllib.loads((config_folder / "settings.toml").read_text())
    assert saved["opentrack"] == {"port": receiver.port} and saved["window"] == {"outputs": "opentrack"}

    user.press("alt+p")
    user.sees("Paused")
    user.press("ctrl+alt+p", "alt+c")
    user.sees("Tracking")
    user.wait(lambda: window.engine.controls.centrings == 1)
    assert not window.pause.isChecked()

    user.tab_to(games.switch)
    user.press("space")
    user.wait(lambda: not games.switch.isChecked())
    user.tab_to(games.reset)
    user.press("Return")
    user.wait(lambda: games.forms[0].editors["port"].value() == 4242)


def test_every_control_has_a_name_and_takes_the_keyboard(user):
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QLineEdit, QPushButton

    window = user.open()
    kinds = (QAbstractSpinBox, QCheckBox, QComboBox, QLineEdit, QPushButton)
    controls = [w for kind in kinds for w in window.findChildren(kind) if not isinstance(w.parent(), kinds)]
    assert len(controls) > 30
    for control in controls:
        assert control.accessibleName() and control.focusPolicy() & Qt.FocusPolicy.TabFocus, control


def test_with_no_camera_it_says_so_and_offers_the_demo_with_an_avatar(user):
    window = user.open()
    user.reads("No camera was found")
    user.tab_to(window.sources)
    user.press("End")
    user.wait(lambda: window.engine.monitor.sight and window.engine.monitor.sight.result.pose)
    assert window.sources.currentText() == "Demo" and "source" not in window.notices.messages
    avatar = window.panels["Avatar"]
    window.tabs.setCurrentIndex(list(window.panels).index("Avatar"))
    avatar.switch.click()
    user.wait(lambda: avatar.picture.isVisible() and pixels(avatar.picture).std() > 50)


def test_problems_are_shown_without_blocking_and_tracking_goes_on(user, camera, config_folder, tmp_path):
    (config_folder / "settings.toml").write_text("[camera\n")
    window = user.open(camera.url, profile=str(tmp_path / "<b>gone.npz"), send=["opentrack://127.0.0.1:0"])
    for words in ("is damaged", "<b>gone.npz", "from 1 to 65535"):
        user.reads(words)
    user.sees("Tracking")
    window.panels["Settings"].forms[-1].editors["mirror"].click()
    user.reads("not saved")
    assert (
        config_folder / "settings.toml"
    ).read_text() == "[camera\n" and user.app.activeModalWidget() is None


def test_a_calibration_can_be_skipped_through_or_cancelled(user, camera, config_folder):
    window = user.open(camera.url)
    user.sees("Tracking")
    user.press("alt+l")
    user.wait(window.prompts.isVisible)
    user.press("Escape")
    user.wait(lambda: window.prompts.isHidden() and window.calibrate.isEnabled())
    user.press("alt+l")
    for number in range(1, 8):
        user.wait(
            lambda n=number: window.prompts.isVisible() and f"Step {n} of" in window.prompts.step.text()
        )
        user.press("alt+k")
    user.reads("No profile was saved")
    user.sees("Tracking")
    assert not list(config_folder.rglob("*.npz"))


def test_a_calibration_makes_a_profile_and_puts_it_to_use(user, demo_clip, config_folder):
    with MjpegServer(shot.frame for shot in demo_clip) as server:
        window = user.open(server.url)
        user.wait(window.calibrate.isEnabled)
        user.press("alt+l")
        user.wait(lambda: "Step 3" in window.prompts.step.text())  # it has seen both turns
        assert "Yaw: -" in window.prompts.coverage.text()
        user.wait(lambda: window.prompts.skip.click() or "calibration" in window.notices.messages)
        user.wait(window.calibrate.isEnabled)
    (profile,) = (config_folder / "profiles").iterdir()
    assert (
        "saved and in use" in window.notices.messages["calibration"]
        and "profile" not in window.notices.messages
    )
    assert window.profiles.currentText() == profile.stem and Settings().get(TrackingSettings).profile == str(
        profile
    )


def test_a_click_on_the_picture_chooses_the_face(user):
    from PySide6.QtCore import QPoint

    def two(step):
        sway = 8 * np.sin(step * np.pi / 10)
        left = clip.render(clip.REST._replace(x=-14, z=62, yaw=sway), noise=2, seed=step)
        return clip.render(clip.REST._replace(x=14, z=62, yaw=-sway), background=left, person=1)

    def side():
        sight = window.engine.monitor.sight
        return sight and sight.result.pose and np.sign(sight.result.pose.x)

    with MjpegServer(map(two, range(20))) as server:
        window = user.open(server.url)
        for _ in range(2):
            wanted, preview = -user.wait(side), window.preview
            user.wait(lambda: window._shown)
            width = preview.fitting(640, 480)[0]
            point = preview.rect().center() + QPoint(int(-wanted * 0.2 * width), 0)  # it is mirrored
            user.xdotool("mousemove", *preview.mapToGlobal(point).toTuple(), "click", 1)
            user.wait(lambda sign=wanted: side() == sign)


def test_the_saved_profiles_can_be_recognised_among(user, camera, config_folder):
    (config_folder / "profiles").mkdir()
    for person in (0, 1):
        with Calibration() as calibration:
            for shot in replace(clip.CALIBRATION, seconds=7, fps=10, person=person):
                calibration.update(shot.frame, shot.time)
            calibration.finish().save(config_folder / "profiles" / f"person {person}.npz")
    window = user.open(camera.url)
    window.profiles.activated.emit(window.profiles.findText("Recognise who is in view"))
    user.reads("Recognised person 0")
    assert Settings().get(TrackingSettings).profile == str(config_folder / "profiles")
    assert window.profiles.currentText() == "Recognise who is in view"


def test_a_minimised_window_draws_nothing_and_still_sends(user, camera, receiver):
    window = user.open(camera.url, send=[f"opentrack://127.0.0.1:{receiver.port}"])
    user.sees("Tracking")
    window.showMinimized()
    assert not window.engine.monitor.watched
    receiver.datagrams()
    user.wait(receiver.datagrams)


def test_the_command_opens_the_window_and_sigterm_closes_it_cleanly(xdotool, camera, receiver):
    with spawn("window", camera.url, "--send", f"opentrack://127.0.0.1:{receiver.port}") as process:
        try:
            wait_until(lambda: receiver.poses().any(), 120)
            assert xdotool("search", "--onlyvisible", "--name", "^Protopose$")
            process.send_signal(signal.SIGTERM)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 0 and "Traceback" not in errors
    assert not receiver.poses()[-1].any()  # the view is left centred


def test_the_field_of_view_can_be_set_from_the_keyboard_and_unset_again(user, config_folder):
    window = user.open()
    form = window.panels["Settings"].forms[0]
    window.tabs.setCurrentIndex(list(window.panels).index("Settings"))
    assert form.editors["fov"].text() == "Not set"
    user.tab_to(form.editors["fov"])
    user.press("Up")
    user.wait(lambda: Settings().get(CameraSettings).fov == 60)
    window.panels["Settings"].reset.click()
    assert (
        "fov" not in (config_folder / "settings.toml").read_text() and form.editors["fov"].text() == "Not set"
    )


def test_every_control_is_large_and_in_view_on_a_small_laptop(user):
    from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar

    window = user.open()
    window.host.change(MouseSettings, mouth_action="key")  # which shows the most settings
    window.resize(1120, 690)  # what 1366 x 768 leaves
    kinds, checked = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit), set()
    for index, panel in enumerate(window.panels.values()):
        window.tabs.setCurrentIndex(index)
        for page in range(panel.pages.count() if panel.pages else 1):
            panel.pages and panel.pages.setCurrentIndex(page)
            for _ in range(3):
                user.app.processEvents()
            scroller = window.tabs.currentWidget()
            assert window.height() == 690
            assert not scroller.verticalScrollBar().maximum(), (panel.title, page)
            assert not scroller.horizontalScrollBar().maximum(), (panel.title, page)
            for control in (each for kind in kinds for each in window.findChildren(kind)):
                if control.isVisible() and not isinstance(control.parent(), kinds):
                    checked.add(control)
                    assert min(control.width(), control.height()) >= 40, control.accessibleName()
    assert len(checked) > 90
    for bar in window.findChildren(QTabBar):
        assert all(min(bar.tabRect(n).size().toTuple()) >= 40 for n in range(bar.count()))
    assert all(box.view().sizeHintForRow(0) >= 40 for box in checked if isinstance(box, QComboBox))
    arrows = {box.buttonSymbols() for box in checked if isinstance(box, QAbstractSpinBox)}
    assert arrows == {QAbstractSpinBox.ButtonSymbols.NoButtons}


def test_the_large_buttons_step_a_number(user):
    from PySide6.QtWidgets import QToolButton

    buttons = {b.accessibleName(): b for b in user.open().panels["Mouse"].findChildren(QToolButton)}
    for name in ("Gain: more", "Gain: more", "Gain: more", "Gain: less"):
        buttons[name].click()
    assert Settings().get(MouseSettings).gain == 1.2


def test_recordings_go_to_new_files_and_never_start_by_themselves(user, camera, config_folder, tmp_path):
    (config_folder / "settings.toml").write_text(f"[record]\nfolder = '{tmp_path / 'new'}'")
    window = user.open(camera.url)
    user.sees("Tracking")
    window.welcome.buttons["Record"].click()
    for count in (1, 2):
        window.panels["Record"].switch.setChecked(True)
        user.wait(lambda n=count: sum("tracking" in p.read_text() for p in tmp_path.glob("new/*.csv")) == n)
        assert len(list(tmp_path.glob("new/*.about.json"))) == count
        assert "outputs" not in (config_folder / "settings.toml").read_text()
        window.panels["Record"].switch.setChecked(False)


def test_the_resting_face_is_declared_by_hotkey_and_after_a_pause_by_button(user, camera):
    window = user.open(camera.url)
    user.sees("Tracking")
    user.press("ctrl+alt+r")
    user.reads("now your resting face")
    window.rest.click()
    user.reads("Relax your face")
    assert window.engine.controls.rests == 1
    user.reads("now your resting face")


def test_a_form_shows_the_option_in_force_until_that_is_edited(user, camera, config_folder):
    (config_folder / "settings.toml").write_text("[tracking]\nsmoothing = 4")
    window = user.open(camera.url, smoothing=2.0, fov=70.0)
    lens, tracking = window.panels["Settings"].forms[:2]
    assert (tracking.editors["smoothing"].value(), lens.editors["fov"].value()) == (2, 70)
    lens.editors["size"].setCurrentIndex(0)
    assert Settings().get(CameraSettings).fov is None and lens.editors["fov"].value() == 70
    tracking.editors["smoothing"].setValue(4)  # the saved value, so that nothing is saved
    user.wait(lambda: window.engine.run and window.engine.run.about()["options"]["smoothing"] == 4)
    window.panels["Settings"].reset.click()
    assert lens.editors["fov"].text() == "Not set" and window.choices.overrides == {}


def test_the_rows_of_a_long_list_and_of_the_file_dialog_are_large_and_in_view(user, tmp_path, monkeypatch):
    from PySide6.QtWidgets import QFileDialog, QTreeView

    from tracker.ui import theme
    from tracker.ui.panel import choose_file

    choice = theme.Choice()
    choice.addItems(list("abcdefghijklmn"))
    choice.move(100, 450)  # where there is room neither above nor below
    choice.show()
    user.wait(choice.windowHandle().isExposed)
    user.xdotool("mousemove", 120, 470, "click", 1)
    view, until = choice.view(), time.monotonic() + 0.5
    user.wait(lambda: view.isVisible() and time.monotonic() > until)
    assert choice.currentIndex() == 0  # the click that opened it chose nothing
    assert view.viewport().height() >= 14 * 40 and choice.screen().geometry().contains(
        view.window().geometry()
    )
    choice.hidePopup()
    choice.close()

    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.mp4").touch()
    choose_file(user.open(), "Video", "Videos (*.mp4)", print)
    files = user.window.findChild(QFileDialog).findChild(QTreeView)
    user.wait(lambda: files.model().rowCount(files.rootIndex()))
    assert files.visualRect(files.model().index(0, 0, files.rootIndex())).height() >= 40
    files.window().close()
