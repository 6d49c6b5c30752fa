"""Protopose: a webcam tracker that learns its user."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tracker.errors import ProtoposeError

if TYPE_CHECKING:
    from tracker.pipeline.tracker import Tracker
    from tracker.tracking.result import Pose, Result

__all__ = ["Pose", "ProtoposeError", "Result", "Tracker"]

# Loaded on first use, so that `protopose --help` does not wait for NumPy.
_HOMES = {"Pose": "tracking.result", "Result": "tracking.result", "Tracker": "pipeline.tracker"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tracker' has no attribute {name!r}")
    return getattr(import_module(f"tracker.{_HOMES[name]}"), name)
