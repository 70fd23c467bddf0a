"""A run of documents with their word counts, as arrays that can be spilled, sent or saved."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_rows
from wenju.arrays.kernels import Hashes, Indexes, Rows
from wenju.arrays.sparse import matrix_of, offsets
from wenju.sources import Document, Item, Note, Skipped, title_of
from wenju.sources.pages import boilerplate
from wenju.terms.counts import Counts, Words, count
from wenju.terms.strings import Strings
from wenju.tokens.tokenizer import Tokenizer

CHARACTERS = 1_000_000
DOCUMENTS = 5_000


class Chunk(NamedTuple):
    """What was read for one batch."""

    documents: list[Document]
    skipped: list[Skipped]
    notes: list[Note]


class Summary(NamedTuple):
    """The little that the whole corpus must know of a batch."""

    ids: list[str]
    keys: Hashes
    sizes: Indexes  # each document's distinct words
    has_pages: bool
    skipped: list[Skipped]
    notes: list[Note]


class Batch:
    def __init__(self, arrays: dict[str, NDArray]) -> None:
        self.arrays = arrays

    @classmethod
    def of(cls, documents: Sequence[Document], tokenizer: Tokenizer, counted: bool = True) -> "Batch":
        texts = [document.text for document in documents]
        encoded = [text.encode() for text in texts]
        return cls(
            {
                **count_arrays(count(texts if counted else [""] * len(texts), tokenizer)),
                "text": np.frombuffer(b"".join(encoded), np.uint8),
                "text_starts": offsets(np.fromiter(map(len, encoded), np.int64, len(encoded))),
                "titles": _packed([title_of(document.text, document.fields) for document in documents]),
                "records": _packed([_record(document) for document in documents]),
            }
        )

    @classmethod
    def of_numbers(cls, values: NDArray, fields: dict[str, list[Any]]) -> "Batch":
        return cls({"keys": hash_rows(values), "values": values, "fields": _packed(fields)})

    def __len__(self) -> int:
        return len(self.arrays["keys"])

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.arrays,)

    def __sizeof__(self) -> int:
        """Dask goes by this to take work to a batch, not the batch to the work."""
        return sum(array.nbytes for array in self.arrays.values())

    @property
    def is_table(self) -> bool:
        return "values" in self.arrays

    def counts(self, rows: NDArray | None = None) -> Counts:
        arrays = self.arrays
        folded, written = (Strings(arrays[name], arrays[f"{name}_starts"]) for name in ("folded", "written"))
        matrix = matrix_of(
            Rows(arrays["row_starts"], arrays["words"], arrays["counts"]), len(arrays["word_hashes"])
        )
        counts = Counts(Words(arrays["word_hashes"], folded, written), matrix, arrays["keys"])
        return counts if rows is None or len(rows) == len(self) else counts.take(rows)

    def values(self, rows: NDArray | None = None) -> NDArray:
        return self.arrays["values"] if rows is None else self.arrays["values"][rows]

    def texts(self, rows: NDArray | None = None, characters: int | None = None) -> list[str]:
        """Whole, or only their openings."""
        rows = np.arange(len(self)) if rows is None else rows
        if self.is_table:
            return [""] * len(rows)
        data = self.arrays["text"].data
        starts = self.arrays["text_starts"][rows]
        ends = self.arrays["text_starts"][rows + 1]
        if characters:
            ends = np.minimum(ends, starts + 3 * characters)
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8", "ignore")[:characters] for start, end in spans]

    def titles(self, rows: NDArray | None = None) -> list[str]:
        return _chosen([""] * len(self) if self.is_table else self._unpacked("titles"), rows)

    def documents(self, rows: NDArray | None = None) -> list[Document]:
        """As they were read, but without their ids, which the corpus holds."""
        if self.is_table:
            values = self.values()
            fields = self._unpacked("fields") or {
                f"column{n}": column for n, column in enumerate(values.T.tolist(), 1)
            }
            cells = _chosen(list(zip(*fields.values(), strict=True)), rows)
            return [Document("", "", dict(zip(fields, row, strict=True))) for row in cells]
        documents = []
        for text, (fields, columns, path, page) in zip(
            self.texts(rows), _chosen(self._unpacked("records"), rows), strict=True
        ):
            if len(columns) == 1:
                fields[columns[0]] = text
            path = path if isinstance(path, str) else "".join(map(chr, path))
            documents.append(Document("", text, fields, tuple(columns), path, page))
        return documents

    def summary(self, chunk: Chunk) -> Summary:
        ids, has_pages = [d.id for d in chunk.documents], any(d.page for d in chunk.documents)
        return Summary(ids, self.arrays["keys"], np.diff(self.arrays["row_starts"]), has_pages, *chunk[1:])

    def _unpacked(self, name: str) -> Any:
        return orjson.loads(self.arrays[name].data)


def count_arrays(counts: Counts) -> dict[str, NDArray]:
    """What `Batch.counts` reads."""
    (hashes, folded, written), matrix, keys = counts
    arrays = {"keys": keys, "row_starts": matrix.indptr, "words": matrix.indices, "counts": matrix.data}
    arrays |= {"word_hashes": hashes, "folded": folded.codes, "folded_starts": folded.starts}
    return arrays | {"written": written.codes, "written_starts": written.starts}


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
    """Turns a chunk into a batch."""

    tokenizer: Tokenizer
    boilerplate: frozenset[str] = frozenset()
    counts_words: bool = True  # a job that needs only the texts saves the time

    def __call__(self, chunk: Chunk) -> tuple[Batch, Summary]:
        documents = chunk.documents
        if self.boilerplate:
            documents = [
                d._replace(text=boilerplate.strip(d.text, self.boilerplate)) if d.page else d
                for d in documents
            ]
        batch = Batch.of(documents, self.tokenizer, self.counts_words)
        return batch, batch.summary(chunk)

    def again(self, batch: Batch) -> tuple[Batch, Summary]:
        return self(Chunk(batch.documents(), [], []))


def _record(document: Document) -> tuple[Any, ...]:
    _, _, fields, columns, written, page = document[:6]
    path = (
        written if written.isprintable() else [*map(ord, written)]
    )  # JSON cannot hold a name that is not UTF-8
    return {**fields, columns[0]: None} if len(columns) == 1 else fields, columns, path, page


def _packed(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(orjson.dumps(value), np.uint8)


def _chosen(values: list[Any], rows: NDArray | None) -> list[Any]:
    return values if rows is None else [values[row] for row in rows.tolist()]


def _received(arrays: dict[str, NDArray]) -> Batch:
    """Arrays from the network can be read-only, for which every kernel would be compiled again."""
    return Batch({name: np.require(array, requirements="W") for name, array in arrays.items()})
