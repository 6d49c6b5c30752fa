"""The guided calibration's card."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QVBoxLayout

from tracker.ui import theme
from tracker.ui.engine import Engine


class PromptCard(QFrame):
    """The card that shows the guided calibration's step, goals and coverage."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self.setProperty("role", "news")
        self.step, self.prompt = theme.label("", "muted"), theme.label("", "prompt", wrap=True)
        self.hint, self.goals = theme.label(wrap=True), theme.label("", "heading")
        self.coverage = theme.label("", "hint", wrap=True)
        self.skip, self.cancel = theme.button("S&kip this step"), theme.button("Cancel", "Escape")
        self.skip.clicked.connect(lambda: engine.guide.skip() if engine.guide else None)
        self.cancel.clicked.connect(lambda: engine.calibrate(None))
        self.cancel.setShortcut(Qt.Key.Key_Escape)
        self.goals.setStyleSheet(f"color: {theme.ACCENT.name()}")
        top, column = QHBoxLayout(), QVBoxLayout(self)
        top.addWidget(self.step, 1)
        top.addWidget(self.skip)
        top.addWidget(self.cancel)
        column.setContentsMargins(16, 8, 10, 12)
        column.addLayout(top)
        for widget in (self.prompt, self.hint, self.goals, self.coverage):
            column.addWidget(widget)
        self.hide()

    def refresh(self) -> None:
        engine = self._engine
        active, was_active = engine.phase in ("calibrating", "learning"), not self.isHidden()
        self.setVisible(active)
        if not active or engine.guide is None:
            return
        prompt = engine.guide.prompt if engine.phase == "calibrating" else None
        for button in (self.skip, self.cancel):
            button.setEnabled(prompt is not None)
        if not was_active:
            self.skip.setFocus()
        if prompt is None:
            text = "Learning your face"
            self.step.setText("All steps done")
            self.hint.setText("This takes a few seconds. You can relax.")
            self.goals.clear()
        else:
            text = prompt.text
            self.step.setText(
                f"Step {prompt.number} of {prompt.total}  ·  moves on in {prompt.seconds_left:.0f} s"
            )
            self.hint.setText(prompt.hint)
            self.goals.setText(
                "     ".join(f"{'✔' if seen else '○'} {n}" for n, seen in prompt.goals.items())
            )
            self.coverage.setText(f"Seen so far. {engine.coverage}")
        if text != self.prompt.text():
            self.prompt.setText(text)
            QAccessible.updateAccessibility(QAccessibleEvent(self.prompt, QAccessible.Event.Alert))
            QApplication.beep()  # for someone who has turned away from the screen
