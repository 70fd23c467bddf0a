"""Exact copies and lightly edited reprints."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.sparse import offsets
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.neighbors.duplicate_kernels import Groups, Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice, progress
from wenju.tokens.tokenizer import letters_and_digits

SHINGLE = 5
LOWEST_THRESHOLD = 0.1
USUAL_THRESHOLD = 0.8


class Copy(NamedTuple):
    group: int
    id: str
    kept: str
    similarity: float  # to the kept copy
    title: str


def check_threshold(threshold: float) -> None:
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise UsageError(f"--threshold must be from {LOWEST_THRESHOLD} to 1, not {threshold}")


def originals(corpus: Corpus, threshold: float) -> Groups:
    """For each document, the one that it is a copy of, or itself."""
    symbols, lengths = map(np.concatenate, zip(*corpus.each(_symbols), strict=True))
    return find_duplicates(Shingled(symbols, offsets(lengths), SHINGLE), threshold)


def find_copies(corpus: Corpus, threshold: float) -> list[Copy]:
    """The members of each group of two or more, largest group first, and in each the kept copy first."""
    progress("Comparing the documents")
    kept, similarity = originals(corpus, threshold)
    sizes = np.bincount(kept)[kept]
    rows = np.flatnonzero(sizes > 1)
    rows = rows[np.lexsort((-similarity[rows], kept[rows] != rows, kept[rows], -sizes[rows]))]
    groups = np.cumsum(kept[rows] == rows) - 1
    found = int(np.count_nonzero(kept[rows] == rows))
    left = counted(len(corpus) - len(rows) + found, "document")
    notice(f"Found {counted(found, 'group')} of copies; keeping one of each leaves {left}.")
    members = zip(groups.tolist(), rows.tolist(), corpus.pick(Batch.titles, rows), strict=True)
    return [
        Copy(group, corpus.ids[row], corpus.ids[kept[row]], float(similarity[row]), title)
        for group, row, title in members
    ]


def _symbols(batch: Batch) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    return letters_and_digits(batch.texts())
