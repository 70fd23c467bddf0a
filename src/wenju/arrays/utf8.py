"""Many texts in one array of UTF-8, so that kernels and files can take them without a Python string each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_spans
from wenju.arrays.kernels import Hashes
from wenju.arrays.sparse import gathered, offsets

_BYTES_PER_CHARACTER = 3  # at most, but for the rare ones past U+FFFF


class Utf8(NamedTuple):
    """Text i is data[starts[i]:ends[i]]."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Utf8":
        encoded = [text.encode("utf-8", "replace") for text in texts]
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

    def compact(self) -> "Utf8":
        """The same texts in an array that holds nothing else."""
        data, bounds = gathered(self.data, self.starts, self.ends)
        return Utf8(data, bounds[:-1], bounds[1:])

    def texts(self, characters: int | None = None) -> list[str]:
        """The whole texts, or only their first so many characters."""
        ends = (
            np.minimum(self.ends, self.starts + _BYTES_PER_CHARACTER * characters)
            if characters
            else self.ends
        )
        data, spans = self.data.data, zip(self.starts.tolist(), ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8", "ignore")[:characters] for start, end in spans]

    def hashes(self, prefix: str = "") -> Hashes:
        """The hash of each text, as if it had this prefix."""
        if not prefix:
            return hash_spans(self.data, self.starts, self.ends)
        return hash_spans(self.data, self.starts, self.ends, Utf8.of([prefix]).hashes()[0])
