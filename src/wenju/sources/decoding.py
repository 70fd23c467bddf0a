"""Turns bytes into text. One call of chardet names a file's encoding, and Python's codecs read it."""

import codecs
import io
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice
from wenju.sources.items import Item, Note, ReadOptions
from wenju.sources.limits import HEAD_BYTES, LOADED_BYTES, peekable, read_whole, with_bounded_lines
from wenju.sources.origin import Origin

_UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_MULTIBYTE = (*_UNICODE, "gb18030", "cp950", "cp932", "euc_jis_2004", "cp949")
_CANDIDATES = (*_MULTIBYTE, "cp1252", "cp1251")
_DEFAULT = "gb18030"
# The encodings that are possible when bytes pair up as in GB2312. With fewer candidates, chardet is quicker
# and less often wrong.
_PAIRED = (*_UNICODE, "gb18030", "euc_jis_2004", "cp949", "cp1251")
# A label, or chardet's answer, and the encoding that files under that name are really written in.
_MEANT = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "big5hkscs": "cp950",
    "shift_jis": "cp932",
    "euc_jp": "euc_jis_2004",
    "euc_kr": "cp949",
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
}
# The zero byte is left out, since it is a sign of UTF-16.
_ASCII = bytes(range(1, 128))
# chardet sees this many bytes. With more, English or markup outweighs a few Chinese words; with fewer, it
# misses Japanese.
_WINDOW_BYTES = 80
_PAIRS_WINDOW_BYTES = 4096
# Bytes pair up if they hold over _CHANCE_PAIRS GB2312 characters, plus _PAIRS_PER_STRAY for each that is
# none. GBK has a few characters that GB2312 lacks, and Western text has a few accents side by side.
_PAIRS_PER_STRAY, _CHANCE_PAIRS = 8, 2
# Below this confidence, chardet's answer is often wrong. Much cp1252 text scores only a little more.
_UNSURE = 0.04
# This confidence overrules a declared charset. Wrong answers seldom reach it.
_SURE = 0.2
# The search for the first byte beyond ASCII gives up in a line this long, to bound its memory.
_LONGEST_ASCII_LINE = 4 * HEAD_BYTES
# Text is decoded this many characters at a time.
_BLOCK_CHARACTERS = 1 << 15
# A note about doubtful files names at most this many.
_FILES_NAMED = 20


class Doubt(Note):
    """A note that a file's text may be wrong: the cause, a colon, and the file's name."""


def detect(data: bytes, candidates: tuple[str, ...]) -> tuple[str, float]:
    """chardet's answer and its confidence, or GB18030 and 0 if it is unsure."""
    import chardet

    start = len(data) - len(data.lstrip(_ASCII))
    start -= start % 4  # UTF-16 and UTF-32 must stay aligned.
    found = chardet.detect(
        data[start : start + _WINDOW_BYTES + 1],  # One more byte tells it that the file goes on.
        max_bytes=_WINDOW_BYTES,
        include_encodings=candidates,
        no_match_encoding=None,
        compat_names=False,
    )
    name, confidence = found["encoding"], found["confidence"]
    least = _SURE if candidates is _PAIRED and name != _DEFAULT else _UNSURE
    return (_MEANT.get(name, name), confidence) if name and confidence >= least else (_DEFAULT, 0)


def _pairs_up(data: bytes) -> bool:
    """Whether nearly all of the opening's bytes beyond ASCII are GB2312 characters."""
    text = data.lstrip(_ASCII)[:_PAIRS_WINDOW_BYTES].decode("gb2312", "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return beyond_ascii > _CHANCE_PAIRS + _PAIRS_PER_STRAY * text.count("\ufffd")


def encoding_of(data: bytes, origin: Origin, notes: list[Note], declared: str | None = None) -> str:
    """The encoding to read `data` in. If it is in doubt, a note that names the file joins `notes`.

    `declared` is the charset that a page or a message states.
    """
    if origin.options.encoding:
        return origin.options.encoding
    declared = codec_for(declared) or codec_for(origin.options.usual_encoding)
    if is_ascii(data):
        return declared or "utf-8"
    # If a rarer charset is declared, only a multibyte one may overrule it: chardet would be sure that Polish,
    # say, is cp1252.
    candidates = _MULTIBYTE if declared not in (None, *_CANDIDATES) else _CANDIDATES
    encoding, confidence = detect(data, _PAIRED if not declared and _pairs_up(data) else candidates)
    is_doubtful = not confidence
    if declared and confidence < _SURE:
        encoding, is_doubtful = declared, bool(confidence) and encoding != declared
    if is_doubtful:
        cause = f"The encoding is unclear, and was taken for {encoding} (--encoding sets another)"
        notes.append(Doubt(f"{cause}: {origin.name}"))
    return encoding


def codec_for(label: str | None) -> str | None:
    """Python's name for a declared charset, or None if it is unknown or does not extend ASCII.

    The label itself was read as ASCII, so one that says UTF-16 must be wrong.
    """
    if not label:
        return None
    try:
        name = codecs.lookup(label.lower().removeprefix("x-")).name
        return _MEANT.get(name, name) if b"<a>".decode(name) == "<a>" else None
    except (LookupError, ValueError):
        return None


def is_ascii(data: bytes) -> bool:
    """Whether `data` reads alike in every candidate encoding, so that there is nothing to detect."""
    return data.isascii() and b"\0" not in data


def ascii_in(data: bytes) -> str:
    """The ASCII in text of any encoding: enough to tell JSON or markup by."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in `data`, without a byte-order mark. A damaged character becomes U+FFFD."""
    return data.decode(encoding or encoding_of(data, _unnamed(None), []), "replace").removeprefix("\ufeff")


def decode_file(
    data: bytes, origin: Origin, declared: str | None = None, check_damage: bool = True
) -> tuple[str, list[Note]]:
    """The text, and a note that names the file if the text may be wrong."""
    notes: list[Note] = []
    text = decode(data, encoding_of(data, origin, notes, declared))
    if check_damage and "\ufffd" in text:
        notes = list(doubt_about(text, origin.name))
    return text, notes


def doubt_about(text: str, source: str = "the input") -> Iterator[Note]:
    """Yield a note if the text has any unreadable character. One lost byte can garble those around it."""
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


def parts_of(
    stream: io.BufferedReader, origin: Origin, notes: list[Note], declared: str | None = None
) -> Iterator[tuple[io.BufferedReader, str]]:
    """Yield the stream as runs of whole lines, each with its encoding.

    An ASCII opening comes block by block, and the rest as one run. So the encoding is detected at the first
    byte beyond ASCII, however late that comes, even in a pipe.
    """
    head = b""
    while len(head) < _LONGEST_ASCII_LINE and (block := stream.read1(HEAD_BYTES)):
        head += block
        ready = head[:-_WINDOW_BYTES]  # The end is held back, so that chardet gets a full window.
        if not is_ascii(ready):
            break
        if end := ready.rfind(b"\n") + 1 or ready.rfind(b"\r", 0, -1) + 1:
            yield io.BufferedReader(io.BytesIO(ready[:end]), end), encoding_of(ready, origin, notes, declared)
            head = head[end:]
    opening = io.BytesIO(head)
    rest = SimpleNamespace(read=lambda size: opening.read(size) or stream.read1(size))
    yield peekable(rest), encoding_of(head, origin, notes, declared)


def open_text(stream: io.BufferedReader, encoding: str, newline: str | None = None) -> io.TextIOWrapper:
    """A peekable stream as text, without a byte-order mark. A damaged character becomes U+FFFD."""
    name = codecs.lookup(encoding).name
    for mark in (codecs.BOM_UTF8, "\ufeff".encode(name, "ignore")):
        if stream.peek().startswith(mark):
            stream.read(len(mark))
    return io.TextIOWrapper(stream, name, "replace", newline)


def lines_of(stream: Any, origin: Origin, notes: list[Note], newline: str | None = None) -> Iterator[str]:
    """The lines of a stream, with their ends, within the limits. `notes` is complete once they are read."""
    parts = parts_of(with_bounded_lines(stream, origin.budget if origin.depth else None), origin, notes)
    texts = (open_text(part, encoding, newline) for part, encoding in parts)
    return chain.from_iterable(chain.from_iterable(map(_blocks, texts)))


def _blocks(text: io.TextIOWrapper) -> Iterator[io.StringIO]:
    """Yield runs of whole lines. Read line by line, TextIOWrapper would fetch only 8 KB at a time."""
    while block := text.read(_BLOCK_CHARACTERS) + text.readline():
        yield io.StringIO(block, newline="")


def _unnamed(encoding: str | None) -> Origin:
    return Origin("the input", "", ReadOptions(encoding))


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
    """The whole text of a word list. It may be too short for chardet, and is usually Chinese."""
    origin = Origin(os.fspath(path), "", ReadOptions(encoding, usual_encoding=_DEFAULT))
    with opened(path) as stream:
        text, notes = decode_file(read_whole(stream, LOADED_BYTES), origin)
    if notes:
        notice(f"{origin.name} may be misread: save it as UTF-8.")
    return text


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, or of standard input for "-", without their ends. Blank ones are kept."""
    origin = _unnamed(encoding)
    with opened(path) as stream:
        if stream.isatty():
            # Someone is typing: answer each line, without waiting for a buffer to fill.
            yield from (decode(line, encoding).rstrip("\r\n") for line in stream)
        else:
            yield from (line.removesuffix("\n") for line in lines_of(stream, origin, []))
