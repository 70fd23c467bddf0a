"""Exact copies and lightly edited reprints."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.sparse import offsets
from wenju.neighbors.duplicate_kernels import Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.pipeline.batch import Batch
from wenju.pipeline.corpus import Corpus
from wenju.runtime.notices import progress
from wenju.tokens.tokenizer import letters_and_digits

SHINGLE = 5


class Copy(NamedTuple):
    group: int
    id: str
    kept: str
    similarity: float  # to the kept copy
    title: str


def find_copies(corpus: Corpus, threshold: float) -> list[Copy]:
    """The members of each group of two or more, largest group first, and in each the kept copy first."""
    progress("Comparing the documents")
    symbols, lengths = map(np.concatenate, zip(*corpus.each(_symbols), strict=True))
    kept, similarity = find_duplicates(Shingled(symbols, offsets(lengths), SHINGLE), threshold)
    sizes = np.bincount(kept)[kept]
    rows = np.flatnonzero(sizes > 1)
    rows = rows[np.lexsort((-similarity[rows], kept[rows] != rows, kept[rows], -sizes[rows]))]
    groups = np.cumsum(kept[rows] == rows) - 1
    members = zip(groups.tolist(), rows.tolist(), corpus.pick(Batch.titles, rows), strict=True)
    return [
        Copy(group, corpus.ids[row], corpus.ids[kept[row]], float(similarity[row]), title)
        for group, row, title in members
    ]


def _symbols(batch: Batch) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    return letters_and_digits(batch.texts())
