"""A track's CSV, ours or OpenFace's, however a spreadsheet or a script has saved it since."""

import csv
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from tracker.errors import ProtoposeError
from tracker.tracking.result import Pose

MAX_ROWS = 2_000_000
MAX_LINE = 2**20
_TITLE_LINES = 50
_OPENFACE_POSE = ("pose_rx", "pose_ry", "pose_rz", "pose_tx", "pose_ty", "pose_tz")
_TIMES = ("time", "timestamp")
_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "-"))
_LANDMARK = re.compile(r"(eye_lmk_)?[xyz]_\d+")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # but not #DIV/0!
_UNIT = re.compile(r"\s*[(\[].*")
_GROUPING = re.compile(r"(?<=\d)[.,'\s](?=\d{3}([.,'\s]\d{3})*[.,]\d+$)")  # as in 1,234.5 and 1.234,5


class Track(NamedTuple):
    """The numeric columns of a track's CSV."""

    time: np.ndarray  # (n,), rising
    columns: dict[str, np.ndarray]  # each (n,), NaN where lost; pose is in degrees and cm
    lost: np.ndarray  # (n,)


def read_track(path: Path, wanted: Sequence[str] = ()) -> Track:
    """Every column of numbers except the landmarks, which are read only if they are `wanted`."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            names, table = _read_table(path, _lines(path, file), {_key(name) for name in wanted})
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    except csv.Error as error:
        raise ProtoposeError(f"{path} is not a table: {error}.") from error
    table = table[np.argsort(table[:, 0], kind="stable")]
    time, columns = table[:, 0], dict(zip(names[1:], table.T[1:], strict=True))
    frames, faces = columns.pop("frame", np.zeros(0)), columns.pop("face_id", np.zeros(1))
    if np.ptp(faces) > 0 or len(np.unique(frames[frames >= 0])) < (frames >= 0).sum():
        raise ProtoposeError(f"{path} holds more than one track: it has a frame twice, or two faces.")
    lost = columns.pop("success", np.ones(len(time))) == 0
    if set(_OPENFACE_POSE) <= set(columns):
        columns = _from_openface(*(columns.pop(name) for name in _OPENFACE_POSE)) | columns
    measures = [values for name, values in columns.items() if name != "confidence"]
    lost |= np.isnan(measures).all(axis=0) if measures else False
    for values in measures:
        values[lost] = np.nan
    return Track(time, columns, lost)


def _lines(path: Path, file: IO[str]) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if "\0" in line or len(line) == MAX_LINE:
            raise ProtoposeError(f"{path} is not a track in UTF-8 text. Save it as CSV, in UTF-8.")
        yield line


def _key(name: str) -> str:
    return _UNIT.sub("", name).strip("\ufeff #'\xa0\t").lower().replace(" ", "_")


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and cells."""
    known = {*Pose._fields, *_OPENFACE_POSE, "frame", "state", "confidence"}
    for number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        for separator in ",;\t| ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            keys = list(map(_key, cells))
            timed = len(keys) > 1 and set(keys) & set(_TIMES)
            if timed and (set(keys) & known or (separator != " " and keys[0] in _TIMES)):
                return number, separator, cells
    raise ProtoposeError(f"{path} is not a track: it has no header with a column called time.")


def _read_table(path: Path, lines: Iterator[str], wanted: set[str]) -> tuple[list[str], np.ndarray]:
    """The names of the columns, with the time first, and (rows, columns) numbers."""
    above, separator, header = _find_header(path, lines)
    keys = list(map(_key, header))
    clock = next(index for index, key in enumerate(keys) if key in _TIMES)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = (row for row in reader if _is_data(row, clock))
    if (first := next(rows, None)) is None:
        raise ProtoposeError(f"{path} has no rows.")
    chosen = [clock] + [
        index
        for index, key in enumerate(keys)
        if key not in ("", "state", "unnamed:_0", *_TIMES)
        and (key in wanted or not _LANDMARK.fullmatch(key))
        and (key in Pose._fields or index >= len(first) or _number(first[index]) is not None)
    ]
    if len(chosen) < 2:
        raise ProtoposeError(f"{path} has times, but no column of numbers to plot.")
    if twice := [
        keys[index] for index in chosen if keys.count(keys[index]) > 1 and keys[index] not in wanted
    ]:
        raise ProtoposeError(f"{path} has two columns called {twice[0]}.")
    pick, values, width, unreadable = itemgetter(*chosen), array("d"), len(header), set[int]()
    for count, row in enumerate(chain([first], rows)):
        where = above + reader.line_num
        if count == MAX_ROWS:
            raise ProtoposeError(f"{path} is over the limit of {MAX_ROWS:,} rows.")
        if len(row) > width and any(_number(cell) is not None and cell.strip() for cell in row[width:]):
            raise ProtoposeError(f"{path}, line {where}: expected {width} cells, not {len(row)}.")
        cells = pick(row + [""] * (width - len(row)))
        try:
            values.extend([float(cell) if cell else math.nan for cell in cells])
        except ValueError:
            numbers = list(map(_number, cells))
            for column, number in enumerate(numbers):
                if number is None and keys[chosen[column]] in (*_TIMES, *Pose._fields, *_OPENFACE_POSE):
                    found = f"{header[chosen[column]]} is {cells[column][:40]!r}"
                    raise ProtoposeError(f"{path}, line {where}: {found}, not a number.") from None
                if number is None:
                    unreadable.add(column)
            values.extend([math.nan if number is None else number for number in numbers])
        if not math.isfinite(values[-len(chosen)]):
            raise ProtoposeError(f"{path}, line {where}: the time is missing.")
    table = np.frombuffer(values).reshape(-1, len(chosen))
    if not len(table):
        raise ProtoposeError(f"{path} has no rows.")
    table[np.isinf(table)] = np.nan
    notes = {
        column for column in unreadable if np.isnan(table[:, column]).all()
    }  # a column of the user's words
    for column in unreadable - notes:
        raise ProtoposeError(f"{path}: the column {header[chosen[column]]} holds both numbers and words.")
    kept = [column for column in range(len(chosen)) if column not in notes]
    plain = {*Pose._fields, *_OPENFACE_POSE, "frame", "face_id", "success", "confidence"}
    names = [keys[chosen[c]] if keys[chosen[c]] in plain else header[chosen[c]].strip() for c in kept]
    return names, table[:, kept]


def _is_data(row: list[str], clock: int) -> bool:
    """Not an empty row, a comment, a footnote, units, a spreadsheet's sums or the header again."""
    if len(row) > clock and row[clock][:1].isdigit() and row[0][:1].isdigit():
        return True
    cells = [cell.strip() for cell in row if cell.strip()]
    if not cells or _COMMENT.match(cells[0]) or cells[0].lower() in ("total", "sum", "mean", "average"):
        return False
    return any(_number(cell) is not None and cell.lower() not in _MISSING for cell in cells)


def _number(cell: str) -> float | None:
    """With either decimal mark. NaN for no value, and None for words."""
    text = cell.strip().lstrip("'").replace("\N{MINUS SIGN}", "-").lower()
    if text in _MISSING:
        return math.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        try:
            return float(_GROUPING.sub("", text).replace(",", "."))
        except ValueError:
            return None


def _from_openface(*pose: np.ndarray) -> dict[str, np.ndarray]:
    """Our angles from those of R = Rx Ry Rz, as `Pose.from_matrix` reads them; and cm from mm."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(pose[:3]), np.sin(pose[:3])
    r10, r11 = cx * sz + sx * sy * cz, cx * cz - sx * sy * sz
    angles = np.arctan2(sy, cx * cy), np.arctan2(-sx * cy, np.hypot(r10, r11)), np.arctan2(r10, r11)
    return dict(zip(Pose._fields, [*np.degrees(angles), *np.divide(pose[3:], 10)], strict=True))
