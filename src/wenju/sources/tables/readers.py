"""Reads CSV files and workbooks, in which each row is a document."""

from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.files.shapes import is_workbook
from wenju.sources.items import Item
from wenju.sources.limits import peekable
from wenju.sources.origin import Origin
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.records import NoRecordsError, read_records
from wenju.sources.tables.table import Table


def read_delimited(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    # People rename a workbook to .csv without converting it.
    if is_workbook(stream.peek()):
        return read_workbook(stream, origin)
    return _read_table(delimited_table(stream, origin, origin.options.text_columns), origin)


def read_workbook(stream: Any, origin: Origin) -> Iterator[Item]:
    from wenju.sources.tables.workbooks import workbook_tables

    tables = workbook_tables(stream, origin, origin.options.text_columns)
    if not tables:
        raise InputError("every visible sheet is empty: check that it is complete")
    found = False
    for sheet, table in tables.items():
        prefix = f"{origin.prefix}{sheet}/" if len(tables) > 1 else origin.prefix
        try:
            yield from _read_table(table, origin._replace(prefix=prefix))
            found = True
        # One sheet may hold only a header, as for a month that has not begun.
        except NoRecordsError:
            yield from table.notes
    if not found:
        raise NoRecordsError


def _read_table(table: Table, origin: Origin) -> Iterator[Item]:
    yield from read_records(table.records(), origin)
    yield from table.notes
