"""Each query's nearest rows in a bounded time, so that the whole search is linear in the rows.

Candidates come from an inverted index of each row's heaviest entries, and are then scored exactly. Of a long
posting list, a query reads only the part around its own place. Rows are placed by day and then by their
heaviest column, so that part holds the likeliest matches. Small inputs get the exact search.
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
INDEXED_COLUMNS = 16  # of a row: close rows nearly always share one of these
POSTINGS_READ = 2_000  # for a query
CANDIDATES_PER_MATCH = 2
_QUERIES_PER_TASK = 2_000


class Dated(NamedTuple):
    rows: csr_array  # positive entries, heaviest first, as `heaviest` leaves them
    days: Floats  # float32, NaN where unknown


def heaviest(matrix: csr_array, width: int) -> csr_array:
    """Each row cut to its `width` heaviest entries, heaviest first. Entries must be positive."""
    return heaviest_means(matrix, np.arange(matrix.shape[0]), width)[0]


def heaviest_means(matrix: csr_array, labels: NDArray, width: int) -> tuple[csr_array, NDArray[np.float64]]:
    """The mean row of each label from 0 up, cut like `heaviest`, and its squared length before the cut."""
    count, columns = labels.max(initial=-1) + 1, matrix.shape[1]
    starts = sparse.offsets(np.bincount(labels, minlength=count)).astype(np.int32)
    groups = Rows(starts, np.argsort(labels, kind="stable").astype(np.int32), matrix.data[:0])
    most = int(np.minimum(np.bincount(labels, np.diff(matrix.indptr), count), width).sum())
    means = Rows(np.zeros(count + 1, np.int32), np.empty(most, np.int32), np.empty(most, np.float32))
    room, squares = (np.zeros(columns, np.float32), np.empty(columns + 1, np.int32)), np.empty(count)
    size = near_kernels.heaviest_means(sparse.rows_of(matrix), groups, width, room, means, squares)
    return sparse.matrix_of(Rows(means.indptr, means.indices[:size], means.data[:size]), columns), squares


def near_matches(queries: Dated, asked: NDArray, rows: Dated, among: NDArray, n: int) -> Matches:
    """For each query `asked`, its n best of the rows `among`, by dot product faded by time.

    If the queries are the rows themselves, none matches itself.
    """
    asked, among = asked.astype(np.int32), among.astype(np.int32)
    own = asked if queries is rows else np.full(len(asked), -1, np.int32)
    matches = no_matches(len(asked), n)
    if not len(asked) or not len(among):
        return matches
    is_small = max(len(asked), len(among)) <= EXACT_ROWS
    if is_small and np.isnan(rows.days).all():
        own = np.where(np.isin(own, among), np.searchsorted(among, own), -1).astype(np.int32)
        found, scores = top_matches(queries.rows[asked], rows.rows[among], n, own)
        matches.rows[:, : len(among)] = np.where(found < 0, -1, among[found])
        matches.scores[:, : len(among)] = scores
        return matches
    columns = rows.rows.shape[1]
    effort = Effort(columns, columns * len(among)) if is_small else Effort(INDEXED_COLUMNS, POSTINGS_READ)
    keys, asked_keys = _sort_keys(rows, among), _sort_keys(queries, asked)
    order = np.argsort(keys, kind="stable")
    index = _index(rows, among[order], effort.columns)
    places = _places(keys[order], asked_keys)
    candidates = CANDIDATES_PER_MATCH * n + 1

    def fill(start: int, stop: int) -> None:
        part = slice(start, stop)
        some = Queries(
            sparse.rows_of(queries.rows), asked[part], places[part], own[part], queries.days[asked[part]]
        )
        sums, held = np.zeros(len(among), np.float32), np.zeros(columns, np.float32)
        room = Room(sums, np.empty(len(among) + 1, np.int32), held, no_matches(1, candidates))
        near_kernels.near_rows(some, index, effort, room, Matches(matches.rows[part], matches.scores[part]))

    threads.over_rows(fill, len(asked), max(_QUERIES_PER_TASK, len(asked) // 64))
    return matches


def _sort_keys(dated: Dated, chosen: Indexes) -> NDArray[np.int64]:
    """By day, then by heaviest column."""
    rows = dated.rows
    leading = rows.indices.take(rows.indptr[chosen], mode="clip") if rows.nnz else 0
    return np.nan_to_num(dated.days[chosen]).astype(np.int64) * rows.shape[1] + leading


def _places(ordered: NDArray[np.int64], keys: NDArray[np.int64]) -> Indexes:
    """Queries with the same key are spread over its rows, or they would all find the same few."""
    first, last = np.searchsorted(ordered, keys), np.searchsorted(ordered, keys, side="right")
    return (first + (last - first) * np.arange(len(keys)) // len(keys)).astype(np.int32)


def _index(dated: Dated, order: Indexes, width: int) -> Index:
    rows = sparse.rows_of(dated.rows)
    size = np.minimum(np.diff(rows.indptr)[order], width).sum()
    starts = np.zeros(dated.rows.shape[1] + 2, np.int32)
    postings = Rows(starts, np.empty(size, np.int32), np.empty(size, np.float32))
    near_kernels.post(rows, order, width, postings)
    return Index(rows, order, postings, dated.days[order])
