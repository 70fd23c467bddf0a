"""Rows of cells to a table, in which each row is the header, a record, or skipped with a reason."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from wenju.sources.items import Note, Skipped
from wenju.sources.tables.cells import (
    TOTALS,
    Cells,
    Row,
    column_of,
    extent,
    filled,
    is_blank,
    is_figure,
    wordiest_position,
)
from wenju.sources.tables.columns import distinct_names
from wenju.sources.tables.headers import first_full_row, header_position
from wenju.sources.tables.overflow import Overflow
from wenju.sources.values import as_text

SAMPLE_ROWS = 100
_TOTALS = {spelling for name in TOTALS for spelling in (name, name.title(), name.upper())}
_LONGEST_TOTAL = max(map(len, _TOTALS))  # A longer cell need not be hashed.
_RULE = re.compile(r"[-=+]{3,}|```\w*")  # Under a database's header, or around a table copied from a chat.


class Table(NamedTuple):
    source: str
    columns: list[str]
    rows: Iterator[Row | Skipped]
    """Never blank, and at least as long as `columns`."""
    notes: list[Note]
    """Complete once `rows` has been read."""
    header: Row | None = None
    separator: str = ""

    def records(self) -> Iterator[dict[str, Any] | Skipped]:
        columns, width = self.columns, len(self.columns)
        for row in self.rows:
            if type(row) is Skipped:
                yield row
                continue
            cells: Any = row[1]
            if (
                type(first := cells[0]) is str
                and len(first) <= _LONGEST_TOTAL
                and first in _TOTALS
                and _only_figures(cells[1:])
            ):
                yield Skipped(f"{self.source}:{row[0]}", "the total")
            elif len(cells) == width:
                yield dict(zip(columns, cells))  # noqa: B905  (A keyword would double the cost of zip.)
            else:
                yield self.record(cells)

    def record(self, cells: Cells) -> dict[str, Any]:
        """A row by column. A cell beyond the columns is named by its position."""
        width = len(self.columns)
        names = distinct_names(self.columns + [""] * (len(cells) - width))
        return {names[n]: cell for n, cell in enumerate(cells) if n < width or not is_blank(cell)}


def table_of(rows: Iterable[Row], source: str, asked_for: Sequence[str] = (), separator: str = "") -> Table:
    """`asked_for` are column names that the user gave. `separator` is what the cells were split at."""
    rows = iter(rows)
    sample = list(islice((row for row in rows if extent(row[1])), SAMPLE_ROWS))
    if not sample:
        return Table(source, [], iter(()), [])
    opening = [cells for _, cells in sample]
    position = header_position(opening, asked_for)
    header = None if position is None else opening[position]
    titles = _titles_without_header(opening) if position is None else position
    start = titles + (header is not None)
    overflow = Overflow(header, opening[start:], separator)
    width = max(extent(header or []), _columns_in_use([*map(overflow.mended, opening[start:])]))

    notes = []
    if header is None:
        notes.append(Note(f"{source} seems to have no header, so its columns are column1 to column{width}."))
    elif titles:
        notes.append(Note(f"{source}: left out {titles} row{'s' * (titles > 1)} above the header."))
    skipped = [Skipped(f"{source}:{number}", "a title above the table") for number, _ in sample[:titles]]
    body = _fitted(chain(sample[start:], rows), width, header, overflow, source)
    columns = distinct_names([as_text(cell) for cell in _padded(header or [], width)])
    return Table(source, columns, chain(skipped, body), notes, sample[titles] if header else None, separator)


def _only_figures(cells: Cells) -> bool:
    return any(map(is_figure, cells)) and all(map(is_figure, filled(cells)))


def _titles_without_header(rows: list[Cells]) -> int:
    """Short rows at the top are records, unless they have nothing where the others have their text."""
    start = first_full_row(rows)
    text = wordiest_position(rows[start:])
    for position, row in enumerate(rows[:start]):
        if text is not None and (len(filled(row)) > 1 or column_of([row], text)):
            return position
    return start


def _columns_in_use(rows: list[Cells]) -> int:
    """How far at least half of the rows reach."""
    return sorted(map(extent, rows))[len(rows) // 2] if rows else 0


def _padded(cells: Cells, width: int) -> Cells:
    return cells[:width] + [""] * (width - len(cells))


def _fitted(
    rows: Iterable[Row], width: int, header: Cells | None, overflow: Overflow, source: str
) -> Iterator[Row | Skipped]:
    for row in rows:
        number, cells = row
        if cells == header:  # Files joined end to end repeat it.
            yield Skipped(f"{source}:{number}", "the header again")
        elif len(cells) == width and (last.strip() > " " if type(last := cells[-1]) is str else last):
            yield row
        elif extent(cells) == 1 and _RULE.fullmatch(str(cells[0])):
            yield Skipped(f"{source}:{number}", "a ruled line")
        elif extent(cells):
            cells = overflow.mended(cells)
            yield number, _padded(cells, max(width, extent(cells)))
