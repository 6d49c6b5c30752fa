"""A window with nothing in it but the avatar, for streaming software to capture."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QColor, QKeyEvent, QPalette
from PySide6.QtWidgets import QApplication

from tracker.outputs.base import Controls
from tracker.ui.picture import Picture

TITLE = "Protopose avatar"


class _AvatarView(Picture):
    """The avatar window's widget, which takes the keys C, P and Q."""

    def __init__(self, controls: Controls) -> None:
        super().__init__("The avatar")
        self._controls = controls
        self.setWindowTitle(TITLE)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        actions = {
            Qt.Key.Key_C: self._controls.centre,
            Qt.Key.Key_P: self._controls.toggle_pause,
            Qt.Key.Key_Q: self._controls.stop,
        }
        # With modifiers held, the key is one of the hotkeys, which act by themselves.
        if (
            not event.modifiers()
            and not event.isAutoRepeat()
            and (action := actions.get(Qt.Key(event.key())))
        ):
            action()

    def closeEvent(self, _: QCloseEvent) -> None:
        self._controls.stop()


class AvatarWindow:
    """A Screen that is a window, opened by its first picture. Use it only on the main thread."""

    def __init__(self, controls: Controls) -> None:
        self._view = _AvatarView(controls)
        self._opened = False

    def add(self, image: np.ndarray, seconds: float) -> None:
        self._view.show_image(image)
        if not self._opened:
            self._opened = True
            # The corner is background, which then also fills a window of another shape.
            palette = self._view.palette()
            palette.setColor(QPalette.ColorRole.Window, QColor(*image[0, 0, ::-1].tolist()))
            self._view.setPalette(palette)
            self._view.resize(*(round(side / self._view.devicePixelRatio()) for side in image.shape[1::-1]))
            self._view.show()
        QApplication.processEvents()

    def close(self) -> None:
        self._view.close()
        QApplication.processEvents()
