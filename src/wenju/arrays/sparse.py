"""Operations on CSR matrices that SciPy does slowly or on one thread. Entries keep their order."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import kernels
from wenju.arrays.kernels import Floats, Indexes, Rows
from wenju.runtime import threads
from wenju.runtime.errors import InputError

Matrix: TypeAlias = Any  # an ndarray or a csr_array; SciPy has no types to form the union with

_ENTRIES_PER_TASK = 200_000  # with fewer, handing a task to a thread costs more than it saves


def rows_of(matrix: csr_array, start: int = 0, stop: int | None = None) -> Rows:
    """The rows from `start` to `stop` for a kernel. Nothing is copied, so indptr may not start at 0."""
    indptr = matrix.indptr[start : None if stop is None else stop + 1]
    return Rows(indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False), matrix.data)


def matrix_of(rows: Rows, columns: int) -> csr_array:
    return csr_array((rows.data, rows.indices, rows.indptr), shape=(len(rows.indptr) - 1, columns))


def widened(matrix: csr_array, columns: int) -> csr_array:
    """The same rows, with empty columns added at the end."""
    return matrix if columns == matrix.shape[1] else matrix_of(rows_of(matrix), columns)


def offsets(lengths: NDArray) -> NDArray[np.int64]:
    """Where each of the runs with these lengths starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def gathered(source: NDArray, starts: NDArray, ends: NDArray) -> tuple[NDArray, NDArray[np.int64]]:
    """The spans source[starts[i]:ends[i]] end to end, and their `offsets` there."""
    bounds = offsets(ends - starts)
    spans = np.empty(bounds[-1], source.dtype)
    kernels.copy_spans(source, np.ascontiguousarray(starts, np.int64), bounds, spans)
    return spans, bounds


def rows_per_task(matrix: csr_array) -> int:
    """How many of the matrix's rows are worth a task of their own."""
    return int(_ENTRIES_PER_TASK * matrix.shape[0] // (matrix.nnz + 1) + 1)


def multiply(matrix: csr_array, dense: Floats, start: int = 0, stop: int | None = None) -> Floats:
    """matrix[start:stop] @ dense"""
    count = (matrix.shape[0] if stop is None else stop) - start
    dense = np.ascontiguousarray(dense, matrix.dtype)
    product = np.zeros((count, dense.shape[1]), matrix.dtype)

    def fill(first: int, last: int) -> None:
        kernels.multiply(rows_of(matrix, start + first, start + last), dense, product[first:last])

    threads.over_rows(fill, count, rows_per_task(matrix))
    return product


def row_sums(matrix: csr_array) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each row's sum, and its sum of squares."""
    sums, squares = np.empty((2, matrix.shape[0]))
    kernels.row_sums(rows_of(matrix), sums, squares)
    return sums, squares


def column_sums(matrix: csr_array) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Each column's sum, and its number of entries."""
    sums, filled = np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1], np.int64)
    kernels.column_sums(rows_of(matrix), sums, filled)
    return sums, filled


def scaled(matrix: csr_array, by_row: Floats | None = None, by_column: Floats | None = None) -> csr_array:
    """The matrix with each row, each column or both multiplied by a factor."""
    by_row = np.ones(matrix.shape[0]) if by_row is None else by_row.astype(np.float64)
    by_column = np.ones(matrix.shape[1]) if by_column is None else by_column.astype(np.float64)
    rows, data = rows_of(matrix), np.empty_like(matrix.data)
    kernels.scale(rows, by_row, by_column, data)
    return matrix_of(rows._replace(data=data), matrix.shape[1])


def squared_lengths(matrix: Matrix) -> Floats:
    return np.einsum("ij,ij->i", matrix, matrix) if isinstance(matrix, np.ndarray) else row_sums(matrix)[1]


def reciprocal(values: Floats) -> Floats:
    """1 / values, with 0 for 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def unit_rows(matrix: Matrix) -> Matrix:
    by_row = reciprocal(np.sqrt(squared_lengths(matrix)))
    return matrix * by_row[:, None] if isinstance(matrix, np.ndarray) else scaled(matrix, by_row)


def group_sums(matrix: csr_array, labels: NDArray, groups: int) -> csr_array:
    """The sum of each group's rows, as (groups, columns). Rows labelled -1 are in no group."""
    members = np.argsort(labels, kind="stable").astype(np.int32)[np.count_nonzero(labels < 0) :]
    starts = offsets(np.bincount(labels[members], minlength=groups)).astype(np.int32)
    most = int(
        np.minimum(np.bincount(labels[members], np.diff(matrix.indptr)[members]), matrix.shape[1]).sum()
    )
    sums = Rows(np.empty_like(starts), np.empty(most + 1, np.int32), np.empty(most + 1, matrix.dtype))
    held, listed = np.zeros(matrix.shape[1], matrix.dtype), np.zeros(matrix.shape[1], np.bool_)
    size = kernels.add_groups(rows_of(matrix), Rows(starts, members, held[:0]), held, listed, sums)
    return matrix_of(Rows(sums.indptr, sums.indices[:size].copy(), sums.data[:size].copy()), matrix.shape[1])


def stack(
    blocks: Sequence[Rows], width: int, columns: Sequence[Indexes] = (), order: NDArray | None = None
) -> csr_array:
    """The blocks' rows one after another or, with `order`, only the distinct rows that it lists.

    `columns` gives the columns of each block their new numbers.
    """
    lengths = np.concatenate([np.diff(block.indptr) for block in blocks])
    order = np.arange(len(lengths)) if order is None else order
    starts, firsts = offsets(lengths[order]), offsets(np.array([len(block.indptr) - 1 for block in blocks]))
    if starts[-1] >= 2**31:
        raise InputError("this input has over 2 billion distinct words across its documents: split it")
    whole = Rows(starts.astype(np.int32), np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
    places = np.full(len(lengths), -1, np.int64)
    places[order] = np.arange(len(order))

    def copy(block: int) -> None:
        renumbered = columns[block] if columns else whole.indices[:0]
        kernels.place_rows(blocks[block], places[firsts[block] : firsts[block + 1]], renumbered, whole)

    threads.run_all(copy, range(len(blocks)))
    return matrix_of(whole, width)
