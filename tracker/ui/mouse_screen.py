"""The pointer's overlay for `protopose mouse`, which has no window to run Qt's event loop."""

import os

from tracker.errors import ProtoposeError
from tracker.sources.base import Source
from tracker.ui.display import display_problem
from tracker.ui.qt import start_qt


class MouseScreen:
    """A PointerOverlay that the tracking loop keeps alive, by calling `tick` on the main thread."""

    def __init__(self, source: Source) -> None:
        if os.environ.get("WAYLAND_DISPLAY") and not display_problem():
            os.environ["QT_QPA_PLATFORM"] = "xcb;wayland"  # only through Xwayland can a window be placed
        self._app, self._source = start_qt(), source
        from PySide6.QtTest import QTest

        from tracker.ui.pointer_overlay import PointerOverlay, overlay_problem

        if problem := overlay_problem():
            raise ProtoposeError(problem)
        self.overlay = PointerOverlay()
        self.overlay.say("The mouse is starting. The first time takes up to a minute.")
        QTest.qWaitForWindowExposed(self.overlay.banner, 500)
        self._app.processEvents()

    def tick(self) -> None:
        """Show any trouble with the camera, and let Qt draw and take clicks."""
        self.overlay.camera_problem = self._source.problem
        if self.overlay.view is None:
            self.overlay.say(self._source.problem or "Waiting for the camera.")
        self._app.processEvents()
