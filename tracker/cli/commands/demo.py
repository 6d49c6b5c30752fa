"""`protopose demo`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.errors import ProtoposeError
from tracker.run import file_kinds


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    context: typer.Context,
    video: Annotated[
        Path, typer.Option(metavar="OUT.mp4", help="Where to write the overlay video.")
    ] = file_kinds.DEMO_VIDEO,
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
) -> None:
    """See it work, with no camera or display.

    Tracks a photograph that is made to move in a known way, and prints the error and speed.
    """
    import statistics
    from dataclasses import replace

    from tracker.cli.terminal import tell
    from tracker.cli.terminal_run import TerminalRun
    from tracker.demo.clip import DEMO
    from tracker.demo.playback import ClipSource, Score
    from tracker.outputs.overlay import OverlayVideo
    from tracker.sources.live import Paced

    given = options.run_options(context, fov=DEMO.fov if fov is None else fov)
    tell("Tracking a photograph that moves in a known way.")
    clip = replace(DEMO, fov=given.fov or DEMO.fov)
    source = Paced(ClipSource(clip)) if realtime else ClipSource(clip)
    score = Score(clip)
    with TerminalRun(given, source, writes=[(video, file_kinds.VIDEO)]) as run:
        summary = run.track([score, OverlayVideo(video, clip.fps)])
    if not summary.tracked:
        raise ProtoposeError("The demo's face was not found. Run `protopose doctor`.")
    yaw, pitch, roll, x, y, z = score.pose_error()
    typical = 1000 * statistics.median(summary.recent_costs)
    lines = [
        f"Angle error       yaw {yaw:.2f}, pitch {pitch:.2f}, roll {roll:.2f} degrees (mean, less offset)",
        f"Position error    x {x:.2f}, y {y:.2f}, z {z:.2f} cm",
        f"Expression error  {score.expression_error() or 0:.2f} on a scale of 0 to 1",
        f"Speed             {typical:.2f} ms a frame (median; the mean with learning is "
        f"{1000 * statistics.fmean(summary.recent_costs):.2f})",
        f"Teacher           on {score.taught} of {summary.frames} frames",
        f"Overlay video     {video}",
    ]
    typer.echo("\n".join(lines), err=run.uses_stdout)
