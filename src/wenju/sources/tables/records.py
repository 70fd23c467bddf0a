"""Turns records from any source into documents, choosing the text column and the id column."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from wenju.runtime.errors import InputError, UsageError
from wenju.sources.decoding import doubt_about
from wenju.sources.items import Document, Item, Note, Skipped
from wenju.sources.limits import DOCUMENT_BYTES, MB
from wenju.sources.origin import Origin
from wenju.sources.tables.columns import (
    distinct_names,
    find_column,
    listed,
    obvious_text_column,
    require_column,
)
from wenju.sources.values import as_text, plain

Record = dict[str, Any]
# The columns are chosen from this many records at the start.
_SAMPLE_RECORDS = 200
# A text with fewer characters need not be measured in bytes, since a character takes four at most.
_SURELY_WITHIN_LIMIT = DOCUMENT_BYTES // 4


class NoRecordsError(InputError):
    def __init__(self, message: str = "holds no records: check that it is complete") -> None:
        super().__init__(message)


def as_record(value: Any) -> Record:
    """A JSON object as it is, or a text as a record with one column."""
    if value is None or isinstance(value, str):
        return {"text": value or ""}
    if not isinstance(value, dict):
        raise InputError("neither a JSON object nor a text: write each record as an object")
    if not value:
        raise InputError("an empty object")
    return value


def read_records(records: Iterable[Record | Skipped], origin: Origin) -> Iterator[Item]:
    """A document for each record, whose values must be plain (see `values.plain`). Skips pass through."""
    records = iter(records)
    opening = list(islice(records, _SAMPLE_RECORDS))
    while opening and all(isinstance(record, Skipped) for record in opening):
        yield from opening  # type: ignore[misc]
        opening = list(islice(records, _SAMPLE_RECORDS))
    sample = [record for record in opening if isinstance(record, dict)]
    if not sample:
        raise NoRecordsError
    columns = list(dict.fromkeys(chain.from_iterable(sample)))
    options, prefix = origin.options, origin.prefix
    chosen = tuple(require_column(name, columns, "--text-column") for name in options.text_columns)
    usual = [find_column(name, columns) for name in options.usual_text_columns]
    if not chosen and all(usual):
        chosen = tuple(filter(None, usual))
    if not chosen:
        chosen = (obvious_text_column(sample, columns),)
        if columns != ["text"]:
            yield Note(f"Text column: {listed(chosen)} (--text-column chooses another).")
    if options.id_column:
        id_column: Any = require_column(options.id_column, columns, "--id-column")
    else:
        id_column = find_column(options.usual_id_column or "id", columns) or find_column("id", columns)

    only_column: Any = chosen[0] if len(chosen) == 1 else None
    # tuple.__new__ makes a Document twice as fast as calling the class does.
    new, number = tuple.__new__, 0
    record: Any
    for record in chain(opening, records):
        if type(record) is Skipped:
            yield record
            continue
        number += 1
        name = record.get(id_column)
        if type(name) is not str:
            name = "" if name is None else as_text(name)
        name = name.strip()
        numbered = not name
        name = f"{prefix}{name or number}"
        text = record.get(only_column)
        if type(text) is str and len(text) < _SURELY_WITHIN_LIMIT:
            yield new(Document, (name, text, record, chosen, "", False, numbered))
        else:
            document = _joined(name, record, chosen)._replace(numbered=numbered)
            yield document
            text = document.text
        if "\ufffd" in text:
            yield from doubt_about(text, origin.name)


def _joined(name: str, record: Record, chosen: tuple[str, ...]) -> Document:
    """The slower way to make a document, for a text that is in several columns, is huge, or is no str."""
    values = [record.get(c if c in record else find_column(c, record) or c) for c in chosen]
    text = "\n".join(filter(None, map(as_text, values)))
    if len(text) >= _SURELY_WITHIN_LIMIT and len(text.encode()) > DOCUMENT_BYTES:
        raise InputError(f"the text of record {name[:80]} is longer than {DOCUMENT_BYTES // MB} MB: split it")
    exact = all(column in record and type(record[column]) is str for column in chosen)
    return Document(name, text, record, chosen if exact else ())


def read_objects(objects: Any, origin: Origin) -> Iterator[Item]:
    """The documents in Python texts or dicts, or in a pandas Series or DataFrame."""
    if hasattr(objects, "itertuples"):
        if objects.index.name is not None and objects.index.name not in objects.columns:
            objects = objects.reset_index()
        columns = distinct_names([str(column) for column in objects.columns])
        rows = objects.itertuples(index=False, name=None)
        objects = (dict(zip(columns, row, strict=True)) for row in rows)
    return read_records(map(_record, objects), origin)


def _record(item: Any) -> Record:
    if isinstance(item, Mapping):
        return plain(item)
    value = plain(item)
    if isinstance(item, bytes) or isinstance(value, list):
        raise UsageError(f"a document cannot be a {type(item).__name__}: give a str or a dict for each")
    return {"text": as_text(value)}
