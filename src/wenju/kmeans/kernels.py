"""The compiled inner loops of K-Means and of refinement."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes, Rows, add_row_product
from wenju.runtime.compiled import helper, kernel, prefetch, vector_kernel

_MANTISSA_BITS = 23  # of a float32
_BITS_OF_ROOT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))


class Nearest(NamedTuple):
    """For each row: its nearest centre, its cost there, and its cost at the second nearest."""

    labels: Indexes
    costs: Floats
    second_costs: Floats


class Sums(NamedTuple):
    """Each cluster's running sums. Its centre is its total divided by its mass."""

    totals: NDArray[np.float64]  # (k, columns): the weighted sum of the members' rows
    masses: NDArray[np.float64]  # (k,): the sum of the members' weights


class Mixture(NamedTuple):
    """Each cluster's distribution over the columns. The cluster axis is padded to a multiple of 8."""

    totals: NDArray[np.float32]  # (columns, clusters): the sum of the members' rows
    logs: NDArray[np.float32]  # log(totals + prior)
    prior: NDArray[np.float32]  # (columns,): added to every cluster's totals, to smooth them
    sizes: NDArray[np.float64]  # (k,): the number of members
    size_weights: NDArray[np.float32]  # (rows,): how much the log of a cluster's size counts for each
    small: float  # smaller clusters count as having this size
    smoothing: float  # the prior's sum


@kernel
def cheapest_two(gains: Floats, prices: Floats, nearest: Nearest) -> None:
    """Fill `nearest`, where a cost is prices[centre] - gains[centre, row]. The lower centre wins a tie."""
    labels, first, second = nearest
    for row in range(len(labels)):
        labels[row], first[row], second[row] = 0, np.inf, np.inf
    for centre in range(len(prices)):
        price, label = prices[centre], np.int32(centre)
        for row in range(len(labels)):
            cost, best, held = price - gains[centre, row], first[row], labels[row]
            second[row] = min(second[row], max(cost, best))
            # This is `label if cost < best else held`, without a branch, so that the loop is vectorized.
            labels[row] = held + (label - held) * np.int32(cost < best)
            first[row] = min(cost, best)


@kernel
def move_rows(rows: Rows, weights: NDArray[np.float64], old: Indexes, new: Indexes, sums: Sums) -> int:
    """Update the sums for the rows whose label changed, and return how many did. A label of -1 is no cluster.

    Dense rows come as their flat data, with empty `indptr` and `indices`.
    """
    moved, width = 0, sums.totals.shape[1]
    for row in range(len(new)):
        if old[row] == new[row]:
            continue
        moved += 1
        for label, weight in ((old[row], -weights[row]), (new[row], weights[row])):
            if label < 0:
                continue
            sums.masses[label] += weight
            if len(rows.indptr):
                for j in range(rows.indptr[row], rows.indptr[row + 1]):
                    sums.totals[label, rows.indices[j]] += weight * rows.data[j]
            else:
                for column in range(width):
                    sums.totals[label, column] += weight * rows.data[np.uint64(row * width + column)]
    return moved


@helper
def _shift(rows: Rows, row: int, label: int, sign: float, mixture: Mixture) -> None:
    """Add a row to a cluster if `sign` is 1, or take it out if `sign` is -1."""
    mixture.sizes[label] += sign
    for j in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
        column = np.uint32(rows.indices[j])
        total = max(mixture.totals[column, label] + np.float32(sign) * rows.data[j], np.float32(0))
        mixture.totals[column, label] = total
        mixture.logs[column, label] = _log(total + mixture.prior[column])


@helper
def _log(value: float) -> float:
    """The logarithm of a positive float32, to six digits. It is quicker than a call of math.log."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32((bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS)
    mantissa = np.int32(bits - (exponent << _MANTISSA_BITS)).view(np.float32)  # from 0.71 to 1.41
    ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    square = ratio * ratio
    series = np.float32(2) + square * (
        np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    )
    return ratio * series + np.float32(exponent) * np.float32(math.log(2))  # type: ignore[return-value]


@vector_kernel
def sweep(
    rows: Rows, visit: Indexes, labels: Indexes, mixture: Mixture, moves: bool, room: Floats, leads: Floats
) -> int:
    """Score each row in `visit` at every cluster, and return how many would be likelier in another.

    With `moves`, each such row is moved at once. Without, only `leads` changes, so threads may run it.
    `leads` receives how far each row's cluster then leads the best other. Rows must sum to 1, and a row's own
    cluster is scored as it would be without the row. `room` is (3, clusters).
    """
    totals, logs, prior, sizes, size_weights, small, smoothing = mixture
    k, misplaced = len(sizes), 0
    scores, log_masses, log_sizes = room[0], room[1], room[2]
    for cluster in range(k):
        log_masses[cluster] = math.log(sizes[cluster] + smoothing)
        log_sizes[cluster] = math.log(max(sizes[cluster], small))
    for row in visit:
        held = np.uint32(labels[row])
        if sizes[held] < 1.5:  # A cluster keeps its last row.
            continue
        for cluster in range(len(scores)):
            scores[cluster] = 0
        start, end = np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])
        for j in range(start, end):
            prefetch(totals, rows.indices[j] * totals.shape[1] + held)
        add_row_product(rows, row, logs, scores)
        own = np.float32(0)
        for j in range(start, end):
            column, value = np.uint32(rows.indices[j]), rows.data[j]
            own += value * _log(max(totals[column, held] - value, np.float32(0)) + prior[column])
        others = sizes[held] - 1
        staying = own - math.log(others + smoothing) + size_weights[row] * math.log(max(others, small))
        rival, leaving, next_best = 0, -1e30, staying  # `next_best` is the best score but the rival's
        for cluster in range(k):
            score = scores[cluster] - log_masses[cluster] + size_weights[row] * log_sizes[cluster]
            if cluster != held:
                next_best = max(next_best, min(score, leaving))
                if score > leaving:
                    rival, leaving = cluster, score
        leads[row] = staying - leaving
        misplaced += leaving > staying
        if moves and leaving > staying:
            for label, sign in ((int(np.int64(held)), -1.0), (rival, 1.0)):
                _shift(rows, row, label, sign, mixture)
                log_masses[label] = math.log(sizes[label] + smoothing)
                log_sizes[label] = math.log(max(sizes[label], small))
            labels[row], leads[row] = rival, leaving - next_best
    return misplaced
