"""The parts of `protopose mouse` that load libraries."""

import math
import os
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tracker.cli.running import Run
from tracker.cli.terminal import tell
from tracker.errors import ProtoposeError
from tracker.mouse.backends import Backend, open_backend
from tracker.mouse.clicking import Memory
from tracker.mouse.device import PointerDevice
from tracker.mouse.dry_run import DryRun
from tracker.mouse.login import start_at_login
from tracker.mouse.mouse import Mouse, MouseView
from tracker.mouse.settings import GESTURES, MouseSettings
from tracker.settings import Settings, TrackingSettings
from tracker.sources.base import Frame, Source

_RESTART_SECONDS = 20.0  # a second fault within this is not worth a third try


def set_login(wanted: bool, source: str | None, options: Mapping[str, object]) -> None:
    words = [str(word) for option in options.items() if option[1] is not None for word in option]
    path = start_at_login(
        ["mouse", "--wait", *words, *(["--", source] if source else [])] if wanted else None
    )
    tell(
        f"The mouse will start when you log in: {path}"
        if wanted
        else "The mouse will not start when you log in."
    )


def backend_for(settings: MouseSettings, dry_run: Path | None) -> Backend:
    if dry_run is None:
        return open_backend(settings.backend)
    return DryRun(None if dry_run == Path("-") else dry_run)


def saved_profile(saved: Settings) -> Path | None:
    """The one chosen in the window. If it has gone bad, the user still needs a pointer."""
    from tracker.face.profile import Profile

    if name := saved.get(TrackingSettings).profile:
        try:
            Profile.load(Path(name))
        except ProtoposeError as error:
            tell(f"{error} Tracking without a profile.")
        else:
            return Path(name)
    return None


def run_mouse(run: Run, settings: MouseSettings, backend: Backend, *, dry: bool) -> None:
    """On a camera, a fault inside Protopose starts it again, since its user may have no way to."""
    camera, memory, failed = run.source.live and run.source.duration is None, Memory(), -math.inf

    def save(changes: dict[str, Any]) -> None:
        """The palette's changes are the user's own only if it is they who are in the picture."""
        try:
            if camera and not dry:
                run.settings.put(replace(run.settings.get(MouseSettings), **changes))
        except ProtoposeError as error:
            tell(str(error))

    def new_mouse(settings: MouseSettings, backend: Backend) -> Mouse:
        device = PointerDevice(backend, watched=run.source.live or not dry)
        return Mouse(settings, device, run.controls, show=show, save=save, memory=memory)

    screen = None if dry else _Screen.open(run.source)
    show = screen.show if screen else (lambda view: None) if dry else None
    mouse = new_mouse(settings, backend)
    if screen is not None:
        run.source = screen
        screen.overlay.chosen.connect(lambda tile: mouse.choose(tile))
    if camera and settings.target == "face":
        mouse.choose("centre")
    titles = GESTURES[settings.target]
    ways = [f"{titles[name]}: {bound.action}." for name, bound in settings.bindings.items()]
    tell(" ".join([*ways, f"Dwell is {'on' if settings.dwell and show else 'off'}.", "Ctrl-C stops."]))
    while True:
        try:
            run.track([mouse], target=settings.target)
            return
        except ProtoposeError:
            raise
        except Exception:
            if dry or not camera or run.senders or time.monotonic() - failed < _RESTART_SECONDS:
                raise
            tell(f"{traceback.format_exc()}Starting again.")
        failed, mouse = time.monotonic(), new_mouse(mouse.settings, open_backend(settings.backend))


class _Screen(Source):
    """The overlay. It stands in for the source, so that Qt is served even while no picture has come."""

    def __init__(self, source: Source) -> None:
        from tracker.ui.display import display_problem
        from tracker.ui.qt import start_qt

        if os.environ.get("WAYLAND_DISPLAY") and not display_problem():
            os.environ["QT_QPA_PLATFORM"] = "xcb;wayland"  # only through Xwayland can a window be placed
        self._app, self._source = start_qt(), source
        self.name, self.live, self.duration = source.name, source.live, source.duration
        from PySide6.QtTest import QTest

        from tracker.ui.pointer_overlay import PointerOverlay, overlay_problem

        if problem := overlay_problem():
            raise ProtoposeError(problem)
        self.overlay = PointerOverlay()
        self.overlay.say("The mouse is starting. The first time takes up to a minute.")
        QTest.qWaitForWindowExposed(self.overlay.banner, 500)
        self._app.processEvents()

    @classmethod
    def open(cls, source: Source) -> "_Screen | None":
        try:
            return cls(source)
        except ProtoposeError as error:
            tell(f"{error}\nUntil then there is no palette and no dwell: only gestures click.")
            return None

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._source:
            self.name = self._source.name
            self.problem = self.overlay.camera_problem = self._source.problem
            if self.overlay.view is None:
                self.overlay.say(self.problem or "Waiting for the camera.")
            yield frame
            self._app.processEvents()
        self.problem = self._source.problem

    def show(self, view: MouseView | None) -> None:
        self.overlay.present(view)
