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
from wenju.tokens import unspaced
from wenju.tokens.folding import Folded
from wenju.tokens.tokenizer import Tokenizer, Tokens


class Words(NamedTuple):
    """Distinct spellings: a hash of each, its folded form and the form in which it was written."""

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
    keys: Hashes  # as in Counts


class Counts(NamedTuple):
    """How often some documents use each word. There may be words that none of them uses."""

    words: Words
    matrix: csr_array  # (documents, words)
    keys: Hashes  # of each document's content: documents with the same words in the same order share one

    def summed(self) -> "Counts":
        """The counts of all the documents, as if they were one."""
        totals = csr_array(column_sums(self.matrix)[0][None].astype(np.float32))
        return Counts(self.words, totals, self.keys[:1])

    def take(self, rows: NDArray) -> "Counts":
        """These documents. If they are few, the words that only the others use are left out."""
        matrix = self.matrix[rows]
        if 2 * matrix.nnz > self.matrix.nnz:
            return Counts(self.words, matrix, self.keys[rows])
        used = np.zeros(matrix.shape[1], np.bool_)
        used[matrix.indices] = True
        indices = (np.cumsum(used, dtype=np.int32) - 1)[matrix.indices]
        words = self.words.take(np.flatnonzero(used))
        renumbered = matrix_of(Rows(matrix.indptr, indices, matrix.data), len(words.hashes))
        return Counts(words, renumbered, self.keys[rows])


def count(texts: Sequence[str], tokenizer: Tokenizer) -> Counts:
    tokens = tokenizer.cut(texts)
    found, pieces = sequences(tokens), unspaced.pieces(tokens)
    if pieces is not None:
        return _with_pieces(found, tokens, pieces)
    return Counts(found.words, tallied(found.ids, found.firsts, len(found.words.hashes)), found.keys)


def _with_pieces(found: Sequences, tokens: Tokens, pieces: unspaced.Pieces) -> Counts:
    """Count the pieces of unspaced scripts as words too."""
    text, bounds = tokens
    starts, ends = (places[pieces.ends - pieces.starts <= kernels.LONGEST_TERM] for places in pieces)
    hashes = np.empty(len(starts), np.int64)
    kernels.hash_words(text, starts, ends, hashes)
    known = len(found.words.hashes)
    distinct, first_seen, ids = number(np.concatenate([found.words.hashes, hashes]))
    new = first_seen[known:] - known
    added = _spelled(text, distinct[known:], starts[new], ends[new])
    words = _joined(distinct, [found.words, added])
    firsts = np.searchsorted(starts, text.starts).astype(np.int32)
    ids = np.insert(found.ids, np.repeat(found.firsts[1:], np.diff(firsts)), ids[known:])
    # A sentence too long to be a word is missing from its document's key, but its pieces now count.
    long = np.flatnonzero(np.diff(bounds) > kernels.LONGEST_TERM)
    long = long[np.searchsorted(starts, bounds[long]) < np.searchsorted(starts, bounds[long + 1])]
    owners = np.searchsorted(text.starts, bounds[long], side="right") - 1
    keys = found.keys.copy()
    np.add.at(keys, owners, Strings.cut(text.codes, bounds[long], bounds[long + 1]).hashes())
    return Counts(words, tallied(ids, found.firsts + firsts, len(distinct)), keys)


def tallied(ids: Indexes, firsts: Indexes, columns: int) -> csr_array:
    """Row i counts ids[firsts[i]:firsts[i + 1]]."""
    rows = Rows(np.empty_like(firsts), np.empty_like(ids), np.empty(len(ids), np.float32))
    size = kernels.tally(ids, firsts, np.full(columns, -1, np.int32), rows)
    return matrix_of(Rows(rows.indptr, rows.indices[:size].copy(), rows.data[:size].copy()), columns)


def sequences(cut: Tokens) -> Sequences:
    """The tokens that are words or numbers, numbered by their spelling."""
    text, bounds = cut
    tokens, hashes = np.empty(len(bounds), np.int32), np.empty(len(bounds), np.int64)
    firsts, keys = np.empty(len(text.starts), np.int32), np.empty(len(text.starts) - 1, np.int64)
    size = kernels.hash_tokens(text, bounds, tokens, hashes, firsts, keys)
    distinct, first_seen, ids = number(hashes[:size])
    start, end = bounds[tokens[first_seen]], bounds[tokens[first_seen] + 1]
    return Sequences(_spelled(text, distinct, start, end), ids, firsts, tokens[:size], keys)


def _spelled(text: Folded, hashes: Hashes, starts: NDArray, ends: NDArray) -> Words:
    written = Strings.cut(text.raw, text.origin[starts], text.origin[ends])
    return Words(hashes, Strings.cut(text.codes, starts, ends), written)


def merge(parts: Sequence[Counts], order: NDArray | None = None) -> Counts:
    """The parts' documents over the union of their words. With `order`, only those that it lists."""
    distinct, first_seen, ids = number(np.concatenate([part.words.hashes for part in parts]))
    starts = offsets(np.array([len(part.words.hashes) for part in parts]))
    # Each word's spelling is taken from the first part that has it.
    new_in_part = np.split(first_seen, np.searchsorted(first_seen, starts[1:-1]))
    fresh = threads.run_all(lambda n: parts[n].words.take(new_in_part[n] - starts[n]), range(1, len(parts)))
    words = _joined(distinct, [parts[0].words, *fresh])
    matrix = stack(
        [rows_of(part.matrix) for part in parts], len(distinct), np.split(ids, starts[1:-1]), order
    )
    keys = np.concatenate([part.keys for part in parts])
    return Counts(words, matrix, keys if order is None else keys[order])


def _joined(hashes: Hashes, parts: Sequence[Words]) -> Words:
    return Words(hashes, Strings.join([p.folded for p in parts]), Strings.join([p.written for p in parts]))
