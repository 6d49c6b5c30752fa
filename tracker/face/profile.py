"""A profile: what calibration learned of one person, as one versioned file."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from tracker.errors import ProtoposeError
from tracker.face.expressions import channel_names, channels_of_measures
from tracker.face.eyes import MOST_EXAMPLES, STORED_SHAPE, Eyes
from tracker.face.layout import face_layout, new_state
from tracker.face.learning.keyframes import LARGEST_CROP, Keyframe, head_pyramid
from tracker.face.learning.online_learner import MOST_KEYFRAMES
from tracker.face.learning.user_model import Geometry, UserModel
from tracker.geometry.lens import Lens
from tracker.support.archive import read_archive, write_archive

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Profile:
    likeness: UserModel
    eyes: Eyes
    rest: np.ndarray  # (K,), the shape weights of the resting face
    reach: np.ndarray  # as in OnlineLearner
    portrait: np.ndarray | None  # head and shoulders, BGR, for avatars

    @property
    def mesh(self) -> np.ndarray:
        """(V, 3), at rest. A Result's shape is `mesh + weights @ flows`."""
        return self.likeness.geometry.mesh + np.tensordot(self.rest, self.flows, 1)

    @property
    def flows(self) -> np.ndarray:
        """(K, V, 3)"""
        return self.likeness.geometry.modes

    @property
    def keyframes(self) -> tuple[Keyframe, ...]:
        """Their `state.shape - rest` are weights as in a Result; their `channels` follow `channel_names`."""
        return self.likeness.keyframes

    def save(self, path: Path | str) -> None:
        geometry, keyframes = self.likeness.geometry, self.keyframes
        arrays = {field.name: getattr(geometry, field.name) for field in fields(geometry)}
        arrays |= {f"image_{index}": keyframe.image for index, keyframe in enumerate(keyframes)}
        arrays |= {
            "lenses": np.array([keyframe.lens for keyframe in keyframes]),
            "rotations": np.array([keyframe.state.rotation for keyframe in keyframes]),
            "positions": np.array([keyframe.state.position for keyframe in keyframes]),
            "shapes": np.array([keyframe.state.shape for keyframe in keyframes]),
            "channels": np.array([keyframe.channels for keyframe in keyframes]),
            "eye_patches": self.eyes.patches,
            "eye_marks": self.eyes.marks,
            "eye_uses": self.eyes.uses,
            "rest": self.rest,
            "reach": self.reach,
        }
        if self.portrait is not None:
            arrays["portrait"] = self.portrait
        write_archive(Path(path), "profile", FORMAT, arrays)

    @classmethod
    def load(cls, path: Path | str) -> "Profile":
        arrays = read_archive(Path(path), "profile", FORMAT)
        if fault := _fault(arrays):
            raise ProtoposeError(f"The profile {path} is damaged: its '{fault}' is missing or wrong.")
        keyframes = []
        for index, (lens, *placed) in enumerate(zip(*map(arrays.__getitem__, _PER_KEYFRAME), strict=True)):
            image, state, lens = arrays[f"image_{index}"], new_state(*placed[:3]), Lens(*lens.tolist())
            keyframes.append(
                Keyframe(image, lens, state, head_pyramid(image, lens, state), placed[3], state.shape.copy())
            )
        geometry = Geometry(**{field.name: arrays[field.name].astype(float) for field in fields(Geometry)})
        eyes = Eyes(
            arrays["eye_patches"].astype(np.float32),
            arrays["eye_marks"],
            arrays["eye_uses"].astype(np.float32),
        )
        rest, reach = arrays["rest"].astype(float), arrays["reach"]
        return cls(UserModel.of(tuple(keyframes), geometry), eyes, rest, reach, arrays.get("portrait"))


_PER_KEYFRAME = ("lenses", "rotations", "positions", "shapes", "channels")


def _fault(arrays: dict[str, np.ndarray]) -> str | None:
    """The name of an array that compiled code could not safely be given."""
    layout = face_layout()
    modes, fine = len(layout.flows), layout.starts[2]
    count = min(max(np.size(arrays.get("lenses", ())) // 3, 1), MOST_KEYFRAMES)
    examples = min(np.size(arrays.get("eye_marks", ())) // 8, MOST_EXAMPLES)
    shapes = {
        "taught_mesh": layout.face.template.shape,
        "viewpoint": (3,),
        "depth": (fine,),
        "depth_variance": (fine,),
        "flow_fixes": (modes, 3, fine),
        "flow_variance": (modes, fine),
        "lenses": (count, 3),
        "rotations": (count, 3, 3),
        "positions": (count, 3),
        "shapes": (count, modes),
        "channels": (count, len(channel_names())),
        "eye_patches": (examples, 2, *STORED_SHAPE),
        "eye_marks": (examples, 2, 4),
        "eye_uses": (examples, 2),
        "rest": (modes,),
        "reach": (len(channels_of_measures()),),
    }
    for name, shape in shapes.items():
        array = arrays.get(name)
        if (
            array is None
            or array.shape != shape
            or array.dtype.kind != "f"
            or not (np.abs(array) < 1e6).all()
        ):
            return name
    positive = {"lenses": arrays["lenses"][:, 0], "positions": arrays["positions"][:, 2]}
    positive |= {name: arrays[name] for name in ("reach", "eye_uses", "depth_variance", "flow_variance")}
    if wrong := [name for name, values in positive.items() if (values <= 0).any()]:
        return wrong[0]
    for name in [f"image_{index}" for index in range(count)] + ["portrait"] * ("portrait" in arrays):
        image = arrays.get(name)
        if image is None or image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            return name
        if not image.size or (name != "portrait" and max(image.shape) > LARGEST_CROP):
            return name
    return None
