"""The pool is a good guest: it leaves the host program's threads, forks and BLAS as they were."""

import itertools
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy  # noqa: F401  (loads BLAS)
import pytest
from threadpoolctl import ThreadpoolController

from wenju.runtime import blas, cores, threads
from wenju.runtime.errors import UsageError

HOST_LIMIT = 3
PATIENCE = 60  # seconds, after which a wait counts as a hang

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def blas_limits():
    return {library["num_threads"] for library in ThreadpoolController().select(user_api="blas").info()}


def pool_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("wenju")]


@pytest.fixture
def host():
    """A host program with its own BLAS limit, set by a thread that has ended and so has no claim on it."""
    before = blas_limits()
    if not before:
        pytest.skip("threadpoolctl cannot limit this BLAS")

    def limit(number):
        with ThreadPoolExecutor(1) as other:
            other.submit(ThreadpoolController().limit, limits=number, user_api="blas").result()

    limit(HOST_LIMIT)
    yield
    limit(max(before))


def squares(numbers, jobs=2):
    return threads.streamed(lambda: threads.each(lambda n: n * n, numbers), jobs)


def in_a_fork(function):
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(function()))
    child.start()
    writer.close()
    try:
        assert reader.poll(PATIENCE), "the child hangs"
        return reader.recv()
    finally:
        child.kill()
        child.join()


@pytest.mark.parametrize("length", [0, 1, 4, 5, 23])
def test_a_stream_gives_every_result_in_order(length):
    assert list(squares(range(length))) == [n * n for n in range(length)]


def test_a_stream_works_on_several_threads_with_blas_limited(host):
    both = threading.Barrier(2, timeout=PATIENCE)
    stream = threads.streamed(lambda: threads.each(lambda _: (both.wait(), blas_limits())[1], range(8)), 2)
    assert list(stream) == [{1}] * 8


def test_streams_outlive_each_other():
    first, second = squares(range(10)), squares(range(50))
    assert (next(first), next(second)) == (0, 0)
    assert sum(first) == 285
    assert list(second) == [n * n for n in range(1, 50)]


def test_a_suspended_stream_leaves_the_host_alone(host):
    stream = squares(count())
    for n in range(10):
        assert next(stream) == n * n
        assert (blas_limits(), pool_threads()) == ({HOST_LIMIT}, [])
        assert set(threads.each(lambda _: threading.get_ident(), range(3))) == {threading.get_ident()}


def test_a_stream_outlives_the_block_and_the_thread_that_began_it():
    stream = squares(range(30))
    with threads.use(2):
        assert next(stream) == 0
        assert list(threads.each(str, range(9))) == list("012345678")
    with ThreadPoolExecutor(1) as other:
        assert other.submit(next, stream).result() == 1
    assert list(stream) == [n * n for n in range(2, 30)]


def test_streams_and_their_each_calls_can_be_chained():
    chained = threads.streamed(lambda: threads.each(str, threads.each(abs, squares(range(30), 3))), 2)
    assert list(chained) == [str(n * n) for n in range(30)]


def test_an_abandoned_stream_closes_its_input():
    closed = []

    def numbers():
        try:
            yield from count()
        finally:
            closed.append(True)

    stream = threads.streamed(lambda: threads.each(abs, numbers()), 2)
    next(stream)
    del stream
    assert closed


def test_a_fault_in_a_stream_comes_after_the_results_before_it(host):
    stream = threads.streamed(lambda: threads.each(lambda n: 1 / n, [1, 2, 0, 4]), 2)
    assert (next(stream), next(stream)) == (1, 0.5)
    with pytest.raises(ZeroDivisionError):
        next(stream)
    assert (blas_limits(), pool_threads()) == ({HOST_LIMIT}, [])


def test_a_stream_checks_its_jobs():
    with pytest.raises(UsageError, match="--jobs"):
        next(squares([1], 0))


@forks
def test_both_sides_of_a_fork_can_finish_a_stream():
    stream, rest = squares(range(30)), [n * n for n in range(1, 30)]
    next(stream)
    assert in_a_fork(lambda: list(stream)) == rest
    assert list(stream) == rest


@forks
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_fork_in_the_middle_of_a_call_starts_afresh(host):
    def child():
        before = blas_limits()
        with threads.use(2):
            return before, list(threads.each(abs, range(9)))

    with threads.use(2):
        list(threads.each(abs, range(9)))
        assert in_a_fork(child) == ({HOST_LIMIT}, list(range(9)))
        assert blas_limits() == {1}


@pytest.mark.parametrize("leaves_first", [0, 1])
def test_the_last_of_two_overlapping_calls_gives_blas_back(host, leaves_first):
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        calls = [(one, threads.use(1)), (other, threads.use(1))]
        for thread, block in calls:
            thread.submit(block.__enter__).result()
        seen = []
        for thread, block in (calls[leaves_first], calls[1 - leaves_first]):
            seen.append(thread.submit(blas_limits).result())
            thread.submit(block.__exit__, None, None, None).result()
        assert (seen, blas_limits()) == ([{1}, {1}], {HOST_LIMIT})


def test_a_blas_with_a_limit_for_each_thread_is_limited_in_each(monkeypatch):
    class Mkl(threading.local):
        user_api, internal_api, num_threads = "blas", "mkl", HOST_LIMIT
        filepath = prefix = "libmkl_rt"

        def set_num_threads(self, number):
            self.num_threads = number

    library = Mkl()
    monkeypatch.setattr(blas, "_controller", lambda _: ThreadpoolController._from_controllers([library]))
    with threads.use(2):
        assert {library.num_threads, *threads.each(lambda _: library.num_threads, range(9))} == {1}
    assert library.num_threads == HOST_LIMIT


@pytest.mark.parametrize("jobs", [1, 2])
def test_two_calls_alongside_each_other_give_both_results(jobs):
    def squares():
        return list(threads.each(lambda number: number**2, range(50)))

    with threads.use(jobs):
        assert threads.alongside(squares, lambda: sum(squares())) == ([n**2 for n in range(50)], 40425)


def test_a_fault_stops_the_call_alongside_before_it_is_raised():
    has_started, done = threading.Event(), []

    def endless():
        for number in threads.each(lambda number: number, itertools.count()):
            done.append(number)
            has_started.set()

    def failing():
        assert has_started.wait(60)
        raise KeyboardInterrupt

    with threads.use(2), pytest.raises(KeyboardInterrupt):
        threads.alongside(endless, failing)
    assert done == list(range(len(done)))


V1 = {"cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "9900000 100000"}, 16),
        ("0::/pod/app", {"pod/cpu.max": "200000 100000", "pod/app/cpu.max": "max 100000"}, 2),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/", V1 | {"cpu/cpu.cfs_quota_us": "400000"}, 4),
        ("1:cpu:/", V1 | {"cpu/cpu.cfs_quota_us": "-1"}, 16),
        (None, {}, 16),
    ],
)
def test_the_default_jobs_honour_a_cpu_quota(monkeypatch, tmp_path, own, files, expected):
    for name, content in (files | ({"own": own} if own else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(cores, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    with threads.use():
        assert threads._current.workers.jobs == expected
