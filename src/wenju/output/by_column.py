"""The clusters against one of the documents' columns, as the table that `show --by` and the workbook give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wenju.collection.assignments import UNASSIGNED
from wenju.collection.fields import field
from wenju.collection.frames import Rows
from wenju.collection.state import Collection
from wenju.output.names import UniqueNames
from wenju.output.report.breakdown import breakdown
from wenju.output.report.records import Breakdown

Group = tuple[int, str, int]  # a cluster's id, name and size


def groups_of(collection: Collection) -> list[Group]:
    """The clusters, largest first, and then the unassigned if there are any."""
    groups = [(c.id, c.name, c.size) for c in sorted(collection.clusters, key=lambda c: -c.size)]
    rest = int(np.count_nonzero(collection.assignments.labels == UNASSIGNED))
    return [*groups, (UNASSIGNED, "unassigned", rest)] if rest else groups


def breakdown_of(collection: Collection, column: str) -> Breakdown:
    labels = collection.assignments.labels
    return breakdown(column, field(collection.corpus, column), labels, collection.model.next_id)


def table_of(found: Breakdown, groups: Sequence[Group]) -> Rows[tuple[Any, ...]]:
    """A row for each group: its mean and sum if the column holds numbers, then its count of each value."""
    labels, counts = [label or "(blank)" for label in found.labels], list(found.counts)
    if found.period == "week":
        labels = [f"{label} (week)" for label in labels]
    if found.other:
        labels.append("(no date)" if found.period else "(no number)" if found.is_numeric else "(other)")
        counts.append(found.other)
    sums = [*map(int, found.sums)] if all(total.is_integer() for total in found.sums) else found.sums
    figures: dict[str, Sequence[Any]] = {"mean": found.means, "sum": sums} if found.is_numeric else {}
    unique = UniqueNames(str.casefold)
    columns = [*map(unique.claim, ("cluster", "name", "size", *figures, *labels))]
    by_label = [*figures.values(), *counts]
    rows = ((label, name, size, *(cells[label] for cells in by_label)) for label, name, size in groups)
    return Rows(rows, columns)
