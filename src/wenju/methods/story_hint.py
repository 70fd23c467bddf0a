"""Noticing that a corpus is made of small tight groups, so that `cluster` can suggest `stories`."""

import numpy as np
from scipy.sparse import csr_array

from wenju.neighbors.matches import top_matches
from wenju.represent.sample import Sample
from wenju.runtime.notices import notice

_ASKED = 150  # the documents that are examined; enough to estimate a share
_MOST_ENTRIES = 1_000_000  # bounds the search for their neighbours, so that it is a small part of any run
# A document looks like part of a story if its nearest neighbour has a cosine of _CLOSE or more, which is also
# _DROP times that of its neighbour of rank _FAR_RANK.
_CLOSE = 0.3
_DROP = 3
_FAR_RANK = 20
_MOST = 0.65  # the share that must look so: sets of events measured about 0.8, and sets of topics 0.5 at most


def point_to_stories(sample: Sample) -> None:
    # The sample's vectors cost nothing, but they lack the words that only one document uses, so short texts
    # seem closer than they are. Vectors whose length counts those words must confirm the answer.
    if _is_mostly_stories(sample.vectors) and _is_mostly_stories(sample.terms.vectors(sample.space)):
        notice("Most of these documents are in small tight groups, which `wenju stories` finds one by one.")


def _is_mostly_stories(vectors: csr_array) -> bool:
    """The vectors must be ordered by content, so that the first ones are a fair sample."""
    if vectors.shape[0] <= 2 * _FAR_RANK:
        return False
    searched = vectors[: max(int(np.searchsorted(vectors.indptr, _MOST_ENTRIES)), _ASKED)]
    asked = searched[:_ASKED]
    scores = top_matches(asked, searched, _FAR_RANK, np.arange(asked.shape[0], dtype=np.int32)).scores
    return bool(np.mean((scores[:, 0] >= _CLOSE) & (scores[:, 0] >= _DROP * scores[:, -1])) >= _MOST)
