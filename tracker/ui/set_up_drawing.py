"""Drawing the hands-free set-up, which covers the main monitor."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from tracker.mouse.screens import Rect
from tracker.mouse.set_up import STAGES, SetUpView
from tracker.ui import theme
from tracker.ui.overlay_window import draw_arc, size_font

_FLAGS = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
_ARROW = ((1.7, 3.6), (3.6, 2.9 + 0.7j), (3.6, 2.9 - 0.7j))  # its lines, in radii of the ring, pointing right


def draw_set_up(painter: QPainter, box: QRectF, view: SetUpView, monitor: Rect) -> None:
    """The words stay near the middle, so that reading them does not turn the head."""
    unit, middle = box.height() / 100, box.center()

    def write(words: str, top: float, size: float, colour: QColor) -> None:
        size_font(painter, size * unit)
        painter.setPen(colour)
        painter.drawText(QRectF(box.width() * 0.1, top * unit, box.width() * 0.8, 40 * unit), _FLAGS, words)

    if view.stage:
        write(f"Step {STAGES.index(view.stage) + 1} of {len(STAGES)}: {view.stage}", 4, 2.4, theme.MUTED)
    top = 10 if view.target else 20
    write(view.title, top, 4.6, theme.TEXT)
    write(view.hint, top + 7.5, 2.8, theme.TEXT if view.stage in ("Talk", "") else theme.MUTED)
    write("A click with a real mouse stops the set-up.", 94, 2.0, theme.MUTED)
    if view.target:
        scale = box.width() / monitor.width
        centre, radius = (view.target[0] - monitor.corner) * scale, view.target[1] * scale
        painter.setPen(Qt.PenStyle.NoPen)
        for colour, share in ((theme.ACCENT, 1.0), (theme.BACKGROUND, 0.62), (theme.ACCENT, 0.3)):
            painter.setBrush(colour)
            painter.drawEllipse(_point(centre), radius * share, radius * share)
    elif view.stage:
        draw_arc(painter, middle, 4 * unit, view.progress, theme.MUTED.darker(150))
    if view.way:
        painter.setPen(theme.stroke(theme.ACCENT, unit))
        for line in _ARROW:
            painter.drawLine(QLineF(*(middle + _point(end * view.way * 4 * unit) for end in line)))
    if view.meter:
        _draw_meter(painter, QRectF(middle.x() - 20 * unit, 60 * unit, 40 * unit, 2 * unit), *view.meter)


def _draw_meter(painter: QPainter, bar: QRectF, level: float, least: float) -> None:
    painter.fillRect(bar, theme.TRACK)
    filled = QRectF(bar.x(), bar.y(), bar.width() * level, bar.height())
    painter.fillRect(filled, theme.WARNING if level >= least else theme.ACCENT)
    mark = bar.x() + bar.width() * min(least, 1.0)
    painter.setPen(theme.stroke(theme.TEXT, 3))
    painter.drawLine(QLineF(mark, bar.top() - bar.height() / 2, mark, bar.bottom() + bar.height() / 2))


def _point(at: complex) -> QPointF:
    return QPointF(at.real, at.imag)
