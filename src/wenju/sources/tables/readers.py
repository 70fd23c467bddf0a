"""Tables whose rows are documents: CSV, workbooks and Parquet."""

from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import InputError, import_extra
from wenju.sources.files import kinds
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.limits import peekable, seekable
from wenju.sources.origin import Origin
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.headers import Table
from wenju.sources.tables.records import Record, read_records
from wenju.sources.tables.workbooks import workbook_tables
from wenju.sources.values import plain


def read_delimited(stream: Any, origin: Origin) -> Iterator[Item]:
    stream = peekable(stream)
    if kinds.kind_by_content(stream.peek()) in ("zip", "workbook"):  # Renamed, not converted.
        return read_workbook(stream, origin)
    return _read_table(delimited_table(stream, origin, origin.options.text_columns), origin)


def read_workbook(stream: Any, origin: Origin) -> Iterator[Item]:
    tables = workbook_tables(stream, origin, origin.options.text_columns)
    if not tables:
        raise InputError("every visible sheet is empty: check that it is complete")
    for sheet, table in tables.items():
        prefix = f"{origin.prefix}{sheet}/" if len(tables) > 1 else origin.prefix
        yield from _read_table(table, origin._replace(prefix=prefix))


def _read_table(table: Table, origin: Origin) -> Iterator[Item]:
    yield from map(Note, table.notes)
    columns = table.columns
    # Rows are as long as the header already, and a keyword would double the cost of zip.
    records = (row if isinstance(row, Skipped) else dict(zip(columns, row[1])) for row in table.rows)  # noqa: B905
    yield from read_records(records, origin)


def read_parquet(stream: Any, origin: Origin) -> Iterator[Item]:
    return read_records(_parquet_records(stream, origin), origin)


def _parquet_records(stream: Any, origin: Origin) -> Iterator[Record]:
    parquet = import_extra("pyarrow.parquet", "parquet", "reading Parquet")
    file = parquet.ParquetFile(seekable(stream))
    exact = ("string", "large_string", "int32", "int64", "bool")
    inexact = [field.name for field in file.schema_arrow if str(field.type) not in exact]
    for batch in file.iter_batches(batch_size=1024, use_threads=False):
        origin.budget.spend(batch.nbytes)
        for record in batch.to_pylist():
            for column in inexact:
                record[column] = plain(record[column])
            yield record
