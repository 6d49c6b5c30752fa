"""`protopose events`."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.errors import ProtoposeError

if TYPE_CHECKING:
    from tracker.events.measuring import Measured


def register(app: typer.Typer) -> None:
    app.command()(events)


def events(
    tracks: Annotated[
        list[Path],
        typer.Argument(metavar="TRACK.csv...", help="From `protopose track`, or folders of them."),
    ],
    out: Annotated[
        str, typer.Option(metavar="FILE.csv", help="A row for each event; - is standard output.")
    ] = "events.csv",
    summary: Annotated[
        str | None,
        typer.Option(metavar="FILE.csv", help="A row for each recording and face. Default: OUT.summary.csv."),
    ] = None,
    near: Annotated[
        float, typer.Option(metavar="DEG", help="A gaze within this of the camera is near it.")
    ] = 10.0,
) -> None:
    """Find blinks, nods and shakes in tracks, and sum up each recording and face."""
    from tracker.cli.terminal import counted, tell
    from tracker.events.tables import find_tracks, write_events, write_summary
    from tracker.run.file_kinds import EVENTS, SUMMARY
    from tracker.run.files import claim_outputs

    if not 0 < near <= 90:
        raise ProtoposeError(f"--near must be above 0 and at most 90 degrees, not {near:g}.")
    if out == summary == "-":
        raise ProtoposeError("--out - and --summary - cannot both have standard output.")
    events_path = _destination(out, "events.csv")
    beside = events_path if events_path and events_path.suffix else Path("events.csv")
    usual = beside.with_suffix(".summary.csv")
    summary_path = usual if summary is None else _destination(summary, usual.name)
    paths = find_tracks(tracks)
    with claim_outputs([(events_path, EVENTS), (summary_path, SUMMARY)], paths):
        measured, failures = _measure(paths, set(tracks), near)
        if not measured:
            raise ProtoposeError(
                "\n  ".join(failures) or f"There is no track in {', '.join(map(str, tracks))}."
            )
        write_events(events_path, measured)
        write_summary(summary_path, measured)
    kinds = Counter(event.kind for faces in measured.values() for face in faces for event in face.events)
    found = ", ".join(counted(kinds[kind], kind) for kind in ("blink", "nod", "shake"))
    written = " and ".join(str(path) for path in (events_path, summary_path) if path)
    tell(f"Found {found} in {counted(len(measured), 'track')}. Wrote {written}.")
    if failures:
        tell("\n  ".join([f"{len(failures)} failed:", *failures]))
        raise typer.Exit(1)


def _destination(text: str, usual_name: str) -> Path | None:
    if text == "-":
        return None
    return Path(text, usual_name) if text.endswith(("/", os.sep)) or Path(text).is_dir() else Path(text)


def _measure(
    paths: list[Path], named: set[Path], near: float
) -> tuple[dict[Path, list["Measured"]], list[str]]:
    """A bad track does not stop the others. Another kind of table in a folder is no failure."""
    from tracker.batch.records import RecordFinder
    from tracker.cli.terminal import tell
    from tracker.events.measuring import measure_file
    from tracker.plots.reading import NotATrackError

    measured, failures, records = {}, [], RecordFinder()
    for path in paths:
        try:
            photographs = records.is_of_photographs(path)
            measured[path] = measure_file(path, near, photographs=photographs)
            if photographs:
                tell(f"{path} is of unrelated photographs, so it has no events, times or speeds.")
        except ProtoposeError as error:
            if isinstance(error, NotATrackError) and path not in named:
                tell(f"Passed over: {error}")
            else:
                failures.append(str(error))
    return measured, failures
