"""Growing a collection with what is new in some inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wenju.changes.assigning import read_more
from wenju.changes.change import Change, change_between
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
    """`options` say how to read, where that differs from the saved settings."""
    # The saved columns and encoding are used where they suit a file, so they are not demanded here.
    lenient = replace(old.settings, text_column=(), id_column=None, encoding=None, model=None, vectors=None)
    given = lenient.with_options(options, AddOptions)
    if "where" not in options:
        given = replace(given, where=_still_meant(old.settings, inputs))
    for name in ("include", "exclude"):
        if name not in options and getattr(given, name):
            notice(f"Using the saved --{name} {', '.join(getattr(given, name))}.")
    # Among rows or lines, a lone text file is more lines; among articles, it is one more article.
    is_of_records = bool(old.corpus.first().text_columns)
    read = read_more(
        old, inputs, replace(given.reading, needs_many=is_of_records), scheduler, given, may_be_empty=True
    )
    arrivals = sort_out(old.corpus, read)
    came, replaced = len(arrivals.replaced), int(np.count_nonzero(arrivals.replaced >= 0))
    new = old
    if came:
        waiting = old.corpus.only(np.flatnonzero(old.assignments.notes == Why.WAITING))
        new = _grown(old, arrivals._replace(corpus=without_boilerplate(arrivals.corpus, waiting)))
        mark = arrivals.corpus.fingerprint(np.arange(came))
        new = new.following(old, f"add {counted(came, 'document')} ({mark})")
    return new, change_between(old, new)._replace(
        added=came - replaced, replaced=replaced, unchanged=arrivals.unchanged
    )


def _still_meant(saved: Settings, inputs: Any) -> tuple[str, ...]:
    """The saved conditions. Those on a result's own columns say nothing of documents from elsewhere."""
    where = [(text, condition) for text in saved.where for condition in conditions.parse([text])]
    if saved.is_of_result and not holds_result(inputs):
        where = [(text, c) for text, c in where if folded(c.column) not in RESULT_COLUMNS]
    if where:
        wording = " and ".join(str(condition) for _, condition in where)
        notice(f"Using the saved --where {wording}; --where '' takes every row.")
    return tuple(text for text, _ in where)


def _grown(old: Collection, arrivals: Arrivals) -> Collection:
    selves, held = arrivals.replaced, old.assignments
    kept = np.delete(np.arange(len(old.corpus)), selves[selves >= 0])
    corpus = (old.corpus if len(kept) == len(old.corpus) else old.corpus.only(kept)).followed_by(
        arrivals.corpus
    )
    # A changed document stays where it was if its words are the same, or the user put it there.
    stays = (selves >= 0) & (
        (old.corpus.keys[selves] == arrivals.corpus.keys)
        | np.isin(held.notes[selves], [Why.MOVED, Why.LEFT_OUT])
    )
    arrived = Assignments.empty(len(selves)).updated(np.flatnonzero(stays), held.take(selves[stays]))
    new = replace(old, corpus=corpus, assignments=Assignments.join([held.take(kept), arrived]))
    if not stays.all():
        new = method_for(old.settings).grow(new, len(kept) + np.flatnonzero(~stays))
    labels, new_ids = new.assignments.labels, range(old.model.next_id, new.model.next_id)
    changed = changed_clusters(held.labels[kept], labels[: len(kept)])
    changed |= {*np.unique(labels[len(kept) :]).tolist(), *held.labels[selves[selves >= 0]].tolist()}
    names: dict[int, str | None] = {cluster.id: cluster.name for cluster in old.clusters}
    new = with_new_marked(described(new, names | dict.fromkeys(new_ids), changed), new_ids)
    return with_trends(old, new) if new.is_stories else new
