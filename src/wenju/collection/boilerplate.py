"""Learning a corpus's boilerplate, and counting again only the documents that hold some."""

from dataclasses import replace
from functools import partial

import numpy as np

from wenju.boilerplate.learning import learn
from wenju.collection.batch import Arrays, Batch, Counter
from wenju.collection.corpus import Corpus
from wenju.collection.shelf import Built

# A clause that one document in 500 holds is seen about eight times in a sample of this size.
_SAMPLE_DOCUMENTS = 4_000
_SAMPLE_WORDS = 1_000_000  # long documents stop the sample here: their distinct words, added up


def without_boilerplate(corpus: Corpus, earlier: Corpus | None = None) -> Corpus:
    """A corpus that was just read, counted without what recurs in it and in the `earlier` documents."""
    counter = corpus.counter
    if counter.boilerplate is None or not len(corpus):
        return corpus
    texts = _sample(corpus) | (_sample(earlier) if earlier else {})
    known = counter.boilerplate.plus(learn([texts[key] for key in sorted(texts)], counter.tokenizer))
    if len(known.keys) == len(counter.boilerplate.keys):
        return corpus
    counter = counter._replace(boilerplate=known)
    recounted = zip(corpus.listings, corpus.shelf.rebuild(partial(_recounted, counter)), strict=True)
    listings = tuple(listing._replace(sizes=sizes) for listing, sizes in recounted)
    return replace(corpus, listings=listings, counter=counter)


def _sample(corpus: Corpus) -> dict[int, str]:
    """Some distinct texts, by their keys."""
    rows = corpus.distinct()[:_SAMPLE_DOCUMENTS]
    rows = rows[: np.searchsorted(np.cumsum(corpus.sizes[rows]), _SAMPLE_WORDS) + 1]
    return dict(zip(corpus.keys[rows].tolist(), corpus.pick(Batch.texts, rows), strict=True))


def _recounted(counter: Counter, arrays: Arrays) -> Built:
    recounted = counter.recounted(arrays)
    return recounted, np.diff(recounted["row_starts"]).astype(np.int32)
