"""A saved result as the input of a command: its documents, with the columns `cluster`, `name` and `added`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.boilerplate.removal import Boilerplate
from wenju.changes import saving
from wenju.changes.edits import names_of
from wenju.collection import fields, folder, reading
from wenju.collection.batch import Counter
from wenju.collection.corpus import Corpus
from wenju.collection.frames import FrameIndex
from wenju.collection.state import Collection
from wenju.describe.clusters import described
from wenju.represent import embedding
from wenju.runtime.errors import UsageError
from wenju.settings import Settings
from wenju.sources import Document, Item, ReadOptions, Share, conditions
from wenju.sources.tables.columns import find_column, folded
from wenju.sources.tables.grids import Grid
from wenju.sources.tables.numbers import NumberTable, read_table

RESULT_COLUMNS = ("cluster", "name", fields.ADDED)
_SAVED_ID = "saved id"


@dataclass(frozen=True)
class SavedDocuments(Share):
    """Some rows of a saved result, which take the place of its path among the inputs."""

    collection: Collection
    path: str
    rows: NDArray[np.intp]
    prefix: str = ""  # Among several inputs, this goes before each id.
    local = True

    def __fspath__(self) -> str:
        return self.path

    @property
    def frame_index(self) -> FrameIndex | None:
        return self.collection.corpus.only(self.rows).index

    def read(self) -> Iterator[Item]:
        return self.documents()

    def documents(self) -> Iterator[Document]:
        corpus, names = self.collection.corpus.only(self.rows), names_of(self.collection)
        labels = self.collection.assignments.labels[self.rows].tolist()
        taken = _Columns.beside(fields.field_names(corpus))
        for document, label, added in zip(corpus.documents(), labels, fields.added(corpus), strict=True):
            cells = {taken.own.get(column, column): cell for column, cell in document.fields.items()}
            cells |= zip(taken.result, (label, names.get(label, ""), added), strict=True)
            # A number may be only a row's place, so it must not replace another result's document.
            numbered = document.id.rpartition("/")[2].isdecimal()
            texts = tuple(taken.own[column] for column in document.text_columns)
            name = self.prefix + document.id
            yield document._replace(id=name, fields=cells, text_columns=texts, numbered=numbered)


@dataclass(frozen=True)
class _Columns:
    """The names of the documents' own columns and of the result's, made distinct from each other."""

    own: dict[str, str]  # each of the documents' columns, and what it is called now
    result: list[str]  # what RESULT_COLUMNS are called

    @classmethod
    def beside(cls, own: list[str]) -> "_Columns":
        """Name the columns. `cluster` is always this result's.

        An earlier result's columns get the prefix `earlier_`. A user's own `name` or `added` stays, and
        then the result's gets the prefix `cluster_`.
        """
        called = {column: column for column in own}
        if find_column("cluster", own):
            for column in own:
                while folded(column) in RESULT_COLUMNS and called[column] in own:
                    called[column] = f"earlier_{called[column]}"
        taken = list(called.values())
        return cls(called, [f"cluster_{c}" if find_column(c, taken) else c for c in RESULT_COLUMNS])


def opened(inputs: Any, options: ReadOptions, may_be_empty: bool = False) -> tuple[Any, ReadOptions]:
    """The inputs with each saved result opened, and the options that are still to be applied to them."""
    if collection := lone_result(inputs):
        if options.text_columns or options.id_column:
            raise UsageError("a saved result keeps its own text and ids: leave out the options for columns")
        # Filtering here spares reading the documents that are left out.
        rows = selected(collection, options, may_be_empty)
        path = collection.settings.title if collection is inputs else str(reading.paths_in(inputs)[0])
        return [SavedDocuments(collection, path, rows)], replace(options, where=())
    if not holds_result(inputs):
        return inputs, options
    paths = reading.paths_in(inputs)
    return [_one_of_several(p, options) if folder.is_result(p) else Path(p) for p in paths], options


def lone_result(inputs: Any) -> Collection | None:
    """The collection, if the inputs are exactly one result."""
    if isinstance(inputs, Collection):
        return inputs
    paths = reading.paths_in(inputs)
    return _load(paths[0]) if len(paths) == 1 and folder.is_result(paths[0]) else None


def read_texts(
    inputs: Any, settings: Settings, counts_words: bool = True, whole: bool = False
) -> tuple[Corpus, Settings]:
    """Read a new corpus. Also return the settings, to which saved results add their word lists.

    With `whole`, and for the textbook method, marks and boilerplate are counted like any other words.
    """
    return _read(inputs, settings, None, counts_words, whole)[:2]


def read_with_meaning(
    inputs: Any, settings: Settings, scheduler: Any = None, most: int | None = None
) -> tuple[Corpus, Settings]:
    """As `read_texts`, with the embeddings that the settings ask for or that a saved result brings.

    With `most`, a model embeds only a sample of that many documents.
    """
    corpus, settings, source = _read(inputs, settings, scheduler, counts_words=True, whole=False)
    return embedding.embedded(corpus, settings, most, source)


def lone_source(inputs: Any) -> embedding.Source | None:
    """If the opened inputs are one result, its collection and the rows that are read from it."""
    items = reading.paths_in(inputs)
    is_lone = len(items) == 1 and isinstance(items[0], SavedDocuments)
    return embedding.Source(items[0].collection, items[0].rows) if is_lone else None


def _read(
    inputs: Any, settings: Settings, scheduler: Any, counts_words: bool, whole: bool
) -> tuple[Corpus, Settings, embedding.Source | None]:
    inputs, options = opened(inputs, settings.reading)
    for saved in _results_in(inputs):
        settings = _with_words_of(saved.of_texts().settings, settings)
    boilerplate = None if whole or not counts_words or settings.method == "classic" else Boilerplate()
    counter = Counter(settings.cutter, counts_words=counts_words, boilerplate=boilerplate)
    return reading.read_collection(inputs, options, counter, scheduler), settings, lone_source(inputs)


def read_against(inputs: Any, corpus: Corpus, settings: Settings) -> Corpus | None:
    """Read the second set of `dupes`, unfiltered. It uses the first set's text column if it has that too."""
    if inputs is None:
        return None
    usual = corpus.first().text_columns or settings.text_column
    options = ReadOptions(
        settings.encoding, lines=settings.lines, needs_many=bool(usual), usual_text_columns=usual
    )
    return reading.read(*opened(inputs, options), corpus.counter._replace(counts_words=False)).corpus


def read_numbers(
    source: Any, settings: Settings, may_be_empty: bool = False, usual_id_column: str | None = None
) -> NumberTable:
    """A table of numbers from any input. A saved table is read by the columns that it was clustered by."""
    inputs, options = opened(source, settings.reading, may_be_empty)
    if not _results_in(inputs):
        how = settings.columns, settings.encoding, settings.id_column, conditions.parse(options.where)
        return read_table(source, *how, may_be_empty, usual_id_column)
    (saved,) = inputs
    documents, used = list(saved.documents()), saved.collection.settings.columns
    names = dict.fromkeys(column for document in documents for column in document.fields)
    cells = {column: [document.fields.get(column) for document in documents] for column in names}
    # Use the numbers as they were first parsed: a few rows might not show whether 1,500 has a decimal comma.
    if used and documents:
        cells |= zip(used, saved.collection.corpus.values(saved.rows).T.tolist(), strict=True)
    ids = [document.id for document in documents]
    if not ids:
        return NumberTable([], [], np.zeros((0, 0)), {}, [], [])
    grid = Grid(saved.path, cells | {_SAVED_ID: ids}, (saved.rows + 1).tolist(), [])
    return read_table(grid, settings.columns or used, id_column=_SAVED_ID)._replace(fields=cells)


def holds_result(inputs: Any) -> bool:
    return isinstance(inputs, Collection) or any(map(folder.is_result, reading.paths_in(inputs)))


def _results_in(inputs: Any) -> list[Collection]:
    return [item.collection for item in reading.paths_in(inputs) if isinstance(item, SavedDocuments)]


def selected(collection: Collection, options: ReadOptions, may_be_none: bool = False) -> NDArray[np.intp]:
    """The rows that --include, --exclude and --where let through."""
    corpus, labels = collection.corpus, collection.assignments.labels
    columns = cache(lambda: _Columns.beside(fields.field_names(corpus)))

    def cells_of(name: str) -> Iterable[Any]:
        if folded(name) == "cluster":
            return labels.tolist()
        ours = find_column(name, columns().result)
        if ours == columns().result[RESULT_COLUMNS.index("name")]:
            return map(names_of(collection).get, labels.tolist())
        if ours:
            return fields.added(corpus)
        own = {called: column for column, called in columns().own.items()}
        name = own.get(find_column(name, own) or name, name)
        return fields.cells_to_filter(corpus, list(own.values()), name, (*own, *columns().result))

    kept = reading.included(corpus, options)
    if where := [_by_id(condition, collection) for condition in conditions.parse(options.where)]:
        kept &= conditions.rows_meeting(where, cells_of, may_be_none)
    if not kept.any() and not may_be_none:
        raise UsageError("no document passes both --where and --include or --exclude")
    return np.flatnonzero(kept)


def narrowed(collection: Collection, where: Sequence[str]) -> Collection:
    """Keep only the documents that meet the conditions, and the clusters that still have some."""
    rows = selected(collection, ReadOptions(where=tuple(where)))
    assignments = collection.assignments.take(rows)
    part = replace(collection, corpus=collection.corpus.only(rows), assignments=assignments, is_assigned=True)
    left = set(np.unique(assignments.labels).tolist())
    return described(part, {cluster.id: cluster.name for cluster in part.clusters if cluster.id in left})


def _by_id(condition: conditions.Condition, collection: Collection) -> conditions.Condition:
    """Rewrite a condition that gives a cluster by its name, or as `unassigned`, to use its id."""
    ids = {"unassigned": -1} | {c.name: c.id for c in collection.clusters if not c.name.isdecimal()}
    if folded(condition.column) == "cluster" and condition.value in ids:
        return condition._replace(value=str(ids[condition.value]))
    return condition


def _load(path: Any) -> Collection:
    with folder.reading(Path(path)) as result:
        return saving.read(result)[0]


def _one_of_several(path: Any, options: ReadOptions) -> SavedDocuments:
    collection = _load(path)
    rows = np.flatnonzero(reading.included(collection.corpus, options))
    return SavedDocuments(collection, str(path), rows, next(iter(reading.Roots.of(path).paths)) + "/")


def _with_words_of(saved: Settings, given: Settings) -> Settings:
    """Join the saved word lists to the given ones. Any other given option for words wins over the saved."""
    default = Settings()
    return replace(
        given,
        is_of_result=True,
        tokenizer=saved.tokenizer if given.tokenizer == default.tokenizer else given.tokenizer,
        weighting=saved.weighting if given.weighting == default.weighting else given.weighting,
        dictionary=given.dictionary or saved.dictionary,
        user_dict=tuple(dict.fromkeys(saved.user_dict + given.user_dict)),
        stop_words=tuple(dict.fromkeys(saved.stop_words + given.stop_words)),
    )
