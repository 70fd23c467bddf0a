"""Choosing k: grow a clustering a few centres at a time, and score each size."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.kmeans import swaps, topics
from wenju.kmeans.lloyd import Fit, Loop, iterate
from wenju.kmeans.points import Points
from wenju.neighbors.matches import top_matches

SAMPLE_ROWS = 8_000  # k is chosen on at most this many rows, since each needs its nearest neighbours
SAMPLE_ROWS_PER_CLUSTER = 3  # the fewest rows that the sample holds for each cluster tried
MOST_CLUSTERS = 200  # the largest k tried, unless the user gives a limit
NEIGHBOURS = 60  # for each row of a full sample; a smaller sample gets fewer, to stay within small subjects
TEXTS_PER_NEIGHBOUR = 40  # with more neighbours than this allows, a small corpus loses its small subjects
# Modularity is nearly level over a range of k. Long texts support the finer end of that range, while short
# ones fall into groups around single words. So the score is multiplied by k to a power that depends on the
# mean number of terms in a text.
K_POWER_BY_TERMS = {25: -0.05, 35: 0.0, 75: 0.13}
AGREEMENT_POWER = 0.15  # just enough for the agreement of two halves to settle near-ties in modularity
NEARLY_BEST = 0.85  # a k with this share of the best score is still a good choice
ALTERNATIVE_RATIO = 1.3  # a coarser or finer k must differ by this factor to be worth offering
LEAD_OVER_CHANCE = 0.25  # rows have structure if they score this share more than shuffled rows
_CHANCE_ROWS = 600  # the comparison with shuffled rows uses only this many, to keep it quick
_ROWS_TO_HALVE = 200  # with fewer, each half is too small to be clustered alone
_LEAST_AGREEMENT = 0.01  # the adjusted Rand index can be negative, and is raised to a power
_LOOP = Loop(tolerance=3e-4)  # rough fits are enough for comparing sizes

Score = Callable[[Fit], float]


class Scored(NamedTuple):
    """How to try different k on some rows."""

    space: Points  # the rows, or an embedding of them, in which the clusters are grown
    score: Score  # rates a clustering of `space`; higher is better
    # The mean cosine between neighbours. A few shuffled rows form groups too, but looser ones.
    closeness: float = 1.0


Scoring = Callable[[Points], Scored]


class Choice(NamedTuple):
    """The number of clusters that was chosen, and the scores behind it."""

    k: int
    scores: list[tuple[int, float]]  # (k, score) for each k tried; higher is better
    coarser: list[int]  # a clearly smaller k that scores nearly as well, if there is one
    finer: list[int]  # the same for a clearly larger k
    has_structure: bool  # false if shuffled data would cluster about as well


def choose_for_text(
    matrix: csr_array, low: int, high: int | None, random_state: int, rows_overlap: bool = False
) -> Choice:
    """Choose k between `low` and `high` for rows of term weights.

    The score is modularity: how many more of the rows' nearest neighbours share their cluster than would by
    chance. A k scores higher if each half of the rows, clustered alone, leads to the same groups.
    """
    random = np.random.default_rng(random_state)
    matrix = matrix[: max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * (high or low))]
    shared = topics.shared_columns(matrix)
    linked = np.flatnonzero(np.diff(shared.indptr))

    def scoring(rows: Points) -> Scored:
        # A text's very nearest often share just one word or one story with it, so take up to twice as many.
        usual = neighbour_count(rows)
        count = min(max(len(rows) // TEXTS_PER_NEIGHBOUR, usual), 2 * usual)
        if rows_overlap:  # The nearest rows then all lie in one part of a subject, so look farther.
            count = max(count, min(3 * usual, len(rows) // 4))
        neighbours = top_matches(rows.matrix, rows.matrix, count, np.arange(len(rows), dtype=np.int32))
        likely_k = 1 + min(len(rows) // 30, 25)  # a guess, which only sets the embedding's width
        space = topics.embedded(rows.matrix, likely_k, random_state)
        return Scored(space, modularity(neighbours.rows), float(neighbours.scores.mean()))

    def shuffled(rows: csr_array) -> csr_array:
        dealt = csr_array(
            (rows.data.copy(), random.permutation(rows.indices), rows.indptr.copy()), rows.shape
        )
        dealt.sum_duplicates()
        return sparse.unit_rows(dealt)

    points = Points(shared[linked] if len(linked) > max(low, 2) else matrix, "cosine")
    return choose(points, scoring, shuffled, (low, high), random)


def choose(
    points: Points,
    scoring: Scoring,
    shuffled: Callable,
    bounds: tuple[int, int | None],
    random: np.random.Generator,
) -> Choice:
    """Score sizes within `bounds`, from small to large, and choose the best.

    `shuffled` turns a matrix into one with like values but no groups, which shows what chance would score.
    """
    low, high = bounds
    most = min(high, len(points)) if high else min(MOST_CLUSTERS, len(points) // SAMPLE_ROWS_PER_CLUSTER)
    high = max(low, most)
    space, score, _ = scoring(points)
    weight = (
        _tie_breaker(points, space, random) if points.is_sparse and len(space) >= _ROWS_TO_HALVE else None
    )
    fits: dict[int, tuple[float, Fit]] = {}
    for fit in grown(space, single(space), sizes_to_try(low, high), random):
        k = len(fit.centres)
        fits[k] = score(fit) * (weight(fit) if weight else 1), fit
        best = max(fits, key=lambda size: fits[size][0])
        if k > 4 * best + 8 and fits[k][0] < NEARLY_BEST * fits[best][0]:
            break  # The peak is far behind.
    if not points.is_sparse:  # In a table, a sharp peak can lie between two of the sizes tried.
        below = max((k for k in fits if k < best), default=best)
        above = min((k for k in fits if k > best), default=best)
        for fit in grown(space, fits[below][1], list(range(below + 1, above)), random):
            k, value = len(fit.centres), score(fit)
            if k not in fits or value > fits[k][0]:
                fits[k] = value, fit
    scores = {k: fits[k][0] for k in sorted(fits)}
    chosen, top = max(scores.items(), key=lambda scored: scored[1])
    good = sorted((k for k, value in scores.items() if value >= NEARLY_BEST * top), key=lambda k: -scores[k])
    coarser = [k for k in good if ALTERNATIVE_RATIO * k < chosen][:1]
    finer = [k for k in good if k > ALTERNATIVE_RATIO * chosen][:1]
    structured = _beats_chance(points, scoring, shuffled, chosen, random)
    return Choice(chosen, list(scores.items()), coarser, finer, structured)


def _beats_chance(
    points: Points, scoring: Scoring, shuffled: Callable, k: int, random: np.random.Generator
) -> bool:
    """Whether the first rows, in k clusters, score clearly better than the same rows shuffled."""
    rows = points.matrix[: max(_CHANCE_ROWS, 10 * k)]

    def score_of(matrix: np.ndarray | csr_array) -> float:
        space, score, closeness = scoring(Points(matrix, points.metric))
        *_, fit = grown(space, single(space), sorted({*sizes_to_try(2, k), k}), random)
        return score(fit) * closeness

    real, chance = score_of(rows), score_of(shuffled(rows))
    return real > chance + LEAD_OVER_CHANCE * abs(chance) and real > 0


def sizes_to_try(low: int, high: int) -> list[int]:
    """Values of k from `low` to `high`, each about a seventh more than the last."""
    sizes = [low]
    while sizes[-1] < high:
        sizes.append(min(high, sizes[-1] + max(1, sizes[-1] // 7)))
    return sizes


def single(points: Points) -> Fit:
    """The fit that has all the rows in one cluster."""
    return iterate(points, points.as_centres(np.arange(1)), _LOOP)


def grown(points: Points, fit: Fit, sizes: list[int], random: np.random.Generator) -> Iterator[Fit]:
    """Yield a fit for each of the ascending `sizes`, each made by splitting clusters of the one before."""
    for size in sizes:
        while (k := len(fit.centres)) < size:
            fit = iterate(points, swaps.grow(points, fit, min(size - k, k), random), _LOOP)
        fit = swaps.improve(points, fit, _LOOP, 0, 1, random)
        yield fit


def _tie_breaker(texts: Points, space: Points, random: np.random.Generator) -> Score:
    """A function that gives the factor for a fit's modularity. Call it on fits of ascending size."""
    agreement = _agreement(space, random)
    terms_per_text = texts.matrix.nnz / len(texts)
    power = np.interp(terms_per_text, list(K_POWER_BY_TERMS), list(K_POWER_BY_TERMS.values()))
    power = min(power, power * len(texts) / SAMPLE_ROWS)  # Finer clusters also need many texts.
    return lambda fit: float(agreement(fit) ** AGREEMENT_POWER * len(fit.centres) ** power)


def _agreement(points: Points, random: np.random.Generator) -> Score:
    """A function that says how well a fit agrees with fits of the same size to each half of the rows.

    It gives the mean adjusted Rand index. The halves' fits only grow, so call it on fits of ascending size.
    """
    halves = [points.take(np.arange(first, len(points), 2)) for first in (0, 1)]
    fits = [single(half) for half in halves]

    def score(fit: Fit) -> float:
        size = [min(len(fit.centres), len(points) // 2)]
        fits[:] = [next(grown(half, last, size, random)) for half, last in zip(halves, fits, strict=True)]
        labels = [fit.nearest.labels, *(points.nearest(last.centres).labels for last in fits)]
        return max(
            float(np.mean([_adjusted_rand(*pair) for pair in combinations(labels, 2)])), _LEAST_AGREEMENT
        )

    return score


def _adjusted_rand(first: NDArray, second: NDArray) -> float:
    """The adjusted Rand index. scikit-learn has it too, but takes longer to import than choosing k does."""
    joint = first.astype(np.int64) * (second.max() + 1) + second
    both, one, other = ((sizes * (sizes - 1.0)).sum() for sizes in map(np.bincount, (joint, first, second)))
    chance = one * other / (len(first) * (len(first) - 1))
    return float((both - chance) / max((one + other) / 2 - chance, 1))


def neighbour_count(points: Points) -> int:
    """How many neighbours to link each row to. It grows with the square root of the number of rows."""
    wanted = min(len(points) // 10, round(NEIGHBOURS * (len(points) / SAMPLE_ROWS) ** 0.5))
    return min(max(wanted, 2), len(points) - 1)


def modularity(neighbours: NDArray[np.integer]) -> Score:
    """A function that scores a fit by the share of links inside clusters, less the share expected by chance.

    `neighbours` is (rows, n), and lists the rows that each row links to, padded with -1.
    """
    sources, targets = np.nonzero(neighbours >= 0)[0], neighbours[neighbours >= 0]
    degrees = np.bincount(np.concatenate([sources, targets]), minlength=len(neighbours))
    degree_shares = degrees / max(2 * len(sources), 1)

    def score(fit: Fit) -> float:
        labels = fit.nearest.labels
        inside = np.count_nonzero(labels.take(sources) == labels.take(targets)) / max(len(sources), 1)
        return float(inside - np.square(np.bincount(labels, degree_shares)).sum())

    return score
