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

# A sample's limits bound the time and memory of a fit.
MOST_DOCUMENTS = 100_000
MOST_ENTRIES = 6_000_000  # a document has an entry for each of its distinct words
_ENTRIES_PER_SHORT_WORD = 3  # in short documents a word's characters are terms too
_LEAST_DOCUMENTS, _LEAST_PER_CLUSTER = 1_000, 20  # the sample has this many, however long they are
SHORT_DOCUMENT = 100  # with fewer distinct words than this, documents share too few, so characters count too
TINY_CORPUS = 200  # with fewer documents, words of one character or of one document are kept as well
REPRINT_OVERLAP = 0.75  # documents that share this much of their words are reprints of one text
REPRINT_SHARE = 0.01  # one text's reprints count for at most this share of an average cluster
_RARE_QUANTILE = 0.75  # an unknown term gets the mean of the term weights above this quantile


@dataclass
class Sample:
    """Documents of distinct keys, in the order of their keys, with their counts and vectors."""

    rows: NDArray[np.intp]  # each document's row in the corpus
    counts: Counts
    terms: TermCounts
    space: Space
    vectors: csr_array
    distinct: NDArray[np.int32]  # the sample's first row for each distinct vector that isn't empty
    same_as: NDArray[np.int32]  # for each row of the sample, the first one with an equal vector

    def copies(self, corpus: Corpus) -> NDArray[np.intp]:
        """For each row in `distinct`, how many documents of the corpus are known to have its vector."""
        keys = corpus.keys[np.isin(corpus.keys, self.counts.keys)]
        return np.bincount(self.same_as[np.searchsorted(self.counts.keys, keys)], minlength=len(self.rows))

    def reweigh(self, words: "Words") -> "Words":
        """Make the vectors again with the weights of `words`. Returns the representation that makes them."""
        self.vectors = self.terms.vectors(words.space)
        return words

    def originals(self) -> NDArray:
        """For each vector, the one that it is a reprint of, or itself."""
        matrix = self.counts.matrix
        words = self.counts.words.hashes.astype(np.uint32)[matrix.indices]
        return find_duplicates(Shingled(words, matrix.indptr.astype(np.int64), 1), REPRINT_OVERLAP).kept

    def without_reprints(self, k: int) -> NDArray[np.int32]:
        """The rows in `distinct`, keeping so few reprints of each text that they cannot fill a cluster."""
        originals = self.originals()[self.distinct]
        order = np.argsort(originals, kind="stable")
        ordered = originals[order]
        ranks = np.arange(len(order)) - np.searchsorted(ordered, ordered)  # among the reprints of one text
        most_reprints = REPRINT_SHARE * np.count_nonzero(ranks == 0) / k
        kept = self.distinct[np.sort(order[ranks <= most_reprints])]
        return kept if len(kept) >= 2 * k else self.distinct


def rules_for(corpus: Corpus, settings: Settings) -> Rules:
    """The rules that turn this corpus's words into terms."""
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
    """The sample's rows, and whether it is complete: the first distinct documents that fit the limits."""
    rows = corpus.distinct(among)
    most_words = MOST_ENTRIES // _ENTRIES_PER_SHORT_WORD if is_short(corpus) else MOST_ENTRIES
    affordable = int(np.searchsorted(np.cumsum(corpus.sizes[rows]), most_words, side="right"))
    least = max(_LEAST_DOCUMENTS, _LEAST_PER_CLUSTER * settings.bounds[0])
    size = settings.sample_size or max(min(MOST_DOCUMENTS, affordable), least)
    return rows[:size], size >= len(rows)


def least_frequencies(documents: int, settings: Settings) -> list[int]:
    """The values of --min-df to try in turn, until one leaves enough terms."""
    if settings.min_df is not None:
        return [settings.min_df]
    return [1] if documents < TINY_CORPUS else [2, 1]


def vectorise(rows: NDArray[np.intp], counts: Counts, rules: Rules, settings: Settings) -> Sample:
    """Make the sample. Terms of only one document are dropped, unless too little would then remain."""
    terms = TermCounts(counts, rules)
    for min_df in least_frequencies(len(rows), settings):
        space = terms.space(settings.weighting, min_df, settings.max_df)
        vectors = terms.vectors(space)
        distinct, same_as = distinct_rows(vectors)
        half_have_terms = 2 * np.count_nonzero(np.diff(vectors.indptr)) >= len(rows)
        if half_have_terms and len(distinct) >= max(settings.bounds[0], 3):
            break
    if not len(distinct):
        raise InputError(why_no_terms(terms, counts))
    rare = space.weights[space.weights >= np.quantile(space.weights, _RARE_QUANTILE)]
    space = replace(space, unknown_weight=float(rare.mean()))
    return Sample(rows, counts, terms, space, vectors, distinct, same_as)


def distinct_rows(vectors: csr_array) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The `distinct` and `same_as` of a sample with these vectors."""
    _, firsts, ids = number(hash_rows(vectors))
    return firsts[np.diff(vectors.indptr)[firsts] > 0], firsts[ids]


def why_no_terms(terms: TermCounts, counts: Counts) -> str:
    """The error message for documents that leave no term to cluster by."""
    if len(terms.keys):
        return "--min-df and --max-df leave no term: loosen them"
    if counts.matrix.nnz:
        return "no terms are left: the documents hold only stop words and numbers; check the text column"
    return "no terms are left: the documents are blank or hold only punctuation; check the text column"
