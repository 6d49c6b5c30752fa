"""The readouts: state, head pose with its plot, and expression bars."""

import time
from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QWidget

from tracker.outputs.marks import FACE_BARS, Bar
from tracker.tracking.result import Pose
from tracker.ui import theme

_PLOT_SECONDS = 8.0
_PLOT_RANGES = (15, 30, 45, 60, 90, 180)  # degrees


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
        self.plot.history = history
        self.plot.update()


class Plot(QWidget):
    """The last seconds of the three angles, with gaps where tracking was lost."""

    def __init__(self) -> None:
        super().__init__()
        self.history: Sequence[tuple[float, Pose | None]] = ()
        self.setAccessibleName(f"Plot of yaw, pitch and roll over the last {_PLOT_SECONDS:.0f} seconds")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(56)

    def paintEvent(self, _: QPaintEvent) -> None:
        now = self.history[-1][0] if self.history else 0.0
        recent = [(when, pose) for when, pose in self.history if now - when <= _PLOT_SECONDS]
        largest = max((abs(angle) for _, pose in recent if pose for angle in pose[:3]), default=0)
        reach = next(limit for limit in _PLOT_RANGES if largest <= limit)
        area = QRectF(self.rect()).adjusted(0, 10, -42, -10)
        across, up = area.width() / _PLOT_SECONDS, area.height() / 2 / reach
        right, middle = area.right(), area.center().y()
        with QPainter(self) as painter:
            for angle in (reach, 0, -reach):
                y = middle - angle * up
                painter.setPen(theme.TRACK)
                painter.drawLine(QLineF(0, y, right, y))
                painter.setPen(theme.MUTED)
                flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRectF(right, y - 10, 42, 20), flags, f"{angle}°")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for _seen, group in groupby(recent, key=lambda entry: entry[1] is not None):
                run = [(right - (now - when) * across, pose) for when, pose in group if pose]
                for index, colour in enumerate(theme.ANGLE_COLOURS.values()):
                    line = QPolygonF([QPointF(x, middle - pose[index] * up) for x, pose in run])
                    # Qt draws two hairlines many times faster than one thick line.
                    painter.setPen(QPen(colour, 0))
                    painter.drawPolyline(line)
                    painter.drawPolyline(line.translated(0.4, 0.7))


class Bars(QWidget):
    """The expression bars. Each grows from its middle to the side that moves, as the preview shows it."""

    def __init__(self) -> None:
        super().__init__()
        self._bars = [Bar(label, 0, 0) for label in FACE_BARS]
        self.setAccessibleName("Expressions")
        self.setMinimumSize(200, len(FACE_BARS) * self.fontMetrics().height())

    def rest(self) -> None:
        self.show_bars([Bar(bar.label, 0, 0) for bar in self._bars], True)

    def show_bars(self, bars: list[Bar], mirror: bool) -> None:
        self._bars = bars if mirror else [Bar(bar.label, bar.right, bar.left) for bar in bars]
        self.setAccessibleDescription(", ".join(bar.label for bar in bars if max(bar[1:]) > 0.5))
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self._bars:
            return
        pitch = min(self.height() / len(self._bars), 30)
        left = max(self.fontMetrics().horizontalAdvance(bar.label) for bar in self._bars) + 14
        half = (self.width() - left) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, bar in enumerate(self._bars):
                painter.setPen(theme.TEXT if max(bar[1:]) > 0.3 else theme.MUTED)
                painter.drawText(
                    QRectF(0, row * pitch, left, pitch), Qt.AlignmentFlag.AlignVCenter, bar.label
                )
                painter.setPen(Qt.PenStyle.NoPen)
                top = round((row + 0.5) * pitch) - 3
                for colour, low, high in ((theme.TRACK, 1.0, 1.0), (theme.ACCENT, bar.left, bar.right)):
                    painter.setBrush(colour)
                    painter.drawRoundedRect(
                        QRectF(left + half * (1 - low), top, half * (low + high), 6), 3, 3
                    )
