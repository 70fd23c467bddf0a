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

SAMPLE_ROWS = 8_000
NEIGHBOURS = 60  # in a full sample; in fewer rows, that many would reach beyond a small subject
TEXTS_PER_NEIGHBOUR = 40  # with a wider reach than that, a small corpus would lose its small subjects
# Modularity is nearly level over a range of k. Long texts bear out the finer end of it, while short ones
# fall into groups around single words. So the score is multiplied by k to a power that rises with length.
LEAN_BY_TERMS = {25: -0.05, 35: 0.0, 75: 0.13}  # the power at so many terms a text
AGREEMENT_POWER = 0.15  # enough to settle near-ties, of which modularity has many
MOST_CLUSTERS = 200
_NULL_ROWS = 600
_ROWS_TO_HALVE = 200
_LOOP = Loop(tolerance=3e-4)

Score = Callable[[Fit], float]


class Scored(NamedTuple):
    space: Points  # where the clusters are grown
    score: Score
    closeness: float = 1.0  # of neighbours: in a few rows chance makes groups too, but looser ones


Scoring = Callable[[Points], Scored]


class Choice(NamedTuple):
    k: int
    scores: list[tuple[int, float]]  # higher is better
    coarser: list[int]
    finer: list[int]
    has_structure: bool


def choose_for_text(
    matrix: csr_array, low: int, high: int | None, random_state: int, rows_overlap: bool = False
) -> Choice:
    """By modularity: how many more of the rows' nearest neighbours share their cluster than by chance.

    A k counts for more when each half of the rows, clustered alone, leads to the same groups.
    """
    random, matrix = np.random.default_rng(random_state), matrix[: max(SAMPLE_ROWS, 3 * (high or low))]
    shared = topics.shared_columns(matrix)
    linked = np.flatnonzero(np.diff(shared.indptr))

    def scoring(rows: Points) -> Scored:
        # A text's very nearest often share just one word or one story with it, so take up to twice as many.
        usual = neighbour_count(rows)
        count = min(max(len(rows) // TEXTS_PER_NEIGHBOUR, usual), 2 * usual)
        if rows_overlap:  # Any region of a group then holds its rows' nearest, so look farther.
            count = max(count, min(3 * usual, len(rows) // 4))
        neighbours = top_matches(rows.matrix, rows.matrix, count, np.arange(len(rows), dtype=np.int32))
        space = topics.embedded(rows.matrix, 1 + min(len(rows) // 30, 25), random_state)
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
    low, high = bounds
    high = max(low, min(high, len(points)) if high else min(MOST_CLUSTERS, len(points) // 3))
    space, score, _ = scoring(points)
    weight = _weight(points, space, random) if points.is_sparse and len(space) >= _ROWS_TO_HALVE else None
    fits: dict[int, tuple[float, Fit]] = {}
    for fit in grown(space, single(space), sizes_to_try(low, high), random):
        k = len(fit.centres)
        fits[k] = score(fit) * (weight(fit) if weight else 1), fit
        best = max(fits, key=lambda size: fits[size][0])
        if k > 4 * best + 8 and fits[k][0] < 0.85 * fits[best][0]:
            break
    if not points.is_sparse:  # among numbers, a sharp peak can lie between two of the sizes tried
        below = max((k for k in fits if k < best), default=best)
        above = min((k for k in fits if k > best), default=best)
        for fit in grown(space, fits[below][1], list(range(below + 1, above)), random):
            if score(fit) > fits.get(len(fit.centres), (-np.inf,))[0]:
                fits[len(fit.centres)] = score(fit), fit
    scores = {k: fits[k][0] for k in sorted(fits)}
    chosen, top = max(scores.items(), key=lambda scored: scored[1])
    good = sorted((k for k, value in scores.items() if value >= 0.85 * top), key=lambda k: -scores[k])
    coarser, finer = [k for k in good if 1.3 * k < chosen][:1], [k for k in good if k > 1.3 * chosen][:1]
    structured = _beats_chance(points, scoring, shuffled, chosen, random)
    return Choice(chosen, list(scores.items()), coarser, finer, structured)


def _beats_chance(
    points: Points, scoring: Scoring, shuffled: Callable, k: int, random: np.random.Generator
) -> bool:
    """Whether some rows score clearly better than rows like them that were dealt at random."""
    rows = points.matrix[: max(_NULL_ROWS, 10 * k)]

    def score_of(matrix: np.ndarray | csr_array) -> float:
        space, score, closeness = scoring(Points(matrix, points.metric))
        *_, fit = grown(space, single(space), sorted({*sizes_to_try(2, k), k}), random)
        return score(fit) * closeness

    real, chance = score_of(rows), score_of(shuffled(rows))
    return real > chance + 0.25 * abs(chance) and real > 0


def sizes_to_try(low: int, high: int) -> list[int]:
    sizes = [low]
    while sizes[-1] < high:
        sizes.append(min(high, sizes[-1] + max(1, sizes[-1] // 7)))
    return sizes


def single(points: Points) -> Fit:
    return iterate(points, points.as_centres(np.arange(1)), _LOOP)


def grown(points: Points, fit: Fit, sizes: list[int], random: np.random.Generator) -> Iterator[Fit]:
    for size in sizes:
        while (k := len(fit.centres)) < size:
            fit = iterate(points, swaps.grow(points, fit, min(size - k, k), random), _LOOP)
        fit = swaps.improve(points, fit, _LOOP, 0, 1, random)
        yield fit


def _weight(texts: Points, space: Points, random: np.random.Generator) -> Score:
    """What settles near-ties between sizes. Fits must come in rising size."""
    agreement = _agreement(space, random)
    lean = np.interp(texts.matrix.nnz / len(texts), list(LEAN_BY_TERMS), list(LEAN_BY_TERMS.values()))
    lean = min(lean, lean * len(texts) / SAMPLE_ROWS)  # Finer clusters need many texts too.
    return lambda fit: float(agreement(fit) ** AGREEMENT_POWER * len(fit.centres) ** lean)


def _agreement(points: Points, random: np.random.Generator) -> Score:
    """The mean adjusted Rand index between a fit and those of two halves. Fits must come in rising size."""
    halves = [points.take(np.arange(first, len(points), 2)) for first in (0, 1)]
    fits = [single(half) for half in halves]

    def score(fit: Fit) -> float:
        size = [min(len(fit.centres), len(points) // 2)]
        fits[:] = [next(grown(half, last, size, random)) for half, last in zip(halves, fits, strict=True)]
        labels = [fit.nearest.labels, *(points.nearest(last.centres).labels for last in fits)]
        return max(float(np.mean([_adjusted_rand(*pair) for pair in combinations(labels, 2)])), 0.01)

    return score


def _adjusted_rand(first: NDArray, second: NDArray) -> float:
    """scikit-learn has this, but takes longer to import than choosing k does."""
    joint = first.astype(np.int64) * (second.max() + 1) + second
    both, one, other = ((sizes * (sizes - 1.0)).sum() for sizes in map(np.bincount, (joint, first, second)))
    chance = one * other / (len(first) * (len(first) - 1))
    return float((both - chance) / max((one + other) / 2 - chance, 1))


def neighbour_count(points: Points) -> int:
    wanted = min(len(points) // 10, round(NEIGHBOURS * (len(points) / SAMPLE_ROWS) ** 0.5))
    return min(max(wanted, 2), len(points) - 1)


def modularity(neighbours: NDArray[np.integer]) -> Score:
    sources, targets = np.nonzero(neighbours >= 0)[0], neighbours[neighbours >= 0]
    degrees = np.bincount(np.concatenate([sources, targets]), minlength=len(neighbours)) / max(
        2 * len(sources), 1
    )

    def score(fit: Fit) -> float:
        labels = fit.nearest.labels
        inside = np.count_nonzero(labels.take(sources) == labels.take(targets)) / max(len(sources), 1)
        return float(inside - np.square(np.bincount(labels, degrees)).sum())

    return score
