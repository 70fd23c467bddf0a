"""Documents like a given one, by the exact cosine of their TF-IDF vectors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.neighbors.match_kernels import Matches
from wenju.neighbors.matches import shared_columns, top_matches
from wenju.pipeline.batch import Batch
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.sample import is_short
from wenju.runtime.notices import progress
from wenju.terms.counts import Counts
from wenju.terms.rules import Rules, is_character
from wenju.terms.space import TermCounts

SHARED_WORDS = 5
_MATCHES_PER_STEP = 100_000


class Match(NamedTuple):
    query: str
    id: str
    score: float
    shared_words: list[str]  # those that add most to the score
    title: str


class Index:
    """Unlike clustering, a search keeps rare words and numbers: people look for names and codes."""

    def __init__(
        self, corpus: Corpus, rules: Rules, weighting: str = "tfidf", rows: NDArray | None = None
    ) -> None:
        self.corpus = corpus
        counts = corpus.counts(np.arange(len(corpus)) if rows is None else rows)
        rules = replace(
            rules,
            drop_function_words=False,
            numbers=True,
            stems=True,
            short_words=True,
            characters=is_short(corpus),
        )
        self.terms = TermCounts(counts, rules)
        self.space = self.terms.space(weighting)
        self.vectors = self.terms.vectors(self.space)

    def all_matches(self, n: int) -> Matches:
        return top_matches(self.vectors, self.vectors, n, np.arange(self.vectors.shape[0], dtype=np.int32))

    def like_each(self, n: int) -> Iterator[Match]:
        progress("Comparing the documents")
        return self._explained(self.corpus.ids, self.vectors, self.all_matches(n))

    def like_document(self, row: int, n: int) -> Iterator[Match]:
        return self._like(self.corpus.ids[row], self.vectors[[row]], row, n)

    def like_text(self, name: str, counts: Counts, n: int, own: int = -1) -> Iterator[Match]:
        return self._like(name, self.space.vectors(counts), own, n)

    def _like(self, name: str, query: csr_array, own: int, n: int) -> Iterator[Match]:
        return self._explained([name], query, top_matches(query, self.vectors, n, np.array([own], np.int32)))

    def _explained(self, names: list[str], queries: csr_array, matches: Matches) -> Iterator[Match]:
        asked, ranks = np.nonzero(matches.rows >= 0)
        rows = matches.rows[asked, ranks]
        scores = np.round(matches.scores[asked, ranks].astype(np.float64), 6)
        # Whole words explain a match better than the characters in them.
        columns = shared_columns(
            queries,
            self.vectors,
            (asked, rows),
            np.where(is_character(self.space.keys), 1e-3, 1),
            SHARED_WORDS,
        )
        used, found = np.flatnonzero(np.bincount(columns.ravel() + 1)[1:]), np.unique(rows)
        words = np.empty(len(self.space.keys) + 1, object)
        words[used] = self.terms.spellings(self.space.keys[used])
        titles = dict(zip(found.tolist(), self.corpus.pick(Batch.titles, found), strict=True))
        for start in range(0, len(rows), _MATCHES_PER_STEP):
            part = slice(start, start + _MATCHES_PER_STEP)
            for query, row, score, shared in zip(
                *(a[part].tolist() for a in (asked, rows, scores)), words[columns[part]].tolist(), strict=True
            ):
                yield Match(names[query], self.corpus.ids[row], score, _without_repeats(shared), titles[row])


def _without_repeats(words: list[str | None]) -> list[str]:
    kept: list[str] = []
    for word in filter(None, words):
        if len(word) > 1 or word not in "".join(kept):
            kept.append(word)
    return kept
