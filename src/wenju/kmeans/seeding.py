"""Choosing the centres that K-Means starts from."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats
from wenju.kmeans.points import Points

INITS = ("kmeans++", "random")


def seed(points: Points, k: int, given: Floats, init: str, random: np.random.Generator) -> Floats:
    """Return k starting centres: the given ones, then rows chosen by `init`."""
    if len(given) >= k:
        return given
    if init == "random":
        rows = random.choice(
            len(points), k - len(given), replace=False, p=points.weights / points.weights.sum()
        )
    else:
        rows = _spread_rows(points, k, given, random)
    return np.vstack([given, points.as_centres(rows)])


def draw(odds: Floats, count: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Draw `count` row numbers, with replacement, in proportion to their odds."""
    running = np.cumsum(odds)
    return np.minimum(
        np.searchsorted(running, random.random(count) * running[-1], side="right"), len(odds) - 1
    )


def _spread_rows(points: Points, k: int, given: Floats, random: np.random.Generator) -> NDArray[np.intp]:
    """Greedy K-Means++: of a few rows drawn by their cost, take the one that lowers the total most."""
    rows = [] if len(given) else list(draw(points.weights, 1, random))
    costs = points.nearest(given if len(given) else points.as_centres(np.array(rows))).costs
    weights = points.weights.astype(costs.dtype)
    while len(given) + len(rows) < k:
        candidates = draw(costs * points.weights, 2 + int(np.log(k)), random)
        outcomes = np.minimum(points.costs(points.as_centres(candidates)), costs)
        best = np.argmin(outcomes @ weights)
        rows.append(candidates[best])
        costs = outcomes[best]
    return np.array(rows)
