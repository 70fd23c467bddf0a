"""What the server works out once for a set of documents, since no edit of the clusters changes it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wenju.collection import fields, folder
from wenju.collection.batch import Batch
from wenju.collection.state import Collection
from wenju.output.report.building import days_of
from wenju.output.report.mapping import Atlas
from wenju.search.meaning import finder_for
from wenju.search.phrases import PhraseFinder
from wenju.search.similar import Finder
from wenju.sources import conditions
from wenju.sources.tables.columns import require_column

# The most dots that a page draws without stalling. A table can have more, as its dots need no layout.
_MAPPED_DOCUMENTS, _PLOTTED_ROWS = 20_000, 50_000

Value = TypeVar("Value")


class Memo:
    """Works each value out once, however many threads ask for it at the same time."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = work_out()
            return self._values[key]


class Catalogue:
    def __init__(self, collection: Collection) -> None:
        self._collection, self._corpus, self._memo = collection, collection.corpus, Memo()
        self._last_search: tuple[str, NDArray[np.bool_]] | None = None
        most = _PLOTTED_ROWS if collection.is_table else _MAPPED_DOCUMENTS
        self.drawn = np.sort(self._corpus.by_content[:most])  # the rows that the map shows

    def is_of(self, collection: Collection) -> bool:
        """Whether the collection has the very documents that this catalogue was made for."""
        ours, other = self._corpus, collection.corpus
        names = [[listing.name for listing in corpus.listings] for corpus in (ours, other)]
        return names[0] == names[1] and np.array_equal(ours.stored_rows, other.stored_rows)

    def phrases(self) -> PhraseFinder:
        return self._memo.get("phrases", lambda: PhraseFinder(self._corpus))

    def holding(self, query: str) -> NDArray[np.bool_]:
        """Which documents match the search. The last answer is kept, for paging and choosing clusters."""
        last = self._last_search
        if last is None or last[0] != query:
            last = self._last_search = query, self.phrases().holding(query)
        return last[1]

    def finder(self) -> Finder:
        def indexed() -> Finder:
            corpus, settings = self._corpus, self._collection.settings
            # If only a sample was embedded, comparing by meaning would first have to embed the rest.
            is_sampled = settings.model is not None and any(corpus.each(_lacks_embeddings, corpus.sizes))
            finder = (Finder if is_sampled else finder_for)(corpus, settings, folder.search_folder(corpus))
            _ = finder.index  # Build it now, while other threads wait.
            return finder

        return self._memo.get("finder", indexed)

    def atlas(self) -> Atlas:
        return self._memo.get("atlas", lambda: Atlas(self._collection, self.drawn))

    def drawn_names(self) -> dict[str, list[str]]:
        """The id and title of each document on the map."""

        def names() -> dict[str, list[str]]:
            return {
                "id": self._corpus.ids_of(self.drawn),
                "title": self._corpus.pick(Batch.titles, self.drawn),
            }

        return self._memo.get("drawn names", names)

    def values(self) -> NDArray:
        """A table's numbers, as (rows, columns)."""
        return self._memo.get("values", lambda: self._corpus.values(np.arange(len(self._corpus))))

    def days(self, collection: Collection) -> NDArray | None:
        has_days = any(cluster.first for cluster in collection.clusters)
        return self._memo.get("days", lambda: days_of(collection)) if has_days else None

    def columns(self) -> list[str]:
        """The columns that the page can filter by. The text is not one of them, as the search covers it."""

        def names() -> list[str]:
            texts = self._corpus.first().text_columns
            own = [name for name in fields.field_names(self._corpus) if name not in texts]
            return list(dict.fromkeys([*own, fields.ADDED]))

        return self._memo.get("columns", names)

    def column(self, name: str) -> conditions.Coded:
        name = require_column(name, self.columns(), "the filter")
        return self._memo.get(("column", name), lambda: conditions.Coded.of(fields.field(self._corpus, name)))

    def meeting(self, condition: conditions.Condition) -> NDArray[np.bool_]:
        """Which documents meet the condition. Each distinct value of the column is tested once."""
        column = self.column(condition.column)
        return self._memo.get(condition, lambda: column.distinct_meeting(condition))[column.codes]


def _lacks_embeddings(batch: Batch, sizes: NDArray) -> bool:
    return not np.count_nonzero(batch.embeddings()[sizes > 0], axis=1).all()
