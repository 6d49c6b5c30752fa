import cv2_enumerate_cameras
import numpy as np
import pytest
from rigs import MjpegServer, wait_until

from tracker.demo import clip
from tracker.run.options import RunOptions
from tracker.settings import Settings
from tracker.tracking.result import Pose, Result
from tracker.ui.qt import start_qt


class Visitor:
    """A head in front of the first run's card."""

    def __init__(self):
        self.app = start_qt()
        from tracker.ui.welcome import Welcome

        self.card, self.answers, self.aim, self.time = Welcome(), [], 7 - 20j, 0.0
        self.card.answered.connect(self.answers.append)
        self.card.resize(610, self.card.sizeHint().height())
        self.card.show()
        self.turn(0, 0.5)

    def turn(self, by, seconds):
        for _ in range(frames := max(round(seconds * 30), 1)):
            self.aim, self.time = self.aim + by / frames, self.time + 1 / 30
            self.card.steer(Result(0, self.time, 1.0, Pose(self.aim.real, -self.aim.imag, 0, 0, 0, 60), {}))
        self.card.layout().activate()

    def rest_on(self, button):
        for _ in range(3):
            miss = button.geometry().center().toPointF() - self.card.dot.at
            self.turn(complex(*miss.toTuple()) / 36, 0.3)
            self.turn(0, 0.2)
        self.turn(0, 1.3)


@pytest.fixture
def visitor(x_display):
    visitor = Visitor()
    yield visitor
    visitor.card.close()


@pytest.mark.parametrize("title", ["Games", "Mouse", "Avatar", "Record"])
def test_the_head_alone_answers(visitor, title):
    for button in (visitor.card.buttons[title], visitor.card.yes, visitor.card.yes):
        assert not visitor.answers
        visitor.rest_on(button)
    assert visitor.answers == [title]


def test_ten_minutes_of_looking_about_answer_nothing(visitor):
    random, start = np.random.default_rng(0), visitor.aim
    for _ in range(400):
        visitor.turn(start + complex(*random.normal(0, 3, 2)) - visitor.aim, 0.5)
        visitor.turn(0, random.uniform(0, 2))
    assert not visitor.answers


def test_choosing_the_mouse_starts_its_set_up_and_the_question_is_not_asked_again(x_display, monkeypatch):
    app = start_qt()
    from tracker.ui.window import Window

    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: [])
    with MjpegServer([clip.render(noise=2, seed=seed) for seed in range(8)]) as camera:
        window = Window(Settings(), RunOptions(camera.url))
        try:
            window.show()
            wait_until(lambda: window.welcome.dot.at, 90, app.processEvents)
            window.welcome.buttons["Mouse"].click()
            wait_until(window.panels["Mouse"].overlay.set_up.isVisible, 30, app.processEvents)
            assert window.welcome.isHidden() and window.panels["Mouse"].isVisible()
        finally:
            window.close()
            app.processEvents()
    again = Window(Settings())
    again.close()
    assert again.welcome.isHidden()
