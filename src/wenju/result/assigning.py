"""New documents into existing clusters."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.kmeans.solver import Search
from wenju.pipeline import fitting, tabular
from wenju.pipeline.batch import Chunk, chunks
from wenju.pipeline.corpus import Corpus, Intake, read
from wenju.pipeline.describing import describe, is_distance
from wenju.pipeline.discovering import discover
from wenju.pipeline.model import Model, TableCentres
from wenju.pipeline.request import check_min_score
from wenju.result.rows import Assignment, assignments_of
from wenju.result.state import State
from wenju.runtime import threads
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import counted, notice
from wenju.sources import ReadOptions, plan
from wenju.terms.counts import Counts, merge

_KNOWN_DOCUMENTS, _KNOWN_PER_CLUSTER = 8_000, 30


def assign(
    state: State, inputs: Any, options: ReadOptions, min_score: float | None, scheduler: Any, find_new: bool
) -> State:
    """A clustering of the new documents, under the old ids, names and keywords."""
    model, corpus = _for_new_documents(state, min_score), _read(state, inputs, options, scheduler)
    placement, ids, step = fitting.place(corpus, model), state.cluster_ids, None
    if find_new and state.is_table:
        raise UsageError("--discover works on texts, not on a table of numbers")
    known = None if state.is_table else state.known or _labelled_sample(state)
    if find_new:
        if known is None:
            raise InputError("--discover needs a result with assigned documents: lower its --min-score")
        step = discover(model, *known, corpus, placement, Search(random_state=state.settings["random_state"]))
        notice(f"Discovered {counted(len(step.clusters) if step else 0, 'new cluster')}.")
    if step:
        model, ids = replace(model, steps=(*model.steps, step)), [*ids, *step.clusters]
        placement = fitting.place(corpus, model)
    old = {cluster.id: cluster for cluster in state.description.clusters}
    fresh = describe(
        corpus, placement, ids, {c: old[c].name for c in old}, model.first, state.counter.tokenizer
    )
    clusters = [c.described_as(old[c.id]) if c.id in old else c for c in fresh.clusters]
    fresh.similarity[: len(old), : len(old)] = state.description.similarity
    settings = {**state.settings, "by": []}
    result = State(
        corpus, state.counter, model, placement, fresh._replace(clusters=clusters), settings, known=known
    )
    result.edits = (*state.edits, step.summary()) if step else state.edits
    if step and known and (sample := _labelled_sample(result)):
        counts, labels = sample
        novel = np.flatnonzero(np.isin(labels, step.clusters))
        result.known = merge([known[0], counts.take(novel)]), np.concatenate([known[1], labels[novel]])
    return result


def stream(state: State, inputs: Any, options: ReadOptions, min_score: float | None) -> Iterator[Assignment]:
    """Each document's assignment as it is read; nothing is kept."""
    model, intake = _for_new_documents(state, min_score), Intake()
    if state.is_table:
        raise UsageError("only texts can be streamed: use assign")

    def placed(chunk: Chunk) -> tuple[Any, ...]:
        batch, summary = state.counter(chunk)
        return summary, model.place(batch), batch.titles()

    items = chain.from_iterable(share.read() for share in plan(inputs, options))
    for summary, placement, titles in threads.each(placed, chunks(items)):
        yield from assignments_of(state, intake.add(summary), placement, titles)
    intake.close()


def _for_new_documents(state: State, min_score: float | None) -> Model:
    check_min_score(min_score)
    if min_score is not None and is_distance(state.model.first):
        raise UsageError("--min-score is a cosine, but this table was clustered by distance: leave it out")
    if min_score is None and state.model.min_score:
        notice(f"Using the saved --min-score {state.model.min_score}.")
    return replace(
        state.model, marks_poor_fits=True, min_score=state.model.min_score if min_score is None else min_score
    )


def _read(state: State, inputs: Any, options: ReadOptions, scheduler: Any) -> Corpus:
    if not isinstance(centres := state.model.first, TableCentres):
        return read(inputs, options, state.counter, scheduler, learn_boilerplate=False)[0]
    from wenju.sources.tables.numbers import read_table

    if isinstance(inputs, list) and inputs and isinstance(inputs[0], os.PathLike):
        if len(inputs) > 1:
            raise UsageError("these clusters are of a table, and take one table at a time")
        inputs = inputs[0]
    # An array has no names, so its columns go by position unless the saved ones did too.
    by_position = isinstance(inputs, np.ndarray) and not centres.columns[0].startswith("column")
    columns = () if by_position and inputs.shape[-1] == len(centres.columns) else centres.columns
    notice(f"The clusters were made from {', '.join(centres.columns[:20])}.")
    return tabular.corpus_of(read_table(inputs, columns, options.encoding, options.id_column))


def _labelled_sample(state: State) -> tuple[Counts, NDArray] | None:
    rows = state.spread_sample(_KNOWN_DOCUMENTS, _KNOWN_PER_CLUSTER)
    rows = state.corpus.distinct(rows[state.placement.labels[rows] >= 0])
    return (state.corpus.counts(rows), state.placement.labels[rows]) if len(rows) else None
