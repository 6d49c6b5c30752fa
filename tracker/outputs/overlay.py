"""The overlay video: the marked frame, beside a panel of angles and expression bars for each face."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tracker.outputs import marks
from tracker.outputs.base import PictureOutput
from tracker.outputs.side_panel import draw_panels, draw_tag, panels_width
from tracker.outputs.video import VideoWriter
from tracker.tracking.result import Result

_HEIGHTS = (480, 1080)  # the picture is scaled to lie between these
_WIDEST = 1920


class OverlayVideo(PictureOutput):
    """An output that writes a video of the frames with the tracking of up to `faces` faces drawn on them."""

    ignores_pause = True

    def __init__(self, path: Path, rate: float, made_from: tuple[Path, ...] = (), *, faces: int = 1) -> None:
        self._writer = VideoWriter(path, rate, made_from, quick=True)
        self._holders: list[int | None] = [None] * faces  # the face that each panel shows

    def write_picture(self, result: Result, image: np.ndarray) -> None:
        self._writer.add(overlay(image, result, self._seated(result)), result.time)

    def close(self) -> None:
        self._writer.close()

    def _seated(self, result: Result) -> list[Result | None]:
        """Each person keeps their panel until they are lost and someone else needs it."""
        if result.face is None:
            return [result]
        known, holders = {each.face: each for each in result.everyone}, self._holders
        present = [face for face, each in known.items() if each.pose]
        for face in present:
            free = [seat for seat, holder in enumerate(holders) if holder not in present]
            if face not in holders and free:
                holders[min(free, key=lambda seat: holders[seat] in known)] = face
        return [known.get(holder) for holder in holders]


def overlay(image: np.ndarray, result: Result, seated: Sequence[Result | None] = ()) -> np.ndarray:
    """One BGR frame of the overlay video. `seated` is whom each panel shows: by default, everyone."""
    height, width = image.shape[:2]
    scale = min(min(max(height, _HEIGHTS[0]), _HEIGHTS[1]) / height, _WIDEST / width)
    size = max(2 * round(width * scale / 2), 2), max(2 * round(height * scale / 2), 2)
    seated, height = seated or result.everyone, max(size[1], _HEIGHTS[0])
    canvas = np.empty((height, size[0] + panels_width(len(seated), height), 3), np.uint8)
    top = (height - size[1]) // 2
    canvas[:top] = canvas[top + size[1] :] = 0
    band = canvas[top : top + size[1]]
    marks.draw_marked(band, image, result.everyone, size[0])
    for each in result.everyone:
        if each.face is not None and (points := each.landmarks) is not None:
            draw_tag(band[:, : size[0]], each, scale * points[:, 0].mean(), scale * points[:, 1].min())
    draw_panels(canvas[:, size[0] :], seated)
    return canvas
