"""A line of text for each frame: CSV, and JSON Lines."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tracker.outputs import openface
from tracker.outputs.base import Output
from tracker.outputs.centring import REST, Centring
from tracker.outputs.lines import LineFile
from tracker.tracking.result import Result

_POINTS = {"face": 468, "hand": 21}


class CsvFile(Output):
    """An output that writes a CSV row for each frame and face.

    A `path` of None is standard output. `layout` is "protopose" or "openface". `record` is given None
    once the file is begun, and its SHA-256 once it is finished.
    """

    ignores_pause = True

    def __init__(
        self,
        path: Path | None,
        layout: str = "protopose",
        *,
        landmarks: bool = False,
        record: Callable[[str | None], None] = lambda digest: None,
    ) -> None:
        self._lines, self._openface, self._landmarks = LineFile(path), layout == "openface", landmarks
        self._headed, self._record = False, record
        self._recognised: dict[tuple[int, str], float] = {}

    def write(self, result: Result) -> None:
        if not self._headed:
            self._headed = True
            self._head(result)
        for each in result.everyone:
            self._lines.add(self._line(each))
            if each.person is not None:
                self._recognised.setdefault((each.face or 0, each.person), each.time)

    @property
    def recognised(self) -> list[dict[str, object]]:
        """Which face was first taken for which profile, and when."""
        found = self._recognised.items()
        return [{"face": face, "profile": name, "time": round(time, 3)} for (face, name), time in found]

    def _line(self, result: Result) -> str:
        cells = self._no_points
        if self._landmarks and (points := result.landmarks) is not None:
            cells = self._points % tuple(points[self._chosen].T.ravel().tolist())
        if self._openface:
            return openface.openface_row(result, cells)
        return _row(result) + ("" if result.face is None else f",{result.face}") + cells

    def close(self) -> None:
        self._lines.close()
        if self._headed:
            self._record(self._lines.sha256.hexdigest())

    def _head(self, result: Result) -> None:
        separator, names = (
            (openface.SEPARATOR, openface.COLUMNS) if self._openface else (",", result.as_dict())
        )
        self._chosen = np.array(openface.LANDMARKS if self._openface else range(_POINTS[result.target]))
        points = [f"{axis}_{n}" for axis in "xy" for n in range(len(self._chosen)) if self._landmarks]
        self._points = f"{separator}%.2f" * len(points)
        self._no_points = (f"{separator}0.0" if self._openface else separator) * len(points)
        self._lines.add(
            separator.join([*names, *points, *(openface.GAZE_COLUMNS if self._openface else ())]), urgent=True
        )
        self._record(None)


def _row(result: Result) -> str:
    head = f"{result.frame},{result.time:.6f},{result.state},{result.confidence:.4f}"
    values = (*(result.pose or (None,) * 6), *result.channels.values())
    if result.target == "face":
        values += result.gaze or (None, None)
    if result.unknown:
        values = tuple(result.as_dict().values())[4 : 4 + len(values)]
    if None in values:
        return head + "".join("," if value is None else f",{value:.4f}" for value in values)
    return head + ",%.4f" * len(values) % values


class JsonLines(Output):
    """The CSV's rows on standard output. With `centred`, poses are those that a game would get."""

    def __init__(self, *, centred: bool = False, landmarks: bool = False) -> None:
        self._lines, self.landmarks = LineFile(None), landmarks
        self._centrings: dict[int | None, Centring] | None = defaultdict(Centring) if centred else None

    def write(self, result: Result) -> None:
        for each in result.everyone:
            self._write_face(each)

    def _write_face(self, result: Result) -> None:
        row = result.as_dict()
        if self._centrings is not None:
            if (pose := self._centrings[result.face].update(result)) is None:
                return
            row.update(zip(REST._fields, pose, strict=True))
            row.update(dict.fromkeys(result.unknown))
        rounded = {name: round(v, 6) if isinstance(v, float) else v for name, v in row.items()}
        if self.landmarks:
            points = result.landmarks
            rounded["landmarks"] = None if points is None else points.astype(float).round(2).tolist()
        self._lines.add(json.dumps(rounded, separators=(",", ":")), urgent=True)

    def centre(self) -> None:
        for centring in (self._centrings or {}).values():
            centring.centre()

    def close(self) -> None:
        self._lines.close()
