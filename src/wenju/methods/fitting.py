"""The steps that begin and end a fit with centres: settling k, placing documents, numbering clusters."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from wenju.collection.assignments import Assignments
from wenju.collection.corpus import Corpus
from wenju.kmeans.choice import Choice
from wenju.methods.base import Fitted, Trace
from wenju.methods.model import Model
from wenju.methods.seeds import SeedDocument, seed_names
from wenju.runtime.errors import InputError
from wenju.runtime.notices import counted, notice
from wenju.settings import Settings


def settle_k(
    settings: Settings, distinct: int, noun: str, choose: Callable[[int, int | None], Choice]
) -> tuple[int, Choice | None]:
    """Return the k for `distinct` rows, and the `Choice` if `choose` had to be called for it.

    `noun` is what an error calls a row.
    """
    low, high = settings.bounds
    have = f"the input has only {counted(distinct, f'distinct {noun}')}"
    more = f"add {noun}s"
    if (distinct, noun) == (1, "document"):
        more += " (--lines makes one of each line)"
    if high and distinct < low:
        raise InputError(f"{have}, too few for {low} clusters: lower -k or {more}")
    if low == high:
        return low, None
    if distinct < 3:
        raise InputError(f"{have}, too few to choose k from: give one number as -k, or {more}")
    choice = choose(max(low, 2), high)
    notice(_explained(choice))
    return choice.k, choice


def placed(corpus: Corpus, model: Model, settings: Settings) -> Assignments:
    """Place the documents that the model was fitted on. None of them is marked as a poor fit."""
    place = partial(model.place, min_score=settings.min_score, marks_poor_fits=False)
    return Assignments.join(list(corpus.each(place)))


def finished(
    corpus: Corpus, fitted: Fitted, documents: list[SeedDocument], settings: Settings, trace: Trace
) -> Fitted:
    """Keep seed documents in their clusters under `auto`, and number the unseeded clusters by size."""
    model, found = fitted.model, fitted.assignments
    rows = np.array([seed.row for seed in documents], np.intp)
    seeded = np.arange(len(rows), dtype=np.int32) + len(settings.seed_words)
    strayed = found.labels[rows] != seeded
    if settings.method == "auto" and strayed.any():
        model = model.with_pins(corpus.keys[rows[strayed]], seeded[strayed])
        found = placed(corpus, model, settings)
    k, seeds = model.next_id, settings.seeds
    sizes = np.bincount(found.labels + 1, minlength=k + 1)[1:]
    first_keys = np.full(k + 1, np.iinfo(np.int64).max)  # Clusters of equal size are ordered by content.
    np.minimum.at(first_keys, found.labels, corpus.keys)
    order = np.concatenate([np.arange(seeds), seeds + np.lexsort((first_keys[seeds:-1], -sizes[seeds:]))])
    ids = np.append(np.argsort(order), -1).astype(np.int32)  # The last entry keeps -1 as it is.
    if trace and (ids[:-1] != np.arange(k)).any():
        trace("Numbered by size: " + ", ".join(f"{old} becomes {new}" for old, new in enumerate(ids[:-1])))
    found = found._replace(labels=ids[found.labels], runners_up=ids[found.runners_up])
    return Fitted(
        replace(model, owners=ids[model.owners]), found, seed_names(settings, documents), fitted.choice
    )


def _explained(choice: Choice) -> str:
    if not choice.has_structure:
        return f"Found no clear structure: k={choice.k} scored best, but hardly better than on shuffled data."
    others = [f"{k} ({kind})" for kind in ("coarser", "finer") for k in getattr(choice, kind)]
    rest = (
        f"Also good: {' and '.join(others)}." if others else "No k that is far from it scored nearly as well."
    )
    return f"Chose k={choice.k}. {rest}"
