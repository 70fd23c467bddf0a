"""Where the records are in a JSON value: in a list, under a key, or in one of pandas' layouts."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from wenju.runtime.errors import InputError
from wenju.sources.items import Note, Skipped
from wenju.sources.tables.columns import distinct_names, find_column, is_usual_name
from wenju.sources.tables.records import Record, as_record
from wenju.sources.tables.table import table_of
from wenju.sources.values import as_text

# An object with more texts than this is a collection by id, not one record.
_MOST_FIELDS = 50


def records_in(
    value: Any, source: str, asked_for: Sequence[str], notes: list[Note]
) -> Iterator[Record | Skipped]:
    """The records in a JSON value. If it has to choose a key, it says so in `notes`."""
    if not isinstance(value, dict):
        yield from _listed(value if isinstance(value, list) else [value], source, asked_for, notes)
    elif records := _split_layout(value) or _labelled_layout(value, asked_for):
        yield from _listed(records, source, asked_for, notes)
    elif key := _key_of_records(value):
        # Lists with the same fields are joined, as in {"train": [...], "test": [...]}. Other lists of records
        # are reported as skipped.
        fields = _fields(value[key])
        keys = [name for name in value if name == key or (fields and _fields(value[name]) == fields)]
        notes.append(Note(f"Read the records under the JSON key {' and '.join(map(repr, keys))}."))
        for name, inner in value.items():
            if name in keys:
                yield from records_in(inner, source, asked_for, notes)
            elif _fields(inner):
                reason = f"under the key {name!r}, whose records have other fields"
                yield from (Skipped(f"{source}, {name} item {n + 1}", reason) for n in range(len(inner)))
    elif value:
        yield value


def _fields(value: Any) -> set[str]:
    """The keys of the first record if the value is a list of records, or else an empty set."""
    return set(value[0]) if isinstance(value, list) and value and isinstance(value[0], dict) else set()


def _listed(
    values: list[Any], source: str, asked_for: Sequence[str], notes: list[Note]
) -> Iterator[Record | Skipped]:
    """The records in a list of objects, of texts, or of rows."""
    if values and all(isinstance(value, list) for value in values):
        table = table_of(enumerate(values, 1), source, asked_for)
        notes += table.notes
        yield from table.records()
        return
    for number, value in enumerate(values, 1):
        try:
            yield as_record(value)
        except InputError as error:
            yield Skipped(f"{source}, item {number}", str(error))


def _split_layout(value: Record) -> list[Any]:
    """The records in pandas' "split" or "table" layout, or an empty list if it is neither.

    These are {"columns": [...], "data": [[...], ...]}, the same for a Series, and {"schema": ..., "data":
    [...]}.
    """
    data, columns = value.get("data"), value.get("columns")
    if not isinstance(data, list):
        return []
    if value.keys() == {"schema", "data"}:
        return data
    if value.keys() == {"name", "index", "data"}:
        columns, data = [value["name"] or "text"], [[cell] for cell in data]
    if not isinstance(columns, list) or not data or not all(isinstance(row, list) for row in data):
        return []
    unnamed = [""] * (max(map(len, data)) - len(columns))
    names = distinct_names([as_text(name) for name in columns] + unnamed)
    records = [dict(zip(names, row, strict=False)) for row in data]
    index = value.get("index")
    return _indexed(index, records) if isinstance(index, list) and len(index) == len(data) else records


def _labelled_layout(value: Record, asked_for: Sequence[str]) -> list[Record]:
    """The records in an object that is keyed by column or by row label, or an empty list if it is not.

    Its values may be a list for each column, a text for each row, or an object for each column or row.
    """
    inner = list(value.values())

    def has_names(keys: Any) -> bool:
        return any(map(is_usual_name, keys)) or any(find_column(name, keys) for name in asked_for)

    if len(inner) > 1 and all(isinstance(cells, list) and not _fields(cells) for cells in inner):
        is_table = len(inner[0]) > 1 and len(set(map(len, inner))) == 1
        return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)] if is_table else []
    if len(inner) > 1 and all(isinstance(text, str | None) for text in inner):
        are_labels = len(inner) > _MOST_FIELDS or all(any(map(str.isdigit, key)) for key in value)
        texts = [{"text": text} for text in inner]
        return _indexed(list(value), texts) if are_labels and not has_names(value) else []
    if not inner or not all(isinstance(cells, dict) for cells in inner):
        return []
    labels = list(dict.fromkeys(label for cells in inner for label in cells))
    if not set(labels).intersection(*inner):
        return []
    # Keys are likelier to be row labels if they are numbers, then if none is a column name, then if many.
    outer_rows = (all(map(str.isdecimal, value)), not has_names(value), len(value))
    inner_rows = (all(map(str.isdecimal, labels)), not has_names(labels), len(labels))
    if outer_rows[0] and inner_rows[0]:  # The columns have no names, and are numbered too.
        by_row = len(value) > len(labels)
    elif len(value) == 1 and not inner_rows[0] and any(isinstance(v, dict | list) for v in inner[0].values()):
        # The single key only wraps the real content.
        return []
    else:
        by_row = outer_rows > inner_rows or any(len(cells) < len(labels) for cells in inner)
    if by_row:
        return _indexed(list(value), inner)
    return _indexed(labels, [{name: cells.get(label) for name, cells in value.items()} for label in labels])


def _indexed(labels: list[Any], records: list[Record]) -> list[Record]:
    """The records with their row labels: as "id", or as "index" if they are numbers or there is an id.

    The labels 0, 1, 2 and so on say nothing, and are dropped.
    """
    texts = list(map(as_text, labels))
    if texts == list(map(str, range(len(texts)))):
        return records
    name = "index" if all(map(str.isdecimal, texts)) or find_column("id", records[0]) else "id"
    return [{name: label} | record for label, record in zip(texts, records, strict=True)]


def _key_of_records(wrapper: Record) -> str | None:
    """The key whose records are most of the file, as in {"total": 2, "data": {"list": [...]}}."""
    sizes = {key: len(orjson.dumps(value)) for key, value in wrapper.items()}
    key = max(sizes, key=sizes.__getitem__, default="")
    value = wrapper.get(key)
    in_lists = sum(size for name, size in sizes.items() if name == key or _fields(wrapper[name]))
    if not value or 2 * in_lists <= sum(sizes.values()):
        return None
    if isinstance(value, dict):
        return key if _split_layout(value) or _key_of_records(value) else None
    holds_records = isinstance(value, list) and (len(wrapper) == 1 or isinstance(value[0], dict | list))
    return key if holds_records else None
