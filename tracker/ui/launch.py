"""Opening the main window."""

import sys
from contextlib import suppress

from tracker.errors import ProtoposeError
from tracker.run.builder import build_senders
from tracker.run.options import RunOptions
from tracker.settings import Settings
from tracker.sources.camera import Camera, find_camera
from tracker.ui.qt import run_until_closed, start_qt


def open_window(options: RunOptions) -> None:
    settings = Settings()
    for sender in build_senders(options, settings):  # so that a mistake in one is reported in the terminal
        sender.close()
    app = start_qt()
    if sys.platform == "darwin" and not options.source:
        # macOS asks for the camera's permission only from the main thread.
        with suppress(ProtoposeError):
            Camera(find_camera()).close()
    from tracker.ui.window import Window

    window = Window(settings, options)
    try:
        run_until_closed(app, window)
    finally:
        window.engine.close()
