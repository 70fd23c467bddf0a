"""K-Means from start to end: seeds, restarts and, under `auto`, centre swaps."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import swaps
from wenju.kmeans.lloyd import Fit, Loop, Trace, iterate
from wenju.kmeans.points import Points, RecallingPoints
from wenju.kmeans.seeding import INITS, seed
from wenju.runtime.errors import require_choice, require_whole

METHODS = ("auto", "classic")
RESTARTS = 2  # the default under `auto`, where swaps do the work of further restarts

_SEARCH_WORK = 6e10  # the multiplications allowed for restarts and swaps, so that a huge k stays affordable
_PASSES_PER_RESTART = 200  # a further restart is made only if that allowance covers this many passes
_FAR_SHARE = 0.2  # this share of the sample is drawn by distance from the mean, and the rest by weight alone


class Effort(NamedTuple):
    """How hard the `auto` method searches."""

    # On many rows, restarts and swaps run on a sample of about this size. Only the last run sees them all.
    search_rows: int
    search_rows_per_cluster: int
    search_tolerance: float  # fits that are only compared can be rougher than the last
    final_tolerance: float


THOROUGH = Effort(10_000, 200, 1e-4, 1e-6)
ROUGH = Effort(3_000, 50, 3e-4, 1e-4)  # for labels that a later step will refine


@dataclass(frozen=True)
class KMeansOptions:
    """How to run K-Means. The values are checked at once, and errors name the command line's options."""

    method: str = "auto"
    init: str = "kmeans++"
    max_iter: int = 300
    restarts: int | None = None
    random_state: int = 0
    trace: Trace | None = None
    # True if sparse rows share many columns with their neighbours, as they do when they include meaning.
    rows_overlap: bool = False

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_choice("init", self.init, INITS)
        require_whole("--max-iter", self.max_iter, 1)
        require_whole("--restarts", 1 if self.restarts is None else self.restarts, 1)
        require_whole("--random-state", self.random_state, 0)


def solve(
    points: Points,
    k: int,
    options: KMeansOptions,
    given: Floats | None = None,
    pins: Indexes | None = None,
    effort: Effort = THOROUGH,
) -> Fit:
    """Return the best fit found. Clusters started from `given` centres come first; see `Loop` for `pins`."""
    given = np.zeros((0, points.matrix.shape[1])) if given is None else given
    random = np.random.default_rng(options.random_state)
    restarts = 1 if len(given) >= k else options.restarts
    loop = Loop(options.max_iter, pins=pins, trace=options.trace)

    def best_start(rows: Points, loop: Loop, count: int) -> Fit:
        fits = (iterate(rows, seed(rows, k, given, options.init, random), loop) for _ in range(count))
        return min(fits, key=lambda fit: fit.inertia)

    if options.method == "classic":
        return best_start(points, loop, restarts or 1)
    sample, rough = points, replace(loop, tolerance=effort.search_tolerance, trace=None)
    size = max(effort.search_rows, effort.search_rows_per_cluster * k)
    if len(points) > 2 * size:
        rows, weights = _sample(points, size, random)
        sample = Points(points.matrix[rows], points.metric, weights)
        rough = replace(rough, pins=None if pins is None else pins[rows])
    if RecallingPoints.pays(sample, k):
        sample = RecallingPoints(sample)
    passes = int(_SEARCH_WORK / (len(sample) * k * sample.row_work))
    fit = best_start(sample, rough, restarts or min(RESTARTS, 1 + passes // _PASSES_PER_RESTART))
    fit = swaps.improve(sample, fit, rough, len(given), passes, random)
    return iterate(points, fit.centres, replace(loop, tolerance=effort.final_tolerance))


def _sample(points: Points, size: int, random: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """Draw about `size` rows, and weights that make them stand for all.

    Far rows are likelier to be drawn, so that no small, far group is missed.
    """
    errors = points.weights * points.costs(points.means(np.zeros(len(points), np.int32), 1))[0]
    shares = (1 - _FAR_SHARE) * points.weights / points.weights.sum()
    shares = shares + _FAR_SHARE * errors / max(errors.sum(), 1e-300)
    odds = np.minimum(size * shares, 1)
    rows = np.flatnonzero(random.random(len(points)) < odds)
    return rows, points.weights[rows] / odds[rows]
