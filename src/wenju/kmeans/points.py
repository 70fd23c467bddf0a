"""Weighted rows, with the operations that K-Means needs: sparse or dense, cosine or Euclidean."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes, Rows
from wenju.arrays.sparse import Matrix
from wenju.kmeans import kernels
from wenju.kmeans.kernels import Nearest, Sums
from wenju.runtime import threads
from wenju.runtime.errors import InputError

METRICS = ("euclidean", "cosine")
_CELLS_PER_BLOCK = 1 << 17  # costs computed at once, few enough to stay in the CPU's cache
_WORK_PER_TASK = 1 << 24  # multiplications that make a task worth handing to a thread


class Points:
    """Rows to cluster. A row's cost at a centre is their squared distance, or 1 minus their cosine."""

    def __init__(self, matrix: Matrix, metric: str, weights: NDArray | None = None) -> None:
        self.matrix, self.metric = matrix, metric
        self.weights = np.ones(len(self)) if weights is None else weights
        squares = sparse.squared_lengths(matrix).astype(matrix.dtype)
        if not np.isfinite(squares).all():
            raise InputError(f"the values are too large to square in {matrix.dtype}: scale them down")
        # cost = base + stretch * (price - gain), where only the last two depend on the centre.
        if metric == "cosine":
            self._base, self._stretch = np.ones_like(squares), sparse.reciprocal(np.sqrt(squares))
        else:
            self._base, self._stretch = squares, np.ones_like(squares)

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    @property
    def row_work(self) -> int:
        """Roughly the multiplications that one row costs at one centre."""
        stored = self.matrix.size // len(self)
        return int(8 + (4 * stored if self.is_sparse else stored))

    def take(self, rows: NDArray) -> "Points":
        return Points(self.matrix[rows], self.metric, self.weights[rows])

    def as_centres(self, rows: NDArray) -> Floats:
        """These rows as a dense float64 matrix."""
        chosen = self.matrix[rows]
        return (chosen if isinstance(chosen, np.ndarray) else chosen.toarray()).astype(np.float64)

    def costs(self, centres: Floats) -> Floats:
        """Each row's cost at each centre, as (centres, rows)."""
        directions, prices = self._prepare(centres)
        costs = self._gains(directions, 0, len(self))
        np.subtract(prices[:, None], costs, out=costs)
        return self._finish(costs)

    def nearest(self, centres: Floats) -> Nearest:
        directions, prices = self._prepare(centres)
        dtype, block = self.matrix.dtype, max(_CELLS_PER_BLOCK // len(centres), 256)
        nearest = Nearest(np.empty(len(self), np.int32), *np.empty((2, len(self)), dtype))

        def fill(first: int, last: int) -> None:
            for start in range(first, last, block):
                stop = min(start + block, last)
                part = Nearest._make(array[start:stop] for array in nearest)
                kernels.cheapest_two(self._gains(directions, start, stop), prices, part)

        blocks_per_task = _WORK_PER_TASK // (block * len(centres) * self.row_work) + 1
        threads.over_rows(fill, len(self), block * blocks_per_task)
        self._finish(nearest.costs)
        with np.errstate(invalid="ignore"):  # With one centre, the second cost is infinite.
            self._finish(nearest.second_costs)
        return nearest

    def move(self, old: Indexes, new: Indexes, sums: Sums) -> int:
        """Update `sums` for the rows whose label changed from `old` to `new`, and return how many did."""
        rows = sparse.rows_of(self.matrix) if self.is_sparse else Rows(new[:0], new[:0], self.matrix.ravel())
        return kernels.move_rows(rows, self.weights, old, new, sums)

    def empty_sums(self, k: int) -> Sums:
        return Sums(np.zeros((k, self.matrix.shape[1])), np.zeros(k))

    def means(self, labels: Indexes, k: int) -> Floats:
        """Each cluster's weighted mean, as (k, columns). Rows labelled -1 are left out."""
        sums = self.empty_sums(k)
        self.move(np.full_like(labels, -1), labels, sums)
        return sums.totals * sparse.reciprocal(sums.masses)[:, None]

    def _prepare(self, centres: Floats) -> tuple[Floats, Floats]:
        """Each centre's direction and price. A row's gain at a centre is its product with the direction."""
        cosine, dtype = self.metric == "cosine", self.matrix.dtype
        directions = sparse.unit_rows(centres) if cosine else 2 * centres
        prices = np.zeros(len(centres)) if cosine else sparse.squared_lengths(centres)
        layout = np.asfortranarray if self.is_sparse else np.ascontiguousarray
        return layout(directions, dtype), prices.astype(dtype)

    def _gains(self, directions: Floats, start: int, stop: int) -> Floats:
        if not self.is_sparse:
            return directions @ self.matrix[start:stop].T
        return np.ascontiguousarray(sparse.multiply(self.matrix, directions.T, start, stop).T)

    def _finish(self, costs: Floats) -> Floats:
        """Turn `price - gain` into true costs, in place."""
        if self.metric == "cosine":
            costs *= self._stretch
        costs += self._base
        return np.maximum(costs, 0, out=costs)
