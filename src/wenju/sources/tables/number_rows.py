"""Which rows of a table of numbers are data, and not remarks or totals."""

from typing import Any, NamedTuple

from wenju.runtime.errors import InputError
from wenju.sources.items import Skipped
from wenju.sources.tables.cells import TOTALS, Cells, filled, is_figure
from wenju.sources.tables.columns import folded
from wenju.sources.tables.figures import is_missing
from wenju.sources.tables.table import Table

_SUBTOTALS = frozenset({"subtotal", "Subtotal", "SUBTOTAL", "小计", "小計", "合计", "合計"})
# A lone cell that is longer is a footnote, not the name of a row without its figure.
_LONGEST_NAME = 12
_REMARK = "a remark, without numbers"


class Columns(NamedTuple):
    cells: dict[str, list[Any]]
    row_numbers: list[int]
    skipped: list[Skipped]


def columns_of(table: Table) -> Columns:
    """The table's data rows, as columns. Remarks and totals are skipped, each with its reason."""
    width = len(table.columns)
    numbers: list[int] = []
    flat: Cells = []  # One list for all rows spares the garbage collector.
    skipped, beside = [], {}
    for row in table.rows:
        if isinstance(row, Skipped):
            skipped.append(row)
            continue
        number, cells = row
        if len(cells) > width:
            beside[len(numbers)] = _margin_cells(table, number, cells)
            cells = cells[:width]
        numbers.append(number)
        flat += cells
    columns = {name: flat[position::width] for position, name in enumerate(table.columns)}
    for place, margin in beside.items():
        for name, cell in margin.items():
            if name not in columns:
                columns[name] = [""] * len(numbers)
            columns[name][place] = cell
    if numbers and (reasons := _other_rows(flat, width)):
        skipped += [Skipped(f"{table.source}:{numbers[place]}", reasons[place]) for place in sorted(reasons)]
        kept = [place for place in range(len(numbers)) if place not in reasons]
        columns = {name: [column[place] for place in kept] for name, column in columns.items()}
        numbers = [numbers[place] for place in kept]
    return Columns(columns, numbers, skipped)


def _margin_cells(table: Table, number: int, cells: Cells) -> dict[str, Any]:
    """The cells of a row that lie beyond the table's columns, by name."""
    width = len(table.columns)
    if table.separator and is_figure(cells[width]):  # The cells may have shifted, as by an unquoted 1,234.
        raise InputError(
            f"row {number}: {len(cells)} cells, but the table has {width} columns: "
            "put quotes around a cell that holds the separator"
        )
    return dict(list(table.record(cells).items())[width:])


def _other_rows(flat: Cells, width: int) -> dict[int, str]:
    """For each row that is not data, its place and the reason. `flat` holds all the cells, row by row."""

    def row(place: int) -> Cells:
        return flat[place * width : (place + 1) * width]

    places = range(len(flat) // width)
    first = next((place for place in places if any(map(is_figure, row(place)))), None)
    if first is None:
        return {}
    reasons = {}
    if first > 0 and not filled(row(0)[:1]):  # A row without a name or figures gives the columns' units.
        reasons[0] = _REMARK
    # If each row has just one figure, a short name by itself is a row that lacks it. That is left to be
    # reported as an error.
    several = sum(map(is_figure, row(first))) > 1
    for place, last in enumerate(flat[width - 1 :: width]):
        if last == "" or place < first:
            only_words = not any(is_figure(cell) or is_missing(cell) for cell in filled(row(place)))
            if only_words and (several or len(str(row(place)[0])) > _LONGEST_NAME):
                reasons[place] = _REMARK
    end = next(place for place in reversed(places) if place not in reasons)
    reasons |= {place: "a subtotal" for place, name in enumerate(flat[::width]) if name in _SUBTOTALS}
    label = next(iter(filled(row(end))), "")
    if end > 0 and folded(label).rstrip(":").replace(" ", "") in TOTALS:
        reasons[end] = "the total"
    return reasons
