"""A file of rows, in the format that its extension names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wenju.output import parquet, tables
from wenju.output.cell_types import RowSource, typed_rows
from wenju.output.handout import DOCUMENTS
from wenju.output.workbook import Sheet, write_xlsx
from wenju.runtime.errors import UsageError

SUFFIXES = (".xlsx", ".csv", ".tsv", ".jsonl", ".json", ".parquet")


class Records(NamedTuple):
    columns: Sequence[str]
    rows: RowSource
    texts: Sequence[str] = ()  # the columns whose text stays text, even if it looks like dates or numbers


def check(path: Path, force: bool) -> None:
    """Refuse a file that cannot or must not be written, before any work is done for it."""
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"cannot export to {path.name}: the name must end in {', '.join(SUFFIXES)}")
    if path.exists() and not force:
        raise UsageError(f"{path} exists: name a new file, or add --force")
    if path.suffix.lower() == ".parquet":
        parquet.check_installed()


def write(path: Path, records: Records, opening: Sequence[Sheet] = ()) -> None:
    """Write the records, in a workbook after the `opening` sheets. An unknown extension gets CSV."""
    suffix, (columns, rows, texts) = path.suffix.lower(), records
    if suffix == ".xlsx":
        write_xlsx(path, [*opening, Sheet(DOCUMENTS, columns, typed_rows(columns, rows, texts))])
    elif suffix == ".parquet":
        parquet.write_parquet(path, columns, rows, texts)
    elif suffix in (".jsonl", ".json"):
        tables.write_json(path, columns, rows(), as_lines=suffix == ".jsonl")
    else:
        tables.write_csv(path, columns, rows(), "\t" if suffix == ".tsv" else ",")
