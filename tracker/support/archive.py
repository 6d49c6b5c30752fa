"""Users' stored files: atomic writes, and the versioned `.npz` that holds profiles and models."""

import math
import os
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from tracker.errors import ProtoposeError, cannot_write

MAX_UNPACKED_BYTES = 256 * 2**20
_MAX_KIND_BYTES = 1024
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that only its owner can read, and that takes the place of `path` once it is whole."""
    try:
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")
        try:
            with os.fdopen(handle, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def read_small(path: Path, most: int) -> bytes:
    """The whole of a file that may have up to `most` bytes, a whole number of megabytes."""
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(data) > most:
        raise ProtoposeError(f"{path} is over the limit of {most >> 20} MB.")
    return data


def write_archive(path: Path, kind: str, version: int, arrays: Mapping[str, np.ndarray]) -> None:
    """Store arrays under a `kind`, such as "profile", and the version of that kind's format."""
    if sum(array.nbytes for array in arrays.values()) > MAX_UNPACKED_BYTES:
        raise ProtoposeError(f"This {kind} is over the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
    if os.path.isfile(path) and path.stat().st_size and archive_kind(path) != kind:  # noqa: PTH113
        raise ProtoposeError(
            f"Will not replace {path}: it is not a Protopose {kind}. Choose another name, or delete it first."
        )
    with replacing(path) as file:
        np.savez_compressed(
            file, allow_pickle=False, protopose=np.array(kind), version=np.array(version), **arrays
        )


def archive_kind(path: Path) -> str | None:
    """The `kind` that a file was stored under, or None if it is no archive of ours."""
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo("protopose.npy")
            return str(_read(archive, member)) if member.file_size < _MAX_KIND_BYTES else None
    except (*_DAMAGE, KeyError, OSError):
        return None


def read_archive(path: Path, kind: str, version: int) -> dict[str, np.ndarray]:
    """Return the arrays of a file of this `kind`, whose format is at most `version`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "protopose.npy" not in archive.namelist():
                raise ProtoposeError(f"{path} is not a Protopose {kind}.")
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ProtoposeError(f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
            arrays = {Path(member.filename).stem: _read(archive, member) for member in archive.infolist()}
        found_kind, found_version = str(arrays.pop("protopose")), int(arrays.pop("version"))
    except OSError as error:
        raise ProtoposeError(f"Cannot read the {kind} {path}: {error.strerror or error}.") from error
    except (*_DAMAGE, KeyError, TypeError) as error:
        raise ProtoposeError(f"{path} is damaged, or is not a Protopose {kind}.") from error
    if found_kind != kind:
        raise ProtoposeError(f"{path} is a Protopose {found_kind}, not a {kind}.")
    if found_version > version:
        raise ProtoposeError(f"{path} was made by a newer Protopose (format {found_version}). Upgrade.")
    return arrays


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError("the header claims more than is stored")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
