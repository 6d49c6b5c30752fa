"""`protopose plot`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.errors import ProtoposeError

if TYPE_CHECKING:
    from tracker.plots.reading import Track


def register(app: typer.Typer) -> None:
    app.command()(plot)


def plot(
    path: Annotated[
        Path, typer.Argument(metavar="TRACK.csv", help="From `protopose track`, in either format.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .svg or .pdf. Default: TRACK.plot.png.")
    ] = None,
    columns: Annotated[
        str, typer.Option(metavar="A,B", help="Only these columns, each in a panel of its own.")
    ] = "",
    start: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Leave out what comes before.")
    ] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Leave out what comes after.")] = None,
) -> None:
    """Draw a track, and print the range of each column."""
    from tracker.run.file_kinds import PLOT
    from tracker.run.files import claim_outputs

    out = out or path.parent / f"{path.stem}.plot.png"
    with claim_outputs([(out, PLOT)], [path]):
        _plot(path, out, columns, start, end)


def _plot(path: Path, out: Path, columns: str, start: float | None, end: float | None) -> None:
    from tracker.plots.reading import Track, read_track

    wanted = [name.strip() for name in columns.split(",") if name.strip()]
    track = read_track(path, wanted)
    spelled = {name.lower(): name for name in track.columns}
    for name in wanted:
        if name.lower() not in spelled:
            raise ProtoposeError(f"{path} has no column {name}. It has: {', '.join(track.columns)}.")
    names = [spelled[name.lower()] for name in wanted]
    kept = (track.time >= (-math.inf if start is None else start)) & (
        track.time <= (math.inf if end is None else end)
    )
    if not kept.any():
        raise ProtoposeError(
            f"{path} has no rows then: it runs from {track.time[0]:g} to {track.time[-1]:g} s."
        )
    track = Track(
        track.time[kept], {n: track.columns[n][kept] for n in names or track.columns}, track.lost[kept]
    )

    from tracker.plots.drawing import draw_track, save_figure

    save_figure(draw_track(track, path.name.encode(errors="replace").decode(), names), out)
    typer.echo(_ranges(track))
    typer.echo(f"Wrote {out}.", err=True)


def _ranges(track: "Track") -> str:
    time = track.time
    lines = [f"{len(time)} frames from {time[0]:.2f} to {time[-1]:.2f} s, {track.lost.sum()} lost."]
    lines.append(f"{'':20}{'least':>9}{'mean':>9}{'most':>9}")
    for name, values in track.columns.items():
        if len(seen := values[values == values]):
            lines.append(f"{name:20}{seen.min():9.2f}{seen.mean():9.2f}{seen.max():9.2f}")
    return "\n".join(lines)
