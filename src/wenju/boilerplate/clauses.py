"""Texts as runs of clauses, which are the unit in which boilerplate is learned and removed."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Hashes, Indexes
from wenju.boilerplate import kernels
from wenju.tokens import characters
from wenju.tokens.jieba_tables import tables

# A line that opens with one of these says where a text came from, in words that differ each time.
_BYLINE_LABELS = (
    *("发信人", "发信站", "来源", "稿源", "文章来源", "编辑", "责任编辑", "责编"),
    *("發信人", "發信站", "來源", "編輯", "責任編輯", "責編"),
)
_LONGEST_BYLINE = 75  # in weight: 25 Chinese characters


class Clauses(NamedTuple):
    """The clauses of some texts, in order. Each array has an entry for each clause."""

    texts: NDArray[np.intp]  # which text each is in
    starts: NDArray[np.int64]  # where in that text it starts
    keys: Hashes  # of its letters
    weights: Indexes  # its letters, a Chinese character counting as three
    lines: Indexes  # numbered through all the texts

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Clauses":
        codes, firsts = characters.join(texts)
        room = len(codes) // 2 + 1
        starts, weights, lines = np.empty((3, room), np.int32)
        keys = np.empty(room, np.int64)
        size = kernels.cut_clauses(codes, tables().folding, starts, keys, weights, lines)
        owners = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(starts[:size], firsts)))
        return cls(owners, starts[:size] - firsts[owners], keys[:size], weights[:size], lines[:size])

    def take(self, chosen: NDArray) -> "Clauses":
        return Clauses._make(column[chosen] for column in self)

    @property
    def opens_text(self) -> NDArray[np.bool_]:
        return np.diff(self.texts, prepend=-1) > 0

    def line_weights(self, chosen: NDArray[np.bool_] | bool = True) -> NDArray:
        """For each clause, the weight of the chosen clauses on its line."""
        return np.bincount(self.lines, self.weights * chosen)[self.lines]

    def byline_labels(self) -> NDArray[np.bool_]:
        """Which clauses are labels such as 来源 at the start of a short line."""
        is_label = np.isin(self.keys, _label_keys()) & (np.diff(self.lines, prepend=-1) > 0)
        return is_label & (self.line_weights() <= _LONGEST_BYLINE) if is_label.any() else is_label


@cache
def _label_keys() -> Hashes:
    return Clauses.of(_BYLINE_LABELS).keys
