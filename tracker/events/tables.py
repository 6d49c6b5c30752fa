"""The two tables that `protopose events` writes, and the search for the tracks that go into them."""

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from tracker.events.measuring import SUMMARY_COLUMNS, Measured
from tracker.outputs.lines import LineFile
from tracker.run.file_kinds import EVENTS, SUMMARY
from tracker.sources.kinds import natural_order

_FORMULA_MARKS = ("=", "+", "-", "@")


def find_tracks(given: Sequence[Path]) -> list[Path]:
    """Each file once. Folders are searched all the way down for CSV files. Our own tables are left out."""
    found: dict[str, Path] = {}
    for path in given:
        for each in _search(path) if os.path.isdir(path) else [path]:  # noqa: PTH112
            found.setdefault(os.path.realpath(each), each)
    return [path for path in found.values() if not _is_our_table(path)]


def _search(top: Path) -> Iterator[Path]:
    """A folder that cannot be searched is listed too, so that it is reported."""
    unsearched: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=unsearched.append):
        folders[:] = sorted((n for n in folders if n[0] != "."), key=lambda name: natural_order(Path(name)))
        paths = (Path(folder, name) for name in names if name[0] != "." and name.lower().endswith(".csv"))
        yield from sorted(paths, key=natural_order)
    yield from (Path(error.filename) for error in unsearched)


def _is_our_table(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and (EVENTS.recognises(path) or SUMMARY.recognises(path))
    return False


def write_events(path: Path | None, measured: Mapping[Path, list[Measured]]) -> None:
    """A `path` of None is standard output."""
    rows = (
        [
            _as_text(track),
            face.face,
            event.kind,
            *map(_cell, (event.start, event.length, event.size, event.strokes)),
        ]
        for track, faces in measured.items()
        for face in faces
        for event in face.events
    )
    _write(path, ["recording", "face", "event", "start", "length", "size", "strokes"], rows)


def write_summary(path: Path | None, measured: Mapping[Path, list[Measured]]) -> None:
    rows = (
        [_as_text(track), face.face, *(_cell(face.summary.get(name, math.nan)) for name in SUMMARY_COLUMNS)]
        for track, faces in measured.items()
        for face in faces
    )
    _write(path, ["recording", "face", *SUMMARY_COLUMNS], rows)


def _write(path: Path | None, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    with closing(LineFile(path)) as file:
        file.add(text.getvalue().removesuffix("\n"))


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if math.isnan(value) else f"{value:.3f}"


def _as_text(track: Path) -> str:
    """The track's path, after ./ if a spreadsheet would take it for a formula, a number or a date."""
    name = "".join(
        letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in track.as_posix()
    )
    risky = name.lstrip().startswith(_FORMULA_MARKS) or not track.suffix[1:2].isalpha()
    return f"./{name}" if risky and not track.is_absolute() else name
