"""Exact copies and lightly edited reprints."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.sparse import offsets
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.frames import Rows
from wenju.neighbors.duplicate_kernels import Groups, Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice, progress
from wenju.tokens.tokenizer import letters_and_digits

SHINGLE = 5  # Texts are compared by their runs of this many letters or digits.
LOWEST_THRESHOLD = 0.1
USUAL_THRESHOLD = 0.8
AGAINST = "against/"  # This goes before the id of a document of the second set.


class Copy(NamedTuple):
    group: int
    id: str
    kept: str
    similarity: float  # to the kept copy
    title: str


def check_threshold(threshold: float) -> None:
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise UsageError(f"--threshold must be from {LOWEST_THRESHOLD} to 1, not {threshold}")


def originals(corpus: Corpus, threshold: float, against: Corpus | None = None) -> Groups:
    """For each document, the row of the one that it copies, or its own, and their similarity.

    The rows of `against` follow those of the corpus, and are all kept.
    """
    parts = chain(corpus.each(_symbols), against.each(_symbols) if against else ())
    symbols, lengths = map(np.concatenate, zip(*parts, strict=True))
    return find_duplicates(Shingled(symbols, offsets(lengths), SHINGLE), threshold, len(against or ()))


def find_copies(
    corpus: Corpus, threshold: float, against: Corpus | None = None
) -> tuple[Rows[Copy], NDArray[np.bool_]]:
    """Return the members of the groups of copies, and for each document whether it remains.

    The largest group comes first, and each opens with its kept copy. If a group copies a document in
    `against`, none of its members remains.
    """
    progress("Comparing the documents")
    kept, similarity = originals(corpus, threshold, against)
    sizes = np.bincount(kept)[kept]  # the size of each document's group
    remains = kept[: len(corpus)] == np.arange(len(corpus))
    rows = np.flatnonzero(sizes[: len(corpus)] > 1)
    rows = rows[np.lexsort((-similarity[rows], kept[rows] != rows, kept[rows], -sizes[rows]))]
    groups = np.cumsum(np.diff(kept[rows], prepend=-1) != 0) - 1
    found = f"Found {counted(int(remains[rows].sum()), 'group')} of copies"
    left = counted(int(remains.sum()), "document")
    if against:
        leaks = counted(int((kept[rows] >= len(corpus)).sum()), "document")
        notice(f"{found}, and {leaks} copying the --against set; that leaves {left}.")
    else:
        notice(f"{found}; keeping one of each leaves {left}.")
    ids = corpus.ids + [AGAINST + name for name in against.ids] if against else corpus.ids
    members = zip(groups.tolist(), rows.tolist(), corpus.pick(Batch.titles, rows), strict=True)
    copies = (
        Copy(group, ids[row], ids[kept[row]], float(similarity[row]), title) for group, row, title in members
    )
    listed = corpus.labelled(copies, Copy._fields)
    listed.also_ids = ("kept",)
    return listed, remains


def _symbols(batch: Batch) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    return letters_and_digits(batch.texts())
