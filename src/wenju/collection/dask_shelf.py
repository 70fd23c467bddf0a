"""A shelf whose batches are kept by Dask workers.

Each part is the result of a task, so Dask rebuilds whatever a worker loses.

A large file is divided into stripes: each of n workers parses all of it, but counts and keeps only every
nth batch. That spreads the counting, the memory and all later passes, though not the parsing. Since no
reader starts in the middle of a file, the ids, notices and errors are those of a local read, whatever the
quoting, encoding or compression.
"""

import logging
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from importlib.metadata import version
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from wenju.collection.batch import Arrays, Chunk, chunks
from wenju.collection.shelf import Built, LocalShelf
from wenju.runtime import threads
from wenju.runtime.errors import InputError, import_extra
from wenju.runtime.notices import notice
from wenju.sources import Share

# A scheduler that is unreachable or has no workers for this long is an error.
_CONNECT_SECONDS = 5
# This is long enough for a supervisor to start the workers again.
_RETURN_SECONDS = 60
# While a task runs, the client checks this often that some worker is left.
_POLL_SECONDS = 1
# A stripe must be worth at least this much of a file, which is about one batch.
_LEAST_STRIPE_BYTES = 1 << 20
# A save submits from several threads, and the filters for warnings belong to the whole process.
_SUBMITTING = threading.Lock()


class _Part:
    """The batches that one task built: those of a share, of a stripe of a share, or of one chunk."""

    def __init__(self, built: Iterable[Built]) -> None:
        self.built = list(built)
        # How many documents the task parsed, including those of other stripes.
        self.documents_parsed = 0

    def __sizeof__(self) -> int:
        """The true size makes Dask move work to the batches, and not the batches to the work."""
        return sum(array.nbytes for arrays, _ in self.built for array in arrays.values())


class DaskShelf:
    """Implements `Shelf`, where each method is described."""

    def __init__(self, scheduler: Any) -> None:
        """`scheduler` is an address or a distributed.Client."""
        self.distributed = import_extra("distributed", "dask", "--scheduler")
        self.client = scheduler
        self._require_open()
        try:
            if isinstance(scheduler, str):
                logging.getLogger("distributed").setLevel(logging.CRITICAL)
                self.client = self.distributed.Client(
                    scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
                )
                weakref.finalize(self, self.client.close)
            self.client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            cause = "has no workers: start some with `dask worker ADDRESS`"
            if self.client is scheduler and isinstance(scheduler, str):
                cause = "cannot be reached: check the address, and that `dask scheduler` is running"
            raise InputError(f"the Dask scheduler {scheduler} {cause}") from error
        self._require_same_version()
        self._parts: list[Any] = []  # Each is the future of a _Part.
        # For each share in order, the numbers of the parts that are its stripes. Most shares have one.
        self._stripes: list[range] = []
        # For each batch in order, this holds the number of its part and its place in that part.
        self._places: list[tuple[int, int]] = []

    def fill(self, shares: Iterable[Share], build: Callable[[Chunk], Built]) -> Iterator[Any]:
        sent, shares = self._sent(build), list(shares)
        workers = list(self.client.nthreads())
        for share, stripes in zip(shares, _stripe_counts(shares, len(workers)), strict=True):
            if share.local:
                for chunk in chunks(share.read()):
                    self._add_stripes([self._submit(_build, sent, self._sent([chunk]))])
            elif stripes == 1:
                self._add_stripes([self._submit(_read, sent, share)])
            else:
                # Left to itself, Dask may put several stripes on one worker, where they parse in turn.
                chosen, workers = workers[:stripes], workers[stripes:] + workers[:stripes]
                self._add_stripes(
                    [
                        self._submit(
                            _read, sent, share, stripe, stripes, workers=[worker], allow_other_workers=True
                        )
                        for stripe, worker in enumerate(chosen)
                    ]
                )
        return self._summaries()

    def rebuild(self, build: Callable[[Arrays], Built]) -> Iterator[Any]:
        sent = self._sent(build)
        self._parts = [self._submit(_rebuild, sent, part) for part in self._parts]
        return self._summaries()

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        return chain.from_iterable(self._by_part(work, arguments, list))

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        # With the batches of each part side by side, a part sends back one sum and not one for each batch.
        numbers = sorted(arguments, key=self._places.__getitem__)
        return sum(self._by_part(work, {number: arguments[number] for number in numbers}, sum))

    def local(self) -> LocalShelf:
        def fetched(number: int) -> Built:
            [arrays] = self.each(dict, {number: ()})
            return arrays, None

        shelf = LocalShelf()
        list(shelf.keep(fetched, range(len(self._places))))
        return shelf

    def __reduce__(self) -> tuple[Any, ...]:
        # A client cannot be pickled, so the shelf is pickled as a local one.
        return LocalShelf, (self.local().held,)

    def _by_part(
        self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]], join: Any
    ) -> Iterator[Any]:
        """Run one task for each run of batches in the same part. It returns `join` of their results."""
        sent, tasks = self._sent(work), []
        for part, numbers in groupby(arguments, lambda number: self._places[number][0]):
            calls = _Opaque([(self._places[number][1], arguments[number]) for number in numbers])
            tasks.append(self._submit(_apply, sent, self._parts[part], calls, join))
        return self._results(tasks)

    def _add_stripes(self, parts: list[Any]) -> None:
        self._stripes.append(range(len(self._parts), len(self._parts) + len(parts)))
        self._parts += parts

    def _summaries(self) -> Iterator[Any]:
        """Yield each batch's summary in the input's order, and record where the batch is."""
        self._places = []
        results = self._results([self._submit(_summarise, part) for part in self._parts])
        for parts in self._stripes:
            summaries, documents_parsed = zip(*islice(results, len(parts)), strict=True)
            if len(set(documents_parsed)) > 1:
                raise InputError(
                    "the Dask workers found different contents in one file: "
                    "give them all the same copy, and don't change it during the run"
                )
            for number in range(sum(map(len, summaries))):
                place, stripe = divmod(number, len(parts))
                self._places.append((parts[stripe], place))
                yield summaries[stripe][place]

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
        """Wait until the task ends. Dask by itself would wait for ever if every worker left."""
        while True:
            try:
                future.exception(timeout=_POLL_SECONDS)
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
        """A future of the value, which each worker fetches once.

        Unlike data sent with `scatter`, it survives the loss of the workers that hold it.
        """
        return self._submit(_unwrapped, _Opaque(value))

    def _submit(self, work: Callable[..., Any], *arguments: Any, **placement: Any) -> Any:
        self._require_open()
        with _SUBMITTING, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *arguments, pure=False, **placement)

    def _results(self, futures: list[Any]) -> Iterator[Any]:
        """Yield the results in order. The list is emptied, so that Dask can free each one once it is used."""
        futures.reverse()
        while futures:
            if threads.is_unwanted():
                raise CancelledError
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


def _stripe_counts(shares: list[Share], workers: int) -> list[int]:
    """How many workers read each share: as many as its fraction of the divisible bytes is worth.

    So a lone file goes to every worker, while many files of like size are each parsed only once.
    """
    sizes = [share.divisible_bytes for share in shares]
    total = max(1, sum(sizes))
    return [max(1, min(round(workers * size / total), size // _LEAST_STRIPE_BYTES)) for size in sizes]


def _read(build: Callable[[Chunk], Built], share: Share, stripe: int = 0, stripes: int = 1) -> _Part:
    """Parse the whole share, and build the batches whose numbers leave `stripe` when divided by `stripes`."""
    if share.paths and not any(Path(path).exists() for path in share.paths):
        raise InputError(
            f"a Dask worker cannot see {share.paths[0]}: put the input where every worker has it at this path"
        )
    part = _Part([])
    for number, chunk in enumerate(chunks(share.read())):
        part.documents_parsed += len(chunk.documents)
        if number % stripes == stripe:
            part.built.append(build(chunk))
    return part


def _build(build: Callable[[Chunk], Built], read: Iterable[Chunk]) -> _Part:
    return _Part(map(build, read))


def _rebuild(build: Callable[[Arrays], Built], part: _Part) -> _Part:
    return _Part(build(arrays) for arrays, _ in part.built)


def _summarise(part: _Part) -> tuple[list[Any], int]:
    return [summary for _, summary in part.built], part.documents_parsed


def _apply(work: Callable[..., Any], part: _Part, calls: _Opaque, join: Any) -> Any:
    return join(work(part.built[place][0], *arguments) for place, arguments in calls.value)
