"""A caller's rows as the engine wants them: each distinct row once, with its weight, ordered by content."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.hashing import hash_rows
from wenju.arrays.kernels import Hashes
from wenju.arrays.sparse import Matrix
from wenju.kmeans.points import Points


class Distinct(NamedTuple):
    """The distinct rows of a matrix. Ordering them by hash makes results independent of the input's order."""

    points: Points
    firsts: NDArray[np.intp]  # for each point, a row of the matrix that equals it
    keys: Hashes  # each point's hash, ascending
    key_of_row: Hashes  # the hash of each row of the matrix

    @classmethod
    def of(cls, matrix: Matrix, metric: str, method: str, weights: NDArray | None = None) -> "Distinct":
        """Rows without weight are left out and, under cosine, rows of zeros, which have no direction."""
        weights = np.ones(matrix.shape[0]) if weights is None else weights
        unit = metric == "cosine" and method == "auto"
        if metric == "cosine":
            weights = weights * (sparse.squared_lengths(matrix) > 0)
        matrix = sparse.unit_rows(matrix) if unit else matrix
        key_of_row, counted = hash_rows(matrix), np.flatnonzero(weights)
        if unit:
            # Parallel rows differ only by rounding, so hashes at lower precision make them one point.
            # Sorting by the exact hash first lets content, not position, decide which row stands for them.
            counted = counted[np.argsort(key_of_row[counted])]
            key_of_row = hash_rows(matrix.astype(np.float32))
        keys, firsts, points = np.unique(key_of_row[counted], return_index=True, return_inverse=True)
        totals = np.bincount(points, weights[counted]).astype(np.float64)
        return cls(Points(matrix[counted[firsts]], metric, totals), counted[firsts], keys, key_of_row)
