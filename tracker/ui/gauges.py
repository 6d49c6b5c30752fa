"""The readouts: state, head pose with its plot, and expression bars."""

import math
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QWidget

from tracker.outputs.marks import FACE_BARS, Bar
from tracker.tracking.result import Pose
from tracker.ui import theme

_PLOT_SECONDS = 8.0
_PLOT_RANGES = (15, 30, 45, 60, 90, 180)  # degrees
_BAR_STEPS = 40  # in half a bar, which is about as many pixels
_AT_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class StatusLine(QHBoxLayout):
    """The state, and the frame rate and CPU as measured over the last second."""

    def __init__(self) -> None:
        super().__init__()
        self.state, self.load = theme.label("", "heading"), theme.label("", "muted")
        self.state.setAccessibleDescription("Tracking state")
        self.load.setAccessibleDescription("Frame rate, and share of one processor core")
        self.load.setToolTip("Measured frames a second, and the share of one processor core in use")
        self.addWidget(self.state)
        self.addStretch()
        self.addWidget(self.load)
        self._since = time.monotonic(), time.process_time(), 0

    def show_state(self, state: str, good: bool) -> None:
        if self.state.text() != (text := f"●  {state}"):
            self.state.setText(text)
            self.state.setStyleSheet(f"color: {(theme.ACCENT if good else theme.WARNING).name()}")

    def measure(self, frames: int) -> None:
        now = time.monotonic(), time.process_time(), frames
        elapsed, cpu, count = (new - old for new, old in zip(now, self._since, strict=True))
        self._since = now
        if elapsed > 0.2:
            self.load.setText(f"{count / elapsed:.0f} frames/s     CPU {cpu / elapsed:.0%}")


class PoseReadout(QGridLayout):
    """The centred pose, as numbers beside a plot of its angles."""

    def __init__(self) -> None:
        super().__init__()
        self.setVerticalSpacing(0)
        self.angles = {name: theme.label("-", "large") for name in theme.ANGLE_COLOURS}
        self.place, self.plot = theme.label("", "muted"), Plot()
        self.place.setAccessibleDescription("Position from the centre")
        for column, (name, value) in enumerate(self.angles.items()):
            value.setAccessibleDescription(f"{name} in degrees")
            caption = theme.label(name.capitalize(), "heading")
            caption.setStyleSheet(f"color: {theme.ANGLE_COLOURS[name].name()}")
            self.addWidget(caption, 0, column)
            self.addWidget(value, 1, column)
            self.setColumnStretch(column, 1)
        for changing in (*self.angles.values(), self.place):
            changing.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.addWidget(self.plot, 2, 0, 1, 3)
        self.addWidget(self.place, 3, 0, 1, 3)

    def show_pose(
        self, pose: Pose | None, history: Sequence[tuple[float, Pose | None]], unknown: Sequence[str] = ()
    ) -> None:
        for index, (name, value) in enumerate(self.angles.items()):
            value.setText(f"{pose[index]:+z.1f}°" if pose and name not in unknown else "-")
        self.place.setText(
            f"Left {pose.x:+z.1f}     Up {-pose.y:+z.1f}     Back {pose.z:+z.1f} cm" if pose else " "
        )
        self.plot.follow(history)


class Plot(QWidget):
    """The last seconds of the three angles, with gaps where tracking was lost."""

    def __init__(self) -> None:
        super().__init__()
        self._now, self._lost = -math.inf, True
        self._runs: deque[list[QPolygonF]] = deque()  # of each unbroken stretch: seconds and each angle
        self.setAccessibleName(f"Plot of yaw, pitch and roll over the last {_PLOT_SECONDS:.0f} seconds")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumHeight(56)

    def follow(self, history: Sequence[tuple[float, Pose | None]]) -> None:
        """Take up what is new in a history of times and poses."""
        if not history or history[-1][0] < self._now:
            self._runs.clear()
            self._now = -math.inf
        for when, pose in history[bisect_right(history, self._now, key=itemgetter(0)) :]:
            if pose is not None:
                if self._lost or not self._runs:
                    self._runs.append([QPolygonF() for _ in theme.ANGLE_COLOURS])
                for line, angle in zip(self._runs[-1], pose, strict=False):
                    line.append(QPointF(when, angle))
            self._now, self._lost = when, pose is None
        while self._runs and self._runs[0][0].first().x() < self._now - _PLOT_SECONDS:
            for line in self._runs[0]:
                line.removeFirst()
            if self._runs[0][0].isEmpty():
                self._runs.popleft()
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        boxes = [line.boundingRect() for run in self._runs for line in run]
        largest = max((max(-box.top(), box.bottom()) for box in boxes), default=0)
        reach = next((limit for limit in _PLOT_RANGES if largest <= limit), _PLOT_RANGES[-1])
        area = QRectF(self.rect()).adjusted(0, 10, -42, -10)
        across, up = area.width() / _PLOT_SECONDS, area.height() / 2 / reach
        right, middle = area.right(), area.center().y()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.SURFACE)
            for angle in (reach, 0, -reach):
                y = middle - angle * up
                painter.setPen(theme.TRACK)
                painter.drawLine(QLineF(0, y, right, y))
                painter.setPen(theme.MUTED)
                painter.drawText(QRectF(right, y - 10, 42, 20), _AT_RIGHT, f"{angle}°")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for x, y in ((0, 0), (0.4, 0.7)):  # Qt draws two hairlines many times faster than one thick line
                to_pixels = QTransform(across, 0, 0, -up, right + x - self._now * across, middle + y)
                for run in self._runs:
                    for line, colour in zip(run, theme.ANGLE_COLOURS.values(), strict=True):
                        painter.setPen(QPen(colour, 0))
                        painter.drawPolyline(to_pixels.map(line))


class Bars(QWidget):
    """The expression bars. Each grows from its middle to the side that moves, as the preview shows it."""

    def __init__(self) -> None:
        super().__init__()
        self._bars = [Bar(label, 0, 0) for label in FACE_BARS]
        self._left = max(map(self.fontMetrics().horizontalAdvance, FACE_BARS)) + 14  # where the bars begin
        self.setAccessibleName("Expressions")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, len(FACE_BARS) * self.fontMetrics().height())

    def rest(self) -> None:
        self.show_bars([Bar(bar.label, 0, 0) for bar in self._bars], True)

    def show_bars(self, bars: list[Bar], mirror: bool) -> None:
        """Only the rows that have visibly changed are drawn again."""
        before, way = self._bars, 1 if mirror else -1
        self._bars = [Bar(label, *(_stepped(left), _stepped(right))[::way]) for label, left, right in bars]
        self.setAccessibleDescription(", ".join(bar.label for bar in bars if max(bar[1:]) > 0.5))
        if len(before) != len(bars):
            self.update()
            return
        for area, old, new in zip(self._rows(), before, self._bars, strict=True):
            if old != new:
                self.update(area.adjusted(self._left * (_is_strong(old) == _is_strong(new)), 0, 0, 0))

    def _rows(self) -> list[QRect]:
        return _rows(len(self._bars), self.width(), self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        stale, half = event.region(), (self.width() - self._left) / 2
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.SURFACE)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for area, bar in zip(self._rows(), self._bars, strict=True):
                if not stale.intersects(area):
                    continue
                if stale.intersects(QRect(0, area.top(), self._left, area.height())):
                    painter.setPen(theme.TEXT if _is_strong(bar) else theme.MUTED)
                    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, bar.label)
                painter.setPen(Qt.PenStyle.NoPen)
                for colour, low, high in ((theme.TRACK, 1.0, 1.0), (theme.ACCENT, bar.left, bar.right)):
                    painter.setBrush(colour)
                    box = QRectF(self._left + half * (1 - low), area.center().y() - 2, half * (low + high), 6)
                    painter.drawRoundedRect(box, 3, 3)


def _stepped(value: float) -> float:
    return round(value * _BAR_STEPS) / _BAR_STEPS


@lru_cache(maxsize=1)
def _rows(count: int, width: int, height: int) -> list[QRect]:
    pitch = min(height // count, 30)
    return [QRect(0, row * pitch, width, pitch) for row in range(count)]


def _is_strong(bar: Bar) -> bool:
    return max(bar[1:]) > 0.3
