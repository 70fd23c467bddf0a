"""Plain values as compressed bytes. A plain value is JSON that may also hold arrays and CSR matrices.

A pack is a run of Zstandard frames, each with its own checksum: first those of the arrays, then the JSON,
which says where they are. Its last 8 bytes give the JSON frame's length. Nothing is pickled.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray
from scipy.sparse import csr_array

_FRAME_BYTES = 1 << 17  # large enough to compress well, and small enough that one text is quick to fetch


def pack(value: Any) -> bytes:
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    frames: list[bytes] = []
    size = 0

    def stand_in(inner: Any) -> Any:
        nonlocal size
        if isinstance(inner, tuple):
            return list(inner)
        if isinstance(inner, np.generic):
            return inner.item()
        if isinstance(inner, csr_array):
            return {"$csr": [inner.data, inner.indices, inner.indptr, inner.shape]}
        data = np.ascontiguousarray(inner).reshape(-1).view(np.uint8).data
        own = [compress(data[start : start + _FRAME_BYTES]) for start in range(0, len(data), _FRAME_BYTES)]
        bounds = list(accumulate(map(len, own), initial=size))
        frames.extend(own)
        size = bounds[-1]
        return {"$array": [inner.dtype.str, inner.shape, bounds]}

    outline = compress(orjson.dumps(value, default=stand_in))
    return b"".join([*frames, outline, len(outline).to_bytes(8, "little")])


def unpack(content: Any) -> Any:
    opened = Pack(content)
    return opened.filled(opened.outline)


class Pack:
    """A pack whose arrays are decompressed only when they are asked for. `content` may be a mapped file."""

    def __init__(self, content: Any) -> None:
        self._content = content
        self._decompress = zstandard.ZstdDecompressor().decompress
        length = int.from_bytes(content[-8:], "little")
        self.outline = orjson.loads(self._decompress(content[-8 - length : -8]))

    def __contains__(self, name: str) -> bool:
        return name in self.outline

    def __getitem__(self, name: str) -> Any:
        return self.filled(self.outline[name])

    def part(self, name: str, starts: NDArray, ends: NDArray) -> NDArray:
        """An array of bytes in which only these spans are sure to be filled in."""
        stand_in = self.outline[name]["$array"]
        open_spans = np.zeros(len(stand_in[2]) + 1, np.int64)
        np.add.at(open_spans, starts // _FRAME_BYTES, 1)
        np.add.at(open_spans, -(-ends // _FRAME_BYTES), -1)
        return self._array(stand_in, iter(np.flatnonzero(np.cumsum(open_spans)).tolist()))

    def filled(self, outline: Any) -> Any:
        """This piece of the outline with its arrays in place. Only dicts are searched for them."""
        if not isinstance(outline, dict):
            return outline
        if isinstance(stand_in := outline.get("$array"), list):
            return self._array(stand_in, iter(range(len(stand_in[2]) - 1)))
        if isinstance(stand_in := outline.get("$csr"), list):
            return csr_array(tuple(map(self.filled, stand_in[:3])), shape=tuple(stand_in[3]))
        return {name: self.filled(inner) for name, inner in outline.items()}

    def _array(self, stand_in: list, frames: Iterator[int]) -> NDArray:
        dtype, shape, bounds = stand_in
        array = np.zeros(shape, dtype)
        data = array.reshape(-1).view(np.uint8).data
        for frame in frames:
            content = self._decompress(self._content[bounds[frame] : bounds[frame + 1]])
            data[frame * _FRAME_BYTES : frame * _FRAME_BYTES + len(content)] = content
        return array
