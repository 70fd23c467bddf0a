"""The map: a disc for each cluster, with related clusters and similar documents close together."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes

_GAP = 1.2
_KIN_PULL = np.array([2, 0.5, 0.25])  # against a pull of 1 towards the middle
_SMOOTHING_STEPS = 25
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def lay_out(labels: Indexes, similarity: Floats, neighbours: Indexes) -> NDArray[np.complex128]:
    """Each document's x + iy; NaN for one labelled -1. `neighbours` holds rows, padded with -1."""
    k, placed = len(similarity), labels >= 0
    sizes = np.bincount(labels[placed], minlength=k)
    radii = np.sqrt(sizes) + 1.5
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
    """The disc most related to a placed one comes next, and takes the free place nearest to its kin."""
    done, centres = [int(np.argmax(radii))], np.zeros(len(radii), np.complex128)
    closeness, ring = similarity[done[0]].astype(np.float64), np.exp(2j * np.pi * np.arange(12) / 12)
    while len(done) < len(radii):
        closeness[done] = -np.inf
        disc, placed = int(np.argmax(closeness)), np.array(done)
        kin = placed[np.argsort(-similarity[disc, placed], kind="stable")[:3]]
        hosts = np.append(kin, placed[np.argmax(np.abs(centres[placed]) + radii[placed])])
        places = (centres[hosts, None] + (radii[hosts, None] + radii[disc]) * ring).ravel()
        free = (np.abs(places[:, None] - centres[placed]) >= 0.999 * (radii[placed] + radii[disc])).all(
            axis=1
        )
        pull = np.abs(places[:, None] - centres[kin]) @ _KIN_PULL[: len(kin)] + np.abs(
            places - centres[placed].mean()
        )
        centres[disc] = places[np.argmin(np.where(free, pull, np.inf))]
        done.append(disc)
        closeness = np.maximum(closeness, similarity[disc])
    return centres
