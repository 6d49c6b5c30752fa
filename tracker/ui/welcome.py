"""The first run's question, which the head alone can answer before Protopose has been given the pointer."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QPushButton, QSizePolicy, QWidget

from tracker.mouse.aiming import AimFilter
from tracker.tracking.result import Result
from tracker.ui import theme
from tracker.ui.overlay_window import draw_arc

# For each answer, the tab that serves it and its words.
_ANSWERS = {
    "Games": "Games\nLook around by turning your head",
    "Mouse": "The mouse\nPoint, click and type with no hands",
    "Avatar": "An avatar\nA character that moves as you do",
    "Record": "Recordings\nPose and expression, as a table",
}
_GAIN = 32.0  # px a degree
_REST_SECONDS, _CONFIRM_SECONDS = 1.0, 4.0  # on a button; and to reach the next Yes
_LONGEST_GAP = 0.4  # seconds between frames


class Welcome(QFrame):
    """The card that asks what the user came for. `answered` gives a tab's title, or "" for none.

    The head steers a dot, which stops at the card's sides and so needs no centre. Anyone who reads the card
    rests the dot on something, so an answer by head counts only if the dot then follows Yes to two places.
    """

    answered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "news")
        self.buttons = {title: theme.button(words) for title, words in _ANSWERS.items()}
        self.yes, self.skip = theme.button("Yes", role="main"), theme.button("Not now")
        self.yes.setStyleSheet("min-height: 48px; min-width: 48px")
        self.dot = _Dot(self)
        self._filter, self._seen_at = AimFilter(), -1.0
        self._under: QPushButton | None = None
        self._rested, self._offered, self._offered_at = 0.0, "", 0.0
        self._confirmed = False  # whether the first Yes has been given
        self._lay_out()
        for title, button in (*self.buttons.items(), ("", self.skip)):
            button.clicked.connect(lambda _=False, title=title: self.answered.emit(title))
        self.yes.clicked.connect(lambda: self.answered.emit(self._offered))

    def _lay_out(self) -> None:
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(18, 10, 18, 18)
        top = QHBoxLayout()
        top.addWidget(theme.label("What did you come for?", "prompt"), 1)
        top.addWidget(self.skip)
        grid.addLayout(top, 0, 0, 1, 2)
        how = "Click one. Or turn your head to rest the dot on one, and then on each Yes."
        grid.addWidget(theme.label(how, wrap=True), 1, 0, 1, 2)
        for index, button in enumerate(self.buttons.values()):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.setStyleSheet("min-height: 80px")
            grid.addWidget(button, 2 + 2 * (index // 2), index % 2)
            grid.setColumnStretch(index % 2, 1)
        grid.setRowMinimumHeight(3, 64)
        grid.addWidget(self.yes, 3, 0)
        self.yes.hide()
        self.dot.raise_()

    def steer(self, result: Result) -> None:
        """Move the dot with this frame's head."""
        if (pose := result.steady_pose) is None or result.confidence < 0.6:
            return
        aim, elapsed, self._seen_at = complex(pose.yaw, -pose.pitch), result.time - self._seen_at, result.time
        if not 0 < elapsed <= _LONGEST_GAP:
            self._filter.restart(aim)
            self._rested = 0.0
            if self.dot.at is None:
                self.dot.at = QRectF(self._grid.cellRect(3, 0) | self._grid.cellRect(3, 1)).center()
            return
        before = self._filter.aim
        self.dot.shift((self._filter.update(aim, elapsed, 0.0) - before) * _GAIN)
        self._rest(result.time, elapsed)

    def _rest(self, now: float, elapsed: float) -> None:
        assert self.dot.at is not None
        at, choices = self.dot.at.toPoint(), (*self.buttons.values(), self.yes)
        under = next((each for each in choices if each.isVisible() and each.geometry().contains(at)), None)
        before = self._rested if under is self._under else 0.0
        self._under, self._rested = under, before + elapsed if under else 0.0
        self.dot.progress = min(self._rested / _REST_SECONDS, 1.0)
        if before < _REST_SECONDS <= self._rested:
            if under is not self.yes:
                self._offer(next(title for title, each in self.buttons.items() if each is under), now)
            elif self._confirmed:
                self.yes.click()
            else:
                self._offer(self._offered, now, confirmed=True)
        elif self._offered and under is not self.yes and now - self._offered_at > _CONFIRM_SECONDS:
            self._offer("", now)

    def _offer(self, title: str, now: float, *, confirmed: bool = False) -> None:
        self._offered, self._offered_at, self._confirmed = title, now, confirmed
        for name, button in self.buttons.items():
            button.setCheckable(name == title)
            button.setChecked(name == title)
            button.update()
        if title:  # on the other side, where neither staying nor looking back to the middle finds it
            self._grid.removeWidget(self.yes)
            column = (list(self.buttons).index(title) + (not confirmed)) % 2
            self._grid.addWidget(self.yes, 3, column, Qt.AlignmentFlag.AlignCenter)
        self.yes.setText(f"Yes\n{1 + confirmed} of 2")
        self.yes.setVisible(bool(title))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.dot.setGeometry(self.rect())


class _Dot(QWidget):
    """A clear sheet over the card, on which the dot and its countdown are drawn."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.at: QPointF | None = None
        self.progress = 0.0

    def shift(self, by: complex) -> None:
        assert self.at is not None
        x, y = self.at.x() + by.real, self.at.y() + by.imag
        self.at = QPointF(min(max(x, 8), self.width() - 8), min(max(y, 8), self.height() - 8))
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.at is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_arc(painter, self.at, 17, self.progress, theme.MUTED)
                painter.setPen(theme.stroke(theme.BACKGROUND, 2))
                painter.setBrush(theme.TEXT)
                painter.drawEllipse(self.at, 7, 7)
