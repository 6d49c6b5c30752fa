"""The parts of `protopose mouse` that load libraries."""

import math
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

from tracker.cli.terminal import tell
from tracker.cli.terminal_run import TerminalRun
from tracker.errors import ProtoposeError
from tracker.mouse.backends import Backend, open_backend
from tracker.mouse.clicking import MouseMemory
from tracker.mouse.device import PointerDevice
from tracker.mouse.dry_run import DryRun
from tracker.mouse.login import login_advice, start_at_login
from tracker.mouse.mouse import Mouse
from tracker.mouse.settings import GESTURES, MouseSettings
from tracker.run.builder import build_senders
from tracker.run.options import RunOptions
from tracker.settings import Settings
from tracker.sources.addresses import without_secrets
from tracker.sources.base import Source
from tracker.ui.mouse_screen import MouseScreen

_RESTART_SECONDS = 20.0  # a second fault within this is not worth a third try


def check_for_login(options: RunOptions) -> None:
    """Refuse now what would fail at login, when its user may have no pointer to mend it with."""
    from tracker.face.profile import load_profiles

    for sender in build_senders(options, Settings()):
        sender.close()
    if options.profile:
        load_profiles(options.profile)


def set_login(options: RunOptions | None) -> None:
    """Have the mouse start with these options at each login, or with None no longer."""
    if options is None:
        start_at_login(None)
        tell("The mouse will not start when you log in.")
        return
    # The target is left to the mouse's saved settings, so that a later change to them holds.
    stored = replace(options.with_full_paths(), target=RunOptions.target, wait=True)
    path = start_at_login(["mouse", *stored.arguments()])
    tell(f"The mouse will start when you log in: {path}")
    if without_secrets(options.source) != options.source:
        tell("That file holds the stream's whole address, with any password in it. Only you can read it.")
    if advice := login_advice():
        tell(advice)


def backend_for(settings: MouseSettings, dry_run: Path | None) -> Backend:
    if dry_run is None:
        return open_backend(settings.backend)
    return DryRun(None if dry_run == Path("-") else dry_run)


def run_mouse(
    run: TerminalRun, settings: MouseSettings, backend: Backend, *, dry: bool, set_up: bool
) -> None:
    """On a camera, a fault inside Protopose starts it again, since its user may have no way to."""
    camera, memory, failed = run.shows_user, MouseMemory(), -math.inf

    def save(changes: dict[str, Any]) -> None:
        """Save a change made on the palette or in the set-up, unless a recording or a dry run made it."""
        try:
            if camera and not dry:
                run.settings.put(replace(run.settings.get(MouseSettings), **changes))
        except ProtoposeError as error:
            tell(str(error))

    def new_mouse(settings: MouseSettings, backend: Backend) -> Mouse:
        device = PointerDevice(backend, watched=run.source.live or not dry)
        return Mouse(settings, device, run.controls, show=show, save=save, memory=memory)

    screen = None if dry else _open_screen(run.source)
    show = screen.overlay.present if screen else (lambda view: None) if dry else None
    mouse = new_mouse(settings, backend)
    if screen is not None:
        screen.overlay.chosen.connect(lambda tile: mouse.choose(tile))
    if set_up:
        mouse.choose("set up")
    elif camera and settings.target == "face":
        mouse.choose("centre")
    if camera and not dry:  # one dwell on the terminal's close button must not end the pointer
        run.controls.outlives_terminal = memory.in_use
    titles = GESTURES[settings.target]
    ways = [f"{titles[name]}: {bound.action}." for name, bound in settings.bindings.items()]
    tell(" ".join([*ways, f"Dwell is {'on' if settings.dwell and show else 'off'}.", "Ctrl-C stops."]))
    while True:
        try:
            run.track([mouse], screen.tick if screen else None)
            return
        except ProtoposeError:
            raise
        except Exception:
            if dry or not camera or run.senders or time.monotonic() - failed < _RESTART_SECONDS:
                raise
            tell(f"{traceback.format_exc()}Starting again.")
        failed, mouse = time.monotonic(), new_mouse(mouse.settings, open_backend(settings.backend))


def _open_screen(source: Source) -> MouseScreen | None:
    try:
        return MouseScreen(source)
    except ProtoposeError as error:
        tell(f"{error}\nUntil then there is no palette and no dwell: only gestures click.")
        return None
