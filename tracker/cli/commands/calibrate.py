"""`protopose calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.run import file_kinds


def register(app: typer.Typer) -> None:
    app.command()(calibrate)


def calibrate(
    context: typer.Context,
    profile: Annotated[Path, typer.Option(metavar="FILE", help="The profile to write, such as me.npz.")],
    source: options.Source = None,
    fov: options.Fov = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
    fps: options.Fps = 30.0,
) -> None:
    """Learn a face, and save it as a profile.

    On a camera it guides you. On a recording, of about 20 seconds, it uses whatever is there.
    """
    from tracker.calibration.guide import Guide, describe
    from tracker.cli.prompter import Prompter
    from tracker.cli.terminal import tell
    from tracker.cli.terminal_run import TerminalRun

    given = options.run_options(context, profile=None)  # here it names the output
    with TerminalRun(given, writes=[(profile, file_kinds.PROFILE)]) as run, run.calibration() as calibration:
        if run.source.live:
            guide = Guide(run.controls.stop)
            summary = run.drive(calibration, [guide], Prompter(run.source, guide))
        else:
            summary = run.drive(calibration, [])
        run.source.close()
        if summary.signal is not None:
            tell(f"Stopped. {profile} was not written.")
            raise typer.Exit(128 + summary.signal)
        if run.source.live:
            tell("That is all. Learning your face...")
        calibration.finish().save(profile)
        report = [*describe(calibration.coverage), f"Saved {profile}, from {summary.tracked} frames."]
    typer.echo("\n".join(report), err=run.uses_stdout)
