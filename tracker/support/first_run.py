"""Saying why the first run after an installation is slow."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from numba.core import event


class _FirstCompilation(event.Listener):
    """A listener that tells of Numba's first compilation, and of no other."""

    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell, self._told = tell, False

    def on_start(self, _: event.Event) -> None:
        if not self._told:
            self._told = True
            self._tell("Compiling for this computer. That takes up to a minute, and is done only once.")

    def on_end(self, _: event.Event) -> None:
        pass


def announcing_compilation(tell: Callable[[str], object]) -> AbstractContextManager[object]:
    """Tell the user, once, if Numba has to compile something that is not in its cache."""
    return event.install_listener("numba:compile", _FirstCompilation(tell))
