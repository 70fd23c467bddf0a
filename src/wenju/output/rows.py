"""A collection as rows: its assignments, its clusters, and the documents' own columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.collection.assignments import NOTES, UNASSIGNED, Assignments
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.fields import ADDED, field_names
from wenju.collection.state import Cluster, Collection
from wenju.describe.clusters import tree_of
from wenju.runtime.errors import UsageError

SUMMARY_COLUMNS = ("cluster", "name", "size", "cohesion", "keywords")
_STORY_COLUMNS = ("texts", "sites", "first", "last", "trend")


class Assignment(NamedTuple):
    id: str
    cluster: int
    name: str
    score: float
    runner_up: int
    note: str
    title: str


def rounded_scores(collection: Collection, found: Assignments) -> NDArray:
    return np.round(collection.shown(found.scores).astype(np.float64), 6)


def assignments_of(
    collection: Collection, ids: list[str], found: Assignments, titles: list[str]
) -> Iterator[Assignment]:
    names = {UNASSIGNED: "", **{cluster.id: cluster.name for cluster in collection.clusters}}
    labels, scores = found.labels.tolist(), rounded_scores(collection, found).tolist()
    notes, runners_up = map(NOTES.get, found.notes.tolist()), found.runners_up.tolist()
    cells = zip(ids, labels, map(names.get, labels), scores, runners_up, notes, titles, strict=True)
    return map(Assignment._make, cells)


def assignments(collection: Collection, rows: NDArray | None = None) -> Iterator[Assignment]:
    """The assignments of the documents at `rows`, or of all in input order."""
    corpus, held = collection.corpus, collection.assignments
    if rows is not None:
        yield from assignments_of(
            collection, corpus.ids_of(rows), held.take(rows), corpus.pick(Batch.titles, rows)
        )
        return
    start = 0
    for titles in corpus.each(Batch.titles):
        span, start = slice(start, start + len(titles)), start + len(titles)
        yield from assignments_of(collection, corpus.id_bytes.take(span).texts(), held.take(span), titles)


def summary_columns(collection: Collection) -> tuple[str, ...]:
    return SUMMARY_COLUMNS + (_STORY_COLUMNS if collection.is_stories else ("quotes",))


def summary(collection: Collection) -> list[tuple[Any, ...]]:
    more = summary_columns(collection)[len(SUMMARY_COLUMNS) :]

    def cells(c: Cluster) -> list[Any]:
        return [getattr(c, name) for name in more] if collection.is_stories else [" | ".join(c.quotes)]

    return [(c.id, c.name, c.size, c.cohesion, ", ".join(c.keywords), *cells(c)) for c in collection.clusters]


def reasons(collection: Collection) -> dict[str, int]:
    """How many documents are unassigned for each reason, the commonest first."""
    held = collection.assignments
    counts = np.bincount(held.notes[held.labels == UNASSIGNED])
    return {NOTES[why]: int(counts[why]) for why in np.argsort(-counts, kind="stable") if counts[why]}


def overview(collection: Collection) -> dict[str, Any]:
    """What clusters.json holds."""
    whole = {
        "clusters": [{name: v for name, v in vars(c).items() if v is not None} for c in collection.clusters],
        "skipped": [skip._asdict() for skip in collection.corpus.skipped],
        "documents": len(collection.corpus),
        "unassigned": int(np.count_nonzero(collection.assignments.labels == UNASSIGNED)),
        "tree": tree_of(collection),
        "choice": collection.choice and collection.choice._asdict(),
    }
    inertia = collection.inertia
    return whole if inertia is None else whole | {"inertia": inertia}


def require_fields(corpus: Corpus, columns: Sequence[str], option: str) -> tuple[str, ...]:
    """Return the columns as the documents spell them, or refuse one that they lack, naming `option`."""
    if not columns:
        return ()
    names, found = list(dict.fromkeys([*field_names(corpus), ADDED])), []
    spellings = {"folders": "folder"} | {name.casefold(): name for name in reversed(names)}
    for column in columns:
        found.append(column if column in names else spellings.get(column.casefold(), column))
        if found[-1] not in names:
            raise UsageError(f"{option}: there is no column {column!r}; there are {', '.join(names[:30])}")
    return tuple(found)


def with_known_breakdowns(collection: Collection) -> Collection:
    """Check that the columns of --by exist, and save them as the documents spell them."""
    by = require_fields(collection.corpus, collection.settings.by, "--by")
    return replace(collection, settings=replace(collection.settings, by=by))
