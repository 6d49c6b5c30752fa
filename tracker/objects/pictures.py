"""Pictures of models and of shapes."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tracker.objects.canvas import MARGIN
from tracker.objects.model import ObjectModel
from tracker.support.archive import replacing
from tracker.support.pictures import MADE_BY

_DEVIATIONS = (-2, -1, 0, 1, 2)
_TRIM = MARGIN - 24
_CAPTION = 18  # pixels


def modes_sheet(model: ObjectModel, count: int) -> np.ndarray:
    """A row for each of the largest shape modes and, for photographs, of the largest texture modes."""
    base, textures = model.mesh.base, model.textures
    largest = list(model.learned_flows)[:count]
    rows = {name: [model.render(base + step * model.flows[name]) for step in _DEVIATIONS] for name in largest}
    for number, mode in enumerate([] if model.drawn else textures.unit_modes[:count], 1):
        rows[f"texture {number}"] = [model.render(base, textures.mean + step * mode) for step in _DEVIATIONS]
    strips = []
    for name, tiles in (rows or {"the prototypes are all alike": [model.render(base)]}).items():
        strip = np.hstack([tile[_TRIM:-_TRIM, _TRIM:-_TRIM] for tile in tiles])
        strip = np.pad(strip, ((_CAPTION, 0), (0, 0)), constant_values=255)
        strips.append(
            cv2.putText(strip, name, (4, _CAPTION - 2), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0,), 1, cv2.LINE_AA)
        )
    return np.vstack(strips)


def dotted(points: np.ndarray, size: int) -> np.ndarray:
    """A white square with a dot at each point (n, 2)."""
    image = np.full((size, size), 255, np.uint8)
    for x, y in np.round(points * 16).astype(int).tolist():
        cv2.circle(image, (x, y), 32, (0,), cv2.FILLED, cv2.LINE_AA, 4)
    return image


def write_picture(path: Path, image: np.ndarray) -> None:
    """Write a grey image as PNG if the name ends in `.png`, and else as JPEG."""
    with replacing(path) as file:
        if path.suffix.lower() == ".png":
            notes = PngInfo()
            notes.add_text("Comment", MADE_BY)
            Image.fromarray(image).save(file, "PNG", pnginfo=notes, compress_level=1)
        else:
            Image.fromarray(image).save(file, "JPEG", quality=95, comment=MADE_BY)
