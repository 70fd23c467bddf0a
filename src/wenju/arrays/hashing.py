"""Hashes of content, and tables of them. Ordering by hash makes a result independent of the input's order."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import kernels
from wenju.arrays.kernels import HASH_SEED, Hashes, Indexes
from wenju.arrays.sparse import rows_of


def hash_spans(
    codes: NDArray, starts: NDArray, ends: NDArray | None = None, state: int = HASH_SEED
) -> Hashes:
    """The hash of each codes[starts[i]:ends[i]]. Without `ends`, each span ends where the next starts.

    With the hash of a prefix as `state`, each span is hashed as if it had that prefix.
    """
    if ends is None:
        starts, ends = starts[:-1], starts[1:]
    hashes = np.empty(len(starts), np.int64)
    kernels.hash_spans(state, codes, starts, ends, hashes)
    return hashes


def hash_rows(matrix: NDArray | csr_array) -> Hashes:
    if isinstance(matrix, np.ndarray):
        bits = np.ascontiguousarray(matrix + 0.0).view(np.uint32)  # adding 0 turns -0.0 into 0.0
        return hash_spans(bits.ravel(), np.arange(len(bits) + 1) * bits.shape[1])
    hashes = np.empty(matrix.shape[0], np.int64)
    kernels.hash_entries(rows_of(matrix), matrix.data.view(np.uint32), hashes)
    return hashes


def number(hashes: Hashes) -> tuple[Hashes, Indexes, Indexes]:
    """The distinct hashes in order of appearance, where each first stands, and each hash's place among them.

    It is like np.unique with index and inverse, but takes linear time.
    """
    size = len(hashes)
    distinct, first_seen, ids = np.empty(size, np.int64), np.empty(size, np.int32), np.empty(size, np.int32)
    found = kernels.number(hashes, np.empty(_table_size(size), np.int32), distinct, ids, first_seen)
    return distinct[:found].copy(), first_seen[:found].copy(), ids


class HashTable:
    """Finds hashes among known ones, which may repeat. Keep it if the same ones are searched often."""

    def __init__(self, known: Hashes) -> None:
        self._distinct, first_seen, _ = number(np.asarray(known, np.int64))
        self._places = np.append(first_seen, -1).astype(np.intp)  # The last entry keeps -1 as it is.
        self._table = np.zeros(_table_size(len(self._distinct)), np.int32)
        kernels.fill_table(self._distinct, self._table)

    def find(self, wanted: Hashes) -> NDArray[np.intp]:
        """The first place of each wanted hash among the known ones, or -1."""
        found = np.empty(len(wanted), np.int32)
        kernels.find_in_table(self._distinct, self._table, np.asarray(wanted, np.int64), found)
        return self._places[found]

    def holds(self, wanted: Hashes) -> NDArray[np.bool_]:
        return self.find(wanted) >= 0


def lookup(known: Hashes, wanted: Hashes) -> NDArray[np.intp]:
    """The first place of each wanted hash among the known ones, or -1."""
    if len(known) <= len(wanted):
        return HashTable(known).find(wanted)
    # A table of the shorter list is quicker to make and to search.
    table = HashTable(wanted)
    answers = table.find(known)
    found = np.flatnonzero(answers >= 0)
    places = np.full(len(wanted), len(known), np.intp)
    np.minimum.at(places, answers[found], found)
    return np.where(places < len(known), places, -1)[table.find(wanted)]


def _table_size(entries: int) -> int:
    """A power of two that leaves at least half of a table empty."""
    return 2 << entries.bit_length()
