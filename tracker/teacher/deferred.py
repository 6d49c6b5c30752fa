"""Importing MediaPipe without the parts that we never call.

Its package loads pyplot, PortAudio and, if there is one, TensorFlow. They cost a fifth of our start-up, and
pyplot builds a font cache in the user's home. Here each loads when something first uses it.
"""

import sys
import threading
from importlib import import_module
from types import ModuleType
from typing import Any

_UNUSED = (
    "mediapipe.python.solutions.drawing_styles",
    "mediapipe.python.solutions.drawing_utils",
    "mediapipe.tasks.python",
)
_lock = threading.Lock()  # two threads that import MediaPipe at once break it


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or sys.modules.get(self.__name__) is self:
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


def import_mediapipe() -> None:
    with _lock:
        if "mediapipe" not in sys.modules:
            _import()


def _import() -> None:
    stand_ins = {name: _Deferred(name) for name in (*_UNUSED, "mediapipe.tasks")}
    sys.modules.update(stand_ins)
    try:
        mediapipe = import_module("mediapipe")
    finally:
        for name in stand_ins:
            del sys.modules[name]
    import_module("mediapipe.tasks")  # now, as it takes the name that MediaPipe gives to its `python`
    vars(mediapipe)["tasks"] = stand_ins["mediapipe.tasks.python"]
    for name in _UNUSED[:2]:
        setattr(mediapipe.solutions, name.rpartition(".")[2], stand_ins[name])
