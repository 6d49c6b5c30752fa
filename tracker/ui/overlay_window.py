"""A window that lies over all others and never takes the focus, and the drawing that such windows share."""

from collections.abc import Callable, Hashable

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tracker.mouse.screens import Rect
from tracker.ui import theme


class OverlayWindow(QWidget):
    """A small window above all others, never focused. It is opaque, since X11 may have no compositor."""

    pressed = Signal(float, float)  # by a real mouse, these shares of the way across and down

    def __init__(self, name: str, draw: Callable[[QPainter, QRectF], None], *, solid: bool = False) -> None:
        kind = Qt.WindowType
        flags = kind.Tool | kind.FramelessWindowHint | kind.WindowStaysOnTopHint | kind.NoDropShadowWindowHint
        flags |= kind.X11BypassWindowManagerHint | kind.WindowDoesNotAcceptFocus
        super().__init__(None, flags if solid else flags | kind.WindowTransparentForInput)
        self.setWindowTitle(f"Protopose {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._draw = draw
        self._looks: Hashable = None

    def put(self, box: QRect | None, looks: Hashable = None) -> None:
        """Show it there, or hide it. It is drawn again only when `looks` changes."""
        if box is None:
            if self.isVisible():
                self.hide()
            return
        if box != self.geometry():
            self.setGeometry(box)
        if not self.isVisible():
            self.show()
            self.raise_()
        if looks != self._looks:
            self._looks = looks
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), theme.BACKGROUND)
            self._draw(painter, QRectF(self.rect()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        shares = event.position().x() / self.width(), event.position().y() / self.height()
        self.pressed.emit(*(min(max(share, 0.0), 0.999) for share in shares))


def draw_tile(painter: QPainter, cell: QRectF, title: str, fill: QColor, ink: QColor, *, under: bool) -> None:
    """A tile of the palette or a key. It is outlined if it is `under` the pointer."""
    painter.setPen(theme.stroke(theme.TEXT, 2) if under else Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(cell, 7, 7)
    painter.setPen(ink)
    painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, title)


def draw_arc(painter: QPainter, middle: QPointF, radius: float, progress: float, track: QColor) -> None:
    box = QRectF(middle, middle).adjusted(-radius, -radius, radius, radius)
    painter.setPen(theme.stroke(track, 4))
    painter.drawArc(box, 0, 360 * 16)
    painter.setPen(theme.stroke(theme.ACCENT, 7))
    painter.drawArc(box, 90 * 16, -round(360 * 16 * progress))


def size_font(painter: QPainter, pixels: float) -> None:
    font = painter.font()
    font.setPixelSize(round(pixels))
    font.setBold(True)
    painter.setFont(font)


def on_screen(box: Rect) -> QRect:
    """The pointer's pixels in Qt's. Qt leaves a scaled monitor's corner where it is, and shrinks the rest."""
    if QGuiApplication.platformName() != "cocoa":  # where the pointer's are scaled too
        for screen in QGuiApplication.screens():
            corner, ratio = screen.geometry().topLeft(), screen.devicePixelRatio()
            if QRect(corner, screen.size() * ratio).contains(box.left, box.top):
                inside = (QPointF(box.left, box.top) - corner) / ratio
                return QRectF(
                    inside.x() + corner.x(), inside.y() + corner.y(), box.width / ratio, box.height / ratio
                ).toRect()
    return QRect(*box)
