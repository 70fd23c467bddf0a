"""Embeddings as sparse, non-negative rows, so that the code for terms works on meaning too.

Some of the documents serve as landmarks, and a document's row says which of them are nearest to it. Two
documents then share a column when they lie in the same region, as they share one when they use the same word.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Rows
from wenju.neighbors.dense import nearest, products

MOST_LANDMARKS = 3_000  # bounds the size of a model, and the time to place a document
# A row has this many entries times the square root of the landmarks in a cluster, since broad subjects need
# wide regions.
NEAR_FACTOR = 12.0
MOST_NEAR = 200  # the most entries in a row, which bounds the time of a fit
DIRECTIONS = 200  # the principal directions of the embeddings that are kept; the weaker half fade out
# Each direction is divided by its variance to a power, since the strongest often show only tone or length.
# They are needed more when words help less, so the power is EVENING_POWER - EVENING_FALL * meaning's share.
EVENING_POWER, EVENING_FALL = 0.25, 0.45
_FAR_SHARE = 0.1  # a document's meaning counts for less if it is as isolated as this share of the landmarks
_UNSEEN = 2  # the mean counts this many more embeddings of zeros, so that very few keep something in common
_LIFT = 2  # added to every cosine, since `nearest` drops the scores that are not positive
_TINY = 1e-6


def middle_of(embeddings: NDArray) -> Floats:
    """The mean embedding. It is what all the documents have in common, so it tells none of them apart."""
    present = np.count_nonzero(embeddings.any(axis=1))
    return (embeddings.sum(axis=0, dtype=np.float64) / (present + _UNSEEN)).astype(np.float32)


def centred(embeddings: NDArray, middle: Floats) -> Floats:
    """The embeddings less their `middle`, at unit length. Rows of zeros stay zeros."""
    return sparse.unit_rows((embeddings - middle) * embeddings.any(axis=1, keepdims=True))


@dataclass(frozen=True)
class Landmarks:
    """The landmarks, and the projection under which documents are compared with them."""

    middle: Floats  # from `middle_of`
    directions: Floats  # (directions, width), none longer than 1
    points: NDArray[np.float16]  # the landmarks, as unit rows along the directions
    near: int  # the number of nearest landmarks that a row lists
    usual: float  # the cosine that most landmarks reach with their nearest other one

    @classmethod
    def of(cls, embeddings: NDArray[np.float16], k: int, share: float, most_near: int) -> "Landmarks":
        """Choose landmarks among distinct documents, ordered by content, that are to form about k clusters.

        `share` is meaning's share of a mixed row, and `most_near` limits the entries of a row.
        """
        chosen = embeddings[np.flatnonzero(embeddings.any(axis=1))[:MOST_LANDMARKS]]
        middle, per_cluster = middle_of(chosen), len(chosen) / k
        units = centred(chosen, middle)
        directions = _evened_directions(units, EVENING_POWER - EVENING_FALL * share)
        points = sparse.unit_rows(products(units, directions))
        closest = nearest(points, points, 2).scores[:, -1]  # The first is the landmark itself.
        near = max(round(min(NEAR_FACTOR * per_cluster**0.5, 3 * per_cluster, len(chosen) / 3, most_near)), 3)
        usual = max(float(np.quantile(closest, _FAR_SHARE)), _TINY)
        return cls(middle, directions, points.astype(np.float16), near, usual)

    def __len__(self) -> int:
        return len(self.points)

    def rows(self, embeddings: NDArray) -> csr_array:
        """Each document's weights on its nearest landmarks, as (documents, landmarks).

        A row has unit length, but is shorter if far from every landmark, and empty without an embedding.
        """
        is_present = np.count_nonzero(embeddings, axis=1) > 0
        queries = sparse.unit_rows(products(centred(embeddings[is_present], self.middle), self.directions))
        columns, scores = nearest(queries, self._points, self.near + 1, lambda _: _LIFT)
        weights = scores - scores[:, -1:]
        if scores.shape[1] > 2:  # The best match may be the document itself, so it counts as the second does.
            weights[:, 0] = weights[:, 1] + _TINY
        lengths = np.clip((scores[:, 0] - _LIFT) / self.usual, 0, 1) * queries.any(axis=1)
        entries = (sparse.unit_rows(weights) * lengths[:, None]).astype(np.float32).ravel()
        starts = sparse.offsets(is_present * columns.shape[1]).astype(np.int32)
        rows = sparse.matrix_of(Rows(starts, columns.ravel(), entries), len(self))
        rows.eliminate_zeros()
        return rows

    @cached_property
    def _points(self) -> Floats:
        return self.points.astype(np.float32)


def _evened_directions(units: Floats, power: float) -> Floats:
    """The principal directions, each scaled by how much it is to count."""
    is_wide = units.shape[1] > len(units)  # Either product below works; the smaller is quicker.
    variances, vectors = np.linalg.eigh(units @ units.T if is_wide else units.T @ units)
    count = min(DIRECTIONS, int(np.sum(variances > 1e-4 * variances[-1])))
    variances, vectors = variances[::-1][:count], vectors[:, ::-1][:, :count].T
    weights = variances**-power * np.minimum(1, 2 * (1 - np.arange(count) / DIRECTIONS))
    directions = sparse.unit_rows(vectors @ units) if is_wide else vectors
    return (directions * (weights / weights.max())[:, None]).astype(np.float32)
