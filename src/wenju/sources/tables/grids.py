"""Loads a whole table, column by column, for `numbers`."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wenju.runtime.errors import InputError, UsageError
from wenju.sources.decoding import opened
from wenju.sources.files import kinds, shapes
from wenju.sources.files.names import readable
from wenju.sources.formats import damaged
from wenju.sources.items import ReadOptions, Skipped
from wenju.sources.limits import Budget, peekable
from wenju.sources.origin import Origin
from wenju.sources.tables.columns import distinct_names
from wenju.sources.values import plain

if TYPE_CHECKING:
    from wenju.sources.tables.table import Table


class Grid(NamedTuple):
    """A table's cells by column, before any is read as a number."""

    source: str
    cells: dict[str, list[Any]]
    # These number the rows as the user sees them in the file, for use in messages.
    row_numbers: Sequence[int]
    notes: list[str]
    separator: str = ""
    skipped: Sequence[Skipped] = ()
    # These columns hold only stray cells beside the table.
    margin: Sequence[str] = ()


def numbered_columns(count: int) -> list[str]:
    """The names for columns that have none: column1, column2 and so on."""
    return distinct_names([""] * count)


def load_grid(source: Any, encoding: str | None, asked_for: Sequence[str]) -> Grid | np.ndarray:
    """Load a path, "-", a DataFrame or an array. An array or a .npy file comes back as a 2-D array."""
    if isinstance(source, Grid):
        return source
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
    # Runs on texts import this module too, and must not pay for the readers of tables.
    from wenju.sources.files.archives import decompressed
    from wenju.sources.tables.delimited import delimited_table
    from wenju.sources.tables.workbooks import workbook_tables

    kind = kinds.kind_by_content(stream.peek())
    if stream.peek().startswith(np.lib.format.MAGIC_PREFIX):
        return _checked(np.lib.format.read_array(stream, allow_pickle=False))
    if kind == "compressed":
        return _from_stream(*decompressed(stream, origin), asked_for)
    if shapes.is_workbook(stream.peek()) or kinds.kind_by_name(origin.name) == "workbook":
        tables = list(workbook_tables(stream, origin, asked_for).values())
    elif kind == "text" and kinds.kind_by_name(origin.name) not in ("json", "jsonl"):
        tables = [delimited_table(stream, origin, asked_for, spaces=True)]
    else:
        raise InputError("not a table of numbers: save it as CSV, TSV, xlsx or .npy")
    return _from_tables(tables, origin.name)


def _from_tables(tables: list["Table"], source: str) -> Grid:
    """Join the tables, such as a workbook's sheets, one below the other."""
    from wenju.sources.tables.number_rows import columns_of

    parts = [columns_of(table) for table in tables]
    numbers = [number for part in parts for number in part.row_numbers]
    if not numbers:
        raise InputError("holds no rows: give a table with rows of numbers")
    cells: dict[str, list[Any]] = {name: [] for part in parts for name in part.cells}
    for part in parts:
        for name, column in cells.items():
            column += part.cells.get(name) or [""] * len(part.row_numbers)
    notes = [note.message for table in tables for note in table.notes]
    skipped = [skip for part in parts for skip in part.skipped]
    margin = [name for name in cells if not all(name in table.columns for table in tables)]
    return Grid(source, cells, numbers, notes, tables[0].separator[:1], skipped, margin)
