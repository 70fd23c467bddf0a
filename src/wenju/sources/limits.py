"""The limits on input, and the streams that enforce them. docs/inputs.md and records.md state them."""

import io
from dataclasses import dataclass
from typing import Any

from wenju.runtime.errors import InputError

MB = 1 << 20
DOCUMENT_BYTES = 64 * MB
LOADED_BYTES = 1024 * MB
WORD_XML_BYTES = 256 * MB
FREE_EXPANSION = 256 * MB
EXPANSION_RATIO = 200
ARCHIVE_DEPTH = 6
VALUE_DEPTH = 100
WORKBOOK_BYTES = 512 * MB
WORKBOOK_RATIO = 100
"""Unpacking a workbook may take WORKBOOK_BYTES of memory, and this many times the file's size on top."""
LINE_BYTES = 100
"""The least that an unpacked line counts for: reading one costs time, however short it is."""
PAGE_NESTING = 100_000_000
"""The depths of all of a page's tags, summed: the parser's time grows with this."""
HEAD_BYTES = MB
_SMALL_FILE = 1 << 16


class ExpansionError(InputError):
    """Ends the reading of the outermost archive, not only of the member at fault."""


@dataclass(slots=True)
class Budget:
    """What one input file has unpacked to so far, with every archive inside it."""

    packed: int
    unpacked: int = 0

    def spend(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > max(FREE_EXPANSION, EXPANSION_RATIO * self.packed):
            raise ExpansionError(
                f"expands to more than {EXPANSION_RATIO} times its size: if you trust it, unpack it first"
            )

    def earn(self, size: int) -> None:
        self.packed += size


class _Watched(io.RawIOBase):
    def __init__(self, stream: Any, watch: Any) -> None:
        self.stream, self.watch, self.position = stream, watch, 0

    def tell(self) -> int:
        return self.position  # FastWARC asks, even of a pipe.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(min(len(buffer), HEAD_BYTES))
        if self.watch:
            self.watch(data)
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def peekable(stream: Any, watch: Any = None) -> io.BufferedReader:
    """A view whose first `peek` shows HEAD_BYTES, even of a pipe. `watch` is called with each block read.

    Closing the view leaves `stream` open.
    """
    return io.BufferedReader(_Watched(stream, watch), HEAD_BYTES)


def with_bounded_lines(stream: Any, budget: Budget | None = None) -> io.BufferedReader:
    """A peekable view that refuses an endless line, at no cost per line.

    Give the `budget` if the stream is being unpacked, so that a flood of short lines is refused too.
    """
    unbroken = 0

    def watch(data: bytes) -> None:
        nonlocal unbroken
        end = b"\n" if b"\n" in data else b"\r"
        first = data.find(end)
        if unbroken + (len(data) if first < 0 else first) > DOCUMENT_BYTES:
            raise InputError(
                f"a line is longer than {DOCUMENT_BYTES // MB} MB: write one record on each line"
            )
        unbroken = unbroken + len(data) if first < 0 else len(data) - data.rfind(end) - 1
        if budget:
            budget.spend(max(0, LINE_BYTES * data.count(end) - len(data)))

    return peekable(stream, watch)


def read_whole(stream: Any, limit: int = DOCUMENT_BYTES, watch: Any = None) -> bytes:
    """`watch` is told the size of each block of a stream that is not small."""
    data = stream.read(_SMALL_FILE)
    if len(data) < _SMALL_FILE:
        return data
    whole = io.BytesIO()
    while data:
        whole.write(data)
        if watch:
            watch(len(data))
        check_size(whole.tell(), limit)
        data = stream.read(MB)
    return whole.getvalue()


def check_size(size: int, limit: int = DOCUMENT_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"larger than {limit // MB} MB, the most that is read in one piece: "
            "split it, or give a record a line (JSON Lines, CSV or --lines)"
        )


def seekable(stream: Any) -> Any:
    """A file on disk as it is; anything else in memory."""
    if isinstance(getattr(stream, "raw", stream), io.FileIO) and stream.seekable():
        return stream
    return io.BytesIO(read_whole(stream, LOADED_BYTES))
