"""Stories: tight groups of any size, with the other documents left alone.

A story has no saved centre. Its documents' vectors are made again whenever they are needed. So a correction
needs no teaching, and a result need not hold a matrix of stories by terms.
"""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_rows
from wenju.arrays.kernels import Floats, Hashes, Indexes
from wenju.collection.assignments import UNASSIGNED, Assignments, Why
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.days import NO_COLUMN, Days
from wenju.collection.state import Collection
from wenju.methods import topics
from wenju.methods.base import Fitted, Method, Trace
from wenju.methods.model import Model
from wenju.neighbors.near_kernels import APART_DAYS
from wenju.neighbors.stories import Placer, centre_scores, find_stories
from wenju.represent.borrowing import Lenders
from wenju.represent.leads import Leads, identities
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import progress
from wenju.settings import Settings

_BACKGROUND = 5_000  # documents that show which terms are common, when only a few stories are scored
_LEFT_OUT = (Why.LEFT_OUT, Why.LIKE_LEFT_OUT)


class _Texts:
    """A corpus as `neighbors.stories` needs it: a row for each distinct text and day, ordered by content.

    `row_of` gives each document's row. Copies share a row only if their `labels` are the same too.
    """

    def __init__(self, corpus: Corpus, settings: Settings, days: Floats, labels: Indexes) -> None:
        progress("Weighing the words")
        contents = np.concatenate(list(corpus.each(identities)))
        marks = np.stack([contents, np.nan_to_num(days).astype(np.int64), labels], axis=1)
        _, firsts, self.row_of = np.unique(hash_rows(marks), return_index=True, return_inverse=True)
        distinct = corpus.only(firsts)
        self.leads = Leads.of(distinct, settings)
        self.rows = self.leads.matrix(distinct, np.searchsorted(np.sort(firsts), firsts))
        self.days, self.labels = days[firsts], labels[firsts]
        self.lenders = Lenders.of(self.rows, corpus.embeddings(firsts)) if settings.has_meaning else None
        if self.lenders:
            self.rows = self.lenders.own_rows()


class Stories(Method):
    def fit(self, corpus: Corpus, settings: Settings, trace: Trace = None) -> Fitted:
        days = Days.of(corpus, settings.date_column)
        if settings.date_column not in (None, NO_COLUMN) and not days.columns:
            raise UsageError(
                f"--date-column: no column {settings.date_column!r} holds a date like 2024-03-05"
            )
        days.explain(settings.date_column)
        found = _linked(corpus, settings, days.numbers(), Assignments.empty(len(corpus)), 0)
        return Fitted(Model((), np.zeros(0, np.int32), int(found.labels.max()) + 1), found, {}, None)

    def grow(self, collection: Collection, rows: NDArray) -> Collection:
        """New documents join stories, or start them with each other and with old ones that stood alone."""
        _require_whole_stories(collection)
        corpus, settings, held = collection.corpus, collection.settings, collection.assignments
        days = Days.of(corpus, settings.date_column)
        Days.of(corpus.only(rows), settings.date_column).explain(settings.date_column, days.orders)
        followed = self.recalled(collection, corpus.keys[rows], held.take(rows))
        return _with_arrivals(
            replace(collection, assignments=held.updated(rows, followed)), rows, days.numbers()
        )

    def discover(self, collection: Collection, rows: NDArray, arrived: int) -> tuple[Collection, NDArray]:
        alone = rows[collection.assignments.labels[rows] == UNASSIGNED]
        days = Days.of(collection.corpus, collection.settings.date_column).numbers()
        if len(alone):
            collection = _with_arrivals(collection, alone, days)
        return collection, rows[:0]  # A document without a story stands alone; it is no poor fit.

    def placer(self, collection: Collection) -> Callable[[Batch], Assignments]:
        _require_whole_stories(collection)
        corpus, settings = collection.corpus, collection.settings
        days = Days.of(corpus, settings.date_column)
        texts = _Texts(corpus, settings, days.numbers(), collection.assignments.labels)
        placer = Placer.of(texts.rows, texts.days, settings.tightness, texts.labels)
        return partial(_placed, placer, texts.leads, texts.lenders, days.orders, settings)

    def recalled(self, collection: Collection, keys: Hashes, found: Assignments) -> Assignments:
        """A copy inherits only the user's corrections, since it may have come months after the story."""
        held, rows = collection.assignments, collection.corpus.rows_with(keys)
        decided = np.flatnonzero((rows >= 0) & np.isin(held.notes[rows], (Why.MOVED, Why.LEFT_OUT)))
        return found.updated(decided, held.take(rows[decided]))

    def split(self, collection: Collection, cluster: int, settings: Settings) -> Collection:
        labels, model = collection.assignments.labels.copy(), collection.model
        members = np.flatnonzero(labels == cluster)
        parts = topics.METHOD.fit(collection.corpus.only(members), settings).assignments.labels
        labels[members] = np.where(parts > 0, model.next_id + parts - 1, cluster)
        return _with_assignments(collection, collection.assignments._replace(labels=labels))

    def after_edit(self, collection: Collection, changed: Set[int]) -> Collection:
        corpus, held = collection.corpus, collection.assignments
        scores = np.where(held.labels == UNASSIGNED, np.float32(0), held.scores)
        is_member = np.isin(held.labels, [*changed]) & (held.labels != UNASSIGNED)
        if is_member.any():
            rows = np.union1d(np.flatnonzero(is_member), corpus.distinct()[:_BACKGROUND])
            texts = _Texts(corpus.only(rows), collection.settings, np.zeros(len(rows)), held.labels[rows])
            scores[is_member] = centre_scores(texts.rows, texts.labels)[texts.row_of][is_member[rows]]
        return replace(collection, assignments=held._replace(scores=scores))


METHOD = Stories()


def _linked(corpus: Corpus, settings: Settings, days: Floats, held: Assignments, next_id: int) -> Assignments:
    """Find stories. Those in `held` keep their documents; new ones count from `next_id`, largest first."""
    texts = _Texts(corpus, settings, days, held.labels)
    progress("Finding the stories")
    labels = find_stories(texts.rows, texts.days, settings.tightness, texts.labels).labels
    has_terms, first_new = np.diff(texts.rows.indptr) > 0, texts.labels.max() + 1
    # A text that nothing else is like still makes a story with its own copies.
    reprinted = np.flatnonzero((labels == UNASSIGNED) & has_terms & (np.bincount(texts.row_of) > 1))
    labels[reprinted] = labels.max() + 1 + np.arange(len(reprinted))
    scores = centre_scores(texts.rows, labels)[texts.row_of]
    labels = labels[texts.row_of]

    is_new = labels >= first_new
    labels[is_new] = next_id + _ranks_by_size(labels[is_new] - first_new)
    notes = np.where(labels == UNASSIGNED, Why.ALONE, Why.FINE)
    notes = np.where(held.labels == UNASSIGNED, notes, held.notes)
    wordless = np.flatnonzero(~has_terms[texts.row_of] & (labels == UNASSIGNED))
    if len(wordless):
        notes[wordless] = corpus.pick(_why_wordless, wordless)
    return Assignments(labels, scores, held.runners_up, notes.astype(np.int8))


def _with_arrivals(collection: Collection, arrived: NDArray, days: Floats) -> Collection:
    """Find stories for the rows `arrived`. An older document changes only if it shares one with them."""
    corpus, settings, next_id = collection.corpus, collection.settings, collection.model.next_id
    rows = _within_reach(days, collection.assignments.labels, arrived)
    held = collection.assignments.take(rows)
    found = _linked(corpus.only(rows), settings, days[rows], held, next_id)

    is_arrival, is_left_out = np.isin(rows, arrived), np.isin(held.notes, _LEFT_OUT)
    _break_up_left_out(found, is_left_out, next_id)
    grown = found.labels[is_arrival & ~is_left_out & (found.labels != UNASSIGNED)]
    changes = np.flatnonzero((is_arrival | np.isin(found.labels, grown)) & ~is_left_out)
    found = found.take(changes)
    is_new = found.labels >= next_id
    found.labels[is_new] = next_id + _ranks_by_size(found.labels[is_new] - next_id)
    return _with_assignments(collection, collection.assignments.updated(rows[changes], found))


def _break_up_left_out(found: Assignments, is_left_out: NDArray[np.bool_], next_id: int) -> None:
    """In place, break up the new stories that rest on documents which the user left out."""
    groups, is_new = found.labels + 1, found.labels >= next_id
    left_out, others = (np.bincount(groups, chosen)[groups] for chosen in (is_left_out, ~is_left_out))
    is_dropped = is_new & (left_out > 1)  # The user dropped this story, and it has formed again.
    is_lone = is_new & (others < 2)
    found.notes[is_lone], found.notes[is_dropped] = Why.ALONE, Why.LIKE_LEFT_OUT
    found.labels[is_lone | is_dropped], found.scores[is_lone | is_dropped] = UNASSIGNED, 0


def _within_reach(days: Floats, labels: Indexes, arrived: NDArray) -> NDArray[np.intp]:
    """The documents near enough in time to link with an arrival, and the rest of their stories."""
    first, last = days[arrived].min(), days[arrived].max()  # If one has no day, both are NaN: no limit.
    is_near = ~((days < first - APART_DAYS) | (days > last + APART_DAYS))
    return np.flatnonzero(is_near | np.isin(labels, labels[is_near & (labels != UNASSIGNED)]))


def _ranks_by_size(labels: Indexes) -> NDArray[np.intp]:
    """The labels numbered from 0 without gaps, the commonest first."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _with_assignments(collection: Collection, assignments: Assignments) -> Collection:
    next_id = max(collection.model.next_id, int(assignments.labels.max()) + 1)
    return replace(collection, assignments=assignments, model=replace(collection.model, next_id=next_id))


def _placed(
    placer: Placer, leads: Leads, lenders: Lenders | None, orders: NDArray, settings: Settings, batch: Batch
) -> Assignments:
    """Assign a batch to existing stories. `orders` says how the dates of each column are to be read."""
    found = Assignments.empty(len(batch))
    rows = lenders.enriched(leads.vectors(batch), batch.embeddings()) if lenders else leads.vectors(batch)
    labels, scores = placer.place(rows, Days.in_batch(batch, settings.date_column).numbers(orders))
    found.notes[labels == UNASSIGNED] = Why.ALONE
    if settings.min_score:
        is_low = (labels != UNASSIGNED) & (scores < settings.min_score)
        found.runners_up[is_low] = labels[is_low]
        found.notes[is_low] = Why.BELOW_MINIMUM
        labels[is_low] = UNASSIGNED
    return found._replace(labels=labels, scores=scores)


def _why_wordless(batch: Batch) -> list[int]:
    return [Why.NO_TERMS if text.strip() else Why.BLANK for text in batch.texts()]


def _require_whole_stories(collection: Collection) -> None:
    if collection.is_assigned:
        raise UsageError(
            "this result holds only the assigned documents, and stories need all of theirs: "
            "use the result that they were assigned to"
        )
