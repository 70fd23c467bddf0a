"""Texts as unit rows of weighted terms."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Floats, Hashes
from wenju.collection.assignments import Why
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.kmeans import novelty, topics
from wenju.represent.sample import MOST_DOCUMENTS, least_frequencies
from wenju.settings import Settings
from wenju.terms.rules import Rules, is_character
from wenju.terms.space import CHARACTER_WEIGHT, Space, TermCounts

# A taught centre takes a text that scores this share of its typical member's cosine. With less, a small
# centre would take texts that merely fit nothing else.
_LEAST_SHARE = 0.5
_MUCH_ALIKE = 0.25  # only texts on one matter reach this cosine, so no centre needs to ask for more


@dataclass(frozen=True)
class Words:
    """The `Representation` of texts by their terms. A score is a cosine."""

    space: Space
    is_classic: bool = False  # whether a centre is the plain mean of its members, as under --method classic
    too_common: Hashes = field(default_factory=lambda: np.zeros(0, np.int64))  # terms that --max-df shut out

    unrelated = 0.0

    @property
    def width(self) -> int:
        return len(self.space.keys)

    def vectors(self, batch: Batch) -> csr_array:
        return self.space.vectors(batch.counts())

    def vectors_at(self, corpus: Corpus, rows: NDArray) -> csr_array:
        """The vectors of the corpus's documents at these rows."""
        return self.space.vectors(corpus.counts(rows))

    def centres(self, sums: csr_array, sizes: NDArray) -> Floats:
        if self.is_classic:
            return sparse.unit_rows(sums).astype(np.float32).toarray(order="F")
        return topics.freeze(sums)

    def sums_for(self, centres: Floats, lengths: NDArray) -> csr_array:
        """Sums that give these unit centres. `lengths` says about how long each was before scaling."""
        # Scaling by a power of two causes no rounding error.
        stretched = sparse.scaled(csr_array(centres.astype(np.float32)), 2 ** np.round(np.log2(lengths)))
        return stretched if self.is_classic else stretched.power(1 / topics.CENTRE_POWER)

    def scores(self, vectors: csr_array, centres: Floats) -> Floats:
        return np.minimum(sparse.multiply(vectors, centres.T), 1)

    def gains(self, centres: Floats, sums: csr_array, sizes: NDArray, added: int) -> Floats:
        scale = novelty.background(sums, centres[:-added])
        return np.append(
            np.ones(len(sizes) - added), novelty.gains_of(centres[-added:], sizes[-added:], *scale)
        )

    def least_score(self, vectors: csr_array) -> float:
        together = np.zeros(vectors.shape[0], np.int32)
        scores = topics.held_out_scores(vectors, together, sparse.group_sums(vectors, together, 1))
        # A few documents say little about what else belongs with them, so their lower limit is higher.
        return float(np.clip(_LEAST_SHARE * np.median(scores), _MUCH_ALIKE / len(scores) ** 0.5, _MUCH_ALIKE))

    def why_unrelated(self, batch: Batch) -> list[int]:
        counts = batch.counts()
        has_terms = counts.matrix @ (np.diff(self.space.rules.terms(counts.words.folded).starts) > 0)
        reasons: list[int] = []
        for terms, text in zip(has_terms, batch.texts(), strict=True):
            if terms:
                reasons.append(Why.UNKNOWN_TERMS)
            else:
                reasons.append(Why.NO_TERMS if text.strip() else Why.BLANK)
        return reasons

    def extended(self, corpus: Corpus, rows: NDArray, settings: Settings) -> "Words":
        """Add the documents' new terms, with the weight that unknown terms have in a vector's length."""
        space, rows = self.space, corpus.distinct(rows)[:MOST_DOCUMENTS]
        terms = TermCounts(corpus.counts(rows), space.rules)
        is_known = lookup(np.concatenate([space.keys, self.too_common]), terms.keys) >= 0
        is_frequent = terms.frequencies >= least_frequencies(len(rows), settings)[0]
        keys = np.sort(terms.keys[~is_known & is_frequent])
        rare_weight = space.unknown_weight or space.weights.max()
        weights = np.where(is_character(keys), CHARACTER_WEIGHT, 1) * rare_weight
        keys, weights = np.append(space.keys, keys), np.append(space.weights, weights)
        return replace(self, space=replace(space, keys=keys, weights=weights.astype(np.float32)))

    def plain(self) -> dict[str, Any]:
        space = asdict(self.space)
        return {"kind": "words", "space": space, "is_classic": self.is_classic, "too_common": self.too_common}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Words":
        space, rules = dict(plain["space"]), dict(plain["space"]["rules"])
        rules |= {name: tuple(rules[name]) for name in ("stop_words", "kept_words")}
        space["rules"] = Rules(**rules)
        return cls(Space(**space), plain["is_classic"], plain["too_common"])
