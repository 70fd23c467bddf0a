"""Leave a local optimum by moving centres from where they are least needed to where the error is greatest."""

import numpy as np

from wenju.arrays.kernels import Floats
from wenju.kmeans.lloyd import Fit, Loop, iterate
from wenju.kmeans.points import Points
from wenju.kmeans.seeding import draw

FAILURES = 6  # the search ends after this many failed attempts; each failure makes the next one smaller
_LEAST_GAIN = 1e-4  # an attempt fails unless it lowers the inertia by this share
# A new centre starts this share of the way from the old one to a member. So close, it halves the cluster;
# at the member itself it would often stay alone.
_STEP_TO_ROW = 0.1


def improve(
    points: Points, fit: Fit, loop: Loop, fixed: int, passes: int, random: np.random.Generator
) -> Fit:
    """Add a few centres, iterate, take as many away and iterate again. Keep the result if it is better.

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
    added = (1 - _STEP_TO_ROW) * fit.centres[worst] + _STEP_TO_ROW * points.as_centres(rows)
    return np.vstack([fit.centres, added])


def _shrink(points: Points, fit: Fit, count: int, fixed: int) -> Floats:
    """The centres without the `count` whose members would lose least by going to their second nearest."""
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
