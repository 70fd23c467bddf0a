"""Documents like a given one, by the exact cosine of their TF-IDF vectors."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.collection import reading
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.frames import Rows
from wenju.neighbors.match_kernels import Matches
from wenju.neighbors.matches import shared_columns, top_matches
from wenju.represent.sample import is_short
from wenju.runtime.errors import InputError, UsageError, require_whole
from wenju.runtime.notices import notice, progress
from wenju.search.index import Index
from wenju.settings import Settings
from wenju.sources import ReadOptions
from wenju.terms.counts import Counts, count
from wenju.terms.rules import Rules, is_character
from wenju.terms.space import Space, TermCounts

SHARED_WORDS = 5  # A match is explained by at most this many words.
_CHARACTER_WEIGHT = 1e-3  # Whole words explain a match better, so single characters are listed last.
_MATCHES_PER_STEP = 100_000  # This bounds the memory of turning arrays into Python objects.
_SPARE_CANDIDATES = 20  # The index and the exact product round differently, which can reorder near ties.


class Match(NamedTuple):
    query: str
    id: str
    score: float
    shared_words: list[str]  # those that add most to the score
    title: str


@dataclass(frozen=True)
class Question:
    """What `similar` was asked for, checked before any reading."""

    to: str | None = None
    text: str | None = None
    file: str | os.PathLike[str] | None = None
    all: bool = False
    n: int = 10
    min_score: float = 0.0

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.to, self.text, self.file)) + self.all != 1:
            raise UsageError("say what to match: give exactly one of --to, --file, --text and --all")
        if not isinstance(self.text, str | None):
            raise UsageError(f"text takes one str, not {type(self.text).__name__}")
        require_whole("-n", self.n, 1)
        if not (isinstance(self.min_score, Real) and 0 <= self.min_score <= 1):
            raise UsageError(f"--min-score is a cosine, from 0 to 1, not {self.min_score!r}")


class Vectors(NamedTuple):
    """Some of the corpus's documents, ready to be compared."""

    rows: NDArray
    terms: TermCounts
    space: Space
    matrix: csr_array


class Query(NamedTuple):
    name: str
    text: str  # "" for a document of the corpus that was named by its id
    counts: Counts
    own: NDArray  # its own row in the corpus, or no rows; a document is no match for itself


class Finder:
    """Finds similar documents. Unlike clustering it keeps rare words and numbers, as people seek those."""

    def __init__(self, corpus: Corpus, settings: Settings, index_folder: Path | None = None) -> None:
        self.corpus, self._settings, self._index_folder = corpus, settings, index_folder
        self.rules = Rules(
            settings.stop_words,
            settings.cutter.own_words,
            numbers=True,
            stems=True,
            characters=is_short(corpus),
        )

    @cached_property
    def index(self) -> Index:
        return Index(self.corpus, self.rules, self._settings.weighting, self._index_folder)

    def vectors(self, rows: NDArray, space: Space | None = None) -> Vectors:
        """The vectors of these rows. Without a `space`, terms are weighted by these documents alone."""
        terms = TermCounts(self.corpus.counts(rows), self.rules)
        space = space or terms.space(self._settings.weighting)
        return Vectors(rows, terms, space, terms.vectors(space))

    def neighbours(self, vectors: Vectors, n: int) -> Matches:
        """For each of the vectors, the n others most like it, as places in `vectors.rows`."""
        return top_matches(vectors.matrix, vectors.matrix, n, np.arange(len(vectors.rows), dtype=np.int32))

    def answer(self, question: Question) -> Rows[Match]:
        found = self._matches(question)
        matches = [match for match in found if match.score >= question.min_score]
        if found and not matches:
            best = max(match.score for match in found)
            notice(f"No match reaches --min-score {question.min_score}; the best has {best:.3f}.")
        rows = self.corpus.labelled(matches, Match._fields)
        rows.also_ids = ("query",) if question.all or question.to is not None else ()
        return rows

    def _matches(self, question: Question) -> list[Match]:
        corpus = self.corpus
        if question.all:
            progress("Comparing the documents")
            vectors = self.vectors(np.arange(len(corpus)))
            return list(
                self._explained(corpus.ids, vectors.matrix, vectors, self.neighbours(vectors, question.n))
            )
        if question.to is not None:
            own = corpus.rows_of([question.to])
            query = Query(corpus.ids_of(own)[0], "", corpus.counts(own), own)
        elif question.text is not None:
            counts = count([question.text], corpus.counter.tokenizer)
            query = Query(question.text, question.text, counts, np.zeros(0, int))
        else:
            query = self._read(str(question.file))
        if not (found := self._like(query, question.n)):
            notice("No document shares a word with the query, stop words aside.")
        return found

    def _like(self, query: Query, n: int) -> list[Match]:
        """The n best matches. The index picks candidates, whose exact cosines then decide."""
        terms = self.index.space.vectors(query.counts)
        scores = self.index.scores(terms)
        scores[query.own] = 0
        rows = np.flatnonzero(scores > 0)
        if (most := n + _SPARE_CANDIDATES) < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -most)[-most]]
            rows = np.sort(rows[np.argsort(-scores[rows], kind="stable")[:most]])
        if not len(rows):
            return []
        vectors = self.vectors(rows, self.index.space)
        matches = top_matches(terms, vectors.matrix, n, np.array([-1], np.int32))
        return list(self._explained([query.name], terms, vectors, matches))

    def _read(self, name: str) -> Query:
        """Make a query of a file, and find its own row if the corpus was read from that file too."""
        path = Path(name)
        documents = reading.documents_in(path, ReadOptions(self._settings.encoding))
        if len(documents) != 1:
            raise InputError(f"--file takes one document, but {path} holds {len(documents):,}")
        batch = Batch(self.corpus.counter.arrays(documents), self.corpus.counter)
        same = self._may_be(batch)
        paths = [d.path and os.path.realpath(d.path) for d in self.corpus.pick(Batch.documents, same)]
        own = same[[known == os.path.realpath(path) for known in paths]][:1]
        return Query(name, batch.texts()[0], batch.counts(), own)

    def _may_be(self, one: Batch) -> NDArray:
        """The rows that may be the single document in `one`, judging by content."""
        return np.flatnonzero(self.corpus.keys == one.keys()[0])

    def _explained(
        self, names: list[str], queries: csr_array, among: Vectors, matches: Matches
    ) -> Iterator[Match]:
        """Yield each match with its id, title and shared words. `names` and `queries` have a row a query."""
        asked, ranks = np.nonzero(matches.rows >= 0)
        places, keys = matches.rows[asked, ranks], among.space.keys
        scores = np.round(matches.scores[asked, ranks].astype(np.float64), 6)
        weights = np.where(is_character(keys), _CHARACTER_WEIGHT, 1)
        columns = shared_columns(queries, among.matrix, (asked, places), weights, SHARED_WORDS)
        # A match with fewer shared words is padded with -1, which picks the None at the end of `words`.
        used, found = np.flatnonzero(np.bincount(columns.ravel() + 1)[1:]), np.unique(places)
        words = np.empty(len(keys) + 1, object)
        words[used] = among.terms.spellings(keys[used])
        rows = among.rows[found]
        labels = zip(self.corpus.ids_of(rows), self.corpus.pick(Batch.titles, rows), strict=True)
        label_of = dict(zip(found.tolist(), labels, strict=True))
        for start in range(0, len(places), _MATCHES_PER_STEP):
            part = slice(start, start + _MATCHES_PER_STEP)
            listed = (array[part].tolist() for array in (asked, places, scores))
            for query, place, score, shared in zip(*listed, words[columns[part]].tolist(), strict=True):
                name, title = label_of[place]
                yield Match(names[query], name, score, _without_repeats(shared), title)


def _without_repeats(words: list[str | None]) -> list[str]:
    """Drop the padding, and each single character that an earlier word contains."""
    kept: list[str] = []
    for word in filter(None, words):
        if len(word) > 1 or word not in "".join(kept):
            kept.append(word)
    return kept
