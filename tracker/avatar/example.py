"""Writes Juniper out as a folder of layers, for users to paint over."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tracker.avatar.cartoon import Cartoon
from tracker.avatar.posture import Posture
from tracker.errors import ProtoposeError, cannot_write
from tracker.outputs.centring import REST

SIZE = (900, 1072)
# Each part is a run of Juniper's shapes, up to the first shape of the next.
_RUNS = {
    "hood": "body",
    "bun": "hair-back",
    "neck": "body",
    "ear-left": "head",
    "eye-left": "eyes",
    "nose-tip": "head",
    "lips": "mouth",
    "fringe": "hair-front",
    "brow-left": "brows",
}
_EXPRESSIONS: dict[str, dict[str, float]] = {
    **{role: {} for role in ("hair-back", "body", "head", "hair-front", "eyes-open", "mouth-shut", "brows")},
    "eyes-half": {"eyeBlink": 0.45},
    "eyes-shut": {"eyeBlink": 1},
    "mouth-smile": {"mouthSmile": 0.8},
    "mouth-open": {"jawOpen": 0.5},
    "mouth-round": {"mouthFunnel": 1, "jawOpen": 0.1},
    "mouth-wide": {"mouthSmile": 0.8, "jawOpen": 0.35},
    "brows-up": {"browInnerUp": 0.8, "browOuterUp": 1},
    "brows-down": {"browDown": 1},
}


def write_example(folder: Path, size: tuple[int, int] = SIZE) -> int:
    """Returns the number of layers. The folder must be new or empty."""
    juniper, part, shapes = Cartoon(), "", {}
    for name in juniper.shape_names:
        shapes[name] = part = _RUNS.get(name, part)
    del shapes["hood"], shapes["hood-inside"]  # These lie behind the hair, which no role does.
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise ProtoposeError(f"Will not write the example to {folder}: it is not an empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for role, expression in _EXPRESSIONS.items():
            channels = {
                name + side: value for name, value in expression.items() for side in ("", "Left", "Right")
            }
            canvas = np.zeros((size[1], size[0], 4), np.uint8)
            juniper.draw(
                canvas, Posture(REST, channels), 0, {x for x in shapes if role.startswith(shapes[x])}
            )
            picture = Image.frombytes("RGBa", size, cv2.cvtColor(canvas, cv2.COLOR_BGRA2RGBA).tobytes())
            picture.convert("RGBA").save(folder / f"{role}.png")
    except OSError as error:
        raise cannot_write(folder, error) from error
    return len(_EXPRESSIONS)
