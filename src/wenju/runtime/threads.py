"""The one thread pool. Results come back in order, so no result depends on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from wenju.runtime.errors import require_whole

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Current(threading.local):
    """Unset in the pool's own threads, so that work started there runs in line and cannot deadlock."""

    pool: ThreadPoolExecutor | None = None
    jobs = 1


_current = _Current()


@contextmanager
def use(jobs: int | None = None) -> Iterator[None]:
    """Run the `each` calls of this block on `jobs` threads (default: every core)."""
    require_whole("--jobs", 1 if jobs is None else jobs, 1)
    if _current.pool is not None:
        yield
        return
    import numpy  # noqa: F401  (its BLAS must be loaded to be limited)

    _current.jobs = jobs or _cores()
    pool = _current.pool = ThreadPoolExecutor(_current.jobs, thread_name_prefix="wenju")
    try:
        # BLAS would compete with the pool, and its sums can depend on its thread count.
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        _current.pool = None
        pool.shutdown(cancel_futures=True)


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on the pool. Items are drawn in the caller's thread, only a few ahead of the results."""
    pool = _current.pool
    if pool is None:
        yield from map(work, items)
        return
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) > 2 * _current.jobs:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def over_rows(work: Callable[[int, int], Result], rows: int, step: int) -> list[Result]:
    """Call `work(start, stop)` on each run of `step` rows."""
    if rows <= step:
        return [work(0, rows)]
    return list(each(lambda start: work(start, min(start + step, rows)), range(0, rows, step)))


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1
