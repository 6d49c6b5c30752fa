"""The parts of `protopose mouse` that load libraries."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tracker.cli.readout import tell
from tracker.cli.running import Run
from tracker.errors import ProtoposeError
from tracker.outputs.pointer.backends import Backend, open_backend
from tracker.outputs.pointer.device import Device
from tracker.outputs.pointer.dry_run import DryRun
from tracker.outputs.pointer.login import start_at_login
from tracker.outputs.pointer.mouse import Mouse, View
from tracker.outputs.pointer.settings import GESTURES, MouseSettings
from tracker.settings import Settings, TrackingSettings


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
    from tracker.learning.profile import Profile

    if name := saved.get(TrackingSettings).profile:
        try:
            Profile.load(Path(name))
        except ProtoposeError as error:
            tell(f"{error} Tracking without a profile.")
        else:
            return Path(name)
    return None


def run_mouse(run: Run, settings: MouseSettings, backend: Backend, *, dry: bool) -> None:
    camera = run.source.live and run.source.duration is None

    def save(changes: dict[str, Any]) -> None:
        """The palette's changes are the user's own only if it is they who are in the picture."""
        try:
            if camera and not dry:
                run.settings.put(replace(run.settings.get(MouseSettings), **changes))
        except ProtoposeError as error:
            tell(str(error))

    screen = None if dry else _Screen.open()
    show = screen.show if screen else (lambda view: None) if dry else None
    mouse = Mouse(
        settings, Device(backend, watched=run.source.live or not dry), run.controls, show=show, save=save
    )
    if screen is not None:
        screen.overlay.chosen.connect(mouse.choose)
    if camera and settings.target == "face":
        mouse.choose("centre")
    ways = [
        f"{GESTURES[settings.target][name]}: {bound.action}." for name, bound in settings.bindings.items()
    ]
    tell(" ".join([*ways, f"Dwell is {'on' if settings.dwell and show else 'off'}.", "Ctrl-C stops."]))
    run.track([mouse], target=settings.target)


class _Screen:
    """The overlay, with Qt driven by the loop's frames."""

    def __init__(self) -> None:
        from tracker.ui.qt import start_qt

        self._app = start_qt()
        from PySide6.QtTest import QTest

        from tracker.ui.pointer_overlay import PointerOverlay

        self.overlay = PointerOverlay()
        self.overlay.say("The mouse is starting. The first time takes up to a minute.")
        QTest.qWaitForWindowExposed(self.overlay.banner, 500)
        self._app.processEvents()

    @classmethod
    def open(cls) -> "_Screen | None":
        try:
            return cls()
        except ProtoposeError as error:
            tell(f"{error}\nUntil then there is no palette and no dwell: only gestures click.")
            return None

    def show(self, view: View | None) -> None:
        self.overlay.present(view)
        self._app.processEvents()
