"""A clustering as the records that the report shows."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from wenju.collection.batch import Batch
from wenju.collection.state import Collection
from wenju.describe.clusters import standardised, tree_of
from wenju.describe.layout import lay_out
from wenju.output import rows as result_rows
from wenju.output.report import records
from wenju.output.report.breakdown import breakdown
from wenju.search.similar import Finder
from wenju.sources.items import plain_spaces

DOCUMENTS = 3_000
_SIMILAR = 5
_TEXT_CHARACTERS = 100_001  # one more than the page keeps, so that it can say when it cut


def report_of(collection: Collection) -> records.Report:
    clusters, placement = collection.clusters, collection.assignments
    rows = _sample(collection)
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
        clusters=[
            records.Cluster(
                c.id, c.name, c.size, c.keywords, c.cohesion, [place[t] for t in c.typical], c.new
            )
            for c in clusters
        ],
        documents=documents,
        tree=[records.Merge(*join) for join in tree_of(collection)],
        evidence=records.Evidence(*collection.choice) if collection.choice else None,
        skipped=collection.corpus.skipped,
        breakdowns=[
            breakdown(
                by, result_rows.field(collection.corpus, by), placement.labels, collection.model.next_id
            )
            for by in collection.settings.by
        ],
        table=_table(collection, rows) if collection.is_table else None,
        lower_is_better=collection.settings.metric == "euclidean",
    )


def _sample(collection: Collection) -> NDArray:
    typical = collection.corpus.find([name for cluster in collection.clusters for name in cluster.typical])
    return np.union1d(typical, collection.spread_sample(DOCUMENTS))


def _map(collection: Collection, rows: NDArray) -> tuple:
    """x, y and each document's similar ones."""
    if collection.is_table or not collection.clusters or collection.similarity is None:
        return ()
    neighbours, scores = Finder(collection.corpus, collection.settings).vectors(rows).neighbours(2 * _SIMILAR)
    labels = collection.assignments.labels[rows]
    positions = np.where(labels < 0, -1, np.searchsorted(collection.cluster_ids, labels))
    points = lay_out(positions, collection.similarity, neighbours)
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
