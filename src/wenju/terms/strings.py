"""Many short strings in two arrays, so that no Python string is made per word."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_spans
from wenju.arrays.sparse import gathered, offsets
from wenju.tokens import characters


class Strings(NamedTuple):
    """String i is codes[starts[i]:starts[i + 1]]."""

    codes: NDArray[np.uint32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Strings":
        codes, starts = characters.join(texts)
        return cls.cut(codes, starts[:-1], starts[1:] - 1)

    @classmethod
    def cut(cls, codes: NDArray[np.uint32], first: NDArray, last: NDArray) -> "Strings":
        """The spans codes[first[i]:last[i]]."""
        return cls(*gathered(codes, first, last))

    @classmethod
    def join(cls, parts: Sequence["Strings"]) -> "Strings":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.codes for part in parts]), offsets(lengths))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def take(self, indexes: NDArray) -> "Strings":
        return Strings.cut(self.codes, self.starts[indexes], self.starts[indexes + 1])

    def texts(self) -> list[str]:
        text = characters.text_of(self.codes)
        return [text[start:end] for start, end in pairwise(self.starts.tolist())]

    def hashes(self) -> NDArray[np.int64]:
        return hash_spans(self.codes, self.starts)
