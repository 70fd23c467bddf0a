"""The documents in order. Memory holds only each one's id, key and size; the rest is in the batches."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Hashes, Indexes
from wenju.arrays.sparse import offsets
from wenju.arrays.utf8 import Utf8
from wenju.collection.batch import Arrays, Batch, Counter
from wenju.collection.files import Saved
from wenju.collection.frames import FrameIndex, Row, Rows, joined
from wenju.collection.shelf import LocalShelf, Shelf
from wenju.runtime.errors import UsageError
from wenju.sources import Document, Skipped
from wenju.terms.counts import Counts, merge

# Documents for each batch. With more, the work on each batch outweighs the cost of opening it.
_SCATTERED = 100
_PARTS_GATHERED = 25  # into one batch, which leaves several to share among the threads


class Listing(NamedTuple):
    """What is kept in memory of one batch."""

    name: str  # random; it is also the name of the batch's file
    added: float  # when its reading began, in seconds since 1970
    id_bytes: NDArray[np.uint8]
    id_lengths: Indexes
    keys: Hashes  # of each document's content
    sizes: Indexes  # how many distinct words each document has
    addresses: Hashes  # of where each was read, so that `add` knows it again

    @classmethod
    def of(cls, added: float, ids: Utf8, keys: Hashes, sizes: NDArray, addresses: Hashes) -> "Listing":
        """The `ids` must stand end to end, as `Utf8.of` leaves them."""
        lengths = ids.lengths.astype(np.int32)
        return cls(new_name(), added, ids.data, lengths, keys, sizes.astype(np.int32), addresses)

    @property
    def ids(self) -> Utf8:
        return Utf8.end_to_end(self.id_bytes, self.id_lengths)

    def with_ids(self, ids: Utf8) -> "Listing":
        return self._replace(id_bytes=ids.data, id_lengths=ids.lengths.astype(np.int32))


def new_name() -> str:
    """A random name for a file or a revision."""
    return os.urandom(8).hex()


@dataclass(frozen=True)
class Corpus:
    """A document's place here is its row. One that was replaced is hidden, and has none."""

    shelf: Shelf
    listings: tuple[Listing, ...]
    counter: Counter
    shown: NDArray[np.bool_] | None = None  # for each stored document; None shows them all
    skipped: tuple[Skipped, ...] = ()
    frame_index: FrameIndex | None = None  # the pandas label of each stored document, if any came from pandas
    # Just after reading with --where: which of the documents read it let through.
    passed: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.stored_rows)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each batch starts among the stored documents, and where the last one ends."""
        return offsets(np.array([len(listing.keys) for listing in self.listings], np.int64))

    @cached_property
    def stored_rows(self) -> NDArray[np.intp]:
        """Each document's place among all that the batches hold."""
        return np.arange(self.starts[-1]) if self.shown is None else np.flatnonzero(self.shown)

    @cached_property
    def keys(self) -> Hashes:
        return self._listed("keys")

    @cached_property
    def sizes(self) -> Indexes:
        return self._listed("sizes")

    @cached_property
    def addresses(self) -> Hashes:
        return self._listed("addresses")

    @cached_property
    def id_bytes(self) -> Utf8:
        ids = Utf8.end_to_end(self._joined("id_bytes"), self._joined("id_lengths"))
        return ids if self.shown is None else ids.take(self.stored_rows)

    @cached_property
    def ids(self) -> list[str]:
        return self.id_bytes.texts()

    @cached_property
    def by_content(self) -> NDArray[np.intp]:
        """All rows, in an order that depends on content alone. Copies keep their order."""
        order = np.argsort(self.keys)  # Sorting only the copies again is far quicker than a stable sort.
        repeats = np.diff(self.keys[order]) == 0
        copies = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
        order[copies] = order[copies][np.lexsort((order[copies], self.keys[order[copies]]))]
        return order

    def added(self) -> NDArray[np.float64]:
        """When each document came, in seconds since 1970."""
        times = np.repeat([listing.added for listing in self.listings], np.diff(self.starts))
        return times[self.stored_rows]

    def only(self, rows: NDArray) -> "Corpus":
        """These documents, in the order that they have here."""
        shown = np.zeros(self.starts[-1], np.bool_)
        shown[self.stored_rows[rows]] = True
        return replace(self, shown=shown)

    def gathered(self, rows: NDArray) -> "Corpus":
        """Like `only`, for work that needs the documents' texts or vectors, but not their own columns.

        A few documents that lie scattered over saved batches are copied into a few batches in memory. Each
        saved batch is then decompressed once, and words are counted in large runs.
        """
        some, held = self.only(rows), self.shelf.held if isinstance(self.shelf, LocalShelf) else []
        is_packed = any(type(batch) is Saved for batch in held)  # A subclass keeps its arrays unpacked.
        if not is_packed or not 0 < len(some) <= _SCATTERED * len(held):
            return some
        parts, batches, listings, start = list(some.each(Batch.part)), [], [], 0
        for first in range(0, len(parts), _PARTS_GATHERED):
            run = parts[first : first + _PARTS_GATHERED]
            batches.append({name: np.concatenate([part[name] for part in run]) for name in run[0]})
            span = slice(start, start + len(batches[-1]["keys"]))
            ids, start = some.id_bytes.take(span).compact(), span.stop
            listings.append(Listing.of(0.0, ids, some.keys[span], some.sizes[span], some.addresses[span]))
        return Corpus(LocalShelf(batches), tuple(listings), self.counter)

    def followed_by(self, new: "Corpus") -> "Corpus":
        """These documents and then the new ones, under the new ones' counter."""
        shown = np.zeros(self.starts[-1] + new.starts[-1], np.bool_)
        shown[self.stored_rows] = shown[self.starts[-1] + new.stored_rows] = True
        shelf = LocalShelf(self.shelf.local().held + new.shelf.local().held)
        skipped = tuple(dict.fromkeys(self.skipped + new.skipped))
        index = joined([(part.frame_index, int(part.starts[-1])) for part in (self, new)])
        return Corpus(shelf, self.listings + new.listings, new.counter, shown, skipped, index)

    @property
    def index(self) -> FrameIndex | None:
        """Each document's label in the DataFrame that it came from."""
        return self.frame_index and self.frame_index.take(self.stored_rows)

    def labelled(self, rows: Iterable[Row], columns: Sequence[str]) -> Rows[Row]:
        """Rows that have a column `id`, as a list whose DataFrame has the index of the input's."""
        return Rows(rows, columns, self.index, self.ids) if self.frame_index else Rows(rows, columns)

    def each(self, work: Callable[..., Any], *per_document: Any) -> Iterator[Any]:
        """Yield work(batch, its slice of each array), for every batch in order."""
        return self.shelf.each(partial(_on_batch, work, self.counter), self._slices(None, per_document))

    def total(self, work: Callable[..., Any], *per_document: Any) -> Any:
        """The sum of what `each` would yield."""
        return self.shelf.total(partial(_on_batch, work, self.counter), self._slices(None, per_document))

    def pick(self, work: Callable[[Batch], list[Any]], rows: NDArray) -> list[Any]:
        """An item for each of these distinct rows, in their order. `work` lists one for each in a batch."""
        parts, order = self._visit(work, rows)
        listed = list(chain.from_iterable(parts))
        return [listed[place] for place in order.tolist()]

    def counts(self, rows: NDArray) -> Counts:
        """The word counts of the documents at these distinct rows, in their order."""
        return merge(*self._visit(Batch.counts, rows))

    def values(self, rows: NDArray) -> NDArray:
        parts, order = self._visit(Batch.values, rows)
        return np.concatenate(parts)[order]

    def embeddings(self, rows: NDArray) -> NDArray[np.float16]:
        parts, order = self._visit(Batch.embeddings, rows)
        return np.concatenate(parts)[order]

    def documents(self) -> Iterator[Document]:
        documents = chain.from_iterable(self.each(Batch.documents))
        return (document._replace(id=name) for name, document in zip(self.ids, documents, strict=True))

    def first(self) -> Document:
        return self.pick(Batch.documents, np.array([0]))[0]._replace(id=self.ids_of(np.array([0]))[0])

    def distinct(self, rows: NDArray | None = None) -> NDArray[np.intp]:
        """One document for each content, in an order that depends on content alone."""
        rows = self.by_content if rows is None else rows[np.argsort(self.keys[rows], kind="stable")]
        return rows[np.append(True, np.diff(self.keys[rows]) != 0)] if len(rows) else rows

    def rows_with(self, keys: Hashes) -> NDArray[np.intp]:
        """For each key, the row of the first document that has it, or -1."""
        places = np.searchsorted(self.keys, keys, sorter=self.by_content)
        rows = self.by_content[places.clip(max=len(self) - 1)]
        return np.where(self.keys[rows] == keys, rows, -1)

    def fingerprint(self, rows: NDArray) -> str:
        """A short text that identifies this set of documents, whatever their order."""
        return f"{int(self.keys[rows].sum()):x}"

    def ids_of(self, rows: NDArray) -> list[str]:
        return self.id_bytes.take(np.asarray(rows, np.intp)).texts()

    def find(self, ids: Sequence[str]) -> NDArray[np.intp]:
        """The row of each id, or -1."""
        return lookup(self.id_hashes, Utf8.of(ids).hashes())

    def rows_of(self, names: Iterable[str]) -> NDArray[np.intp]:
        """The documents that a user names. A name may leave out the extension, if only one id fits."""
        names = list(map(str, names))
        rows = self.find(names)
        for place in np.flatnonzero(rows < 0).tolist():
            name = names[place].replace("\\", "/")
            rows[place] = self._short_ids.get(name, -1)
            if rows[place] < 0:
                raise UsageError(f"no document has the id {names[place]!r}: ids look like {self.ids[0]!r}")
        return rows

    @cached_property
    def id_hashes(self) -> Hashes:
        return self.id_bytes.hashes()

    @cached_property
    def _short_ids(self) -> dict[str, int]:
        """The row of each id, and of each id without its extension. An ambiguous one has -1."""
        rows: dict[str, int] = {}
        for row, name in enumerate(self.ids):
            if stem := name.rpartition(".")[0]:
                rows[stem] = -1 if stem in rows else row
        return rows | {name: row for row, name in enumerate(self.ids)}

    def _joined(self, field: str) -> NDArray:
        return np.concatenate([getattr(listing, field) for listing in self.listings])

    def _listed(self, field: str) -> NDArray:
        return self._joined(field) if self.shown is None else self._joined(field)[self.shown]

    def _slices(self, rows: NDArray | None, arrays: tuple[Any, ...]) -> dict[int, tuple[Any, ...]]:
        """For each batch with any of these ascending rows: their places in it, and its part of each array."""
        stored = self.stored_rows if rows is None else self.stored_rows[rows]
        bounds = np.searchsorted(stored, self.starts).tolist()
        spans = {number: slice(*bounds[number : number + 2]) for number in range(len(self.listings))}
        return {
            number: (stored[span] - self.starts[number], *(array[span] for array in arrays))
            for number, span in spans.items()
            if span.start < span.stop
        }

    def _visit(self, work: Callable[[Batch], Any], rows: NDArray) -> tuple[list[Any], NDArray[np.intp]]:
        """What `work` gives for each batch that has any of the rows, and each row's place in all of that."""
        ascending = np.sort(rows)
        parts = self.shelf.each(partial(_on_batch, work, self.counter), self._slices(ascending, ()))
        return list(parts), np.searchsorted(ascending, rows)


def _on_batch(work: Callable[..., Any], counter: Counter, arrays: Arrays, rows: NDArray, *more: Any) -> Any:
    return work(Batch(arrays, counter, rows), *more)
