"""The textbook loop: assign each row to its nearest centre, move each centre to its members' mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans.kernels import Nearest
from wenju.kmeans.points import Points


class Pass(NamedTuple):
    """One pass of a step that iterates, for --trace."""

    step: str
    number: int
    moved: int  # how many rows changed cluster
    labels: Indexes
    costs: Floats | None = None  # (centres, rows), from the centres that the pass began with
    centres: Floats | None = None  # after the pass


Trace = Callable[[Pass], None]


class Fit(NamedTuple):
    """The result of K-Means."""

    centres: Floats  # (k, columns)
    nearest: Nearest
    inertia: float  # the weighted sum of the rows' costs; lower is better
    passes: int


@dataclass(frozen=True)
class Loop:
    """When to stop iterating, which rows may not move, and whom to tell of each pass."""

    max_iter: int = 300
    tolerance: float = 0.0  # stop once a pass lowers the total cost by less than this share
    pins: Indexes | None = None  # for each row, the cluster that it must stay in, or -1
    trace: Trace | None = None


def iterate(points: Points, centres: Floats, loop: Loop) -> Fit:
    """Run K-Means from `centres`. No cluster ends empty, and an unpinned row ends at its nearest centre."""
    centres = centres.copy(order="K")
    sums, labels = points.empty_sums(len(centres)), np.full(len(points), -1, np.int32)
    inertia, passes = np.inf, 0
    while True:
        costs = points.costs(centres) if loop.trace else None
        nearest = points.nearest(centres)
        if loop.pins is not None:
            np.copyto(nearest.labels, loop.pins, where=loop.pins >= 0)
        _fill_empty(points, centres, nearest, loop.pins)
        before, inertia = inertia, float(nearest.costs @ points.weights)
        if passes == loop.max_iter or (loop.tolerance and before - inertia < loop.tolerance * inertia):
            break
        moved, labels = points.move(labels, nearest.labels, sums), nearest.labels
        centres = sums.totals / sums.masses[:, None]
        passes += 1
        if loop.trace:
            loop.trace(Pass("k-means", passes, moved, labels, costs, centres))
        if not moved:
            break
    return Fit(centres, nearest, inertia, passes)


def _fill_empty(points: Points, centres: Floats, nearest: Nearest, pins: Indexes | None) -> None:
    """Give each empty cluster the worst-placed row that its own cluster can spare."""
    sizes = np.bincount(nearest.labels, minlength=len(centres))
    for cluster in np.flatnonzero(sizes == 0):
        spare = sizes[nearest.labels] > 1
        costs = nearest.costs if pins is None else nearest.costs - 1e30 * (pins >= 0)  # Pinned rows go last.
        row = np.argmax(np.where(spare, costs, -np.inf))
        sizes[nearest.labels[row]] -= 1
        sizes[cluster] = 1
        centres[cluster] = points.as_centres(np.array([row]))[0]
        nearest.labels[row], nearest.second_costs[row], nearest.costs[row] = cluster, nearest.costs[row], 0
