"""How hot loops are compiled, and where the machine code is kept."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

_numba: Any = numba.config
_PACKAGE = Path(__file__).parents[1]
# Reordered sums vectorise. NaN and infinity keep their meaning, so that a failed fit is seen to fail.
_FAST = {"reassoc", "contract", "arcp", "nsz"}
# Without inlining, a kernel calls one copy of another when fresh and a second when cached, which round apart.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FAST, "forceinline": True}
_OPTIONS["no_cfunc_wrapper"] = True  # no kernel is passed as a value
KERNEL_SIZES: dict[str, int] = {}  # of the bytecode, by name: a guide to how long each takes to compile


def kernel(function: Callable[..., Any]) -> Any:
    """Numba's `njit`, cached if there is anywhere at all to write."""
    KERNEL_SIZES[kernel_name(function)] = len(function.__code__.co_code)
    return _jit(function)


def inline_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that is pasted into its callers. With one caller it compiles sooner, as one function."""
    return _jit(function, inline="always")


def byte_rows(image: np.ndarray) -> tuple[np.ndarray, int]:
    """An image as (height, width * channels), and its channels. Any image then needs the one compilation."""
    rows = np.ascontiguousarray(image).reshape(len(image), -1)
    rows.flags.writeable = False
    return rows, rows.shape[1] // image.shape[1]


def kernel_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    folder, usual = cache_folder(), _numba.CACHE_DIR
    _numba.CACHE_DIR = folder or ""  # read now, so other users of Numba are not affected
    try:
        return numba.njit(cache=folder is not None, **_OPTIONS, **options)(function)
    finally:
        _numba.CACHE_DIR = usual


@cache
def cache_folder() -> str | None:
    """Numba sees no change in a function that is called from another file, so each release has a folder.

    A writable checkout keeps to Numba's own places, given as "", so that one edit does not recompile all.
    """
    if (_PACKAGE.parent / "pyproject.toml").exists() and _is_writable(_PACKAGE / "__pycache__"):
        return _numba.CACHE_DIR
    sources = b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    release = hashlib.sha256(sources).hexdigest()[:16]
    return next((str(place / release) for place in _places() if _is_writable(place / release)), None)


def _places() -> Iterator[Path]:
    if _numba.CACHE_DIR:
        yield Path(_numba.CACHE_DIR)
    yield _PACKAGE / "__pycache__"
    if (home := platformdirs.user_cache_path("protopose", appauthor=False)).is_absolute():
        yield home
    if hasattr(os, "getuid"):
        with suppress(OSError):
            spare = Path(tempfile.gettempdir()) / f"protopose-{os.getuid()}"
            spare.mkdir(0o700, exist_ok=True)
            status = spare.lstat()
            # What is cached gets run, so nobody else may be able to write it.
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
                yield spare


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
