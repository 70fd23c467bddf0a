"""Tables of numbers: which columns are features, and what the rows are called."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from wenju.runtime.errors import InputError
from wenju.sources.conditions import Condition, rows_meeting
from wenju.sources.ids import UniqueIds
from wenju.sources.items import Skipped
from wenju.sources.tables.columns import ID_NAMES, find_column, folded, listed, require_column
from wenju.sources.tables.figures import decimal_mark, is_missing, number_in, possible_marks
from wenju.sources.tables.grids import Grid, load_grid, numbered_columns
from wenju.sources.values import as_text

# Matches the end of a name such as user_id, userId or 订单编号.
_ID_ENDING = re.compile(r"(?:[_ .-](?i:id|no\.?)|[a-z]I[Dd]|[^ -~](?i:id)|编号|编码|代码|号码)$")
_CLASS_NAMES = frozenset({"label", "class", "cluster", "标签", "类别"})
_ZERO_PADDED = re.compile(r"0\d+")
# A column's kind and decimal mark are first judged from about this many cells.
_SAMPLE_CELLS = 200
# These are two of the reasons that the user is given for leaving a column out.
_TEXT, _ID = "not numbers", "an id"
_FEWEST_COUNTING = 4  # In fewer rows, values such as 1, 2, 3 may be data and not an index.


class NumberTable(NamedTuple):
    # The rows' distinct names, which are numbers from 1 if the table has none.
    names: list[str]
    columns: list[str]
    # Finite floats, of shape (len(names), len(columns)).
    values: np.ndarray
    # Every column as it was read. It is empty for an array, which holds nothing but numbers.
    fields: dict[str, list[Any]]
    notes: list[str]
    # Titles, remarks, totals, and the rows of sheets that were left out.
    skipped: list[Skipped]
    # The names of the rows that --where left out.
    left_out: Sequence[str] = ()
    # With --where, whether each row of the whole table was kept.
    kept: np.ndarray | None = None


def read_table(
    source: Any,
    columns: tuple[str, ...] = (),
    encoding: str | None = None,
    id_column: str | None = None,
    where: Sequence[Condition] = (),
    may_be_empty: bool = False,
    usual_id_column: str | None = None,
) -> NumberTable:
    """Read a path, "-", an array or a DataFrame. Without `columns`, all numeric ones but ids are used."""
    grid = load_grid(source, encoding, [*columns, *filter(None, [id_column])])
    kept = rows_meeting(where, partial(_cells_of, grid), may_be_empty) if where else None
    if isinstance(grid, np.ndarray):
        return _from_array(grid, columns, id_column, kept)
    try:
        return _from_grid(grid, columns, id_column or find_column(usual_id_column or "", grid.cells), kept)
    except InputError as error:
        raise InputError(f"{grid.source}: {error}") from None


def _cells_of(grid: Grid | np.ndarray, name: str) -> list[Any]:
    if isinstance(grid, np.ndarray):
        every = numbered_columns(grid.shape[1])
        return [*map(str, grid[:, every.index(require_column(name, every, "--where"))])]
    return grid.cells[require_column(name, list(grid.cells), "--where")]


def _kept_names(names: list[str], kept: np.ndarray | None) -> tuple[list[str], list[str]]:
    """The names of the rows that are kept, and those of the rest."""
    return (names, []) if kept is None else ([*compress(names, kept)], [*compress(names, ~kept)])


def _chosen(asked: Sequence[str], columns: list[str]) -> list[str]:
    return list(dict.fromkeys(require_column(name, columns, "--columns") for name in asked))


def _from_array(
    array: np.ndarray, asked: Sequence[str], id_column: str | None, kept: np.ndarray | None
) -> NumberTable:
    every = numbered_columns(array.shape[1])
    naming = require_column(id_column, every, "--id-column") if id_column else None
    used = _chosen(asked, every) or [column for column in every if column != naming]
    values = array if used == every else array[:, [every.index(column) for column in used]]
    values = np.ascontiguousarray(
        values, np.float32 if values.dtype in (np.float16, np.float32) else np.float64
    )
    is_usable = np.isfinite(values)
    if kept is not None:
        is_usable[~kept] = True  # A row that --where leaves out may hold anything.
    if not is_usable.all():
        row, column = np.argwhere(~is_usable)[0]
        raise InputError(
            f"row {row + 1}, {used[column]} is {values[row, column]}: fill it in or remove the row"
        )
    notes = [f"Columns used: {listed(used)}."]
    labels = array[:, every.index(naming)].tolist() if naming else None
    names, left_out = _kept_names(_row_names(labels, len(values), notes), kept)
    return NumberTable(names, used, values if kept is None else values[kept], {}, notes, [], left_out, kept)


def _from_grid(
    grid: Grid, asked: Sequence[str], id_column: str | None, kept: np.ndarray | None
) -> NumberTable:
    every = list(grid.cells)
    within = [column for column in every if column not in grid.margin]
    reasons = {column: _why_no_feature(column, grid.cells[column], within) for column in within}
    reasons |= dict.fromkeys(grid.margin, "beside the table")
    naming = require_column(id_column, every, "--id-column") if id_column else None
    used = _chosen(asked, every) or [c for c in every if not reasons[c] and c != naming]
    if not used:
        raise InputError(f"no column holds numbers to cluster: give --columns some of {listed(every)}")
    naming = naming or _naming_column(grid, reasons, used)
    notes = [*grid.notes, f"Columns used: {listed(used)}."]
    if naming:
        reasons[naming] = "names the rows"
    if left_out := [f"{c[:20]} ({reasons[c] or 'not asked for'})" for c in every if c not in used]:
        notes.append(f"Columns left out: {listed(left_out)}.")
    marks = {column: decimal_mark(grid.cells[column][:_SAMPLE_CELLS]) for column in used}
    usual_mark = next(filter(None, marks.values()), None)
    every_name = _row_names(grid.cells[naming] if naming else None, len(grid.row_numbers), notes)
    names, others = _kept_names(every_name, kept)
    # Rows are dropped before the numbers are read, so that --where can leave out rows with blanks.
    if kept is not None:
        cells = {column: [*compress(cells, kept)] for column, cells in grid.cells.items()}
        grid = grid._replace(cells=cells, row_numbers=[*compress(grid.row_numbers, kept)])
    values = np.column_stack([_numbers(grid, column, marks[column], usual_mark, notes) for column in used])
    return NumberTable(names, used, values, grid.cells, notes, list(grid.skipped), others, kept)


def _why_no_feature(column: str, cells: list[Any], every: list[str]) -> str:
    """The reason not to cluster by this column, or "" if it is a feature."""
    sample = [cell for cell in cells[:: max(1, len(cells) // _SAMPLE_CELLS)] if not is_missing(cell)]
    sample = sample or [cell for cell in cells if not is_missing(cell)]
    if not sample:
        return "empty"
    if _is_id_name(column):
        return _ID
    if 2 * sum(bool(possible_marks(cell)) for cell in sample) < len(sample):
        return _TEXT
    if folded(column) in _CLASS_NAMES:
        return "a class label"
    if any(isinstance(cell, str) and _ZERO_PADDED.fullmatch(cell) for cell in sample):
        return _ID
    if column != every[0] or column not in ("column1", "Unnamed: 0"):
        return ""
    # A first column without a name is an index if others have names. If none has, it must also count up.
    if every != numbered_columns(len(every)):
        return _ID
    return _ID if len(cells) >= _FEWEST_COUNTING and _counts_up(cells) else ""


def holds_codes(column: str, cells: Iterable[str]) -> bool:
    """Whether a column's digits name things, as ids and postcodes do, and so are no amounts."""
    return _is_id_name(column) or any(map(_ZERO_PADDED.fullmatch, cells))


def _is_id_name(column: str) -> bool:
    return folded(column) in ID_NAMES or bool(_ID_ENDING.search(column))


def _counts_up(cells: list[Any]) -> bool:
    """Whether the cells are a running number from 0 or 1."""
    return any(all(str(cell) == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def _naming_column(grid: Grid, reasons: dict[str, str], used: list[str]) -> str | None:
    """The column that names the rows, if any.

    It is the first text column before the numbers. If that repeats values, a name or id column is
    preferred.
    """
    every = list(grid.cells)
    leading = every[: min(map(every.index, used))]
    text = next((column for column in leading if reasons[column] == _TEXT), None)
    if text and len(set(map(as_text, grid.cells[text]))) == len(grid.row_numbers):
        return text
    unused = [column for column in every if column not in used]
    ids = [column for column in unused if reasons[column] == _ID]
    named = [column for column in unused if folded(column) in ("name", "名称", "姓名")]
    return next(iter(named + ids), text)


def _row_names(labels: list[Any] | None, rows: int, notes: list[str]) -> list[str]:
    """Distinct names from the labels. A row without a label is named by its number."""
    if labels is None:
        return list(map(str, range(1, rows + 1)))
    unique = UniqueIds()
    names = [as_text(label).strip() or str(number) for number, label in enumerate(labels, 1)]
    if len(set(names)) < rows:
        names = unique(names)
        notes.append(f"Repeated row names got #2, #3 and so on ({unique.repeats} in all).")
    return names


def _numbers(
    grid: Grid, column: str, mark: str | None, usual_mark: str | None, notes: list[str]
) -> np.ndarray:
    """A column as floats. A cell that is no finite number is an error that names its row.

    `mark` is the decimal mark that the column's first cells show, and `usual_mark` is that of other
    columns.
    """
    cells = grid.cells[column]
    with_marks = (cell for cell in cells if isinstance(cell, str) and ("," in cell or "." in cell))
    doubtful = None if mark else next(with_marks, None)
    if doubtful:
        mark = decimal_mark(cells) or usual_mark
        if not mark:
            mark = "," if grid.separator == ";" and "," in doubtful else "."
            if "," in doubtful or grid.separator == ";":
                notes.append(
                    f"Read {doubtful!r} in column {column} as {number_in(doubtful, mark):.15g}; "
                    "if that is wrong, save the numbers with a decimal point and no thousands separator."
                )
    values = None
    if mark != ",":
        with suppress(ValueError, TypeError):
            values = np.array(cells, dtype=np.float64)
    if values is None or values.ndim != 1:
        values = np.array([number_in(cell, mark or ".") for cell in cells])
    bad = np.flatnonzero(~np.isfinite(values))
    if len(bad):
        shown = as_text(cells[bad[0]]).strip()[:40]
        fault = f"holds {shown!r}, which is not a number like the others" if shown else "is blank"
        others = f" (and {len(bad) - 1} more in this column)" if len(bad) > 1 else ""
        raise InputError(
            f"row {grid.row_numbers[bad[0]]}, column {listed([column])} {fault}{others}: "
            "fill it in, remove the row, or choose other --columns"
        )
    return values
