"""Hashing, copying spans, and arithmetic on sparse rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.compiled import helper, kernel, prefetch, vector_kernel

Hashes = NDArray[np.int64]
Indexes = NDArray[np.int32]
Floats = NDArray[np.floating]
# Kernels often make an index unsigned, since numba checks a signed one for being negative at every use.
Integer = int | np.integer

HASH_SEED = 0x243F6A8885A308D3
_MULTIPLIER = np.uint64(0x5851F42D4C957F2D)  # unsigned, since numba leaves signed overflow undefined
_LOOKAHEAD = 12  # entries; what is fetched this early has arrived from memory when it is needed
_FLOATS_PER_CACHE_LINE, _FLOATS_FETCHED = 16, 64  # the processor fetches the rest of a longer row by itself
_SORTED_ONE_IN = 16  # a sum that fills this share of the columns is listed in order, which then costs little
_FIRST_SLOTS = 1 << 12  # a hash table starts small enough to stay in the processor's cache


class Rows(NamedTuple):
    """The three arrays of a CSR matrix."""

    indptr: Indexes
    indices: Indexes
    data: Floats


@helper
def mix(state: int, value: int) -> int:
    """The hash after one more value. Saved results depend on it, so it must never change."""
    product = np.uint64(state ^ value) * _MULTIPLIER
    return int(np.int64(product ^ product >> np.uint64(32)))


@helper
def hash_span(state: int, codes: NDArray, start: Integer, end: Integer) -> int:
    for i in range(np.uint64(start), np.uint64(end)):
        state = mix(state, codes[i])
    return state


@kernel
def hash_spans(
    state: int, codes: NDArray, starts: NDArray[np.int64], ends: NDArray[np.int64], hashes: Hashes
) -> None:
    """Hash each codes[starts[i]:ends[i]], going on from `state`."""
    for i in range(len(hashes)):
        hashes[i] = hash_span(state, codes, starts[i], ends[i])


@kernel
def copy_spans(source: NDArray, firsts: NDArray[np.int64], bounds: NDArray[np.int64], into: NDArray) -> None:
    """Fill each into[bounds[i]:bounds[i + 1]] from the source, starting at firsts[i]."""
    for span in range(len(firsts)):
        first, target = np.uint64(firsts[span]), np.uint64(bounds[span])
        for i in range(np.uint64(bounds[span + 1] - bounds[span])):
            into[target + i] = source[first + i]


@kernel
def hash_entries(rows: Rows, bits: NDArray[np.uint32], hashes: Hashes) -> None:
    """Hash each row, whatever the order of its entries. `bits` is the data, viewed as integers."""
    width = len(bits) // max(len(rows.data), 1)
    for row in range(len(hashes)):
        total = 0
        for j in range(rows.indptr[row], rows.indptr[row + 1]):
            total ^= mix(hash_span(mix(HASH_SEED, rows.indices[j]), bits, j * width, (j + 1) * width), 1)
        hashes[row] = total


@helper
def _slot_of(value: int, table: Indexes, mask: int, distinct: Hashes) -> int:
    """The slot that holds the value's number plus one, or else the empty slot where that would go."""
    # Callers also pass counts and other values that are far from random, so each is scrambled first.
    slot = np.uint64(value) * _MULTIPLIER >> np.uint64(32) & np.uint64(mask)
    while table[slot] and distinct[np.uint32(table[slot] - 1)] != value:
        slot = (slot + np.uint64(1)) & np.uint64(mask)
    return slot  # type: ignore[return-value]


@kernel
def fill_table(distinct: Hashes, table: Indexes) -> None:
    """Enter distinct hashes in a zeroed table, whose length is a power of two and more than theirs."""
    for place in range(len(distinct)):
        table[_slot_of(distinct[place], table, len(table) - 1, distinct)] = place + 1


@kernel
def find_in_table(distinct: Hashes, table: Indexes, wanted: Hashes, places: Indexes) -> None:
    """Set each wanted hash's place among the distinct ones, or -1."""
    for i in range(len(wanted)):
        places[i] = table[_slot_of(wanted[i], table, len(table) - 1, distinct)] - 1


@kernel
def number(hashes: Hashes, room: Indexes, distinct: Hashes, ids: Indexes, first_seen: Indexes) -> int:
    """Number the distinct hashes as they first appear, and return how many there are.

    The hash table is the start of `room`, and grows whenever it is a quarter full. The length of `room` is a
    power of two, and more than that of `hashes`.
    """
    count, mask = 0, -1
    for i in range(len(hashes)):
        if 4 * count > mask and mask + 1 < len(room):
            mask = min(max(4 * (mask + 1), _FIRST_SLOTS), len(room)) - 1
            for emptied in range(np.uint64(mask + 1)):
                room[emptied] = 0
            for known in range(count):
                room[_slot_of(distinct[known], room, mask, distinct)] = known + 1
        slot = _slot_of(hashes[i], room, mask, distinct)
        if room[slot] == 0:
            distinct[count], first_seen[count] = hashes[i], i
            count += 1
            room[slot] = count
        ids[i] = room[slot] - 1
    return count


@helper
def add_row_product(rows: Rows, row: int, dense: Floats, product: Floats) -> None:
    """Add one row @ dense to the vector `product`, four entries at a time."""
    indices, data, last = rows.indices, rows.data, len(rows.indices) - 1
    j, end = np.int64(rows.indptr[row]), rows.indptr[row + 1]
    while j + 4 <= end:
        for ahead in range(j + _LOOKAHEAD, j + _LOOKAHEAD + 4):
            for column in range(0, min(len(product), _FLOATS_FETCHED), _FLOATS_PER_CACHE_LINE):
                prefetch(dense, np.uint32(indices[min(ahead, last)]) * dense.shape[1] + column)
        a = np.uint32(indices[j])
        b = np.uint32(indices[j + 1])
        c = np.uint32(indices[j + 2])
        d = np.uint32(indices[j + 3])
        p, q, r, s = data[j], data[j + 1], data[j + 2], data[j + 3]
        for column in range(len(product)):
            product[column] += (
                p * dense[a, column] + q * dense[b, column] + r * dense[c, column] + s * dense[d, column]
            )
        j += 4
    for rest in range(j, end):
        a, p = np.uint32(indices[rest]), data[rest]
        for column in range(len(product)):
            product[column] += p * dense[a, column]


@kernel
def multiply(rows: Rows, dense: Floats, product: Floats) -> None:
    """Add rows @ dense to product."""
    for row in range(len(product)):
        add_row_product(rows, row, dense, product[row])


@vector_kernel
def row_sums(rows: Rows, sums: NDArray[np.float64], squares: NDArray[np.float64]) -> None:
    for row in range(len(sums)):
        total = square = 0.0
        for j in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
            total += rows.data[j]
            square += np.float64(rows.data[j]) * rows.data[j]
        sums[row], squares[row] = total, square


@kernel
def column_sums(rows: Rows, sums: NDArray[np.float64], filled: NDArray[np.int64]) -> None:
    for j in range(len(rows.data)):
        sums[np.uint32(rows.indices[j])] += rows.data[j]
        filled[np.uint32(rows.indices[j])] += 1


@kernel
def scale(rows: Rows, by_row: Floats, by_column: Floats, scaled: Floats) -> None:
    for row in range(len(by_row)):
        for j in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
            scaled[j] = rows.data[j] * by_row[row] * by_column[np.uint32(rows.indices[j])]


@kernel
def add_groups(rows: Rows, groups: Rows, held: Floats, listed: NDArray[np.bool_], sums: Rows) -> int:
    """Make row i of `sums` the sum of the rows that row i of `groups` lists. Returns the entries written.

    `held` and `listed` are zeroed room for each column. `sums` has room for one entry more than it needs.
    """
    size = 0
    for group in range(len(groups.indptr) - 1):
        sums.indptr[group] = first = size
        for row in groups.indices[groups.indptr[group] : groups.indptr[group + 1]]:
            for j in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
                column = np.uint32(rows.indices[j])
                sums.indices[np.uint64(size)] = column  # It is overwritten unless the column is new.
                size += not listed[column]
                held[column], listed[column] = held[column] + rows.data[j], True
        if len(held) < _SORTED_ONE_IN * (size - first):
            size = first
            for candidate in range(len(held)):
                sums.indices[np.uint64(size)] = candidate
                size += listed[candidate]
        end, size = size, first
        for column in sums.indices[first:end]:
            sums.indices[size], sums.data[size] = column, held[column]
            size += held[column] != 0
            held[column], listed[column] = 0, False
    sums.indptr[len(groups.indptr) - 1] = size
    return size


@kernel
def place_rows(rows: Rows, places: NDArray[np.int64], columns: Indexes, into: Rows) -> None:
    """Copy each row to its place in `into`, whose indptr is set. A row whose place is -1 is left out.

    `columns` gives each column its new number. If it is empty, they keep their numbers.
    """
    for row in range(len(places)):
        if places[row] < 0:
            continue
        start, target = np.uint64(rows.indptr[row]), np.uint64(into.indptr[places[row]])
        for j in range(np.uint64(rows.indptr[row + 1] - rows.indptr[row])):
            column = rows.indices[start + j]
            into.indices[target + j] = columns[np.uint32(column)] if len(columns) else column
            into.data[target + j] = rows.data[start + j]
