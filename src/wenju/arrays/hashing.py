"""Identity and order by content, on which a result's independence of input order rests."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import kernels
from wenju.arrays.kernels import Hashes, Indexes
from wenju.arrays.sparse import rows_of


def hash_spans(codes: NDArray[np.uint32], starts: NDArray[np.int64]) -> Hashes:
    hashes = np.empty(len(starts) - 1, np.int64)
    kernels.hash_spans(codes, starts, hashes)
    return hashes


def hash_rows(matrix: NDArray | csr_array) -> Hashes:
    if isinstance(matrix, np.ndarray):
        bits = np.ascontiguousarray(matrix + 0.0).view(np.uint32)  # adding 0 turns -0.0 into 0.0
        return hash_spans(bits.ravel(), np.arange(len(bits) + 1) * bits.shape[1])
    hashes = np.empty(matrix.shape[0], np.int64)
    kernels.hash_entries(rows_of(matrix), matrix.data.view(np.uint32), hashes)
    return hashes


def number(hashes: Hashes) -> tuple[Hashes, Indexes, Indexes]:
    """Like np.unique with index and inverse, but in order of appearance and in linear time."""
    ids, slots, found = np.empty(len(hashes), np.int32), 1 << (len(hashes) // 8).bit_length(), -1
    while found < 0:
        slots *= 4
        distinct, first_seen = np.empty(slots // 2, np.int64), np.empty(slots // 2, np.int32)
        found = kernels.number(hashes, np.zeros(slots, np.int32), distinct, ids, first_seen)
    return distinct[:found].copy(), first_seen[:found], ids


def positions(known: Hashes, wanted: Hashes) -> Indexes:
    """Each wanted hash's place among the distinct `known` ones. Others are numbered on from there."""
    return number(np.concatenate([known, wanted]))[2][len(known) :]


def lookup(known: Hashes, wanted: Hashes) -> NDArray[np.intp]:
    """The first place of each wanted hash among the `known` ones, which may repeat, or -1."""
    _, first_seen, ids = number(np.concatenate([known, wanted]))
    places = first_seen[ids[len(known) :]].astype(np.intp)
    return np.where(places < len(known), places, -1)
