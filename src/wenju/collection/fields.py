"""The documents' own columns."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from itertools import chain
from typing import Any

from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.sources.tables.columns import require_column

ADDED = "added"  # a column that every corpus has, unless its documents have their own of this name


def field_names(corpus: Corpus) -> list[str]:
    """The names of all the documents' columns, in the order in which they first appear."""
    return list(dict.fromkeys(chain.from_iterable(corpus.each(_field_names))))


def field(corpus: Corpus, name: str) -> Iterator[Any]:
    """Each document's cell in this column, or None where it has none."""
    if name == ADDED and ADDED not in field_names(corpus):
        return added(corpus)
    return chain.from_iterable(corpus.each(partial(_field, name)))


def added(corpus: Corpus) -> Iterator[str]:
    """When each document was added, in local time."""
    spelled = cache(lambda seconds: datetime.fromtimestamp(seconds).isoformat(" ", "seconds"))
    return map(spelled, corpus.added().tolist())


def cells_to_filter(corpus: Corpus, own: list[str], name: str, more: tuple[str, ...] = ()) -> Iterator[Any]:
    """The cells of the column that --where names: one of the `own` columns, or else `id` or `text`.

    `more` names columns that the caller handles itself, so that an error can list them too.
    """
    column = require_column(name, list(dict.fromkeys([*own, "id", "text", *more])), "--where")
    if column in own:
        return chain.from_iterable(corpus.each(partial(_field, column)))
    return iter(corpus.ids) if column == "id" else chain.from_iterable(corpus.each(Batch.texts))


def _field_names(batch: Batch) -> list[str]:
    records = (d.fields for d in batch.documents()) if batch.is_table else batch.fields()
    return list(dict.fromkeys(chain.from_iterable(records)))


def _field(name: str, batch: Batch) -> list[Any]:
    return [document.fields.get(name) for document in batch.documents()]
