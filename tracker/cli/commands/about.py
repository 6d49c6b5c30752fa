"""`protopose about`."""

import json
from itertools import chain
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
    from tracker.batch.ledger import batch_records
    from tracker.cli.terminal import tell
    from tracker.run.about import SUFFIX, file_digest, nearby_records

    digest, namesake = file_digest(track), None
    for record, same_name in chain(nearby_records(track, digest), batch_records(track)):
        if record.get("track_sha256") == digest:
            typer.echo(json.dumps(record, indent=1))
            return
        namesake = namesake or (record if same_name else None)
    if namesake is None:
        raise ProtoposeError(
            f"There is no record of what made {track}. Keep {track.with_suffix(SUFFIX).name} beside a "
            "single track, and a batch's tracks in their folder."
        )
    typer.echo(json.dumps(namesake, indent=1))
    if namesake.get("track_sha256"):
        tell(f"{track} has been changed or replaced since.")
    elif "track_sha256" in namesake:
        tell(f"{track} was never finished.")
