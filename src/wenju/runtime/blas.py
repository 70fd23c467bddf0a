"""Hold BLAS to one thread while wenju works.

Its threads would compete with wenju's own, and its sums can depend on how many it has. In most BLAS libraries
the limit applies to the whole process, so the last call to finish restores the old one.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import LibController, ThreadpoolController

_lock = threading.RLock()
_holders: set[object] = set()  # a token for each block that needs the limit now
_host_limits: dict[str, tuple[LibController, int]] = {}  # each library's earlier limit, by its path


@contextmanager
def on_one_thread() -> Iterator[Callable[[], None]]:
    """Limit BLAS for this block. Threads that the block starts should first call what it yields."""
    import numpy  # noqa: F401  (its BLAS must be loaded to be limited)

    libraries = _controller(len(sys.modules)).select(user_api="blas").lib_controllers
    per_thread = [(library, library.num_threads) for library in libraries if _limits_each_thread(library)]
    shared = [library for library in libraries if not _limits_each_thread(library)]

    def limit_this_thread() -> None:
        for library, _ in per_thread:
            library.set_num_threads(1)

    holder = object()
    try:
        with _lock:
            _holders.add(holder)
            for library in shared:
                _host_limits.setdefault(library.filepath, (library, library.num_threads))
            _set_shared([(library, 1) for library in shared])
        limit_this_thread()
        yield limit_this_thread
    finally:
        for library, limit in per_thread:
            library.set_num_threads(limit)
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _give_back()


@lru_cache(maxsize=1)
def _controller(modules_imported: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, so it is done again only after an import, which may load one."""
    return ThreadpoolController()


def _limits_each_thread(library: LibController) -> bool:
    """Whether a limit applies only to the thread that sets it, and not to the whole process."""
    return library.internal_api == "mkl" or getattr(library, "threading_layer", None) == "openmp"


def _set_shared(limits: list[tuple[LibController, int]]) -> None:
    # threadpoolctl ignores every other thread until the one that set a limit leaves a `limit` block.
    # This block selects no library, so leaving it undoes nothing.
    with _controller(len(sys.modules)).select(user_api=[]).limit():
        for library, limit in limits:
            library.set_num_threads(limit)


def _give_back() -> None:
    if _host_limits:
        _set_shared(list(_host_limits.values()))
        _host_limits.clear()


def _after_fork_in_child() -> None:
    """Restore the limits, since the blocks that held them go on in the parent only."""
    _holders.clear()
    _give_back()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
    )
