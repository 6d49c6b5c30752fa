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
    face: Annotated[
        int | None, typer.Option(metavar="N", help="Only this face. Default: each, one below another.")
    ] = None,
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
        span = -math.inf if start is None else start, math.inf if end is None else end
        _plot(path, out, columns, face, span)


def _plot(path: Path, out: Path, columns: str, face: int | None, span: tuple[float, float]) -> None:
    from tracker.plots.reading import Track, read_tracks

    wanted = [name.strip() for name in columns.split(",") if name.strip()]
    everyone = read_tracks(path, wanted)
    if not (chosen := [track for track in everyone if face in (None, track.face)]):
        raise ProtoposeError(
            f"{path} has no face {face}. It has: {', '.join(str(t.face) for t in everyone)}."
        )
    spelled = {name.lower(): name for name in chosen[0].columns}
    for name in wanted:
        if name.lower() not in spelled:
            raise ProtoposeError(f"{path} has no column {name}. It has: {', '.join(spelled.values())}.")
    names = [spelled[name.lower()] for name in wanted]
    tracks = [
        Track(t.time[kept], {n: t.columns[n][kept] for n in names or t.columns}, t.lost[kept], t.face)
        for t in chosen
        if (kept := (span[0] <= t.time) & (t.time <= span[1])).any()
    ]
    if not tracks:
        first, last = min(track.time[0] for track in chosen), max(track.time[-1] for track in chosen)
        raise ProtoposeError(f"{path} has no rows then: it runs from {first:g} to {last:g} s.")

    from tracker.plots.drawing import draw_tracks, save_figure

    title, several = path.name.encode(errors="replace").decode(), len(everyone) > 1
    titled = {f"{title}, face {track.face}" if several else title: track for track in tracks}
    save_figure(draw_tracks(titled, names), out)
    typer.echo("\n\n".join(f"Face {track.face}: " * several + _ranges(track) for track in tracks))
    typer.echo(f"Wrote {out}.", err=True)


def _ranges(track: "Track") -> str:
    time = track.time
    lines = [f"{len(time)} frames from {time[0]:.2f} to {time[-1]:.2f} s, {track.lost.sum()} lost."]
    lines.append(f"{'':20}{'least':>9}{'mean':>9}{'most':>9}")
    for name, values in track.columns.items():
        if len(seen := values[values == values]):
            lines.append(f"{name:20}{seen.min():9.2f}{seen.mean():9.2f}{seen.max():9.2f}")
    return "\n".join(lines)
