"""Hashing, and arithmetic on sparse rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.compiled import helper, kernel, prefetch, vector_kernel

Hashes = NDArray[np.int64]
Indexes = NDArray[np.int32]
Floats = NDArray[np.floating]

HASH_SEED = 0x243F6A8885A308D3
_MULTIPLIER = np.uint64(0x5851F42D4C957F2D)  # unsigned: numba leaves signed overflow undefined
_LOOKAHEAD = 12


class Rows(NamedTuple):
    """The three arrays of a CSR matrix."""

    indptr: Indexes
    indices: Indexes
    data: Floats


@helper
def mix(state: int, value: int) -> int:
    product = np.uint64(state ^ value) * _MULTIPLIER
    return int(np.int64(product ^ product >> np.uint64(32)))


@helper
def hash_span(state: int, codes: NDArray[np.uint32], start: int, end: int) -> int:
    for i in range(start, end):
        state = mix(state, codes[i])
    return state


@kernel
def hash_spans(codes: NDArray[np.uint32], starts: NDArray[np.int64], hashes: Hashes) -> None:
    for i in range(len(hashes)):
        hashes[i] = hash_span(HASH_SEED, codes, starts[i], starts[i + 1])


@kernel
def hash_texts(data: NDArray, starts: NDArray[np.int64], ends: NDArray[np.int64], hashes: Hashes) -> None:
    for i in range(len(hashes)):
        hashes[i] = hash_span(HASH_SEED, data, starts[i], ends[i])


@kernel
def hash_entries(rows: Rows, bits: NDArray[np.uint32], hashes: Hashes) -> None:
    """Hash each row, whatever the order of its entries. `bits` is the data, viewed as integers."""
    width = len(bits) // max(len(rows.data), 1)
    for row in range(len(hashes)):
        total = 0
        for j in range(rows.indptr[row], rows.indptr[row + 1]):
            total ^= mix(hash_span(mix(HASH_SEED, rows.indices[j]), bits, j * width, (j + 1) * width), 1)
        hashes[row] = total


@kernel
def number(hashes: Hashes, table: Indexes, distinct: Hashes, ids: Indexes, first_seen: Indexes) -> int:
    """Number the distinct hashes as they first appear. Returns how many, or -1 if the table is too small."""
    count, mask = 0, len(table) - 1
    for i in range(len(hashes)):
        slot = hashes[i] & mask
        while table[slot] and distinct[table[slot] - 1] != hashes[i]:
            slot = (slot + 1) & mask
        if table[slot] == 0:
            if 2 * count > mask:
                return -1
            distinct[count], first_seen[count] = hashes[i], i
            count += 1
            table[slot] = count
        ids[i] = table[slot] - 1
    return count


@helper
def add_row_product(rows: Rows, row: int, dense: Floats, product: Floats) -> None:
    """Add one row @ dense to the vector `product`, four entries at a time."""
    indices, data, last = rows.indices, rows.data, len(rows.indices) - 1
    j, end = np.int64(rows.indptr[row]), rows.indptr[row + 1]
    while j + 4 <= end:
        for ahead in range(j + _LOOKAHEAD, j + _LOOKAHEAD + 4):
            for column in range(0, min(len(product), 64), 16):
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
def place_rows(rows: Rows, places: NDArray[np.int64], columns: Indexes, into: Rows) -> None:
    """Copy each row to its place in `into`, whose indptr is set. `columns`, unless empty, renumbers them."""
    for row in range(len(places)):
        start, target = np.uint64(rows.indptr[row]), np.uint64(into.indptr[places[row]])
        for j in range(np.uint64(rows.indptr[row + 1] - rows.indptr[row])):
            column = rows.indices[start + j]
            into.indices[target + j] = columns[np.uint32(column)] if len(columns) else column
            into.data[target + j] = rows.data[start + j]
