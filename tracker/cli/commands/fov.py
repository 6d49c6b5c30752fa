"""`protopose fov`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.errors import ProtoposeError
from tracker.run import file_kinds

_LOOK_EVERY = 0.2  # seconds of video


def register(app: typer.Typer) -> None:
    app.command()(fov)


def fov(
    context: typer.Context,
    source: options.Source = None,
    board: Annotated[
        Path | None, typer.Option(metavar="OUT.svg", help="Only write the chessboard, to print or show.")
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Keep the result as your camera's setting.")] = False,
    rotate: options.Rotate = None,
) -> None:
    """Measure a camera's field of view from views of a chessboard."""
    from contextlib import suppress
    from dataclasses import replace

    from tracker.calibration.chessboard import ENOUGH_VIEWS, Chessboard, board_svg
    from tracker.cli.terminal import tell
    from tracker.cli.terminal_run import TerminalRun
    from tracker.run.files import claim_outputs
    from tracker.settings import CameraSettings
    from tracker.support.archive import replacing

    if board:
        with claim_outputs([(board, file_kinds.CHESSBOARD)]), replacing(board) as file:
            file.write(board_svg())
        typer.echo(f"Wrote {board}. Print it or show it on a flat screen, then run `protopose fov`.")
        return
    chessboard, looked = Chessboard(), -_LOOK_EVERY
    # Photographs are all looked at, as they come one a second.
    with TerminalRun(options.run_options(context, fps=1)) as run:
        if run.source.live:
            tell("Fill about half the picture with the board, and tilt it slowly every way. Ctrl-C stops.")
        for image, seconds, _ in run.source:
            if image is None or seconds - looked < _LOOK_EVERY:
                continue
            looked = seconds
            if chessboard.add(image) and run.source.live:
                tell(f"Views so far: {len(chessboard.views)}.")
                if len(chessboard.views) >= ENOUGH_VIEWS:
                    with suppress(ProtoposeError):
                        chessboard.measure()
                        break
            if chessboard.full:
                break
    found = chessboard.measure()
    typer.echo(f"Field of view: {found.fov:.1f} +/- {found.doubt:.1f} degrees, from {found.views} views.")
    if save:
        run.settings.put(replace(run.settings.get(CameraSettings), fov=round(found.fov, 1)))
        typer.echo(f"Saved in {run.settings.path}.")
    else:
        typer.echo(f"Pass --fov {found.fov:.1f}, or measure with --save to keep it for your camera.")
