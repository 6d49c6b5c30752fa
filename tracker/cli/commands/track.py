"""`protopose track`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.errors import ProtoposeError


def register(app: typer.Typer) -> None:
    app.command()(track)


def track(
    source: options.Source = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Write a row for each frame; - is standard output."),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write a video with the tracking drawn on it.")
    ] = None,
    target: Annotated[str, typer.Option(metavar="face|hand", help="What to track.")] = "face",
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = 1.0,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
    fps: options.Fps = 30.0,
) -> None:
    """Measure head pose and expression in a recording or on a camera."""
    from tracker.cli.running import Run
    from tracker.outputs.base import Output
    from tracker.outputs.rows import CsvFile

    csv_path = None if out == Path("-") else out
    with Run(
        source,
        profile=profile,
        fov=fov,
        smoothing=smoothing,
        realtime=realtime,
        send=send,
        rotate=rotate,
        rate=fps,
        writes=(csv_path, video),
    ) as run:
        if out and not csv_path and run.uses_stdout:
            raise ProtoposeError("--out - and --send jsonl cannot both have standard output.")
        outputs: list[Output] = [CsvFile(csv_path)] if out else []
        if video:
            from tracker.outputs.overlay import OverlayVideo

            outputs.append(OverlayVideo(video, run.source.rate))
        run.track(outputs, target=target)
