"""Gather from a collection the records that its report shows."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.collection.assignments import Why
from wenju.collection.batch import Batch
from wenju.collection.days import Days
from wenju.collection.fields import field
from wenju.collection.state import Collection
from wenju.describe.clusters import standardised, tree_of
from wenju.output import rows as result_rows
from wenju.output.report import records
from wenju.output.report.breakdown import breakdown
from wenju.output.report.mapping import Atlas
from wenju.output.report.payload import MOST_CLUSTERS, TEXT_CHARACTERS, TooManyDocumentsError
from wenju.output.report.render import write_report
from wenju.output.report.sampling import first_rows, largest, mapped_clusters, selections
from wenju.search.alike import alike
from wenju.sources.items import plain_spaces

_TIMELINE_BARS = 30  # at most; a month still gets a bar for each day
_LANGUAGE_SAMPLE = 200  # how many titles are read to choose the page's language
_CHINESE_SHARE = 0.1  # of their characters; it is low, as one Chinese character says as much as many letters


def save_report(collection: Collection, path: Path) -> None:
    """Write the collection's report, with the largest selection of its documents that fits."""
    for rows in selections(collection):
        with suppress(TooManyDocumentsError):
            write_report(path, report_of(collection, rows))
            return


def report_of(collection: Collection, rows: NDArray) -> records.Report:
    """The report that holds the documents at `rows`. Its clusters and breakdowns count all documents."""
    if collection.is_table:
        documents = documents_of(collection, rows, None)
    else:
        corpus, places = collection.corpus.gathered(rows), np.arange(len(rows))
        shown = replace(collection, corpus=corpus, assignments=collection.assignments.take(rows))
        # One character more than the page keeps lets it say when it cut.
        documents, atlas = documents_of(shown, places, TEXT_CHARACTERS + 1), Atlas(shown, places)
        x, y = atlas.places(shown)
        is_first = np.isin(rows, first_rows(collection))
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
    timelines = {} if days is None else {c.id: _timeline(days[collection.members(c.id)]) for c in clusters}
    return records.Report(
        title=collection.settings.title,
        language="en",
        total=len(corpus),
        unassigned=int((held.labels < 0).sum()),
        waiting=int((held.notes == Why.WAITING).sum()),
        clusters=clusters,
        omitted_clusters=len(collection.clusters) - len(clusters),
        documents=records.Documents((), (), ()),
        tree=tree_of(collection),
        choice=collection.choice,
        skipped=corpus.skipped,
        table=_table(collection) if collection.is_table else None,
        lower_is_better=collection.settings.metric == "euclidean",
        is_stories=collection.is_stories,
        named=collection.named,
        # A story needs no example, since its name is already the title of a typical document.
        examples={} if collection.is_stories else _examples(collection),
        timelines=timelines,
    )


def documents_of(collection: Collection, rows: NDArray, characters: int | None) -> records.Documents:
    """The documents at `rows`, with each text cut to `characters`, or whole for None."""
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
    """Count a column's cells, of which there is one for each document, in each cluster."""
    labels, count = collection.assignments.labels, collection.model.next_id
    if collection.is_stories:  # The stories after the last one on the map are counted together, as one.
        last_mapped = max((story.id for story in mapped_clusters(collection)), default=0)
        count = min(count, last_mapped + 2)
    return breakdown(column, cells, np.minimum(labels, count - 1), count)


def days_of(collection: Collection) -> NDArray | None:
    """Each document's day, as `Days.numbers` gives it; None unless the clusters are stories with dates."""
    if not any(cluster.first for cluster in collection.clusters):
        return None
    return Days.of(collection.corpus, collection.settings.date_column).numbers()


def language_of(collection: Collection) -> str:
    """The page's language, "zh" or "en", judged by the documents' titles or by a table's cluster names."""
    corpus, names = collection.corpus, [cluster.name for cluster in collection.clusters]
    titles = corpus.pick(Batch.titles, np.sort(corpus.by_content[:_LANGUAGE_SAMPLE]))
    openings = "".join(titles) or "".join(names)
    return "zh" if sum("\u4e00" <= c <= "\u9fff" for c in openings) > _CHINESE_SHARE * len(openings) else "en"


def _examples(collection: Collection) -> dict[int, tuple[str, str]]:
    """The id and title of each cluster's most typical document, by the cluster's id."""
    corpus = collection.corpus
    best = {cluster.id: cluster.typical[0] for cluster in collection.clusters if cluster.typical}
    titles = corpus.pick(Batch.titles, corpus.find(list(best.values())))
    return {cluster: (name, title) for (cluster, name), title in zip(best.items(), titles, strict=True)}


def _timeline(days: NDArray) -> Sequence[int]:
    """Count the documents of each day or, over a long span, of each run of days."""
    known = days[~np.isnan(days)].astype(np.int64)
    if not len(known):
        return []
    since = known - known.min()
    days_per_bar = since.max() // _TIMELINE_BARS + 1
    return np.bincount(since // days_per_bar).tolist()


def _table(collection: Collection) -> records.Table:
    centres = [cluster.centre or {} for cluster in collection.clusters]
    means = np.array([[*centre.values()] for centre in centres])
    values = collection.corpus.values(np.arange(len(collection.corpus)))
    return records.Table(list(centres[0]), means, standardised(means, values))
