"""Questions about similar documents, checked and answered."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray

from wenju.pipeline.batch import Batch, Counter, chunks
from wenju.pipeline.searching import Index, Match
from wenju.runtime.errors import InputError, UsageError, require_whole
from wenju.runtime.notices import notice
from wenju.sources import ReadOptions, plan
from wenju.terms.counts import count


@dataclass(frozen=True)
class Question:
    to: str | None = None
    text: str | None = None
    file: str | os.PathLike[str] | None = None
    all: bool = False
    n: int = 10

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.to, self.text, self.file)) + self.all != 1:
            raise UsageError("say what to match: give exactly one of --to, --file, --text and --all")
        if not isinstance(self.text, str | None):
            raise UsageError(f"text takes one str, not {type(self.text).__name__}")
        require_whole("-n", self.n, 1)

    def answer(self, index: Index, counter: Counter, encoding: str | None = None) -> Iterator[Match]:
        if self.all:
            return index.like_each(self.n)
        if self.to is not None:
            matches = index.like_document(index.corpus.row_of(self.to), self.n)
        elif self.text is not None:
            matches = index.like_text(self.text, count([self.text], counter.tokenizer), self.n)
        else:
            matches = self._like_file(index, counter, encoding)
        found = list(matches)
        if not found:
            notice("No document shares a word with the query, stop words aside.")
        return iter(found)

    def _like_file(self, index: Index, counter: Counter, encoding: str | None) -> Iterator[Match]:
        path = Path(str(self.file))
        read = [*chunks(item for share in plan(path, ReadOptions(encoding)) for item in share.read())]
        if (documents := sum(len(chunk.documents) for chunk in read)) != 1:
            raise InputError(f"--file takes one document, but {path} holds {documents:,}")
        counts = counter(read[0])[0].counts()
        # A file of the collection is not its own match, though its copies are.
        same = (index.corpus.keys == counts.keys[0]).nonzero()[0]
        paths = index.corpus.pick(_real_paths, same)
        own = [
            row for row, known in zip(same.tolist(), paths, strict=True) if known == os.path.realpath(path)
        ]
        return index.like_text(str(self.file), counts, self.n, own[0] if own else -1)


def _real_paths(batch: Batch, rows: NDArray) -> list[str]:
    return [document.path and os.path.realpath(document.path) for document in batch.documents(rows)]
