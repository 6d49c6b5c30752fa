"""`protopose about`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tracker.errors import ProtoposeError


def register(app: typer.Typer) -> None:
    app.command()(about)


def about(
    track: Annotated[Path, typer.Argument(metavar="TRACK.csv", help="From `protopose track`.")],
) -> None:
    """Print the version, options and models that made a track, as JSON."""
    from tracker.batch.records import RecordFinder
    from tracker.cli.terminal import tell
    from tracker.run.about import SUFFIX

    record, unchanged = RecordFinder().find(track)
    if record is None:
        raise ProtoposeError(
            f"There is no record of what made {track}. Keep {track.with_suffix(SUFFIX).name} beside a "
            "single track, and a batch's tracks in their folder."
        )
    typer.echo(json.dumps(record, indent=1))
    if unchanged:
        return
    if record.get("track_sha256"):
        tell(f"{track} has been changed or replaced since.")
    elif "track_sha256" in record:
        tell(f"{track} was never finished.")
