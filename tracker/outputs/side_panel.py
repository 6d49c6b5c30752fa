"""The overlay video's panels of angles and expression bars, and the tags that tie them to faces."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tracker.outputs import marks
from tracker.outputs.marks import Colour
from tracker.tracking.result import Result

# A panel is laid out in these units, and scaled to the picture's height.
_WIDTH, _HEIGHT, _MARGIN = 240, 480, 18
_RIGHT = _WIDTH - _MARGIN
_FULL_ANGLE = 45.0
_MOST_FULL_PANELS, _BRIEF_TO_A_COLUMN = 2, 4
_BRIEF_BARS = ("Blink", "Smile", "Jaw open")
_LONGEST_NAME = 12


class _Gauge(NamedTuple):
    """The parts of one row of a panel that never change: a label, and a track for a bar."""

    label: str
    label_y: float
    bar_left: float | None
    bar_y: float


def panels_width(faces: int, height: int) -> int:
    """One or two faces have a column each, and more share them, in brief."""
    columns = faces if faces <= _MOST_FULL_PANELS else math.ceil(faces / _BRIEF_TO_A_COLUMN)
    return columns * 2 * round(_WIDTH * height / _HEIGHT / 2)


def draw_panels(area: np.ndarray, seated: Sequence[Result | None]) -> None:
    """Fill a BGR area, whose width is `panels_width`."""
    width = panels_width(1, len(area))
    for n in range(area.shape[1] // width):
        panel = _SidePanel(area[:, n * width : (n + 1) * width])
        if len(seated) <= _MOST_FULL_PANELS:
            _draw_full(panel, seated[n])
        else:
            _draw_brief(panel, seated[n * _BRIEF_TO_A_COLUMN :][:_BRIEF_TO_A_COLUMN])


def draw_tag(picture: np.ndarray, result: Result, x: float, y: float) -> None:
    """The face's number and name, just above (x, y) or as near as will fit."""
    tile = _lettering(f" {_name(result)} ", max(len(picture) // 32, 12), marks.ACCENT)
    left = min(round(x) - tile.shape[1] // 2, picture.shape[1] - tile.shape[1])
    _paste(picture, tile, left, round(y) - len(tile) - 6)


def _name(result: Result) -> str:
    return f"Face {result.face}" + (f": {result.person[:_LONGEST_NAME]}" if result.person else "")


def _angles(result: Result) -> list[tuple[float | None, Colour]]:
    pose = result.pose
    return [
        (pose[index] if pose and name not in result.unknown else None, colour)
        for index, (name, colour) in enumerate(marks.ANGLE_COLOURS.items())
    ]


@cache
def _full_gauges(labels: tuple[str, ...]) -> tuple[_Gauge, ...]:
    """Those of the three angles, the position, and the bars with these labels."""
    tops = [
        _Gauge(name.capitalize(), 59 + 42 * n, _MARGIN + 2, 75 + 42 * n)
        for n, name in enumerate(marks.ANGLE_COLOURS)
    ]
    rows = [_Gauge(label, 210 + 17 * n, 120, 210 + 17 * n) for n, label in enumerate(labels)]
    return *tops, _Gauge("x y z", 183, None, 0), *rows


def _draw_full(panel: "_SidePanel", result: Result | None) -> None:
    if result is None:
        panel.clear(())
        return
    angles, bars = _angles(result), marks.bars(result.channels, further=True)
    gauges = _full_gauges(tuple(bar.label for bar in bars))
    panel.clear(gauges)
    panel.heading(result, 25)
    for gauge, (angle, colour) in zip(gauges, angles, strict=False):
        panel.angle(gauge, angle, colour, _RIGHT, gauge.label_y - 3, 22)
    pose = result.pose
    place = f"{pose.x:+.1f}  {pose.y:+.1f}  {pose.z:.1f} cm" if pose else "-"
    panel.number(place, _RIGHT, 183, 12, marks.TEXT)
    for gauge, bar in zip(gauges[len(angles) + 1 :], bars, strict=True):
        panel.expression(gauge, bar)


def _draw_brief(panel: "_SidePanel", seated: Sequence[Result | None]) -> None:
    pitch, labels = _HEIGHT // _BRIEF_TO_A_COLUMN, (*map(str.capitalize, marks.ANGLE_COLOURS), *_BRIEF_BARS)
    shown = {seat * pitch: result for seat, result in enumerate(seated) if result is not None}
    rows = {
        top: [_Gauge(label, top + 33 + 15 * n, 120, top + 33 + 15 * n) for n, label in enumerate(labels)]
        for top in shown
    }
    panel.clear(tuple(gauge for each in rows.values() for gauge in each))
    for top, result in shown.items():
        panel.heading(result, top + 15)
        for gauge, (angle, colour) in zip(rows[top], _angles(result), strict=False):
            panel.angle(gauge, angle, colour, 110, gauge.label_y, 12)
        bars = {bar.label: bar for bar in marks.bars(result.channels)}
        for gauge in rows[top]:
            if gauge.label in bars:
                panel.expression(gauge, bars[gauge.label])


@lru_cache(maxsize=8)
def _blank(height: int, gauges: tuple[_Gauge, ...]) -> np.ndarray:
    panel = _SidePanel(np.full((height, panels_width(1, height), 3), marks.BACKGROUND[::-1], np.uint8))
    for gauge in gauges:
        panel.words(gauge.label, _MARGIN, gauge.label_y, 12, marks.MUTED)
        panel.bar(gauge, -1, 1, marks.TRACK)
    return panel.image


class _SidePanel:
    """A column of the overlay to draw on, in a panel's units."""

    def __init__(self, image: np.ndarray) -> None:
        self.image, self._unit = image, len(image) / _HEIGHT

    def clear(self, gauges: tuple[_Gauge, ...]) -> None:
        self.image[:] = _blank(len(self.image), gauges)

    def heading(self, result: Result, y: float) -> None:
        colour = marks.ACCENT if result.pose else marks.WARNING
        self._line(_MARGIN + 4, _MARGIN + 4, y, colour, 8)
        if result.face is None:
            self.words(result.state.capitalize(), _MARGIN + 16, y, 14, colour)
        else:
            self.words(_name(result) + ("" if result.pose else ": lost"), _MARGIN + 16, y, 14, colour)
        self.number(f"{result.time:.2f} s", _RIGHT, y, 12, marks.MUTED)

    def angle(
        self, gauge: _Gauge, angle: float | None, colour: Colour, x: float, y: float, size: int
    ) -> None:
        self.number("-" if angle is None else f"{angle:+.1f}°", x, y, size, marks.TEXT)
        share = min(max((angle or 0) / _FULL_ANGLE, -1), 1)
        self.bar(gauge, min(share, 0), max(share, 0), colour)

    def expression(self, gauge: _Gauge, bar: marks.Bar) -> None:
        """The picture is not mirrored, so the user's left is on the right."""
        self.bar(gauge, -bar.right, bar.left, marks.ACCENT)

    def bar(self, gauge: _Gauge, low: float, high: float, colour: Colour) -> None:
        """Fill from `low` to `high`, on a scale of -1 to 1."""
        if gauge.bar_left is not None and high - low > 0.02:
            middle, half = (gauge.bar_left + _RIGHT - 2) / 2, (_RIGHT - 2 - gauge.bar_left) / 2
            self._line(middle + low * half, middle + high * half, gauge.bar_y, colour, 4)

    def words(self, text: str, left: float, y: float, size: int, colour: Colour) -> None:
        tile = _lettering(text, round(size * self._unit), colour)
        _paste(self.image, tile, round(left * self._unit), round(y * self._unit) - len(tile) // 2)

    def number(self, text: str, right: float, y: float, size: int, colour: Colour) -> None:
        """Numbers change on every frame, so they are put together from their characters."""
        size = round(size * self._unit)
        tile = np.concatenate([_lettering(letter, size, colour) for letter in text], axis=1)
        left = round(right * self._unit) - tile.shape[1]
        _paste(self.image, tile, left, round(y * self._unit) - len(tile) // 2)

    def _line(self, left: float, right: float, y: float, colour: Colour, weight: float) -> None:
        start, end = ((round(x * self._unit), round(y * self._unit)) for x in (left, right))
        cv2.line(self.image, start, end, colour[::-1], round(weight * self._unit), cv2.LINE_AA)


def _paste(image: np.ndarray, tile: np.ndarray, left: int, top: int) -> None:
    area = image[max(top, 0) :, max(left, 0) :][: len(tile), : tile.shape[1]]
    area[:] = tile[: area.shape[0], : area.shape[1]]


@lru_cache(maxsize=512)
def _lettering(text: str, size: int, colour: Colour) -> np.ndarray:
    """Text on the panel's background, in the typeface that comes with matplotlib."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    font = ImageFont.truetype(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
    tile = Image.new("RGB", (round(font.getlength(text)), round(1.25 * size)), marks.BACKGROUND[::-1])
    ImageDraw.Draw(tile).text((0, tile.height / 2), text, colour[::-1], font, anchor="lm")
    return np.asarray(tile)
