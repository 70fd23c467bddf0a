"""`Clustering`, the result that the library returns."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes
from wenju.changes import adding, assigning, edits, saved_inputs, saving
from wenju.changes.change import Change, change_between
from wenju.collection import fields, folder
from wenju.collection.files import checksum
from wenju.collection.frames import Rows
from wenju.collection.state import Cluster, ClusterKey, Collection
from wenju.describe.clusters import tree_of
from wenju.describe.scores import Agreement, agreement
from wenju.describe.tree import Join
from wenju.kmeans.choice import Choice
from wenju.output import by_column, exporting, rows
from wenju.output.assignments_csv import csv_pieces
from wenju.output.deduplicating import Deduplication
from wenju.output.notebook import notebook_table
from wenju.output.rows import Assignment
from wenju.runtime import threads
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import counted
from wenju.search.copies import Copy
from wenju.search.meaning import finder_for
from wenju.search.similar import Finder, Match, Question
from wenju.settings import AddOptions, AssignOptions, K, Names, Settings, StreamOptions, as_tuple
from wenju.sources import Skipped
from wenju.sources.values import as_text, plain

PathLike = str | os.PathLike[str]


class Clustering:
    """Documents in clusters. Per-document values are in input order; a cluster is given by its id or name."""

    def __init__(self, collection: Collection, jobs: int | None = None) -> None:
        self._collection, self._jobs = collection, jobs
        self.change: Change | None = None  # what the last edit, addition or undo did
        self._finder: Finder | None = None
        self._revisions: dict[Path, str] = {}  # each folder's revision when this was loaded or saved there
        self._folder: Path | None = None  # the folder that this was last loaded from or saved to
        self._stored: Collection | None = None  # the collection as it was at that time
        self._trained_in: Path | None = None  # after `assign`: the folder of the training documents
        self._is_selection = False  # True after `where`, whose batches still hold the other documents
        self._taken_back: set[int | None] = set()  # the checksums of the files that `apply` has read

    @classmethod
    def load(cls, path: PathLike, *, jobs: int | None = None) -> "Clustering":
        """Open a saved result."""
        with threads.use(jobs), folder.reading(Path(path)) as opened:
            result, is_owing = cls._read(opened, jobs), bool(saving.owed_views(opened))
        if is_owing:
            result._write_owed_views(Path(path))
        return result

    @classmethod
    @contextmanager
    def editing(
        cls,
        path: PathLike,
        *,
        force: bool = False,
        jobs: int | None = None,
        loaded: "Clustering | None" = None,
        views_later: bool = False,
    ) -> Iterator["Clustering"]:
        """Open a saved result, and save it if the block raises no error. Other writers wait meanwhile.

        `loaded` spares reading the folder again: a copy of it is edited, if it is what the folder holds.
        `views_later` removes the CSV, JSON and report, and leaves writing them to the next `load` or change.
        """
        path = Path(path)
        folder.marker_of(path)  # This refuses a folder that holds no result.
        with threads.use(jobs), folder.writing(path) as opened:
            is_current = loaded is not None and loaded.revision == saving.revision_in(opened)
            result = copy.copy(loaded) if loaded and is_current else cls._read(opened, jobs)
            result._folder, result._revisions = path.resolve(), {path.resolve(): saving.revision_in(opened)}
            yield result
            if result._collection is not result._stored:
                claim = result._claim(path, saving.has_report(opened), force)
                result._write(opened, path, claim._replace(views_later=views_later))
            is_owing = bool(saving.owed_views(opened))
        if is_owing and not views_later:
            result._write_owed_views(path)

    @property
    def revision(self) -> str | None:
        """The saved revision that this equals, or None if it has changed since or was never saved."""
        return self._revisions[self._folder] if self._folder and self._collection is self._stored else None

    @property
    def ids(self) -> list[str]:
        return self._collection.corpus.ids

    @property
    def labels(self) -> Indexes:
        """Each document's cluster id, or -1."""
        return self._collection.assignments.labels.copy()

    @property
    def scores(self) -> Floats:
        """Each document's cosine with its centre; for a Euclidean table, its distance."""
        return self._collection.shown(self._collection.assignments.scores).copy()

    @property
    def added(self) -> list[str]:
        """When each document was added, in local time."""
        return list(fields.added(self._collection.corpus))

    @property
    def clusters(self) -> list[Cluster]:
        return list(self._collection.clusters)

    @property
    def skipped(self) -> list[Skipped]:
        return list(self._collection.corpus.skipped)

    @property
    def choice(self) -> Choice | None:
        """How each k scored, if wenju chose k."""
        return self._collection.choice

    @property
    def tree(self) -> list[Join]:
        """The joins of related clusters, each as (left, right, similarity).

        Nodes are numbered: first the `clusters`, in their order, and then each join.
        """
        return tree_of(self._collection)

    @property
    def is_stories(self) -> bool:
        return self._collection.is_stories

    @property
    def metric(self) -> str:
        return self._collection.settings.metric

    @property
    def inertia(self) -> float | None:
        """For a table, the sum of squared distances to the centres, or of 1 - cosine. None for texts."""
        return self._collection.inertia

    @property
    def edits(self) -> tuple[str, ...]:
        """A line for each edit, addition and discovery so far."""
        return tuple(event.line for event in self._collection.history)

    def assignments(self) -> Iterator[Assignment]:
        """The rows of assignments.csv."""
        return rows.assignments(self._collection)

    def to_frame(self) -> Any:
        """The assignments as a DataFrame. If the input was one, its index is kept, so `df.join` works."""
        with threads.use(self._jobs):
            return self._collection.corpus.labelled(self.assignments(), Assignment._fields).to_frame()

    def assignments_csv(self) -> Iterator[bytes | memoryview]:
        """The assignments as UTF-8 CSV, in pieces."""
        return threads.streamed(lambda: csv_pieces(self._collection, for_excel=False), self._jobs)

    def members(self, cluster: ClusterKey, n: int | None = None) -> Rows[Assignment]:
        """A cluster's documents, best first; -1 or "unassigned" gives those in none."""
        collection = self._collection
        with threads.use(self._jobs):
            best = collection.ranked(collection.members(collection.label_of(cluster)), n)
            return collection.corpus.labelled(rows.assignments(collection, best), Assignment._fields)

    def unassigned(self) -> dict[str, int]:
        """How many documents are in no cluster, for each reason."""
        return rows.reasons(self._collection)

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        """Map each id to its document's title, or opening line. Unknown ids are left out."""
        found = np.unique(self._collection.corpus.find(list(ids)))
        return {row.id: row.title for row in rows.assignments(self._collection, found[found >= 0])}

    @property
    def summary_columns(self) -> tuple[str, ...]:
        return rows.summary_columns(self._collection)

    def summary(self) -> Rows[tuple[Any, ...]]:
        """A row for each cluster, with the `summary_columns`: id, name, size, cohesion, keywords and more."""
        return Rows(rows.summary(self._collection), self.summary_columns)

    def by(self, column: str) -> Rows[tuple[Any, ...]]:
        """A row for each cluster, counting each of the column's values. Numbers also get a mean and sum."""
        collection = self._collection
        with threads.use(self._jobs):
            (column,) = rows.require_fields(collection.corpus, [column], "--by")
            found = by_column.breakdown_of(collection, column)
        return by_column.table_of(found, by_column.groups_of(collection))

    def overview(self) -> dict[str, Any]:
        """The content of clusters.json."""
        return rows.overview(self._collection)

    def evaluate(self, truth: str | Sequence[Any] | NDArray) -> Agreement:
        """Scores against known classes: a column's name, "folders", or a class for each document."""
        corpus = self._collection.corpus
        if isinstance(truth, str):
            truth = list(fields.field(corpus, *rows.require_fields(corpus, [truth], "--truth")))
        if len(truth) != len(corpus):
            documents = counted(len(corpus), "document")
            raise UsageError(f"there are {len(truth):,} classes for {documents}: give one each")
        classes = [as_text(plain(value)).strip() for value in truth]  # None and NaN become blank.
        known = np.array([name not in ("", "nan", "NaN") for name in classes])
        if not known.any():
            raise UsageError("--truth: no document has a class there")
        return agreement([name for name, has in zip(classes, known, strict=True) if has], self.labels[known])

    def where(self, *conditions: str) -> "Clustering":
        """Only the documents that meet the conditions, such as "rating<=2", to look at or to export."""
        if not any(map(str.strip, conditions)):
            return self
        with threads.use(self._jobs):
            selection = Clustering(saved_inputs.narrowed(self._collection, conditions), self._jobs)
        selection._is_selection = True
        return selection

    def assign(
        self, inputs: Any, *, discover: bool = False, scheduler: Any = None, **options: Unpack[AssignOptions]
    ) -> "Clustering":
        """Place new documents in these clusters, and return them as a result of their own.

        With `discover`, those that fit no cluster may form new ones.
        """
        given = Settings().with_options(options, AssignOptions)
        with threads.use(self._jobs):
            collection = assigning.assign(self._collection, unwrapped(inputs), given, scheduler, discover)
            result = Clustering(rows.with_known_breakdowns(collection), self._jobs)
        result._trained_in = self._folder
        return result

    def stream(self, inputs: Any, **options: Unpack[StreamOptions]) -> Iterator[Assignment]:
        """As `assign`, but each document's row comes as it is read, and memory stays flat."""
        collection, given = self._collection, Settings().with_options(options, StreamOptions)
        return threads.streamed(lambda: assigning.stream(collection, unwrapped(inputs), given), self._jobs)

    def add(self, inputs: Any, *, scheduler: Any = None, **options: Unpack[AddOptions]) -> "Clustering":
        """Add the documents that are new or have changed. Afterwards, `change` says what happened."""
        inputs = unwrapped(inputs)
        with threads.use(self._jobs):
            self._collection, self.change = adding.add(self._collection, inputs, options, scheduler)
        return self

    def similar(
        self,
        *,
        to: str | None = None,
        text: str | None = None,
        file: PathLike | None = None,
        all: bool = False,
        n: int = 10,
        min_score: float = 0.0,
    ) -> Rows[Match]:
        """The n documents most like the one with the id `to`, a `text` or a `file`; with `all`, like each."""
        question, collection = Question(to, text, file, all, n, min_score), self._collection.of_texts()
        corpus = collection.corpus
        if self._finder is None or self._finder.corpus is not corpus:
            self._finder = finder_for(corpus, collection.settings, folder.search_folder(corpus))
        with threads.use(self._jobs):
            return self._finder.answer(question)

    def dupes(
        self,
        threshold: float = 0.8,
        *,
        against: Any = None,
        to: PathLike | None = None,
        keep_list: PathLike | None = None,
    ) -> Rows[Copy]:
        """Groups of exact copies and reprints among these documents."""
        job, collection = Deduplication(threshold, to, keep_list), self._collection.of_texts()
        with threads.use(self._jobs):
            others = saved_inputs.read_against(unwrapped(against), collection.corpus, collection.settings)
            return job.run(collection.corpus, others)

    def rename(self, cluster: ClusterKey, name: str) -> "Clustering":
        return self._edit(edits.rename, cluster, name)

    def merge(self, *clusters: ClusterKey) -> "Clustering":
        """Merge the clusters into the first, which keeps its id and name."""
        return self._edit(edits.merge, clusters)

    def split(self, cluster: ClusterKey, k: K = 2) -> "Clustering":
        """Split a cluster into k. One part keeps the id, and the others get new ones."""
        return self._edit(edits.split, cluster, k)

    def move(self, document: Names, cluster: ClusterKey) -> "Clustering":
        """Move one document or several, with their exact copies. Later ones like them follow."""
        return self._edit(edits.move, as_tuple(document), cluster)

    def new(self, name: str, documents: Names) -> "Clustering":
        """Make a cluster of these documents."""
        return self._edit(edits.new_cluster, name, as_tuple(documents))

    def drop(self, cluster: ClusterKey) -> "Clustering":
        """Remove a cluster. Its documents stay, unassigned, and so do later ones like them."""
        return self._edit(edits.drop, cluster)

    def apply(self, file: PathLike) -> "Clustering":
        """Take back an export whose `cluster` or `name` cells were changed, as one edit."""
        from wenju.changes import corrections

        self._edit(corrections.apply, Path(file))
        self._taken_back.add(checksum(Path(file)))
        return self

    def undo(self) -> "Clustering":
        """Take back the last edit or addition."""
        return self._edit(Collection.before)

    def save(self, path: PathLike, *, report: bool = True, force: bool = False) -> None:
        """Write the result folder. Without `force`, refuse if it holds edits that this result lacks."""
        if self._is_selection:
            raise UsageError("what `where` selects cannot be saved: export it, or cluster it")
        path, claim = Path(path), self._claim(Path(path), report, force)
        if path.resolve() == self._trained_in and not force:
            raise UsageError(f"{path} holds the training documents: name another folder, or add --force")
        saving.check(path, claim)
        with threads.use(self._jobs), folder.writing(path) as opened:
            self._write(opened, path, claim)

    def export(
        self,
        to: PathLike | None = None,
        *,
        folders: PathLike | None = None,
        by: Names = (),
        per_cluster: int | None = None,
        where: Names = (),
        force: bool = False,
    ) -> None:
        """Write the rows back with their clusters, as the extension says, or copy the files into folders."""
        if (to is None) == (folders is None):
            raise UsageError("say where to: give either --to FILE or --folders DEST")
        if by and to is None:
            raise UsageError("--by adds sheets to a workbook: give --to FILE.xlsx")
        collection = self.where(*as_tuple(where))._collection
        with threads.use(self._jobs):
            if to is not None:
                exporting.to_file(collection, Path(to), as_tuple(by), per_cluster, force)
            elif folders is not None:
                exporting.to_folders(exporting.sampled(collection, per_cluster), Path(folders))

    def __repr__(self) -> str:
        return f"<Clustering of {counted(len(self._collection.corpus), 'document')}, k={len(self.clusters)}>"

    def _repr_html_(self) -> str:
        return notebook_table(self.summary_columns, self.summary())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_finder": None}

    @classmethod
    def _read(cls, opened: folder.Folder, jobs: int | None) -> "Clustering":
        collection, revision = saving.read(opened)
        result = cls(collection, jobs)
        result._folder, result._stored = opened.path.resolve(), collection
        result._revisions[result._folder] = revision
        return result

    def _claim(self, path: Path, report: bool, force: bool) -> saving.Claim:
        revision = self._revisions.get(path.resolve())
        return saving.Claim(force, revision, set(self.edits), self._taken_back, report)

    def _write(self, opened: folder.Folder, path: Path, claim: saving.Claim) -> None:
        is_migration = opened.head is None and claim.revision is not None and opened.path == path
        revision = saving.write(opened, self._collection, claim)
        # Saving over format 1 removes the files that the collection reads from, so it is loaded again.
        if is_migration and opened.head and opened.head.revision == revision:
            self._collection = saving.read(opened)[0]
        self._folder, self._trained_in, self._stored = path.resolve(), None, self._collection
        self._revisions[self._folder] = revision

    def _write_owed_views(self, path: Path) -> None:
        """Write the CSV, JSON and report that a save put off, unless the folder is read-only or busy."""
        with suppress(InputError), threads.use(self._jobs):
            saving.write_owed_views(path, self._collection, self._revisions[path.resolve()], wait=False)

    def _edit(self, edit: Callable[..., Collection], *arguments: Any) -> "Clustering":
        with threads.use(self._jobs):
            old, self._collection = self._collection, edit(self._collection, *arguments)
        self.change = change_between(old, self._collection)
        return self


def unwrapped(inputs: Any) -> Any:
    """Replace a `Clustering` that is given as an input by its collection, which lower layers know."""
    return inputs._collection if isinstance(inputs, Clustering) else inputs
