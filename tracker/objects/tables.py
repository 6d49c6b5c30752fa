"""Landmark and label files, however they were typed or saved.

Files count pixels from 1, as the `.pts` format does. Arrays count from 0.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from tracker.errors import ProtoposeError
from tracker.support.archive import read_small, replacing

LANDMARK_SUFFIXES = (".pts", ".csv")
MAX_TEXT_BYTES = 2**20
MAX_POINTS = 5000
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,\xa0\u202f])\d{3}(?!\1)[.,]\d+")  # 1,300.75 or 1.300,75
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_AXIS = re.compile(r"([xy])(?:$|[^a-z0-9])|.*[^a-z0-9]([xy])$")  # x, X (px), point_x
_NUMERAL = re.compile(r"[-+]?(\d\S*|nan?|inf)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#(?!\s*[,;\t|]|[A-Z/0]+[!?]|N/A)")  # but not a column's head, nor #DIV/0!
_PTS_KEY = re.compile(r"(version|n_points)\b", re.IGNORECASE)
_NAME_COLUMNS = ("name", "file", "filename", "image", "prototype")
_Value = TypeVar("_Value")


class _Row(NamedTuple):
    """A row of a table, with its line number in the file."""

    line: int
    cells: list[str]

    @property
    def numeric(self) -> tuple[int, ...]:
        return tuple(column for column, cell in enumerate(self.cells) if _is_number(cell))


def read_landmarks(path: Path | str) -> np.ndarray:
    """Points (n, 2) from a `.pts` or CSV file with one point a row."""
    path = Path(path)
    rows = _read_rows(path, numbers=2)
    head, points = _find_points(path, rows)
    for row in head:
        stated = re.fullmatch(r"n_points\W*(\d{1,9})", " ".join(row.cells).lower().strip())
        if stated and int(stated[1]) != len(points):
            raise ProtoposeError(f"{path} says that it has {stated[1]} points, but has {len(points)}.")
    if len(points) > MAX_POINTS:
        raise ProtoposeError(f"{path} has {len(points)} points, over the limit of {MAX_POINTS}.")
    return points - 1


def write_landmarks(path: Path | str, points: np.ndarray) -> None:
    """Write points (n, 2) as CSV if the name ends in `.csv`, and else as `.pts`."""
    path = Path(path)
    if path.suffix.lower() == ".csv":
        lines = ["x,y", *(f"{x:.3f},{y:.3f}" for x, y in points + 1)]
    else:
        lines = [
            "version: 1",
            f"n_points: {len(points)}",
            "{",
            *(f"{x:.3f} {y:.3f}" for x, y in points + 1),
            "}",
        ]
    with replacing(path) as file:
        file.write("\n".join([*lines, ""]).encode())


def read_labels(path: Path) -> dict[str, dict[str, float]]:
    """Each prototype's parameters, from a table with a header. Names are in `name`, or the first column."""
    rows = _read_rows(path, numbers=1)
    indent = _commonest(next(i for i, cell in enumerate(row.cells) if cell) for row in rows[::-1])
    rows = [_Row(row.line, row.cells[indent:]) for row in rows]
    width = max(2, _commonest(len(row.cells) for row in rows[::-1]))
    rows = list(dropwhile(lambda row: len(row.cells) < width, rows))  # a title
    if len(rows) < 2 or rows[0].numeric or not all(rows[0].cells[1:]):
        raise ProtoposeError(f"{path} needs a header such as 'name,smile', and a row for each prototype.")
    header, body = rows[0].cells, [row for row in rows if row.cells != rows[0].cells and row.cells]
    key = next((column for column, name in enumerate(header) if name.lower() in _NAME_COLUMNS), 0)
    columns = tuple(
        sorted({column for row in body for column in row.numeric if column < len(header)} - {key})
    )
    if not columns:
        raise ProtoposeError(f"{path} has no column of numbers.")
    values = _numbers(path, body, columns, len(header)).tolist()
    names, labels = (
        ["".join(row.cells[key : key + 1]) for row in body],
        [header[column] for column in columns],
    )
    for counts in (Counter(labels), Counter(names)):
        for name in (name for name, count in counts.items() if count > 1):
            raise ProtoposeError(f"{path} names '{name}' twice.")
    return {name: dict(zip(labels, own, strict=True)) for name, own in zip(names, values, strict=True)}


def _commonest(values: Iterable[_Value]) -> _Value:
    return Counter(values).most_common(1)[0][0]


def _read_rows(path: Path, numbers: int) -> list[_Row]:
    """The rows that are not empty, split at whichever separator gives most of them this many numbers."""
    data = read_small(path, MAX_TEXT_BYTES)
    text = data.decode("utf-8-sig", errors="replace").replace("\N{MINUS SIGN}", "-")
    if "\0" in text:
        raise ProtoposeError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if not _COMMENT.match(line)]

    def split(separator: str) -> list[_Row]:
        rows = []
        for number, line in lines:
            spaced = " ".join(line.split()) if separator == " " else line
            fields = next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
            cells = [field.strip() for field in fields]
            filled = [column for column, cell in enumerate(cells) if cell]
            rows += [_Row(number, cells[: filled[-1] + 1])] if filled else []
        return rows

    def usable(rows: list[_Row]) -> int:
        return sum(len(row.cells) > 1 and len(row.numeric) >= numbers for row in rows)

    # A comma comes late, as it may be a decimal mark. In labels so does a space, as names may hold one.
    separators = [mark for mark in (";\t| ," if numbers > 1 else ";\t|, ") if mark in text or mark == " "]
    try:
        rows = max(map(split, separators), key=usable)
    except csv.Error as error:
        raise ProtoposeError(f"{path} is not a table: {error}.") from error
    if not rows:
        raise ProtoposeError(f"{path} is empty.")
    return rows


def _find_points(path: Path, rows: list[_Row]) -> tuple[list[_Row], np.ndarray]:
    """The rows above the points, and the points as written."""
    layouts = [(columns, len(row.cells)) for row in rows[::-1] if len(columns := row.numeric) >= 2]
    if not layouts:
        raise ProtoposeError(f"{path} holds no points. Give x and y of one point on each row.")
    columns, width = _commonest(layouts)

    def is_point(row: _Row) -> bool:
        """Also true of a damaged point, which must be reported and not taken for a title or a footnote."""
        cells = row.cells[columns[0] : columns[-1] + 1]
        fits = columns[-1] < len(row.cells) <= width or set(columns) <= set(row.numeric)
        return fits and any(map(_NUMERAL.fullmatch, cells)) and not _PTS_KEY.match(row.cells[0])

    first = next(index for index, row in enumerate(rows) if is_point(row))
    named = None
    for index, row in enumerate(rows[: next(i for i, row in enumerate(rows) if row.numeric == columns)]):
        axes = {
            found[1] or found[2]: i
            for i, cell in enumerate(row.cells)
            if (found := _AXIS.match(cell.lower()))
        }
        if len(axes) == 2 and set(axes.values()) <= set(columns):
            named, first, width = (axes["x"], axes["y"]), index + 1, len(row.cells)
        elif row.cells == ["{"]:
            first = index + 1
    body = [row for row in rows[first:] if not (named and row.cells == rows[first - 1].cells)]
    while body and (body[-1].cells[0].lower() == "total" or not (is_point(body[-1]) or body[-1].numeric)):
        body.pop()  # a closing brace, a footnote or a spreadsheet's sums
    if not named and len(columns) == 3 and (np.diff(_numbers(path, body, columns[:1], width).T) == 1).all():
        columns = columns[1:]  # the first only counts the points
    if not named and len(columns) > 2:
        raise ProtoposeError(
            f"{path}: which of a row's {len(columns)} numbers are x and y? Give one point a row, head its "
            "columns x and y, and put semicolons between numbers that have decimal commas."
        )
    return rows[:first], _numbers(path, body, named or columns, width)


def _numbers(path: Path, rows: list[_Row], columns: tuple[int, ...], width: int) -> np.ndarray:
    for row in rows:
        if len(row.cells) > width and row.numeric[-1:] >= (width,):
            raise ProtoposeError(f"{path}, line {row.line}: expected {width} cells, not {len(row.cells)}.")
    cells = [
        (row.line, row.cells[column] if column < len(row.cells) else "") for row in rows for column in columns
    ]
    for line, cell in cells:
        if not _is_number(cell) or not abs(_value(cell)) < 1e9:
            raise ProtoposeError(f"{path}, line {line}: expected a number, but found {cell[:40]!r}.")
    texts = [_ungrouped(cell) for _, cell in cells]
    for mark, other in (",.", ".,"):
        marked = [(line, cell) for (line, cell), text in zip(cells, texts, strict=True) if mark in text]
        odd_ones = any(other in text if mark == "." else mark not in text for text in texts)
        if marked and odd_ones and all(_THOUSANDS.fullmatch(cell) for _, cell in marked):
            line, cell = marked[0]
            raise ProtoposeError(f"{path}, line {line}: {cell} is ambiguous. Do not group thousands.")
    return np.array([_value(text) for text in texts]).reshape(len(rows), len(columns))


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_ungrouped(cell)) is not None


def _ungrouped(number: str) -> str:
    return number.replace(grouped[1], "") if (grouped := _GROUPED.fullmatch(number)) else number


def _value(number: str) -> float:
    return float(_ungrouped(number).replace(",", "."))
