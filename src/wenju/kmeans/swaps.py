"""Leave a local optimum by moving centres from where they are least needed to where the error is greatest."""

import numpy as np

from wenju.arrays.kernels import Floats
from wenju.kmeans.lloyd import Fit, Loop, iterate
from wenju.kmeans.points import Points
from wenju.kmeans.seeding import draw

FAILURES = 6
_LEAST_GAIN = 1e-4


def improve(
    points: Points, fit: Fit, loop: Loop, fixed: int, passes: int, random: np.random.Generator
) -> Fit:
    """Add a few centres, settle, take away as many, settle; keep the result when it is better.

    The first `fixed` centres are never taken away. No new attempt starts after `passes` passes.
    """
    k, failures = len(fit.centres), 0
    most = min(k - fixed, len(points) - k, max(4, k // 10))
    while most > 0 and failures < FAILURES and passes > 0 and fit.inertia > 0:
        count = max(1, most * (FAILURES - failures) // FAILURES)
        grown = iterate(points, grow(points, fit, count, random), loop)
        trial = iterate(points, _shrink(points, grown, count, fixed), loop)
        passes -= grown.passes + trial.passes
        failures += trial.inertia > fit.inertia * (1 - _LEAST_GAIN)
        fit = min(fit, trial, key=lambda candidate: candidate.inertia)
    return fit


def grow(points: Points, fit: Fit, count: int, random: np.random.Generator) -> Floats:
    """The centres, and one more inside each of the `count` clusters with the greatest error."""
    errors, labels = fit.nearest.costs * points.weights, fit.nearest.labels
    worst = np.argsort(-np.bincount(labels, errors), kind="stable")[:count]
    rows = np.concatenate([draw(errors * (labels == cluster), 1, random) for cluster in worst])
    # Close to the old centre, the new one halves the cluster; at the row itself it would often stay alone.
    return np.vstack([fit.centres, 0.9 * fit.centres[worst] + 0.1 * points.as_centres(rows)])


def _shrink(points: Points, fit: Fit, count: int, fixed: int) -> Floats:
    labels, costs, second_costs = fit.nearest
    utility = np.bincount(labels, (second_costs - costs) * points.weights)
    utility[:fixed] = np.inf
    between = Points(fit.centres, points.metric).costs(fit.centres)
    np.fill_diagonal(between, np.inf)
    removed = []
    for _ in range(count):
        centre = int(np.argmin(utility))
        removed.append(centre)
        # Two close centres each look needless, but only one of them is.
        utility[np.argmin(between[centre])] += 1e30
        utility[centre] = np.inf
    return np.delete(fit.centres, removed, axis=0)
