"""Tables whose rows are documents: CSV, workbooks and Parquet."""

from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.items import Item
from wenju.sources.limits import peekable
from wenju.sources.origin import Origin
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.parquet import parquet_records
from wenju.sources.tables.records import NoRecordsError, read_records
from wenju.sources.tables.table import Table
from wenju.sources.tables.workbooks import is_workbook, workbook_tables


def read_delimited(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    if is_workbook(stream.peek()):  # Renamed, not converted.
        return read_workbook(stream, origin)
    return _read_table(delimited_table(stream, origin, origin.options.text_columns), origin)


def read_workbook(stream: Any, origin: Origin) -> Iterator[Item]:
    tables = workbook_tables(stream, origin, origin.options.text_columns)
    if not tables:
        raise InputError("every visible sheet is empty: check that it is complete")
    found = False
    for sheet, table in tables.items():
        prefix = f"{origin.prefix}{sheet}/" if len(tables) > 1 else origin.prefix
        try:
            yield from _read_table(table, origin._replace(prefix=prefix))
            found = True
        except NoRecordsError:  # A month that has only its header so far.
            yield from table.notes
    if not found:
        raise NoRecordsError


def _read_table(table: Table, origin: Origin) -> Iterator[Item]:
    yield from read_records(table.records(), origin)
    yield from table.notes


def read_parquet(stream: Any, origin: Origin) -> Iterator[Item]:
    return read_records(parquet_records(stream, origin.budget), origin)
