"""A clustering as rows: its assignments, and the user's own columns with the clusters added."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from wenju.output.names import UniqueNames
from wenju.pipeline.batch import Batch
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.describing import shown
from wenju.pipeline.model import NOTES, Placement, TableCentres
from wenju.pipeline.options import Names, as_tuple
from wenju.result.state import State
from wenju.runtime.errors import UsageError

SUMMARY_COLUMNS = ("cluster", "name", "size", "cohesion", "keywords")


class Assignment(NamedTuple):
    id: str
    cluster: int
    name: str
    score: float
    runner_up: int
    note: str
    title: str


def assignments_of(
    state: State, ids: list[str], placement: Placement, titles: list[str]
) -> Iterator[Assignment]:
    names = {-1: "", **{cluster.id: cluster.name for cluster in state.description.clusters}}
    labels = placement.labels.tolist()
    scores = np.round(shown(placement.scores, state.model.first).astype(np.float64), 6)
    notes = [NOTES[note] for note in placement.notes.tolist()]
    columns = (
        ids,
        labels,
        map(names.get, labels),
        scores.tolist(),
        placement.runners_up.tolist(),
        notes,
        titles,
    )
    return map(Assignment._make, zip(*columns, strict=True))


def assignments(state: State, rows: np.ndarray | None = None) -> Iterator[Assignment]:
    """Of these documents, or of all in input order."""
    corpus = state.corpus
    if rows is not None:
        ids = [corpus.ids[row] for row in rows.tolist()]
        yield from assignments_of(state, ids, state.placement.take(rows), corpus.pick(Batch.titles, rows))
        return
    for start, end, titles in zip(
        corpus.starts[:-1], corpus.starts[1:], corpus.each(Batch.titles), strict=True
    ):
        yield from assignments_of(
            state, corpus.ids[start:end], state.placement.take(np.arange(start, end)), titles
        )


def summary(state: State) -> list[tuple[Any, ...]]:
    return [(c.id, c.name, c.size, c.cohesion, ", ".join(c.keywords)) for c in state.description.clusters]


def overview(state: State) -> dict[str, Any]:
    """What clusters.json holds."""
    clusters = [
        {name: value for name, value in asdict(c).items() if value is not None}
        for c in state.description.clusters
    ]
    whole: dict[str, Any] = {
        "clusters": clusters,
        "skipped": [skip._asdict() for skip in state.corpus.skipped],
    }
    whole |= {"documents": len(state.corpus), "unassigned": int((state.placement.labels < 0).sum())}
    whole |= {"tree": state.tree(), "choice": state.choice and state.choice._asdict()}
    return whole | ({} if (inertia := state.inertia) is None else {"inertia": inertia})


def field_names(corpus: Corpus) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(corpus.each(_field_names))))


def require_fields(corpus: Corpus, columns: Names, option: str) -> list[str]:
    """The fields' own spellings of these names."""
    names, found = field_names(corpus) if columns else [], []
    for column in as_tuple(columns):
        spellings = {"folders": "folder"} | {name.casefold(): name for name in names}
        found.append(column if column in names else spellings.get(column.casefold(), column))
        if found[-1] not in names:
            raise UsageError(
                f"{option}: there is no column {column!r}; there are {', '.join(names[:30]) or 'none'}"
            )
    return found


def field(state: State, name: str) -> Iterator[Any]:
    return chain.from_iterable(state.corpus.each(partial(_field, name)))


def exported(state: State, typed: bool = False) -> tuple[list[str], Iterator[list[Any]]]:
    """The columns and rows of an export. A document that is no row of a table brings its id and text.

    With `typed`, the columns that a table was clustered by are numbers, however the file spelled them.
    """
    names, unique = field_names(state.corpus), UniqueNames()
    loose = any(state.corpus.each(_has_loose_text))
    own = [unique.claim(name) for name in names]
    before = [unique.claim("id")] if loose else []
    after = [unique.claim(name) for name in ("text", "cluster", "name", "score", "note")[0 if loose else 1 :]]

    def rows() -> Iterator[list[Any]]:
        documents = state.corpus.documents()
        if typed and isinstance(centres := state.model.first, TableCentres):
            values = (row.tolist() for part in state.corpus.each(Batch.values) for row in part)
            numbers = (dict(zip(centres.columns, row, strict=True)) for row in values)
            documents = (d._replace(fields=d.fields | row) for d, row in zip(documents, numbers, strict=True))
        for document, placed in zip(documents, assignments(state), strict=True):
            added = [document.text, placed.cluster, placed.name, placed.score, placed.note]
            yield [*[document.id][: len(before)], *map(document.fields.get, names), *added[-len(after) :]]

    return [*before, *own, *after], rows()


def _field_names(batch: Batch) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(document.fields for document in batch.documents())))


def _field(name: str, batch: Batch) -> list[Any]:
    return [document.fields.get(name) for document in batch.documents()]


def _has_loose_text(batch: Batch) -> bool:
    return any(document.text and not document.text_columns for document in batch.documents())
