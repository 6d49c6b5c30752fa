"""Opening the main window."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracker.errors import ProtoposeError
from tracker.run.destinations import open_destination
from tracker.settings import Settings
from tracker.sources.camera import Camera, find_camera
from tracker.ui.engine import Feed
from tracker.ui.qt import run_until_closed, start_qt


def open_window(source: str | None, *, profile: Path | None, fov: float | None, send: Sequence[str]) -> None:
    for destination in send:
        open_destination(destination).close()
    app = start_qt()
    if sys.platform == "darwin" and not source:
        # macOS asks for the camera's permission only from the main thread.
        with suppress(ProtoposeError):
            Camera(find_camera()).close()
    from tracker.ui.window import Window

    window = Window(
        Settings(), Feed("other", source) if source else None, profile=profile, fov=fov, send=send
    )
    try:
        run_until_closed(app, window)
    finally:
        window.engine.close()
