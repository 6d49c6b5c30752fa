"""The user's settings: one TOML file, with a table for each frozen dataclass that derives from Section."""

import difflib
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from tracker.errors import ProtoposeError

VERSION = 1
FOLDER_VARIABLE = "PROTOPOSE_CONFIG"
TABLES = ("camera", "tracking", "hotkeys", "window", "opentrack", "vmc", "vts", "avatar", "mouse", "record")
_MAX_BYTES = 2**20
_LOCK_SECONDS = 5.0  # to wait for another process that is saving


def setting(
    default: Any,
    label: str,
    *,
    hint: str = "",
    limits: tuple[float, float] | None = None,
    choices: Sequence[Any] = (),
    unit: str = "",
    optional: bool = False,
) -> Any:
    """A field of a Section. It has its default's type: bool, int, float or str. Numbers need `limits`.

    An `optional` number is None until the user sets it, and `default` is only where its editor starts.
    """
    about = {"label": label, "hint": hint, "limits": limits, "choices": tuple(choices), "unit": unit}
    return field(default=None if optional else default, metadata=about | {"usual": default})


@dataclass(frozen=True)
class Section:
    """One table of the settings file. Subclasses declare their fields with `setting`."""

    table: ClassVar[str]  # one of TABLES


S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class CameraSettings(Section):
    """The `[camera]` table: which camera is the user's own, and how it is set up."""

    table = "camera"
    name: str = setting("", "Camera")
    rotate: int = setting(
        0,
        "Turn the picture",
        choices=(0, 90, 180, 270),
        unit="°",
        hint="Clockwise, for a camera on its side.",
    )
    size: str = setting("640x480", "Picture size", choices=("320x240", "640x480", "1280x720", "1920x1080"))
    fov: float | None = setting(
        60.0,
        "Field of view",
        limits=(10, 150),
        unit="°",
        hint="From left to right of the upright picture.",
        optional=True,
    )

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = self.size.split("x")
        return int(width), int(height)


@dataclass(frozen=True)
class TrackingSettings(Section):
    """The `[tracking]` table, which applies to any camera or stream."""

    table = "tracking"
    profile: str = setting("", "Profile")
    smoothing: float = setting(1.0, "Smoothing", limits=(0, 10), hint="More is steadier; 0 turns it off.")


@dataclass(frozen=True)
class HotkeySettings(Section):
    """The `[hotkeys]` table."""

    table = "hotkeys"
    centre: str = setting("ctrl+alt+c", "Centre", hint="Works while a game has the focus. Empty for none.")
    pause: str = setting("ctrl+alt+p", "Pause", hint="Works while a game has the focus. Empty for none.")
    rest: str = setting("ctrl+alt+r", "Resting face", hint="Takes your present expression as none at all.")


def config_folder() -> Path:
    from platformdirs import user_config_path

    return Path(os.environ.get(FOLDER_VARIABLE) or user_config_path("protopose", appauthor=False))


class Settings:
    """The settings file. Whatever is wrong in it is named in `problems`, and has its default meanwhile."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or config_folder() / "settings.toml"
        self.problems: list[str] = []
        self._sections: dict[type[Section], Any] = {}
        try:
            self._tables = self._read()
        except ProtoposeError as error:
            self._tables = {}
            self.problems.append(f"{error} Using the defaults; the file is left as it is.")
        for name in self._tables:
            if name not in (*TABLES, "version"):
                self._unknown(name, "", TABLES)

    def get(self, kind: type[S]) -> S:
        if kind not in self._sections:
            self._sections[kind] = kind(**self._valid_values(kind))
        return self._sections[kind]

    def put(self, section: Section) -> None:
        """Use and save a section. If the file cannot take it, it still holds for this run."""
        import tomli_w

        from tracker.support.archive import replacing
        from tracker.support.locks import locked

        old, self._sections[type(section)] = self.get(type(section)), section
        changes = {name: value for name, value in vars(section).items() if value != getattr(old, name)}
        if not changes:
            return
        try:
            # Read again and change only these keys, so that no edit made meanwhile is lost.
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with locked(self.path, _LOCK_SECONDS):
                tables: dict[str, Any] = {"version": VERSION} | self._read()
                table = tables.get(section.table, {}) | changes
                tables[section.table] = {name: value for name, value in table.items() if value is not None}
                with replacing(self.path.resolve()) as file:
                    tomli_w.dump(tables, file)
        except (ProtoposeError, OSError, UnicodeError) as error:
            raise ProtoposeError(f"The change was not saved. {error}") from error

    def _read(self) -> dict[str, Any]:
        try:
            if self.path.stat().st_size > _MAX_BYTES:
                raise ProtoposeError(f"{self.path} is over the limit of 1 MB.")
            tables = tomllib.loads(self.path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise ProtoposeError(f"Cannot read {self.path}: {error.strerror}.") from error
        except UnicodeError as error:
            raise ProtoposeError(f"{self.path} is damaged: it is not UTF-8 text.") from error
        except (ValueError, RecursionError) as error:
            raise ProtoposeError(f"{self.path} is damaged: {error}.") from error
        version = tables.get("version", VERSION)
        if not (number := re.fullmatch(r"\s*([1-9]\d{0,8})(\.0)?\s*", str(version))):
            raise ProtoposeError(
                f"{self.path} is damaged: version must be a whole number such as {VERSION}, not {version!r}."
            )
        if int(number[1]) > VERSION:
            raise ProtoposeError(f"{self.path} has version {number[1]}, which needs a newer Protopose.")
        for name in TABLES:
            if not isinstance(tables.get(name, {}), dict):
                raise ProtoposeError(f"{self.path} is damaged: {name} must be a table, written [{name}].")
        return tables

    def _valid_values(self, kind: type[Section]) -> dict[str, Any]:
        known, values = {item.name: item for item in fields(kind)}, {}
        for key, value in self._tables.get(kind.table, {}).items():
            if key not in known:
                self._unknown(key, f"{kind.table}.", list(known))
            elif (wanted := objection(known[key], value)) is None:
                values[key] = float(value) if isinstance(known[key].metadata["usual"], float) else value
            else:
                default = known[key].default
                self.problems.append(
                    f"{self.path}: {kind.table}.{key} must be {wanted}, not {value!r}. "
                    + ("Ignoring it." if default is None else f"Using {default!r}.")
                )
        return values

    def _unknown(self, key: str, prefix: str, known: Sequence[str]) -> None:
        close = difflib.get_close_matches(key.lower(), known, n=1)
        guess = f" Did you mean {prefix}{close[0]}?" if close else ""
        self.problems.append(f"{self.path}: there is no setting {prefix}{key}.{guess}")


def objection(item: Field[Any], value: Any) -> str | None:
    """What the value would have to be, or None if it is fine."""
    kind: type = type(item.metadata["usual"])
    limits, choices = item.metadata["limits"], item.metadata["choices"]
    typed = type(value) is kind or (kind is float and type(value) is int)
    if choices:
        return None if typed and value in choices else f"one of {', '.join(map(repr, choices))}"
    if limits:
        number = "a number" if kind is float else "a whole number"
        return (
            None if typed and limits[0] <= value <= limits[1] else f"{number} from {limits[0]} to {limits[1]}"
        )
    return None if typed else "true or false" if kind is bool else "text in quotes"
