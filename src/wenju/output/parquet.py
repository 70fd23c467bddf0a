"""Stream rows into a Parquet file. They are read twice, since each column's type must be known first."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from wenju.output.cell_types import RowSource
from wenju.output.jsontext import json_text
from wenju.runtime.atomic import new_file
from wenju.runtime.errors import import_extra

_ROWS_IN_A_GROUP = 20_000  # One row group is held in memory at a time.
_EXACT_IN_A_FLOAT = 2**53


def check_installed() -> Any:
    return import_extra("pyarrow.parquet", "parquet", "writing Parquet")


def write_parquet(path: Path, columns: Sequence[str], rows: RowSource, texts: Sequence[str] = ()) -> None:
    """Write the rows. ISO dates become dates, except in `texts`; a column of mixed types becomes text."""
    parquet = check_installed()
    import pyarrow

    kinds = [_Kind(may_be_dates=column not in texts) for column in columns]
    for group in _groups(rows):
        for kind, cells in zip(kinds, group, strict=True):
            kind.see(cells)
    schema = pyarrow.schema([(column, kind.type()) for column, kind in zip(columns, kinds, strict=True)])
    with new_file(path) as draft, draft.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        for group in _groups(rows):
            arrays = [_array(cells, kind) for cells, kind in zip(group, schema.types, strict=True)]
            writer.write_table(pyarrow.Table.from_arrays(arrays, schema=schema))


class _Kind:
    """Finds the one Arrow type that holds all the cells of a column, as it sees them group by group."""

    def __init__(self, may_be_dates: bool) -> None:
        self._may_be_dates = may_be_dates
        self._types: set[Any] = set()  # None stands for cells that no one type holds
        self._has_huge_integer = False

    def see(self, cells: Sequence[Any]) -> None:
        import pyarrow

        self._has_huge_integer |= any(type(cell) is int and abs(cell) > _EXACT_IN_A_FLOAT for cell in cells)
        try:
            found = pyarrow.array(cells).type
        except (pyarrow.ArrowException, OverflowError):
            found = None
        kinds = set(map(type, cells)) - {type(None)}
        if bool in kinds and len(kinds) > 1:  # pyarrow would take True for 1.0
            found = None
        if kinds == {str} and self._may_be_dates:
            found = _date_type(cells) or found
        self._types.add(found)

    def type(self) -> Any:
        import pyarrow

        if None in self._types or (self._has_huge_integer and pyarrow.float64() in self._types):
            return pyarrow.string()
        try:
            schemas = [pyarrow.schema([("", kind)]) for kind in {pyarrow.null(), *self._types}]
            (kind,) = pyarrow.unify_schemas(schemas, promote_options="permissive").types
        except pyarrow.ArrowException:
            return pyarrow.string()
        # Parquet cannot hold an object without fields.
        return pyarrow.string() if kind == pyarrow.null() or "struct<>" in str(kind) else kind


def _groups(rows: RowSource) -> Iterator[Iterator[Sequence[Any]]]:
    """Yield the rows in groups, each as the cells of one column after another."""
    rest = iter(rows())
    while group := list(islice(rest, _ROWS_IN_A_GROUP)):
        yield zip(*group, strict=True)


def _date_type(cells: Sequence[str | None]) -> Any:
    """The one type of these texts, if each is a date or a time that reads back as it is written."""
    import pyarrow

    types = set()
    for cell in filter(None, cells):
        try:
            moment = datetime.fromisoformat(cell)
        except ValueError:
            return None
        if cell == moment.date().isoformat():
            types.add(pyarrow.date32())
        elif cell.replace("Z", "+00:00") in (moment.isoformat(), moment.isoformat(" ")):
            types.add(pyarrow.timestamp("us", "UTC" if moment.tzinfo else None))
        else:
            return None
    return types.pop() if len(types) == 1 else None


def _array(cells: Sequence[Any], kind: Any) -> Any:
    import pyarrow

    if kind == pyarrow.string():
        cells = [cell if cell is None or isinstance(cell, str) else json_text(cell) for cell in cells]
    elif pyarrow.types.is_temporal(kind):
        parse = (date if kind == pyarrow.date32() else datetime).fromisoformat
        cells = [parse(cell) if cell else None for cell in cells]
    return pyarrow.array(cells, kind)
