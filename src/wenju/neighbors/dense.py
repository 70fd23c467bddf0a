"""Each query's nearest dense rows, exactly, without an n by n matrix."""

from collections.abc import Callable

import numpy as np

from wenju.arrays.kernels import Floats
from wenju.neighbors.match_kernels import Matches
from wenju.runtime import threads

# Rows are multiplied by this and rounded to whole numbers, whose products float32 adds up without error. So a
# score does not depend on the query's batch, or on the order in which BLAS takes the sum.
_GRID = 2048
_CELLS_PER_TASK = 1 << 22  # scores that one thread holds at once


def products(queries: Floats, rows: Floats) -> Floats:
    """queries @ rows.T to about three decimals, for rows no longer than 1."""
    return _on_grid(queries) @ _on_grid(rows).T / _GRID**2


def nearest(
    queries: Floats, rows: Floats, n: int, bonus: Callable[[slice], Floats | float] | None = None
) -> Matches:
    """Each unit query's n best unit rows, by cosine plus what `bonus` gives for a span of the queries."""
    columns = _on_grid(rows).T

    def best(start: int, stop: int) -> Matches:
        scores = _on_grid(queries[start:stop]) @ columns / _GRID**2
        return best_of(scores if bonus is None else scores + bonus(slice(start, stop)), n)

    parts = threads.over_rows(best, len(queries), _CELLS_PER_TASK // len(rows) + 1)
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def best_of(scores: Floats, n: int) -> Matches:
    """Each row's n best columns, best first. Columns without a positive score are given as -1."""
    n = min(n, scores.shape[1])
    columns = np.sort(np.argpartition(scores, -n, axis=1)[:, -n:], axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    columns = np.take_along_axis(columns, order, axis=1)
    best = np.take_along_axis(scores, columns, axis=1).astype(np.float32)
    return Matches(np.where(best > 0, columns, -1).astype(np.int32), np.maximum(best, 0))


def _on_grid(rows: Floats) -> Floats:
    return np.rint(rows * _GRID, dtype=np.float32)
