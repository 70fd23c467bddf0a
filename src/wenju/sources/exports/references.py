"""Reads lists of papers as library databases export them, with a tagged line for each field."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import lines_of
from wenju.sources.exports.reference_styles import COLUMN_OF_TAG, Style, style_of
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.origin import Origin
from wenju.sources.tables.records import Record, read_records

# The style is told from this many lines.
_OPENING_LINES = 500
# These tags give the file's name and version, or end a record or the file. They are no fields.
_ABOUT_THE_FILE = frozenset({"FN", "VR", "ER", "EF"})


def read_references(stream: Any, origin: Origin) -> Iterator[Item]:
    notes: list[Note] = []
    text = lines_of(stream, origin, notes)
    opening = list(islice(text, _OPENING_LINES))
    style = style_of("".join(opening).lstrip())
    if not style:
        raise InputError("references in a style that is not known: export them as RIS")
    yield from read_records(_records(chain(opening, text), style, origin.name), origin)
    yield from notes


def _records(lines: Iterable[str], style: Style, source: str) -> Iterator[Record | Skipped]:
    fields: dict[str, list[str]] = {}
    column = ""
    for number, line in enumerate(lines, 1):
        # Exports are often joined end to end, each with its byte-order mark.
        line = line.rstrip().lstrip("\ufeff")
        field = style.field.match(line)
        if field and field[1] == style.first_tag and fields:
            yield _record(fields)
            fields = {}
        if field and field[1] in _ABOUT_THE_FILE:
            column = ""
        elif field:
            column = COLUMN_OF_TAG.get(field[1], field[1])
            fields.setdefault(column, []).append(line[field.end() :].strip())
        elif line and column:
            fields[column].append(line.strip())
        elif line:
            yield Skipped(f"{source}:{number}", "a line outside any reference")
    if fields:
        yield _record(fields)


def _record(fields: dict[str, list[str]]) -> Record:
    record = {"title": "", "text": ""}
    for column, values in fields.items():
        record[column] = (" " if column in ("title", "text", "journal") else "; ").join(values)
    record["text"] = record["text"] or record["title"]
    return record
