"""Answers the page's questions about one version of a collection. page/sources.js describes them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.collection.assignments import UNASSIGNED
from wenju.collection.batch import Batch
from wenju.collection.state import Collection
from wenju.output.report import payload
from wenju.output.report.building import breakdown_of, documents_of, pile_of
from wenju.output.report.records import Report
from wenju.search.alike import alike_among
from wenju.sources import conditions
from wenju.sources.dates import column_readings
from wenju.sources.values import as_text
from wenju.web.catalogue import Catalogue, Memo
from wenju.web.questions import Question

# These limits keep an answer small enough to come at once.
_LISTED_CHARACTERS = 50_000  # A list gets this much of each text, where the page finds the passage to show.
_MOST_LISTED = 5_000  # documents in one list
_VALUES_OFFERED = 200  # suggestions for a filter on a column
_FIELD_CHARACTERS = 500  # characters of a cell


class Explorer:
    def __init__(self, collection: Collection, earlier: "Explorer | None" = None) -> None:
        self.collection, self.memo = collection, Memo()
        is_reusable = earlier is not None and earlier.catalogue.is_of(collection)
        self.catalogue: Catalogue = earlier.catalogue if earlier and is_reusable else Catalogue(collection)

    def pile(self) -> dict[str, Any]:
        return payload.pile_sections(self._report()) | {"drawn": len(self.catalogue.drawn)}

    def breakdowns(self) -> dict[str, Any]:
        collection = self.collection
        return payload.breakdowns_section(
            [breakdown_of(collection, by, self.catalogue.column(by).cells()) for by in collection.settings.by]
        )

    def dots(self) -> dict[str, Any]:
        rows = self.catalogue.drawn
        dots = self.catalogue.drawn_names() | {"cluster": self.collection.assignments.labels[rows]}
        if self.collection.is_table:
            return dots | {"values": self._shown_values(self.catalogue.values()[rows])}
        x, y = self._places()
        return dots | {"x": x, "y": y, "values": []}

    def find(self, question: Question) -> dict[str, Any]:
        labels, passing = self.collection.assignments.labels, self._passing(question)
        counts = np.bincount(labels[passing] + 1)  # The unassigned, whose label is -1, come first.
        if question.cluster is not None:
            passing &= labels == question.cluster
        count = min(max(question.count, 1), _MOST_LISTED)
        listed = self.collection.ranked(np.flatnonzero(passing & (labels != UNASSIGNED)), count)
        if room := count - len(listed):
            unassigned = np.flatnonzero(passing & (labels == UNASSIGNED))
            listed = np.append(listed, self.collection.ranked(unassigned, room))
        return {
            "count": int(passing.sum()),
            "byCluster": [(place - 1, counts[place]) for place in np.flatnonzero(counts).tolist()],
            "documents": self._documents(listed, _LISTED_CHARACTERS),
            "lit": passing[self.catalogue.drawn].view(np.uint8),
        }

    def matching_ids(self, question: Question) -> list[str]:
        passing = self._passing(question)
        if question.cluster is not None:
            passing &= self.collection.assignments.labels == question.cluster
        return self.collection.corpus.ids_of(np.flatnonzero(passing))

    def read(self, name: str) -> dict[str, Any] | None:
        rows = self.collection.corpus.find([name])
        if rows[0] < 0:
            return None
        (document,) = self.collection.corpus.pick(Batch.documents, rows)
        shown_elsewhere = {"id", "title", *document.text_columns, *self.collection.settings.columns}
        cells = [
            (c, as_text(cell)[:_FIELD_CHARACTERS])
            for c, cell in document.fields.items()
            if c not in shown_elsewhere
        ]
        return self._documents(rows, None) | {"fields": [cells]}

    def similar(self, name: str) -> dict[str, Any]:
        own = self.collection.corpus.find([name])
        is_comparable = own[0] >= 0 and not self.collection.is_table
        matches = alike_among(self.catalogue.finder(), int(own[0])) if is_comparable else []
        rows, cosines, copies = zip(*matches, strict=True) if matches else ((), (), ())
        return self._documents(np.array(rows, np.intp), _LISTED_CHARACTERS) | {
            "similarity": cosines,
            "copies": copies,
        }

    def column(self, name: str) -> dict[str, Any]:
        """The column's commonest values, and its first and last day if it holds dates."""
        sizes = self.catalogue.column(name).sizes
        readings = column_readings(sizes) or [{}]
        # Years alone may as well be prices, and compare rightly as numbers.
        days = [moment.start for cell, moment in readings[0].items() if len(cell) > len("2024")]
        span = {"first": min(days).isoformat(), "last": max(days).isoformat()} if days else {}
        return {"values": [cell[:_FIELD_CHARACTERS] for cell, _ in sizes.most_common(_VALUES_OFFERED)]} | span

    def _passing(self, question: Question) -> NDArray[np.bool_]:
        """Which documents pass the search, the conditions and the map's selection, whatever their cluster."""
        passing = np.ones(len(self.collection.corpus), np.bool_)
        if question.query.strip():
            passing &= self.catalogue.holding(question.query)
        for condition in conditions.parse(question.where):
            passing &= self.catalogue.meeting(condition)
        if len(question.box) == 4:
            (x, y), (left, right, low, high) = self._coordinates(question.axes), question.box
            passing &= (x >= left) & (x <= right) & (y >= low) & (y <= high)
        return passing

    def _coordinates(self, axes: tuple[int, ...]) -> NDArray:
        """Every document's x and y, as (2, documents). They are NaN for a text that the map does not draw."""
        if table := self._report().table:
            x, y = axes[0] if axes else 0, axes[1] if len(axes) > 1 else 1
            columns = payload.telling_columns(table).take([x, y], mode="clip")
            return self.catalogue.values()[:, columns].T
        coordinates = np.full((2, len(self.collection.corpus)), np.nan)
        if self.collection.clusters:
            coordinates[:, self.catalogue.drawn] = self._places()
        return coordinates

    def _report(self) -> Report:
        return self.memo.get("report", lambda: pile_of(self.collection, self.catalogue.days(self.collection)))

    def _places(self) -> tuple[NDArray, NDArray]:
        return self.memo.get("places", lambda: self.catalogue.atlas().places(self.collection))

    def _shown_values(self, values: NDArray) -> NDArray:
        table = self._report().table
        return values.take(payload.telling_columns(table), axis=1) if table and len(values) else values

    def _documents(self, rows: NDArray, characters: int | None) -> dict[str, Any]:
        documents = documents_of(self.collection, rows, characters)
        return vars(replace(documents, values=self._shown_values(np.asarray(documents.values))))
