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
from wenju.sources.tables.columns import folded
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.headers import REPEATED_HEADER, Table, distinct_names
from wenju.sources.tables.workbooks import workbook_tables
from wenju.sources.values import plain

_TOTALS = frozenset({"total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計"})


class Grid(NamedTuple):
    source: str
    cells: dict[str, list[Any]]
    row_numbers: Sequence[int]
    notes: list[str]
    separator: str = ""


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
    if kind in ("zip", "workbook"):
        tables = list(workbook_tables(stream, origin, asked_for).values())
    elif kind == "text" and kinds.kind_by_name(origin.name) not in ("json", "jsonl"):
        tables = [delimited_table(stream, origin, asked_for, spaces=True)]
    else:
        raise InputError("not a table of numbers: save it as CSV, TSV, xlsx or .npy")
    return _from_tables(tables, origin.name)


def _from_tables(tables: list[Table], source: str) -> Grid:
    notes = [note for table in tables for note in table.notes]
    if len(tables) > 1:
        notes.append(f"Joined {len(tables)} sheets that have the same columns.")
    numbers, cells = [], []
    for table in tables:
        for row in table.rows:
            if not isinstance(row, Skipped):
                numbers.append(row[0])
                cells += row[1]
            elif row.reason == REPEATED_HEADER:
                notes.append(f"Left out {row.source}: {row.reason}.")
            else:
                raise InputError(f"row {row.source.rpartition(':')[2]}: {row.reason}")
    if not numbers:
        raise InputError("holds no rows: give a table with rows of numbers")
    width = len(tables[0].columns)
    if len(numbers) > 1 and folded(cells[-width]).rstrip(":") in _TOTALS:
        notes.append(f"Left out row {numbers.pop()}, the total.")
        del cells[-width:]
    columns = {column: cells[position::width] for position, column in enumerate(tables[0].columns)}
    return Grid(source, columns, numbers, notes, tables[0].separator)
