"""Average linkage on a sparse graph. It sees only numbers about groups, never their vectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays.kernels import Floats, Indexes

_MOST_ROUNDS = 30  # a round merges most pairs; only a hub, which gains one neighbour a round, needs more
# multiplying by this odd number shuffles 32-bit positions without collisions
_SCRAMBLE = np.uint32(0x9E3779B1)


class Graph(NamedTuple):
    """Pairs of groups, with the mean cosine between their members. A pair may be listed both ways."""

    first: Indexes
    second: Indexes
    likeness: Floats


class Groups(NamedTuple):
    sizes: Floats
    cohesion: Floats  # the mean cosine over all pairs of members, each with itself too: 1 for a lone one
    demands: Floats  # the members' mean threshold: the cosine that each needs to pair with a lone row
    settled: NDArray[np.bool_]  # whether it holds an existing story; two such groups never merge


def required(demands: Floats, cohesion: Floats, slack: float) -> Floats:
    """Each group's factor. Two groups merge if their likeness reaches the product of their factors."""
    return np.sqrt(demands * cohesion**slack)


def link(graph: Graph, groups: Groups, slack: float) -> Indexes:
    """Merge groups that are each other's best, round by round. Returns the group that each one ended up in.

    A pair that the graph lacks counts as 0. With no slack and one demand for all, a complete graph gives
    plain average linkage cut at that demand. With slack, a varied group has a lower threshold than a uniform
    one.
    """
    count = len(groups.sizes)
    sizes, settled = groups.sizes.astype(np.float32), groups.settled.copy()
    # Keep sums over members instead of means, since sums add up when groups merge.
    squares, demands = groups.cohesion * sizes**2, groups.demands * sizes
    first, second, sums = _each_pair_once(graph, count)
    sums *= sizes[first] * sizes[second]
    representatives = np.arange(count, dtype=np.int32)
    for _ in range(_MOST_ROUNDS):
        needed = (sizes * required(demands / sizes, squares / sizes**2, slack)).astype(np.float32)
        strength = sums / (needed[first] * needed[second])
        passing = np.flatnonzero((strength >= 1) & ~(settled[first] & settled[second]))
        if not len(passing):
            break
        merging = passing[_mutual_best(first[passing], second[passing], strength[passing], count)]
        kept, absorbed = first[merging], second[merging]
        squares[kept] += squares[absorbed] + 2 * sums[merging]
        sizes[kept] += sizes[absorbed]
        demands[kept] += demands[absorbed]
        settled[kept] |= settled[absorbed]

        active = np.zeros(count, np.bool_)
        active[first[passing]] = active[second[passing]] = True
        renamed = np.arange(count, dtype=np.int32)
        renamed[absorbed] = kept
        representatives = renamed[representatives]
        # Drop the pairs in which neither group passed the threshold with anyone, to keep later rounds small.
        carried = active[first] | active[second]
        first, second, sums = _summed(renamed[first[carried]], renamed[second[carried]], sums[carried], count)
    return representatives


def _each_pair_once(graph: Graph, count: int) -> tuple[Indexes, Indexes, Floats]:
    """List each pair once, lower group first, with the greater of its likenesses."""
    first, second, likeness = graph
    forward = first < second
    one_way = csr_array((likeness[forward], (first[forward], second[forward])), (count, count))
    other_way = csr_array((likeness[~forward], (second[~forward], first[~forward])), (count, count))
    pairs = one_way.maximum(other_way).tocoo()
    return pairs.row, pairs.col, pairs.data.astype(np.float32, copy=False)


def _summed(first: Indexes, second: Indexes, sums: Floats, count: int) -> tuple[Indexes, Indexes, Floats]:
    """Add up the entries for each pair of groups, and drop those that pair a group with itself."""
    sums[first == second] = 0
    matrix = csr_array((sums, (np.minimum(first, second), np.maximum(first, second))), (count, count))
    matrix.eliminate_zeros()
    pairs = matrix.tocoo(copy=False)
    return pairs.row, pairs.col, pairs.data


def _mutual_best(first: Indexes, second: Indexes, strength: Floats, count: int) -> NDArray[np.bool_]:
    """Mark the pairs that are the strongest of both their groups.

    Ties are broken by a scrambled position. By plain position, many equal groups would all choose the same
    partner, and only one pair would merge in a round.
    """
    ranks = strength.view(np.int32).astype(np.int64) << 32  # positive floats sort as their bits do
    ranks |= np.arange(len(ranks), dtype=np.uint32) * _SCRAMBLE
    best = np.zeros(count, np.int64)
    np.maximum.at(best, first, ranks)
    np.maximum.at(best, second, ranks)
    return (best[first] == ranks) & (best[second] == ranks)
