"""`protopose` on its own, and `protopose window`."""

from typing import Annotated

import typer

from tracker.cli import options
from tracker.run.options import RunOptions


def register(app: typer.Typer) -> None:
    app.command()(window)

    @app.callback(invoke_without_command=True)
    def default(
        context: typer.Context,
        version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
    ) -> None:
        if version:
            from tracker import __version__

            typer.echo(f"protopose {__version__}")
            raise typer.Exit
        if context.invoked_subcommand is None:
            _open(RunOptions())


def window(
    context: typer.Context,
    source: options.Source = None,
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
    fps: options.Fps = 30.0,
) -> None:
    """Open the window. A recording always plays in it at its own speed."""
    _open(options.run_options(context))


def _open(given: RunOptions) -> None:
    from tracker.ui.launch import open_window

    open_window(given)
