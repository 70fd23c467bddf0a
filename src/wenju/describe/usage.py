"""How much each cluster uses each term, and so which terms set it apart and which clusters are related."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import HashTable, number
from wenju.arrays.kernels import Floats, Hashes, Indexes
from wenju.terms.counts import tallied

_FIRST_USE_DISCOUNT = 0.9  # taken off the count of documents, since a single use says little
_LEAST_LIFT = 1.5  # a term must be this many times as common in the cluster as outside it to score above 0
# Both shares get a constant and half a document added, so that a rare term cannot have a huge lift.
_SMOOTHING_SHARE, _SMOOTHING_DOCUMENTS = 0.02, 0.5


class Usage(NamedTuple):
    """The terms of one cluster's excerpt."""

    keys: Hashes
    holders: Floats  # how many documents hold each term
    size: float  # how many documents there are


NO_USAGE = Usage(np.zeros(0, np.int64), np.zeros(0, np.float32), 0.0)


class Holders(NamedTuple):
    """The same for several clusters, as one matrix."""

    keys: Hashes
    counts: csr_array  # (clusters, terms)
    sizes: NDArray

    @classmethod
    def of(
        cls, keys: Hashes, terms: Indexes, text_starts: NDArray, labels: Indexes, voices: NDArray, k: int
    ) -> "Holders":
        """Text i uses `terms[text_starts[i]:text_starts[i + 1]]`, which are places among the `keys`.

        It counts as `voices[i]` documents of the cluster `labels[i]`, or is left out if that is -1.
        """
        texts = tallied(terms, text_starts.astype(np.int32), len(keys))
        texts.data[:] = np.repeat(voices, np.diff(texts.indptr))
        sizes = np.bincount(labels + 1, voices, minlength=k + 1)[1:]
        return cls(keys, sparse.group_sums(texts, labels, k), sizes)

    def usages(self) -> list[Usage]:
        keys, spans = self.keys[self.counts.indices], pairwise(self.counts.indptr.tolist())
        return [
            Usage(keys[start:end], self.counts.data[start:end], size)
            for (start, end), size in zip(spans, self.sizes.tolist(), strict=True)
        ]

    def distinctiveness(self, others: Sequence[Usage] = ()) -> NDArray[np.float64]:
        """Score how well each term sets each cluster apart, from the rest of these and from the `others`.

        There is a score for each entry of `counts`. It is the share of the cluster's documents that hold the
        term, times the log of its lift: how many times as common it is there as in the other clusters.
        """
        counts, everywhere = self.counts, sparse.column_sums(self.counts)[0]
        if others:
            places = HashTable(self.keys).find(np.concatenate([other.keys for other in others]))
            holders = np.concatenate([other.holders for other in others])
            everywhere += np.bincount(places + 1, holders, len(self.keys) + 1)[1:]
        size = np.repeat(self.sizes, np.diff(counts.indptr))
        size_outside = np.maximum(self.sizes.sum() + sum(other.size for other in others) - size, 1)
        outside = (everywhere[counts.indices] - counts.data) / size_outside
        smoothing = _SMOOTHING_SHARE + _SMOOTHING_DOCUMENTS / size
        log_lift = np.log((counts.data / size + smoothing) / (outside + smoothing))
        return (counts.data - _FIRST_USE_DISCOUNT) / size * (log_lift - np.log(_LEAST_LIFT))


def similarity(usages: Sequence[Usage]) -> Floats:
    """The cosine between each two clusters, over the terms that set each of them apart."""
    keys, _, columns = number(np.concatenate([usage.keys for usage in usages]))
    starts = sparse.offsets(np.array([len(usage.keys) for usage in usages])).astype(np.int32)
    holders = np.concatenate([usage.holders for usage in usages])
    counts = csr_array((holders, columns, starts), (len(usages), len(keys)))
    scores = Holders(keys, counts, np.array([usage.size for usage in usages])).distinctiveness()
    profiles = csr_array((np.sqrt(np.maximum(scores, 0)), columns, starts), counts.shape)
    profiles.eliminate_zeros()
    profiles = sparse.unit_rows(profiles)
    return (profiles @ profiles.T).toarray()
