"""The map: a disc for each cluster, with related clusters and similar documents close together."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays.kernels import Floats, Indexes

# Lengths are in units at which a disc of radius r has room for r² documents.
_MARGIN = 1.5  # added to each disc's radius, so that a tiny cluster can still be seen
_GAP = 1.2  # discs are placed as if they were this many times as wide, which leaves space between them
_FILL = 0.88  # documents reach this share of the radius before they are jittered
_JITTER, _MOST_JITTER = 0.12, 2.0  # as a share of the radius, and at most; it parts documents that coincide
_KIN_PULL = np.array([2, 0.5, 0.25])  # of a disc's three most related ones, beside 1 for the map's middle
_PLACES_AROUND = 12  # that are tried around each of those discs
_TOUCHING = 0.999  # discs that touch may seem to overlap by this much, from rounding
_SMOOTHING_STEPS = 25
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)  # Steps of this angle spread evenly around a circle.


def lay_out(labels: Indexes, similarity: Floats, neighbours: Indexes) -> NDArray[np.complex128]:
    """Each document's place as x + iy, or NaN if its label is -1.

    `similarity` is between the clusters. `neighbours` lists each document's most similar, padded with -1.
    """
    k, placed = len(similarity), labels >= 0
    sizes = np.bincount(labels[placed], minlength=k)
    radii = np.sqrt(sizes) + _MARGIN
    inner = _smoothed(labels, neighbours, k)
    # A document's distance from its disc's middle goes by rank, which fills the disc evenly.
    order = np.lexsort((np.abs(inner), labels))
    ranks = np.empty(len(labels))
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    jitter = np.exp(1j * _GOLDEN_ANGLE * ranks) * np.minimum(_JITTER * radii[labels], _MOST_JITTER)
    offsets = _FILL * np.sqrt(ranks + 0.5) * np.exp(1j * np.angle(inner)) + jitter
    return np.where(placed, _discs(similarity, radii * _GAP)[labels] + offsets, complex(np.nan, np.nan))


def _smoothed(labels: Indexes, neighbours: Indexes, k: int) -> NDArray[np.complex128]:
    """Random places, drawn again and again towards those of the neighbours in the same cluster."""
    random, groups = np.random.default_rng(0), labels + 1
    sizes = np.maximum(np.bincount(groups, minlength=k + 1), 1)
    linked = (neighbours >= 0) & (labels[neighbours] == labels[:, None])
    neighbours = np.where(linked, neighbours, np.arange(len(labels))[:, None])
    starts = np.arange(len(labels) + 1) * neighbours.shape[1]
    shares = np.full(neighbours.size, 1 / neighbours.shape[1])
    mean_of_neighbours = csr_array((shares, neighbours.ravel(), starts), (len(labels), len(labels)))

    def mean(values: Floats) -> Floats:
        """For each document, the mean of the values in its cluster."""
        return (np.bincount(groups, values, k + 1) / sizes)[groups]

    x, y = random.standard_normal((2, len(labels)))
    for _ in range(_SMOOTHING_STEPS):
        x, y = x + mean_of_neighbours @ x, y + mean_of_neighbours @ y
        # Each cluster is centred and its axes kept apart, or it would shrink to a point or a line.
        x, y = x - mean(x), y - mean(y)
        x /= np.sqrt(mean(x * x)) + 1e-9
        y -= x * mean(x * y)
        y /= np.sqrt(mean(y * y)) + 1e-9
    return x + 1j * y


def _discs(similarity: Floats, radii: Floats) -> NDArray[np.complex128]:
    """The middle of each cluster's disc.

    The largest disc comes first. Next is always the one most related to any placed disc, and it takes the
    free place that is nearest to its kin.
    """
    done, centres = [int(np.argmax(radii))], np.zeros(len(radii), np.complex128)
    closeness, ring = (
        similarity[done[0]].astype(np.float64),
        np.exp(2j * np.pi * np.arange(_PLACES_AROUND) / _PLACES_AROUND),
    )
    while len(done) < len(radii):
        closeness[done] = -np.inf
        disc, placed = int(np.argmax(closeness)), np.array(done)
        kin = placed[np.argsort(-similarity[disc, placed], kind="stable")[: len(_KIN_PULL)]]
        # There is always a free place beside the outermost disc.
        hosts = np.append(kin, placed[np.argmax(np.abs(centres[placed]) + radii[placed])])
        places = (centres[hosts, None] + (radii[hosts, None] + radii[disc]) * ring).ravel()
        distances = np.abs(places[:, None] - centres[placed])
        free = (distances >= _TOUCHING * (radii[placed] + radii[disc])).all(axis=1)
        from_kin = np.abs(places[:, None] - centres[kin]) @ _KIN_PULL[: len(kin)]
        pull = from_kin + np.abs(places - centres[placed].mean())
        centres[disc] = places[np.argmin(np.where(free, pull, np.inf))]
        done.append(disc)
        closeness = np.maximum(closeness, similarity[disc])
    return centres
