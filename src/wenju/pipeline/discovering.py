"""New clusters from the new documents that fit none of the old ones."""

import numpy as np

from wenju.kmeans.novelty import find_novel
from wenju.kmeans.solver import Search
from wenju.pipeline import fitting
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.model import Model, Placement, Step, TextCentres
from wenju.pipeline.request import Request
from wenju.pipeline.sample import vectorise
from wenju.runtime.notices import progress
from wenju.terms.counts import Counts, merge

_MOST_NEW = 10_000


def discover(
    model: Model, known: Counts, known_labels: np.ndarray, new: Corpus, placement: Placement, search: Search
) -> Step | None:
    """`known` is a sample of the documents that made the clusters."""
    assert isinstance(model.first, TextCentres)
    progress("Looking for new clusters")
    rows = new.distinct(np.flatnonzero(~np.isin(new.keys, known.keys)))[:_MOST_NEW]
    if not len(rows):
        return None
    counts, labels = merge([known, new.counts(rows)]), np.concatenate([known_labels, placement.labels[rows]])
    sample = vectorise(np.arange(len(labels)), counts, model.first.space.rules, Request())
    kept, old_ids = sample.without_reprints(1), np.unique(known_labels)
    labels = np.where(np.isin(labels, old_ids), np.searchsorted(old_ids, labels), -1).astype(np.int32)
    labels = find_novel(sample.vectors[kept], labels[kept], kept >= len(known_labels), len(old_ids), search)
    found = labels.max() + 1 - len(old_ids)
    if found <= 0:
        return None
    step = fitting.frozen(sample, kept, labels, labels.max() + 1)
    return step._replace(kind="discover", clusters=tuple(range(model.width, model.width + found)))
