"""Growing a collection with what is new in some inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wenju.changes.assigning import read_more
from wenju.changes.change import Change, change_between
from wenju.changes.edits import names_of
from wenju.changes.saved_inputs import RESULT_COLUMNS, holds_result
from wenju.collection.arrivals import Arrivals, sort_out
from wenju.collection.assignments import Assignments, Why
from wenju.collection.boilerplate import without_boilerplate
from wenju.collection.state import Collection
from wenju.describe.clusters import changed_clusters, described, with_new_marked
from wenju.describe.stories import with_trends
from wenju.methods import method_for
from wenju.runtime.notices import counted, notice
from wenju.settings import AddOptions, Settings
from wenju.sources import conditions
from wenju.sources.tables.columns import folded


def add(
    old: Collection, inputs: Any, options: Mapping[str, Any], scheduler: Any
) -> tuple[Collection, Change]:
    """Add the new and changed documents. `options` say how to read, where that differs from before."""
    # The saved columns and encoding are used where they suit a file, so they are not demanded here.
    lenient = replace(old.settings, text_column=(), id_column=None, encoding=None, model=None, vectors=None)
    given = lenient.with_options(options, AddOptions)
    if "where" not in options:
        given = replace(given, where=_saved_conditions(old.settings, inputs))
    for name in ("include", "exclude"):
        if name not in options and getattr(given, name):
            notice(f"Using the saved --{name} {', '.join(getattr(given, name))}.")
    # Among rows or lines, a lone text file is more lines; among articles, it is one more article.
    how = replace(given.reading, needs_many=bool(old.corpus.first().text_columns))
    arrivals = sort_out(old.corpus, read_more(old, inputs, how, scheduler, given, may_be_empty=True))
    came, replaced = len(arrivals.corpus), int(np.count_nonzero(arrivals.replaced >= 0))
    new = old
    if came:
        waiting = old.corpus.only(np.flatnonzero(old.assignments.notes == Why.WAITING))
        new = _grown(old, arrivals._replace(corpus=without_boilerplate(arrivals.corpus, waiting)))
        mark = arrivals.corpus.fingerprint(np.arange(came))
        new = new.following(old, f"add {counted(came, 'document')} ({mark})")
    change = change_between(old, new)
    return new, change._replace(added=came - replaced, replaced=replaced, unchanged=arrivals.unchanged)


def _saved_conditions(saved: Settings, inputs: Any) -> tuple[str, ...]:
    """The saved --where, less the conditions on a result's own columns if the input is no result."""
    where = [(text, condition) for text in saved.where for condition in conditions.parse([text])]
    if saved.is_of_result and not holds_result(inputs):
        where = [(text, c) for text, c in where if folded(c.column) not in RESULT_COLUMNS]
    if where:
        wording = " and ".join(str(condition) for _, condition in where)
        notice(f"Using the saved --where {wording}; --where '' takes every row.")
    return tuple(text for text, _ in where)


def _grown(old: Collection, arrivals: Arrivals) -> Collection:
    """Append the arrivals, hide the documents that they replace, and place them in clusters."""
    earlier_rows, held = arrivals.replaced, old.assignments  # A new document's earlier row is -1.
    is_change = earlier_rows >= 0
    kept = np.delete(np.arange(len(old.corpus)), earlier_rows[is_change])
    corpus = (old.corpus.only(kept) if is_change.any() else old.corpus).followed_by(arrivals.corpus)
    # A changed document stays where it was if its words are the same, or the user put it there.
    has_same_words = old.corpus.keys[earlier_rows] == arrivals.corpus.keys
    stays = is_change & (has_same_words | np.isin(held.notes[earlier_rows], [Why.MOVED, Why.LEFT_OUT]))
    arrived = Assignments.empty(len(stays)).updated(np.flatnonzero(stays), held.take(earlier_rows[stays]))
    new = replace(old, corpus=corpus, assignments=Assignments.join([held.take(kept), arrived]))
    if not stays.all():
        new = method_for(old.settings).grow(new, len(kept) + np.flatnonzero(~stays))
    labels, new_ids = new.assignments.labels, range(old.model.next_id, new.model.next_id)
    changed = changed_clusters(held.labels[kept], labels[: len(kept)])
    changed |= {*np.unique(labels[len(kept) :]).tolist(), *held.labels[earlier_rows[is_change]].tolist()}
    new = with_new_marked(described(new, names_of(old) | dict.fromkeys(new_ids), changed), new_ids)
    return with_trends(old, new) if new.is_stories else new
