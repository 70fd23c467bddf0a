"""Each query's nearest rows by dot product, exactly, without an n by n matrix."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.neighbors import match_kernels
from wenju.neighbors.match_kernels import STRIDE, Matches
from wenju.runtime import threads

_QUERIES_PER_TASK = 256
_PAIRS_PER_TASK = 20_000


def top_matches(queries: csr_array, rows: csr_array, n: int, own: Indexes) -> Matches:
    """Each query's n best rows with a positive score. own[i] is a row that query i must not match, or -1."""
    n = min(n, rows.shape[0])
    matches = no_matches(len(own), n)
    if len(own) < rows.shape[0]:  # index only the columns that are asked for
        asked = np.unique(queries.indices)
        queries, rows = queries[:, asked], rows[:, asked]
    postings = sparse.rows_of(rows.T.tocsr())

    def fill(start: int, stop: int) -> None:
        sums = np.zeros(-(-rows.shape[0] // STRIDE) * STRIDE, np.float32)
        part = Matches(matches.rows[start:stop], matches.scores[start:stop])
        match_kernels.best_rows(sparse.rows_of(queries, start, stop), postings, own[start:stop], sums, part)

    threads.over_rows(fill, len(own), _QUERIES_PER_TASK)
    np.minimum(matches.scores, 1, out=matches.scores)
    return matches


def shared_columns(
    queries: csr_array, rows: csr_array, pairs: tuple[NDArray, NDArray], weights: Floats, n: int
) -> Indexes:
    """For each (query, row) pair, the n columns with the greatest weighted products; padded with -1."""
    listed = np.stack(pairs, axis=1).astype(np.int32)
    best = no_matches(len(pairs[0]), n)
    weights = weights.astype(np.float32)

    def fill(start: int, stop: int) -> None:
        part, held = Matches(best.rows[start:stop], best.scores[start:stop]), np.zeros_like(weights)
        match_kernels.best_columns(
            sparse.rows_of(queries), sparse.rows_of(rows), listed[start:stop], weights, held, part
        )

    threads.over_rows(fill, len(listed), _PAIRS_PER_TASK)
    return best.rows


def no_matches(queries: int, n: int) -> Matches:
    """Empty matches, to be filled."""
    return Matches(np.full((queries, n), -1, np.int32), np.zeros((queries, n), np.float32))
