"""How often each document uses each word. A word here is one spelling; terms come later."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays.hashing import number
from wenju.arrays.kernels import Hashes, Indexes, Rows
from wenju.arrays.sparse import column_sums, matrix_of, offsets, rows_of, stack
from wenju.runtime import threads
from wenju.terms import kernels
from wenju.terms.strings import Strings
from wenju.tokens.tokenizer import Tokenizer, Tokens


class Words(NamedTuple):
    hashes: Hashes
    folded: Strings
    written: Strings

    def take(self, indexes: NDArray) -> "Words":
        return Words(self.hashes[indexes], self.folded.take(indexes), self.written.take(indexes))


class Sequences(NamedTuple):
    """The words of some texts, in order: text i has ids[firsts[i]:firsts[i + 1]]."""

    words: Words
    ids: Indexes
    firsts: Indexes
    tokens: Indexes  # each one's place among all tokens, spaces and punctuation included
    keys: Hashes


class Counts(NamedTuple):
    words: Words
    matrix: csr_array  # (documents, words)
    keys: Hashes  # of each document's content: documents with the same words in the same order share one

    def summed(self) -> "Counts":
        """As one document."""
        totals = csr_array(column_sums(self.matrix)[0][None].astype(np.float32))
        return Counts(self.words, totals, self.keys[:1])

    def take(self, rows: NDArray) -> "Counts":
        """These documents, and only their words."""
        matrix = self.matrix[rows]
        used = np.zeros(matrix.shape[1], np.bool_)
        used[matrix.indices] = True
        indices = (np.cumsum(used, dtype=np.int32) - 1)[matrix.indices]
        words = self.words.take(np.flatnonzero(used))
        return Counts(
            words, matrix_of(Rows(matrix.indptr, indices, matrix.data), len(words.hashes)), self.keys[rows]
        )


def count(texts: Sequence[str], tokenizer: Tokenizer) -> Counts:
    words, ids, firsts, _, keys = sequences(tokenizer.cut(texts))
    return Counts(words, tallied(ids, firsts, len(words.hashes)), keys)


def tallied(ids: Indexes, firsts: Indexes, columns: int) -> csr_array:
    """Row i counts ids[firsts[i]:firsts[i + 1]]."""
    rows = Rows(np.empty_like(firsts), np.empty_like(ids), np.empty(len(ids), np.float32))
    size = kernels.tally(ids, firsts, np.full(columns, -1, np.int32), rows)
    return matrix_of(Rows(rows.indptr, rows.indices[:size].copy(), rows.data[:size].copy()), columns)


def sequences(cut: Tokens) -> Sequences:
    text, bounds = cut
    tokens, hashes = np.empty(len(bounds), np.int32), np.empty(len(bounds), np.int64)
    firsts, keys = np.empty(len(text.starts), np.int32), np.empty(len(text.starts) - 1, np.int64)
    size = kernels.hash_tokens(text, bounds, tokens, hashes, firsts, keys)
    distinct, first_seen, ids = number(hashes[:size])
    start, end = bounds[tokens[first_seen]], bounds[tokens[first_seen] + 1]
    written = Strings.cut(text.raw, text.origin[start], text.origin[end])
    return Sequences(
        Words(distinct, Strings.cut(text.codes, start, end), written), ids, firsts, tokens[:size], keys
    )


def merge(parts: Sequence[Counts], order: NDArray | None = None) -> Counts:
    """The parts' documents over the union of their words; in this `order`, if one is given."""
    distinct, first_seen, ids = number(np.concatenate([part.words.hashes for part in parts]))
    starts = offsets(np.array([len(part.words.hashes) for part in parts]))
    news = np.split(first_seen, np.searchsorted(first_seen, starts[1:-1]))

    fresh = list(threads.each(lambda n: parts[n].words.take(news[n] - starts[n]), range(len(parts))))
    words = Words(distinct, Strings.join([w.folded for w in fresh]), Strings.join([w.written for w in fresh]))
    matrix = stack(
        [rows_of(part.matrix) for part in parts], len(distinct), np.split(ids, starts[1:-1]), order
    )
    keys = np.concatenate([part.keys for part in parts])
    return Counts(words, matrix, keys if order is None else keys[order])
