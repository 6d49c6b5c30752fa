"""`protopose shortcut`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(shortcut)


def shortcut(remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False) -> None:
    """Add the window to the Start menu or the applications, so that it opens without a terminal."""
    from tracker.ui.desktop import add_shortcut, remove_shortcut

    typer.echo(f"Removed {remove_shortcut()}" if remove else f"Added {add_shortcut()}")
