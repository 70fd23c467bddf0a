"""Which documents a report holds: all of them while they fit, and else a sample."""

import numpy as np
from numpy.typing import NDArray

from wenju.collection.batch import Batch
from wenju.collection.state import Cluster, Collection
from wenju.output.jsontext import json_bytes
from wenju.output.report.payload import TABLE_COLUMNS
from wenju.output.report.render import MAX_BYTES

SAMPLE = 3_000
MAPPED_STORIES = 200  # the largest; more would be specks, and slow to lay out
_FIRST_LISTED = 10  # of a cluster's documents, on the page
_FIRST_OF_STORY = 20
_ROOM = 0.95 * MAX_BYTES  # the rest is for the page itself and the clusters
_BYTES_PER_ROW = 32  # besides its id and values: its cluster, score and so on
_BYTES_PER_DOCUMENT = 120  # the same, and its place on the map and similar documents


def held_rows(collection: Collection) -> NDArray:
    if _all_fit(collection):
        return np.arange(len(collection.corpus))
    return np.union1d(first_rows(collection), collection.spread_sample(SAMPLE))


def first_rows(collection: Collection) -> NDArray:
    """The documents that a reader opens first: each cluster's typical ones, and the top of its list."""
    clusters = largest(collection, MAPPED_STORIES) if collection.is_stories else collection.clusters
    # Most documents may be in no story, and the stories are what is read.
    each = _FIRST_OF_STORY if collection.is_stories else min(_FIRST_LISTED, SAMPLE // (len(clusters) + 1))
    best = [collection.ranked(collection.members(cluster.id), each) for cluster in clusters]
    typical = collection.corpus.find([name for cluster in clusters for name in cluster.typical])
    return np.unique(np.concatenate([typical, *best]))


def largest(collection: Collection, count: int) -> tuple[Cluster, ...]:
    """So many clusters, in the order of their ids."""
    kept = sorted(collection.clusters, key=lambda cluster: -cluster.size)[:count]
    return tuple(sorted(kept, key=lambda cluster: cluster.id))


def _all_fit(collection: Collection) -> bool:
    corpus = collection.corpus
    size = len(corpus) * (_BYTES_PER_ROW if collection.is_table else _BYTES_PER_DOCUMENT)
    if size > _ROOM:
        return False
    size += int(corpus.id_bytes.lengths.sum())
    if not collection.is_table:
        return size + corpus.total(_text_bytes) <= _ROOM
    some = corpus.values(corpus.by_content[:SAMPLE])[:, :TABLE_COLUMNS].copy()
    return size + len(json_bytes(some)) * len(corpus) / len(some) <= _ROOM


def _text_bytes(batch: Batch) -> int:
    """A title that is the whole text is held once."""
    titles, texts = batch.arrays["text_lengths"].reshape(-1, 2)[batch.rows].T
    return int(texts.sum() + titles[titles != texts].sum())
