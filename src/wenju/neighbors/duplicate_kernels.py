"""Kernels that make MinHash signatures, and check the pairs whose signatures agree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import HASH_SEED, Hashes, Indexes, hash_span, mix
from wenju.runtime.compiled import helper, kernel

Words = NDArray[np.uint32]

HASHES = 128  # the length of a signature; more would estimate overlaps better, and take longer
# Only this many sequences of a bucket are tried. Texts from one template crowd a bucket, but true copies also
# meet in uncrowded ones.
_LONGEST_WALK = 64


class Shingled(NamedTuple):
    """Sequence i is symbols[starts[i]:starts[i + 1]], seen as the set of its runs of `width` symbols."""

    symbols: NDArray[np.uint32]
    starts: NDArray[np.int64]
    width: int


class Buckets(NamedTuple):
    """Linked lists of the kept sequences whose signatures agree in a band, a slice of the signature."""

    slots: Indexes  # (sequences, bands): the bucket of each, or -1 if it is alone there
    newest: Indexes  # for each bucket, the sequence added last, or -1
    older: Indexes  # (sequences, bands): the sequence added to the same bucket before this one, or -1


class Room(NamedTuple):
    """Scratch space for `fold`, since kernels cannot allocate."""

    own: Hashes  # (longest,): the shingles of the sequence in hand
    other: Hashes  # (longest,): the shingles of a candidate
    table: Hashes  # (8 * longest + 8,): a hash table of the shingles of both
    marks: NDArray[np.uint8]  # for each slot of the table: 0 if empty, 1 if own, 2 if other, 3 if both
    tried_by: Indexes  # (sequences,): the last sequence that was compared with each; -1 at first


class Groups(NamedTuple):
    kept: Indexes  # for each sequence, the one that it is a copy of, or itself
    similarity: NDArray[np.float64]  # its Jaccard overlap with that one


@helper
def _shingles(sets: Shingled, item: int, hashes: Hashes) -> int:
    """Write a sequence's shingles to `hashes`, and return their number. A very short sequence has one."""
    start, end = sets.starts[item], sets.starts[item + 1]
    width = min(sets.width, end - start)
    count = end - start - width + 1 if width else 0
    for i in range(count):
        hashes[i] = hash_span(HASH_SEED, sets.symbols, start + i, start + i + width)
    return count


@kernel
def sign(
    sets: Shingled, multipliers: Words, hashes: Hashes, least: Words, signatures: NDArray[np.uint16]
) -> None:
    """Fill `signatures`, (sequences, HASHES). `hashes` and `least` are scratch space for one sequence."""
    for item in range(len(signatures)):
        for j in range(HASHES):
            least[j] = 0xFFFFFFFF
        for i in range(_shingles(sets, item, hashes)):
            shingle = np.uint32(hashes[i] | 1)
            for j in range(len(multipliers)):
                least[j] = min(least[j], np.uint32(multipliers[j] * shingle))
        for j in range(HASHES):
            signatures[item, j] = mix(HASH_SEED, least[j])


@helper
def _jaccard(first: Hashes, second: Hashes, table: Hashes, marks: NDArray[np.uint8]) -> float:
    """The number of distinct shingles in both lists, over the number in either."""
    mask = 7
    while mask < 2 * (len(first) + len(second)):
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        marks[slot] = 0
    union = shared = 0
    for side, hashes in ((1, first), (2, second)):
        for shingle in hashes:
            slot = shingle & mask
            while marks[slot] and table[slot] != shingle:
                slot = (slot + 1) & mask
            union += marks[slot] == 0
            shared += marks[slot] == 1 and side == 2
            table[slot], marks[slot] = shingle, marks[slot] | side
    return shared / union


@kernel
def fold(
    sets: Shingled,
    order: Indexes,
    signatures: NDArray[np.uint16],
    buckets: Buckets,
    limits: tuple[float, int],
    room: Room,
    groups: Groups,
) -> None:
    """In order, fold each sequence into the most similar kept one, or keep it.

    `limits` are the threshold, and the fewest agreeing hashes that are worth verifying.
    """
    threshold, least_agreement = limits
    own, other, table, marks, tried_by = room
    for item in order:
        size, best = 0, 0.0
        for band in range(buckets.slots.shape[1]):
            slot = buckets.slots[item, band]
            candidate, walked = buckets.newest[slot] if slot >= 0 else -1, 0
            while candidate >= 0 and walked < _LONGEST_WALK:
                if tried_by[candidate] != item:
                    tried_by[candidate], agreement = item, 0
                    for j in range(HASHES):
                        agreement += signatures[item, j] == signatures[candidate, j]
                    if agreement >= least_agreement:
                        size = size or _shingles(sets, item, own)
                        score = _jaccard(own[:size], other[: _shingles(sets, candidate, other)], table, marks)
                        if score >= threshold and score > best:
                            best, groups.kept[item], groups.similarity[item] = score, candidate, score
                candidate, walked = buckets.older[candidate, band], walked + 1
        if best > 0:  # Only kept sequences go into the buckets.
            continue
        for band in range(buckets.slots.shape[1]):
            slot = buckets.slots[item, band]
            if slot >= 0:
                buckets.older[item, band], buckets.newest[slot] = buckets.newest[slot], item
