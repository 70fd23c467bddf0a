"""Documents like a given one, by their embeddings and their words together."""

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.neighbors.dense import best_of, nearest
from wenju.neighbors.match_kernels import Matches
from wenju.represent import embedding
from wenju.represent.encoder import Encoder
from wenju.represent.landmarks import centred, middle_of
from wenju.runtime.notices import notice
from wenju.search.similar import Finder, Match, Query, Question, Vectors
from wenju.settings import Settings

# The weight of shared words beside meaning. It is enough for a name or code to decide between texts of like
# meaning, and too little to put a text in the query's language before its translation.
WORD_WEIGHT = 0.1
_ROWS_FOR_MIDDLE = 2_000  # Embeddings are centred on the middle of a sample of this size.


def finder_for(corpus: Corpus, settings: Settings, index_folder: Path | None = None) -> Finder:
    return (MeaningFinder if settings.has_meaning else Finder)(corpus, settings, index_folder)


class MeaningFinder(Finder):
    """A pair of documents that don't both have an embedding is scored by its words alone."""

    def neighbours(self, vectors: Vectors, n: int) -> Matches:
        units = self._units(self.corpus.embeddings(vectors.rows))
        is_present = np.count_nonzero(units, axis=1) > 0
        by_term = vectors.matrix.T.tocsr()

        def by_words(span: slice) -> Floats:
            # Where an embedding is missing, the words take over its weight.
            weights = WORD_WEIGHT + ~(is_present[span, None] & is_present)
            bonus = weights * (vectors.matrix[span] @ by_term).toarray()
            np.fill_diagonal(bonus[:, span], -np.inf)
            return bonus

        matches = nearest(units, units, n, by_words)
        return matches._replace(scores=_as_cosines(matches.scores))

    def _matches(self, question: Question) -> list[Match]:
        return super()._matches(question) if self._completed is None else self._completed._matches(question)

    def _like(self, query: Query, n: int) -> list[Match]:
        if len(query.own):
            vector = self.corpus.embeddings(query.own)
        elif self._settings.model is not None:
            vector = self._encoder.embed_query(self.corpus.counter.subjects([query.text])[0])
        else:
            notice("The query has no vector like yours, so it is matched by its words alone.")
            return super()._like(query, n)
        terms = self.index.space.vectors(query.counts)
        scores = self._scores(vector, self.index.scores(terms))
        scores[query.own] = 0
        rows, best = best_of(scores[None], n)
        if not len(found := rows[rows >= 0]):
            return []
        matches = Matches(np.arange(len(found), dtype=np.int32)[None], best[:, : len(found)])
        return list(self._explained([query.name], terms, self.vectors(found, self.index.space), matches))

    def _scores(self, vector: NDArray, by_words: NDArray) -> NDArray:
        """Each document's score for a query with this one embedding and these cosines of words."""
        unit = self._units(vector)[0]
        cosines = np.concatenate([self._units(part) @ unit for part in self.corpus.each(Batch.embeddings)])
        return _as_cosines(cosines + (WORD_WEIGHT + (cosines == 0)) * by_words)

    def _may_be(self, one: Batch) -> NDArray:
        """With embeddings, a key is not made from the words alone, so the texts are compared instead."""
        rows = np.flatnonzero(self.corpus.sizes == one.counts().matrix.nnz)
        wanted = one.texts()[0]
        return rows[[text == wanted for text in self.corpus.pick(Batch.texts, rows)]]

    @cached_property
    def _completed(self) -> "MeaningFinder | None":
        """If only a sample was embedded, a finder of the same documents with all their embeddings."""
        whole = embedding.completed(self.corpus, self._settings)
        return None if whole is self.corpus else MeaningFinder(whole, self._settings)

    @cached_property
    def _encoder(self) -> Encoder:
        return embedding.encoder_for(self._settings)

    @cached_property
    def _middle(self) -> Floats:
        return middle_of(self.corpus.embeddings(self.corpus.distinct()[:_ROWS_FOR_MIDDLE]))

    def _units(self, embeddings: NDArray) -> Floats:
        """The embeddings, centred and of unit length. A missing one stays all zeros."""
        return centred(embeddings, self._middle)


def _as_cosines(scores: NDArray) -> NDArray:
    """Scale sums of a cosine of meaning and a weighted cosine of words, so that the highest is 1."""
    return np.minimum(scores / (1 + WORD_WEIGHT), 1)
