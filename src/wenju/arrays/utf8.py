"""Many texts in one array of UTF-8, so that kernels and files can take them without a Python string each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import kernels
from wenju.arrays.kernels import Hashes
from wenju.arrays.sparse import offsets


class Utf8(NamedTuple):
    """Text i is data[starts[i]:ends[i]]."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Utf8":
        encoded = [text.encode(errors="replace") for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls.end_to_end(np.frombuffer(bytearray().join(encoded), np.uint8), lengths)

    @classmethod
    def end_to_end(cls, data: NDArray[np.uint8], lengths: NDArray) -> "Utf8":
        bounds = offsets(lengths)
        return cls(data, bounds[:-1], bounds[1:])

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.ends - self.starts

    def take(self, rows: NDArray | slice) -> "Utf8":
        return Utf8(self.data, self.starts[rows], self.ends[rows])

    def texts(self, characters: int | None = None) -> list[str]:
        """The whole texts, or only their first so many characters."""
        ends = np.minimum(self.ends, self.starts + 3 * characters) if characters else self.ends
        data, spans = self.data.data, zip(self.starts.tolist(), ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8", "ignore")[:characters] for start, end in spans]

    def hashes(self) -> Hashes:
        hashes = np.empty(len(self.starts), np.int64)
        kernels.hash_texts(self.data, self.starts, self.ends, hashes)
        return hashes
