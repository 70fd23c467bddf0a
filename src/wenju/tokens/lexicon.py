"""Word lists, and the trie that every tokenizer walks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.tokens import match_kernels
from wenju.tokens.dictionary import Entry
from wenju.tokens.folding import fold
from wenju.tokens.match_kernels import DIRECT, Trie
from wenju.tokens.scan_kernels import Codes

_SPARE_SLOTS = 1024  # so that the trie's hash table always has empty slots, at which a search can stop


class Words(NamedTuple):
    """A dictionary's folded words. Word i is codes[starts[i]:starts[i + 1]], which ends in a separator."""

    codes: Codes
    starts: NDArray[np.int64]
    counts: NDArray[np.float64]  # how often each word is used

    @classmethod
    def of(cls, entries: Sequence[Entry], folding: Codes, default_count: float = 1) -> "Words":
        folded = fold([word for word, _ in entries], folding)
        counts = np.array([default_count if count is None else count for _, count in entries], np.float64)
        return cls(folded.codes, folded.starts, counts)

    @property
    def total(self) -> float:
        return max(float(self.counts.sum()), 1.0)

    def plus(self, entries: Sequence[Entry], folding: Codes) -> "Words":
        """These words and the user's. One without a count gets a count that beats any way to split it."""
        # No split is likelier than the commonest word twice over.
        winning_count = math.ceil(self.counts.max() ** 2 / self.total) + 1
        added = Words.of(entries, folding, winning_count)
        return Words(
            np.concatenate([self.codes, added.codes]),
            np.concatenate([self.starts[:-1], added.starts + len(self.codes)]),
            np.concatenate([self.counts, added.counts]),
        )


def compile_trie(words: Words) -> NDArray[np.int64]:
    """Build the trie's table, of shape (slots, 2).

    Each slot has a node's key beside the bits of its score, so that one cache line serves both.
    """
    most_nodes = len(words.codes) - len(words.counts)  # one for each character that is no separator
    hashed_slots = 1 << (most_nodes + _SPARE_SLOTS).bit_length()
    nodes = np.zeros((DIRECT + hashed_slots, 2), np.int64)
    match_kernels.insert_words(trie_of(nodes, words), *words)
    return nodes


def trie_of(nodes: NDArray[np.int64], words: Words) -> Trie:
    """View the table from `compile_trie` as the Trie that the kernels take. Nothing is copied."""
    return Trie(nodes[:, 0], nodes.view(np.float64)[:, 1], -math.log(words.total))
