"""The `auto` method for sparse, non-negative unit rows: embed, cluster, refine, freeze."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import hash_rows
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import mixture, sizes, spectral
from wenju.kmeans.lloyd import Loop, Pass
from wenju.kmeans.points import Points
from wenju.kmeans.solver import ROUGH, THOROUGH, KMeansOptions, solve

EXTRA_DIMENSIONS = 40  # the embedding has 2k dimensions, and up to this many more in a large corpus
OVERLAP_EXTRA_DIMENSIONS = 12  # when rows overlap, it has at most 1.5k dimensions and this many more
ROWS_TO_REFINE = 2000  # with fewer, a cluster's word distribution is too noisy to judge a row by
CENTRE_POWER = 0.5  # below 1, a centre's few commonest columns don't drown the many telling ones
INFORMATION_POWER = 0.75  # below 1, so that weighting columns by their information does not go to extremes
START_ENTRIES = 1_200_000  # the embedding costs most, and more rows than these hardly change it
_START_ROWS_PER_CLUSTER = 50  # the embedding takes at least this many rows for each cluster, however long
_ROWS_SEARCHED_THOROUGHLY = 5_000  # up to here that costs little, and refinement has fewer rows to learn from
_MOST_DIMENSIONS = 236  # bounds the embedding's time and memory when k is large
_ANCHOR_SHARE = 0.15  # a seed pins its best matches, up to this share of an average cluster
_ANCHOR_LEAD = 2  # a row clearly favours a seed if it scores this many times more there than at any other
# Seed words also pin the best of the rows that clearly favour them: this share, or more if all are seeded.
_CLEAR_SHARE, _CLEAR_SHARE_IF_ALL_SEEDED = 0.5, 0.9


class Seeds(NamedTuple):
    """What the user's clusters start from: each seed is some words, or a document."""

    vectors: csr_array  # (seeds, columns)
    rows: Indexes  # the row of a seed that is a document, or -1 for one that is words

    def among(self, rows: NDArray) -> "Seeds":
        """The same seeds in a matrix of only these ascending rows, which include the seeds' own."""
        return self._replace(rows=np.where(self.rows < 0, -1, np.searchsorted(rows, self.rows)))


def learn(matrix: csr_array, k: int, options: KMeansOptions, seeds: Seeds | None = None) -> Indexes:
    """Label each row with one of k clusters. The rows must be distinct. Seeded clusters come first."""
    pins = None if seeds is None else anchors(matrix, k, seeds)
    if k == 1:
        return np.zeros(matrix.shape[0], np.int32)
    early = np.arange(matrix.shape[0]) < _START_ROWS_PER_CLUSTER * k
    early |= matrix.indptr[1:] <= START_ENTRIES
    if pins is not None:
        early |= pins >= 0
    if early.all():
        labels, was_sliced = _start(matrix, k, options, pins)
    else:
        head = matrix[early]
        found, was_sliced = _start(head, k, options, None if pins is None else pins[early])
        labels = Points(matrix, "cosine").nearest(freeze(sparse.group_sums(head, found, k))).labels
        labels[early] = found
    if matrix.shape[0] < ROWS_TO_REFINE and not options.rows_overlap:
        return labels
    loop = Loop(options.max_iter, 0, pins, options.trace)
    favours_large = was_sliced and sizes.is_lopsided(np.bincount(labels))
    return mixture.refine(mixture.shares(matrix), labels, k, loop, favours_large)


def shared_columns(matrix: csr_array) -> csr_array:
    """Unit rows over the columns that at least two rows use."""
    shared = sparse.column_sums(matrix)[1] > 1
    return matrix if shared.all() else sparse.unit_rows(matrix[:, np.flatnonzero(shared)])


def embedded(matrix: csr_array, k: int, random_state: int, rows_overlap: bool = False) -> Points:
    """The rows' spectral embedding, wide enough for k clusters."""
    dimensions = min(2 * k + min(EXTRA_DIMENSIONS, 2 + matrix.shape[0] // 50), _MOST_DIMENSIONS)
    if rows_overlap:  # Further directions would only divide the groups into regions.
        dimensions = min(dimensions, 3 * k // 2 + OVERLAP_EXTRA_DIMENSIONS)
    return Points(spectral.embed(matrix, dimensions, np.random.default_rng(random_state)), "euclidean")


def column_weights(matrix: csr_array, labels: Indexes, k: int) -> Floats:
    """Weights that favour the columns which tell the clusters apart."""
    if k == 1 or matrix.shape[0] < ROWS_TO_REFINE:
        return np.ones(matrix.shape[1])
    return mixture.information(mixture.shares(matrix), labels, k) ** INFORMATION_POWER


def freeze(sums: csr_array) -> Floats:
    """Make unit centres from each cluster's sum of rows: (k, columns), in column-major order."""
    sums.sort_indices()  # so that the lengths are summed in one order
    return sparse.unit_rows(sums.power(CENTRE_POWER).astype(np.float32)).toarray(order="F")


def held_out_scores(matrix: csr_array, labels: Indexes, sums: csr_array) -> Floats:
    """The cosine that each row would have with its frozen centre, had it not helped to make it."""
    rows = np.repeat(np.arange(len(labels)), np.diff(matrix.indptr))
    sums.sort_indices()
    whole = sums[labels[rows], matrix.indices].astype(np.float64)
    without = np.maximum(whole - matrix.data, 0) ** CENTRE_POWER
    lost = np.bincount(rows, whole ** (2 * CENTRE_POWER) - without**2, len(labels))
    squares = np.maximum(sparse.row_sums(sums.power(CENTRE_POWER))[1][labels] - lost, 1e-6)
    return np.bincount(rows, matrix.data * without, len(labels)) / np.sqrt(squares)


def _start(matrix: csr_array, k: int, options: KMeansOptions, pins: Indexes | None) -> tuple[Indexes, bool]:
    """Return first labels from K-Means in the embedding, and whether `sizes.regroup` changed them."""
    shared = shared_columns(matrix)
    linked = np.diff(shared.indptr) > 0
    if pins is not None:
        linked |= pins >= 0
    shared = shared if linked.all() else shared[linked]
    if 2 * shared.shape[0] < len(linked) or not shared.nnz or len(np.unique(hash_rows(shared))) < k:
        shared, linked = matrix, np.ones_like(linked)  # Too little is shared, so use all rows and columns.
    points = embedded(shared, k, options.random_state, options.rows_overlap)
    seeded_centres = None
    if pins is not None:
        pins = pins[linked]
        seeded_centres = points.means(pins, pins.max() + 1)
    effort = ROUGH if len(points) > _ROWS_SEARCHED_THOROUGHLY else THOROUGH
    nearest = solve(points, k, options, seeded_centres, pins, effort).nearest
    found = nearest.labels
    if pins is None:
        found = sizes.regroup(shared, points, found, np.random.default_rng(options.random_state))
    moved = np.count_nonzero(found != nearest.labels)
    # A row that shares nothing would take a cluster for itself, so it joins the loosest one afterwards.
    loosest = np.argmax(np.bincount(found, nearest.costs) / np.bincount(found))
    labels = np.full(len(linked), loosest, np.int32)
    labels[linked] = found
    if moved and options.trace:
        options.trace(Pass("regrouping", 1, int(moved), labels))
    return labels, bool(moved)


def anchors(matrix: csr_array, k: int, seeds: Seeds) -> Indexes:
    """For each row, the seed that it is pinned to, or -1.

    A seed pins the rows that match it best, so that its cluster cannot drift to another subject.
    """
    scores = sparse.multiply(matrix, seeds.vectors.T.toarray())
    pins, most = np.full(len(scores), -1, np.int32), max(1, int(_ANCHOR_SHARE * len(scores) / k))
    pins[seeds.rows[seeds.rows >= 0]] = np.flatnonzero(seeds.rows >= 0)
    for seed in np.flatnonzero(seeds.rows < 0).tolist():
        pins[np.argmax(np.where(pins < 0, scores[:, seed], -1))] = seed
    favourite = scores.argmax(axis=1)
    rival = np.partition(scores, -2)[:, -2] if scores.shape[1] > 1 else 0
    clear = scores.max(axis=1) > _ANCHOR_LEAD * rival
    for seed in range(scores.shape[1]):
        matching = np.flatnonzero((favourite == seed) & (pins < 0) & (scores[:, seed] > 0))
        matching = matching[np.argsort(-scores[matching, seed], kind="stable")]
        pins[matching[: most - 1]] = seed
        if seeds.rows[seed] < 0:  # a seed word says more than a word shared with a seed document
            using = matching[clear[matching]]
            share = _CLEAR_SHARE_IF_ALL_SEEDED if len(seeds.rows) == k else _CLEAR_SHARE
            pins[using[: int(len(using) * share)]] = seed
    return pins
