"""A widget that shows images: BGR, or premultiplied BGRA."""

import cv2
import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tracker.ui import theme

_NEARLY = 1.15  # an image with no more room than this is not enlarged, which keeps it sharp and saves time
_FORMATS = {3: QImage.Format.Format_RGB32, 4: QImage.Format.Format_ARGB32_Premultiplied}


def _four_bytes(image: np.ndarray) -> np.ndarray:
    """Qt then only copies the pixels. Its own conversion is slower, and wakes its threads."""
    return cv2.cvtColor(image, cv2.COLOR_BGR2BGRA) if image.shape[2] == 3 else np.ascontiguousarray(image)


class Picture(QWidget):
    """A widget that shows an image fitted inside itself, or a few words when there is none.

    With a `background`, Qt need not draw what lies behind it for each image.
    """

    clicked = Signal(float, float)  # as shares of the image's width and height

    def __init__(self, accessible_name: str, background: QColor | None = None) -> None:
        super().__init__()
        self._background = background
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, background is not None)
        self.setAccessibleName(accessible_name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self._image: QImage | None = None
        self._place = QRect()  # of the image
        self._words = ""
        self._progress: float | None = None

    def fitting(self, width: int, height: int) -> tuple[int, int]:
        """The size in the screen's pixels at which such an image is shown."""
        size = QSize(width, height).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        size *= self.devicePixelRatio()
        if self._background is not None and width <= size.width() <= _NEARLY * width:
            return width, height
        return max(size.width(), 1), max(size.height(), 1)

    def show_image(self, image: np.ndarray) -> None:
        self._show(_four_bytes(image), _FORMATS[image.shape[2]])

    def show_mirrored(self, image: np.ndarray) -> None:
        """A BGR image, from right to left."""
        pixels = _four_bytes(image)
        self._show(cv2.flip(pixels, 1, pixels), _FORMATS[3])

    def _show(self, pixels: np.ndarray, form: QImage.Format) -> None:
        fresh = self._image is None or pixels.shape != self._pixels.shape
        self._pixels: np.ndarray = pixels  # the QImage does not own them
        height, width = pixels.shape[:2]
        self._image = QImage(pixels.data, width, height, pixels.strides[0], form)
        if fresh:
            self.setAccessibleDescription("")
            self._place_image()
        self.update(self.rect() if fresh else self._place)

    def show_words(self, words: str, progress: float | None = None) -> None:
        """With `progress`, from 0 to 1, there is a bar under the words."""
        self._image, self._place, self._words, self._progress = None, QRect(), words, progress
        self.setAccessibleDescription(words if progress is None else f"{words} {progress:.0%}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._background is not None and not self._place.contains(event.rect()):
                painter.fillRect(self.rect(), self._background)
            if self._image is None:
                painter.setPen(theme.MUTED)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 0, -24, 0), flags, self._words)
                if self._progress is not None:
                    left, top, width = self.width() / 4, self.height() / 2 + 36, self.width() / 2
                    painter.fillRect(QRectF(left, top, width, 6), theme.TRACK)
                    painter.fillRect(QRectF(left, top, width * self._progress, 6), theme.ACCENT)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self._place, self._image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._image is not None and event.button() == Qt.MouseButton.LeftButton:
            place, point = self._place, event.position().toPoint()
            if place.contains(point):
                self.clicked.emit(
                    (point.x() - place.x()) / place.width(), (point.y() - place.y()) / place.height()
                )

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._place_image()

    def _place_image(self) -> None:
        if (image := self._image) is not None:
            self._place.setSize(QSize(*self.fitting(image.width(), image.height())) / self.devicePixelRatio())
            self._place.moveCenter(self.rect().center())
