"""A profile: what calibration learned of one person, as one versioned file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path

import numpy as np

from tracker.errors import ProtoposeError
from tracker.face.channels import channel_names
from tracker.face.components import MOST_PROTOTYPES, Components
from tracker.face.layout import face_layout, new_state
from tracker.face.learning.keyframes import LARGEST_CROP, MOST_KEYFRAMES, Keyframe, head_pyramid
from tracker.face.learning.online_learner import SEASONED, OnlineLearner
from tracker.face.learning.relearning import relearn
from tracker.face.learning.user_model import Geometry, UserModel
from tracker.face.measures import face_measures
from tracker.face.rest import KNOWN, RestingFace
from tracker.face.template import MESH_POINTS
from tracker.geometry.lens import Lens
from tracker.support.archive import archive_kind, read_archive, write_archive

FORMAT = 2
MOST_PROFILES = 32
_FIRST_MODES, _FIRST_CHANNELS, _FIRST_REACHES = 13, 27, 15  # in format 1; each list has only grown since

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Profile:
    """One person's face, as a Tracker can start from it."""

    user: UserModel
    prototypes: tuple[tuple[np.ndarray, np.ndarray], ...]  # each component's features and labels
    rest: np.ndarray  # (J,), the measures of the resting face
    gains: np.ndarray  # of each channel; above 1 for a user whose movements are small
    camera: Lens | None  # the lens that it was made through
    portrait: np.ndarray | None  # head and shoulders, BGR, for avatars

    @classmethod
    def of(cls, learner: OnlineLearner, camera: Lens | None, portrait: np.ndarray | None) -> "Profile":
        prototypes = tuple((each.features.copy(), each.labels.copy()) for each in learner.components.maps)
        keyframes = tuple(replace(keyframe, stored=True) for keyframe in learner.user.keyframes)
        user = replace(learner.user, keyframes=keyframes)
        return cls(user, prototypes, learner.rest.target, learner.gains, camera, portrait)

    def learner(self) -> OnlineLearner:
        """One that carries on from here. The profile itself is never changed."""
        learner = OnlineLearner(self.user, RestingFace(self.rest, known=True), SEASONED)
        learner.gains, learner.clarity = self.gains, 1.0
        learner.log.add_settled(self.user.geometry.taught_mesh[:MESH_POINTS], KNOWN)
        for known, (features, labels) in zip(learner.components.maps, self.prototypes, strict=True):
            for prototype in zip(features, labels, strict=True):
                known.add(*prototype)
        return learner

    @property
    def mesh(self) -> np.ndarray:
        """(V, 3), at rest. A Result's shape is `mesh + weights @ flows`."""
        return self.user.geometry.mesh

    @property
    def flows(self) -> np.ndarray:
        """(K, V, 3)"""
        return self.user.geometry.modes

    @property
    def keyframes(self) -> tuple[Keyframe, ...]:
        """Their `state.shape` are weights as in a Result; their `channels` follow `channel_names`."""
        return self.user.keyframes

    def save(self, path: Path | str) -> None:
        geometry, keyframes = self.user.geometry, self.keyframes
        arrays = {field.name: getattr(geometry, field.name) for field in fields(geometry)}
        arrays |= {f"image_{index}": keyframe.image for index, keyframe in enumerate(keyframes)}
        for part, (features, labels) in enumerate(self.prototypes):
            arrays |= {f"features_{part}": features, f"labels_{part}": labels}
        arrays |= {
            "lenses": np.array([keyframe.lens for keyframe in keyframes]),
            "rotations": np.array([keyframe.state.rotation for keyframe in keyframes]),
            "positions": np.array([keyframe.state.position for keyframe in keyframes]),
            "shapes": np.array([keyframe.state.shape for keyframe in keyframes]),
            "channels": np.array([keyframe.channels for keyframe in keyframes]),
            "taught_shapes": np.array([keyframe.taught_shape for keyframe in keyframes], np.float32),
            "taught_rotations": np.array([keyframe.taught_rotation for keyframe in keyframes]),
            "rest": self.rest,
            "gains": self.gains,
        }
        if self.camera is not None:
            arrays["camera"] = np.array(self.camera)
        if self.portrait is not None:
            arrays["portrait"] = self.portrait
        write_archive(Path(path), "profile", FORMAT, arrays)

    @classmethod
    def load(cls, path: Path | str) -> "Profile":
        """A profile of format 1 is learned again from its pictures. The file is left as it is."""
        arrays = read_archive(Path(path), "profile", FORMAT)
        first_format = "eye_patches" in arrays
        if fault := _fault(arrays, first_format):
            raise ProtoposeError(f"The profile {path} is damaged: its '{fault}' is missing or wrong.")
        if first_format:
            return cls._from_first_format(arrays, path)
        geometry = Geometry(**{field.name: arrays[field.name].astype(float) for field in fields(Geometry)})
        user = UserModel.of(_keyframes(arrays), geometry)
        prototypes = tuple((arrays[f"features_{part}"], arrays[f"labels_{part}"]) for part in range(4))
        camera = Lens(*arrays["camera"].tolist()) if "camera" in arrays else None
        rest, gains = (arrays[name].astype(float) for name in ("rest", "gains"))
        return cls(user, prototypes, rest, gains, camera, arrays.get("portrait"))

    @classmethod
    def _from_first_format(cls, arrays: Arrays, path: Path | str) -> "Profile":
        modes, channels = len(face_layout().flows), len(channel_names())
        arrays["shapes"] = np.pad(arrays["shapes"] - arrays["rest"], ((0, 0), (0, modes - _FIRST_MODES)))
        arrays["channels"] = np.pad(arrays["channels"], ((0, 0), (0, channels - _FIRST_CHANNELS)))
        arrays["taught_shapes"] = np.zeros((len(arrays["shapes"]), MESH_POINTS, 3))
        learner = relearn(_keyframes(arrays | {"taught_rotations": arrays["rotations"]}))
        if learner is None:
            raise ProtoposeError(f"The profile {path} is damaged: its pictures show no face.")
        learner.gains[:_FIRST_REACHES] = np.maximum(1 / arrays["reach"], 1)
        return cls.of(learner, None, arrays.get("portrait"))


Profiles = str | PathLike[str] | Profile | Sequence[str | PathLike[str] | Profile] | None


def load_profiles(given: Profiles) -> list[tuple[str | None, Profile]]:
    """Each profile with its name, from one, several or a folder. A folder's other files are passed over."""
    if given is None:
        return []
    listed = list(given) if isinstance(given, list | tuple) else [given]
    if wrong := [each for each in listed if not isinstance(each, str | PathLike | Profile)]:
        raise ProtoposeError(f"A profile must be a path, not {wrong[0]!r}.")
    if isinstance(given, str | PathLike) and Path(given).is_dir():
        found = (path for path in sorted(Path(given).iterdir()) if path.suffix.lower() == ".npz")
        if not (listed := [path for path in found if archive_kind(path) == "profile"]):
            raise ProtoposeError(f"There is no profile in the folder {given}.")
    if len(listed) > MOST_PROFILES:
        raise ProtoposeError(f"{len(listed)} profiles are over the limit of {MOST_PROFILES}.")
    return [
        (None, each) if isinstance(each, Profile) else (Path(each).stem, Profile.load(each))  # type: ignore[arg-type]
        for each in listed
    ]


def _keyframes(arrays: Arrays) -> tuple[Keyframe, ...]:
    keyframes = []
    for index, (shape, rotation) in enumerate(
        zip(arrays["taught_shapes"], arrays["taught_rotations"], strict=True)
    ):
        image, lens = arrays[f"image_{index}"], Lens(*arrays["lenses"][index].tolist())
        state = new_state(*(arrays[name][index] for name in ("rotations", "positions", "shapes")))
        pyramid = head_pyramid(image, lens, state)
        keyframes.append(
            Keyframe(image, lens, state, pyramid, shape, rotation, arrays["channels"][index], stored=True)
        )
    return tuple(keyframes)


def _expected_shapes(arrays: Arrays, count: int, first_format: bool) -> dict[str, tuple[int, ...]]:
    layout = face_layout()
    modes, fine, channels = len(layout.flows), layout.starts[2], len(channel_names())
    shapes = {"lenses": (count, 3), "rotations": (count, 3, 3), "positions": (count, 3)}
    if first_format:
        per_keyframe = {"shapes": (count, _FIRST_MODES), "channels": (count, _FIRST_CHANNELS)}
        return shapes | per_keyframe | {"rest": (_FIRST_MODES,), "reach": (_FIRST_REACHES,)}
    for part, known in enumerate(Components(layout.face.template).maps):
        rows = min(len(np.atleast_1d(arrays.get(f"labels_{part}", ()))), MOST_PROTOTYPES)
        shapes[f"features_{part}"] = (rows, known.features.shape[1])
        shapes[f"labels_{part}"] = (rows, known.labels.shape[1])
    return shapes | {
        "shapes": (count, modes),
        "channels": (count, channels),
        "taught_shapes": (count, MESH_POINTS, 3),
        "taught_rotations": (count, 3, 3),
        "taught_mesh": layout.face.template.shape,
        "taught_flows": layout.face.modes.shape,
        "viewpoint": (3,),
        "depth": (fine,),
        "depth_variance": (fine,),
        "flow_fixes": (modes, 3, fine),
        "flow_variance": (modes, fine),
        "rest": (len(face_measures().names),),
        "gains": (channels,),
        **({"camera": (3,)} if "camera" in arrays else {}),
    }


def _fault(arrays: Arrays, first_format: bool) -> str | None:
    """The name of an array that compiled code could not safely be given."""
    count = min(max(np.size(arrays.get("lenses", ())) // 3, 1), MOST_KEYFRAMES)
    for name, shape in _expected_shapes(arrays, count, first_format).items():
        array = arrays.get(name)
        if (
            array is None
            or array.shape != shape
            or array.dtype.kind != "f"
            or not (np.abs(array) < 1e6).all()
        ):
            return name
    positive = {"lenses": arrays["lenses"][:, 0], "positions": arrays["positions"][:, 2]}
    positive |= {name: arrays.get(name, np.ones(1)) for name in ("reach", "gains")}
    positive |= {name: arrays.get(name, np.ones(1)) for name in ("depth_variance", "flow_variance")}
    positive["camera"] = arrays.get("camera", np.ones(1))[:1]
    if wrong := [name for name, values in positive.items() if (values <= 0).any()]:
        return wrong[0]
    for name in [f"image_{index}" for index in range(count)] + ["portrait"] * ("portrait" in arrays):
        image = arrays.get(name)
        if image is None or image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            return name
        if not image.size or (name != "portrait" and max(image.shape) > LARGEST_CROP):
            return name
    return None
