"""Landmark and label files, however they were typed or saved.

Files count pixels from 1, as the `.pts` format does. Arrays count from 0.
"""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.archive import replacing
from tracker.errors import ProtoposeError

LANDMARK_SUFFIXES = (".pts", ".csv")
MAX_TEXT_BYTES = 2**20
MAX_POINTS = 5000
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?")
_AXIS = re.compile(r"([xy])(?:$|[^a-z0-9])|.*[^a-z0-9]([xy])$")  # x, X (px), point_x


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def numeric(self) -> tuple[int, ...]:
        return tuple(column for column, cell in enumerate(self.cells) if _NUMBER.fullmatch(cell))


def read_small(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(data) > MAX_TEXT_BYTES:
        raise ProtoposeError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB.")
    return data


def read_landmarks(path: Path | str) -> np.ndarray:
    """Points (n, 2) from a `.pts` or CSV file with one point a row."""
    path = Path(path)
    rows = _read_rows(path, numbers=2)
    head, body, columns = _find_points(path, rows)
    points = _numbers(path, body, columns) - 1
    for row in head:
        stated = re.fullmatch(r"n_points\W*(\d{1,9})", " ".join(row.cells).lower().strip())
        if stated and int(stated[1]) != len(points):
            raise ProtoposeError(f"{path} says that it has {stated[1]} points, but has {len(points)}.")
    if len(points) > MAX_POINTS:
        raise ProtoposeError(f"{path} has {len(points)} points, over the limit of {MAX_POINTS}.")
    return points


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
    """Each prototype's parameters, from a table with a header and the prototypes' names in its first column."""
    rows = _read_rows(path, numbers=1)
    left = Counter(next(i for i, cell in enumerate(row.cells) if cell) for row in rows).most_common(1)
    rows = [_Row(row.line, row.cells[left[0][0] :]) for row in rows]
    width = Counter(len(row.cells) for row in rows if row.numeric).most_common(1)
    rows = rows[
        next((i for i, row in enumerate(rows) if width and len(row.cells) >= width[0][0] > 1), len(rows)) :
    ]
    if len(rows) < 2 or rows[0].numeric or not all(rows[0].cells[1:]):
        raise ProtoposeError(
            f"{path} needs a header such as 'name,smile', and then a row for each prototype."
        )
    header, body = rows[0].cells, [row for row in rows[1:] if row.cells != rows[0].cells]
    for row in body:
        if len(row.cells) > len(header):
            raise ProtoposeError(f"{path}, line {row.line}: there are more cells than the header has.")
    for names in (header[1:], [row.cells[0] for row in body]):
        if (twice := Counter(names).most_common(1)) and twice[0][1] > 1:
            raise ProtoposeError(f"{path} names '{twice[0][0]}' twice.")
    values = _numbers(path, body, tuple(range(1, len(header))))
    return {
        row.cells[0]: dict(zip(header[1:], own.tolist(), strict=True))
        for row, own in zip(body, values, strict=True)
    }


def _read_rows(path: Path, numbers: int) -> list[_Row]:
    """The rows that are not empty, split at whichever separator gives most of them this many numbers."""
    text = read_small(path).decode("utf-8-sig", errors="replace").replace("\N{MINUS SIGN}", "-")
    if "\0" in text:
        raise ProtoposeError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    lines = [
        (number, line) for number, line in lines if not line.lstrip().startswith("#") or _is_header(line)
    ]

    def split(separator: str) -> list[_Row]:
        rows = []
        for number, line in lines:
            spaced = " ".join(line.split()) if separator == " " else line
            cells = [
                cell.strip()
                for cell in next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
            ]
            filled = [column for column, cell in enumerate(cells) if cell]
            rows += [_Row(number, cells[: filled[-1] + 1])] if filled else []
        return rows

    # A comma comes late, as it may be a decimal mark. In labels so does a space, as names may hold one.
    separators = [mark for mark in (";\t| ," if numbers > 1 else ";\t|, ") if mark in text or mark == " "]
    try:
        rows = max(
            map(split, separators),
            key=lambda rows: sum(len(r.numeric) >= numbers < len(r.cells) + numbers - 1 for r in rows),
        )
    except csv.Error as error:
        raise ProtoposeError(f"{path} is not a table: {error}.") from error
    if not rows:
        raise ProtoposeError(f"{path} is empty.")
    return rows


def _is_header(comment: str) -> bool:
    return re.match(r"\s*#\s*[,;\t|]", comment) is not None


def _find_points(path: Path, rows: list[_Row]) -> tuple[list[_Row], list[_Row], tuple[int, ...]]:
    """The rows above the points, the points' rows, and the columns of x and y."""
    layouts = Counter(row.numeric for row in rows if len(row.numeric) >= 2)
    if not layouts:
        raise ProtoposeError(f"{path} holds no points. Give x and y of one point on each row.")
    columns = layouts.most_common(1)[0][0]
    first = next(
        index for index, row in enumerate(rows) if set(columns) & set(row.numeric) and len(row.numeric) >= 2
    )
    named = None
    for index, row in enumerate(rows[:first]):
        axes = {
            found[1] or found[2]: i
            for i, cell in enumerate(row.cells)
            if (found := _AXIS.match(cell.lower()))
        }
        if len(axes) == 2 and set(axes.values()) <= set(columns) and len(row.cells) > columns[-1]:
            named, first = (axes["x"], axes["y"]), index + 1
        elif row.cells == ["{"]:
            first = index + 1
    body = [row for row in rows[first:] if row.cells != rows[first - 1].cells or row.numeric]
    while not body[-1].numeric and not re.match(r"[-+\d]|nan|inf", body[-1].cells[0].lower()):
        body.pop()  # a closing brace or a footnote
    if named:
        return rows[:first], body, named
    if len(columns) == 3 and (np.diff(_numbers(path, body, columns[:1]), axis=0) == 1).all():
        columns = columns[1:]
    if len(columns) > 2:
        raise ProtoposeError(
            f"{path}, line {body[0].line}: which of these {len(columns)} numbers are x and y? Give one point a "
            "row, head its columns x and y, and separate numbers that have decimal commas with semicolons."
        )
    for row in body:
        if len(row.numeric) > 2:
            raise ProtoposeError(
                f"{path}, line {row.line}: expected x and y, but found {len(row.numeric)} numbers."
            )
    return rows[:first], body, columns


def _numbers(path: Path, rows: list[_Row], columns: tuple[int, ...]) -> np.ndarray:
    cells = [
        (row.line, row.cells[column] if column < len(row.cells) else "") for row in rows for column in columns
    ]
    for line, cell in cells:
        if not _NUMBER.fullmatch(cell) or not abs(float(cell.replace(",", "."))) < 1e9:
            raise ProtoposeError(f"{path}, line {line}: expected a number, but found {cell[:40]!r}.")
    commas = [(line, cell) for line, cell in cells if "," in cell]
    grouped = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas)
    if commas and grouped and len(commas) < len(cells):
        line, cell = commas[0]
        raise ProtoposeError(
            f"{path}, line {line}: the comma in {cell} may mark thousands. Use a decimal point."
        )
    return np.array([float(cell.replace(",", ".")) for _, cell in cells]).reshape(len(rows), len(columns))
