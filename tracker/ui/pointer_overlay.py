"""What the mouse shows over every other window: countdown, palette, pad, keyboard, set-up and status."""

import time

from PySide6.QtCore import QLineF, QObject, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPainter, QRegion
from PySide6.QtWidgets import QWidget

from tracker.mouse.dwell import TILES
from tracker.mouse.keyboard import COLUMNS, ROWS, key_at
from tracker.mouse.mouse import MouseView
from tracker.mouse.screens import Rect
from tracker.mouse.settings import GESTURES
from tracker.ui import theme
from tracker.ui.click_sound import ClickSound
from tracker.ui.keyboard_drawing import draw_keyboard
from tracker.ui.overlay_window import OverlayWindow, draw_arc, draw_tile, on_screen, size_font
from tracker.ui.set_up_drawing import draw_set_up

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
    "keyboard": "Type",
    "set up": "Set up",
}
_TROUBLES = {
    "lost": "No {target} in view. The pointer waits for you.",
    "weak": "Your {target} is hard to see, so clicks are off. More light may help.",
}


def overlay_problem() -> str | None:
    if QGuiApplication.platformName() == "wayland":
        return "The palette needs Xwayland: install it, and start Protopose with QT_QPA_PLATFORM=xcb."
    return None


class PointerOverlay(QObject):
    """The mouse's windows on the desktop: palette, pad, keyboard, set-up, status line and countdown ring.

    `present` may be called from any thread. `chosen` is a tile or key that a real mouse has clicked.
    """

    chosen = Signal(str)
    presented = Signal(object)  # each MouseView, and None when the mouse stops

    def __init__(self) -> None:
        super().__init__()
        self.view: MouseView | None = None
        self.words = ""
        self.camera_problem: str | None = None
        self.palette = OverlayWindow("palette", self._draw_palette, solid=True)
        self.pad = OverlayWindow("pad", self._draw_pad, solid=True)
        self.keyboard = OverlayWindow("keyboard", self._draw_keyboard, solid=True)
        self.set_up, self.sound = OverlayWindow("set-up", self._draw_set_up, solid=True), ClickSound()
        self.banner, self.ring = (
            OverlayWindow("status", self._draw_banner),
            OverlayWindow("countdown", self._draw_ring),
        )
        outer, rim = QRect(0, 0, _RING, _RING), (_RING - _HOLE) // 2
        ellipse = QRegion.RegionType.Ellipse
        self.ring.setMask(QRegion(outer, ellipse) - QRegion(outer.adjusted(rim, rim, -rim, -rim), ellipse))
        self.palette.pressed.connect(lambda _, share: self.chosen.emit(TILES[int(share * len(TILES))]))
        self.pad.pressed.connect(self._pad_pressed)
        self.keyboard.pressed.connect(self._key_pressed)
        self.set_up.pressed.connect(lambda: self.chosen.emit("set up"))
        self.presented.connect(self._show)
        self._state_since, self._raised, self._hint_until = 0.0, 0.0, float("inf")
        # From the bottom up.
        self._sheets = self.keyboard, self.palette, self.pad, self.set_up, self.banner, self.ring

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

    def _key_pressed(self, across: float, down: float) -> None:
        keyboard = self.view.keyboard if self.view else None
        if keyboard and (key := key_at(keyboard.page, across * COLUMNS, down * ROWS)):
            self.chosen.emit(f"key {key.name}")

    def _show(self, view: MouseView | None) -> None:
        old, self.view = self.view, view
        if view is None:
            for sheet in self._sheets:
                sheet.put(None)
            return
        if old is None or old.state != view.state:
            self._state_since = time.monotonic()
        if old is not None and view.settings.sound and _heard(old) != _heard(view):
            self.sound.play()
        self.keyboard.put(view.keyboard and on_screen(view.keyboard.box), view.keyboard)
        self.set_up.put(view.set_up and on_screen(view.desktop.main), view.set_up)
        self.say(self._words(view))
        looks = (
            view.state == "pointing",
            view.settings.dwell,
            view.doing,
            view.chosen,
            view.tile,
            not view.keyboard,
        )
        self.palette.put(view.palette and on_screen(view.palette), looks)
        self.pad.put(view.pad and on_screen(view.pad.box), (view.state, view.pad))
        counting = (
            (view.state == "centring" and not view.set_up) or view.progress > _QUIET_PROGRESS or view.doing
        )
        box = None
        if counting:
            at = view.desktop.main.middle if view.state == "centring" else view.pixel
            corner = on_screen(Rect(int(at.real), int(at.imag), 1, 1)).topLeft()
            box = QRect(corner.x() - _RING // 2, corner.y() - _RING // 2, _RING, _RING)
        self.ring.put(box, (round(view.progress * 60), view.doing))
        if (now := time.monotonic()) - self._raised > _RAISE_SECONDS:  # a menu may have opened over them
            self._raised = now
            for sheet in filter(QWidget.isVisible, self._sheets):
                sheet.raise_()

    def _words(self, view: MouseView) -> str:
        now, settings = time.monotonic(), view.settings
        if view.state == "centring" and not view.set_up:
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
        if view.state == "pointing" and not view.set_up:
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
            draw_arc(painter, box.center(), (_RING + _HOLE) / 4, view.progress, track)

    def _draw_palette(self, painter: QPainter, box: QRectF) -> None:
        if (view := self.view) is None:
            return
        height = box.height() / len(TILES)
        size_font(painter, box.width() / 5)
        for row, tile in enumerate(TILES):
            switched = {"dwell": view.settings.dwell, "keyboard": view.keyboard is not None}
            lit = tile in (view.chosen, view.doing) or switched.get(tile, False)
            cell = QRectF(0, row * height, box.width(), height).adjusted(3, 2, -3, -2)
            ink = theme.BACKGROUND if lit else theme.TEXT if view.state == "pointing" else theme.MUTED
            title = f"Dwell\n{'on' if lit else 'off'}" if tile == "dwell" else _TITLES.get(tile, tile.title())
            draw_tile(
                painter, cell, title, theme.ACCENT if lit else theme.TRACK, ink, under=tile == view.tile
            )

    def _draw_keyboard(self, painter: QPainter, box: QRectF) -> None:
        if self.view and self.view.keyboard:
            draw_keyboard(painter, box, self.view.keyboard)

    def _draw_set_up(self, painter: QPainter, box: QRectF) -> None:
        if self.view and self.view.set_up:
            draw_set_up(painter, box, self.view.set_up, self.view.desktop.main)

    def _draw_pad(self, painter: QPainter, box: QRectF) -> None:
        if self.view is None or (pad := self.view.pad) is None:
            return
        title, verb = ("Paused", "resume") if self.view.state == "paused" else ("Off the screen", "centre")
        size_font(painter, box.width() / 19)
        painter.setPen(theme.WARNING)
        head = QRectF(0, 0, box.width(), box.height() * 0.22)
        painter.drawText(head, _CENTRED, f"{title}. To {verb},\nhold the dot in the ring.")
        painter.setPen(theme.stroke(theme.TRACK, 2))
        painter.drawLine(QLineF(head.bottomLeft(), head.bottomRight()))
        painter.drawRect(box)
        scale = box.width() / pad.box.width
        mark, dot = (QPointF(point.real, point.imag) * scale for point in (pad.mark, pad.dot))
        draw_arc(painter, mark, pad.radius * scale, pad.progress, theme.MUTED)
        painter.setPen(theme.MUTED)
        painter.drawText(
            QRectF(mark, mark).adjusted(-30, -30, 30, 30), _CENTRED, f"{pad.stage + 1}/{pad.stages}"
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.TEXT)
        painter.drawEllipse(dot, 6, 6)


def _heard(view: MouseView) -> tuple[int, str]:
    """A change in this makes a sound. The set-up's prompts do, for someone who has turned from the screen."""
    return view.clicks, view.set_up.title if view.set_up else ""
