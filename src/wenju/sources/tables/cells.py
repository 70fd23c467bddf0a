"""Rows of cells, and what can be told from a cell by itself."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wenju.sources.dates import date_in
from wenju.sources.tables.figures import possible_marks
from wenju.sources.values import BLANKS

Cells = list[Any]
# A row's number as the user sees it, and its cells.
Row = tuple[int, Cells]
# A row that starts with one of these words may be the table's total.
TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "合计", "总计", "合計", "總計"})
_DATE_AND_TIME = re.compile(r"[\d\s:/.+_TZAPM年月日时分秒-]{6,40}")


class Sheet(NamedTuple):
    name: str
    visible: bool
    # This counts the rows that are not empty.
    height: int
    rows: Iterator[Row]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip(BLANKS))


def is_figure(cell: Any) -> bool:
    """Whether the cell holds a number or a date."""
    return bool(possible_marks(cell) or (_DATE_AND_TIME.fullmatch(str(cell)) and date_in(str(cell))))


def pattern_of(cell: Any) -> str:
    """The cell with 0 for each run of digits, so that ids such as A17 and A203 have the same pattern."""
    return re.sub(r"\d+", "0", str(cell))


def filled(cells: Cells) -> Cells:
    return [cell for cell in cells if not is_blank(cell)]


def extent(cells: Cells) -> int:
    """The row's length without the blank cells at its end."""
    position = len(cells)
    while position and is_blank(cells[position - 1]):
        position -= 1
    return position


def column_of(rows: Sequence[Cells], position: int) -> Cells:
    """The cells at this position that are not blank."""
    return filled([row[position] for row in rows if position < len(row)])


def holds_figures(column: Cells) -> bool:
    """Whether most of the cells are numbers or dates."""
    return 2 * sum(map(is_figure, column)) > len(column)


def wordiest_position(rows: Sequence[Cells]) -> int | None:
    """The position of the column with the most text, if any column has text."""
    sizes: dict[int, int] = {}
    for row in rows:
        for position, cell in enumerate(row):
            if not is_blank(cell) and not is_figure(cell):
                sizes[position] = sizes.get(position, 0) + len(str(cell))
    return max(sizes, key=sizes.__getitem__, default=None)
