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

MAX_ROWS = 2_000_000
MAX_PEOPLE = 10_000
MAX_LINE = 2**20
_TITLE_LINES = 50
_POSE = ("yaw", "pitch", "roll", "x", "y", "z")  # importing Pose would load Numba, which is most of a run
_OPENFACE_POSE = ("pose_rx", "pose_ry", "pose_rz", "pose_tx", "pose_ty", "pose_tz")
_OPENFACE_GAZE = ("gaze_angle_x", "gaze_angle_y")
_GAZE = ("gaze_yaw", "gaze_pitch")
_TIMES = ("time", "timestamp")
_FACES = ("face", "face_id")
# The columns whose meaning is known, however their names are spelled.
_KNOWN = frozenset((*_POSE, *_OPENFACE_POSE, *_GAZE, *_OPENFACE_GAZE, *_FACES, "frame", "success"))
_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "-"))
_LANDMARK = re.compile(r"(eye_lmk_)?[xyz]_\d+")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # but not #DIV/0!
_UNIT = re.compile(r"\s*[(\[].*")
_GROUPING = re.compile(r"(?<=\d)[.,'\s](?=\d{3}([.,'\s]\d{3})*[.,]\d+$)")  # as in 1,234.5 and 1.234,5


class Track(NamedTuple):
    """The numeric columns of one face in a track's CSV."""

    time: np.ndarray  # (n,), rising
    columns: dict[str, np.ndarray]  # each (n,), NaN where lost; pose is in degrees and cm
    lost: np.ndarray  # (n,)
    face: int = 0


class NotATrackError(ProtoposeError):
    """The error for a file with no track's header, such as another table in the same folder."""


def read_tracks(path: Path, wanted: Sequence[str] = (), *, only: bool = False) -> list[Track]:
    """A Track for each face, in the order of their numbers.

    Each has every column of numbers, but the landmarks only if they are `wanted`. With `only`, it has just
    the pose, the gaze and the `wanted` columns, which are spelled as they were asked for.
    """
    spellings = {_letters(name): name for name in wanted}
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            names, table = _read_table(path, _lines(path, file), set(map(_key, wanted)), only)
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    except csv.Error as error:
        raise ProtoposeError(f"{path} is not a table: {error}.") from error
    names = [spellings.get(_letters(name), name) for name in names] if only else names
    faces = next((table[:, names.index(name)] for name in _FACES if name in names), np.zeros(len(table)))
    faces = np.nan_to_num(faces) if np.isnan(faces).all() else faces
    if not ((faces >= 0) & (faces == np.round(faces))).all():
        raise ProtoposeError(f"{path}: each row's face must be a whole number from 0 up.")
    order = np.lexsort((table[:, 0], faces))
    numbers, firsts = np.unique(faces[order], return_index=True)
    if len(numbers) > MAX_PEOPLE:
        raise ProtoposeError(f"{path} is over the limit of {MAX_PEOPLE:,} faces.")
    parts = np.split(table[order], firsts[1:])
    return [_track(path, names, part, int(face)) for face, part in zip(numbers, parts, strict=True)]


def _track(path: Path, names: list[str], table: np.ndarray, face: int) -> Track:
    time = table[:, 0]
    columns = {name: each for name, each in zip(names[1:], table.T[1:], strict=True) if name not in _FACES}
    frames = columns.pop("frame", np.zeros(0))
    if len(np.unique(frames[frames >= 0])) < (frames >= 0).sum():
        raise ProtoposeError(f"{path} holds more than one track: it has a frame twice for one face.")
    lost = columns.pop("success", np.ones(len(time))) == 0
    if set(_OPENFACE_POSE) <= set(columns):
        columns = _from_openface(*(columns.pop(name) for name in _OPENFACE_POSE)) | columns
    if set(_OPENFACE_GAZE) <= set(columns):
        columns |= _from_openface_gaze(*(columns.pop(name) for name in _OPENFACE_GAZE))
    measures = [values for name, values in columns.items() if name != "confidence"]
    lost |= np.isnan(measures).all(axis=0) if measures else False
    for values in measures:
        values[lost] = np.nan
    return Track(time, columns, lost, face)


def _lines(path: Path, file: IO[str]) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if "\0" in line or len(line) == MAX_LINE:
            raise ProtoposeError(f"{path} is not a track in UTF-8 text. Save it as CSV, in UTF-8.")
        yield line


def _key(name: str) -> str:
    return _UNIT.sub("", name).strip("\ufeff #'\xa0\t").lower().replace(" ", "_")


def _letters(name: str) -> str:
    """The same for eyeBlinkLeft, "Eye blink left" and eye.blink.left."""
    return re.sub(r"[_.-]", "", _key(name))


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and cells."""
    known = {*_POSE, *_OPENFACE_POSE, "frame", "state", "confidence"}
    for number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        for separator in ",;\t| ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            keys = list(map(_key, cells))
            timed = len(keys) > 1 and set(keys) & set(_TIMES)
            if timed and (set(keys) & known or (separator != " " and keys[0] in _TIMES)):
                return number, separator, cells
    raise NotATrackError(f"{path} is not a track: it has no header with a column called time.")


def _read_table(
    path: Path, lines: Iterator[str], wanted: set[str], only: bool
) -> tuple[list[str], np.ndarray]:
    """The names of the columns, with the time first, and (rows, columns) numbers."""
    above, separator, header = _find_header(path, lines)
    usual = {_letters(key): key for key in (*_KNOWN, *wanted)}
    keys = [usual.get(_letters(name), _key(name)) for name in header]
    clock = next(index for index, key in enumerate(keys) if key in _TIMES)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = (row for row in reader if _is_data(row, clock))
    if (first := next(rows, None)) is None:
        raise ProtoposeError(f"{path} has no rows.")
    chosen = [clock] + [
        index
        for index, key in enumerate(keys)
        if key not in ("", "state", "unnamed:_0", *_TIMES)
        and (key in wanted or key in _KNOWN or not (only or _LANDMARK.fullmatch(key)))
        and (key in _POSE or index >= len(first) or _number(first[index]) is not None)
    ]
    if len(chosen) < 2:
        raise NotATrackError(f"{path} has times, but no column of numbers to use.")
    if twice := [keys[i] for i in chosen if keys.count(keys[i]) > 1 and (only or keys[i] not in wanted)]:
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
                if number is None and keys[chosen[column]] in (*_TIMES, *_POSE, *_OPENFACE_POSE):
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
    plain = {*_KNOWN, "confidence"}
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
    return dict(zip(_POSE, [*np.degrees(angles), *np.divide(pose[3:], 10)], strict=True))


def _from_openface_gaze(across: np.ndarray, down: np.ndarray) -> dict[str, np.ndarray]:
    """The inverse of `openface_gaze`."""
    return dict(zip(_GAZE, np.degrees([-across, -np.arctan(np.tan(down) * np.cos(across))]), strict=True))
