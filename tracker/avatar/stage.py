"""Results in, pictures of an avatar out."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Protocol

import numpy as np
from PIL import ImageColor

from tracker.avatar.characters import Character
from tracker.avatar.posture import Posture, PostureFilter
from tracker.avatar.sensitivity import AS_MEASURED, Sensitivity
from tracker.avatar.settings import BACKGROUND
from tracker.errors import ProtoposeError
from tracker.outputs.base import Output
from tracker.outputs.centring import REST
from tracker.tracking.result import Result

DEFAULT_SIZE = (1280, 720)
SIDES = range(16, 4097)
# CSS's "green" is half as bright as the one that keyers expect.
_COLOURS = {"green": "#00ff00", "transparent": "#00000000", "none": "#00000000"}


class Scene(Protocol):
    """Anything that makes a whole picture from each Result."""

    size: tuple[int, int]

    def draw(self, result: Result) -> np.ndarray: ...

    def centre(self) -> None: ...


class Screen(Protocol):
    """Somewhere that pictures go: a video file, a virtual camera, a window."""

    def add(self, image: np.ndarray, seconds: float, /) -> None: ...

    def close(self) -> None: ...


def read_colour(colour: str) -> tuple[int, ...]:
    """A colour as CSS writes it, to BGR. One that is not opaque is BGRA, premultiplied."""
    name = colour.strip().lower()
    try:
        rgba = ImageColor.getrgb(_COLOURS.get(name, name if name.isalpha() else "#" + name.lstrip("#")))
    except ValueError as error:
        raise ProtoposeError(
            f"{colour!r} is not a colour. Give a name, such as green or transparent, or #rrggbb."
        ) from error
    red, green, blue, alpha = (*rgba, 255)[:4]
    if alpha == 255:
        return blue, green, red
    return *(round(value * alpha / 255) for value in (blue, green, red)), alpha


def backdrop(size: tuple[int, int], colour: str) -> np.ndarray:
    """A plain picture of `size` (width, height), with the planes of `read_colour`."""
    if not all(side in SIDES for side in size):
        raise ProtoposeError(f"An avatar's picture must be {SIDES[0]} to {SIDES[-1]} pixels a side.")
    return np.tile(np.array(read_colour(colour), np.uint8), (size[1], size[0], 1))


class Stage:
    """A character on a plain background. `settle` is the PostureFilter's: turn it off for a recording."""

    def __init__(
        self,
        character: Character,
        *,
        size: tuple[int, int] = DEFAULT_SIZE,
        background: str = BACKGROUND,
        mirror: bool = True,
        settle: bool = True,
        sensitivity: Sensitivity = AS_MEASURED,
    ) -> None:
        self.size, self._character, self._mirror = size, character, mirror
        self._background, self._backdrop = background, backdrop(size, background)
        self._follower = PostureFilter(settle=settle, sensitivity=sensitivity)
        # The first picture may have to compile, which is better done before frames arrive.
        character.draw(self._backdrop.copy(), Posture(REST, {}), 0.0)

    def centre(self) -> None:
        self._follower.centre()

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.size:
            self.size, self._backdrop = size, backdrop(size, self._background)

    def draw(self, result: Result) -> np.ndarray:
        """A new picture. Give it lost Results too, so that the character can ease to rest."""
        canvas, posture = self._backdrop.copy(), self._follower.follow(result)
        self._character.draw(canvas, posture.mirrored() if self._mirror else posture, result.time)
        return canvas


class AvatarOutput(Output):
    """An output that draws each Result once, and gives the picture to all of its screens."""

    def __init__(self, scene: Scene, screens: Sequence[Screen]) -> None:
        self._scene, self._screens = scene, screens

    def write(self, result: Result) -> None:
        picture = self._scene.draw(result)
        for screen in self._screens:
            screen.add(picture, result.time)

    def centre(self) -> None:
        self._scene.centre()

    def close(self) -> None:
        with ExitStack() as closing:
            for screen in self._screens:
                closing.callback(screen.close)
