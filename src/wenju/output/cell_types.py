"""Turn columns of dates and numbers that are held as text into types that a spreadsheet can sort and sum."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from wenju.sources.dates import column_readings, exact_date
from wenju.sources.tables.numbers import holds_codes

RowSource = Callable[[], Iterable[Sequence[Any]]]  # Each call gives the same rows again.

_ROWS_TO_GUESS = 1000  # A column that is plain text in these first rows is not looked at further.
# Ten digits at most, since a longer one is a phone's or an order's number rather than an amount.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,9})(\.[0-9]{1,5})?")


def typed_rows(columns: Sequence[str], rows: RowSource, kept: Collection[str]) -> Iterator[list[Any]]:
    """Yield the rows with dates and numbers converted, except in the columns that are named in `kept`.

    A cell changes its type only if nothing of it is lost.
    """
    places = [place for place, column in enumerate(columns) if column not in kept]
    opening = _texts(islice(rows(), _ROWS_TO_GUESS), places)
    places = [place for place, cells in opening.items() if not cells or _typed(columns[place], cells)]
    values = {place: _typed(columns[place], cells) for place, cells in _texts(rows(), places).items()}
    for row in map(list, rows()):
        for place, typed in values.items():
            if type(row[place]) is str:
                row[place] = typed.get(row[place], row[place])
        yield row


def _texts(rows: Iterable[Sequence[Any]], places: list[int]) -> dict[int, Counter[str]]:
    """Count each distinct text in the columns at these places."""
    texts: dict[int, Counter[str]] = {place: Counter() for place in places}
    for row in rows if places else ():
        for place, cells in texts.items():
            if type(row[place]) is str and row[place]:
                cells[row[place]] += 1
    return texts


def _typed(column: str, cells: Counter[str]) -> dict[str, Any]:
    """Map each of a column's texts to its number or date. The map is empty if the column is plain text."""
    if all(map(_PLAIN_NUMBER.fullmatch, cells)):
        # 12.50 among prices is a number, but 1.10 beside 1.9 is a version.
        decimals = {len(cell.partition(".")[2]) for cell in cells} - {0}
        has_telling_zero = len(decimals) > 1 and any(re.search(r"\.\d+0$", cell) for cell in cells)
        return {} if has_telling_zero or holds_codes(column, cells) else {cell: float(cell) for cell in cells}
    found = column_readings(cells) or []
    # If day and month could be swapped, more rows may settle it, so the map is not empty but changes nothing.
    if len(found) != 1:
        return {cell: cell for cell in cells} if found else {}
    return {cell: exact_date(cell, moment) or cell for cell, moment in found[0].items()}
