"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode, encoding_of, open_text
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.limits import LOADED_BYTES, VALUE_DEPTH, peekable, read_whole, with_bounded_lines
from wenju.sources.origin import Origin
from wenju.sources.tables.records import Record, read_records
from wenju.sources.values import plain

# orjson rounds an integer past 64 bits to a float, and reads deeper nesting than it can write.
_EXACT_TYPES = frozenset({str, int, bool, type(None)})
_ONE_VALUE_A_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_ONE_VALUE = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")


def read_json(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    opening = stream.peek()
    by_line = opening[:1] != b"[" and _ONE_VALUE_A_LINE.match(decode(opening, origin.options.encoding))
    return _read_by_line(stream, origin) if by_line else _read_at_once(stream, origin)


def read_json_lines(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    at_once = _ONE_VALUE.match(decode(stream.peek()[:256], origin.options.encoding))
    return _read_at_once(stream, origin) if at_once else _read_by_line(stream, origin)


def _read_by_line(stream: Any, origin: Origin) -> Iterator[Item]:
    return read_records(_line_records(with_bounded_lines(stream), origin), origin)


def _line_records(stream: io.BufferedReader, origin: Origin) -> Iterator[Record | Skipped]:
    encoding = origin.options.encoding or encoding_of(stream.peek())
    # orjson reads UTF-8 bytes as they are.
    as_bytes = encoding == "utf-8" and b"\n" in stream.peek()
    loads, is_exact = orjson.loads, _EXACT_TYPES.issuperset
    found, fault = False, ""
    line: Any
    for number, line in enumerate(stream if as_bytes else open_text(stream, encoding), 1):
        try:
            record = loads(line)
            quick = is_exact(map(type, record.values())) or _is_exact(record)
        except (ValueError, AttributeError):
            quick = False
        if not quick:
            line = decode(line, encoding) if as_bytes else line
            if not line.strip("\0\x1a \t\r\n\u3000"):
                continue
            try:
                record = _as_record(_load_exactly(line.rstrip().removesuffix(",")))
            except InputError as error:
                fault = fault or f"line {number}: {error}"
                yield Skipped(f"{origin.name}:{number}", str(error))
                continue
        if record:
            found = True
            yield record
    if fault and not found:
        raise InputError(f"no line holds a JSON object; {fault}")


def _is_exact(value: Any, depth: int = 0) -> bool:
    if isinstance(value, float):
        return abs(value) < 1 << 63
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return _EXACT_TYPES.issuperset(map(type, inner)) or (
        depth < VALUE_DEPTH and all(_is_exact(item, depth + 1) for item in inner)
    )


def _load_exactly(text: str) -> Any:
    """The slow way, which also takes NaN, half a surrogate pair and raw control characters."""
    try:
        return plain(
            json.loads(
                text, strict=False, parse_int=lambda digits: int(digits) if len(digits) < 21 else digits
            )
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " if "\n" in text.strip() else ""
        raise InputError(
            f"not valid JSON at {place}column {error.colno} ({error.msg}): mend it there"
        ) from None
    except RecursionError:
        raise InputError(f"values are nested more than {VALUE_DEPTH} deep: flatten them") from None


def _as_record(value: Any) -> Record:
    if isinstance(value, dict):
        return value
    if value is None or isinstance(value, str):
        return {"text": value or ""}
    raise InputError("neither a JSON object nor a text: write each record as an object")


def _read_at_once(stream: Any, origin: Origin) -> Iterator[Item]:
    data = read_whole(stream, LOADED_BYTES)
    encoding = origin.options.encoding or encoding_of(data)
    try:
        value = orjson.loads(data if encoding == "utf-8" else decode(data, encoding))
        quick = _is_exact(value)
    except ValueError:
        quick = False
    if not quick:
        value = _load_exactly(decode(data, encoding).strip() or "[]")
    del data
    if isinstance(value, dict) and (rows := _rows_of_columns(value)):
        value = rows
    elif isinstance(value, dict) and (key := _key_of_records(value)):
        yield Note(f"Read the records under the JSON key {key!r}.")
        value = value[key]
    yield from read_records(_list_records(value if isinstance(value, list) else [value], origin), origin)


def _rows_of_columns(columns: Record) -> list[Record]:
    """As pandas saves a table: {"text": {"0": ..., "1": ...}, ...}."""
    first = next(iter(columns.values()), None)
    if not isinstance(first, dict) or not all(map(str.isdecimal, first)):
        return []
    if not all(isinstance(cells, dict) and cells.keys() == first.keys() for cells in columns.values()):
        return []
    return [{name: cells[row] for name, cells in columns.items()} for row in first]


def _key_of_records(wrapper: Record) -> str | None:
    """The key whose list of records is most of the file, as in {"total": 2, "data": [...]}."""
    sizes = {key: len(orjson.dumps(value)) for key, value in wrapper.items()}
    key = max(sizes, key=sizes.__getitem__, default="")
    value = wrapper.get(key)
    if not (isinstance(value, list) and value and 2 * sizes[key] > sum(sizes.values())):
        return None
    return key if len(wrapper) == 1 or isinstance(value[0], dict) else None


def _list_records(values: list[Any], origin: Origin) -> Iterator[Record | Skipped]:
    for number, value in enumerate(values, 1):
        try:
            if record := _as_record(value):
                yield record
        except InputError as error:
            yield Skipped(f"{origin.name}, item {number}", str(error))
