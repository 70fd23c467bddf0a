"""Texts by their words and their meaning together: terms and landmarks side by side in one row."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Floats, Rows
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.neighbors.dense import nearest
from wenju.neighbors.near import pair_products
from wenju.represent.landmarks import MOST_LANDMARKS, MOST_NEAR, Landmarks, centred, middle_of
from wenju.represent.sample import Sample, distinct_rows
from wenju.represent.words import Words

_NEIGHBOURS = 10  # a text's nearest texts by embedding, which are taken to mean much the same
_NEAR_IF_WORDS_LEAD = 30  # the most landmarks in a row when words lead; more would outweigh its terms
_GAP_ROWS = 500  # enough rows to estimate `Neighbourhood.gap`
_TERM_DAMPING = 1.0  # added to a term's total, as a term of one or two embedded texts says little of meaning
_REPRINT_COSINE = 0.45  # the least cosine of two reprints' landmark rows; true copies have far more
# The landmarks' keys count up from here. That is above every character's key, and a term's hash is no
# likelier to fall here than anywhere else.
_FIRST_KEY = 1 << 32


@dataclass(frozen=True, kw_only=True)
class Mixed(Words):
    """The `Representation` of texts by words and meaning.

    From `first_landmark` on, the space has a column and a weight for each landmark.
    """

    landmarks: Landmarks
    first_landmark: int
    share: float  # the share of a row's squared length that its landmarks take

    def vectors(self, batch: Batch) -> csr_array:
        return self.joined(super().vectors(batch), self.landmarks.rows(batch.embeddings()))

    def vectors_at(self, corpus: Corpus, rows: NDArray) -> csr_array:
        return self.joined(super().vectors_at(corpus, rows), self.landmarks.rows(corpus.embeddings(rows)))

    def joined(self, by_words: csr_array, by_meaning: csr_array) -> csr_array:
        """Put the rows of terms and of landmarks side by side. A document without an embedding has terms
        only.
        """
        lengths = np.sqrt(sparse.squared_lengths(by_meaning))
        weights = self.space.weights[self.first_landmark :][: len(self.landmarks)]
        shares = self.share * (lengths > 0)
        rows = sparse.scaled(
            sparse.unit_rows(sparse.scaled(by_meaning, None, weights)), lengths * np.sqrt(shares)
        )
        shifted = Rows(rows.indptr, rows.indices + self.first_landmark, rows.data)
        return sparse.scaled(by_words, np.sqrt(1 - shares)) + sparse.matrix_of(shifted, self.width)

    def plain(self) -> dict[str, Any]:
        landmarks = {name: getattr(self.landmarks, name) for name in Landmarks.__dataclass_fields__}
        own = {"landmarks": landmarks, "first_landmark": self.first_landmark, "share": self.share}
        return super().plain() | own | {"kind": "mixed"}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Mixed":
        own = {name: plain[name] for name in ("first_landmark", "share")}
        return cls(**vars(Words.from_plain(plain)), landmarks=Landmarks(**plain["landmarks"]), **own)


class Neighbourhood(NamedTuple):
    """Which of a sample's first embedded documents mean much the same."""

    rows: NDArray  # their rows in the sample
    points: Floats  # their embeddings, centred
    pairs: tuple[NDArray, NDArray]  # rows in the sample, pairing each document with each of its nearest

    @classmethod
    def of(cls, embeddings: NDArray) -> "Neighbourhood":
        rows = np.flatnonzero(embeddings.any(axis=1))[:MOST_LANDMARKS]
        points = centred(embeddings[rows], middle_of(embeddings[rows]))
        others = nearest(points, points, 1 + _NEIGHBOURS).rows[:, 1:]
        return cls(rows, points, (rows[np.nonzero(others >= 0)[0]], rows[others[others >= 0]]))

    def gap(self, by_words: csr_array) -> float:
        """The share of the pairs that have no term in common."""
        first, second = (side[: _GAP_ROWS * _NEIGHBOURS] for side in self.pairs)
        return float(np.sum(pair_products(by_words, first, by_words, second) == 0) / max(len(first), 1))

    def agreement(self, rows: NDArray, labels: NDArray) -> float:
        """How many more of the pairs share a cluster than by chance, with these labels for these rows."""
        first, second = (lookup(rows.astype(np.int64), side.astype(np.int64)) for side in self.pairs)
        is_labelled = (first >= 0) & (second >= 0)
        together = np.sum(is_labelled & (labels[first] == labels[second])) / max(is_labelled.sum(), 1)
        return float(together - np.square(np.bincount(labels) / len(labels)).sum())


@dataclass
class MixedSample(Sample):
    """A sample whose `vectors` join words and meaning. It also keeps the two parts."""

    mixed: Mixed
    by_words: csr_array
    by_meaning: csr_array
    judge: Neighbourhood | None  # if words lead, this chooses among the fits by words

    @classmethod
    def of(
        cls, sample: Sample, embeddings: NDArray, k: int, share: float, judge: Neighbourhood | None
    ) -> "MixedSample":
        landmarks = Landmarks.of(embeddings, k, share, _NEAR_IF_WORDS_LEAD if judge else MOST_NEAR)
        keys = np.append(sample.space.keys, _FIRST_KEY + np.arange(len(landmarks)))
        weights = np.append(sample.space.weights, np.ones(len(landmarks), np.float32))
        space = replace(sample.space, keys=keys, weights=weights)
        mixed = Mixed(space, landmarks=landmarks, first_landmark=len(sample.space.keys), share=share)
        by_words, by_meaning = sample.vectors, landmarks.rows(embeddings)
        to_learn = by_meaning if judge else by_meaning + _guessed(by_words, embeddings, landmarks)
        vectors = sparse.unit_rows(mixed.joined(sparse.widened(by_words, mixed.width), to_learn))
        distinct, same_as = distinct_rows(vectors)
        shared = sample.rows, sample.counts, sample.terms, space, vectors, distinct, same_as
        return cls(*shared, mixed, by_words, by_meaning, judge)

    def reweigh(self, words: Words) -> Words:
        mixed = replace(self.mixed, space=words.space, too_common=words.too_common)
        self.vectors = mixed.joined(self.terms.vectors(words.space), self.by_meaning)
        return mixed

    def originals(self) -> NDArray:
        """As for any sample, but texts with the same words are not reprints if their meanings differ much."""
        kept, rows = super().originals(), sparse.unit_rows(self.by_meaning)
        is_apart = sparse.squared_lengths(rows - rows[kept]) > 2 * (1 - _REPRINT_COSINE)
        return np.where(is_apart, np.arange(len(kept)), kept)


def _guessed(by_words: csr_array, embeddings: NDArray, landmarks: Landmarks) -> csr_array:
    """Guess landmark rows for the documents without an embedding, from embedded ones with the same terms.

    If they were clustered by their words alone, a corpus in two languages would split by language.
    """
    lacks = ~embeddings.any(axis=1)
    if not lacks.any():
        return csr_array((len(embeddings), len(landmarks)), dtype=np.float32)
    known = by_words[~lacks]
    by_term = sparse.scaled(known, None, 1 / (sparse.column_sums(known)[0] + _TERM_DAMPING)).T.tocsr()
    terms = sparse.multiply(by_term, centred(embeddings[~lacks], landmarks.middle))
    guesses = sparse.unit_rows(sparse.multiply(sparse.scaled(by_words, np.asarray(lacks, float)), terms))
    return landmarks.rows(guesses + landmarks.middle * guesses.any(axis=1, keepdims=True))
