"""Refine labels of sparse, non-negative rows by seeing each cluster as a distribution over the columns."""

import numpy as np
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import kernels
from wenju.kmeans.kernels import Mixture
from wenju.kmeans.lloyd import Loop, Pass
from wenju.kmeans.sizes import SMALL_CLUSTER

SMOOTHING = 0.4  # the prior's mass, as a share of an average cluster's
PRIOR_POWER = 0.5  # the prior follows each column's total to this power, so rare columns get relatively more
SIZE_WEIGHT = 0.7  # with less, small clusters take a large one's rows; with more, it takes theirs
SWEEPS = 12  # limits the time spent on labels that keep changing
_SETTLED = 1e-3  # refinement ends once a full sweep moves no more than this share of the rows
# Rows with a wide lead rarely move, so most sweeps visit only the share with the narrowest leads.
_UNSURE_SHARE = 0.4
_FULL_SWEEP_EVERY = 4


def shares(matrix: csr_array) -> csr_array:
    """Scale each row to sum to 1."""
    return sparse.scaled(matrix, sparse.reciprocal(sparse.row_sums(matrix)[0]))


def refine(rows: csr_array, labels: Indexes, k: int, loop: Loop, favours_large: bool = False) -> Indexes:
    """Return new labels, moving each row to its likeliest cluster until few move. No cluster is emptied.

    `rows` come from `shares`. With `favours_large`, a row in doubt goes to the larger cluster.
    """
    labels, mixture = labels.copy(), _mixture(rows, labels, k, SIZE_WEIGHT if favours_large else 0)
    free = np.flatnonzero(np.ones(len(labels)) if loop.pins is None else loop.pins < 0).astype(np.int32)
    margins, visit = np.zeros(len(labels), np.float32), free
    for number in range(1, min(SWEEPS, loop.max_iter) + 1):
        moved = kernels.sweep(sparse.rows_of(rows), visit, labels, mixture, margins)
        if loop.trace:
            loop.trace(Pass("refinement", number, moved, labels))
        if moved <= _SETTLED * len(labels) and len(visit) == len(free):
            break
        if number % _FULL_SWEEP_EVERY == 0 or moved <= _SETTLED * len(labels):
            visit = free
        else:
            visit = free[margins[free] <= np.quantile(margins[free], _UNSURE_SHARE)]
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
    room = np.empty((3, logs.shape[1]), np.float32)
    return Mixture(
        totals, np.log(logs, out=logs), prior, sizes, size_weights, SMALL_CLUSTER * len(labels) / k, room
    )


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
