"""A collection: documents, their assignments, the clusters and the history. A change makes a new one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats
from wenju.arrays.packs import pack, unpack
from wenju.boilerplate.removal import Boilerplate
from wenju.collection.assignments import UNASSIGNED, Assignments
from wenju.collection.batch import Counter
from wenju.collection.corpus import Corpus, Listing, new_name
from wenju.collection.frames import FrameIndex
from wenju.collection.history import Event, undo_record, undone
from wenju.collection.shelf import LocalShelf, Shelf
from wenju.kmeans.choice import Choice
from wenju.runtime.errors import UsageError
from wenju.settings import Settings
from wenju.sources import Skipped

if TYPE_CHECKING:
    from wenju.methods.model import Model

ClusterKey = int | str
ModelReader = Callable[[dict[str, Any]], "Model"]

_IDS_LISTED = 30  # in the error for an unknown cluster, which must stay one line


@dataclass(frozen=True)
class Cluster:
    """A topic, a story or a group of a table's rows, as it is described to people."""

    id: int
    name: str
    size: int
    keywords: list[str]
    typical: list[str]  # the ids of its most typical documents, best first
    cohesion: float  # its documents' mean score
    centre: dict[str, float] | None = None  # for a table, each column's mean in the original units
    new: bool = False  # true if the documents that were added last formed it
    quotes: list[str] = field(default_factory=list)  # sentences from its documents that illustrate the name
    # Only stories have the rest. They have `sites` and the dates only if their documents give them.
    texts: int | None = None  # how many distinct texts it has, counting a text and its reprints as one
    sites: int | None = None  # how many sites its documents come from
    first: str | None = None  # its first day, such as 2024-03-05
    last: str | None = None
    trend: str | None = None  # after the latest addition: new, grew, quiet (it has just stopped) or old


@dataclass(frozen=True)
class Collection:
    settings: Settings
    corpus: Corpus
    assignments: Assignments
    model: "Model"  # places new documents; those already here keep their assignments
    clusters: tuple[Cluster, ...] = ()  # in the order of their ids
    similarity: Floats | None = None  # (clusters, clusters), in their order; None for stories
    named: frozenset[int] = frozenset()  # the ids of the clusters that the user named
    choice: Choice | None = None  # how the number of clusters was chosen, unless the user gave it
    is_assigned: bool = False  # true if the clusters were made from other documents than these
    tokenizer_fingerprint: str = ""  # shows whether texts are still cut as they were for this collection
    history: tuple[Event, ...] = ()

    @property
    def is_table(self) -> bool:
        return self.settings.kind == "table"

    @property
    def is_stories(self) -> bool:
        return self.settings.kind == "stories"

    @property
    def cluster_ids(self) -> list[int]:
        return [cluster.id for cluster in self.clusters]

    @property
    def inertia(self) -> float | None:
        """For a table, the sum of squared distances to the centres after scaling, or of 1 - cosine."""
        if not self.is_table:
            return None
        scores = self.assignments.scores[self.assignments.labels >= 0].astype(np.float64)
        return float((scores**2 if self.settings.metric == "euclidean" else 1 - scores).sum())

    def of_texts(self) -> "Collection":
        """Return this collection, or refuse if it is of a table of numbers."""
        if self.is_table:
            raise UsageError("this result is of a table of numbers, and only texts can be compared")
        return self

    def shown(self, scores: Floats) -> Floats:
        """Scores as users see them: cosines, or distances."""
        return np.abs(scores) if self.settings.metric == "euclidean" else scores

    def find(self, key: ClusterKey) -> Cluster:
        """The cluster with this id or, failing that, this name."""
        if cluster := self._by_key.get(str(key)):
            return cluster
        known = ", ".join(map(str, self.cluster_ids[:_IDS_LISTED]))
        if len(self.clusters) > _IDS_LISTED:
            known += ", …"
        raise UsageError(f"there is no cluster {key!r}: give its name, or an id out of {known}")

    def label_of(self, key: ClusterKey) -> int:
        """The id of the cluster that `find` gives, or UNASSIGNED for -1 and `unassigned`."""
        is_none = str(key) in ("-1", "unassigned") and str(key) not in self._by_key
        return UNASSIGNED if is_none else self.find(key).id

    def members(self, label: int) -> NDArray:
        """The rows of a cluster's documents, ordered by content."""
        rows, labels = self._by_label
        start, end = np.searchsorted(labels, np.array([label, label + 1], labels.dtype))
        return rows[start:end]

    def ranked(self, rows: NDArray, n: int | None = None) -> NDArray:
        """These rows by falling score, or only the best n of them. Equal scores keep their order."""
        scores = self.assignments.scores[rows]
        if n is not None and 0 < n < len(rows):
            is_near_top = scores >= np.partition(scores, -n)[-n]
            rows, scores = rows[is_near_top], scores[is_near_top]
        return rows[np.argsort(-scores, kind="stable")[:n]]

    def spread_sample(self, size: int) -> NDArray:
        """The rows of about `size` documents, chosen by content. Each cluster has its share, rounded up."""
        groups = map(self.members, [UNASSIGNED, *self.cluster_ids])
        return np.concatenate([rows[: math.ceil(size * len(rows) / len(self.corpus))] for rows in groups])

    def following(self, earlier: "Collection", line: str) -> "Collection":
        """This collection, with the step from `earlier` recorded so that it can be undone."""
        event = Event(line, new_name(), undo_record(self.plain(), earlier.plain()))
        return replace(self, history=(*earlier.history, event))

    def before(self) -> "Collection":
        """The collection as it was before the last event."""
        if not self.history:
            raise UsageError("there is nothing to undo")
        line, _, record = self.history[-1]
        if record is None:
            raise UsageError(f"cannot undo {line!r}: it was done to an earlier result, or by wenju 0.1")
        plain = undone(self.plain(), record)
        batches = plain["documents"]["batches"]
        shelf, listings = self.corpus.shelf, self.corpus.listings
        if batches != len(listings):  # The event added documents.
            shelf, listings = LocalShelf(shelf.local().held[:batches]), listings[:batches]
        return self.from_plain(plain, shelf, listings, self.history[:-1], self.model.from_plain)

    def plain(self) -> dict[str, Any]:
        """Everything that a change can affect, as a plain value: JSON that may hold arrays.

        Hidden documents keep their places in the arrays, so that hiding one changes only one entry.
        """
        corpus, stored = self.corpus, int(self.corpus.starts[-1])
        assignments, boilerplate = self.assignments, corpus.counter.boilerplate
        if corpus.shown is not None:
            assignments = Assignments.empty(stored).updated(corpus.stored_rows, assignments)
        return {
            "settings": self.settings.plain() | {"tokenizer_fingerprint": self.tokenizer_fingerprint},
            "documents": {
                "batches": len(corpus.listings),
                "shown": np.ones(stored, np.bool_) if corpus.shown is None else corpus.shown,
                "boilerplate": sorted(corpus.counter.page_lines),
                "clauses": None if boilerplate is None else boilerplate.keys,
                "skipped": corpus.skipped,
                "is_assigned": self.is_assigned,
                "frame_index": corpus.frame_index and corpus.frame_index.plain(),
            },
            "assignments": assignments._asdict(),
            "clusters": {
                "each": {str(cluster.id): dict(vars(cluster)) for cluster in self.clusters},
                "similarity": self.similarity,
                "named": sorted(self.named),
                "choice": self.choice,
            },
            "model": self.model.plain(),
        }

    @classmethod
    def from_plain(
        cls,
        plain: dict[str, Any],
        shelf: Shelf,
        listings: tuple[Listing, ...],
        history: tuple[Event, ...],
        read_model: ModelReader,
    ) -> "Collection":
        """Rebuild a collection from what `plain` gave, and from the parts that are stored apart from it."""
        documents, clusters, given = plain["documents"], plain["clusters"], dict(plain["settings"])
        fingerprint = given.pop("tokenizer_fingerprint")
        settings, assignments = Settings.from_plain(given), Assignments(**plain["assignments"])
        shown = None if documents["shown"].all() else documents["shown"]
        boilerplate = None if documents.get("clauses") is None else Boilerplate(documents["clauses"])
        counter = Counter(settings.cutter, frozenset(documents["boilerplate"]), boilerplate=boilerplate)
        index = FrameIndex.from_plain(documents["frame_index"]) if documents.get("frame_index") else None
        skipped = tuple(map(Skipped._make, documents["skipped"]))
        described = [Cluster(**cluster) for cluster in clusters["each"].values()]
        return cls(
            settings=settings,
            corpus=Corpus(shelf, listings, counter, shown, skipped, index),
            assignments=assignments if shown is None else assignments.take(shown),
            model=read_model(plain["model"]),
            clusters=tuple(sorted(described, key=lambda cluster: cluster.id)),
            similarity=clusters["similarity"],
            named=frozenset(clusters["named"]),
            choice=clusters["choice"] and Choice(*clusters["choice"]),
            is_assigned=documents["is_assigned"],
            tokenizer_fingerprint=fingerprint,
            history=history,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the form that is saved. It is smaller, and SciPy cannot index with unpickled arrays."""
        corpus = self.corpus
        return _unpickled, (
            pack(self.plain()),
            corpus.shelf,
            corpus.listings,
            self.history,
            self.model.from_plain,
        )

    @cached_property
    def _by_key(self) -> dict[str, Cluster]:
        """The clusters by name and by id. An id wins over a name that is spelled the same."""
        return {c.name: c for c in self.clusters} | {str(c.id): c for c in self.clusters}

    @cached_property
    def _by_label(self) -> tuple[NDArray, NDArray]:
        """All rows, ordered by cluster and then by content, and the label of each."""
        rows, labels = self.corpus.by_content, self.assignments.labels
        if labels.max(initial=0) < np.iinfo(np.int16).max:  # NumPy sorts these in linear time.
            labels = labels.astype(np.int16)
        rows = rows[np.argsort(labels[rows], kind="stable")]
        return rows, labels[rows]


def _unpickled(packed: bytes, *rest: Any) -> Collection:
    return Collection.from_plain(unpack(packed), *rest)
