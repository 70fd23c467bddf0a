"""The one thread pool. Results come back in order, so no result depends on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, TypeVar

from wenju.runtime import blas
from wenju.runtime.cores import usable_cores
from wenju.runtime.errors import require_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 2  # items drawn for each thread: one to work on, and one so that it need not wait for the next


class _OtherCall:
    """What the call that `alongside` puts aside knows of the other one."""

    is_running = True
    wants_result = True  # until it fails or is interrupted


class _Workers(NamedTuple):
    jobs: int
    pool: ThreadPoolExecutor | None  # None in a stream, which keeps no threads between its steps
    beside: _OtherCall | None = None  # set in the call that `alongside` puts aside


class _Current(threading.local):
    """A thread's workers. The pool's own threads have none, so work that they start cannot deadlock."""

    workers: _Workers | None = None


_current = _Current()

if hasattr(os, "register_at_fork"):  # a child process has none of the pool's threads
    os.register_at_fork(after_in_child=lambda: setattr(_current, "workers", None))


@contextmanager
def use(jobs: int | None = None) -> Iterator[None]:
    """Run the `each` calls of this block on `jobs` threads (default: every core that we may use).

    A block within another shares its threads. A generator must not yield inside the block: see `streamed`.
    """
    require_whole("--jobs", 1 if jobs is None else jobs, 1)
    if _current.workers and _current.workers.pool:
        yield
        return
    jobs = jobs or usable_cores()
    with _new_pool(jobs) as pool:
        outer, _current.workers = _current.workers, _Workers(jobs, pool)
        try:
            yield
        finally:
            _current.workers = outer


def streamed(
    make_iterator: Callable[[], Iterable[Item]], jobs: int | None = None
) -> Generator[Item, None, None]:
    """The items of an iterator whose `each` calls run on `jobs` threads.

    Between two items there are no threads and BLAS is not limited, so the caller may do anything then:
    read another stream, fork, or never come back.
    """
    require_whole("--jobs", 1 if jobs is None else jobs, 1)
    workers = _Workers(jobs or usable_cores(), None)

    def items() -> Generator[Item, None, None]:
        yield from make_iterator()

    iterator = items()
    try:
        while True:
            callers, _current.workers = _current.workers, workers
            try:
                item = next(iterator)
            except StopIteration:
                return
            finally:
                _current.workers = callers
            yield item
    finally:
        iterator.close()


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on the pool. Items are drawn in the caller's thread, only a few ahead of the results."""
    workers = _current.workers
    if workers is None:
        yield from map(work, items)
    elif workers.pool is None:
        yield from _in_rounds(work, iter(items), workers.jobs)
    else:
        running: deque[Future[Result]] = deque()
        for item in items:
            if is_unwanted():
                wait(running)
                raise CancelledError
            running.append(workers.pool.submit(work, item))
            # Work that was put aside leaves one thread to the other call, whose steps wait for each other.
            gives_way = workers.beside is not None and workers.beside.is_running
            if len(running) >= (workers.jobs - 1 if gives_way else _AHEAD * workers.jobs + 1):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def is_parallel() -> bool:
    """Whether `each` would use several threads here. If not, dividing work up gains nothing."""
    return _current.workers is not None and _current.workers.jobs > 1


def is_unwanted() -> bool:
    """Whether this thread runs a call that `alongside` put aside, and the other call has failed."""
    workers = _current.workers
    return bool(workers and workers.beside and not workers.beside.wants_result)


def run_all(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The list of `each`. A lone item is worked on in this thread, which is quicker than handing it over."""
    return [work(items[0])] if len(items) == 1 else list(each(work, items))


def alongside(aside: Callable[[], Item], here: Callable[[], Result]) -> tuple[Item, Result]:
    """The results of two independent calls, which run at the same time and share the pool.

    If `here` fails or is interrupted, `aside` is stopped at its next item of `each`.
    """
    workers = _current.workers
    if workers is None or workers.pool is None or workers.jobs == 1:
        return aside(), here()
    other = _OtherCall()

    def run_aside() -> Item:
        _current.workers = workers._replace(beside=other)
        return aside()

    with ThreadPoolExecutor(1, thread_name_prefix="wenju") as thread:
        future = thread.submit(run_aside)
        try:
            result, other.is_running = here(), False
            return future.result(), result
        finally:
            other.wants_result = False


def over_rows(work: Callable[[int, int], Result], rows: int, step: int) -> list[Result]:
    """Call `work(start, stop)` on each run of `step` rows."""
    return run_all(lambda start: work(start, min(start + step, rows)), range(0, max(rows, 1), step))


def _in_rounds(work: Callable[[Item], Result], items: Iterator[Item], jobs: int) -> Iterator[Result]:
    """Finish a few items on a pool of their own, and only then hand over their results."""
    while True:
        with _new_pool(jobs) as pool:  # not made current: `items` may be an `each` that outlives the round
            futures = [pool.submit(work, item) for item in islice(items, _AHEAD * jobs)]
            wait(futures)
        for future in futures:
            yield future.result()
        if len(futures) < _AHEAD * jobs:
            return


@contextmanager
def _new_pool(jobs: int) -> Iterator[ThreadPoolExecutor]:
    with blas.on_one_thread() as limit_this_thread:
        pool = ThreadPoolExecutor(jobs, thread_name_prefix="wenju", initializer=limit_this_thread)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
