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


class Words(NamedTuple):
    """Folded words, each followed by a separator."""

    codes: Codes
    starts: NDArray[np.int64]
    counts: NDArray[np.float64]

    @classmethod
    def of(cls, entries: Sequence[Entry], folding: Codes, default_count: float = 1) -> "Words":
        folded = fold([word for word, _ in entries], folding)
        counts = np.array([default_count if count is None else count for _, count in entries], np.float64)
        return cls(folded.codes, folded.starts, counts)

    @property
    def total(self) -> float:
        return max(float(self.counts.sum()), 1.0)

    def plus(self, entries: Sequence[Entry], folding: Codes) -> "Words":
        """With the user's words. One without a count gets a count that beats any way to split it."""
        added = Words.of(entries, folding, math.ceil(self.counts.max() ** 2 / self.total) + 1)
        return Words(
            np.concatenate([self.codes, added.codes]),
            np.concatenate([self.starts[:-1], added.starts + len(self.codes)]),
            np.concatenate([self.counts, added.counts]),
        )


def compile_trie(words: Words) -> NDArray[np.int64]:
    """The nodes, as (slots, 2): a key beside its score's bits, so that one cache line serves both."""
    most_nodes = len(words.codes) - len(words.counts)
    nodes = np.zeros((DIRECT + (1 << (most_nodes + 1024).bit_length()), 2), np.int64)
    match_kernels.insert_words(trie_of(nodes, words), *words)
    return nodes


def trie_of(nodes: NDArray[np.int64], words: Words) -> Trie:
    return Trie(nodes[:, 0], nodes.view(np.float64)[:, 1], -math.log(words.total))
