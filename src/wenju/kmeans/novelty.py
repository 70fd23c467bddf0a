"""Groups of new rows that the old clusters don't account for."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import mixture, topics
from wenju.kmeans.choice import choose_for_text
from wenju.kmeans.lloyd import Loop
from wenju.kmeans.solver import Search
from wenju.neighbors.matches import top_matches

_LEAST_ROWS = 3
_NEIGHBOURS = 20
_OLD_NEIGHBOURS = 0.5  # of the number to be expected
_FIT_RANK = 0.35  # among the old rows' fits
_CLOSER = 1.2


def find_novel(
    matrix: csr_array, labels: Indexes, is_new: NDArray[np.bool_], k: int, search: Search
) -> Indexes:
    """The labels, with new clusters numbered from k. Old rows keep theirs; a new row may come with -1.

    A group of new rows is novel if it fits the old centres poorly and has few old rows near it. Either sign
    alone misleads: vague texts fit nothing, and today's stories on an old subject resemble each other most.
    """
    old, new = np.flatnonzero(~is_new), np.flatnonzero(is_new)
    if len(new) < _LEAST_ROWS:
        return labels
    sums = sparse.group_sums(matrix[old], labels[old], k)
    scores = sparse.multiply(matrix[new], topics.freeze(sums).T)
    usual = np.sort(topics.held_out_scores(matrix[old], labels[old], sums))
    ranks = np.searchsorted(usual, scores.max(axis=1)) / len(old)
    labels = labels.copy()
    labels[new] = np.where(labels[new] < 0, scores.argmax(axis=1), labels[new])
    found, expected = _old_neighbours(matrix, labels, is_new)
    doubtful = np.flatnonzero((ranks < 2 * _FIT_RANK) | (found < _OLD_NEIGHBOURS * expected))
    groups = [doubtful[rows] for rows in _groups(matrix[new[doubtful]], search)]
    novel = [
        new[rows]
        for rows in groups
        if np.median(ranks[rows]) < _FIT_RANK and found[rows].sum() <= _OLD_NEIGHBOURS * expected[rows].sum()
    ]
    merged = [rows for rows in _merged(matrix, novel, topics.freeze(sums)) if len(rows) >= _LEAST_ROWS]
    for number, rows in enumerate(sorted(merged, key=len, reverse=True)):
        labels[rows] = k + number
    if not merged or len(labels) < topics.ROWS_TO_REFINE:
        return labels
    return mixture.refine(
        mixture.shares(matrix), labels, k + len(merged), Loop(pins=np.where(is_new, -1, labels))
    )


def _old_neighbours(matrix: csr_array, labels: Indexes, is_new: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """For each new row, the old rows' share of its neighbours' similarity, and of its cluster."""
    new = np.flatnonzero(is_new).astype(np.int32)
    rows, scores = top_matches(matrix[new], matrix, int(np.clip(len(new) // 5, 2, _NEIGHBOURS)), new)
    found = (scores * ~is_new[rows]).sum(axis=1) * sparse.reciprocal(scores.sum(axis=1))
    return found, np.bincount(labels, ~is_new)[labels[new]] / np.bincount(labels)[labels[new]]


def _groups(matrix: csr_array, search: Search) -> list[NDArray]:
    if matrix.shape[0] < _LEAST_ROWS:
        return []
    k = choose_for_text(matrix, 2, None, search.random_state).k if matrix.shape[0] >= 2 * _LEAST_ROWS else 1
    labels = topics.learn(matrix, k, search)
    return [np.flatnonzero(labels == group) for group in range(k)]


def _merged(matrix: csr_array, groups: list[NDArray], old_centres: Floats) -> list[NDArray]:
    """Join groups that are clearly closer to each other than to any old cluster: they are one new subject."""
    while len(groups) > 1:
        labels = np.repeat(np.arange(len(groups)), [len(rows) for rows in groups])
        centres = topics.freeze(sparse.group_sums(matrix[np.concatenate(groups)], labels, len(groups)))
        to_old = (centres @ old_centres.T).max(axis=1)
        lead = np.triu(centres @ centres.T - _CLOSER * np.minimum.outer(to_old, to_old), 1)
        first, second = np.unravel_index(np.argmax(lead), lead.shape)
        if lead[first, second] <= 0:
            break
        groups[first] = np.concatenate([groups[first], groups.pop(second)])
    return groups
