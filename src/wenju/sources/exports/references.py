"""Lists of papers, as libraries' databases export them: a tagged line for each field."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from wenju.runtime.errors import InputError
from wenju.sources.decoding import lines_of
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.origin import Origin
from wenju.sources.tables.records import Record, read_records

_COLUMNS = {
    "title": "T1|TI|%T|Title",
    "text": "AB|N2|%X|Abstract|Summary",
    "authors": "A1|AU|%A|Author",
    "journal": "JF|JO|JT|SO|%J|Journal|Source",
    "year": "YR|PY|Y1|DP|%D|Year",
    "keywords": "K1|KW|DE|OT|%K|Keywords|Keyword",
    "url": "UR|UL|LK|%U|URL",
    "id": "UT|PMID",
    "ID tag": "ID",  # A number within the one file, or more keywords: no id.
}
_COLUMN_OF_TAG = {tag: column for column, tags in _COLUMNS.items() for tag in tags.split("|")}
_OPENING_LINES = 500
_ABOUT_THE_FILE = frozenset({"FN", "VR", "ER", "EF"})


class Style(NamedTuple):
    first_tag: str
    field: re.Pattern[str]
    """Matches a field's line up to its value, with the tag as its group."""


_TWO_LETTERS = re.compile(r"([A-Z][A-Z0-9])(?:\s|$)")
_STYLES = {
    "RIS": Style("TY", re.compile(r"([A-Z][A-Z0-9])  ?-(?:\s|$)")),
    "PubMed": Style("PMID", re.compile(r"([A-Z]{2,4}) {0,2}-(?:\s|$)")),
    "RefWorks": Style("RT", _TWO_LETTERS),
    "Web of Science": Style("PT", _TWO_LETTERS),
    "EndNote": Style("%0", re.compile(r"(%\S)(?:\s|$)")),
    "NoteExpress": Style("Reference Type", re.compile(r"\{([\w ]+)\}: ?")),
    "CNKI": Style("SrcDatabase", re.compile(r"([A-Za-z]+)-[^\s:]+: ?")),
}
_FIRST_LINE = re.compile(rf"^\{{?(?:{'|'.join(style.first_tag for style in _STYLES.values())})\b(?! @)", re.M)
_PREAMBLE_CHARACTERS = 400


def style_of(opening: str) -> Style | None:
    """The first tag must have a title below it. Retweets start with "RT @"."""
    if not (first := _FIRST_LINE.search(opening, 0, _PREAMBLE_CHARACTERS)):
        return None
    lines = opening[first.start() :].splitlines()
    for style in _STYLES.values():
        tags = [field[1] if (field := style.field.match(line)) else "" for line in lines]
        if tags[0] == style.first_tag and "title" in map(_COLUMN_OF_TAG.get, tags):
            return style
    return None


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
        line = line.rstrip().lstrip("\ufeff")  # Exports are often joined, each with its mark.
        field = style.field.match(line)
        if field and field[1] == style.first_tag and fields:
            yield _record(fields)
            fields = {}
        if field and field[1] in _ABOUT_THE_FILE:
            column = ""
        elif field:
            column = _COLUMN_OF_TAG.get(field[1], field[1])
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
