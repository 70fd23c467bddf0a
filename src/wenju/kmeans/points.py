"""Weighted rows, with the operations that K-Means needs: sparse or dense, cosine or Euclidean."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.hashing import hash_rows, lookup
from wenju.arrays.kernels import Floats, Indexes, Rows
from wenju.arrays.sparse import Matrix
from wenju.kmeans import kernels
from wenju.kmeans.kernels import Nearest, Sums
from wenju.runtime import threads
from wenju.runtime.errors import InputError

METRICS = ("euclidean", "cosine")
_CELLS_PER_BLOCK = 1 << 17  # costs computed at once, few enough to stay in the CPU's cache
_WORK_PER_TASK = 1 << 24  # multiplications that make a task worth handing to a thread
_CENTRES_PER_READ = 20  # fetching a row from memory takes as long as multiplying it by so many centres
_LEAST_CENTRES, _LEAST_COLUMNS = 50, 32  # with fewer, computing the gains is as quick as keeping them
_MOST_RECALLED = 1 << 23  # gains; it bounds the memory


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
        costs = np.empty((len(centres), len(self)), self.matrix.dtype)

        def fill(start: int, stop: int) -> None:
            np.subtract(prices[:, None], self._gains(directions, start, stop), out=costs[:, start:stop])

        threads.over_rows(fill, len(self), self._rows_per_task(len(centres)))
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
        return self._finished(nearest)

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

    def _rows_per_task(self, centres: int) -> int:
        return _WORK_PER_TASK // (max(centres, _CENTRES_PER_READ) * self.row_work) + 1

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

    def _finished(self, nearest: Nearest) -> Nearest:
        self._finish(nearest.costs)
        with np.errstate(invalid="ignore"):  # With one centre, the second cost is infinite.
            self._finish(nearest.second_costs)
        return nearest

    def _finish(self, costs: Floats) -> Floats:
        """Turn `price - gain` into true costs, in place."""
        if self.metric == "cosine":
            costs *= self._stretch
        costs += self._base
        return np.maximum(costs, 0, out=costs)


class RecallingPoints(Points):
    """Dense rows that remember their gains at the latest centres. They must not be shared between threads.

    Among many centres, a swap moves only a few, and the others' gains need not be computed again.
    """

    def __init__(self, points: Points) -> None:
        super().__init__(points.matrix, points.metric, points.weights)
        self._known = np.zeros(0, np.int64)  # a hash of the direction that each row of the table is for
        self._table = np.zeros((0, len(self)), self.matrix.dtype)

    @staticmethod
    def pays(points: Points, k: int) -> bool:
        is_costly = k >= _LEAST_CENTRES and points.matrix.shape[1] >= _LEAST_COLUMNS
        return not points.is_sparse and is_costly and k * len(points) <= _MOST_RECALLED

    def nearest(self, centres: Floats) -> Nearest:
        directions, prices = self._prepare(centres)
        hashes = hash_rows(directions)
        if len(hashes) != len(self._known):  # Centres were added or taken away, so the rest change places.
            earlier = lookup(self._known, hashes)
            table = np.empty((len(hashes), len(self)), self.matrix.dtype)
            table[earlier >= 0] = self._table[earlier[earlier >= 0]]
            self._table, moved = table, np.flatnonzero(earlier < 0)
        else:
            moved = np.flatnonzero(hashes != self._known)
        self._known = hashes

        def fill(start: int, stop: int) -> None:
            self._table[moved, start:stop] = self._gains(directions[moved], start, stop)

        threads.over_rows(fill, len(self), self._rows_per_task(len(moved)))
        nearest = Nearest(np.empty(len(self), np.int32), *np.empty((2, len(self)), self.matrix.dtype))
        kernels.cheapest_two(self._table, prices, nearest)
        return self._finished(nearest)
