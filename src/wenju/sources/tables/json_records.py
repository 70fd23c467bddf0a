"""Reads JSON and JSON Lines. The content decides which it is, since files are often misnamed."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from typing import Any

import orjson

from wenju.runtime.errors import InputError
from wenju.sources.decoding import ascii_in, decode, encoding_of, open_text, parts_of
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.limits import LOADED_BYTES, VALUE_DEPTH, peekable, read_whole, with_bounded_lines
from wenju.sources.origin import Origin
from wenju.sources.tables.records import Record, as_record, read_records
from wenju.sources.values import BLANKS, LARGEST_SIGNED, plain

# Values of these types can be kept as orjson read them. Others must be checked: it rounds an integer past 64
# bits to a float, and reads deeper nesting than it can write.
_EXACT_TYPES = frozenset({str, int, bool, type(None)})
_ONE_VALUE_A_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_ONE_VALUE = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")
_OBJECT_LINE = re.compile(r"^[ \t]*\{.*\},?[ \t\r]*$", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"\s*,?\s*")
_MOST_DIGITS = 20  # No 64-bit integer is longer. A longer one is kept as text.
_DECODER = json.JSONDecoder(
    strict=False, parse_int=lambda digits: int(digits) if len(digits) <= _MOST_DIGITS else digits
)


def read_json(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    opening = stream.peek()
    by_line = opening[:1] != b"[" and _ONE_VALUE_A_LINE.match(ascii_in(opening))
    return _read_by_line(stream, origin) if by_line else _read_at_once(stream, origin)


def read_json_lines(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    at_once = _ONE_VALUE.match(ascii_in(stream.peek()[:256]))
    return _read_at_once(stream, origin) if at_once else _read_by_line(stream, origin)


def _read_by_line(stream: Any, origin: Origin) -> Iterator[Item]:
    bounded = with_bounded_lines(stream, origin.budget if origin.depth else None)
    notes: list[Note] = []
    lines = chain.from_iterable(starmap(_lines, parts_of(bounded, origin, notes)))
    yield from read_records(_line_records(lines, origin), origin)
    yield from notes


def _lines(stream: io.BufferedReader, encoding: str) -> Iterable[Any]:
    """The stream's lines. They stay bytes if they are UTF-8, which orjson reads without decoding."""
    return stream if encoding == "utf-8" and b"\n" in stream.peek() else open_text(stream, encoding)


def _line_records(lines: Iterable[Any], origin: Origin) -> Iterator[Record | Skipped]:
    """The records on each line. A bad line is skipped, but a file with only bad lines is an error."""
    loads, is_exact = orjson.loads, _EXACT_TYPES.issuperset
    found, fault = False, ""
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = loads(line)
            is_usable = is_exact(map(type, record.values())) or _is_exact(record)
        except (ValueError, AttributeError):
            is_usable = False
        if is_usable and record:
            found = True
            yield record
            continue
        text = decode(line, "utf-8") if type(line) is bytes else line
        if text := text.strip(BLANKS + "\ufeff"):
            try:
                yield from [as_record(value) for value in _load_exactly(text)]
                found = True
            except InputError as error:
                fault = fault or f"line {number}: {error}"
                yield Skipped(f"{origin.name}:{number}", str(error))
    if fault and not found:
        raise InputError(f"no line holds a JSON object; {fault}")


def _is_exact(value: Any, depth: int = 0) -> bool:
    """Whether orjson has read this value without rounding, and can write it again."""
    if isinstance(value, float):
        return abs(value) < LARGEST_SIGNED
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return _EXACT_TYPES.issuperset(map(type, inner)) or (
        depth < VALUE_DEPTH and all(_is_exact(item, depth + 1) for item in inner)
    )


def _load_exactly(text: str) -> list[Any]:
    """The values in the text, by the slower parser that accepts NaN, lone surrogates and control codes."""
    values, position = [], 0
    try:
        while position < len(text):
            value, end = _DECODER.raw_decode(text, position)
            values.append(plain(value))
            position = _BETWEEN_VALUES.match(text, end).end()  # type: ignore[union-attr]  # It may be empty.
        return values
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " if "\n" in text.strip() else ""
        raise InputError(
            f"not valid JSON at {place}column {error.colno} ({error.msg}): mend it there"
        ) from None
    except RecursionError:
        raise InputError(f"values are nested more than {VALUE_DEPTH} deep: flatten them") from None


def _read_at_once(stream: Any, origin: Origin) -> Iterator[Item]:
    """Read the file as one JSON value, or as several that follow one another."""
    from wenju.sources.tables.json_layouts import records_in

    data = read_whole(stream, LOADED_BYTES)
    notes: list[Note] = []
    encoding = encoding_of(data, origin, notes)
    try:
        value = orjson.loads(data if encoding == "utf-8" else decode(data, encoding))
        is_usable = _is_exact(value)
    except ValueError:
        is_usable = False
    if not is_usable:
        text = decode(data, encoding).strip(BLANKS)
        # JSON that was copied from a chat keeps its code fence.
        if text.startswith("```"):
            text = text.partition("\n")[2].removesuffix("```").strip()
        try:
            values = _load_exactly(text)
        except InputError:
            if not _has_a_record_a_line(text):
                raise
            # When the file is read line by line, only the bad records are lost.
            yield from _read_by_line(io.BytesIO(data), origin.in_encoding(encoding))
            yield from notes
            return
        value = values[0] if len(values) == 1 else _joined_lists(values)
        del text
    del data
    yield from read_records(records_in(value, origin.name, origin.options.text_columns, notes), origin)
    yield from notes


def _has_a_record_a_line(text: str) -> bool:
    """Whether most of the text is in lines that each hold one object."""
    sizes = [len(line[0]) for line in _OBJECT_LINE.finditer(text)]
    return len(sizes) > 1 and 2 * sum(sizes) > len(text)


def _joined_lists(values: list[Any]) -> list[Any]:
    """Join consecutive values if each is a list of records. Otherwise each is itself a record or a row."""
    are_batches = all(isinstance(value, list) and all(isinstance(v, dict) for v in value) for value in values)
    return [record for batch in values for record in batch] if are_batches else values
