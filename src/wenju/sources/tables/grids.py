"""Loads a whole table, column by column, for `numbers`."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wenju.runtime.errors import InputError, UsageError
from wenju.sources.decoding import opened
from wenju.sources.files import archives, kinds
from wenju.sources.files.names import readable
from wenju.sources.formats import damaged
from wenju.sources.items import ReadOptions, Skipped
from wenju.sources.limits import Budget, peekable
from wenju.sources.origin import Origin
from wenju.sources.tables.cells import Cells, Row, filled, is_figure
from wenju.sources.tables.columns import distinct_names, folded
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.figures import is_missing
from wenju.sources.tables.table import Table
from wenju.sources.tables.workbooks import is_workbook, workbook_tables
from wenju.sources.values import plain

_TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "合计", "总计", "合計", "總計"})
_SUBTOTALS = frozenset({"subtotal", "小计", "小計"})
_LONGEST_NAME = 12  # A lone cell that is longer is a footnote, not the name of a row without its figure.


class Grid(NamedTuple):
    source: str
    cells: dict[str, list[Any]]
    row_numbers: Sequence[int]
    notes: list[str]
    separator: str = ""
    skipped: Sequence[Skipped] = ()
    margin: Sequence[str] = ()
    """The columns of stray cells beside the table."""


def numbered_columns(count: int) -> list[str]:
    return distinct_names([""] * count)


def load_grid(source: Any, encoding: str | None, asked_for: Sequence[str]) -> Grid | np.ndarray:
    if hasattr(source, "itertuples"):
        return _from_frame(source)
    if not isinstance(source, str | os.PathLike):
        try:
            return _checked(np.asarray(source))
        except ValueError:
            raise UsageError("a table is a path, a DataFrame, or a 2-D array of numbers with rows") from None
    path = os.fspath(source)
    options = ReadOptions(encoding)
    with opened(path) as file:
        budget = Budget(0)
        origin = Origin("stdin" if path == "-" else readable(Path(path).name), "", options, "", budget)
        try:
            return _from_stream(peekable(file, lambda data: budget.earn(len(data))), origin, asked_for)
        except InputError:
            raise
        except Exception as error:
            raise damaged(error) from error


def _checked(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"an array of {array.dtype}, shape {array.shape}: give rows and columns of real numbers"
        )
    return array.reshape(len(array), -1)


def _from_frame(frame: Any) -> Grid:
    if frame.empty:
        raise InputError("the DataFrame is empty: give rows of numbers")
    series = [(str(name), values) for name, values in frame.items()]
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        series.insert(0, (str(frame.index.name or "id"), frame.index))
    names = distinct_names([name for name, _ in series])
    cells = {name: plain(values.tolist()) for name, (_, values) in zip(names, series, strict=True)}
    return Grid("the DataFrame", cells, range(1, len(frame) + 1), [])


def _from_stream(stream: io.BufferedReader, origin: Origin, asked_for: Sequence[str]) -> Grid | np.ndarray:
    kind = kinds.kind_by_content(stream.peek())
    if stream.peek().startswith(np.lib.format.MAGIC_PREFIX):
        return _checked(np.lib.format.read_array(stream, allow_pickle=False))
    if kind == "compressed":
        return _from_stream(*archives.decompressed(stream, origin), asked_for)
    if is_workbook(stream.peek()) or kinds.kind_by_name(origin.name) == "workbook":
        tables = list(workbook_tables(stream, origin, asked_for).values())
    elif kind == "text" and kinds.kind_by_name(origin.name) not in ("json", "jsonl"):
        tables = [delimited_table(stream, origin, asked_for, spaces=True)]
    else:
        raise InputError("not a table of numbers: save it as CSV, TSV, xlsx or .npy")
    return _from_tables(tables, origin.name)


def _from_tables(tables: list[Table], source: str) -> Grid:
    skipped: list[Skipped] = []
    numbers: list[int] = []
    columns: dict[str, list[Any]] = {}
    for table in tables:
        rows = _rows_of_numbers(table, skipped)
        for position, name in enumerate(table.columns):
            column = columns.setdefault(name, [])
            column += [""] * (len(numbers) - len(column)) + [cells[position] for _, cells in rows]
        for place, row in enumerate(rows, len(numbers)):
            if len(row[1]) > len(table.columns):
                for name, cell in _margin_cells(table, row).items():
                    column = columns.setdefault(name, [])
                    column += [""] * (place - len(column)) + [cell]
        numbers += [number for number, _ in rows]
    if not numbers:
        raise InputError("holds no rows: give a table with rows of numbers")
    for column in columns.values():
        column += [""] * (len(numbers) - len(column))
    notes = [note.message for table in tables for note in table.notes]
    margin = [name for name in columns if not all(name in table.columns for table in tables)]
    return Grid(source, columns, numbers, notes, tables[0].separator, skipped, margin)


def _rows_of_numbers(table: Table, skipped: list[Skipped]) -> list[Row]:
    """Adds the other rows to `skipped`: titles, remarks and totals."""
    rows: list[Row] = []
    for row in table.rows:
        if isinstance(row, Skipped):
            skipped.append(row)
        else:
            rows.append(row)
    reasons = dict.fromkeys(_remarks(rows), "a remark, without numbers")
    names = [cells[0] for _, cells in rows]
    if subtotals := {name for name in set(names) if _total_name(name) in _SUBTOTALS}:
        reasons |= {place: "a subtotal" for place, name in enumerate(names) if name in subtotals}
    last = next((place for place in reversed(range(len(rows))) if place not in reasons), 0)
    if last and _total_name(filled(rows[last][1])[0]) in _TOTALS:
        reasons[last] = "the total"
    skipped += [Skipped(f"{table.source}:{rows[place][0]}", reasons[place]) for place in sorted(reasons)]
    return [row for place, row in enumerate(rows) if place not in reasons] if reasons else rows


def _total_name(cell: Any) -> str:
    """The cell as it is compared with the names of totals. Spaces go, as in 合 计."""
    if isinstance(cell, str) and cell.lstrip()[:1].isalpha():
        return folded(cell).rstrip(":").replace(" ", "")
    return ""


def _remarks(rows: list[Row]) -> list[int]:
    """The places of the rows that hold only words, and leave the last column empty.

    Among rows that have a single figure each, such a row more likely lacks its figure, and is kept.
    """
    places = [place for place, (_, cells) in enumerate(rows) if cells[-1] == "" and _is_remark(cells)]
    remarks = set(places)
    others = [place for place in range(len(rows)) if place not in remarks] if places else []
    if not others:
        return []
    if sum(map(is_figure, rows[others[0]][1])) > 1:
        return places
    return [place for place in places if place < others[0] or len(str(rows[place][1][0])) > _LONGEST_NAME]


def _is_remark(cells: Cells) -> bool:
    return not any(is_figure(cell) or is_missing(cell) for cell in filled(cells))


def _margin_cells(table: Table, row: Row) -> dict[str, Any]:
    number, cells = row
    width = len(table.columns)
    if table.separator and is_figure(cells[width]):  # The cells may have shifted, as by an unquoted 1,234.
        raise InputError(
            f"row {number}: {len(cells)} cells, but the table has {width} columns: "
            "put quotes around a cell that holds the separator"
        )
    return dict(list(table.record(cells).items())[width:])
