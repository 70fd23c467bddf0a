"""Stream rows as CSV, JSON or JSON Lines: exactly to a text stream, or to a file."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

from wenju.output.jsontext import json_text
from wenju.output.names import UniqueNames
from wenju.runtime.atomic import new_file

Rows = Iterable[Sequence[Any]]

_ROWS_AT_ONCE = 1000
_NESTED = frozenset({list, dict, tuple})

# A spreadsheet reads a formula after these signs, unless all that follows is a number.
_FORMULA = re.compile(r"[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r" *[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)? *")


def print_csv(stream: TextIO, columns: Sequence[str], rows: Rows) -> None:
    # Lines are written with CRLF and then changed: with LF, Python before 3.13 would not quote a lone CR.
    for lines in _csv_lines(map(_flat, chain([columns], rows))):
        stream.write("".join([line[:-2] + "\n" for line in lines]))


def print_jsonl(stream: TextIO, columns: Sequence[str], rows: Rows) -> None:
    stream.writelines(record + "\n" for record in _records(columns, rows))


def print_json(stream: TextIO, columns: Sequence[str], rows: Rows) -> None:
    """Print a JSON array, with one object on each line."""
    stream.write("[")
    for number, record in enumerate(_records(columns, rows)):
        stream.write((",\n" if number else "\n") + record)
    stream.write("\n]\n")


def write_csv(path: str | Path, columns: Sequence[str], rows: Rows, separator: str = ",") -> None:
    """CSV for Excel: with a BOM, and an apostrophe before text that would be read as a formula."""
    with (
        new_file(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(map("".join, _csv_lines(map(_inert, chain([columns], rows)), separator)))


def write_json(path: str | Path, columns: Sequence[str], rows: Rows, as_lines: bool = True) -> None:
    with new_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        (print_jsonl if as_lines else print_json)(file, columns, rows)


def _csv_lines(rows: Iterator[Sequence[Any]], separator: str = ",") -> Iterator[list[str]]:
    """Yield lists of CSV lines, since a text stream is slow to take them one by one."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)
    while part := list(islice(rows, _ROWS_AT_ONCE)):
        writer.writerows(part)
        yield lines
        lines.clear()


def _records(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    keys = list(map(UniqueNames().claim, columns))
    return (json_text(dict(zip(keys, row, strict=True))) for row in rows)


def _flat(row: Sequence[Any]) -> Sequence[Any]:
    """The row with each list or object as JSON text."""
    if _NESTED.isdisjoint(map(type, row)):
        return row
    return [json_text(cell) if type(cell) in _NESTED else cell for cell in row]


def _inert(row: Sequence[Any]) -> list[Any]:
    """The row with an apostrophe before each text that a spreadsheet would run as a formula."""
    return [
        "'" + cell if isinstance(cell, str) and cell and not cell[0].isalnum() and is_formula(cell) else cell
        for cell in _flat(row)
    ]


def is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)
