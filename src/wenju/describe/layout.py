"""The map: a disc for each cluster, related clusters close together, similar documents close within a disc."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes

_GAP = 1.3
_SMOOTHING_STEPS = 25
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def lay_out(labels: Indexes, similarity: Floats, neighbours: Indexes) -> NDArray[np.complex128]:
    """Each document's x + iy; NaN for one labelled -1. `neighbours` holds rows, padded with -1."""
    k, placed = len(similarity), labels >= 0
    sizes = np.bincount(labels[placed], minlength=k)
    radii = np.sqrt(sizes + 1.0)
    inner = _smoothed(labels, neighbours, k)
    # Ranks spread a cluster evenly over its disc.
    order = np.lexsort((np.abs(inner), labels))
    ranks = np.empty(len(labels))
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    jitter = np.exp(1j * _GOLDEN_ANGLE * ranks) * np.minimum(0.12 * radii[labels], 2.0)
    offsets = 0.88 * np.sqrt(ranks + 0.5) * np.exp(1j * np.angle(inner)) + jitter
    return np.where(placed, _discs(similarity, radii * _GAP)[labels] + offsets, complex(np.nan, np.nan))


def _smoothed(labels: Indexes, neighbours: Indexes, k: int) -> NDArray[np.complex128]:
    """Random places, drawn again and again towards those of the neighbours in the same cluster."""
    random, groups = np.random.default_rng(0), labels + 1
    sizes = np.maximum(np.bincount(groups, minlength=k + 1), 1)
    linked = (neighbours >= 0) & (labels[neighbours] == labels[:, None])
    neighbours = np.where(linked, neighbours, np.arange(len(labels))[:, None])

    def mean(values: Floats) -> Floats:
        return (np.bincount(groups, values, k + 1) / sizes)[groups]

    x, y = random.standard_normal((2, len(labels)))
    for _ in range(_SMOOTHING_STEPS):
        x, y = ((axis + axis[neighbours].mean(axis=1)) for axis in (x, y))
        x, y = x - mean(x), y - mean(y)
        x /= np.sqrt(mean(x * x)) + 1e-9
        y -= x * mean(x * y)
        y /= np.sqrt(mean(y * y)) + 1e-9
    return x + 1j * y


def _discs(similarity: Floats, radii: Floats) -> NDArray[np.complex128]:
    """Largest first, each disc takes the free place that touches a related disc and is nearest to its kin."""
    order = np.argsort(-radii, kind="stable")
    centres = np.zeros(len(radii), np.complex128)
    ring = np.exp(2j * np.pi * np.arange(12) / 12)
    for count, disc in enumerate(order[1:], 1):
        done = order[:count]
        kin = done[np.argsort(-similarity[disc, done], kind="stable")[:3]]
        hosts = np.append(kin, done[np.argmax(np.abs(centres[done]) + radii[done])])
        places = (centres[hosts, None] + (radii[hosts, None] + radii[disc]) * ring).ravel()
        free = (np.abs(places[:, None] - centres[done]) >= 0.999 * (radii[done] + radii[disc])).all(axis=1)
        pull = np.abs(places[:, None] - centres[kin]) @ np.array([1, 0.5, 0.25])[: len(kin)] + np.abs(places)
        centres[disc] = places[np.argmin(np.where(free, pull, np.inf))]
    return centres
