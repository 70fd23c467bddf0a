"""Named arrays in one file: .npy records one after another, the first listing the names."""

import io
import math
import mmap
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_ALIGNMENT = 64
_PARSING = threading.Lock()  # NumPy parses headers with `ast`, which two threads at once can break in 3.11


def pieces(arrays: Mapping[str, NDArray]) -> Iterator[bytes | memoryview]:
    """The file's content, without a copy of the data."""
    for array in map(np.ascontiguousarray, (np.array(list(arrays)), *arrays.values())):
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
        yield header.getvalue()
        yield array.reshape(-1).view(np.uint8).data
        yield bytes(-array.nbytes % _ALIGNMENT)


def mapped(path: Path) -> dict[str, NDArray]:
    """Map the file copy-on-write, so that kernels see ordinary arrays. A truncated one raises ValueError."""
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

        def next_array() -> NDArray:
            np.lib.format.read_magic(file)
            with _PARSING:
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            array = np.frombuffer(memory, dtype, math.prod(shape), file.tell()).reshape(shape)
            file.seek(array.nbytes + -array.nbytes % _ALIGNMENT, io.SEEK_CUR)
            return array

        return {name: next_array() for name in next_array().tolist()}
