"""Each query's nearest rows, approximately, with bounded work for a query so that the search is linear.

Candidates come from an inverted index of each row's heaviest entries, and are then scored exactly. The index
is sorted by day and then by heaviest column. A query reads only the part of a long posting list around where
it would be sorted itself, which holds its likeliest matches. Small inputs are searched exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes, Rows
from wenju.neighbors import near_kernels
from wenju.neighbors.match_kernels import Matches
from wenju.neighbors.matches import no_matches, top_matches
from wenju.neighbors.near_kernels import Effort, Index, Queries, Room
from wenju.runtime import threads

EXACT_ROWS = 2_000  # up to here, the exact search costs no more
INDEXED_COLUMNS = 16  # a row's heaviest entries that are indexed; close rows nearly always share one
POSTINGS_READ = 600  # for each query; reading three times as many changes one label in a hundred
CANDIDATES_PER_MATCH = 2  # the index's scores are partial, so more rows than wanted are scored exactly
_QUERIES_PER_TASK = 2_000


class Dated(NamedTuple):
    """Rows, and the day of each."""

    rows: csr_array  # positive entries, heaviest first, as `heaviest` leaves them
    days: Floats  # float32, NaN where unknown


def heaviest(matrix: csr_array, width: int) -> csr_array:
    """Each row cut to its `width` heaviest entries, heaviest first. Entries must be positive."""
    return heaviest_means(matrix, np.arange(matrix.shape[0]), width)[0]


def heaviest_means(matrix: csr_array, labels: NDArray, width: int) -> tuple[csr_array, NDArray[np.float64]]:
    """Each label's mean row, cut as in `heaviest`, and its squared length before the cut. -1 is no label."""
    count, columns = labels.max(initial=-1) + 1, matrix.shape[1]
    # Sorted by label, the rows labelled -1 come first. So where each label ends, the next one starts.
    ends = np.cumsum(np.bincount(labels + 1, minlength=count + 1), dtype=np.int32)
    groups = Rows(ends, np.argsort(labels, kind="stable").astype(np.int32), matrix.data[:0])
    most = int(np.minimum(np.bincount(labels + 1, np.diff(matrix.indptr))[1:], width).sum())
    means = Rows(np.zeros(count + 1, np.int32), np.empty(most, np.int32), np.empty(most, np.float32))
    room, squares = (np.zeros(columns, np.float32), np.empty(columns + 1, np.int32)), np.empty(count)
    size = near_kernels.heaviest_means(sparse.rows_of(matrix), groups, width, room, means, squares)
    return sparse.matrix_of(Rows(means.indptr, means.indices[:size], means.data[:size]), columns), squares


def pair_products(first: csr_array, first_rows: NDArray, second: csr_array, second_rows: NDArray) -> Floats:
    """For each i, the dot product of first[first_rows[i]] and second[second_rows[i]]."""
    order = np.argsort(first_rows, kind="stable")
    pairs = np.stack([first_rows[order], second_rows[order]], axis=1).astype(np.int32)
    products, held = np.empty(len(pairs), np.float32), np.zeros(first.shape[1], np.float32)
    near_kernels.pair_products(sparse.rows_of(first), sparse.rows_of(second), pairs, held, products)
    return products[np.argsort(order)]


def near_matches(
    queries: Dated, asked: NDArray, rows: Dated, among: NDArray, n: int, postings: int | None = None
) -> Matches:
    """For each query in `asked`, its n best of the rows in `among`, by dot product, lowered if days apart.

    Both lists are ascending row numbers. If `queries` and `rows` are one object, no row matches itself.
    """
    matches, is_own = no_matches(len(asked), n), queries is rows
    if not len(asked) or not len(among):
        return matches
    columns, is_small = rows.rows.shape[1], len(among) <= EXACT_ROWS
    if is_small and is_own and len(asked) == len(among) == len(rows.days) and np.isnan(rows.days).all():
        found = top_matches(rows.rows, rows.rows, n, among.astype(np.int32))
        matches.rows[:, : len(among)], matches.scores[:, : len(among)] = found
        return matches
    effort = (
        Effort(columns, columns * len(among))
        if is_small
        else Effort(INDEXED_COLUMNS, postings or POSTINGS_READ)
    )
    keys = _sort_keys(rows, among)
    order = np.argsort(keys, kind="stable")
    index = _index(rows, among[order].astype(np.int32), effort.columns)
    places = np.searchsorted(keys[order], _sort_keys(queries, asked)).astype(np.int32)
    if is_own:  # Rows with equal keys search around their own places, or all would find the same few.
        places[np.isin(asked, among)] = np.argsort(order)[np.isin(among, asked)]
    in_turn = np.argsort(places, kind="stable")  # Neighbours read the same postings, which stay in the cache.

    def fill(start: int, stop: int) -> None:
        part = in_turn[start:stop]
        some = asked[part].astype(np.int32)
        own = some if is_own else np.full_like(some, -1)
        sums, held = np.zeros(len(among), np.float32), np.zeros(columns, np.float32)
        room = Room(
            sums, np.empty(len(among) + 1, np.int32), held, no_matches(1, CANDIDATES_PER_MATCH * n + 1)
        )
        asking = Queries(sparse.rows_of(queries.rows), some, places[part], own, queries.days[some])
        found = no_matches(len(some), n)
        near_kernels.near_rows(asking, index, effort, room, found)
        matches.rows[part], matches.scores[part] = found

    threads.over_rows(fill, len(asked), max(_QUERIES_PER_TASK, len(asked) // 64))
    return matches


def _sort_keys(dated: Dated, chosen: NDArray) -> NDArray[np.int64]:
    """Numbers that sort the chosen rows by day, then by heaviest column."""
    rows = dated.rows
    leading = rows.indices.take(rows.indptr[chosen], mode="clip") if rows.nnz else 0
    return np.nan_to_num(dated.days[chosen]).astype(np.int64) * rows.shape[1] + leading


def _index(dated: Dated, order: Indexes, width: int) -> Index:
    rows = sparse.rows_of(dated.rows)
    size = np.minimum(np.diff(rows.indptr)[order], width).sum()
    starts = np.zeros(dated.rows.shape[1] + 2, np.int32)
    postings = Rows(starts, np.empty(size, np.int32), np.empty(size, np.float32))
    near_kernels.post(rows, order, width, postings)
    return Index(rows, order, postings, dated.days[order])
