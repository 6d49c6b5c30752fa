"""A window with nothing in it but the avatar, for streaming software to capture."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QColor, QKeyEvent, QMouseEvent, QPalette
from PySide6.QtWidgets import QApplication

from tracker.outputs.base import Controls
from tracker.ui.picture import Picture

TITLE = "Protopose avatar"


class AvatarView(Picture):
    """The avatar's window, opened by its first picture. It takes the keys C, P and Q.

    If that picture has an alpha plane, the window is clear behind the avatar, has no frame, and is dragged by
    the avatar itself.
    """

    def __init__(self, controls: Controls, on_close: Callable[[], object]) -> None:
        super().__init__("The avatar")
        self._controls, self._on_close, self._opened = controls, on_close, False
        self.setWindowTitle(TITLE)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        # With no frame there is no close button, and the user may have no keyboard.
        self.addAction("Close").triggered.connect(self.close, Qt.ConnectionType.QueuedConnection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_image(self, image: np.ndarray) -> None:
        super().show_image(image)
        clear = image.shape[2] == 4
        # The corner is background, which then also fills a window of another shape.
        colour = QColor(0, 0, 0, 0) if clear else QColor(*image[0, 0, ::-1].tolist())
        if colour != (palette := self.palette()).color(QPalette.ColorRole.Window):
            palette.setColor(QPalette.ColorRole.Window, colour)
            self.setPalette(palette)
        if self._opened:
            return
        self._opened = True
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, clear)
        self.setWindowFlag(Qt.WindowType.FramelessWindowHint, clear)  # Windows has no translucency without it
        self.resize(*(round(side / self.devicePixelRatio()) for side in image.shape[1::-1]))
        self.show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        actions: dict[Qt.Key, Callable[[], object]] = {
            Qt.Key.Key_C: self._controls.centre,
            Qt.Key.Key_P: self._controls.toggle_pause,
            Qt.Key.Key_Q: self._on_close,
        }
        # With modifiers held, the key is one of the hotkeys, which act by themselves.
        if (
            not event.modifiers()
            and not event.isAutoRepeat()
            and (action := actions.get(Qt.Key(event.key())))
        ):
            action()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.windowFlags() & Qt.WindowType.FramelessWindowHint:
            self.windowHandle().startSystemMove()

    def closeEvent(self, _: QCloseEvent) -> None:
        self._on_close()


class AvatarWindow:
    """A Screen that is a window, whose closing stops the run. Use it only on the main thread."""

    def __init__(self, controls: Controls) -> None:
        self._view = AvatarView(controls, controls.stop)

    def add(self, image: np.ndarray, seconds: float) -> None:
        self._view.show_image(image)
        QApplication.processEvents()

    def close(self) -> None:
        self._view.close()
        QApplication.processEvents()
