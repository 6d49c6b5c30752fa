"""`protopose track`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli import options
from tracker.errors import ProtoposeError

if TYPE_CHECKING:
    from tracker.batch.finding import Recording
    from tracker.batch.job import Recipe


def register(app: typer.Typer) -> None:
    app.command()(track)


def track(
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
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = 1.0,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
    fps: options.Fps = 30.0,
    landmarks: Annotated[bool, typer.Option("--landmarks", help="Add each landmark's pixel.")] = False,
    layout: Annotated[
        str, typer.Option("--format", metavar="protopose|openface", help="The CSV's columns.")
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
    from tracker.batch.job import Recipe

    sources = sources or []
    lens = Recipe.fov if fov is None else fov
    recipe = Recipe(
        target.lower(), profile, lens, smoothing, rotate or 0, fps, layout.lower(), landmarks, two_pass
    )
    _check(recipe)
    if (recordings := _batch(sources, out, scheduler)) is not None:
        from tracker.cli.batching import track_batch

        if video or send or realtime:
            raise ProtoposeError("--video, --send and --realtime are for one source, not a batch.")
        track_batch(recordings, Path(str(out)), recipe, jobs, scheduler)
        return

    from tracker.cli.running import Run
    from tracker.outputs.base import Output
    from tracker.outputs.rows import CsvFile, JsonLines

    csv_path = Path(out) if out and out != "-" else None
    with Run(
        sources[0] if sources else None,
        profile=profile,
        fov=fov,
        smoothing=smoothing,
        realtime=realtime,
        send=send,
        rotate=rotate,
        rate=fps,
        writes=(csv_path, video),
    ) as run:
        if out == "-" and run.uses_stdout:
            raise ProtoposeError("--out - and --send jsonl cannot both have standard output.")
        if not out and (recipe.format != Recipe.format or (landmarks and not run.uses_stdout)):
            raise ProtoposeError("--format and --landmarks shape the CSV. Name one with --out FILE.csv.")
        for sender in run.senders:
            if isinstance(sender, JsonLines):
                sender.landmarks |= landmarks
        outputs: list[Output] = [CsvFile(csv_path, recipe.format, landmarks=landmarks)] if out else []
        if video:
            from tracker.outputs.overlay import OverlayVideo

            outputs.append(OverlayVideo(video, run.source.rate))
        if two_pass:
            run.learn()
        run.track(outputs, target=recipe.target)


def _check(recipe: "Recipe") -> None:
    if recipe.target not in ("face", "hand"):
        raise ProtoposeError(f"--target must be face or hand, not {recipe.target!r}.")
    if recipe.format not in ("protopose", "openface"):
        raise ProtoposeError(f"--format must be protopose or openface, not {recipe.format!r}.")
    if recipe.target == "hand" and (recipe.two_pass or recipe.format == "openface"):
        raise ProtoposeError("--two-pass and --format openface are for faces, not hands.")
    if recipe.two_pass and recipe.profile:
        raise ProtoposeError("--two-pass learns a profile of its own. Give it or --profile, not both.")


def _batch(sources: list[str], out: str | None, scheduler: str | None) -> "list[Recording] | None":
    """The recordings, or None if this is one source that goes to one file."""
    from tracker.batch.finding import find_recordings
    from tracker.sources.kinds import is_url, typed_path

    folder = Path(out) if out and out != "-" else None
    to_folder = folder is not None and (str(out).endswith(("/", os.sep)) or folder.is_dir())
    if not to_folder and folder is not None and (folder.suffix.lower() == ".csv" or folder.exists()):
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
