"""What a report shows. Any sequence of numbers here may be a NumPy array."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from wenju.collection.state import Cluster
from wenju.describe.tree import Join
from wenju.kmeans.choice import Choice

Numbers = Sequence[Any] | Any


@dataclass(frozen=True)
class Documents:
    """All documents or a sample, column by column. A column with a default may be left empty."""

    id: Sequence[str]
    cluster: Numbers  # a cluster's id, or -1
    score: Numbers
    title: Sequence[str] = ()  # empty where the title is the whole text
    text: Sequence[str] = ()
    runner_up: Numbers = ()  # a cluster's id, or -1
    note: Sequence[str] = ()
    x: Numbers = ()  # any scale; NaN keeps a document off the map
    y: Numbers = ()
    # Each document's matches, best first: (an index into these columns, its cosine, its copies not listed).
    similar: Sequence[Sequence[tuple[int, float, int]]] = ()
    typical: Numbers = ()  # 1 for a document that is typical of its cluster, and 0 for any other
    is_read_first: Numbers = ()  # true for the texts that are cut last when room is short
    values: Numbers = ()  # for a table of numbers, (documents, columns) in the original units


@dataclass(frozen=True)
class Breakdown:
    """How the values of one column are spread over the clusters, counted over all documents."""

    column: str
    labels: Sequence[str]
    counts: Sequence[Sequence[int]]  # [label][cluster id]; each row ends with the count of the unassigned
    is_trend: bool = False  # the labels are consecutive periods
    other: Sequence[int] = ()  # one more row: the rarer values or, in a trend, cells that hold no date
    period: str = ""  # of a trend: "day", "week" (labelled by its Monday), "month", "quarter" or "year"
    # The rest is for a column of numbers. Its labels ascend, and are the numbers themselves or ranges of
    # them such as "10 – 20"; `other` counts the cells that hold no number.
    is_numeric: bool = False
    means: Sequence[float | None] = ()  # laid out like a row of `counts`; None where there is no number
    sums: Sequence[float] = ()  # laid out like `means`
    mean: float | None = None  # over all documents


@dataclass(frozen=True)
class Table:
    """The numbers behind a clustered table. Each matrix has one column for each of `columns`."""

    columns: Sequence[str]
    centres: Numbers  # a row for each of `Report.clusters`, in original units
    profiles: Numbers  # the same, in standard deviations from the column's mean


@dataclass(frozen=True)
class Report:
    """Everything that the page shows of one collection."""

    title: str
    language: str  # "zh" or "en"
    total: int  # all documents, the unassigned included; if `documents` holds fewer, they are a sample
    unassigned: int
    clusters: Sequence[Cluster]
    documents: Documents
    tree: Sequence[Join] = ()  # its leaves are positions in `clusters`
    choice: Choice | None = None  # how the number of clusters was chosen, unless the user gave it
    skipped: Sequence[tuple[str, str]] = ()  # (source, reason)
    breakdowns: Sequence[Breakdown] = ()
    table: Table | None = None
    lower_is_better: bool = False  # true if the scores, and the tree's similarities, are distances
    omitted_clusters: int = 0  # how many small stories `clusters` leaves out
    waiting: int = 0  # how many of the unassigned wait for others like them
    is_stories: bool = False
    named: Set[int] = frozenset()  # the ids of the clusters that the user named
    # By a cluster's id: the id and title of its most typical document.
    examples: Mapping[int, tuple[str, str]] = field(default_factory=dict)
    # By a story's id: how many of its documents fall in each equal period from its first day to its last.
    timelines: Mapping[int, Sequence[int]] = field(default_factory=dict)
