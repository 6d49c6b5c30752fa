"""`protopose doctor`."""

import typer

from tracker.cli import options


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(source: options.Source = None) -> None:
    """Check the camera, display, pointer and speed. Says how to mend what is wrong."""
    from tracker.cli.checks import run_checks

    healthy = True
    for name, finding in run_checks(source):
        healthy &= finding.good
        mark = typer.style("ok ", "green") if finding.good else typer.style("FIX", "yellow", bold=True)
        typer.echo(f"{mark}  {name:9} {finding.text}")
    raise typer.Exit(0 if healthy else 1)
