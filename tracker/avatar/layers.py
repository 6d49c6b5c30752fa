"""Reads a character from a folder of PNG layers, each named for what it shows."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tracker.errors import ProtoposeError
from tracker.support.pictures import picture_size

MAX_SIDE = 4096
WHOLE = ("quiet", "talking", "quiet-blink", "talking-blink")
EYES = ("eyes-open", "eyes-half", "eyes-shut")
BROWS = ("brows", "brows-up", "brows-down")
MOUTHS = ("mouth-shut", "mouth-smile", "mouth-open", "mouth-round", "mouth-wide")
ROLES = ("hair-back", "body", *WHOLE, "head", *EYES, *MOUTHS, "hair-front", *BROWS)  # from back to front

_SYNONYMS = {
    other: word
    for word, others in {
        "shut": "closed close",
        "open": "opened",
        "quiet": "idle silent",
        "talking": "talk speaking speak",
        "blink": "blinking",
        "eyes": "eye",
        "brows": "brow eyebrow eyebrows",
        "smile": "smiling",
        "round": "rounded",
        "head": "face",
    }.items()
    for other in others.split()
}
_SHORT_NAMES = {
    "eyes": "eyes-open",
    "eyes-blink": "eyes-shut",
    "eyes-half-open": "eyes-half",
    "eyes-half-shut": "eyes-half",
    "mouth": "mouth-shut",
    "mouth-quiet": "mouth-shut",
    "mouth-talking": "mouth-open",
    "hair": "hair-front",
    "blink": "quiet-blink",
}
_NAMES = {frozenset(name.split("-")): role for name, role in ({x: x for x in ROLES} | _SHORT_NAMES).items()}
_NEEDS = {
    "talking": "quiet",
    "quiet": "talking",
    "quiet-blink": "quiet",
    "talking-blink": "talking",
    "eyes-half": "eyes-shut",
}


@dataclass(frozen=True)
class Layer:
    """One picture of a character, cropped to what is painted."""

    image: np.ndarray  # BGRA, premultiplied
    corner: complex  # of the crop on the page, as x + iy

    @property
    def size(self) -> complex:
        return complex(*self.image.shape[1::-1])


def read_layers(folder: Path) -> tuple[dict[str, Layer], complex]:
    """The layers by role, from back to front, and the page's size."""
    try:
        paths = sorted(
            x for x in folder.iterdir() if x.suffix.lower() == ".png" and not x.name.startswith(".")
        )
    except OSError as error:
        raise ProtoposeError(f"Cannot read the folder {folder}: {error.strerror or error}.") from error
    found: dict[str, Path] = {}
    for path in paths:
        if (role := role_of(path.stem)) is None:
            raise ProtoposeError(
                f"The name of {path} does not say what it shows. Move it away, "
                f"or use one of: {', '.join(ROLES)}."
            )
        if found.setdefault(role, path) != path:
            raise ProtoposeError(f"{found[role]} and {path.name} both show {role}. Keep one of them.")
    for role, needed in _NEEDS.items():
        if role in found and needed not in found:
            raise ProtoposeError(f"{folder} has {found[role].name}, so it also needs {needed}.png.")
    if not found.keys() & {"quiet", "body", "head"}:
        raise ProtoposeError(
            f"{folder} needs quiet.png and talking.png, or layers such as body.png and mouth-open.png. "
            "`protopose avatar --example FOLDER` writes a set to paint over."
        )
    sizes = {path: picture_size(path) for path in paths}
    for path, (width, height) in sizes.items():
        if max(width, height) > MAX_SIDE:
            raise ProtoposeError(f"{path} is {width}x{height}, over the limit of {MAX_SIDE} pixels a side.")
        if (width, height) != sizes[paths[0]]:
            raise ProtoposeError(
                f"{path} is {width}x{height}, but {paths[0].name} is {'x'.join(map(str, sizes[paths[0]]))}. "
                "Export every layer at the size of the whole page."
            )
    return {role: _read(found[role]) for role in ROLES if role in found}, complex(*sizes[paths[0]])


def role_of(name: str) -> str | None:
    """What a file's name says that it shows. Case, separators, numbers and other words do not count."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    words = [_SYNONYMS.get(word, word) for word in words]
    parts, states = ([x for x in words if x in kind] for kind in (("mouth", "eyes"), ("open", "shut")))
    if sorted(parts) == ["eyes", "mouth"] and len(states) == 2:  # a whole picture: "open mouth, closed eyes"
        state = dict(zip(parts, states, strict=True))
        return ("talking" if state["mouth"] == "open" else "quiet") + "-blink" * (state["eyes"] == "shut")
    fitting = [key for key in _NAMES if key <= set(words)]
    fullest = {_NAMES[key] for key in fitting if not any(key < other for other in fitting)}
    return fullest.pop() if len(fullest) == 1 else None


def _read(path: Path) -> Layer:
    try:
        with Image.open(path) as file:
            picture = file.convert("RGBA")
    except (OSError, ValueError, SyntaxError) as error:
        raise ProtoposeError(f"Cannot read {path}: the image is damaged.") from error
    box = picture.getbbox() or (
        0,
        0,
        1,
        1,
    )  # An empty layer is a part that is not drawn, such as a shut mouth.
    image = cv2.cvtColor(np.asarray(picture.crop(box).convert("RGBa")), cv2.COLOR_RGBA2BGRA)
    return Layer(image, complex(*box[:2]))
