"""Which clusters are related."""

import numpy as np

from wenju.arrays.kernels import Floats

# Two nodes and their similarity. As in SciPy, a node below k is a cluster, and join i makes node k + i.
Join = tuple[int, int, float]


def cluster_tree(similarity: Floats) -> list[Join]:
    """Join k clusters by average linkage, given their (k, k) similarities.

    SciPy has this too, but importing its clustering package takes longer than a small job does.
    """
    k = len(similarity)
    similarity = similarity.astype(np.float64)
    np.fill_diagonal(similarity, -np.inf)
    nodes, sizes, joins = list(range(k)), np.ones(k), []
    nearest = similarity.argmax(axis=1)
    for node in range(k, 2 * k - 1):
        left = int(np.argmax(similarity[np.arange(k), nearest]))
        right = int(nearest[left])
        joins.append((nodes[left], nodes[right], float(similarity[left, right])))
        # The new node takes the place of `left`, and `right` is struck out.
        merged = np.average(similarity[[left, right]], axis=0, weights=sizes[[left, right]])
        similarity[left] = merged
        similarity[:, left] = merged
        similarity[right] = -np.inf
        similarity[:, right] = -np.inf
        nodes[left], sizes[left] = node, sizes[left] + sizes[right]
        stale = (nearest == left) | (nearest == right)
        nearest[stale] = similarity[stale].argmax(axis=1)
    return joins
