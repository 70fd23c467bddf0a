"""Bytes to text."""

import codecs
import io
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.encodings import Guess, guess_encoding
from wenju.sources.items import Item, Note, ReadOptions
from wenju.sources.limits import HEAD_BYTES, LOADED_BYTES, read_whole, with_bounded_lines
from wenju.sources.origin import Origin

_REPLACE = "wenju.replace"
_FILES_NAMED = 20


class Doubt(Note):
    """A note that a file's text may be wrong: the cause, a colon, and the file's name."""


def _replace(error: UnicodeError) -> tuple[str, int]:
    """U+FFFD for a damaged character. Python's codecs lack the euro of GBK and Hong Kong's part of Big5."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and pair[0] == 0x80:
        return "€", error.start + 1
    if error.encoding == "cp950" and not (character := pair.decode("big5hkscs", "ignore")).isascii():
        return character, error.start + 2
    return "\ufffd", error.end


codecs.register_error(_REPLACE, _replace)


def encoding_of(data: bytes, declared: str | None = None) -> str:
    return guess_encoding(data, declared).encoding


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in `data`, without a byte-order mark. A damaged character becomes U+FFFD."""
    return data.decode(encoding or encoding_of(data), _REPLACE).removeprefix("\ufeff")


def decode_file(
    data: bytes, origin: Origin, declared: str | None = None, check_damage: bool = True
) -> tuple[str, list[Note]]:
    """The text, and a note that names the file if the text may be wrong."""
    if origin.options.encoding:
        text, notes = decode(data, origin.options.encoding), []
    else:
        guess = guess_encoding(data, declared)
        text, notes = decode(data, guess.encoding), _doubt_about_guess(guess, origin)
    return text, (list(doubt_about(text, origin.name)) if check_damage else []) or notes


def doubt_about_opening(head: bytes, origin: Origin) -> list[Note]:
    """A note if `open_text` will be unsure of the encoding of a stream that starts so."""
    return [] if origin.options.encoding else _doubt_about_guess(guess_encoding(head), origin)


def _doubt_about_guess(guess: Guess, origin: Origin) -> list[Note]:
    cause = f"The encoding is unclear, and was taken for {guess.encoding} (--encoding sets another)"
    return [Doubt(f"{cause}: {origin.name}")] if guess.is_doubtful else []


def doubt_about(text: str, source: str = "the input") -> Iterator[Note]:
    """A note if there is damage. One lost byte can garble the characters around it, so any counts."""
    if "\ufffd" in text:
        yield Doubt(f"Unreadable characters, from damage or a wrong encoding (see --encoding): {source}")


def with_doubts_joined(items: Iterable[Item]) -> Iterator[Item]:
    """The items of many files, with one note for each cause of doubt instead of one for each file."""
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for item in items:
        if type(item) is Doubt:
            cause, _, source = item.message.partition(": ")
            sources[cause][source] = None
        else:
            yield item
    for cause, names in sources.items():
        more = f" and {len(names) - _FILES_NAMED} more" if len(names) > _FILES_NAMED else ""
        yield Note(f"{cause}: {', '.join(islice(names, _FILES_NAMED))}{more}")


class _Recoded(io.RawIOBase):
    """A stream as UTF-8. Its encoding is judged at the first block that is not plain ASCII."""

    def __init__(self, stream: io.BufferedReader, declared: str | None) -> None:
        self._stream, self._declared = stream, declared
        self._decoder: codecs.IncrementalDecoder | None = None
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._ready.readinto(buffer)):
            block = self._stream.read(HEAD_BYTES)
            if not self._decoder and not block.isascii():
                block += self._stream.read(HEAD_BYTES)  # The evidence may start at the block's last byte.
                self._decoder = codecs.getincrementaldecoder(encoding_of(block, self._declared))(_REPLACE)
            recoded = self._decoder.decode(block, not block).encode() if self._decoder else block
            if not (block or recoded):
                break
            self._ready = io.BytesIO(recoded)
        return size


def with_encoding(
    stream: io.BufferedReader, encoding: str | None, declared: str | None = None
) -> tuple[io.BufferedReader, str]:
    """A peekable stream and its encoding, even if its first byte beyond ASCII comes late."""
    head = stream.peek()
    first_half = head[: HEAD_BYTES // 2]
    if not encoding and len(head) > len(first_half) and first_half.isascii() and b"\0" not in first_half:
        return io.BufferedReader(_Recoded(stream, declared), HEAD_BYTES), "utf-8"
    return stream, encoding or encoding_of(head, declared)


def open_text(
    stream: io.BufferedReader, encoding: str | None, newline: str | None = None, declared: str | None = None
) -> io.TextIOWrapper:
    """`decode` for a peekable stream."""
    stream, encoding = with_encoding(stream, encoding, declared)
    name = codecs.lookup(encoding).name
    for mark in (codecs.BOM_UTF8, "\ufeff".encode(name, "ignore")):
        if stream.peek().startswith(mark):
            stream.read(len(mark))
    return io.TextIOWrapper(stream, name, _REPLACE, newline)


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
