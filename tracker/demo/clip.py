"""Frames of a real face whose pose and expression are known exactly.

The face is Grace Hopper's, from the public-domain US Navy photograph that comes with matplotlib.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

import cv2
import numpy as np

from tracker.avatar.cutout import Cutout
from tracker.avatar.puppet import Puppet
from tracker.face.channels import channel_names
from tracker.geometry.lens import Lens
from tracker.outputs.centring import NECK
from tracker.tracking.result import Pose, Result

REST = Pose(0, 0, 0, 0, -2, 55)
CHANNELS = (
    *("jawOpen", "jawLeft", "jawRight", "mouthLeft", "mouthRight", "mouthPucker", "browInnerUp"),
    *(
        name + side
        for name in (
            *("mouthSmile", "mouthFrown", "browOuterUp", "browDown", "eyeBlink", "eyeWide"),
            *("eyeLookIn", "eyeLookOut", "eyeLookUp", "eyeLookDown"),
        )
        for side in ("Left", "Right")
    ),
)

Background = Literal["plain", "textured"] | tuple[int, int, int]
# What moves (pose fields and channels, where a name without its side means both), from when to when, how far.
Move = tuple[str, float, float, float]

_DEMO: tuple[Move, ...] = (
    ("yaw", 0.5, 1.5, 28), ("yaw", 1.3, 2.3, -28), ("pitch", 2.2, 2.9, 14), ("pitch", 2.7, 3.4, -14),
    ("roll", 3.3, 4.1, 14), ("x", 3.6, 4.6, 7), ("x", 4.4, 5.2, -5), ("y", 4.2, 5.0, 2.5),
    ("z", 4.7, 5.7, -8), ("mouthSmile", 5.4, 6.4, 1), ("yaw", 5.6, 7.0, 12), ("jawOpen", 6.3, 7.1, 0.8),
    ("browInnerUp browOuterUp", 7.0, 7.7, 1), ("browDown", 7.6, 8.2, 1), ("mouthPucker", 8.1, 8.8, 1),
    ("eyeBlink", 3.05, 3.3, 1), ("eyeBlink", 8.75, 9.0, 1), ("eyeBlinkLeft", 9.15, 9.75, 1),
    ("eyeLookOutRight eyeLookInLeft", 0.4, 1.1, 0.7), ("eyeLookInRight eyeLookOutLeft", 1.2, 1.9, 0.7),
)  # fmt: skip
_EXPRESSIONS = (
    *("mouthSmile", "jawOpen", "browInnerUp browOuterUp", "browDown", "mouthPucker", "eyeBlink"),
    *("eyeBlinkLeft", "eyeBlinkRight"),
)
_CALIBRATION: tuple[Move, ...] = (
    ("yaw", 1, 3, 32), ("yaw", 2.6, 4.6, -32), ("pitch", 4.4, 5.8, 18), ("pitch", 5.5, 6.9, -18),
    *((names, 7 + index, 8 + index, 1) for index, names in enumerate(_EXPRESSIONS)),
    ("yaw", 15, 17.2, 22), ("yaw", 17, 19.2, -22), ("pitch", 15, 16.2, 10), ("pitch", 16, 17.2, -10),
    ("pitch", 17, 18.2, 10), ("pitch", 18, 19.2, -10), ("mouthSmile", 15.2, 16.2, 1),
    ("jawOpen", 16.1, 17, 0.8), ("mouthSmile", 17.2, 18.2, 1), ("jawOpen", 18.1, 19, 0.8),
)  # fmt: skip


class Shot(NamedTuple):
    """A BGR frame, and the truth about it."""

    frame: np.ndarray
    time: float
    pose: Pose
    channels: dict[str, float]


@cache
def photograph() -> np.ndarray:
    data = (files("matplotlib") / "mpl-data" / "sample_data" / "grace_hopper.jpg").read_bytes()
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))


@cache
def puppet(person: int = 0) -> Puppet:
    """Person 0 is the photograph. Person 1 is made from it to look like someone else."""
    return Puppet(Cutout.from_picture(_stranger(photograph()) if person else photograph(), refine=False))


def render(
    pose: Pose = REST,
    channels: Mapping[str, float] | None = None,
    *,
    size: tuple[int, int] = (640, 480),
    fov: float = 60,
    background: Background | np.ndarray = "textured",
    noise: float = 0,
    seed: int = 0,
    person: int = 0,
) -> np.ndarray:
    """One BGR frame of `size` (width, height), with `noise` grey levels of seeded noise.

    A frame may be the `background` of another, to put two people in one.
    """
    frame = (background if isinstance(background, np.ndarray) else backdrop(size, background)).copy()
    puppet(person).draw(frame, Lens.from_fov(*size, fov), pose, channels or {})
    if noise:
        grain = _grain(frame.size, noise)
        start = np.random.default_rng(seed).integers(len(grain) - frame.size)
        frame = cv2.add(frame, grain[start : start + frame.size].reshape(frame.shape), dtype=cv2.CV_8U)
    return frame


def landmarks(
    pose: Pose = REST,
    channels: Mapping[str, float] | None = None,
    *,
    size: tuple[int, int] = (640, 480),
    fov: float = 60,
    person: int = 0,
) -> np.ndarray:
    """The true pixels (468, 2) of the mesh in the frame that `render` makes."""
    shape = puppet(person).express(channels or {})
    return Lens.from_fov(*size, fov).project(shape @ pose.rotation.T + pose.position)


@lru_cache(maxsize=4)
def backdrop(size: tuple[int, int] = (640, 480), kind: Background = "textured") -> np.ndarray:
    """The scene with nobody in it, read-only."""
    frame = np.empty((size[1], size[0], 3), np.uint8)
    frame[:] = (168, 158, 148) if isinstance(kind, str) else kind
    if kind == "textured":
        random = np.random.default_rng(1)
        panels = cv2.resize(random.normal(0, 16, (4, 7)), size, interpolation=cv2.INTER_NEAREST)
        mottle = cv2.resize(random.normal(0, 4, (45, 60)), size, interpolation=cv2.INTER_CUBIC)
        tint = cv2.resize(random.normal(0, 7, (3, 4, 3)), size, interpolation=cv2.INTER_CUBIC)
        frame = np.clip(frame + tint + cv2.blur(panels + mottle, (3, 3))[..., None], 0, 255).astype(np.uint8)
    frame.flags.writeable = False
    return frame


@dataclass(frozen=True)
class Clip:
    """A script of moves. Its shots are rendered as they are asked for."""

    moves: Sequence[Move]
    seconds: float
    fps: float = 30
    size: tuple[int, int] = (640, 480)
    fov: float = 60
    background: Background = "textured"
    noise: float = 1.5
    person: int = 0

    def __len__(self) -> int:
        return round(self.seconds * self.fps)

    def __iter__(self) -> Iterator[Shot]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Shot:
        index = range(len(self))[index]
        pose, channels = self.truth(index / self.fps)
        frame = render(
            pose,
            channels,
            size=self.size,
            fov=self.fov,
            background=self.background,
            noise=self.noise,
            seed=index,
            person=self.person,
        )
        return Shot(frame, index / self.fps, pose, channels)

    def truth(self, time: float) -> tuple[Pose, dict[str, float]]:
        values = dict.fromkeys((*Pose._fields, *channel_names()), 0.0)
        for names, start, end, amount in self.moves:
            nearness = max(0.0, 1 - abs(2 * (time - start) / (end - start) - 1))
            for name in names.split():
                # An expression is held at its height, and a movement swings through.
                rise = nearness if name in Pose._fields else min(1.0, 1.7 * nearness)
                for key in (name,) if name in values else (f"{name}Left", f"{name}Right"):
                    values[key] += amount * rise * rise * (3 - 2 * rise)
        moved = Pose(*(values.pop(name) for name in Pose._fields))
        position = REST.position + moved.position + NECK - moved.rotation @ NECK
        return Pose(*moved[:3], *position.tolist()), values

    def results(self) -> Iterator[Result]:
        """What a faultless tracker would report. Nothing is rendered."""
        lens = Lens.from_fov(*self.size, self.fov)
        for index in range(len(self)):
            yield Result(index, index / self.fps, 1.0, *self.truth(index / self.fps), lens)


# Vary these with `dataclasses.replace`.
DEMO = Clip(_DEMO, 10)
CALIBRATION = Clip(_CALIBRATION, 20)


@lru_cache(maxsize=2)
def _grain(count: int, sigma: float) -> np.ndarray:
    """Noise for two frames. Each frame takes a stretch of its own, which is quicker than drawing anew."""
    return np.round(sigma * np.random.default_rng(0).standard_normal(2 * count, np.float32)).astype(np.int16)


def _stranger(photo: np.ndarray) -> np.ndarray:
    """The photograph mirrored, with a broader jaw, a longer nose, darker skin, heavy brows and a beard."""
    y, x = np.indices(photo.shape[:2], dtype=np.float32)

    def blob(at_x: float, at_y: float, wide: float, tall: float) -> np.ndarray:
        return np.exp(-((((x - at_x) / wide) ** 2 + ((y - at_y) / tall) ** 2) ** 2))

    hair = blob(267, 318, 62, 24) + blob(265, 262, 42, 8) + blob(220, 166, 27, 6) + blob(308, 162, 27, 6)
    strands = cv2.blur(np.random.default_rng(2).uniform(0.4, 1.3, x.shape), (1, 4))
    toned = (
        255 * (photo / 255) ** 1.35 * (0.85, 0.86, 0.8) * (1 - np.clip(hair * strands, 0, 0.85))[..., None]
    )
    from_x = x - 0.17 * (x - 265) * np.exp(-(((y - 295) / 65) ** 2))
    from_y = y - 9 * np.exp(-(((y - 265) / 45) ** 2))
    warped = cv2.remap(toned.astype(np.uint8), from_x, from_y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    return cv2.flip(warped, 1)
