"""Seeded clusters that take only what is theirs, beside free clusters that take the rest.

A seed's words may stand for a subject, as 比赛 does for sport: it takes the subject's rows, whether they use
the words or not. Or they name a detail that turns up here and there, as 发票 does in reviews. Such a seed is
literal: it takes just the rows that use its words. A trial clustering tells the two apart.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import mixture, topics
from wenju.kmeans.lloyd import Loop
from wenju.kmeans.sizes import Groups
from wenju.kmeans.solver import KMeansOptions
from wenju.kmeans.topics import Seeds

RIVALS = 5  # free clusters in the trial; with fewer, a seed's cluster has to take in other subjects
# A seed is literal unless the rows that use its words are far more like its cluster than like a usual one.
SUBJECT_LEAD = 0.33  # the lead in likeness needed by those of the rows that are in the seed's cluster
SCATTERED_LEAD = 0.25  # the lead needed by all the rows that use the words, wherever they are
# A free cluster is a part of a seed's subject if it reaches any of the next four limits. Its closeness is its
# likeness to the seed's rows, and its affinity is its closeness times the square root of how often it uses
# the seed's words. Both are relative to the seed's own cluster, which has 1.
AS_CLOSE = 0.8  # its closeness
MOSTLY = 0.6  # the share of its rows that use the seed's words
AFFINITY_TO_ONE = 0.3  # its affinity to one seed
AFFINITY_TO_ALL = 0.55  # its affinities summed over the seeds, as when it mixes their subjects
LITERAL_WEIGHT = 3.0  # multiplies a literal seed's words, so that one use decides even in a long text
_ROWS_TO_COMPARE = 3  # fewer say nothing about what a group is like
_FREE = -1  # the label of a row that no literal seed takes


class Literal(NamedTuple):
    """The seeds that take just the rows which use their words."""

    clusters: NDArray[np.intp]
    columns: Indexes  # their words


class Seeded(NamedTuple):
    labels: Indexes  # seeded clusters come first
    literal: Literal | None = None


def learn(
    matrix: csr_array, k: int, bounds: tuple[int, int | None], seeds: Seeds, options: KMeansOptions
) -> Seeded:
    """Cluster rows around seeds. `k` is about how many clusters they would have without seeds.

    The number of clusters, seeded and free, stays within `bounds`.
    """
    count, (least, most) = len(seeds.rows), bounds
    trial_k = max(least, min(max(k, count + min(k, RIVALS)), matrix.shape[0] // 2))
    trial, options = topics.learn(matrix, trial_k, options, seeds), replace(options, trace=None)
    matches = sparse.multiply(matrix, seeds.vectors.T.toarray()) * (seeds.rows < 0)
    anchors = topics.anchors(matrix, trial_k, seeds)
    is_literal, is_claimed = _judged(matrix, trial, seeds, matches > 0, anchors)
    labels = _literal_labels(matches, is_literal, anchors)
    is_open, subjects = labels == _FREE, np.flatnonzero(~is_literal)
    if k <= len(subjects) and _has_a_seed_each(topics.learn(matrix, k, options), anchors, subjects):
        is_claimed[:] = True  # The trial's free clusters can only be slices of the seeds' subjects.
    claimed, free = np.flatnonzero(is_open & is_claimed[trial]), np.flatnonzero(is_open & ~is_claimed[trial])
    free_count = int(np.clip(count + len(np.unique(trial[free])), least, most)) - count
    if len(free) < free_count:  # The seeds leave too little for the clusters that were asked for.
        return Seeded(topics.learn(matrix, least, options, seeds))
    pins = np.full(len(labels), -1, np.int32)
    if len(subjects):
        own = Seeds(seeds.vectors[subjects], seeds.rows[subjects]).among(claimed)
        labels[claimed] = subjects[topics.learn(matrix[claimed], len(subjects), options, own)]
        pins[claimed] = topics.anchors(matrix[claimed], len(subjects), own)
    if len(free):
        labels[free] = count + topics.learn(matrix[free], free_count, options)
    if len(free) and len(claimed) and np.count_nonzero(is_open) >= topics.ROWS_TO_REFINE:
        labels[is_open] = _refined(
            matrix[is_open], labels[is_open], Loop(options.max_iter, pins=pins[is_open])
        )
    literal = np.flatnonzero(is_literal)
    return Seeded(labels, Literal(literal, seeds.vectors[literal].indices) if len(literal) else None)


def literal_offset(scores: Floats, members: NDArray[np.bool_], cluster: int) -> float:
    """The offset to a cluster's `scores` that best makes its `members`, and no other rows, choose it."""
    leads = scores[:, cluster] - np.delete(scores, cluster, axis=1).max(axis=1)
    order = np.argsort(-leads, kind="stable")
    taken = 1 + np.argmax(np.cumsum(np.where(members[order], 1, -1)))
    return -float(leads[order[taken - 1 : taken + 1]].mean())


def _judged(
    matrix: csr_array, trial: Indexes, seeds: Seeds, uses: NDArray[np.bool_], anchors: Indexes
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which seeds are literal, and which of the trial's clusters belong to the other seeds.

    `uses` says which rows use each seed's words. Rows are compared without those words.
    """
    sizes, count, has_words = np.bincount(trial), len(seeds.rows), seeds.rows < 0
    is_other_word = np.ones(matrix.shape[1])
    is_other_word[seeds.vectors[has_words].indices] = 0
    contexts = sparse.unit_rows(sparse.scaled(matrix, by_column=is_other_word))
    rates = np.array([np.bincount(trial, column) for column in uses.T]) / sizes
    is_literal, closeness = np.zeros(count, np.bool_), np.zeros(rates.shape)
    for seed in range(count):
        core = uses[:, seed] & (trial == seed) if has_words[seed] else anchors == seed
        if min(core.sum(), sizes[seed] - core.sum()) < _ROWS_TO_COMPARE:
            continue
        likeness = _likeness_to(contexts, core, trial)
        is_literal[seed] = has_words[seed] and (
            _lead(likeness, seed) < SUBJECT_LEAD
            or _lead(_likeness_to(contexts, uses[:, seed], trial), seed) < SCATTERED_LEAD
        )
        if not is_literal[seed] and likeness[seed]:
            closeness[seed] = likeness / likeness[seed]
    affinities = closeness * np.sqrt(rates * sparse.reciprocal(np.diag(rates).copy())[:, None])
    is_claimed = (closeness >= AS_CLOSE) | (affinities >= AFFINITY_TO_ONE) | (rates >= MOSTLY)
    is_claimed = is_claimed[~is_literal].any(axis=0) | (affinities.sum(axis=0) >= AFFINITY_TO_ALL)
    is_claimed[:count] = ~is_literal
    return is_literal, is_claimed


def _likeness_to(matrix: csr_array, chosen: NDArray[np.bool_], labels: Indexes) -> Floats:
    """How like the chosen rows each cluster's other rows are."""
    k = labels.max() + 1
    groups, places = np.unique(np.where(chosen, k, labels), return_inverse=True)
    likeness = np.zeros(k + 1)
    likeness[groups] = Groups.of(matrix, places.astype(np.int32)).likeness_to(-1)
    return likeness[:k]


def _lead(likeness: Floats, cluster: int) -> float:
    """How far a cluster's likeness is above the median of the others'."""
    return float(likeness[cluster] - np.median(np.delete(likeness, cluster)))


def _has_a_seed_each(labels: Indexes, anchors: Indexes, seeds: NDArray[np.intp]) -> bool:
    """Whether each cluster holds the largest part of the pinned rows of one of these seeds."""
    homes = {np.bincount(labels[anchors == seed]).argmax() for seed in seeds}
    return len(homes) == len(np.unique(labels))


def _literal_labels(matches: Floats, is_literal: NDArray[np.bool_], anchors: Indexes) -> Indexes:
    """For each row, the seed that it is pinned to or matches best if that seed is literal, or else _FREE."""
    favourites = np.where(anchors >= 0, anchors, matches.argmax(axis=1))
    return np.where(is_literal[favourites] & matches.any(axis=1), favourites, _FREE).astype(np.int32)


def _refined(matrix: csr_array, labels: Indexes, loop: Loop) -> Indexes:
    """Refine the borders between seeded and free clusters. The labels need not be consecutive."""
    clusters, places = np.unique(labels, return_inverse=True)
    return clusters[mixture.refine(mixture.shares(matrix), places.astype(np.int32), len(clusters), loop)]
