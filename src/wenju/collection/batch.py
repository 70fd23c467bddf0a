"""A run of documents as a few arrays, which can be spilled, sent or saved."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_rows
from wenju.arrays.kernels import Hashes, Rows
from wenju.arrays.packs import Pack
from wenju.arrays.sparse import matrix_of
from wenju.arrays.utf8 import Utf8
from wenju.boilerplate.marks import GAP, without_marks
from wenju.boilerplate.removal import Boilerplate
from wenju.sources import Document, Item, Note, Skipped, title_of
from wenju.sources.items import first_line
from wenju.sources.pages import boilerplate as pages
from wenju.sources.pages.headlines import headline_of
from wenju.terms.counts import Counts, Words, count, merge
from wenju.terms.strings import Strings
from wenju.tokens.tokenizer import Tokenizer

# A batch ends at either limit. Larger ones take more memory, and smaller ones repeat more of their words.
CHARACTERS = 1_000_000
DOCUMENTS = 5_000

# Word counts are left out of a saved batch: they would double its size, and are quickly made again.
_SAVED = ("keys", "text", "text_lengths", "values", "records", "embeddings")

# A batch's arrays, by name:
#   keys                  each document's key
#   text, text_lengths    the titles and texts in UTF-8, as `text_arrays` lays them out
#   records               JSON, with the rest of each document
#   values, embeddings    a row for each document, in a table of numbers or with a model's vectors
#   stamp, and those of `_count_arrays`    the word counts, in a batch that has not been saved
Arrays = dict[str, NDArray] | Pack


class Chunk(NamedTuple):
    """What was read for one batch."""

    documents: list[Document]
    skipped: list[Skipped]
    notes: list[Note]


def chunks(items: Iterable[Item]) -> Iterator[Chunk]:
    """Divide what a reader yields into runs of a batch's size."""
    chunk, characters = Chunk([], [], []), 0
    for item in items:
        if isinstance(item, Document):
            chunk.documents.append(item)
            characters += len(item.text)
            if characters >= CHARACTERS or len(chunk.documents) >= DOCUMENTS:
                yield chunk
                chunk, characters = Chunk([], [], []), 0
        elif isinstance(item, Skipped):
            chunk.skipped.append(item)
        else:
            chunk.notes.append(item)
    if any(chunk):
        yield chunk


class Counter(NamedTuple):
    """Turns documents into a batch's arrays."""

    tokenizer: Tokenizer
    page_lines: frozenset[str] = frozenset()  # menus and footers, which are no part of a page's text
    counts_words: bool = True  # a job that needs only the texts saves the time
    boilerplate: Boilerplate | None = None  # stays in the text, but is not counted; None counts every word

    def cleaned(self, document: Document) -> Document:
        """A web page without its site's menus and footers, or any other document as it is."""
        if not document.page or not self.page_lines:
            return document
        return document._replace(text=pages.strip(document.text, self.page_lines))

    def subjects(self, texts: list[str]) -> list[str]:
        """The part of each text that is counted, named and quoted."""
        return texts if self.boilerplate is None else self.boilerplate.removed(texts)

    @property
    def stamp(self) -> int:
        """Identifies the boilerplate, which can grow. Counts made under another stamp are stale."""
        return 0 if self.boilerplate is None else int(self.boilerplate.keys.sum())

    def arrays(self, documents: Sequence[Document]) -> dict[str, NDArray]:
        """The arrays of a batch that holds these documents."""
        documents = [*map(self.cleaned, documents)] if self.page_lines else documents
        texts = [document.text for document in documents]
        unmarked = texts if self.boilerplate is None else [*map(without_marks, texts)]
        counts = count(unmarked if self.counts_words else [""] * len(texts), self.tokenizer)
        titles = [title_of(document.text, document.fields) for document in documents]
        if unmarked != texts:
            titles = [*map(_retitled, titles, texts, unmarked)]
        arrays: dict[str, NDArray] = {"keys": counts.keys, "records": _as_json([*map(_record, documents)])}
        arrays |= _count_arrays(counts) | text_arrays(titles, texts)
        return self._without_boilerplate(arrays, unmarked) if self.stamp and self.counts_words else arrays

    def recounted(self, arrays: Arrays) -> dict[str, NDArray]:
        """A counted batch, with the documents that hold boilerplate counted and titled without it.

        Their keys stay, so that a document is known again whatever has been learned since.
        """
        assert isinstance(arrays, dict)
        return self._without_boilerplate(arrays, [*map(without_marks, Batch(arrays, self).texts())])

    def _without_boilerplate(self, arrays: dict[str, NDArray], unmarked: list[str]) -> dict[str, NDArray]:
        assert self.boilerplate is not None
        stamped, rests = arrays | {"stamp": np.array([self.stamp])}, self.boilerplate.shortened(unmarked)
        if not rests:
            return stamped
        shortened, order = np.array(list(rests)), np.arange(len(unmarked))
        order[shortened] = len(unmarked) + np.arange(len(rests))
        counts = merge([_counts_in(arrays), count(list(rests.values()), self.tokenizer)], order)
        old_titles = Batch(arrays, self, shortened).titles()
        titles = [*map(_retitled, old_titles, [unmarked[place] for place in rests], rests.values())]
        return stamped | _count_arrays(counts) | _with_titles(arrays, shortened, titles)


def _retitled(title: str, text: str, rest: str) -> str:
    """The title once only `rest` is left of the text. It changes only if it was the text's first line."""
    is_first_line = rest is not text and title == first_line(text.replace(GAP, " "))
    return first_line(rest.replace(GAP, " ")) if is_first_line else title


def _count_arrays(counts: Counts) -> dict[str, NDArray]:
    words, matrix, _ = counts
    arrays = {"row_starts": matrix.indptr, "words": matrix.indices, "counts": matrix.data}
    arrays |= {"word_hashes": words.hashes, "folded": words.folded.codes, "written": words.written.codes}
    return arrays | {"folded_starts": words.folded.starts, "written_starts": words.written.starts}


def _counts_in(arrays: Arrays) -> Counts:
    folded, written = (Strings(arrays[name], arrays[f"{name}_starts"]) for name in ("folded", "written"))
    rows = Rows(arrays["row_starts"], arrays["words"], arrays["counts"])
    words = Words(arrays["word_hashes"], folded, written)
    return Counts(words, matrix_of(rows, len(words.hashes)), arrays["keys"])


def text_arrays(titles: Sequence[str], texts: Sequence[str]) -> dict[str, NDArray]:
    """Each title stands before its text. It mostly repeats the opening, and so compresses to nothing."""
    return _piece_arrays(Utf8.of([*chain.from_iterable(zip(titles, texts, strict=True))]))


def _piece_arrays(pieces: Utf8) -> dict[str, NDArray]:
    """The arrays that hold these titles and texts, which must lie end to end."""
    return {"text": pieces.data, "text_lengths": pieces.lengths.astype(np.int32)}


def _with_titles(arrays: Arrays, rows: NDArray, titles: list[str]) -> dict[str, NDArray]:
    """The `text_arrays` of a batch, with new titles for these documents."""
    old, new = Utf8.end_to_end(arrays["text"], arrays["text_lengths"]), Utf8.of(titles)
    starts, ends = old.starts.copy(), old.ends.copy()
    starts[2 * rows], ends[2 * rows] = new.starts + len(old.data), new.ends + len(old.data)
    return _piece_arrays(Utf8(np.concatenate([old.data, new.data]), starts, ends).compact())


def number_arrays(values: NDArray, fields: dict[str, list[Any]]) -> dict[str, NDArray]:
    """The arrays of a batch of a table's rows. `fields` holds the other columns."""
    return {"keys": hash_rows(values), "values": values, "records": _as_json(fields)}


def to_save(arrays: Arrays) -> dict[str, NDArray]:
    return {name: arrays[name] for name in _SAVED if name in arrays}


class Batch:
    """Some of a batch's documents: those at `rows`, which ascend."""

    def __init__(self, arrays: Arrays, counter: Counter, rows: NDArray | None = None) -> None:
        self.arrays, self.counter = arrays, counter
        self.rows = np.arange(len(arrays["keys"])) if rows is None else rows

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, places: NDArray) -> "Batch":
        return Batch(self.arrays, self.counter, self.rows[places])

    @property
    def is_table(self) -> bool:
        return "values" in self.arrays

    def keys(self) -> Hashes:
        return self.arrays["keys"][self.rows]

    def counts(self) -> Counts:
        """The word counts, which are made again if the batch was saved or the boilerplate has grown."""
        arrays = self.arrays
        stamp = arrays["stamp"][0] if "stamp" in arrays else 0
        if "counts" not in arrays or stamp != self.counter.stamp:
            return count(self.subjects(), self.counter.tokenizer)._replace(keys=self.keys())
        counts = _counts_in(arrays)
        return counts if len(self) == len(counts.keys) else counts.take(self.rows)

    def counted_arrays(self) -> dict[str, NDArray]:
        """All the batch's arrays, unpacked and with word counts, so that no later call makes those again."""
        unpacked = to_save(self.arrays)
        counts = _count_arrays(Batch(unpacked, self.counter).counts())
        return unpacked | counts | {"stamp": np.array([self.counter.stamp])}

    def part(self) -> dict[str, NDArray]:
        """The arrays of only these documents, without their records. Such parts can be concatenated."""
        names = [name for name in ("keys", "values", "embeddings") if name in self.arrays]
        own = self._pieces(np.stack([2 * self.rows, 2 * self.rows + 1], axis=1).ravel()).compact()
        return {name: self.arrays[name][self.rows] for name in names} | _piece_arrays(own)

    def values(self) -> NDArray:
        return self.arrays["values"][self.rows]

    def embeddings(self) -> NDArray[np.float16]:
        return self.arrays["embeddings"][self.rows]

    def texts(self, characters: int | None = None) -> list[str]:
        """The whole texts, or only their first so many characters."""
        return self._pieces(2 * self.rows + 1).texts(characters)

    def subjects(self, characters: int | None = None) -> list[str]:
        """As `texts`, but without marks and boilerplate."""
        return self.counter.subjects(self.texts(characters))

    def titles(self) -> list[str]:
        return self.title_bytes().texts()

    def title_bytes(self) -> Utf8:
        return self._pieces(2 * self.rows)

    def fields(self) -> list[dict[str, Any]]:
        """Each document's own columns. It is quicker than `documents`, but a lone text column holds None."""
        return [record.fields for record in self._records()]

    def headlines(self) -> list[str]:
        """As `titles`, but a page's is without the name of its site."""
        titles = self.titles()
        if places := [place for place, record in enumerate(self._records()) if record.page]:
            for place, text in zip(places, self.only(np.array(places)).texts(), strict=True):
                titles[place] = headline_of(titles[place], text)
        return titles

    def documents(self) -> list[Document]:
        """The documents as they were read, but without their ids, which the corpus holds."""
        records, rows = orjson.loads(self.arrays["records"].data), self.rows.tolist()
        if self.is_table:
            columns = records or {f"column{n}": c for n, c in enumerate(self.arrays["values"].T.tolist(), 1)}
            return [Document("", "", {name: cells[row] for name, cells in columns.items()}) for row in rows]
        documents = []
        for text, row in zip(self.texts(), rows, strict=True):
            fields, text_columns, path, page = records[row]
            if len(text_columns) == 1:
                fields[text_columns[0]] = text
            path = path if isinstance(path, str) else "".join(map(chr, path))
            documents.append(Document("", text, fields, tuple(text_columns), path, page))
        return documents

    def _records(self) -> list["_Record"]:
        records = orjson.loads(self.arrays["records"].data)
        return [_Record._make(records[row]) for row in self.rows.tolist()]

    def _pieces(self, places: NDArray) -> Utf8:
        """Some of the titles and texts: document i's title is piece 2i, and its text is the next."""
        if self.is_table:
            return Utf8.end_to_end(np.zeros(0, np.uint8), np.zeros(len(places), np.int64))
        lengths = self.arrays["text_lengths"]
        ends = np.cumsum(lengths, dtype=np.int64)[places]
        starts = ends - lengths[places]
        if isinstance(self.arrays, Pack):
            return Utf8(self.arrays.part("text", starts, ends), starts, ends)
        return Utf8(self.arrays["text"], starts, ends)


class _Record(NamedTuple):
    """What a batch's `records` hold of one document."""

    fields: dict[str, Any]
    text_columns: list[str]
    path: str | list[int]
    page: bool


def _record(document: Document) -> tuple[Any, ...]:
    """The values of a `_Record`, in a plain tuple, which is quicker to make and to write."""
    fields, columns = document.fields, document.text_columns
    if len(columns) == 1:  # The text is in the batch already, so it is not held twice.
        fields = {**fields, columns[0]: None}
    # JSON cannot hold a file name that is not UTF-8, so such a name becomes a list of code points.
    path = document.path if document.path.isprintable() else [*map(ord, document.path)]
    return fields, columns, path, document.page


def _as_json(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(orjson.dumps(value), np.uint8)
