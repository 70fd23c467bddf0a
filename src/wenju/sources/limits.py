"""The limits on input, and the streams that enforce them. docs/inputs.md and records.md state them."""

import io
from dataclasses import dataclass
from typing import Any

from wenju.runtime.errors import InputError

MB = 1 << 20
# The largest document, and the longest line.
DOCUMENT_BYTES = 64 * MB
# The largest file of a format that must be loaded whole, such as a JSON array, a workbook or a PDF.
LOADED_BYTES = 1024 * MB
# The largest part of a Word file. Its markup is several times the size of its text.
WORD_XML_BYTES = 256 * MB
# A file may unpack to FREE_EXPANSION bytes, or to EXPANSION_RATIO times its size if that is more.
FREE_EXPANSION = 256 * MB
EXPANSION_RATIO = 200
# Archives may be nested ARCHIVE_DEPTH deep, and JSON values or XML elements VALUE_DEPTH deep.
ARCHIVE_DEPTH = 6
VALUE_DEPTH = 100
# Unpacking a workbook may take WORKBOOK_BYTES of memory, plus WORKBOOK_RATIO times the file's size.
WORKBOOK_BYTES = 512 * MB
WORKBOOK_RATIO = 100
# An unpacked line counts as at least this many bytes, since even a short one costs time to read.
LINE_BYTES = 100
# The limit on the summed depths of a page's tags, which the parser's time grows with.
PAGE_NESTING = 100_000_000
# How much of a stream can be looked at before it is read.
HEAD_BYTES = MB
# Most documents are smaller than this, and are read in one call.
_SMALL_FILE = 1 << 16


class ExpansionError(InputError):
    """Ends the reading of the outermost archive, not only of the member at fault."""


@dataclass(slots=True)
class Budget:
    """The size of one input file, and the bytes that it and all archives inside it have unpacked to."""

    packed: int
    unpacked: int = 0

    def spend(self, size: int) -> None:
        """Count unpacked bytes, and raise ExpansionError past the limit."""
        self.unpacked += size
        if self.unpacked > max(FREE_EXPANSION, EXPANSION_RATIO * self.packed):
            raise ExpansionError(
                f"expands to more than {EXPANSION_RATIO} times its size: if you trust it, unpack it first"
            )

    def earn(self, size: int) -> None:
        """Count packed bytes, for a pipe whose size is not known at the start."""
        self.packed += size


class _Watched(io.RawIOBase):
    """A raw stream that shows each block to `watch` as it is read."""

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
    unbroken = 0  # This counts the bytes since the last line end.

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
    """All of a stream's bytes, up to `limit`. Unless it is small, `watch` is told each block's size."""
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
    """A stream that can seek: a file on disk as it is, and anything else copied into memory."""
    if isinstance(getattr(stream, "raw", stream), io.FileIO) and stream.seekable():
        return stream
    return io.BytesIO(read_whole(stream, LOADED_BYTES))
