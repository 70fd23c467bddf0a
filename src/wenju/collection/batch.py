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
from wenju.sources import Document, Item, Note, Skipped, title_of
from wenju.sources.pages import boilerplate
from wenju.sources.pages.headlines import headline_of
from wenju.terms.counts import Counts, Words, count
from wenju.terms.strings import Strings
from wenju.tokens.tokenizer import Tokenizer

CHARACTERS = 1_000_000
DOCUMENTS = 5_000

# Word counts are left out of a saved batch: they would double its size, and are quickly made again.
_SAVED = ("keys", "text", "text_lengths", "values", "records", "embeddings")

Arrays = dict[str, NDArray] | Pack


class Chunk(NamedTuple):
    """What was read for one batch."""

    documents: list[Document]
    skipped: list[Skipped]
    notes: list[Note]


def chunks(items: Iterable[Item]) -> Iterator[Chunk]:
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
    boilerplate: frozenset[str] = frozenset()
    counts_words: bool = True  # a job that needs only the texts saves the time

    def cleaned(self, document: Document) -> Document:
        if not document.page or not self.boilerplate:
            return document
        return document._replace(text=boilerplate.strip(document.text, self.boilerplate))

    def arrays(self, documents: Sequence[Document]) -> dict[str, NDArray]:
        documents = [*map(self.cleaned, documents)] if self.boilerplate else documents
        texts = [document.text for document in documents]
        words, matrix, keys = count(texts if self.counts_words else [""] * len(texts), self.tokenizer)
        arrays = {"keys": keys, "row_starts": matrix.indptr, "words": matrix.indices, "counts": matrix.data}
        arrays |= {"word_hashes": words.hashes, "folded": words.folded.codes, "written": words.written.codes}
        arrays |= {"folded_starts": words.folded.starts, "written_starts": words.written.starts}
        titles = [title_of(document.text, document.fields) for document in documents]
        return arrays | text_arrays(titles, texts) | {"records": _as_json([*map(_record, documents)])}


def text_arrays(titles: Sequence[str], texts: Sequence[str]) -> dict[str, NDArray]:
    """Each title stands before its text. It mostly repeats the opening, and so compresses to nothing."""
    both = Utf8.of([*chain.from_iterable(zip(titles, texts, strict=True))])
    return {"text": both.data, "text_lengths": both.lengths.astype(np.int32)}


def number_arrays(values: NDArray, fields: dict[str, list[Any]]) -> dict[str, NDArray]:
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
        arrays = self.arrays
        if "counts" not in arrays:
            return count(self.texts(), self.counter.tokenizer)._replace(keys=self.keys())
        folded, written = (Strings(arrays[name], arrays[f"{name}_starts"]) for name in ("folded", "written"))
        matrix = matrix_of(
            Rows(arrays["row_starts"], arrays["words"], arrays["counts"]), len(arrays["word_hashes"])
        )
        counts = Counts(Words(arrays["word_hashes"], folded, written), matrix, arrays["keys"])
        return counts if len(self) == matrix.shape[0] else counts.take(self.rows)

    def values(self) -> NDArray:
        return self.arrays["values"][self.rows]

    def embeddings(self) -> NDArray[np.float16]:
        return self.arrays["embeddings"][self.rows]

    def texts(self, characters: int | None = None) -> list[str]:
        """The whole texts, or only their first so many characters."""
        return self._pieces(2 * self.rows + 1).texts(characters)

    def titles(self) -> list[str]:
        return self.title_bytes().texts()

    def title_bytes(self) -> Utf8:
        return self._pieces(2 * self.rows)

    def fields(self) -> list[dict[str, Any]]:
        """Each text's own columns, more quickly than through `documents`. A lone text column holds None."""
        return [record[0] for record in self._records()]

    def headlines(self) -> list[str]:
        """As `titles`, but a page's is without the name of its site."""
        titles = self.titles()
        if pages := [place for place, record in enumerate(self._records()) if record[3]]:
            for place, text in zip(pages, self.only(np.array(pages)).texts(), strict=True):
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

    def _records(self) -> list[list[Any]]:
        records = orjson.loads(self.arrays["records"].data)
        return [records[row] for row in self.rows.tolist()]

    def _pieces(self, places: NDArray) -> Utf8:
        if self.is_table:
            return Utf8.end_to_end(np.zeros(0, np.uint8), np.zeros(len(places), np.int64))
        lengths = self.arrays["text_lengths"]
        ends = np.cumsum(lengths, dtype=np.int64)[places]
        starts = ends - lengths[places]
        if isinstance(self.arrays, Pack):
            return Utf8(self.arrays.part("text", starts, ends), starts, ends)
        return Utf8(self.arrays["text"], starts, ends)


def _record(document: Document) -> tuple[Any, ...]:
    fields, columns = document.fields, document.text_columns
    if len(columns) == 1:  # The text is held once.
        fields = {**fields, columns[0]: None}
    # JSON cannot hold a file name that is not UTF-8.
    path = document.path if document.path.isprintable() else [*map(ord, document.path)]
    return fields, columns, path, document.page


def _as_json(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(orjson.dumps(value), np.uint8)
