"""A gesture's live meter, with its threshold marked, above its settings."""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tracker.mouse.settings import KEY_ACTIONS, NOTHING, Binding
from tracker.ui import theme
from tracker.ui.form import Form


class GestureCard(QWidget):
    """One gesture's meter and settings. `add_form` puts a form of the named settings on the panel."""

    def __init__(self, name: str, title: str, add_form: Callable[..., Form]) -> None:
        super().__init__()
        self._title, self.level, self._threshold = title, 0.0, 1.0
        self.action = add_form(f"{name}_action")
        self._tuning, self._key = add_form(f"{name}_threshold", f"{name}_hold"), add_form(f"{name}_key")
        for form in (self.action, self._tuning, self._key):
            for editor in form.editors.values():
                editor.setAccessibleName(f"{title}: {editor.accessibleName()}")
        self.setAccessibleName(f"{title} meter")
        self.setFixedHeight(self.fontMetrics().height() + 16)

    def arrange(self, binding: Binding, shown: bool) -> None:
        self._threshold = binding.threshold
        self.setVisible(shown)
        self.action.setVisible(shown)
        self._tuning.setVisible(shown and binding.action != NOTHING)
        self._key.setVisible(shown and binding.action in KEY_ACTIONS)
        self.update()

    def show_level(self, level: float) -> None:
        if round(level, 2) != self.level:
            self.level = round(level, 2)
            self.setAccessibleDescription(f"{self.level:.2f}")
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        over, middle = self.level >= self._threshold, self.height() / 2 + 3
        bar = QRectF(self.width() * 0.42, middle - 5, self.width() * 0.58 - 40, 10)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.TRACK)
            painter.drawLine(0, 0, self.width(), 0)
            painter.setPen(theme.ACCENT)
            row = QRectF(0, 6, self.width(), self.height() - 6)
            painter.drawText(row, Qt.AlignmentFlag.AlignVCenter, self._title)
            painter.setPen(theme.MUTED)
            painter.drawText(
                row, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, f"{self.level:.2f}"
            )
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, share in ((theme.TRACK, 1.0), (theme.WARNING if over else theme.ACCENT, self.level)):
                painter.setBrush(colour)
                painter.drawRoundedRect(QRectF(bar.x(), bar.y(), bar.width() * share, bar.height()), 4, 4)
            mark = bar.x() + bar.width() * self._threshold
            painter.setPen(theme.stroke(theme.TEXT, 2))
            painter.drawLine(QLineF(mark, middle - 9, mark, middle + 9))
