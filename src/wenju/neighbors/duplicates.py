"""Near-duplicates by the Jaccard overlap of shingles. MinHash suggests pairs; each is then verified."""

import math

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_spans, number
from wenju.arrays.kernels import Indexes
from wenju.neighbors import duplicate_kernels
from wenju.neighbors.duplicate_kernels import HASHES, Buckets, Groups, Room, Shingled
from wenju.runtime import threads

_MULTIPLIERS = np.random.default_rng(0).integers(1 << 32, size=HASHES, dtype=np.uint32) | np.uint32(1)
_MISSED_AT_THRESHOLD = 0.005  # the accepted chance that a pair just at the threshold shares no bucket
_DEVIATIONS = 4  # a pair is checked unless its signatures agree this many standard deviations too little
_SYMBOLS_PER_TASK = 500_000
_SEQUENCES_PER_STEP = 5_000


def find_duplicates(sets: Shingled, threshold: float, fixed: int = 0) -> Groups:
    """Longest first, each sequence joins the most similar kept one that passes the threshold, or is kept.

    So no group grows by chaining. Equal lengths go by content, then by position. Empty sequences stay alone.
    The last `fixed` sequences are all kept, whatever their length, and so any of the others may join them.
    """
    lengths = np.diff(sets.starts)
    groups = Groups(np.arange(len(lengths), dtype=np.int32), np.ones(len(lengths)))
    longest = int(lengths.max(initial=0))
    signatures = _signatures(sets, longest)
    buckets = _buckets(signatures, threshold)
    order = np.lexsort((hash_spans(sets.symbols, sets.starts), -lengths)).astype(np.int32)
    # A sequence that shares no bucket with another cannot be a copy.
    order = order[(lengths[order] > 0) & (buckets.slots.max(axis=1) >= 0)[order]]
    least_agreement = int(HASHES * threshold - _DEVIATIONS * math.sqrt(HASHES * threshold * (1 - threshold)))
    tables = np.empty(8 * longest + 8, np.int64), np.empty(8 * longest + 8, np.uint8)
    room = Room(
        np.empty(longest, np.int64), np.empty(longest, np.int64), *tables, np.full(len(lengths), -1, np.int32)
    )
    is_fixed = order >= len(lengths) - fixed
    # The fixed sequences go first, under limits that no pair can reach, so that all are kept.
    unreachable, limits = (1.0, HASHES + 1), (float(threshold), least_agreement)
    for part, own_limits in ((order[is_fixed], unreachable), (order[~is_fixed], limits)):
        for start in range(0, len(part), _SEQUENCES_PER_STEP):  # in steps, so that Ctrl-C is heard
            step = part[start : start + _SEQUENCES_PER_STEP]
            duplicate_kernels.fold(sets, step, signatures, buckets, own_limits, room, groups)
    return groups


def _signatures(sets: Shingled, longest: int) -> NDArray[np.uint16]:
    signatures = np.empty((len(sets.starts) - 1, HASHES), np.uint16)

    def fill(start: int, stop: int) -> None:
        part = sets._replace(starts=sets.starts[start : stop + 1])
        duplicate_kernels.sign(
            part,
            _MULTIPLIERS,
            np.empty(longest, np.int64),
            np.empty_like(_MULTIPLIERS),
            signatures[start:stop],
        )

    threads.over_rows(
        fill, len(signatures), _SYMBOLS_PER_TASK * len(signatures) // (len(sets.symbols) + 1) + 1
    )
    return signatures


def _buckets(signatures: NDArray[np.uint16], threshold: float) -> Buckets:
    """Bucket the signatures by band, with the widest bands in which a pair at the threshold still meets."""
    widths = [w for w in range(2, 17) if (1 - threshold**w) ** (HASHES // w) <= _MISSED_AT_THRESHOLD]
    width, count = max(widths, default=1), len(signatures)

    def shared_slots(band: int) -> Indexes:
        values = signatures[:, band * width : (band + 1) * width].astype(np.uint32)
        ids = number(hash_spans(values.ravel(), np.arange(count + 1) * width))[2]
        return np.where(np.bincount(ids)[ids] > 1, ids + np.int32(band * count), np.int32(-1))

    slots = np.stack(list(threads.each(shared_slots, range(HASHES // width))), axis=1)
    return Buckets(slots, np.full(slots.size, -1, np.int32), np.empty_like(slots))
