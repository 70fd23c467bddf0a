"""Batches kept by Dask workers. Each is a task's result, so Dask rebuilds what a worker loses."""

import logging
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import version
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from wenju.collection.batch import Arrays, Chunk, chunks
from wenju.collection.shelf import Built, LocalShelf
from wenju.runtime.errors import InputError, import_extra
from wenju.runtime.notices import notice
from wenju.sources import Share

_PATIENCE_SECONDS = 5
_RETURN_SECONDS = 60  # long enough for a supervisor to start the workers again
_GLANCE_SECONDS = 1


class _Part:
    """The batches of one share."""

    def __init__(self, built: Iterable[Built]) -> None:
        self.built = list(built)

    def __sizeof__(self) -> int:
        """Dask goes by this to take work to a batch, not the batch to the work."""
        return sum(array.nbytes for arrays, _ in self.built for array in arrays.values())

    def __setstate__(self, state: dict[str, list[Built]]) -> None:
        self.built = [(_writable(arrays), summary) for arrays, summary in state["built"]]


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
        self._require_same_version()
        self._parts: list[Any] = []  # futures of _Part
        self._places: list[tuple[int, int]] = []  # for each batch, its part and its place there

    def fill(self, shares: Iterable[Share], build: Callable[[Chunk], Built]) -> Iterator[Any]:
        sent = self._sent(build)
        for share in shares:
            if share.local:
                self._parts += [
                    self._submit(_build, sent, self._sent([chunk])) for chunk in chunks(share.read())
                ]
            else:
                self._parts.append(self._submit(_read, sent, share))
        return self._summaries()

    def rebuild(self, build: Callable[[Arrays], Built]) -> Iterator[Any]:
        sent = self._sent(build)
        self._parts = [self._submit(_rebuild, sent, part) for part in self._parts]
        return self._summaries()

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        return chain.from_iterable(self._by_part(work, arguments, list))

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        return sum(self._by_part(work, arguments, sum))

    def local(self) -> LocalShelf:
        shelf = LocalShelf()
        fetched = lambda number: (_writable(next(self.each(dict, {number: ()}))), None)  # noqa: E731
        list(shelf.keep(fetched, range(len(self._places))))
        return shelf

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalShelf, (self.local().held,)  # A client cannot be sent to another process.

    def _by_part(
        self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]], join: Any
    ) -> Iterator[Any]:
        sent, tasks = self._sent(work), []
        for part, numbers in groupby(arguments, lambda number: self._places[number][0]):
            calls = _Opaque([(self._places[number][1], arguments[number]) for number in numbers])
            tasks.append(self._submit(_apply, sent, self._parts[part], calls, join))
        return self._results(tasks)

    def _summaries(self) -> Iterator[Any]:
        self._places = []
        for part, summaries in enumerate(
            self._results([self._submit(_summarise, part) for part in self._parts])
        ):
            self._places += [(part, place) for place in range(len(summaries))]
            yield from summaries

    def _require_open(self) -> None:
        if getattr(self.client, "status", "") in ("closing", "closed"):
            raise InputError("the Dask client is closed: keep it open until the result is saved")

    def _require_same_version(self) -> None:
        """Another version might cut words differently, and give a wrong result without any error."""
        for worker, found in self.client.run(version, "wenju", on_error="return").items():
            if found != version("wenju"):
                has = f"wenju {found}" if isinstance(found, str) else "no wenju"
                raise InputError(
                    f"the Dask worker {worker} has {has}: install wenju {version('wenju')} there"
                )

    def _wait_for(self, future: Any) -> None:
        """Dask itself would wait for ever if every worker left."""
        while True:
            try:
                future.exception(timeout=_GLANCE_SECONDS)
                return
            except TimeoutError:
                pass
            if self.client.nthreads():
                continue
            notice(f"Every Dask worker has left; waiting {_RETURN_SECONDS} seconds for one to return.")
            try:
                self.client.wait_for_workers(1, timeout=_RETURN_SECONDS)
            except TimeoutError:
                raise InputError(
                    "every Dask worker has left: start some again, then run this again"
                ) from None
            self._require_same_version()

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
                self._wait_for(futures[-1])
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


def _writable(arrays: dict[str, Any]) -> dict[str, Any]:
    """Arrays from the network can be read-only, for which every kernel would be compiled again."""
    return {name: np.require(array, requirements="W") for name, array in arrays.items()}


def _read(build: Callable[[Chunk], Built], share: Share) -> _Part:
    if share.paths and not any(Path(path).exists() for path in share.paths):
        raise InputError(
            f"a Dask worker cannot see {share.paths[0]}: put the input where every worker has it at this path"
        )
    return _build(build, chunks(share.read()))


def _build(build: Callable[[Chunk], Built], read: Iterable[Chunk]) -> _Part:
    return _Part(map(build, read))


def _rebuild(build: Callable[[Arrays], Built], part: _Part) -> _Part:
    return _Part(build(arrays) for arrays, _ in part.built)


def _summarise(part: _Part) -> list[Any]:
    return [summary for _, summary in part.built]


def _apply(work: Callable[..., Any], part: _Part, calls: _Opaque, join: Any) -> Any:
    return join(work(part.built[place][0], *arguments) for place, arguments in calls.value)
