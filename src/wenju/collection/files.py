"""Files that are written once and never changed: spilled batches, and a result's batches and undo records."""

import mmap
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from wenju.arrays import bundle
from wenju.arrays.packs import Pack
from wenju.collection.batch import Arrays
from wenju.runtime.errors import InputError


class Spilled(NamedTuple):
    """A batch's arrays in a temporary folder, which lasts as long as something refers to it."""

    path: Path
    layout: dict[str, bundle.Place]
    folder: Any

    def open(self) -> Arrays:
        return bundle.mapped(self.path, self.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.open(),)  # The folder goes with this process, so another gets the arrays.


class Saved(NamedTuple):
    """A pack in a result's folder."""

    path: Path

    def open(self) -> Pack:
        try:
            with self.path.open("rb") as file:
                return Pack(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except FileNotFoundError:
            raise self.gone() from None

    def gone(self) -> InputError:
        return InputError(f"{self.path} was replaced or removed since the result was loaded: load it again")


def checksum(path: Path) -> int | None:
    """The file's CRC-32, or None if it cannot be read."""
    total, block = 0, memoryview(bytearray(1 << 20))
    try:
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(block):
                total = zlib.crc32(block[:size], total)
    except OSError:
        return None
    return total
