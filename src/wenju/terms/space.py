"""A vocabulary with its weights: what turns word counts into vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import HashTable, lookup, number
from wenju.arrays.kernels import Hashes, Indexes, Rows
from wenju.runtime import threads
from wenju.runtime.errors import UsageError, require_choice
from wenju.terms import kernels
from wenju.terms.counts import Counts
from wenju.terms.rules import Rules, Terms, is_character
from wenju.tokens.characters import visible

WEIGHTINGS = ("tfidf", "tf")
CHARACTER_WEIGHT = 0.7  # beside a word's 1: a character has many meanings, so it says less

# 1 + log(count), for the counts that nearly all terms have.
_LOGS = (1 + np.log(np.maximum(np.arange(256), 1))).astype(np.float32)


@dataclass(frozen=True)
class Space:
    """A vector holds each term's weight times its count (`tf`) or times 1 + log count (`tfidf`)."""

    rules: Rules
    keys: Hashes  # in an order that does not depend on that of the documents
    weights: NDArray[np.float32]
    weighting: str = "tfidf"
    unknown_weight: float = 0.0  # what a term outside the vocabulary adds to a vector's length

    @cached_property
    def columns(self) -> HashTable:
        """Finds each term's column by its key."""
        return HashTable(self.keys)

    def vectors(self, counts: Counts) -> csr_array:
        return TermCounts(counts, self.rules).vectors(self)


def weights_of(keys: Hashes, frequencies: NDArray, documents: int, weighting: str) -> NDArray[np.float32]:
    """The weights of terms that stand in so many of the documents."""
    idf = 1 + np.log((1 + documents) / (1 + frequencies)) if weighting == "tfidf" else 1
    return (np.where(is_character(keys), CHARACTER_WEIGHT, 1) * idf).astype(np.float32)


class TermCounts:
    """How often each document uses each term, before pruning and weighting."""

    def __init__(self, counts: Counts, rules: Rules) -> None:
        terms = rules.terms(counts.words.folded)
        self.rules = rules
        self.keys, _, ids = number(terms.keys)
        rows = counts.matrix.shape[0]
        step = sparse.rows_per_task(counts.matrix) if threads.is_parallel() else rows + 1
        self.blocks = threads.over_rows(lambda *span: self._project(counts, terms, ids, *span), rows, step)
        self.documents = rows
        self._counts, self._terms, self._ids = counts, terms, ids

    def _project(self, counts: Counts, terms: Terms, ids: Indexes, start: int, stop: int) -> Rows:
        """The term counts of the documents from `start` to `stop`."""
        words = sparse.rows_of(counts.matrix, start, stop)
        room = kernels.count_terms(words, terms.starts)
        rows = Rows(np.empty_like(words.indptr), np.empty(room, np.int32), np.empty(room, np.float32))
        place = np.full(len(self.keys), -1, np.int32)
        size = kernels.project(words, Rows(terms.starts, ids, rows.data), place, rows)
        return Rows(rows.indptr, rows.indices[:size], rows.data[:size])

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """In how many documents each term stands."""
        filled = (sparse.column_sums(sparse.matrix_of(block, len(self.keys)))[1] for block in self.blocks)
        return sum(filled, np.zeros(len(self.keys), np.int64))

    def space(self, weighting: str = "tfidf", min_df: int = 1, max_df: float = 1.0) -> Space:
        """The terms of at least min_df documents, and of at most the share max_df of them."""
        require_choice("weighting", weighting, WEIGHTINGS)
        if min_df < 1 or not 0 < max_df <= 1:
            raise UsageError(
                "--min-df is a number of documents from 1 up, and --max-df a share above 0, up to 1"
            )
        frequencies = self.frequencies
        kept = np.flatnonzero((frequencies >= min_df) & (frequencies <= max_df * self.documents))
        kept = kept[np.argsort(self.keys[kept])]
        keys = self.keys[kept]
        return Space(
            self.rules, keys, weights_of(keys, frequencies[kept], self.documents, weighting), weighting
        )

    def spellings(self, keys: Hashes) -> list[str]:
        """Each term's commonest spelling in these documents, which must use it."""
        words, uses = self._counts.words, sparse.column_sums(self._counts.matrix)[0]
        places = lookup(keys, self.keys)[self._ids]
        places, sources = places[places >= 0], self._terms.words[places >= 0]
        # Sorted by term and then by use, each term's commonest word is the last of its run.
        order = np.lexsort((words.hashes[sources], uses[sources], places))
        commonest = sources[order[np.cumsum(np.bincount(places, minlength=len(keys))) - 1]]
        spelled = zip(keys.tolist(), is_character(keys), words.written.take(commonest).texts(), strict=True)
        return [chr(key) if character else visible(word) for key, character, word in spelled]

    def vectors(self, space: Space, *, unit: bool = True) -> csr_array:
        """A row for each document, and a column for each of the space's terms."""
        columns = space.columns.find(self.keys).astype(np.int32)
        weights = np.append(space.weights, np.float32(space.unknown_weight))[columns]
        logs = _LOGS if space.weighting == "tfidf" else _LOGS[:0]

        def weigh(block: Rows) -> Rows:
            rows = Rows._make(map(np.empty_like, block))
            size = kernels.weigh(block, columns, weights, logs, unit, rows)
            return Rows(rows.indptr, rows.indices[:size], rows.data[:size])

        blocks, width = threads.run_all(weigh, self.blocks), len(space.keys)
        return sparse.matrix_of(blocks[0], width) if len(blocks) == 1 else sparse.stack(blocks, width)
