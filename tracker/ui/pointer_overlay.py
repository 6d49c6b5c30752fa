"""What the mouse shows over every other window: the countdown, the palette, the pad and a line of status."""

import time
from collections.abc import Callable, Hashable

from PySide6.QtCore import QLineF, QObject, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QMouseEvent, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from tracker.mouse.dwell import TILES
from tracker.mouse.mouse import MouseView
from tracker.mouse.screens import Rect
from tracker.mouse.settings import GESTURES
from tracker.ui import theme

_RING, _HOLE = 60, 38  # px across
_QUIET_PROGRESS = 0.2  # every short stop begins a dwell, and those are not worth a flicker
_RAISE_SECONDS = 0.5
_HINT_SECONDS, _TROUBLE_SECONDS = 8.0, (1.0, 10.0)  # trouble is shown once it has lasted, and not for ever
_CENTRED = Qt.AlignmentFlag.AlignCenter
_TITLES = {
    "left click": "Click",
    "right click": "Right\nclick",
    "double click": "Double\nclick",
    "move": "Move\nthis",
}
_TROUBLES = {
    "lost": "No {target} in view. The pointer waits for you.",
    "weak": "Your {target} is hard to see, so clicks are off. More light may help.",
}


def overlay_problem() -> str | None:
    if QGuiApplication.platformName() == "wayland":
        return "The palette needs Xwayland: install it, and start Protopose with QT_QPA_PLATFORM=xcb."
    return None


class _OverlayWindow(QWidget):
    """A small window above all others, never focused. It is opaque, since X11 may have no compositor."""

    pressed = Signal(float)  # by a real mouse, this share of the way down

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
        self.pressed.emit(min(max(event.position().y() / self.height(), 0.0), 0.999))


class PointerOverlay(QObject):
    """The mouse's windows on the desktop: palette, pad, status line and countdown ring.

    `present` may be called from any thread. `chosen` is a tile that a real mouse has clicked.
    """

    chosen = Signal(str)
    presented = Signal(object)  # each MouseView, and None when the mouse stops

    def __init__(self) -> None:
        super().__init__()
        self.view: MouseView | None = None
        self.words = ""
        self.camera_problem: str | None = None
        self.palette = _OverlayWindow("palette", self._draw_palette, solid=True)
        self.pad = _OverlayWindow("pad", self._draw_pad, solid=True)
        self.banner, self.ring = (
            _OverlayWindow("status", self._draw_banner),
            _OverlayWindow("countdown", self._draw_ring),
        )
        outer, rim = QRect(0, 0, _RING, _RING), (_RING - _HOLE) // 2
        ellipse = QRegion.RegionType.Ellipse
        self.ring.setMask(QRegion(outer, ellipse) - QRegion(outer.adjusted(rim, rim, -rim, -rim), ellipse))
        self.palette.pressed.connect(lambda share: self.chosen.emit(TILES[int(share * len(TILES))]))
        self.pad.pressed.connect(self._pad_pressed)
        self.presented.connect(self._show)
        self._state_since, self._raised, self._hint_until = 0.0, 0.0, float("inf")
        self._sheets = self.palette, self.pad, self.banner, self.ring  # from the bottom up

    def present(self, view: MouseView | None) -> None:
        self.presented.emit(view)

    def say(self, words: str) -> None:
        """A line at the top of the main monitor, until the next frame."""
        self.words, screen = words, QGuiApplication.primaryScreen().geometry()
        metrics = self.banner.fontMetrics()
        box = QRect(0, 0, metrics.horizontalAdvance(words) + 44, metrics.height() + 22) if words else None
        if box is not None:
            box.moveCenter(QPoint(screen.center().x(), screen.top() + 70))
        self.banner.put(box, words)

    def _pad_pressed(self) -> None:
        if self.view is not None:
            self.chosen.emit("pause" if self.view.state == "paused" else "centre")

    def _show(self, view: MouseView | None) -> None:
        old, self.view = self.view, view
        if view is None:
            for sheet in self._sheets:
                sheet.put(None)
            return
        if old is None or old.state != view.state:
            self._state_since = time.monotonic()
        self.say(self._words(view))
        looks = view.state == "pointing", view.settings.dwell, view.doing, view.chosen, view.tile
        self.palette.put(view.palette and _on_screen(view.palette), looks)
        self.pad.put(view.pad and _on_screen(view.pad.box), (view.state, view.pad))
        counting = view.state == "centring" or view.progress > _QUIET_PROGRESS or view.doing
        box = None
        if counting:
            at = view.desktop.main.middle if view.state == "centring" else view.pixel
            corner = _on_screen(Rect(int(at.real), int(at.imag), 1, 1)).topLeft()
            box = QRect(corner.x() - _RING // 2, corner.y() - _RING // 2, _RING, _RING)
        self.ring.put(box, (round(view.progress * 60), view.doing))
        if (now := time.monotonic()) - self._raised > _RAISE_SECONDS:  # a menu may have opened over them
            self._raised = now
            for sheet in filter(QWidget.isVisible, self._sheets):
                sheet.raise_()

    def _words(self, view: MouseView) -> str:
        now, settings = time.monotonic(), view.settings
        if view.state == "centring":
            return (
                "Look at the ring in the middle, and hold still"
                if settings.target == "face"
                else "Rest your hand where it is comfortable"
            )
        if self.camera_problem:
            return self.camera_problem
        if view.state in _TROUBLES:
            lasting = _TROUBLE_SECONDS[0] < now - self._state_since < _TROUBLE_SECONDS[1]
            return _TROUBLES[view.state].format(target=settings.target) if lasting else ""
        if view.doing == "scroll" and settings.target == "face":
            return "Scrolling: look up or down. Look back and rest to stop."
        if view.state == "pointing":
            self._hint_until = min(self._hint_until, now + _HINT_SECONDS)
            if now < self._hint_until and not settings.dwell:
                gesture = settings.clicking_gesture
                first = f"{GESTURES[settings.target][gesture]} to click, or rest" if gesture else "Rest"
                return f"{first} the pointer on Dwell to click by resting"
        return ""

    def _draw_banner(self, painter: QPainter, box: QRectF) -> None:
        painter.setPen(theme.stroke(theme.ACCENT, 3))
        painter.drawRect(box)
        painter.setPen(theme.TEXT)
        painter.drawText(box, _CENTRED, self.words)

    def _draw_ring(self, painter: QPainter, box: QRectF) -> None:
        if (view := self.view) is not None:
            track = theme.WARNING if view.doing else theme.MUTED.darker(150)
            _draw_arc(painter, box.center(), (_RING + _HOLE) / 4, view.progress, track)

    def _draw_palette(self, painter: QPainter, box: QRectF) -> None:
        if (view := self.view) is None:
            return
        height = box.height() / len(TILES)
        _size_font(painter, box.width() / 5)
        for row, tile in enumerate(TILES):
            lit = tile in (view.chosen, view.doing) or (tile == "dwell" and view.settings.dwell)
            cell = QRectF(0, row * height, box.width(), height).adjusted(3, 2, -3, -2)
            painter.setPen(theme.stroke(theme.TEXT, 2) if tile == view.tile else Qt.PenStyle.NoPen)
            painter.setBrush(theme.ACCENT if lit else theme.TRACK)
            painter.drawRoundedRect(cell, 7, 7)
            painter.setPen(
                theme.BACKGROUND if lit else theme.TEXT if view.state == "pointing" else theme.MUTED
            )
            title = f"Dwell\n{'on' if lit else 'off'}" if tile == "dwell" else _TITLES.get(tile, tile.title())
            painter.drawText(cell, _CENTRED, title)

    def _draw_pad(self, painter: QPainter, box: QRectF) -> None:
        if self.view is None or (pad := self.view.pad) is None:
            return
        title, verb = ("Paused", "resume") if self.view.state == "paused" else ("Off the screen", "centre")
        _size_font(painter, box.width() / 19)
        painter.setPen(theme.WARNING)
        head = QRectF(0, 0, box.width(), box.height() * 0.22)
        painter.drawText(head, _CENTRED, f"{title}. To {verb},\nhold the dot in the ring.")
        painter.setPen(theme.stroke(theme.TRACK, 2))
        painter.drawLine(QLineF(head.bottomLeft(), head.bottomRight()))
        painter.drawRect(box)
        scale = box.width() / pad.box.width
        mark, dot = (QPointF(point.real, point.imag) * scale for point in (pad.mark, pad.dot))
        _draw_arc(painter, mark, pad.radius * scale, pad.progress, theme.MUTED)
        painter.setPen(theme.MUTED)
        painter.drawText(
            QRectF(mark, mark).adjusted(-30, -30, 30, 30), _CENTRED, f"{pad.stage + 1}/{pad.stages}"
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.TEXT)
        painter.drawEllipse(dot, 6, 6)


def _draw_arc(painter: QPainter, middle: QPointF, radius: float, progress: float, track: QColor) -> None:
    box = QRectF(middle, middle).adjusted(-radius, -radius, radius, radius)
    painter.setPen(theme.stroke(track, 4))
    painter.drawArc(box, 0, 360 * 16)
    painter.setPen(theme.stroke(theme.ACCENT, 7))
    painter.drawArc(box, 90 * 16, -round(360 * 16 * progress))


def _size_font(painter: QPainter, pixels: float) -> None:
    font = painter.font()
    font.setPixelSize(round(pixels))
    font.setBold(True)
    painter.setFont(font)


def _on_screen(box: Rect) -> QRect:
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
