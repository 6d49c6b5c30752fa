"""The overlay video: the marked frame, beside a panel of angles and expression bars."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tracker.outputs import marks
from tracker.outputs.base import PictureOutput
from tracker.outputs.marks import Colour
from tracker.outputs.video import VideoWriter
from tracker.tracking.result import Result

_HEIGHTS = (480, 1080)  # the picture is scaled to lie between these
_WIDEST = 1920
# The panel is laid out in these units, and scaled to the picture's height.
_PANEL = (240, 480)
_MARGIN, _BARS_LEFT, _BARS_TOP, _BAR_PITCH = 18, 110, 240, 21
_FULL_ANGLE = 45.0


class OverlayVideo(PictureOutput):
    """An output that writes a video of the frames with the tracking drawn on them."""

    ignores_pause = True

    def __init__(self, path: Path, rate: float, made_from: tuple[Path, ...] = ()) -> None:
        self._writer = VideoWriter(path, rate, made_from)

    def write_picture(self, result: Result, image: np.ndarray) -> None:
        self._writer.add(overlay(image, result), result.time)

    def close(self) -> None:
        self._writer.close()


def overlay(image: np.ndarray, result: Result) -> np.ndarray:
    """One BGR frame of the overlay video."""
    height, width = image.shape[:2]
    scale = min(min(max(height, _HEIGHTS[0]), _HEIGHTS[1]) / height, _WIDEST / width)
    size = max(2 * round(width * scale / 2), 2), max(2 * round(height * scale / 2), 2)
    panel = _SidePanel(max(size[1], _HEIGHTS[0]))
    panel.fill(result)
    picture = marks.marked(image, result, size)
    spare = len(panel.image) - size[1]
    if spare:
        picture = cv2.copyMakeBorder(picture, spare // 2, spare // 2, 0, 0, cv2.BORDER_CONSTANT)
    return cv2.hconcat([picture, panel.image])


class _SidePanel:
    """The strip of angles and expression bars beside one frame of the overlay."""

    def __init__(self, height: int) -> None:
        self._unit = height / _PANEL[1]
        self.image = np.empty((height, 2 * round(_PANEL[0] * self._unit / 2), 3), np.uint8)
        cv2.rectangle(self.image, (0, 0), self.image.shape[1::-1], marks.BACKGROUND[::-1], -1)

    def fill(self, result: Result) -> None:
        pose, right = result.pose, _PANEL[0] - _MARGIN
        state_colour = marks.ACCENT if pose else marks.WARNING
        self._line(_MARGIN + 4, _MARGIN + 4, 25, state_colour, 8)
        self._text(result.state.capitalize(), _MARGIN + 16, 25, 14, state_colour)
        self._text(f"{result.time:.2f} s", right, 25, 12, marks.MUTED, from_right=True)
        for index, (name, colour) in enumerate(marks.ANGLE_COLOURS.items()):
            known = pose is not None and name not in result.unknown
            y, angle = 62 + 46 * index, pose[index] if pose and known else 0.0
            self._text(name.capitalize(), _MARGIN, y + 3, 13, marks.MUTED)
            self._text(f"{angle:+.1f}°" if known else "-", right, y, 22, marks.TEXT, from_right=True)
            share = float(np.clip(angle / _FULL_ANGLE, -1, 1))
            self._bar(_MARGIN + 2, y + 20, min(share, 0), max(share, 0), colour)
        self._text("x y z", _MARGIN, 206, 12, marks.MUTED)
        place = f"{pose.x:+.1f}  {pose.y:+.1f}  {pose.z:.1f} cm" if pose else "-"
        self._text(place, right, 206, 12, marks.TEXT, from_right=True)
        for index, bar in enumerate(marks.bars(result.channels)):
            y = _BARS_TOP + _BAR_PITCH * index
            self._text(bar.label, _MARGIN, y, 12, marks.MUTED)
            # The picture is not mirrored, so the user's left is on the right.
            self._bar(_BARS_LEFT, y, -bar.right, bar.left, marks.ACCENT)

    def _bar(self, left: float, y: float, low: float, high: float, colour: Colour) -> None:
        """Fill from `low` to `high`, on a scale of -1 to 1."""
        right = _PANEL[0] - _MARGIN - 2
        middle, half = (left + right) / 2, (right - left) / 2
        self._line(left, right, y, marks.TRACK, 4)
        if high - low > 0.02:
            self._line(middle + low * half, middle + high * half, y, colour, 4)

    def _line(self, left: float, right: float, y: float, colour: Colour, weight: float) -> None:
        start, end = ((round(x * self._unit), round(y * self._unit)) for x in (left, right))
        cv2.line(self.image, start, end, colour[::-1], round(weight * self._unit), cv2.LINE_AA)

    def _text(
        self, text: str, x: float, y: float, size: int, colour: Colour, from_right: bool = False
    ) -> None:
        # Numbers change on every frame, so they are put together from their characters.
        pieces = text if from_right else [text]
        strip = np.hstack([_lettering(piece, round(size * self._unit), colour) for piece in pieces])
        left = max(round(x * self._unit) - from_right * strip.shape[1], 0)
        top = round(y * self._unit) - len(strip) // 2
        area = self.image[top : top + len(strip), left : left + strip.shape[1]]
        area[:] = strip[: area.shape[0], : area.shape[1]]


@lru_cache(maxsize=512)
def _lettering(text: str, size: int, colour: Colour) -> np.ndarray:
    """Text on the panel's background, in the typeface that comes with matplotlib."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    font = ImageFont.truetype(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
    tile = Image.new("RGB", (round(font.getlength(text)), round(1.25 * size)), marks.BACKGROUND[::-1])
    ImageDraw.Draw(tile).text((0, tile.height / 2), text, colour[::-1], font, anchor="lm")
    return np.asarray(tile)
