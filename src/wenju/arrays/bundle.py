"""Named arrays in one file: .npy records one after another, the first listing the names."""

import io
import math
import mmap
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_ALIGNMENT = 64
_PARSING = threading.Lock()  # NumPy parses headers with `ast`, which two threads at once can break in 3.11


class Place(NamedTuple):
    """Where one array's data is in the file."""

    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype


def pieces(arrays: Mapping[str, NDArray]) -> Iterator[bytes | memoryview]:
    """The file's content, without a copy of the data."""
    for array in (np.array(list(arrays)), *arrays.values()):
        yield from _record(array)


def layout(path: Path) -> dict[str, Place]:
    """Where each array is in the file. A truncated file raises ValueError."""
    with path.open("rb") as file:

        def next_place() -> Place:
            np.lib.format.read_magic(file)
            with _PARSING:
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            place, size = Place(file.tell(), shape, dtype), math.prod(shape) * dtype.itemsize
            file.seek(size + -size % _ALIGNMENT, io.SEEK_CUR)
            return place

        names = mapped(path, {"names": next_place()})["names"]
        return {name: next_place() for name in names.tolist()}


def write(path: Path, arrays: Mapping[str, NDArray]) -> dict[str, Place]:
    """Write the file, and return its `layout`."""
    with path.open("wb") as file:
        file.writelines(_record(np.array(list(arrays))))
        places = {}
        for name, array in arrays.items():
            header, data, padding = _record(array)
            places[name] = Place(file.tell() + len(header), array.shape, array.dtype)
            file.writelines([header, data, padding])
    return places


def mapped(path: Path, places: Mapping[str, Place] | None = None) -> dict[str, NDArray]:
    """The file's arrays, mapped copy-on-write. Give its `layout` if known, since that is slow to read."""
    places = places or layout(path)
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return {
        name: np.frombuffer(memory, dtype, math.prod(shape), offset).reshape(shape)
        for name, (offset, shape, dtype) in places.items()
    }


def _record(array: NDArray) -> tuple[bytes, memoryview, bytes]:
    """One array's header, data and padding."""
    array, header = np.ascontiguousarray(array), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return header.getvalue(), array.reshape(-1).view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)
