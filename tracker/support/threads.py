"""Counting cores, and keeping BLAS on one. Its pool gains nothing on small matrices, and spins afterwards."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _holders, _limit = threading.Lock(), [], ExitStack()  # type: ignore[var-annotated]


def cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted when the last thread leaves."""
    with _lock:
        if not _holders:
            _limit.enter_context(_pools().limit(limits=1))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()
