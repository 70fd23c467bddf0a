"""Where a corpus's batches are kept, and where work on them runs: this machine's memory, disk and threads."""

import shutil
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, Protocol

from wenju.arrays import bundle
from wenju.pipeline.batch import Batch, Counter, Summary, chunks
from wenju.runtime import threads
from wenju.runtime.errors import InputError
from wenju.sources import Share

MEMORY_BYTES = 32 << 20


class Shelf(Protocol):
    def fill(self, shares: Iterable[Share], counter: Counter) -> Iterator[Summary]:
        """Read and count the shares, and keep the batches."""

    def recount(self, counter: Counter) -> Iterator[Summary]:
        """Count every batch again, in its place."""

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        """work(batch, *arguments[number]) for each numbered batch, in order."""

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        """The sum of what `each` gives, added up where the batches are."""

    def fetch(self, number: int) -> Batch | Path:
        """A batch, or the file that holds it."""


class LocalShelf:
    def __init__(self, held: Iterable[Batch | Path] = ()) -> None:
        self.held = list(held)
        self._stamps = {path: _stamp(path) for path in self.held if isinstance(path, Path)}
        self._bytes = 0
        self._file_numbers = count()
        self._lock = threading.Lock()

    def fill(self, shares: Iterable[Share], counter: Counter) -> Iterator[Summary]:
        items = chain.from_iterable(share.read() for share in shares)
        return self._holding(threads.each(lambda chunk: self._kept(*counter(chunk)), chunks(items)))

    def recount(self, counter: Counter) -> Iterator[Summary]:
        self._bytes, numbers = 0, dict.fromkeys(range(len(self.held)), ())
        return self._holding(self.each(lambda batch: self._kept(*counter.again(batch)), numbers))

    def each(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Iterator[Any]:
        def run(number: int) -> Any:
            held = self.fetch(number)
            return work(held if isinstance(held, Batch) else Batch(bundle.mapped(held)), *arguments[number])

        return threads.each(run, arguments)

    def total(self, work: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> Any:
        return sum(self.each(work, arguments))

    def fetch(self, number: int) -> Batch | Path:
        held = self.held[number]
        if isinstance(held, Path) and held in self._stamps and _stamp(held) != self._stamps[held]:
            raise InputError(f"{held} was replaced or removed since the result was loaded: load it again")
        return held

    def _holding(self, counted: Iterable[tuple[Batch | Path, Summary]]) -> Iterator[Summary]:
        for number, (held, summary) in enumerate(counted):
            self.held[number : number + 1] = [held]
            yield summary

    def _kept(self, batch: Batch, summary: Summary) -> tuple[Batch | Path, Summary]:
        try:
            with self._lock:
                self._bytes += sys.getsizeof(batch)
                if self._bytes <= MEMORY_BYTES:
                    return batch, summary
                path = self._folder / str(next(self._file_numbers))
            with path.open("wb") as file:
                file.writelines(bundle.pieces(batch.arrays))
        except OSError as error:
            raise InputError(
                f"cannot write a temporary file: {error.strerror}; point TMPDIR at a roomier disk"
            ) from None
        return path, summary

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="wenju-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
