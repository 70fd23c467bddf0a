"""A corpus as a plain matrix, for other tools."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wenju.collection.corpus import Corpus
from wenju.collection.frames import FrameIndex, pandas
from wenju.represent.sample import why_no_terms
from wenju.runtime.errors import InputError
from wenju.settings import Settings
from wenju.terms.counts import Counts
from wenju.terms.rules import Rules
from wenju.terms.space import Space, TermCounts


class _Vectors(NamedTuple):
    matrix: csr_array  # (documents, terms)
    vocabulary: list[str]
    ids: list[str]


class Vectors(_Vectors):
    """A matrix of documents by terms. It unpacks as (matrix, vocabulary, ids)."""

    frame_index: FrameIndex | None = None

    def to_frame(self) -> Any:
        """A sparse DataFrame with a column for each term, under the input's own index or else the ids."""
        index = self.frame_index.to_pandas() if self.frame_index else pandas().Index(self.ids, name="id")
        # pandas 3 would take the matrix's gaps for missing values, were it converted whole.
        by_term, column = self.matrix.tocsc(), pandas().arrays.SparseArray.from_spmatrix
        return pandas().DataFrame(
            {term: column(by_term[:, [n]]) for n, term in enumerate(self.vocabulary)}, index
        )


def vectors_of(corpus: Corpus, settings: Settings) -> Vectors:
    counts = corpus.counts(np.arange(len(corpus)))
    rules = Rules(settings.stop_words, settings.cutter.own_words)
    min_df = 1 if settings.min_df is None else settings.min_df
    space, terms = fit_space(counts, rules, settings.weighting, min_df, settings.max_df)
    vectors = Vectors(plain_matrix(terms, space), terms.spellings(space.keys), corpus.ids)
    vectors.frame_index = corpus.index
    return vectors


def fit_space(
    counts: Counts, rules: Rules, weighting: str, min_df: int, max_df: float
) -> tuple[Space, TermCounts]:
    """Choose and weigh the terms of these counts. It is an error if none is left."""
    terms = TermCounts(counts, rules)
    space = terms.space(weighting, min_df, max_df)
    if not len(space.keys):
        raise InputError(why_no_terms(terms, counts))
    return space, terms


def plain_matrix(terms: TermCounts, space: Space) -> csr_array:
    """The documents' rows: raw counts under `tf`, and unit rows under `tfidf`."""
    return terms.vectors(space, unit=space.weighting == "tfidf")
