"""Placing new documents in existing clusters. They make a result of their own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wenju.changes import saved_inputs
from wenju.changes.edits import names_of
from wenju.collection import reading
from wenju.collection.assignments import UNDECIDED, Assignments
from wenju.collection.batch import Batch, Chunk
from wenju.collection.boilerplate import without_boilerplate
from wenju.collection.corpus import new_name
from wenju.collection.history import Event
from wenju.collection.reading import Intake, Read
from wenju.collection.state import Collection
from wenju.describe.clusters import described, with_new_marked
from wenju.methods import learning, method_for
from wenju.output.rows import Assignment, assignments, assignments_of
from wenju.represent.embedding import embedded_like
from wenju.runtime import threads
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice
from wenju.settings import Settings
from wenju.sources import ReadOptions


def assign(trained: Collection, inputs: Any, given: Settings, scheduler: Any, discover: bool) -> Collection:
    """Return a collection of only the new documents, whose clusters keep their ids, names and keywords."""
    trained, method = _with_min_score(trained, given), method_for(trained.settings)
    if discover and trained.is_table:
        raise UsageError("--discover works on texts, not on a table of numbers")
    corpus = read_more(trained, inputs, given.reading, scheduler, given).corpus
    if discover:  # Otherwise a new advert would pass for a new subject.
        corpus = without_boilerplate(corpus)
    settings = replace(trained.settings, title=reading.title_of(inputs), by=given.by, where=given.where)
    found = method.place(trained, corpus)
    # The earlier edits were made to other documents, so they cannot be undone here.
    history = tuple(event._replace(undo=None) for event in trained.history)
    result = replace(
        trained, settings=settings, corpus=corpus, assignments=found, is_assigned=True, history=history
    )
    if discover:
        rows = np.flatnonzero((trained.corpus.rows_with(corpus.keys) < 0) & np.isin(found.notes, UNDECIDED))
        extended = learning.with_new_terms(result.model, corpus, rows, settings)
        searched = method.discover(replace(result, model=extended), rows, len(rows))[0]
        if searched.model is not extended:  # The new terms are kept only if they formed a cluster.
            result = searched
        notice(f"Discovered {counted(result.model.next_id - trained.model.next_id, 'new cluster')}.")
    new_ids = range(trained.model.next_id, result.model.next_id)
    if new_ids:
        line = f"discover {' '.join(map(str, new_ids))} ({corpus.fingerprint(np.arange(len(corpus)))})"
        result = replace(result, history=(*history, Event(line, new_name(), None)))
    return with_new_marked(described(result, names_of(trained) | dict.fromkeys(new_ids)), new_ids)


def stream(trained: Collection, inputs: Any, given: Settings) -> Iterator[Assignment]:
    """Yield each document's assignment as it is read, and keep nothing in memory."""
    if trained.is_table:
        raise UsageError("only texts can be streamed: use assign")
    trained, method, intake = _with_min_score(trained, given), method_for(trained.settings), Intake()
    # --where needs a whole column to tell its type, and embeddings are checked against the number of
    # documents. In these cases the documents wait on disk until all are read.
    if given.where or given.has_meaning or trained.settings.has_meaning:
        corpus = read_more(trained, inputs, given.reading, None, given).corpus
        yield from assignments(replace(trained, corpus=corpus, assignments=method.place(trained, corpus)))
        return
    place, counter = method.placer(trained), trained.corpus.counter
    _warn_if_tokenizer_changed(trained)

    def placed(chunk: Chunk) -> tuple[Chunk, Assignments, list[str]]:
        batch = Batch(counter.arrays(chunk.documents), counter)
        return chunk, method.recalled(trained, batch.keys(), place(batch)), batch.titles()

    inputs, options = saved_inputs.opened(inputs, given.reading)
    chunks = reading.stream(inputs, _with_usual_columns(options, trained.settings))
    for chunk, found, titles in threads.each(placed, chunks):
        ids = intake.add([document.id for document in chunk.documents], chunk.skipped, chunk.notes)
        yield from assignments_of(trained, ids, found, titles)
    intake.close()


def read_more(
    collection: Collection,
    inputs: Any,
    options: ReadOptions,
    scheduler: Any,
    asked: Settings,
    *,
    may_be_empty: bool = False,
) -> Read:
    """Read more documents, with the collection's dictionaries and, where they have them, its columns.

    `asked` may name their vectors, or the collection's model.
    """
    settings, counter = collection.settings, collection.corpus.counter
    if not collection.is_table:
        _warn_if_tokenizer_changed(collection)
        inputs, options = saved_inputs.opened(inputs, _with_usual_columns(options, settings), may_be_empty)
        read = reading.read(inputs, options, counter, scheduler, may_be_empty=may_be_empty)
        embedded = embedded_like(read.corpus, collection, asked, saved_inputs.lone_source(inputs))
        return read._replace(corpus=embedded)
    if asked.has_meaning:
        raise UsageError("these clusters are of a table of numbers, which has no texts to embed")
    if len(paths := reading.paths_in(inputs)) > 1:
        raise UsageError("these clusters are of a table, and take one table at a time")
    source, columns = paths[0] if paths else inputs, settings.columns
    # An array has no column names. If it is as wide as the saved columns, they are matched by position.
    is_matching_array = isinstance(source, np.ndarray) and source.shape[-1] == len(columns)
    if is_matching_array and not columns[0].startswith("column"):
        columns = ()
    notice(f"The clusters were made from {', '.join(settings.columns[:20])}.")
    given = Settings(
        columns=columns, encoding=options.encoding, id_column=options.id_column, where=options.where
    )
    table = saved_inputs.read_numbers(source, given, may_be_empty, settings.id_column)
    return reading.read_rows(table, source, counter)


def _warn_if_tokenizer_changed(collection: Collection) -> None:
    if collection.tokenizer_fingerprint != collection.settings.cutter.fingerprint():
        notice("The installed dictionary has changed since this result was made; some words may be cut anew.")


def _with_usual_columns(options: ReadOptions, saved: Settings) -> ReadOptions:
    """Let the reader use the saved columns and encoding for the files that they suit."""
    return replace(
        options,
        usual_text_columns=saved.text_column,
        usual_id_column=saved.id_column,
        usual_encoding=saved.encoding,
    )


def _with_min_score(trained: Collection, given: Settings) -> Collection:
    if given.min_score is not None:
        return replace(trained, settings=replace(trained.settings, min_score=given.min_score))
    if trained.settings.min_score:
        notice(f"Using the saved --min-score {trained.settings.min_score}.")
    return trained
