"""What a report shows. Any sequence of numbers here may be a NumPy array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Numbers = Sequence[Any] | Any


@dataclass(frozen=True)
class Story:
    texts: int | None = None  # once reprints are folded
    sites: int | None = None
    first: str | None = None  # such as 2024-03-05
    last: str | None = None
    trend: str | None = None  # new, grew, quiet or old
    timeline: Sequence[int] = ()  # the documents in equal periods from `first` to `last`


@dataclass(frozen=True)
class Cluster:
    id: int
    name: str
    size: int
    keywords: Sequence[str] = ()
    cohesion: float | None = None
    example: tuple[str, str] | None = None  # the id and title of its most typical document
    new: bool = False  # formed by the latest documents that came
    quotes: Sequence[str] = ()
    is_named: bool = False  # by the user
    story: Story | None = None


class Merge(NamedTuple):
    """As in scipy: a node below k is a position in `Report.clusters`; merge i makes node k + i."""

    left: int
    right: int
    similarity: float  # a distance when `Report.lower_is_better`


@dataclass(frozen=True)
class Documents:
    """All documents or a sample, column by column. A column with a default may be left empty."""

    id: Sequence[str]
    cluster: Numbers  # a cluster's id, or -1
    score: Numbers
    title: Sequence[str] = ()  # empty where it is the whole text
    text: Sequence[str] = ()
    runner_up: Numbers = ()  # a cluster's id, or -1
    note: Sequence[str] = ()
    x: Numbers = ()  # any scale; NaN keeps a document off the map
    y: Numbers = ()
    # Best first: an index into Documents, its cosine, and how many copies of it are left out.
    similar: Sequence[Sequence[tuple[int, float, int]]] = ()
    typical: Numbers = ()  # 1 for each of a cluster's typical documents
    is_read_first: Numbers = ()  # these texts are the last to be cut
    values: Numbers = ()  # of a table: a row for each, in original units


@dataclass(frozen=True)
class Evidence:
    """Why k was chosen."""

    chosen: int
    scores: Sequence[tuple[int, float]]  # (k, score); higher is better
    coarser: Sequence[int] = ()
    finer: Sequence[int] = ()
    has_structure: bool = True


@dataclass(frozen=True)
class Breakdown:
    """`counts[value][cluster id]` over all documents; each row ends with the count of the unassigned."""

    column: str
    labels: Sequence[str]
    counts: Sequence[Sequence[int]]
    is_trend: bool = False  # the labels are consecutive periods
    other: Sequence[int] = ()  # one more row: the rarer values or, in a trend, cells that hold no date
    period: str = ""  # of a trend: "day", "week" (labelled by its Monday), "month", "quarter" or "year"
    # The rest is for a column of numbers. Its labels ascend, and are the numbers themselves or ranges of
    # them such as "10 – 20"; `other` counts the cells that hold no number.
    is_numeric: bool = False
    means: Sequence[float | None] = ()  # laid out like a row of `counts`; None where there is no number
    sums: Sequence[float] = ()  # likewise
    mean: float | None = None  # over all documents


@dataclass(frozen=True)
class Table:
    """The numbers behind a clustered table. Each matrix has one column for each of `columns`."""

    columns: Sequence[str]
    centres: Numbers  # a row for each of `Report.clusters`, in original units
    profiles: Numbers  # the same, in standard deviations from the column's mean


@dataclass(frozen=True)
class Report:
    title: str
    language: str  # "zh" or "en"
    total: int  # all documents, the unassigned included; more than Documents holds means a sample
    unassigned: int
    clusters: Sequence[Cluster]
    documents: Documents
    tree: Sequence[Merge] = ()
    evidence: Evidence | None = None
    skipped: Sequence[tuple[str, str]] = ()  # (source, reason)
    breakdowns: Sequence[Breakdown] = ()
    table: Table | None = None
    lower_is_better: bool = False  # scores are distances
    omitted_clusters: int = 0  # smaller ones, which `clusters` leaves out
    waiting: int = 0  # those of the unassigned that wait for others like them
    is_stories: bool = False
