"""The record of what made a track: the version, options, models and libraries.

It lies outside the track, which stays a plain table, and is tied to it by a digest.
"""

import hashlib
import json
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files
from pathlib import Path
from typing import Any

from tracker.errors import ProtoposeError
from tracker.run.options import RunOptions
from tracker.settings import config_folder

About = dict[str, Any]

SUFFIX = ".about.json"  # without "csv" in it, which a loose search for tracks would match
_LIBRARIES = ("ai-edge-litert", "av", "numba", "numpy", "opencv-python-headless", "scipy")
_MODEL_FOLDERS = ("face", "hand", "networks")
_LARGEST_RECORD = 2**20  # bytes


def describe_run(options: RunOptions, source: str) -> About:
    """`options` are those in force, saved settings included."""
    libraries = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            libraries[name] = version(name)
    return {
        "protopose": version("protopose"),
        "source": source,
        "options": options.recipe() | {"profile": profile_digests(options)},
        "models": model_digests(),
        "libraries": libraries,
    }


def profile_digests(options: RunOptions) -> dict[str, str] | None:
    """The SHA-256 of each profile, by its file's name."""
    return {path.name: file_digest(path) for path in options.profile_files()} or None


@cache
def model_digests() -> dict[str, str]:
    models = Path(str(files("protopose_models")))
    paths = (path for folder in _MODEL_FOLDERS for path in sorted((models / folder).glob("*.*")))
    return {path.relative_to(models).as_posix(): file_digest(path) for path in paths}


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {str(error.strerror).lower()}.") from error


def keep_record(track: Path | None, about: About, digest: str | None) -> None:
    """Write the record beside the track. `digest` is None while the track is unfinished.

    A track that went down a pipe, or has no room for a record, is noted in the settings folder instead.
    """
    about = about | {"track_sha256": digest}
    with suppress(OSError):
        if track and track.suffix.lower() == ".csv" and track.is_file():
            beside = track.with_suffix(SUFFIX)
            if not beside.exists() or read_record(beside):  # a file of the user's own is left alone
                beside.write_text(json.dumps(about, indent=1) + "\n")
                return
    if digest is not None:
        # Names of recordings and profiles may be people's, and so stay with the study.
        profiles = about["options"]["profile"]
        about.pop("recognised", None)
        about |= {
            "source": None,
            "options": about["options"] | {"profile": profiles and [*profiles.values()]},
        }
        with suppress(OSError):
            piped_record(digest).parent.mkdir(parents=True, exist_ok=True)
            piped_record(digest).write_text(json.dumps(about, indent=1) + "\n")


def read_record(path: Path) -> About | None:
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size <= _LARGEST_RECORD:
            about = json.loads(path.read_bytes())
            return about if isinstance(about, dict) and {"protopose", "track_sha256"} <= set(about) else None
    return None


def piped_record(digest: str) -> Path:
    return config_folder() / "piped" / f"{digest}.json"
