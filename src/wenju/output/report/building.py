"""A collection as the records that the page shows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.collection.assignments import Why
from wenju.collection.batch import Batch
from wenju.collection.days import Days
from wenju.collection.fields import field
from wenju.collection.state import Cluster, Collection
from wenju.describe.clusters import standardised, tree_of
from wenju.output import rows as result_rows
from wenju.output.report import records
from wenju.output.report.breakdown import breakdown
from wenju.output.report.mapping import Atlas
from wenju.output.report.payload import MOST_CLUSTERS, TEXT_CHARACTERS
from wenju.output.report.sampling import MAPPED_STORIES, first_rows, held_rows, largest
from wenju.search.alike import alike
from wenju.sources.items import plain_spaces

_TIMELINE_BARS = 30
_LANGUAGE_SAMPLE = 200  # titles
_CHINESE_SHARE = 0.1  # of their characters


def report_of(collection: Collection) -> records.Report:
    rows = held_rows(collection)
    # One character more than the page keeps lets it say when it cut.
    documents = documents_of(collection, rows, TEXT_CHARACTERS + 1)
    if not collection.is_table:
        atlas = Atlas(collection, rows)
        (x, y), is_first = atlas.places(collection), np.isin(rows, first_rows(collection))
        documents = replace(documents, x=x, y=y, similar=alike(atlas.neighbours), is_read_first=is_first)
    columns = collection.settings.by
    return replace(
        pile_of(collection, days_of(collection)),
        language=language_of(collection),
        documents=documents,
        breakdowns=[breakdown_of(collection, by, field(collection.corpus, by)) for by in columns],
    )


def pile_of(collection: Collection, days: NDArray | None) -> records.Report:
    """The report without documents and breakdowns. `days` is what `days_of` gives."""
    corpus, held = collection.corpus, collection.assignments
    clusters = largest(collection, MOST_CLUSTERS) if collection.is_stories else collection.clusters
    # A story's name is already the title of a typical document.
    typical = [] if collection.is_stories else [name for c in clusters for name in c.typical[:1]]
    titles = dict(zip(typical, corpus.pick(Batch.titles, corpus.find(typical)), strict=True))
    return records.Report(
        title=collection.settings.title,
        language="en",
        total=len(corpus),
        unassigned=int((held.labels < 0).sum()),
        waiting=int((held.notes == Why.WAITING).sum()),
        clusters=[_cluster(collection, cluster, titles, days) for cluster in clusters],
        omitted_clusters=len(collection.clusters) - len(clusters),
        documents=records.Documents((), (), ()),
        tree=[records.Merge(*join) for join in tree_of(collection)],
        evidence=records.Evidence(*collection.choice) if collection.choice else None,
        skipped=corpus.skipped,
        table=_table(collection) if collection.is_table else None,
        lower_is_better=collection.settings.metric == "euclidean",
        is_stories=collection.is_stories,
    )


def documents_of(collection: Collection, rows: NDArray, characters: int | None) -> records.Documents:
    """These documents, with so much of each text."""
    if not len(rows):
        return records.Documents((), (), ())
    corpus, typical = collection.corpus, {name for c in collection.clusters for name in c.typical}
    ids, labels, _, scores, runners_up, notes, titles = zip(
        *result_rows.assignments(collection, rows), strict=True
    )
    is_typical = [int(name in typical) for name in ids]
    documents = records.Documents(ids, labels, scores, runner_up=runners_up, note=notes, typical=is_typical)
    if collection.is_table:
        return replace(documents, values=corpus.values(rows))
    texts = [*map(plain_spaces, corpus.pick(partial(Batch.texts, characters=characters), rows))]
    return replace(
        documents,
        title=["" if title == text else title for title, text in zip(titles, texts, strict=True)],
        text=texts,
    )


def breakdown_of(collection: Collection, column: str, cells: Iterable[Any]) -> records.Breakdown:
    labels, count = collection.assignments.labels, collection.model.next_id
    if collection.is_stories:  # Those after the last large one are counted together.
        count = min(count, max((story.id for story in largest(collection, MAPPED_STORIES)), default=0) + 2)
    return breakdown(column, cells, np.minimum(labels, count - 1), count)


def days_of(collection: Collection) -> NDArray | None:
    """For stories with dates, the number of each document's day."""
    if not any(cluster.first for cluster in collection.clusters):
        return None
    return Days.of(collection.corpus, collection.settings.date_column).numbers()


def language_of(collection: Collection) -> str:
    """That of the documents' titles, or of a table's cluster names."""
    corpus, names = collection.corpus, [cluster.name for cluster in collection.clusters]
    titles = corpus.pick(Batch.titles, np.sort(corpus.by_content[:_LANGUAGE_SAMPLE]))
    openings = "".join(titles) or "".join(names)
    return "zh" if sum("\u4e00" <= c <= "\u9fff" for c in openings) > _CHINESE_SHARE * len(openings) else "en"


def _cluster(
    collection: Collection, c: Cluster, titles: dict[str, str], days: NDArray | None
) -> records.Cluster:
    story = None
    if collection.is_stories:
        timeline = [] if days is None else _timeline(days[collection.members(c.id)])
        story = records.Story(c.texts, c.sites, c.first, c.last, c.trend, timeline)
    example = next(((name, titles[name]) for name in c.typical if name in titles), None)
    return records.Cluster(
        c.id,
        c.name,
        c.size,
        c.keywords,
        c.cohesion,
        example,
        c.new,
        c.quotes,
        c.id in collection.named,
        story,
    )


def _timeline(days: NDArray) -> Sequence[int]:
    """The documents of each day or, over a long span, of each run of days."""
    known = days[~np.isnan(days)].astype(np.int64)
    if not len(known):
        return []
    since = known - known.min()
    return np.bincount(since // (since.max() // _TIMELINE_BARS + 1)).tolist()


def _table(collection: Collection) -> records.Table:
    centres = [cluster.centre or {} for cluster in collection.clusters]
    means = np.array([[*centre.values()] for centre in centres])
    values = collection.corpus.values(np.arange(len(collection.corpus)))
    return records.Table(list(centres[0]), means, standardised(means, values))
