"""Protopose: a webcam tracker that learns its user."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tracker.errors import ProtoposeError

if TYPE_CHECKING:
    from tracker.face.profile import Profile
    from tracker.loop import Loop
    from tracker.pipeline.tracker import Tracker
    from tracker.sources.opening import open_source
    from tracker.tracking.result import Pose, Result

    __version__: str

__all__ = ["Loop", "Pose", "Profile", "ProtoposeError", "Result", "Tracker", "__version__", "open_source"]

# Loaded on first use, so that `protopose --help` does not wait for NumPy.
_MODULES = {
    "Loop": "loop",
    "Pose": "tracking.result",
    "Profile": "face.profile",
    "Result": "tracking.result",
    "Tracker": "pipeline.tracker",
    "open_source": "sources.opening",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("protopose")
    if name not in _MODULES:
        raise AttributeError(f"module 'tracker' has no attribute {name!r}")
    return getattr(import_module(f"tracker.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
