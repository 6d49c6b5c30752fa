"""`protopose` on its own, and `protopose window`."""

import typer

from tracker.cli import options


def register(app: typer.Typer) -> None:
    app.command()(window)

    @app.callback(invoke_without_command=True)
    def default(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            window()


def window(
    source: options.Source = None,
    profile: options.Profile = None,
    fov: options.Fov = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
) -> None:
    """Open the window. A recording always plays in it at its own speed."""
    from tracker.ui.launch import open_window

    open_window(source, profile=profile, fov=fov, send=send or [])
