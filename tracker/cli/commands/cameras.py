"""`protopose cameras`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(cameras)


def cameras(
    use: Annotated[
        str | None, typer.Option(metavar="NAME", help="Remember this camera, by name or number, as yours.")
    ] = None,
) -> None:
    """List the cameras by name. A * marks the one that is used when there is no SOURCE."""
    from dataclasses import replace

    from tracker.settings import CameraSettings, Settings
    from tracker.sources.camera import find_camera, list_cameras

    settings = Settings()
    if use is not None:
        settings.put(replace(settings.get(CameraSettings), name=find_camera(use).name))
    devices, chosen = list_cameras(), settings.get(CameraSettings).name
    for problem in settings.problems:
        typer.echo(problem, err=True)
    if not devices:
        typer.echo("No camera was found.")
    for device in devices:
        mark = "*" if device.name == (chosen or devices[0].name) else " "
        typer.echo(f"{mark} {device.number:2}  {device.name}")
    if chosen and chosen not in (device.name for device in devices):
        typer.echo(f"*     {chosen} (not connected)")
