"""Results in, pictures of an avatar out."""

import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import ImageColor

from tracker.avatar.cartoon import Cartoon
from tracker.avatar.cutout import Cutout
from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture, PostureFilter
from tracker.avatar.puppet import Puppet
from tracker.avatar.resynthesis import Resynthesis
from tracker.avatar.settings import BACKGROUND
from tracker.errors import ProtoposeError
from tracker.face.profile import Profile
from tracker.outputs.base import Output
from tracker.outputs.centring import REST
from tracker.sources.images import read_image
from tracker.sources.kinds import IMAGE_SUFFIXES
from tracker.tracking.result import Result

DEFAULT_SIZE = (1280, 720)
SIDES = range(16, 4097)
_KEY_GREEN = "#00ff00"  # CSS's "green" is half as bright as the one that keyers expect


class Character(Protocol):
    """Anything that can draw itself in a Posture: a cartoon, a portrait or a resynthesis."""

    def draw(self, canvas: np.ndarray, posture: Posture, time: float) -> None: ...


class Scene(Protocol):
    """Anything that makes a whole picture from each Result."""

    size: tuple[int, int]

    def draw(self, result: Result) -> np.ndarray: ...

    def centre(self) -> None: ...


class Screen(Protocol):
    """Somewhere that pictures go: a video file, a virtual camera, a window."""

    def add(self, image: np.ndarray, seconds: float, /) -> None: ...

    def close(self) -> None: ...


def open_character(path: Path | str | None = None) -> Character:
    """The built-in cartoon, or by its name's ending a cartoon, a photograph or else a profile."""
    if not path:
        return Cartoon()
    path = Path(path).expanduser()
    if path.suffix.lower() == ".svg":
        return Cartoon(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return Portrait(Puppet(Cutout.from_picture(read_image(path), str(path))))
    if path.is_file() and not zipfile.is_zipfile(path):
        raise ProtoposeError(f"{path} is not a cartoon (.svg), a photograph (.jpg, .png) or a whole profile.")
    return Resynthesis(Profile.load(path), f"the profile {path}")


def backdrop(size: tuple[int, int], colour: str) -> np.ndarray:
    """A plain BGR picture of `size` (width, height), in a colour as CSS writes it."""
    if not all(side in SIDES for side in size):
        raise ProtoposeError(f"An avatar's picture must be {SIDES[0]} to {SIDES[-1]} pixels a side.")
    name = colour.strip().lower()
    try:
        rgb = ImageColor.getrgb(
            _KEY_GREEN if name == "green" else name if name.isalpha() else "#" + name.lstrip("#")
        )
    except ValueError as error:
        raise ProtoposeError(
            f"{colour!r} is not a colour. Give a name, such as green, or #rrggbb."
        ) from error
    return np.full((size[1], size[0], 3), rgb[2::-1], np.uint8)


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
    ) -> None:
        self.size, self._character, self._mirror = size, character, mirror
        self._backdrop = backdrop(size, background)
        self._follower = PostureFilter(settle=settle)
        # The first picture may have to compile, which is better done before frames arrive.
        character.draw(self._backdrop.copy(), Posture(REST, {}), 0.0)

    def centre(self) -> None:
        self._follower.centre()

    def draw(self, result: Result) -> np.ndarray:
        """A new BGR picture. Give it lost Results too, so that the character can ease to rest."""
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
