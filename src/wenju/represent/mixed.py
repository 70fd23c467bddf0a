"""Texts by their words and their meaning together: terms and landmarks side by side in one row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import hash_rows, number
from wenju.arrays.kernels import Rows
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.neighbors.dense import nearest
from wenju.neighbors.near import pair_products
from wenju.represent.landmarks import MOST_LANDMARKS, Landmarks, centred, middle_of
from wenju.represent.sample import Sample
from wenju.represent.words import Words
from wenju.settings import Settings

# Meaning's share of a row, fitted on labelled sets of a few thousand texts: see `meaning_share`.
LEAST_SHARE, MOST_SHARE = 0.08, 0.5
GAP_WEIGHT = 0.35
BREVITY_WEIGHT = 0.6
_GAP_ROWS, _GAP_NEIGHBOURS = 500, 10
_TERM_DAMPING = 1.0  # a term of one or two embedded texts says less about meaning
_USUAL_K = 8  # sets the size of the regions where k is still to be chosen
_REPRINT_COSINE = 0.45  # of landmark rows; copies with slightly different vectors have far more
_FIRST_KEY = (
    1 << 32
)  # of the landmarks in the space: above every character, and no likelier a hash than any other


@dataclass(frozen=True, kw_only=True)
class Mixed(Words):
    """From `first_landmark` on, the space has a column and a weight for each landmark."""

    landmarks: Landmarks
    first_landmark: int
    share: float  # of a row's squared length that is its meaning

    def vectors(self, batch: Batch) -> csr_array:
        return self.joined(super().vectors(batch), self.landmarks.rows(batch.embeddings()))

    def vectors_at(self, corpus: Corpus, rows: NDArray) -> csr_array:
        return self.joined(super().vectors_at(corpus, rows), self.landmarks.rows(corpus.embeddings(rows)))

    def joined(self, by_words: csr_array, by_meaning: csr_array) -> csr_array:
        """A document without an embedding goes by its words alone."""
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


@dataclass
class MixedSample(Sample):
    mixed: Mixed
    by_meaning: csr_array

    def reweigh(self, words: Words) -> Words:
        mixed = replace(self.mixed, space=words.space, too_common=words.too_common)
        self.vectors = mixed.joined(self.terms.vectors(words.space), self.by_meaning)
        return mixed

    def originals(self) -> NDArray:
        """Texts with the same words are no reprints if their vectors differ much."""
        kept, rows = super().originals(), sparse.unit_rows(self.by_meaning)
        is_apart = sparse.squared_lengths(rows - rows[kept]) > 2 * (1 - _REPRINT_COSINE)
        return np.where(is_apart, np.arange(len(kept)), kept)


def meaning_share(by_words: csr_array, embeddings: NDArray) -> float:
    """Meaning counts for more the less the words can tell.

    That is where texts have few terms, and where texts that mean much the same have no term in common, as in
    two languages.
    """
    present = np.flatnonzero(embeddings.any(axis=1))[:MOST_LANDMARKS]
    points, terms = centred(embeddings[present], middle_of(embeddings[present])), by_words[present]
    neighbours = nearest(points[:_GAP_ROWS], points, 1 + _GAP_NEIGHBOURS).rows[:, 1:]
    asked = np.nonzero(neighbours >= 0)[0]
    is_gap = pair_products(terms, asked, terms, neighbours[neighbours >= 0]) == 0
    gap, brevity = is_gap.sum() / max(len(asked), 1), len(present) / max(terms.nnz, 1)
    return float(min(LEAST_SHARE + GAP_WEIGHT * gap + BREVITY_WEIGHT * brevity, MOST_SHARE))


def _guessed(by_words: csr_array, embeddings: NDArray, landmarks: Landmarks) -> csr_array:
    """Rows of landmarks for the documents without an embedding, from those with one that use their terms.

    Learning from their words alone would split a pile by language after all.
    """
    lacks = ~embeddings.any(axis=1)
    if not lacks.any():
        return csr_array((len(embeddings), len(landmarks)), dtype=np.float32)
    known = by_words[~lacks]
    by_term = sparse.scaled(known, None, 1 / (sparse.column_sums(known)[0] + _TERM_DAMPING)).T.tocsr()
    terms = sparse.multiply(by_term, centred(embeddings[~lacks], landmarks.middle))
    guesses = sparse.unit_rows(sparse.multiply(sparse.scaled(by_words, lacks), terms))
    return landmarks.rows(guesses + landmarks.middle * guesses.any(axis=1, keepdims=True))


def with_meaning(sample: Sample, corpus: Corpus, settings: Settings) -> Sample:
    """The sample with its embeddings joined in, if the settings have any."""
    if not settings.has_meaning or not (embeddings := corpus.embeddings(sample.rows)).any():
        return sample
    low, high = settings.bounds
    landmarks = Landmarks.of(embeddings, int(np.clip(_USUAL_K, low, high)))
    keys = np.append(sample.space.keys, _FIRST_KEY + np.arange(len(landmarks)))
    weights = np.append(sample.space.weights, np.ones(len(landmarks), np.float32))
    space, by_meaning = replace(sample.space, keys=keys, weights=weights), landmarks.rows(embeddings)
    share = meaning_share(sample.vectors, embeddings)
    mixed = Mixed(space, landmarks=landmarks, first_landmark=len(sample.space.keys), share=share)
    to_learn = by_meaning + _guessed(sample.vectors, embeddings, landmarks)
    vectors = sparse.unit_rows(mixed.joined(sparse.widened(sample.vectors, mixed.width), to_learn))
    _, firsts, ids = number(hash_rows(vectors))
    distinct = firsts[np.diff(vectors.indptr)[firsts] > 0]
    return MixedSample(
        sample.rows, sample.counts, sample.terms, space, vectors, distinct, firsts[ids], mixed, by_meaning
    )
