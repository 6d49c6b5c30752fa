"""Turning a library that will not load into a message that says what to install."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tracker.errors import ProtoposeError

_VISUAL_C = (
    "the Microsoft Visual C++ runtime. Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe, "
    "or with: winget install Microsoft.VCRedist.2015+.x64"
)
_MEDIA = (
    "Media Foundation. On an N edition add the Media Feature Pack under Settings > System > Optional features"
)
# What the wheels link to, and a fresh Windows may lack.
_WINDOWS_LIBRARIES = {"msvcp140.dll": _VISUAL_C, "vcruntime140_1.dll": _VISUAL_C, "mfplat.dll": _MEDIA}


def loads(library: str) -> bool:
    """Whether the system can load a shared library of this name."""
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


@contextmanager
def explaining_missing_libraries() -> Iterator[None]:
    """Windows never names the DLL that an import lacks, so after a failure the usual ones are tried."""
    try:
        yield
    except (ImportError, OSError) as error:
        if not isinstance(error, ImportError) and "llvmlite" not in str(error):  # which is loaded by ctypes
            raise
        if sys.platform == "win32":
            for library, remedy in _WINDOWS_LIBRARIES.items():
                if not loads(library):
                    raise ProtoposeError(f"Windows lacks {library}, which is part of {remedy}") from error
        cause = str(error).strip().rpartition("\n")[2].rstrip(".")
        raise ProtoposeError(f"A library cannot be loaded: {cause}. Install Protopose again.") from error
