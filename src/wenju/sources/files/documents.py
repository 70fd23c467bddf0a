"""Reads plain text, as one document or as a document on each line."""

from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode_file, doubt_about, lines_of
from wenju.sources.files import kinds
from wenju.sources.items import Document, Item, Note
from wenju.sources.limits import read_whole
from wenju.sources.origin import Origin


def read_plain(stream: Any, origin: Origin) -> Iterator[Item]:
    data = read_whole(stream)
    text, doubts = decode_file(data, origin)
    if doubts and kinds.kind_by_content(data) != "text":
        raise InputError(kinds.REFUSALS["binary"])
    yield from doubts
    yield origin.document(text.replace("\0", ""))


def read_each_line(stream: Any, origin: Origin) -> Iterator[Item]:
    """A document for each line that is not blank, numbered from 1."""
    if not origin.options.lines:
        yield Note(f"{origin.name} is the only text, so each of its lines is read as a document.")
    notes: list[Note] = []
    for number, line in enumerate(filter(str.strip, lines_of(stream, origin, notes)), 1):
        text = line.removesuffix("\n")
        if "\ufffd" in text:
            yield from doubt_about(text, origin.name)
        yield Document(f"{origin.prefix}{number}", text, {"text": text}, ("text",), numbered=True)
    yield from notes
