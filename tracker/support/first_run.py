"""Telling the user why the first run after an installation is slow, and how far it has got."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

COMPILING = "Compiling for this computer, which is done only once."
Watcher = Callable[[float | None], object]

_watchers: list[Watcher] = []


@contextmanager
def watching_compilation(watcher: Watcher) -> Iterator[None]:
    """While a tracker is compiled, `watcher` is given the share that is done, and at the end None."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def report_compilation(share: float | None) -> None:
    for watcher in list(_watchers):
        watcher(share)


def announcing_compilation(tell: Callable[[str], object]) -> AbstractContextManager[object]:
    """Tell the user, once, if Numba has to compile anything that is not in its cache."""
    from numba.core import event  # not above, as `protopose --help` watches too

    untold = [COMPILING]

    class FirstCompilation(event.Listener):
        """A listener that tells of the first compilation, and of no other."""

        def on_start(self, _: event.Event) -> None:
            while untold:
                tell(untold.pop())

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", FirstCompilation())
