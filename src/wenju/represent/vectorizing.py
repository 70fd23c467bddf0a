"""A corpus as a plain matrix, for other tools."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wenju.collection.corpus import Corpus
from wenju.represent.sample import why_no_terms
from wenju.runtime.errors import InputError
from wenju.settings import Settings
from wenju.terms.counts import Counts
from wenju.terms.rules import Rules
from wenju.terms.space import Space, TermCounts


class Vectors(NamedTuple):
    matrix: csr_array  # (documents, terms)
    vocabulary: list[str]
    ids: list[str]


def vectors_of(corpus: Corpus, settings: Settings) -> Vectors:
    counts, rules = (
        corpus.counts(np.arange(len(corpus))),
        Rules(settings.stop_words, settings.cutter.own_words),
    )
    min_df = 1 if settings.min_df is None else settings.min_df
    space, terms = fit_space(counts, rules, settings.weighting, min_df, settings.max_df)
    return Vectors(plain_matrix(terms, space), terms.spellings(space.keys), corpus.ids)


def fit_space(
    counts: Counts, rules: Rules, weighting: str, min_df: int, max_df: float
) -> tuple[Space, TermCounts]:
    terms = TermCounts(counts, rules)
    space = terms.space(weighting, min_df, max_df)
    if not len(space.keys):
        raise InputError(why_no_terms(terms, counts))
    return space, terms


def plain_matrix(terms: TermCounts, space: Space) -> csr_array:
    """Counts under `tf`, unit rows under `tfidf`."""
    return terms.vectors(space, unit=space.weighting == "tfidf")
