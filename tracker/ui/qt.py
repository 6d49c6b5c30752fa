"""Starting Qt, and running it until the window closes."""

import os
import signal
import socket
from typing import TYPE_CHECKING

import cv2

from tracker.errors import ProtoposeError
from tracker.loop import STOP_SIGNALS
from tracker.ui.display import display_problem

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication, QWidget


def start_qt() -> "QApplication":
    """Call this before importing any module that imports PySide6."""
    if problem := display_problem():
        raise ProtoposeError(problem)
    # On Linux, importing OpenCV points Qt at the plugins and fonts of its own, older Qt.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if cv2.__name__ in os.environ.get(name, ""):
            del os.environ[name]
    from PySide6.QtWidgets import QApplication

    from tracker.ui.theme import apply_theme

    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["protopose"])
        app.setApplicationName("Protopose")
        apply_theme(app)
    return app


def run_until_closed(app: "QApplication", window: "QWidget") -> None:
    """Show the window. Ctrl-C and SIGTERM close it as its own button would."""
    from PySide6.QtCore import QSocketNotifier

    # Python handles a signal only when it next runs, so each one wakes Qt through a socket.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
    notifier.activated.connect(lambda: (reader.recv(64), window.close(), app.quit()))
    wakeup = signal.set_wakeup_fd(writer.fileno())
    handlers = {number: signal.signal(number, lambda *_: None) for number in STOP_SIGNALS}
    try:
        window.show()
        app.exec()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(wakeup)
        notifier.setEnabled(False)
        reader.close()
        writer.close()
