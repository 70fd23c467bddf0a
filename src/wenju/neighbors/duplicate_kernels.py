"""MinHash signatures, and the greedy walk that verifies what they suggest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import HASH_SEED, Hashes, Indexes, hash_span, mix
from wenju.runtime.compiled import helper, kernel

Words = NDArray[np.uint32]

HASHES = 128
_LONGEST_WALK = 64  # copies also meet in uncrowded buckets, so a template's crowd need not be searched


class Shingled(NamedTuple):
    """Sequence i is symbols[starts[i]:starts[i + 1]], seen as the set of its runs of `width` symbols."""

    symbols: NDArray[np.uint32]
    starts: NDArray[np.int64]
    width: int


class Buckets(NamedTuple):
    """For each band, chains of the kept sequences whose signatures agree there."""

    slots: Indexes  # (sequences, bands): the bucket of each, or -1 if it is alone there
    newest: Indexes  # by bucket
    older: Indexes  # (sequences, bands)


class Room(NamedTuple):
    own: Hashes  # (longest,)
    other: Hashes
    table: Hashes  # (8 * longest + 8,)
    marks: NDArray[np.uint8]
    tried_by: Indexes  # (sequences,), starting at -1


class Groups(NamedTuple):
    kept: Indexes  # for each sequence, the one that it is a copy of, or itself
    similarity: NDArray[np.float64]


@helper
def _shingles(sets: Shingled, item: int, hashes: Hashes) -> int:
    """A sequence shorter than a shingle is one shingle."""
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
    """`hashes` and `least` are room for one sequence's shingles and minima."""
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
        for band in range(buckets.slots.shape[1] if best == 0 else 0):
            slot = buckets.slots[item, band]
            if slot >= 0:
                buckets.older[item, band], buckets.newest[slot] = buckets.newest[slot], item
