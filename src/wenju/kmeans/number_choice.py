"""Choosing k for a table of numbers."""

from collections.abc import Callable

import numpy as np

from wenju.arrays.kernels import Floats
from wenju.kmeans.choice import (
    SAMPLE_ROWS,
    SAMPLE_ROWS_PER_CLUSTER,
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

_FEW_COLUMNS = 20  # with more, the rows are too few to tell a cluster's shape
# A cluster's own spread is pulled toward the common one as if by this many rows, so that two or three rows
# that happen to lie close are no tight cluster.
_PRIOR_ROWS = 4
# The likelihood charges each cluster for its parameters. Besides its centre there are its size, its spread,
# and one more because the search finds the luckiest cut through an even blob.
_EXTRA_PARAMETERS = 3
_NEGLIGIBLE = 1e-12  # a variance this far below the greatest is rounding error

# A shape takes a fit and returns three things: each row's squared distance from its centre, in units of the
# clusters' common spread; the log of that spread's volume; and its number of dimensions.
Shape = Callable[[Fit], tuple[Floats, float, int]]


def choose_for_numbers(points: Points, low: int, high: int | None, random_state: int) -> Choice:
    """Choose k between `low` and `high` for dense rows.

    With many columns the score is modularity, as for texts. With few, two scores are tried and the smaller k
    wins, since each overshoots on some data: the variance ratio on even blobs and on a single column, and the
    likelihood on skewed columns and on columns with many zeros.
    """
    random = np.random.default_rng(random_state)
    few = points.matrix.shape[1] <= _FEW_COLUMNS
    sample_rows = max(SAMPLE_ROWS if few else SAMPLE_ROWS // 2, SAMPLE_ROWS_PER_CLUSTER * (high or low))
    points = points.take(np.arange(min(len(points), sample_rows)))

    def shuffled(rows: np.ndarray) -> np.ndarray:
        uniform = random.uniform(rows.min(axis=0), rows.max(axis=0), rows.shape).astype(rows.dtype)
        return uniform if few else random.permuted(rows, axis=0)

    def chosen_by(measure: Callable[[Points], Score], most: int | None) -> Choice:
        return choose(points, lambda rows: Scored(rows, measure(rows)), shuffled, (low, most), random)

    if not few:
        return chosen_by(_neighbour_modularity, high)
    likeliest = chosen_by(_likelihood, high)
    by_ratio = chosen_by(_variance_ratio, likeliest.k)
    if by_ratio.k < likeliest.k:
        return by_ratio
    return likeliest._replace(has_structure=likeliest.has_structure or by_ratio.has_structure)


def _neighbour_modularity(points: Points) -> Score:
    costs = points.costs(points.matrix).T
    np.fill_diagonal(costs, np.inf)
    count = neighbour_count(points)
    return modularity(np.argpartition(costs, count - 1, axis=1)[:, :count])


def _variance_ratio(points: Points) -> Score:
    """The Calinski-Harabasz score: the variance between clusters over that within them."""
    total, count = single(points).inertia, points.weights.sum()

    def score(fit: Fit) -> float:
        k = len(fit.centres)
        return float(
            (total - fit.inertia) / max(k - 1, 1) / max(fit.inertia, _NEGLIGIBLE * total) * (count - k)
        )

    return score


def _likelihood(points: Points) -> Score:
    """A score that is above 1 when the rows are likelier under the clusters than under a single one.

    It is the integrated completed likelihood (ICL) of Gaussians with one shape and several spreads. It does
    not reward halving an even blob: the tighter spread gains as much as it costs to say which half a row is
    in.
    """
    shape = _round_shape(points) if points.metric == "cosine" else _common_shape(points)
    rows = points.weights.sum()

    def log_likelihood(fit: Fit) -> float:
        distances, log_volume, dimensions = shape(fit)
        sizes = np.bincount(fit.nearest.labels, points.weights)
        squares = np.bincount(fit.nearest.labels, points.weights * distances) / dimensions
        spreads, shares = (squares + _PRIOR_ROWS) / (sizes - 1 + _PRIOR_ROWS), sizes / rows
        charge = len(sizes) * (dimensions + _EXTRA_PARAMETERS) / 2 * np.log(rows) / rows
        return float(shares @ (np.log(shares) - dimensions / 2 * np.log(spreads)) - log_volume - charge)

    as_one = log_likelihood(single(points))

    def score(fit: Fit) -> float:
        gain = log_likelihood(fit) - as_one
        # A loss is flattened, or the search would give up before it came to a grid of many clusters.
        return float(np.exp(2 * gain if gain > 0 else gain / 4))

    return score


def _common_shape(points: Points) -> Shape:
    """Measure distances by the covariance within clusters, as scaling the columns stretches round blobs."""
    values, weights = np.asarray(points.matrix, np.float64), points.weights
    centred = values - np.average(values, axis=0, weights=weights)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    axes = axes[:, variances >= _NEGLIGIBLE * variances[-1]]  # a constant or repeated column adds no axis
    turned, dimensions = Points(centred @ axes, "euclidean", weights), axes.shape[1]
    # Rounded values get the variance of their rounding. Without it, equal values would have no spread at all.
    steps = np.array([np.diff(np.unique(column)).min(initial=np.ptp(column)) for column in values.T])
    rounding = axes.T * steps**2 / 12 @ axes + np.eye(dimensions) * _NEGLIGIBLE * (centred.var() or 1)

    def shape(fit: Fit) -> tuple[Floats, float, int]:
        labels, k = fit.nearest.labels, len(fit.centres)
        offsets = turned.matrix - turned.means(labels, k)[labels]
        free_rows = max(weights.sum() - k, 1)
        covariance = offsets.T * weights @ offsets / free_rows
        trust = free_rows / (free_rows + dimensions)  # in few rows, columns correlate by chance
        covariance = trust * covariance + (1 - trust) * np.diag(covariance.diagonal()) + rounding
        inverse = np.linalg.inv(covariance)
        distances = (offsets @ inverse * offsets).sum(axis=1) + np.trace(inverse @ rounding)
        return distances, np.linalg.slogdet(covariance)[1] / 2, dimensions

    return shape


def _round_shape(points: Points) -> Shape:
    """The shape for cosines. Unit rows lie on a sphere, which has one dimension less than the columns."""
    dimensions = max(int(np.asarray(points.matrix).any(axis=0).sum()) - 1, 1)

    def shape(fit: Fit) -> tuple[Floats, float, int]:
        free_rows = max(points.weights.sum() - len(fit.centres), 1)
        variance = fit.inertia / free_rows / dimensions + _NEGLIGIBLE
        return fit.nearest.costs / variance, dimensions / 2 * np.log(variance), dimensions

    return shape
