"""All the documents of a run: what is known of each, and the way to the batches that hold them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Hashes, Indexes
from wenju.arrays.sparse import offsets
from wenju.pipeline.batch import Batch, Counter, Summary
from wenju.pipeline.shelf import LocalShelf, Shelf
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import counted, notice, progress
from wenju.sources import Document, ReadOptions, Skipped, UniqueIds, plan
from wenju.sources.pages import boilerplate
from wenju.terms.counts import Counts, merge

_SKIPS_NAMED = 3


@dataclass
class Corpus:
    shelf: Shelf
    starts: NDArray[np.int64]  # each batch's first document, and the end
    ids: list[str]
    keys: Hashes  # of each document's content
    sizes: Indexes  # each document's distinct words
    skipped: list[Skipped] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    def each(self, work: Callable[..., Any], *per_document: NDArray) -> Iterator[Any]:
        """work(batch, its slice of each array), for every batch in order."""
        return self.shelf.each(work, self._slices(per_document))

    def total(self, work: Callable[..., Any], *per_document: NDArray) -> Any:
        return self.shelf.total(work, self._slices(per_document))

    def documents(self) -> Iterator[Document]:
        documents = chain.from_iterable(self.each(Batch.documents))
        return (document._replace(id=name) for name, document in zip(self.ids, documents, strict=True))

    def pick(self, work: Callable[..., list[Any]], rows: NDArray) -> list[Any]:
        """What work(batch, rows of the batch) lists for these distinct documents, in their order."""
        parts, order = self._visit(work, rows)
        listed = list(chain.from_iterable(parts))
        return [listed[place] for place in order.tolist()]

    def counts(self, rows: NDArray) -> Counts:
        return merge(*self._visit(Batch.counts, rows))

    def values(self, rows: NDArray) -> NDArray:
        parts, order = self._visit(Batch.values, rows)
        return np.concatenate(parts)[order]

    def distinct(self, rows: NDArray | None = None) -> NDArray[np.intp]:
        """One document for each content, in an order that depends on content alone."""
        rows = np.arange(len(self)) if rows is None else rows
        return rows[np.unique(self.keys[rows], return_index=True)[1]]

    def rows_of(self, ids: Iterable[str]) -> NDArray[np.intp]:
        wanted = set(ids)
        return np.array([row for row, name in enumerate(self.ids) if name in wanted], np.intp)

    def row_of(self, name: str) -> int:
        """The document with this id or, failing that, the only one whose id is this plus an extension."""
        name = str(name)
        for spelling in (name, name.replace("\\", "/")):
            if spelling in self.ids:
                return self.ids.index(spelling)
        rows = [row for row, known in enumerate(self.ids) if known.rpartition(".")[0] == name]
        if len(rows) != 1:
            raise UsageError(f"no document has the id {name!r}: ids look like {self.ids[0]!r}")
        return rows[0]

    def _slices(self, arrays: tuple[NDArray, ...]) -> dict[int, tuple[NDArray, ...]]:
        spans = enumerate(pairwise(self.starts.tolist()))
        return {number: tuple(array[start:end] for array in arrays) for number, (start, end) in spans}

    def _visit(self, work: Callable[..., Any], rows: NDArray) -> tuple[list[Any], NDArray[np.intp]]:
        ascending = np.sort(rows)
        pieces = np.split(ascending, np.searchsorted(ascending, self.starts[1:-1]))
        wanted = {n: (piece - self.starts[n],) for n, piece in enumerate(pieces) if len(piece)}
        return list(self.shelf.each(work, wanted)), np.searchsorted(ascending, rows)


class Intake:
    """Follows the batches as they are read: makes ids unique, and tells the user what was read."""

    def __init__(self) -> None:
        self.documents = 0
        self.skipped: list[Skipped] = []
        self._unique = UniqueIds()
        self._said: set[str] = set()

    def add(self, summary: Summary) -> list[str]:
        """The batch's final ids."""
        for (message,) in summary.notes:
            if message not in self._said:
                self._said.add(message)
                notice(message)
        self.documents += len(summary.ids)
        self.skipped += summary.skipped
        progress(f"Reading: {counted(self.documents, 'document')}")
        return self._unique(summary.ids)

    def close(self) -> None:
        named = "; ".join(f"{source} ({reason})" for source, reason in self.skipped[:_SKIPS_NAMED])
        if len(self.skipped) > _SKIPS_NAMED:
            named += f"; and {len(self.skipped) - _SKIPS_NAMED:,} more"
        if not self.documents:
            cause = f", having skipped {named}" if named else ""
            raise InputError(f"found no documents{cause}: check the input, and any --include or --exclude")
        skips = f" Skipped {len(self.skipped):,}: {named}." if named else ""
        notice(f"Read {counted(self.documents, 'document')}.{skips}")
        if self._unique.repeats:
            notice(f"{counted(self._unique.repeats, 'repeated id')} got a suffix, such as #2.")


def read(
    inputs: Any,
    options: ReadOptions,
    counter: Counter,
    scheduler: Any = None,
    *,
    learn_boilerplate: bool = True,
) -> tuple[Corpus, Counter]:
    """The corpus, and the counter that now knows its pages' boilerplate."""
    shares = plan(inputs, options)
    shelf, intake = _shelf(scheduler), Intake()
    summaries = [summary._replace(ids=intake.add(summary)) for summary in shelf.fill(shares, counter)]
    intake.close()
    ids = [name for summary in summaries for name in summary.ids]
    starts = offsets(np.array([len(summary.ids) for summary in summaries]))
    with_pages = {number: () for number, summary in enumerate(summaries) if summary.has_pages}
    if with_pages and learn_boilerplate:
        counter = counter._replace(boilerplate=boilerplate.learn(shelf.each(_tally, with_pages)))
        if counter.boilerplate:
            summaries = list(shelf.recount(counter))
    keys, sizes = _joined(s.keys for s in summaries), _joined(s.sizes for s in summaries)
    return Corpus(shelf, starts, ids, keys, sizes, intake.skipped), counter


def _shelf(scheduler: Any) -> Shelf:
    if scheduler is None:
        return LocalShelf()
    from wenju.pipeline.dask_shelf import DaskShelf

    return DaskShelf(scheduler)


def _joined(arrays: Iterable[NDArray]) -> NDArray:
    return np.concatenate(list(arrays))


def _tally(batch: Batch) -> boilerplate.Tally:
    return boilerplate.tally([document.text for document in batch.documents() if document.page])
