"""From inputs to a corpus: read and count in batches, make the ids unique, and say what was read."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Hashes
from wenju.arrays.utf8 import Utf8
from wenju.collection.batch import Arrays, Batch, Chunk, Counter, chunks, number_arrays
from wenju.collection.boilerplate import without_boilerplate
from wenju.collection.corpus import Corpus, Listing
from wenju.collection.fields import cells_to_filter, field_names
from wenju.collection.frames import FrameIndex
from wenju.collection.shelf import Built, LocalShelf, Shelf
from wenju.runtime.errors import InputError
from wenju.runtime.notices import counted, notice, progress
from wenju.settings import Settings
from wenju.sources import Document, Item, Note, ReadOptions, Share, Skipped, UniqueIds, conditions, plan
from wenju.sources.files.names import is_excluded, is_included, readable
from wenju.sources.pages import boilerplate

if TYPE_CHECKING:
    from wenju.sources.tables.numbers import NumberTable

_SKIPS_NAMED = 3
_NAMES_IN_TITLE = 3
_ROWS_PER_BATCH = 20_000
_LARGEST_VALUE = 1e17  # in a table; its square must fit in a float32


class Summary(NamedTuple):
    """What the reader of a batch reports of it. The arrays are as in `Listing` and `Read`."""

    ids: Utf8
    keys: Hashes
    sizes: NDArray
    addresses: Hashes
    numbered: NDArray[np.bool_]
    pages: NDArray[np.bool_]
    skipped: list[Skipped]
    notes: list[Note]

    def listing(self, added: float) -> Listing:
        return Listing.of(added, self.ids, self.keys, self.sizes, self.addresses)


class Roots(NamedTuple):
    """The real path of each input that is a file or a folder, by its name."""

    paths: dict[str, str]
    in_ids: bool  # with several inputs, each id starts with its input's name

    @classmethod
    def of(cls, inputs: Any) -> "Roots":
        given = paths_in(inputs)
        files = [path for path in given if str(path) != "-"]
        # Unlike Path.resolve, abspath keeps the name of a link, which is what ids start with.
        named = {readable(Path(os.path.abspath(path)).name): os.path.realpath(path) for path in files}  # noqa: PTH100
        return cls(named, len(given) > 1)

    def addresses(self, ids: Sequence[str], encoded: Utf8) -> Hashes:
        """A hash of each id under its input's real path, which is the same however the input was reached."""
        if self.in_ids:
            parts = (name.partition("/") for name in ids)
            return Utf8.of([self.paths.get(top, top) + slash + rest for top, slash, rest in parts]).hashes()
        name, root = next(iter(self.paths.items()), ("", ""))
        hashes = encoded.hashes(prefix=f"{root}/")
        if root and name in ids:  # The input is a file that is one document.
            hashes[encoded.hashes() == Utf8.of([name]).hashes()] = Utf8.of([root]).hashes()
        return hashes


class Read(NamedTuple):
    """A corpus that was just read, with what `add` needs to know its documents again."""

    corpus: Corpus
    numbered: NDArray[np.bool_]  # for each document, whether its id is only its place in its source
    pages: NDArray[np.bool_]  # for each document, whether it is a web page
    roots: Roots
    left_out: Sequence[str] = ()  # the ids that --where left out


def paths_in(inputs: Any) -> list[Any]:
    """The inputs, if they are paths and not texts or records."""
    if isinstance(inputs, str | os.PathLike):
        return [inputs]
    is_list = isinstance(inputs, list | tuple)
    return list(inputs) if is_list and any(isinstance(item, os.PathLike) for item in inputs) else []


def title_of(inputs: Any) -> str:
    """A title for the report, from the inputs' names."""
    names = [Path(path).resolve().name for path in paths_in(inputs)[:_NAMES_IN_TITLE] if str(path) != "-"]
    return readable(", ".join(names)) or "wenju"


def with_text_column(settings: Settings, corpus: Corpus) -> Settings:
    """Note which column was chosen as the text, so that later records are read by the same one."""
    return replace(settings, text_column=settings.text_column or corpus.first().text_columns)


def included(corpus: Corpus, options: ReadOptions) -> NDArray[np.bool_]:
    """For each saved document, whether --include and --exclude let its id through."""
    if not options.include and not options.exclude:
        return np.ones(len(corpus), np.bool_)
    passes = np.array([is_included(name, options) and not is_excluded(name, options) for name in corpus.ids])
    if not passes.any():
        raise InputError(
            "found no documents: check --include and --exclude, which match a saved result's ids"
        )
    return passes


class Intake:
    """Follows the batches as they are read: makes ids unique, and tells the user what was read."""

    def __init__(self) -> None:
        self.documents = 0
        self.skipped: list[Skipped] = []
        self._unique = UniqueIds()
        self._said: set[str] = set()

    def add(self, ids: list[str], skipped: list[Skipped], notes: list[Note]) -> list[str]:
        """Take note of a batch, and return its final ids."""
        self.count(len(ids), skipped, notes)
        return self._unique(ids)

    def with_unique_ids(self, listings: list[Listing]) -> tuple[Listing, ...]:
        """The listings of batches that were only counted, with their final ids."""
        hashes = np.concatenate([np.zeros(0, np.int64), *(listing.ids.hashes() for listing in listings)])
        # Ids seldom repeat, and sorting their hashes shows that far more quickly than `UniqueIds` would.
        if np.diff(np.sort(hashes)).all():
            return tuple(listings)
        return tuple(listing.with_ids(Utf8.of(self._unique(listing.ids.texts()))) for listing in listings)

    def count(self, documents: int, skipped: list[Skipped], notes: list[Note]) -> None:
        for (message,) in notes:
            if message not in self._said:
                self._said.add(message)
                notice(message)
        self.documents += documents
        self.skipped += skipped
        progress(f"Reading: {counted(self.documents, 'document')}")

    def close(self, noun: str = "document", may_be_empty: bool = False) -> None:
        """Say what was read and skipped, or refuse an input without documents."""
        named = "; ".join(f"{source} ({reason})" for source, reason in self.skipped[:_SKIPS_NAMED])
        if len(self.skipped) > _SKIPS_NAMED:
            named += f"; and {len(self.skipped) - _SKIPS_NAMED:,} more"
        if not self.documents and not may_be_empty:
            cause = f", having skipped {named}" if named else ""
            raise InputError(f"found no documents{cause}: check the input, and any --include or --exclude")
        skips = f" Skipped {len(self.skipped):,}: {named}." if named else ""
        notice(f"Read {counted(self.documents, noun)}.{skips}")
        if self._unique.repeats:
            notice(f"{counted(self._unique.repeats, 'repeated id')} got a suffix, such as #2.")


def read(
    inputs: Any, options: ReadOptions, counter: Counter, scheduler: Any = None, *, may_be_empty: bool = False
) -> Read:
    """Read the inputs into batches, on this machine or on the Dask `scheduler`."""
    if conditions.parse(options.where):
        # Whether a column holds numbers, dates or text depends on all its cells, so all rows
        # are read first. Only those that are kept are cut into words.
        uncut = counter._replace(counts_words=False)
        whole = read(inputs, replace(options, where=()), uncut, scheduler, may_be_empty=may_be_empty)
        if not len(whole.corpus):
            return whole
        return _filtered(whole, options.where, counter, scheduler, may_be_empty)
    shares, roots, began = plan(inputs, options), Roots.of(inputs), time.time()
    shelf, intake = _shelf(scheduler), Intake()
    listings, numbered, pages = [], [np.zeros(0, np.bool_)], [np.zeros(0, np.bool_)]
    for summary in shelf.fill(shares, partial(_built, counter, roots)):
        intake.count(len(summary.keys), summary.skipped, summary.notes)
        listings.append(summary.listing(began))
        numbered.append(summary.numbered)
        pages.append(summary.pages)
    unique = intake.with_unique_ids(listings)
    intake.close(may_be_empty=may_be_empty)
    corpus = Corpus(shelf, unique, counter, None, tuple(intake.skipped), FrameIndex.of(inputs))
    return Read(corpus, np.concatenate(numbered), np.concatenate(pages), roots)


def read_collection(inputs: Any, options: ReadOptions, counter: Counter, scheduler: Any = None) -> Corpus:
    """Read a corpus to cluster. A lone text file is read line by line, and boilerplate is left out."""
    corpus, _, pages, *_ = read(inputs, replace(options, needs_many=True), counter, scheduler)
    if pages.any():
        counter = counter._replace(page_lines=boilerplate.learn(corpus.only(pages).each(_tally)))
    if not counter.page_lines:
        return without_boilerplate(corpus)
    recounted = zip(corpus.listings, corpus.shelf.rebuild(partial(_recounted, counter)), strict=True)
    listings = tuple(old._replace(keys=new.keys, sizes=new.sizes) for old, new in recounted)
    return without_boilerplate(replace(corpus, listings=listings, counter=counter))


def read_rows(table: "NumberTable", source: Any, counter: Counter) -> Read:
    """A table of numbers as a corpus."""
    intake, roots, began = Intake(), Roots.of(source), time.time()
    intake.add(table.names, table.skipped, [*map(Note, table.notes)])
    intake.close("row", may_be_empty=True)
    if (largest := max(table.values.max(initial=0), -table.values.min(initial=0))) > _LARGEST_VALUE:
        raise InputError(f"a value as large as {largest:.3g} cannot be clustered: change its unit")
    held, listings = [], []
    for start in range(0, len(table.names), _ROWS_PER_BATCH):
        span = slice(start, start + _ROWS_PER_BATCH)
        held.append(number_arrays(table.values[span], {c: cells[span] for c, cells in table.fields.items()}))
        ids, keys = Utf8.of(table.names[span]), held[-1]["keys"]
        listings.append(
            Listing.of(began, ids, keys, np.zeros(len(keys)), roots.addresses(table.names[span], ids))
        )
    if (index := FrameIndex.of(source)) and table.kept is not None:
        index = index.take(table.kept)
    corpus = Corpus(LocalShelf(held), tuple(listings), counter, None, tuple(intake.skipped), index)
    rows = len(table.names)
    total = rows + len(table.left_out)
    # Rows without an id column are named by their numbers, from 1 to the total.
    is_numbered = {"1", str(total)} <= {*table.names[:1], *table.names[-1:], *table.left_out}
    return Read(corpus, np.full(rows, is_numbered), np.zeros(rows, np.bool_), roots, table.left_out)


def compacted(corpus: Corpus, ids: list[str]) -> Corpus:
    """The same documents under these ids, in batches on this machine that hold no others."""
    shelf, listings, start = LocalShelf(), [], 0
    for size in shelf.keep(lambda arrays: (arrays, len(arrays["keys"])), corpus.each(own_arrays)):
        span, start = slice(start, start + size), start + size
        columns = corpus.keys[span], corpus.sizes[span], corpus.addresses[span]
        listings.append(Listing.of(corpus.listings[0].added, Utf8.of(ids[span]), *columns))
    return Corpus(shelf, tuple(listings), corpus.counter, None, corpus.skipped, corpus.index)


def stream(inputs: Any, options: ReadOptions) -> Iterator[Chunk]:
    """The inputs a batch at a time, without keeping any."""
    return chunks(chain.from_iterable(share.read() for share in plan(inputs, options)))


def documents_in(path: Path, options: ReadOptions) -> list[Document]:
    """The documents of one file, as they are read."""
    return [document for chunk in stream(path, options) for document in chunk.documents]


@dataclass(frozen=True)
class _Kept(Share):
    """The documents that --where let through, as an input to read again."""

    documents: Iterable[Document]
    local = True

    def read(self) -> Iterator[Item]:
        return iter(self.documents)


def _filtered(
    whole: Read, where: Sequence[str], counter: Counter, scheduler: Any, may_be_empty: bool
) -> Read:
    """The documents that meet the conditions, in new batches: nothing of the others is saved."""
    old, shelf = whole.corpus, _shelf(scheduler)
    cells_of = partial(cells_to_filter, old, field_names(old))
    kept = conditions.rows_meeting(conditions.parse(where), cells_of, may_be_empty)
    summaries = shelf.fill([_Kept(old.only(kept).documents())], partial(_built, counter, whole.roots))
    listings = tuple(summary.listing(old.listings[0].added) for summary in summaries)
    corpus = Corpus(shelf, listings, counter, None, old.skipped, old.only(kept).index, kept)
    return Read(corpus, whole.numbered[kept], whole.pages[kept], whole.roots, [*compress(old.ids, ~kept)])


def _shelf(scheduler: Any) -> Shelf:
    if scheduler is None:
        return LocalShelf()
    from wenju.collection.dask_shelf import DaskShelf

    return DaskShelf(scheduler)


def _built(counter: Counter, roots: Roots, chunk: Chunk) -> Built:
    """The arrays of a batch, and its Summary."""
    documents = chunk.documents
    arrays, ids = counter.arrays(documents), [document.id for document in documents]
    encoded = Utf8.of(ids)
    return arrays, Summary(
        encoded,
        arrays["keys"],
        sizes=np.diff(arrays["row_starts"]),
        addresses=roots.addresses(ids, encoded),
        numbered=np.array([document.numbered for document in documents], np.bool_),
        pages=np.array([document.page for document in documents], np.bool_),
        skipped=chunk.skipped,
        notes=chunk.notes,
    )


def _recounted(counter: Counter, arrays: Arrays) -> Built:
    """The batch built again from its own documents, under a counter that now strips web pages."""
    return _built(counter, Roots({}, False), Chunk(Batch(arrays, counter).documents(), [], []))


def own_arrays(batch: Batch) -> Arrays:
    """Arrays that hold this batch's documents and no others."""
    if len(batch) == len(batch.arrays["keys"]):
        return batch.arrays
    documents = batch.documents()
    if "embeddings" in batch.arrays:
        return batch.counter.arrays(documents) | {"embeddings": batch.embeddings(), "keys": batch.keys()}
    if not batch.is_table:
        return batch.counter.arrays(documents)
    return number_arrays(batch.values(), {c: [d.fields[c] for d in documents] for c in documents[0].fields})


def _tally(batch: Batch) -> boilerplate.Tally:
    return boilerplate.tally(batch.texts())
