"""A clustering as the records that the report shows."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.collection.batch import Batch
from wenju.collection.fields import field
from wenju.collection.state import Cluster, Collection
from wenju.describe.clusters import standardised, tree_of
from wenju.describe.layout import lay_out
from wenju.output import rows as result_rows
from wenju.output.report import records
from wenju.output.report.breakdown import breakdown
from wenju.search.similar import Finder
from wenju.sources.items import plain_spaces

DOCUMENTS = 3_000
STORIES = 200  # the largest; a page with more is slow, and nobody reads on
_PER_STORY = 20
_SIMILAR = 5
_TEXT_CHARACTERS = 100_001  # one more than the page keeps, so that it can say when it cut


def report_of(collection: Collection) -> records.Report:
    whole, placement = collection, collection.assignments
    collection = _largest_stories(whole) if whole.is_stories else whole
    clusters, rows = collection.clusters, _sample(collection)
    ids, labels, _, scores, runners_up, notes, titles = zip(
        *result_rows.assignments(collection, rows), strict=True
    )
    place = {name: number for number, name in enumerate(ids)}
    texts = [
        *map(plain_spaces, collection.corpus.pick(partial(Batch.texts, characters=_TEXT_CHARACTERS), rows))
    ]
    documents = records.Documents(
        ids, labels, scores, titles, texts, runners_up, notes, *_map(collection, rows)
    )
    openings = "".join(text[:50] for text in texts[:: len(texts) // 200 + 1]) or "".join(
        c.name for c in clusters
    )
    return records.Report(
        title=collection.settings.title,
        language="zh" if sum("\u4e00" <= c <= "\u9fff" for c in openings) > 0.1 * len(openings) else "en",
        total=len(collection.corpus),
        unassigned=int((placement.labels < 0).sum()),
        clusters=[_cluster(cluster, place) for cluster in clusters],
        omitted_clusters=len(whole.clusters) - len(clusters),
        documents=documents,
        tree=[records.Merge(*join) for join in tree_of(collection)],
        evidence=records.Evidence(*collection.choice) if collection.choice else None,
        skipped=collection.corpus.skipped,
        breakdowns=[_breakdown(collection, by) for by in collection.settings.by],
        table=_table(collection, rows) if collection.is_table else None,
        lower_is_better=collection.settings.metric == "euclidean",
    )


def _largest_stories(collection: Collection) -> Collection:
    largest = sorted(collection.clusters, key=lambda story: -story.size)[:STORIES]
    return replace(collection, clusters=tuple(sorted(largest, key=lambda story: story.id)))


def _cluster(c: Cluster, place: dict[str, int]) -> records.Cluster:
    typical, dates = [place[name] for name in c.typical], [*dict.fromkeys(filter(None, (c.first, c.last)))]
    return records.Cluster(
        c.id, c.name, c.size, c.keywords, c.cohesion, typical, c.new, c.texts, c.sites, dates
    )


def _breakdown(collection: Collection, column: str) -> records.Breakdown:
    labels, count = collection.assignments.labels, collection.model.next_id
    if collection.is_stories:  # Those after the last one shown are counted together.
        count = min(count, max(collection.cluster_ids, default=0) + 2)
    return breakdown(column, field(collection.corpus, column), np.minimum(labels, count - 1), count)


def _sample(collection: Collection) -> NDArray:
    typical = collection.corpus.find([name for cluster in collection.clusters for name in cluster.typical])
    if collection.is_stories:  # Most documents may be in none, and the stories are what is read.
        best = (collection.ranked(collection.members(story), _PER_STORY) for story in collection.cluster_ids)
        typical = np.concatenate([typical, *best])
    return np.union1d(typical, collection.spread_sample(DOCUMENTS))


def _map(collection: Collection, rows: NDArray) -> tuple:
    """x, y and each document's similar ones."""
    if collection.is_table or not collection.clusters:
        return ()
    vectors = Finder(collection.corpus, collection.settings).vectors(rows)
    neighbours, scores = vectors.neighbours(2 * _SIMILAR)
    labels = collection.assignments.labels[rows]
    positions = np.where(labels < 0, -1, np.searchsorted(collection.cluster_ids, labels))
    if (similarity := collection.similarity) is None:  # Stories are too many to keep that for.
        centres = sparse.unit_rows(sparse.group_sums(vectors.matrix, positions, len(collection.clusters)))
        similarity = (centres @ centres.T).toarray()
    points = lay_out(positions, similarity, neighbours)
    pairs = zip(neighbours[:, :_SIMILAR].tolist(), scores[:, :_SIMILAR].tolist(), strict=True)
    return (
        points.real.copy(),
        points.imag.copy(),
        [[p for p in zip(*pair, strict=True) if p[0] >= 0] for pair in pairs],
    )


def _table(collection: Collection, rows: NDArray) -> records.Table:
    centres = [cluster.centre or {} for cluster in collection.clusters]
    means = np.array([[*centre.values()] for centre in centres])
    values = collection.corpus.values(np.arange(len(collection.corpus)))
    return records.Table(list(centres[0]), means, standardised(means, values), values[rows])
