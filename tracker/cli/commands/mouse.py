"""`protopose mouse`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.run import file_kinds


def register(app: typer.Typer) -> None:
    app.command()(mouse)


def mouse(
    context: typer.Context,
    source: options.Source = None,
    target: Annotated[str | None, typer.Option(metavar="face|hand", help="What points.")] = None,
    mode: Annotated[
        str | None, typer.Option(metavar="absolute|relative", help="A place for each pose, or like a mouse.")
    ] = None,
    gain: Annotated[float | None, typer.Option(metavar="0.5-5", help="More needs less movement.")] = None,
    tremor: Annotated[float | None, typer.Option(metavar="0-10", help="Steady a tremor.")] = None,
    dwell: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Click where the pointer rests this long; 0 for never."),
    ] = None,
    bind: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GESTURE=ACTION",
            help="Such as left_wink=left-click, smile=key:ctrl+c or mouth=nothing. May be repeated.",
        ),
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any other setting, such as mouth_hold=0.5."),
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Keep these settings for later runs.")] = False,
    set_up: Annotated[
        bool, typer.Option("--set-up", help="Begin by measuring your reach and gestures, with no hands.")
    ] = False,
    dry_run: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv", help="Leave the pointer alone and write the events; - is standard output."
        ),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for a camera that is missing or busy.")] = False,
    at_login: Annotated[
        bool | None,
        typer.Option(
            "--at-login/--not-at-login",
            help="Save the settings, have the mouse start at each login (or no longer), and exit.",
            show_default=False,
        ),
    ] = None,
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
) -> None:
    """Move the pointer and click with your head or hand."""
    from tracker.cli import mousing
    from tracker.cli.terminal import tell
    from tracker.cli.terminal_run import TerminalRun
    from tracker.errors import ProtoposeError
    from tracker.mouse.options import with_options
    from tracker.mouse.settings import MouseSettings
    from tracker.settings import Settings

    saved = Settings()
    named = {"target": target, "mode": mode, "gain": gain, "tremor": tremor, "dwell": dwell}
    settings = with_options(saved.get(MouseSettings), named, bind or (), changes or ())
    for problem in saved.problems:
        if source or "mouse." in problem:  # on the user's own camera, the run names the rest
            tell(problem)
    given = options.run_options(context, target=settings.target)
    if at_login is not None:
        if dry_run is not None or set_up:
            option = "--set-up" if set_up else "--dry-run"
            raise ProtoposeError(f"{option} is for one run, and does not go with --at-login.")
        if at_login:
            mousing.check_for_login(given)
    if save or at_login:
        saved.put(settings)
    if at_login is not None:
        mousing.set_login(given if at_login else None)
        return
    events = None if dry_run == Path("-") else dry_run
    backend = mousing.backend_for(settings, dry_run)
    with TerminalRun(given, writes=[(events, file_kinds.MOUSE_EVENTS)]) as run:
        if dry_run and not events and run.uses_stdout:
            raise ProtoposeError("--dry-run - and --send jsonl cannot both have standard output.")
        mousing.run_mouse(run, settings, backend, dry=dry_run is not None, set_up=set_up)
