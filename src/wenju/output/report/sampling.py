"""Which documents a report holds: all of them while they fit, and else a sample."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wenju.collection.batch import Batch
from wenju.collection.state import Cluster, Collection
from wenju.output.jsontext import json_bytes
from wenju.output.report.payload import TABLE_COLUMNS
from wenju.output.report.render import MAX_BYTES

SAMPLE = 3_000  # documents; more would leave too little room for each one's text
MAPPED_STORIES = 200  # only the largest are drawn: more would be specks, and slow to lay out
_FIRST_OF_CLUSTER = 10  # the top of a cluster's list, which a reader is the most likely to open
_FIRST_OF_STORY = 20  # most documents may be in no story, so stories get more than their share of a sample
_ROOM = 0.95 * MAX_BYTES  # the rest is for the page itself and the clusters
# Estimates of the JSON that a document needs besides its id and its text or values.
_BYTES_PER_ROW = 32  # a table's row has a cluster, a score and so on
_BYTES_PER_DOCUMENT = 120  # a text also has a place on the map and similar documents


def selections(collection: Collection) -> Iterator[NDArray]:
    """Yield ever smaller sets of rows, each in ascending order. A report holds the first set that fits.

    The first nearly always fits. The sample is halved only if thousands of clusters each add their
    documents to it.
    """
    if _may_all_fit(collection):
        yield np.arange(len(collection.corpus))
    rows = np.union1d(first_rows(collection), collection.spread_sample(SAMPLE))
    while len(rows):
        yield rows
        by_content = rows[np.argsort(collection.corpus.keys[rows], kind="stable")]
        rows = np.sort(by_content[: len(rows) // 2])


def first_rows(collection: Collection) -> NDArray:
    """The documents that a reader opens first: each cluster's typical ones, and the top of its list."""
    clusters = mapped_clusters(collection)
    each = _FIRST_OF_STORY if collection.is_stories else min(_FIRST_OF_CLUSTER, SAMPLE // (len(clusters) + 1))
    best = [collection.ranked(collection.members(cluster.id), each) for cluster in clusters]
    typical = collection.corpus.find([name for cluster in clusters for name in cluster.typical])
    return np.unique(np.concatenate([typical, *best]))


def mapped_clusters(collection: Collection) -> tuple[Cluster, ...]:
    """The clusters that the map draws: all topics, but only the largest stories."""
    return largest(collection, MAPPED_STORIES) if collection.is_stories else collection.clusters


def largest(collection: Collection, count: int) -> tuple[Cluster, ...]:
    """The `count` largest clusters, in the order of their ids."""
    kept = sorted(collection.clusters, key=lambda cluster: -cluster.size)[:count]
    return tuple(sorted(kept, key=lambda cluster: cluster.id))


def _may_all_fit(collection: Collection) -> bool:
    """Estimate whether every document fits whole, without the cost of building the report."""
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
    """The bytes of a batch's texts and titles. A title that is the whole text is not counted again."""
    titles, texts = batch.arrays["text_lengths"].reshape(-1, 2)[batch.rows].T
    return int(texts.sum() + titles[titles != texts].sum())
