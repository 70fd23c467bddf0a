"""Undo K-Means' bias toward equal sizes, which slices a large subject and lumps the small ones together.

Each cluster is cut into pieces, and the pieces are regrouped so that the clusters are as unlike as can be.
The likeness of two groups is the mean cosine between their rows, over the geometric mean of the mean cosines
within each. Unlike K-Means' error it doesn't grow with size, so nothing is gained by halving a large subject.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans.lloyd import Loop, iterate
from wenju.kmeans.points import Points
from wenju.kmeans.seeding import seed

PIECES = 3  # an average cluster is cut into this many; with two, small subjects stay lumped together
ROWS_PER_PIECE = 10  # the mean cosine within fewer rows is mostly chance
BACKGROUND_QUANTILE = 0.25  # a piece is taken to be unrelated to at least this share of the others
# This share of the cosine between unrelated pieces is subtracted. With none, vague pieces all look alike;
# with all of it, chance decides.
BACKGROUND_SHARE = 0.75
LEAST_STEP = 0.005  # each move must lower the likeness by this share
LEAST_GAIN = 0.06  # all moves together must lower it by this share, which subjects of even size seldom allow
CHANCE_GAIN = 60  # divided by the number of rows, this is the further gain that chance gives a small corpus
LEAST_GROWTH = 1.2  # the largest cluster must grow by this factor, or by any if the result is lopsided
MOST_CLUSTERS = 50  # the search costs k cubed, and whoever asks for more wants large subjects divided
LOPSIDED = 0.2  # a lopsided result's largest cluster holds this share of all rows more than an even share
SMALL_CLUSTER = 0.3  # clusters below this share of the mean size count as that large, or they would empty
OFFSET_SHARE = 0.1  # a centre's offset is this share of a usual cosine, times the log of its relative size
_LOOP = Loop(tolerance=1e-3)
_TINY = 1e-9


class Groups(NamedTuple):
    """Groups of rows, reduced to the sums from which their likeness is computed."""

    cosines: Floats  # (groups, groups): summed over all pairs of rows
    sizes: Floats

    @classmethod
    def of(cls, matrix: csr_array, labels: Indexes) -> "Groups":
        return _without_background(_measured(matrix, labels))

    def joined(self, labels: Indexes) -> "Groups":
        """The groups that result when group i goes into labels[i]."""
        members = np.eye(labels.max() + 1)[labels]
        return Groups(members.T @ self.cosines @ members, self.sizes @ members)

    def likeness_to(self, group: int) -> Floats:
        """The likeness of every group to this one."""
        lengths = np.sqrt(np.maximum(np.diag(self.cosines), _TINY))
        return self.cosines[group] / (lengths[group] * lengths)

    def likeness(self) -> float:
        """The mean, over pairs of rows in different groups, of their groups' likeness."""
        within = np.diag(self.cosines)
        scales, pairs_apart = _scales(self.sizes, within), self.sizes.sum() ** 2 - self.sizes @ self.sizes
        return float(scales @ (self.cosines - np.diag(within)) @ scales / pairs_apart)


def regroup(matrix: csr_array, embedding: Points, labels: Indexes, random: np.random.Generator) -> Indexes:
    """Return labels for as many clusters, with the slices of a large subject joined, if there is one."""
    if not 2 <= labels.max() + 1 <= MOST_CLUSTERS:
        return labels
    found, gain = _regrouped(matrix, embedding, labels, random)
    growth = np.bincount(found).max() / np.bincount(labels).max()
    was_sliced = growth > (1 if is_lopsided(np.bincount(found)) else LEAST_GROWTH)
    if not was_sliced or gain < LEAST_GAIN + CHANCE_GAIN / len(labels):
        return labels
    # A second cut separates small subjects that the first left in one piece.
    return _regrouped(matrix, embedding, found, random)[0]


def is_lopsided(sizes: NDArray) -> bool:
    """Whether one cluster is far larger than the rest.

    Only then do sizes count in placing a row. Among even clusters, that would let a vague one grow and grow.
    """
    return bool(sizes.max() >= (1 / len(sizes) + LOPSIDED) * sizes.sum())


def size_offsets(sizes: Floats, usual_cosine: float) -> Floats:
    """What to add to each centre's cosines, so that a row in doubt goes to the larger cluster."""
    log_sizes = np.log(np.maximum(sizes / sizes.mean(), SMALL_CLUSTER))
    return OFFSET_SHARE * usual_cosine * log_sizes if is_lopsided(sizes) else np.zeros(len(sizes))


def _regrouped(
    matrix: csr_array, embedding: Points, labels: Indexes, random: np.random.Generator
) -> tuple[Indexes, float]:
    """Cut and regroup once. Returns the new labels, and the share by which they lower the likeness."""
    piece_of_row, old = _cut(embedding, labels, random)
    pieces = Groups.of(matrix, piece_of_row)
    new = _least_alike(pieces, old)
    before, after = pieces.joined(old).likeness(), pieces.joined(new).likeness()
    return new[piece_of_row], (before - after) / max(before, _TINY)


def _cut(embedding: Points, labels: Indexes, random: np.random.Generator) -> tuple[Indexes, Indexes]:
    """Cut each cluster into pieces by K-Means. Returns each row's piece, and each piece's cluster."""
    sizes, no_centres = np.bincount(labels), np.zeros((0, embedding.matrix.shape[1]))
    counts = np.minimum(np.rint(PIECES * sizes / sizes.mean()), sizes // ROWS_PER_PIECE).clip(1).astype(int)
    piece_of_row = sparse.offsets(counts)[labels].astype(np.int32)
    for cluster in np.flatnonzero(counts > 1):
        rows = np.flatnonzero(labels == cluster)
        members = embedding.take(rows)
        centres = seed(members, counts[cluster], no_centres, "kmeans++", random)
        piece_of_row[rows] += iterate(members, centres, _LOOP).nearest.labels
    return piece_of_row, np.repeat(np.arange(len(sizes), dtype=np.int32), counts)


def _measured(matrix: csr_array, labels: Indexes) -> Groups:
    """Sum the cosines between the rows of each pair of groups.

    A row's cosine with itself would make small groups look tight, so its group's mean cosine replaces it.
    """
    sizes = np.bincount(labels).astype(np.float64)
    sums = sparse.group_sums(matrix, labels, len(sizes))
    cosines = sparse.multiply(sums, sums.T.toarray(order="C")).astype(np.float64)
    within = (np.diag(cosines) - np.bincount(labels, sparse.squared_lengths(matrix))).clip(0)
    np.fill_diagonal(cosines, within * sizes / np.maximum(sizes - 1, 1))
    return Groups((cosines + cosines.T) / 2, sizes)


def _without_background(groups: Groups) -> Groups:
    """Take off the cosine that everyday words give to any two texts, whatever their subjects."""
    pairs = np.outer(groups.sizes, groups.sizes)
    unrelated = np.quantile(groups.cosines / pairs, BACKGROUND_QUANTILE, axis=1).clip(_TINY)
    background = np.outer(unrelated, unrelated) / np.median(unrelated) * pairs
    return groups._replace(cosines=groups.cosines - BACKGROUND_SHARE * np.minimum(background, groups.cosines))


def _least_alike(pieces: Groups, clusters: Indexes) -> Indexes:
    """Make the best move while one helps. In a move, a piece becomes a cluster and two clusters join."""
    clusters, spare = clusters.copy(), clusters.max() + 1
    for _ in range(len(clusters)):
        after = _likeness_after_joining(*_with_each_piece_apart(pieces, clusters))
        after[np.bincount(clusters)[clusters] == 1] = np.inf  # these pieces are clusters already
        if after.min() >= (1 - LEAST_STEP) * pieces.joined(clusters).likeness():
            break
        piece, *pair = np.unravel_index(after.argmin(), after.shape)
        clusters[piece] = spare
        clusters[clusters == max(pair)] = min(pair)
        clusters[clusters == spare] = max(pair)
    return clusters


def _with_each_piece_apart(pieces: Groups, clusters: Indexes) -> tuple[Floats, Floats]:
    """For each piece, the clusters' cosines and sizes if that piece became an extra, last cluster.

    The shapes are (pieces, k + 1, k + 1) and (pieces, k + 1).
    """
    members = np.eye(clusters.max() + 2)[clusters]
    change = -members
    change[:, -1] = 1
    to_clusters = pieces.cosines @ members
    moved = change[:, :, None] * (to_clusters + np.diag(pieces.cosines)[:, None] * change / 2)[:, None, :]
    cosines = members.T @ to_clusters + moved + moved.transpose(0, 2, 1)
    return cosines, pieces.sizes @ members + pieces.sizes[:, None] * change


def _likeness_after_joining(cosines: Floats, sizes: Floats) -> Floats:
    """For each trial, `Groups.likeness` with groups i and j joined: (trials, i, j), infinite where i is j."""
    same = np.eye(sizes.shape[1], dtype=np.bool_)
    within, between = cosines[:, same], np.where(same, 0, cosines)
    scales = _scales(sizes, within)
    scale_i, scale_j = scales[:, :, None], scales[:, None]
    size_i, size_j = sizes[:, :, None], sizes[:, None]
    joined_scales = _scales(size_i + size_j, within[:, :, None] + within[:, None] + 2 * between)
    i_to_all, i_to_j = between @ scale_i, between * scale_j
    gained = (joined_scales - scale_i) * (i_to_all - i_to_j)
    total = scale_j @ i_to_all + 2 * (gained + gained.transpose(0, 2, 1) - scale_i * i_to_j)
    pairs_apart = sizes[0].sum() ** 2 - size_j @ size_i - 2 * size_i * size_j
    return np.where(same, np.inf, total / np.maximum(pairs_apart, 1))


def _scales(sizes: Floats, within: Floats) -> Floats:
    """One over the root of each group's mean cosine within."""
    return sizes / np.sqrt(np.maximum(within, _TINY))
