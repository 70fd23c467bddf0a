"""Where a corpus's batches are kept, and where work on them runs: this machine's memory, disk and threads."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from wenju.arrays import bundle
from wenju.collection.batch import Arrays, Chunk, chunks
from wenju.collection.files import Spilled
from wenju.runtime import threads
from wenju.runtime.errors import InputError
from wenju.sources import Share

MEMORY_BYTES = 64 << 20  # of batches; the rest wait on disk, so that a large corpus needs little more memory


class OnDisk(Protocol):
    def open(self) -> Arrays: ...


Held = dict[str, NDArray] | OnDisk
Built = tuple[dict[str, NDArray], Any]  # a batch's arrays, and what the caller wants to know of it


class Shelf(Protocol):
    """Keeps a corpus's batches, numbered from 0, and runs work on them where they are."""

    def fill(self, shares: Iterable[Share], build: Callable[[Chunk], Built]) -> Iterator[Any]:
        """Read the shares, keep the arrays that `build` makes of each chunk, and yield the rest."""

    def rebuild(self, build: Callable[[Arrays], Built]) -> Iterator[Any]:
        """Replace each batch by the arrays that `build` makes of it, and yield the rest."""

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        """Yield work(arrays, *arguments[number]) for each numbered batch, in order."""

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        """The sum of what `each` gives, added up where the batches are."""

    def local(self) -> "LocalShelf":
        """The same batches, on this machine."""


class LocalShelf:
    def __init__(self, held: Iterable[Held] = ()) -> None:
        self.held = list(held)

    def fill(self, shares: Iterable[Share], build: Callable[[Chunk], Built]) -> Iterator[Any]:
        return self.keep(build, chunks(chain.from_iterable(share.read() for share in shares)))

    def rebuild(self, build: Callable[[Arrays], Built]) -> Iterator[Any]:
        old, self.held = self.held, []
        return self.keep(lambda held: build(_opened(held)), old)

    def keep(self, build: Callable[[Any], Built], items: Iterable[Any]) -> Iterator[Any]:
        """As `fill`, but from any items."""
        room = _Room()

        def built(item: Any) -> tuple[Held, Any]:
            arrays, summary = build(item)
            return room.hold(arrays), summary

        for held, summary in threads.each(built, items):
            self.held.append(held)
            yield summary

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        return threads.each(lambda number: work(_opened(self.held[number]), *arguments[number]), arguments)

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        return _sum_in_pairs(self.each(work, arguments))

    def local(self) -> "LocalShelf":
        return self


class _Room:
    """Holds batches in memory up to a limit, and the rest in a temporary folder."""

    def __init__(self) -> None:
        self._bytes = 0
        self._numbers = count()
        self._lock = threading.Lock()
        self._folder: Path | None = None

    def hold(self, arrays: dict[str, NDArray]) -> Held:
        try:
            with self._lock:
                self._bytes += sum(array.nbytes for array in arrays.values())
                if self._bytes <= MEMORY_BYTES:
                    return arrays
                if self._folder is None:
                    self._folder = Path(tempfile.mkdtemp(prefix="wenju-"))
                    weakref.finalize(self, _remove, self._folder, os.getpid())
                path = self._folder / str(next(self._numbers))
            return Spilled(path, bundle.write(path, arrays), self)
        except OSError as error:
            raise InputError(
                f"cannot write a temporary file: {error.strerror}; point TMPDIR at a roomier disk"
            ) from None


def _sum_in_pairs(values: Iterable[Any]) -> Any:
    """Add pairs, then pairs of pairs, and so on. Adding each sparse matrix to the whole sum is far slower."""
    partial_sums: list[Any] = []
    for added, value in enumerate(values, 1):
        partial_sums.append(value)
        while added % 2 == 0:
            partial_sums.append(partial_sums.pop() + partial_sums.pop())
            added //= 2
    return sum(partial_sums)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's files alone.
        shutil.rmtree(folder, ignore_errors=True)


def _opened(held: Held) -> Arrays:
    return held if isinstance(held, dict) else held.open()
