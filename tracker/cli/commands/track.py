"""`protopose track`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli import options
from tracker.errors import ProtoposeError
from tracker.run import file_kinds

if TYPE_CHECKING:
    from tracker.batch.finding import Recording


def register(app: typer.Typer) -> None:
    app.command()(track)


def track(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="A video, a photograph, a folder of images, a stream URL, or a camera's name or number. "
            "Or many files, or a folder of them. Default: your camera.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.csv",
            help="Write a row for each frame; - is standard output. For many recordings, a folder.",
        ),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write a video with the tracking drawn on it.")
    ] = None,
    target: Annotated[str, typer.Option(metavar="face|hand", help="What to track.")] = "face",
    faces: Annotated[
        int, typer.Option(metavar="N", help="Follow up to this many people, each with rows of their own.")
    ] = 1,
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
    fps: options.Fps = 30.0,
    landmarks: Annotated[bool, typer.Option("--landmarks", help="Add each landmark's pixel.")] = False,
    format: Annotated[
        str, typer.Option(metavar="protopose|openface", help="The CSV's columns.")
    ] = "protopose",
    two_pass: Annotated[
        bool, typer.Option("--two-pass", help="Learn from the whole recording, and then track it.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Recordings at a time. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Share the recordings out on this Dask cluster.")
    ] = None,
) -> None:
    """Measure head pose and expression in recordings or on a camera.

    Many recordings are tracked on every core. Run the same command again to carry on where it stopped.
    """
    sources = sources or []
    given = options.run_options(context, source=sources[0] if sources else None)
    if (recordings := _batch(sources, out, scheduler)) is not None:
        from tracker.cli.batching import track_batch

        if video or send or realtime:
            raise ProtoposeError("--video, --send and --realtime are for one source, not a batch.")
        track_batch(recordings, Path(str(out)), given, jobs, scheduler)
        return

    from tracker.cli.terminal_run import TerminalRun
    from tracker.outputs.base import Output

    csv_path = Path(out) if out and out != "-" else None
    with TerminalRun(given, writes=[(csv_path, file_kinds.TRACK), (video, file_kinds.VIDEO)]) as run:
        if out == "-" and run.uses_stdout:
            raise ProtoposeError("--out - and --send jsonl cannot both have standard output.")
        if not out and (given.format != "protopose" or (landmarks and not run.uses_stdout)):
            raise ProtoposeError("--format and --landmarks shape the CSV. Name one with --out FILE.csv.")
        outputs: list[Output] = [run.csv(csv_path)] if out else []
        if video:
            from tracker.outputs.overlay import OverlayVideo

            outputs.append(OverlayVideo(video, run.source.rate, run.source.files, faces=faces))
        run.track(outputs)


def _batch(sources: list[str], out: str | None, scheduler: str | None) -> "list[Recording] | None":
    """The recordings, or None if this is one source that goes to one file."""
    from tracker.batch.finding import find_recordings
    from tracker.sources.addresses import check_not_mistyped, is_url
    from tracker.sources.kinds import typed_path

    for text in sources:
        check_not_mistyped(text)
    folder = Path(out) if out and out != "-" else None
    to_folder = folder is not None and (str(out).endswith(("/", os.sep)) or folder.is_dir())
    if not to_folder and folder and (folder.suffix.lower() in file_kinds.FORMAT_SUFFIXES or folder.exists()):
        folder = None
    wanted = to_folder or scheduler is not None or len(sources) > 1
    if not sources or not all(sources) or any(map(is_url, sources)):
        if wanted:
            raise ProtoposeError(
                "A camera or stream is tracked alone, on this computer, with --out FILE.csv."
            )
        return None
    recordings = find_recordings(sources, skip=folder)
    paths, first = [recording.path for recording in recordings], typed_path(sources[0])
    if not wanted and (paths == [first] or (first in paths and folder is None)):
        return None
    if folder is None:
        raise ProtoposeError("Each recording gets a track of its own, so name a folder: --out tracks/")
    return recordings
