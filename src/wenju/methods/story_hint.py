"""Telling a pile of small tight groups from one of topics, so that `cluster` can point to `stories`."""

import numpy as np
from scipy.sparse import csr_array

from wenju.neighbors.matches import top_matches
from wenju.represent.sample import Sample
from wenju.runtime.notices import notice

_ASKED = 150  # documents; enough to tell a share
_MOST_ENTRIES = 1_000_000  # searched, so that the check stays a small part of any run
_FAR_RANK = 20  # a small group has fewer members
_CLOSE = 0.3  # the cosine of a document with another of its story
_DROP = 3  # its far neighbour is this many times less like it
_MOST = 0.65  # of the documents: piles of events measured about 0.8, and piles of topics 0.5 at most


def point_to_stories(sample: Sample) -> None:
    # The sample's vectors are at hand, but lack the words of one document only, so short texts seem closer.
    if _is_mostly_stories(sample.vectors) and _is_mostly_stories(sample.terms.vectors(sample.space)):
        notice("Most of these documents are in small tight groups, which `wenju stories` finds one by one.")


def _is_mostly_stories(vectors: csr_array) -> bool:
    """`vectors` are distinct, and ordered by content."""
    if vectors.shape[0] <= 2 * _FAR_RANK:
        return False
    searched = vectors[: max(int(np.searchsorted(vectors.indptr, _MOST_ENTRIES)), _ASKED)]
    asked = searched[:_ASKED]
    scores = top_matches(asked, searched, _FAR_RANK, np.arange(asked.shape[0], dtype=np.int32)).scores
    return bool(np.mean((scores[:, 0] >= _CLOSE) & (scores[:, 0] >= _DROP * scores[:, -1])) >= _MOST)
