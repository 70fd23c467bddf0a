"""Refine labels of sparse, non-negative rows by seeing each cluster as a distribution over the columns."""

import numpy as np
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import kernels
from wenju.kmeans.kernels import Mixture
from wenju.kmeans.lloyd import Loop, Pass
from wenju.kmeans.sizes import SMALL_CLUSTER
from wenju.runtime import threads

SMOOTHING = 0.4  # the prior's mass, as a share of an average cluster's
PRIOR_POWER = 0.5  # the prior follows each column's total to this power, so rare columns get relatively more
SIZE_WEIGHT = 0.7  # with less, small clusters take a large one's rows; with more, it takes theirs
SWEEPS = 12  # limits the time spent on labels that keep changing
_SETTLED = 1e-3  # refinement ends once no more than this share of the rows would move
# Moves are made one after another, on one thread. But rows with a wide lead rarely move, so a sweep visits
# only this share of the rows: those with the narrowest leads, which all threads measure every few sweeps.
_UNSURE_SHARE = 0.25
_SWEEPS_PER_SURVEY = 4


def shares(matrix: csr_array) -> csr_array:
    """Scale each row to sum to 1."""
    return sparse.scaled(matrix, sparse.reciprocal(sparse.row_sums(matrix)[0]))


def refine(rows: csr_array, labels: Indexes, k: int, loop: Loop, favours_large: bool = False) -> Indexes:
    """Return new labels, moving each row to its likeliest cluster until few move. No cluster is emptied.

    `rows` come from `shares`. With `favours_large`, a row in doubt goes to the larger cluster.
    """
    labels, mixture = labels.copy(), _mixture(rows, labels, k, SIZE_WEIGHT if favours_large else 0)
    free = np.flatnonzero(np.ones(len(labels)) if loop.pins is None else loop.pins < 0).astype(np.int32)
    leads, settled = np.zeros(len(labels), np.float32), _SETTLED * len(labels)

    def sweep(visit: Indexes, moves: bool) -> int:
        room = np.empty((3, mixture.logs.shape[1]), np.float32)
        return kernels.sweep(sparse.rows_of(rows), visit, labels, mixture, moves, room, leads)

    sweeps_until_survey = 0
    for number in range(1, min(SWEEPS, loop.max_iter) + 1):
        is_surveyed = not sweeps_until_survey
        if is_surveyed:
            threads.over_rows(
                lambda *span: sweep(free[slice(*span)], False), len(free), sparse.rows_per_task(rows)
            )
            sweeps_until_survey = _SWEEPS_PER_SURVEY
        narrow_lead = np.quantile(leads[free], _UNSURE_SHARE) if len(free) else 0
        moved = sweep(free[leads[free] <= max(narrow_lead, 0)], True)
        if loop.trace:
            loop.trace(Pass("refinement", number, moved, labels))
        if moved <= settled and is_surveyed:
            break
        sweeps_until_survey = 0 if moved <= settled else sweeps_until_survey - 1
    return labels


def _mixture(rows: csr_array, labels: Indexes, k: int, size_weight: float) -> Mixture:
    padded_k = -(-k // 8) * 8  # a multiple of 8 fills the CPU's vector registers
    totals = sparse.group_sums(rows, labels, padded_k).T.toarray(order="C")
    prior = sparse.column_sums(rows)[0] ** PRIOR_POWER + 1e-9
    prior = (prior * (SMOOTHING * len(labels) / k / prior.sum())).astype(np.float32)
    logs = totals + prior[:, None]
    sizes = np.bincount(labels, minlength=k).astype(np.float64)
    # A row of few words says little about its cluster, so the clusters' sizes count for more.
    size_weights = (size_weight * np.sqrt(sparse.squared_lengths(rows))).astype(np.float32)
    small, smoothing = SMALL_CLUSTER * len(labels) / k, float(prior.sum(dtype=np.float64))
    return Mixture(totals, np.log(logs, out=logs), prior, sizes, size_weights, small, smoothing)


def information(rows: csr_array, labels: Indexes, k: int) -> Floats:
    """How much each column tells about the cluster, from 0 (nothing) to log k."""
    totals = shares(sparse.group_sums(rows, labels, k).astype(np.float64))
    floor = 1 / (k * rows.shape[1])
    mass, filled = sparse.column_sums(totals)
    mass += k * floor
    share = (totals.data + floor) / mass[totals.indices]
    entropy = -np.bincount(totals.indices, share * np.log(share), rows.shape[1])
    entropy -= (k - filled) * floor / mass * np.log(floor / mass)
    return np.maximum(np.log(k) - entropy, 1e-4)
