"""The documents that the centres are learned from, as vectors. Chosen and ordered by content."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays.hashing import hash_rows, number
from wenju.collection.corpus import Corpus
from wenju.neighbors.duplicate_kernels import Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.runtime.errors import InputError
from wenju.settings import Settings
from wenju.terms.counts import Counts
from wenju.terms.rules import Rules
from wenju.terms.space import Space, TermCounts

if TYPE_CHECKING:
    from wenju.represent.words import Words

MOST_DOCUMENTS = 100_000
MOST_ENTRIES = 6_000_000  # of words; a short document's characters count as twice as many again
SHORT_DOCUMENT = 100  # distinct words; below this, words alone leave too little for documents to share
TINY_CORPUS = 200
REPRINT_OVERLAP = 0.75
STORY_SHARE = 0.01  # of an average cluster


@dataclass
class Sample:
    rows: NDArray[np.intp]  # in the corpus
    counts: Counts
    terms: TermCounts
    space: Space
    vectors: csr_array
    distinct: NDArray[np.int32]  # the first of each distinct vector that isn't empty
    same_as: NDArray[np.int32]  # for each vector, the first that equals it

    def copies(self, corpus: Corpus) -> NDArray[np.intp]:
        """For each distinct vector, the documents of the corpus that are known to have it."""
        keys = corpus.keys[np.isin(corpus.keys, self.counts.keys)]
        return np.bincount(self.same_as[np.searchsorted(self.counts.keys, keys)], minlength=len(self.rows))

    def reweigh(self, words: "Words") -> "Words":
        """Make the vectors again under new weights. Returns what makes such vectors of other documents."""
        self.vectors = self.terms.vectors(words.space)
        return words

    def originals(self) -> NDArray:
        """For each vector, the one that it is a reprint of, or itself."""
        matrix = self.counts.matrix
        words = self.counts.words.hashes.astype(np.uint32)[matrix.indices]
        return find_duplicates(Shingled(words, matrix.indptr.astype(np.int64), 1), REPRINT_OVERLAP).kept

    def without_reprints(self, k: int) -> NDArray[np.int32]:
        """The distinct vectors, but so few copies of each story that none can capture a cluster."""
        stories = self.originals()
        order = np.argsort(stories[self.distinct], kind="stable")
        ordered = stories[self.distinct[order]]
        ranks = np.arange(len(order)) - np.searchsorted(ordered, ordered)
        originals = self.distinct[np.sort(order[ranks <= STORY_SHARE * np.count_nonzero(ranks == 0) / k])]
        return originals if len(originals) >= 2 * k else self.distinct


def rules_for(corpus: Corpus, settings: Settings) -> Rules:
    kept_words = settings.cutter.own_words
    if settings.method == "classic":
        return Rules(settings.stop_words, kept_words)
    return Rules(
        settings.stop_words,
        kept_words,
        drop_function_words=True,
        short_words=len(corpus.distinct()) < TINY_CORPUS,
        stems=True,
        characters=is_short(corpus),
        function_characters=True,  # 不好 and 按时 are all that a short complaint may have
    )


def is_short(corpus: Corpus) -> bool:
    return bool(corpus.sizes.mean() < SHORT_DOCUMENT)


def choose_rows(
    corpus: Corpus, settings: Settings, among: NDArray | None = None
) -> tuple[NDArray[np.intp], bool]:
    """The first distinct documents that fit the limits, and whether they are all."""
    rows = corpus.distinct(among)
    affordable = np.searchsorted(
        np.cumsum(corpus.sizes[rows]), MOST_ENTRIES // (3 if is_short(corpus) else 1), side="right"
    )
    size = settings.sample_size or max(min(MOST_DOCUMENTS, int(affordable)), 20 * settings.bounds[0], 1000)
    return rows[:size], size >= len(rows)


def least_frequencies(documents: int, settings: Settings) -> list[int]:
    """The fewest documents that a term must be in, and what to try if that leaves too little."""
    if settings.min_df is not None:
        return [settings.min_df]
    return [1] if documents < TINY_CORPUS else [2, 1]


def vectorise(rows: NDArray[np.intp], counts: Counts, rules: Rules, settings: Settings) -> Sample:
    """Words of one document only are left out, unless the corpus is tiny or too little would remain."""
    terms = TermCounts(counts, rules)
    for min_df in least_frequencies(len(rows), settings):
        space = terms.space(settings.weighting, min_df, settings.max_df)
        vectors = terms.vectors(space)
        _, firsts, ids = number(hash_rows(vectors))
        distinct = firsts[np.diff(vectors.indptr)[firsts] > 0]
        if len(distinct) >= max(settings.bounds[0], 3) and 2 * np.count_nonzero(
            np.diff(vectors.indptr)
        ) >= len(rows):
            break
    if not len(distinct):
        raise InputError(why_no_terms(terms, counts))
    rare = space.weights[space.weights >= np.quantile(space.weights, 0.75)]
    space = replace(space, unknown_weight=float(rare.mean()))
    return Sample(rows, counts, terms, space, vectors, distinct, firsts[ids])


def why_no_terms(terms: TermCounts, counts: Counts) -> str:
    if len(terms.keys):
        return "--min-df and --max-df leave no term: loosen them"
    if counts.matrix.nnz:
        return "no terms are left: the documents hold only stop words and numbers; check the text column"
    return "no terms are left: the documents are blank or hold only punctuation; check the text column"
