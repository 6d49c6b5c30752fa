"""From a file or folder to the kind of character that draws it."""

import os
import zipfile
from pathlib import Path
from typing import Protocol

import numpy as np

from tracker.avatar.cartoon import Cartoon
from tracker.avatar.cutout import Cutout
from tracker.avatar.layered import LayeredCharacter
from tracker.avatar.layers import role_of
from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture
from tracker.avatar.puppet import Puppet
from tracker.avatar.resynthesis import Resynthesis
from tracker.errors import ProtoposeError
from tracker.face.profile import Profile
from tracker.sources.images import read_image
from tracker.sources.kinds import IMAGE_SUFFIXES

_FOLDER_HINT = "For a drawn character, give a folder with quiet.png and talking.png."
# Other programs' models, by the endings of their files, and the route that drives each.
_ROUTES = {
    (".vrm", ".vsfavatar", ".vroid"): (
        "is a 3D model, which Protopose drives but does not draw. Open it as a .vrm in VSeeFace or a program "
        "like it, switch on its VMC receiver, and run `protopose track --send vmc` or use the VTuber tab."
    ),
    (".moc3", ".model3.json", ".vtube.json", ".cmo3", ".moc"): (
        "is a Live2D model, which Protopose drives but does not draw. Open it in VTube Studio, allow plugins "
        "there, and run `protopose track --send vts` or use the Live2D tab."
    ),
    (".psd", ".kra", ".clip", ".xcf", ".ora"): (
        "is a painting. Export its layers as PNG files, and give their folder. "
        "`protopose avatar --example FOLDER` shows the names."
    ),
}


class Character(Protocol):
    """Anything that can draw itself in a Posture, on a BGR canvas or a premultiplied BGRA one."""

    def draw(self, canvas: np.ndarray, posture: Posture, time: float) -> None: ...


def open_character(path: Path | str | None = None) -> Character:
    """The built-in cartoon; a folder of layers; or by its name's ending a cartoon, photograph or profile."""
    if not path:
        return Cartoon()
    path = Path(path).expanduser()
    refuse_other_models(path)
    if os.path.isdir(path):  # noqa: PTH112
        return LayeredCharacter(path)
    if path.suffix.lower() == ".svg":
        return Cartoon(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        picture = read_image(path)
        try:
            return Portrait(Puppet(Cutout.from_picture(picture, str(path))))
        except ProtoposeError as error:
            raise ProtoposeError(f"{error} {_FOLDER_HINT}") from error
    if path.is_file() and not zipfile.is_zipfile(path):
        raise ProtoposeError(
            f"{path} is not a cartoon (.svg), a photograph (.jpg), a folder of layers or a whole profile."
        )
    return Resynthesis(Profile.load(path), f"the profile {path}")


def refuse_other_models(path: Path) -> None:
    """Answer another program's model, or a folder that holds one, with the route that works."""
    inside = list(path.glob("*")) if os.path.isdir(path) else []  # noqa: PTH112
    if any(child.suffix.lower() == ".png" and role_of(child.stem) for child in inside):
        return  # Layers are often exported beside their painting.
    for endings, route in _ROUTES.items():
        if any(file.name.lower().endswith(endings) for file in (path, *inside)):
            raise ProtoposeError(f"{path} {route}")
