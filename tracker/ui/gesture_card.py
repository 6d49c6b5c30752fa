"""A gesture's live meter, with its threshold marked. It is also the button that shows its settings."""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from tracker.mouse.settings import KEY_ACTIONS, NOTHING, Binding
from tracker.ui import theme
from tracker.ui.form import Form


class GestureCard(QAbstractButton):
    """One gesture's meter and settings. `add_form` puts a form of the named settings on the panel."""

    def __init__(self, name: str, title: str, add_form: Callable[..., Form]) -> None:
        super().__init__(checkable=True)
        self._title, self.level, self._binding = title, 0.0, Binding(NOTHING, 1.0, 0.0, "")
        self.action = add_form(f"{name}_action")
        self._tuning, self._key = add_form(f"{name}_threshold", f"{name}_hold"), add_form(f"{name}_key")
        for form in (self.action, self._tuning, self._key):
            for editor in form.editors.values():
                editor.setAccessibleName(f"{title}: {editor.accessibleName()}")
        self.setAccessibleName(f"{title} meter")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(2 * self.fontMetrics().height() + 24)

    def arrange(self, binding: Binding, shown: bool) -> None:
        self._binding, chosen = binding, shown and self.isChecked()
        self.setVisible(shown)
        self.action.setVisible(chosen)
        self._tuning.setVisible(chosen and binding.action != NOTHING)
        self._key.setVisible(chosen and binding.action in KEY_ACTIONS)
        self.update()

    def show_level(self, level: float) -> None:
        if round(level, 2) != self.level:
            self.level = round(level, 2)
            self.setAccessibleDescription(f"{self.level:.2f}")
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        box, threshold = QRectF(self.rect()).adjusted(1, 1, -1, -1), self._binding.threshold
        inner = box.adjusted(8, 3, -8, -15)
        bar = QRectF(inner.left(), box.bottom() - 12, inner.width(), 6)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = theme.TEXT if self.hasFocus() else theme.ACCENT if self.isChecked() else theme.TRACK
            painter.setPen(theme.stroke(edge, 2))
            painter.drawRoundedRect(box, 7, 7)
            painter.setPen(theme.TEXT)
            painter.drawText(inner, Qt.AlignmentFlag.AlignTop, self._title)
            painter.setPen(theme.MUTED if self._binding.action == NOTHING else theme.ACCENT)
            painter.drawText(inner, Qt.AlignmentFlag.AlignBottom, self._binding.action)
            painter.setPen(Qt.PenStyle.NoPen)
            filled = theme.WARNING if self.level >= threshold else theme.ACCENT
            for colour, share in ((theme.TRACK, 1.0), (filled, self.level)):
                painter.setBrush(colour)
                painter.drawRoundedRect(QRectF(bar.x(), bar.y(), bar.width() * share, bar.height()), 3, 3)
            mark = bar.x() + bar.width() * threshold
            painter.setPen(theme.stroke(theme.TEXT, 2))
            painter.drawLine(QLineF(mark, bar.top() - 3, mark, bar.bottom() + 3))
