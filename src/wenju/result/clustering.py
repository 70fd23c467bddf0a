"""The object that users hold."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes
from wenju.describe.scores import Agreement, agreement
from wenju.describe.tree import Join
from wenju.kmeans.choice import Choice
from wenju.output.notebook import notebook_table
from wenju.pipeline.describing import Cluster, is_distance, shown
from wenju.pipeline.model import TextCentres
from wenju.pipeline.options import Reading, read_options
from wenju.pipeline.reprints import Copy
from wenju.pipeline.request import K
from wenju.pipeline.searching import Index, Match
from wenju.result import assigning, deduplicating, edits, exporting, folder, rows, store
from wenju.result.edits import ClusterKey
from wenju.result.rows import Assignment
from wenju.result.search import Question
from wenju.result.state import State
from wenju.runtime import threads
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted
from wenju.sources import Skipped

PathLike = str | os.PathLike[str]


class Clustering:
    """Documents in clusters. Per-document values are in input order; a cluster is given by its id or name."""

    def __init__(self, state: State, jobs: int | None = None) -> None:
        self._state, self._jobs = state, jobs
        self._index: Index | None = None
        self._folder: Path | None = None  # where it was loaded from or saved
        self._trained_in: Path | None = None  # after `assign`: the folder of the training documents

    @classmethod
    def load(cls, path: PathLike, *, jobs: int | None = None) -> "Clustering":
        """Open a saved result."""
        folder.is_result(path)
        with threads.use(jobs):
            result = cls(store.read(Path(path)), jobs)
        result._folder = Path(path).resolve()
        return result

    @property
    def ids(self) -> list[str]:
        return self._state.corpus.ids

    @property
    def labels(self) -> Indexes:
        """Each document's cluster id, or -1."""
        return self._state.placement.labels.copy()

    @property
    def scores(self) -> Floats:
        """Each document's cosine with its centre; for a Euclidean table, its distance."""
        return shown(self._state.placement.scores, self._state.model.first).copy()

    @property
    def clusters(self) -> list[Cluster]:
        return list(self._state.description.clusters)

    @property
    def skipped(self) -> list[Skipped]:
        return self._state.corpus.skipped

    @property
    def choice(self) -> Choice | None:
        """The evidence for k, if wenju chose it."""
        return self._state.choice

    @property
    def tree(self) -> list[Join]:
        """(left, right, similarity). The first nodes are the `clusters`, and each join is the next node."""
        return self._state.tree()

    @property
    def metric(self) -> str:
        return "euclidean" if is_distance(self._state.model.first) else "cosine"

    @property
    def inertia(self) -> float | None:
        return self._state.inertia

    @property
    def edits(self) -> tuple[str, ...]:
        """A line for each edit and discovery so far."""
        return self._state.edits

    def assignments(self) -> Iterator[Assignment]:
        """The rows of assignments.csv."""
        return rows.assignments(self._state)

    def members(self, cluster: ClusterKey, n: int | None = None) -> list[Assignment]:
        """A cluster's documents, best first; -1 gives the unassigned."""
        number = -1 if str(cluster) == "-1" else edits.find(self._state, cluster).id
        return list(rows.assignments(self._state, self._state.members(number)[:n]))

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        """These documents' titles, or else their opening lines."""
        return {row.id: row.title for row in rows.assignments(self._state, self._state.corpus.rows_of(ids))}

    def summary(self) -> list[tuple[Any, ...]]:
        """A row for each cluster: id, name, size, cohesion and keywords."""
        return rows.summary(self._state)

    def overview(self) -> dict[str, Any]:
        """The content of clusters.json."""
        return rows.overview(self._state)

    def evaluate(self, truth: str | Sequence[Any] | NDArray) -> Agreement:
        """Scores against known classes: a column's name, "folders", or a class for each document."""
        if isinstance(truth, str):
            truth = list(rows.field(self._state, *rows.require_fields(self._state.corpus, truth, "--truth")))
        if len(truth) != len(self.ids):
            raise UsageError(
                f"there are {len(truth):,} classes for {counted(len(self.ids), 'document')}: give one each"
            )
        known = np.array([value not in (None, "") for value in truth])
        if not known.any():
            raise UsageError("--truth: no document has a class there")
        return agreement(
            [str(value) for value, has in zip(truth, known, strict=True) if has], self.labels[known]
        )

    def assign(
        self,
        inputs: Any,
        *,
        discover: bool = False,
        min_score: float | None = None,
        scheduler: Any = None,
        by: str | Sequence[str] = (),
        **reading: Unpack[Reading],
    ) -> "Clustering":
        """New documents in these clusters, as a new result; with `discover`, also in new clusters."""
        store.warn_if_tokenizer_changed(self._state)
        with threads.use(self._jobs):
            state = assigning.assign(
                self._state, inputs, read_options(reading), min_score, scheduler, discover
            )
            state.settings["by"] = rows.require_fields(state.corpus, by, "--by")
        result = Clustering(state, self._jobs)
        result._trained_in = self._folder
        return result

    def stream(
        self, inputs: Any, *, min_score: float | None = None, **reading: Unpack[Reading]
    ) -> Iterator[Assignment]:
        """As `assign`, but each document's row comes as it is read, and memory stays flat."""
        store.warn_if_tokenizer_changed(self._state)
        with threads.use(self._jobs):
            yield from assigning.stream(self._state, inputs, read_options(reading), min_score)

    def similar(
        self,
        *,
        to: str | None = None,
        text: str | None = None,
        file: PathLike | None = None,
        all: bool = False,
        n: int = 10,
    ) -> list[Match]:
        """The n documents most like one document, a text or a file; or like each document."""
        question, centres = Question(to, text, file, all, n), self._text_centres()
        with threads.use(self._jobs):
            self._index = self._index or Index(
                self._state.corpus, centres.space.rules, centres.space.weighting
            )
            return list(question.answer(self._index, self._state.counter))

    def dupes(self, threshold: float = 0.8, *, keep_list: PathLike | None = None) -> list[Copy]:
        """Groups of exact copies and reprints among these documents."""
        deduplicating.check(threshold, keep_list)
        self._text_centres()
        with threads.use(self._jobs):
            return deduplicating.deduplicate(self._state.corpus, threshold, keep_list)

    def rename(self, cluster: ClusterKey, name: str) -> "Clustering":
        edits.rename(self._state, cluster, name)
        return self

    def merge(self, *clusters: ClusterKey) -> "Clustering":
        """The others join the first, which keeps its id and name."""
        with threads.use(self._jobs):
            edits.merge(self._state, clusters)
        return self

    def split(self, cluster: ClusterKey, k: K = 2) -> "Clustering":
        """One part keeps the id; the others get new ones."""
        with threads.use(self._jobs):
            edits.split(self._state, cluster, k)
        return self

    def move(self, document: str, cluster: ClusterKey) -> "Clustering":
        """Move a document, with its exact copies, now and in later assignments."""
        with threads.use(self._jobs):
            edits.move(self._state, document, cluster)
        return self

    def save(self, path: PathLike, *, report: bool = True, force: bool = False) -> None:
        """Write the result folder. Without `force`, a result with edits that this one lacks is kept."""
        path = Path(path)
        if path.resolve() == self._trained_in and not force:
            raise UsageError(f"{path} holds the training documents: name another folder, or add --force")
        folder.check(path, force, self._state.edits)
        with threads.use(self._jobs):
            folder.write(self._state, path, report)
        self._folder, self._trained_in = path.resolve(), None

    def export(
        self, to: PathLike | None = None, *, folders: PathLike | None = None, force: bool = False
    ) -> None:
        """Write the rows back with their clusters (.xlsx, .csv, .jsonl), or copy the files into folders."""
        if (to is None) == (folders is None):
            raise UsageError("say where to: give either --to FILE or --folders DEST")
        if to is not None:
            exporting.to_file(self._state, Path(to), force)
        elif folders is not None:
            exporting.to_folders(self._state, Path(folders))

    def __repr__(self) -> str:
        return f"<Clustering of {counted(len(self.ids), 'document')}, k={len(self.clusters)}>"

    def _repr_html_(self) -> str:
        return notebook_table(rows.SUMMARY_COLUMNS, self.summary())

    def _text_centres(self) -> TextCentres:
        if not isinstance(centres := self._state.model.first, TextCentres):
            raise UsageError("this result is of a table of numbers, and only texts can be compared")
        return centres
