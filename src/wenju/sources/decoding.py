"""Bytes to text."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.items import Note, ReadOptions
from wenju.sources.limits import LOADED_BYTES, read_whole, with_bounded_lines

_CANDIDATES = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs")
# chardet is shown the stretch that holds the first 64 bytes beyond plain ASCII. An ASCII opening, such as a
# page's head, says nothing, and a longer stretch is likelier to hold a damaged byte that misleads it.
_EVIDENCE = re.compile(rb"[\t-~]*+((?:[\t-~]{0,2000}+[^\t-~]){0,64})")


def encoding_of(data: bytes) -> str:
    import chardet

    start, end = _EVIDENCE.match(data).span(1)  # type: ignore[union-attr]  # It matches anything.
    start -= start % 4  # UTF-16 and UTF-32 must stay aligned.
    found = chardet.detect(
        data[start : end + 5],
        max_bytes=end - start + 4,
        include_encodings=_CANDIDATES,
        no_match_encoding="gb18030",
        compat_names=False,
    )
    return found["encoding"] or "gb18030"


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in `data`, without a byte-order mark. A damaged character becomes U+FFFD."""
    return data.decode(encoding or encoding_of(data), "replace").removeprefix("\ufeff")


def doubt_about(text: str) -> Iterator[Note]:
    """A note if the damage is more than a stray byte explains."""
    damaged = text.count("\ufffd")
    if damaged and 50 * damaged > len(text) - len(text.encode("ascii", "ignore")):
        yield Note("Some text has unreadable characters; if it looks wrong, set --encoding (such as cp1252).")


def open_text(
    stream: io.BufferedReader, encoding: str | None, newline: str | None = None
) -> io.TextIOWrapper:
    """`decode` for a peekable stream."""
    name = codecs.lookup(encoding or encoding_of(stream.peek())).name
    for mark in (codecs.BOM_UTF8, "\ufeff".encode(name, "ignore")):
        if stream.peek().startswith(mark):
            stream.read(len(mark))
    return io.TextIOWrapper(stream, name, "replace", newline)


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Any]:
    """The bytes of a file, or of standard input for "-". A fault becomes an InputError that names it."""
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        if path == "-":
            yield sys.stdin.buffer
        else:
            with open(path, "rb") as file:  # noqa: PTH123
                yield file
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}; check the path") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The whole text of a file, such as a dictionary."""
    ReadOptions(encoding)
    with opened(path) as stream:
        return decode(read_whole(stream, LOADED_BYTES), encoding)


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, or of standard input for "-", without their ends. Blank ones are kept."""
    ReadOptions(encoding)
    with opened(path) as stream:
        if stream.isatty():
            # Someone is typing: answer each line, without waiting for a buffer to fill.
            yield from (decode(line, encoding).rstrip("\r\n") for line in stream)
        else:
            yield from (line.removesuffix("\n") for line in open_text(with_bounded_lines(stream), encoding))
