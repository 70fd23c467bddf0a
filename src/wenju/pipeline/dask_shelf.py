"""Batches kept by Dask workers. Each is a task's result, so Dask rebuilds what a worker loses."""

import logging
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from wenju.pipeline.batch import Batch, Chunk, Counter, Summary, chunks
from wenju.runtime.errors import InputError, import_extra
from wenju.sources import Share

_PATIENCE_SECONDS = 5

Counted = list[tuple[Batch, Summary]]


class DaskShelf:
    def __init__(self, scheduler: Any) -> None:
        """`scheduler` is an address or a distributed.Client."""
        self.distributed = import_extra("distributed", "dask", "--scheduler")
        self.client = scheduler
        self._require_open()
        try:
            if isinstance(scheduler, str):
                logging.getLogger("distributed").setLevel(logging.CRITICAL)
                self.client = self.distributed.Client(
                    scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False
                )
                weakref.finalize(self, self.client.close)
            self.client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            cause = "has no workers: start some with `dask worker ADDRESS`"
            if self.client is scheduler and isinstance(scheduler, str):
                cause = "cannot be reached: check the address, and that `dask scheduler` is running"
            raise InputError(f"the Dask scheduler {scheduler} {cause}") from error
        self._parts: list[Any] = []  # futures of Counted
        self._places: list[tuple[int, int]] = []  # for each batch, its part and its place there

    def fill(self, shares: Iterable[Share], counter: Counter) -> Iterator[Summary]:
        sent = self._sent(counter)
        for share in shares:
            if share.local:
                self._parts += [
                    self._submit(_count, sent, self._sent([chunk])) for chunk in chunks(share.read())
                ]
            else:
                self._parts.append(self._submit(_read, sent, share))
        return self._summaries()

    def recount(self, counter: Counter) -> Iterator[Summary]:
        sent = self._sent(counter)
        self._parts = [self._submit(_recount, sent, part) for part in self._parts]
        return self._summaries()

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        return chain.from_iterable(self._by_part(work, arguments, list))

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        return sum(self._by_part(work, arguments, sum))

    def fetch(self, number: int) -> Batch | Path:
        return next(self.each(_itself, {number: ()}))

    def _by_part(
        self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]], join: Any
    ) -> Iterator[Any]:
        sent, tasks = self._sent(work), []
        for part, numbers in groupby(arguments, lambda number: self._places[number][0]):
            calls = _Opaque([(self._places[number][1], arguments[number]) for number in numbers])
            tasks.append(self._submit(_apply, sent, self._parts[part], calls, join))
        return self._results(tasks)

    def _summaries(self) -> Iterator[Summary]:
        self._places = []
        for part, summaries in enumerate(
            self._results([self._submit(_summarise, part) for part in self._parts])
        ):
            self._places += [(part, place) for place in range(len(summaries))]
            yield from summaries

    def _require_open(self) -> None:
        if getattr(self.client, "status", "") in ("closing", "closed"):
            raise InputError("the Dask client is closed: keep it open until the result is saved")

    def _sent(self, value: Any) -> Any:
        """A future of the value, which reaches each worker once. Unlike scattered data, it outlives them."""
        return self._submit(_unwrapped, _Opaque(value))

    def _submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        self._require_open()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *arguments, pure=False)

    def _results(self, futures: list[Any]) -> Iterator[Any]:
        futures.reverse()
        while futures:
            try:
                yield futures.pop().result()
            except (self.distributed.KilledWorker, self.distributed.CancelledError, OSError) as error:
                cause = type(error).__name__
                raise InputError(
                    f"the Dask cluster could not finish ({cause}): see its workers' logs"
                ) from error


class _Opaque:
    """Keeps Dask from searching a value for futures, and from rebuilding the tuples in it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrapped(opaque: _Opaque) -> Any:
    return opaque.value


def _itself(batch: Batch) -> Batch:
    return batch


def _read(counter: Counter, share: Share) -> Counted:
    if share.paths and not any(Path(path).exists() for path in share.paths):
        raise InputError(
            f"a Dask worker cannot see {share.paths[0]}: put the input where every worker has it at this path"
        )
    return _count(counter, chunks(share.read()))


def _count(counter: Counter, read: Iterable[Chunk]) -> Counted:
    return [counter(chunk) for chunk in read]


def _recount(counter: Counter, part: Counted) -> Counted:
    return [counter.again(batch) for batch, _ in part]


def _summarise(part: Counted) -> list[Summary]:
    return [summary for _, summary in part]


def _apply(work: Callable[..., Any], part: Counted, calls: _Opaque, join: Any) -> Any:
    return join(work(part[place][0], *arguments) for place, arguments in calls.value)
