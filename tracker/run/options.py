"""The one record of a run's options. It loads no library, so it can go to a batch's workers."""

import os
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from tracker.errors import ProtoposeError
from tracker.settings import CameraSettings, Section, Settings, TrackingSettings, objection
from tracker.sources.addresses import check_not_mistyped
from tracker.sources.kinds import DEFAULT_RATE, check_rate, check_turn, typed_path

NO_PROFILE = "none"  # as `--profile` spells it
# The fields that cannot change the track of a recording. Every other field is in a batch's receipts.
_NOT_IN_RECIPE = ("source", "realtime", "wait", "send", "saved_camera", "saved_tracking")


@dataclass(frozen=True)
class RunOptions:
    """A run's options. Each field but the last two is the command-line option of the same name.

    None means "not given". The saved setting then holds where it applies, and otherwise the default.
    """

    source: str = ""  # empty for the user's own camera
    target: str = "face"
    faces: int = 1
    profile: str | None = None  # a file or a folder, or empty for none even if one is saved
    fov: float | None = None  # still None after `with_saved` if the lens is unknown
    smoothing: float | None = None
    rotate: int | None = None
    fps: float = DEFAULT_RATE
    realtime: bool = False
    wait: bool = False
    send: tuple[str, ...] = ()
    two_pass: bool = False
    format: str = "protopose"
    landmarks: bool = False
    # From `with_saved`. The first is None unless the source is the user's own camera.
    saved_camera: CameraSettings | None = None
    saved_tracking: TrackingSettings = field(default_factory=TrackingSettings)

    def check(self) -> None:
        """Refuse a bad value, or options that do not go together. Nothing is opened."""
        check_not_mistyped(self.source)
        check_rate(self.fps)
        check_turn(self.rotate or 0)
        _check_like_setting("The field of view", self.fov, CameraSettings, "fov")
        _check_like_setting("Smoothing", self.smoothing, TrackingSettings, "smoothing")
        if self.target not in ("face", "hand"):
            raise ProtoposeError(f"--target must be face or hand, not {self.target!r}.")
        if self.format not in ("protopose", "openface"):
            raise ProtoposeError(f"--format must be protopose or openface, not {self.format!r}.")
        if self.target == "hand" and (self.two_pass or self.format == "openface"):
            raise ProtoposeError("--two-pass and --format openface are for faces, not hands.")
        if self.target == "hand" and self.profile:
            raise ProtoposeError("A profile is of a face: leave it out to track a hand.")
        if self.two_pass and self.profile:
            raise ProtoposeError("--two-pass learns a profile of its own. Give it or --profile, not both.")
        if self.faces != 1:
            self._check_faces()

    def _check_faces(self) -> None:
        from tracker.pipeline.tracker import MAX_FACES

        if not 1 <= self.faces <= MAX_FACES:
            raise ProtoposeError(f"--faces must be from 1 to {MAX_FACES}, not {self.faces}.")
        if self.target == "hand":
            raise ProtoposeError("--faces is for faces: only one hand is followed.")
        if not all(text.strip().lower().startswith("jsonl") for text in self.send):
            raise ProtoposeError(
                "Only --send jsonl carries several faces. Leave out --faces to send one head."
            )
        if self.two_pass:
            raise ProtoposeError(
                "--two-pass learns one face, so it cannot go with --faces. "
                "Calibrate each person, and give their folder as --profile."
            )

    def with_saved(self, settings: Settings) -> "RunOptions":
        """Add the user's settings: `[camera]` for their own camera, and `[tracking]` for a live source.

        Only opening a URL shows whether it is live, so it is `Run` that applies `saved_tracking`.
        """
        options, camera = (
            replace(self, saved_tracking=settings.get(TrackingSettings)),
            settings.get(CameraSettings),
        )
        if not _is_own_camera(self.source, camera.name):
            return options
        return replace(
            options,
            saved_camera=camera,
            fov=camera.fov if self.fov is None else self.fov,
            rotate=camera.rotate if self.rotate is None else self.rotate,
        )

    def with_full_paths(self) -> "RunOptions":
        """The same run, from any working folder."""
        source = typed_path(self.source)
        is_file = bool(self.source) and os.path.lexists(source)
        return replace(
            self,
            source=str(source.absolute()) if is_file else self.source,
            profile=self.profile and str(Path(self.profile).absolute()),
        )

    def profile_files(self) -> list[Path]:
        """The profile, or each file of its folder that may be one."""
        if not self.profile or not (path := Path(self.profile)).is_dir():
            return [Path(self.profile)] if self.profile else []
        return sorted(each for each in path.iterdir() if each.suffix.lower() == ".npz" and each.is_file())

    def recipe(self) -> dict[str, Any]:
        """Every option that can change the track of a recording, with the defaults filled in."""
        smoothing = TrackingSettings.smoothing if self.smoothing is None else self.smoothing
        filled = replace(self, profile=self.profile or None, smoothing=smoothing, rotate=self.rotate or 0)
        return {name: value for name, value in asdict(filled).items() if name not in _NOT_IN_RECIPE}

    def arguments(self) -> list[str]:
        """The command line that gives these options again."""
        words = []
        for item in fields(self):
            value, flag = getattr(self, item.name), f"--{item.name.replace('_', '-')}"
            if item.name == "source" or item.name.startswith("saved_") or value == item.default:
                continue
            if value is True:
                words.append(flag)
            else:
                values = value if isinstance(value, tuple) else [NO_PROFILE if value == "" else value]
                words += [word for each in values for word in (flag, str(each))]
        return [*words, "--", self.source] if self.source else words


def _check_like_setting(what: str, value: float | None, section: type[Section], name: str) -> None:
    (item,) = (item for item in fields(section) if item.name == name)
    if value is not None and (wanted := objection(item, value)):
        raise ProtoposeError(f"{what} must be {wanted}, not {value:g}.")


def _is_own_camera(source: str, saved_name: str) -> bool:
    """Whether SOURCE is the saved camera, by its name, a part of that, its number or its device's path."""
    if source in ("", saved_name):
        return True
    from tracker.sources.camera import find_camera
    from tracker.sources.opening import is_camera

    try:
        return is_camera(source) and find_camera(source) == find_camera(saved_name)
    except ProtoposeError:
        return False
