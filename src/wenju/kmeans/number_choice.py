"""Choosing k for a table of numbers."""

import numpy as np

from wenju.kmeans.choice import (
    SAMPLE_ROWS,
    Choice,
    Score,
    Scored,
    choose,
    modularity,
    neighbour_count,
    single,
)
from wenju.kmeans.lloyd import Fit
from wenju.kmeans.points import Points

_FEW_COLUMNS = 20


def choose_for_numbers(points: Points, low: int, high: int | None, random_state: int) -> Choice:
    """By the Calinski-Harabasz ratio or, with many columns, where that always favours 2, by modularity."""
    random = np.random.default_rng(random_state)
    few = points.matrix.shape[1] <= _FEW_COLUMNS
    points = points.take(
        np.arange(min(len(points), max(SAMPLE_ROWS if few else SAMPLE_ROWS // 2, 3 * (high or low))))
    )

    def scoring(rows: Points) -> Scored:
        if few:
            return Scored(rows, _variance_ratio(rows))
        costs = rows.costs(rows.matrix).T
        np.fill_diagonal(costs, np.inf)
        count = neighbour_count(rows)
        return Scored(rows, modularity(np.argpartition(costs, count - 1, axis=1)[:, :count]))

    def shuffled(rows: np.ndarray) -> np.ndarray:
        uniform = random.uniform(rows.min(axis=0), rows.max(axis=0), rows.shape).astype(rows.dtype)
        return uniform if few else random.permuted(rows, axis=0)

    return choose(points, scoring, shuffled, (low, high), random)


def _variance_ratio(points: Points) -> Score:
    total, count = single(points).inertia, points.weights.sum()

    def score(fit: Fit) -> float:
        k = len(fit.centres)
        return float((total - fit.inertia) / max(k - 1, 1) / max(fit.inertia, 1e-12 * total) * (count - k))

    return score
