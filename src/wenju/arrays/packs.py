"""Plain values as compressed bytes. A plain value is JSON that may also hold arrays and CSR matrices.

A pack is a run of Zstandard frames, each with its own checksum: first those of the arrays, then the JSON,
which says where they are. Its last 8 bytes give the JSON frame's length. Nothing is pickled.

An array's opening is one frame. The rest is cut into small frames, so that one text is quick to fetch, and
these have the opening as their dictionary, so that they still compress well.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray
from scipy.sparse import csr_array

_OPENING_BYTES, _FRAME_BYTES = 1 << 18, 1 << 15  # part of the format
_LEVEL = 2  # the next level saves 5% of Chinese text, and takes 70% longer


def pack(value: Any) -> bytes:
    frames: list[bytes] = []
    size = 0

    def stand_in(inner: Any) -> Any:
        """What the JSON holds in place of a value that it cannot. An array's frames are put aside."""
        nonlocal size
        if isinstance(inner, tuple):
            return list(inner)
        if isinstance(inner, np.generic):
            return inner.item()
        if isinstance(inner, csr_array):
            return {"$csr": [inner.data, inner.indices, inner.indptr, inner.shape]}
        data = np.ascontiguousarray(inner).reshape(-1).view(np.uint8).data
        own = [_compressor().compress(data[:_OPENING_BYTES])]
        if starts := range(_OPENING_BYTES, len(data), _FRAME_BYTES):
            compress = _compressor(_dictionary(data[:_OPENING_BYTES])).compress
            own += [compress(data[start : start + _FRAME_BYTES]) for start in starts]
        bounds = list(accumulate(map(len, own), initial=size))
        frames.extend(own)
        size = bounds[-1]
        return {"$array": [inner.dtype.str, inner.shape, bounds]}

    outline = _compressor().compress(orjson.dumps(value, default=stand_in))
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
        """An array of bytes in which only these spans are filled in. The rest of it must not be read."""
        stand_in = self.outline[name]["$array"]
        # Frame 0 is the opening, which is always filled in.
        first, last = ((places - _OPENING_BYTES) // _FRAME_BYTES + 1 for places in (starts, ends - 1))
        size = len(stand_in[2]) + 1
        opened = np.bincount(first.clip(1), minlength=size)
        closed = np.bincount((last + 1).clip(1), minlength=size)
        return self._array(stand_in, np.flatnonzero(np.cumsum(opened - closed) > 0).tolist())

    def filled(self, outline: Any) -> Any:
        """This piece of the outline with its arrays in place. Only dicts are searched for them."""
        if not isinstance(outline, dict):
            return outline
        if isinstance(stand_in := outline.get("$array"), list):
            return self._array(stand_in, range(1, len(stand_in[2]) - 1))
        if isinstance(stand_in := outline.get("$csr"), list):
            return csr_array(tuple(map(self.filled, stand_in[:3])), shape=tuple(stand_in[3]))
        return {name: self.filled(inner) for name, inner in outline.items()}

    def _array(self, stand_in: list, frames: Sequence[int]) -> NDArray:
        """The array with its opening and these later frames filled in."""
        dtype, shape, bounds = stand_in
        array, opening = np.empty(shape, dtype), self._decompress(self._content[bounds[0] : bounds[1]])
        data = array.reshape(-1).view(np.uint8).data
        data[: len(opening)] = opening
        if frames:
            decompress = zstandard.ZstdDecompressor(_dictionary(opening)).decompress
        for frame in frames:
            start = _OPENING_BYTES + (frame - 1) * _FRAME_BYTES
            data[start : start + _FRAME_BYTES] = decompress(self._content[bounds[frame] : bounds[frame + 1]])
        return array


def _compressor(dictionary: Any = None) -> Any:
    return zstandard.ZstdCompressor(_LEVEL, dictionary, write_checksum=True)


def _dictionary(opening: bytes | memoryview) -> Any:
    return zstandard.ZstdCompressionDict(bytes(opening), zstandard.DICT_TYPE_RAWCONTENT)
