"""Turns rows of cells into a table, in which each row is the header, a record, or skipped with a reason."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from wenju.runtime.notices import counted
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

# A table's separator, header and width are judged from this many rows at the top.
SAMPLE_ROWS = 100
_TOTALS = {spelling for name in TOTALS for spelling in (name, name.title(), name.upper())}
# Checking a cell's length first spares hashing a long text.
_LONGEST_TOTAL = max(map(len, _TOTALS))
# Matches the line under a database's header, or the fence around a table that was copied from a chat.
_RULE = re.compile(r"[-=+]{3,}|```\w*")


class Table(NamedTuple):
    source: str
    columns: list[str]
    # No row is blank, and each is at least as long as `columns`.
    rows: Iterator[Row | Skipped]
    # The list is complete only once `rows` has been read.
    notes: list[Note]
    header: Row | None = None
    separator: str = ""

    def records(self) -> Iterator[dict[str, Any] | Skipped]:
        """Yield each row as a dict by column. A row of totals is skipped."""
        columns, width = self.columns, len(self.columns)
        for row in self.rows:
            if type(row) is Skipped:
                yield row
                continue
            cells: Any = row[1]
            first = cells[0]
            if (
                type(first) is str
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
    """Find the titles and the header in the first rows, and return the table below them.

    `asked_for` are the column names that the user gave. `separator` is what the cells were split at.
    """
    rows = iter(rows)
    sample = list(islice((row for row in rows if extent(row[1])), SAMPLE_ROWS))
    if not sample:
        return Table(source, [], iter(()), [])
    opening = [cells for _, cells in sample]
    position = header_position(opening, asked_for)
    header = None if position is None else opening[position]
    titles = _titles_without_header(opening) if position is None else position
    start = titles if header is None else titles + 1
    overflow = Overflow(header, opening[start:], separator)
    width = max(extent(header or []), _columns_in_use([*map(overflow.mended, opening[start:])]))

    notes = []
    if header is None:
        notes.append(Note(f"{source} seems to have no header, so its columns are column1 to column{width}."))
    elif titles:
        notes.append(Note(f"{source}: left out {counted(titles, 'row')} above the header."))
    skipped = [Skipped(f"{source}:{number}", "a title above the table") for number, _ in sample[:titles]]
    body = _fitted(chain(sample[start:], rows), width, header, overflow, source)
    columns = distinct_names([as_text(cell) for cell in _padded(header or [], width)])
    return Table(source, columns, chain(skipped, body), notes, sample[titles] if header else None, separator)


def _only_figures(cells: Cells) -> bool:
    return any(map(is_figure, cells)) and all(map(is_figure, filled(cells)))


def _titles_without_header(rows: list[Cells]) -> int:
    """How many rows at the top are titles, in a table without a header.

    A short row is a title only if it fills one cell, and that is not in the column of the text.
    """
    start = first_full_row(rows)
    text = wordiest_position(rows[start:])
    for position, row in enumerate(rows[:start]):
        if text is not None and (len(filled(row)) > 1 or column_of([row], text)):
            return position
    return start


def _columns_in_use(rows: list[Cells]) -> int:
    """The number of columns that at least half of the rows reach."""
    return sorted(map(extent, rows))[len(rows) // 2] if rows else 0


def _padded(cells: Cells, width: int) -> Cells:
    return cells[:width] + [""] * (width - len(cells))


def _fitted(
    rows: Iterable[Row], width: int, header: Cells | None, overflow: Overflow, source: str
) -> Iterator[Row | Skipped]:
    """Yield the rows mended and padded to `width`. Blank rows are dropped, and ruled lines skipped."""
    for row in rows:
        number, cells = row
        if cells == header:  # Files joined end to end repeat it.
            yield Skipped(f"{source}:{number}", "the header again")
            continue
        # Most rows have the right length and end in a filled cell, and this quick test lets them through.
        last = cells[-1] if cells and len(cells) == width else None
        is_regular = last.strip() > " " if type(last) is str else last
        if is_regular:
            yield row
        elif extent(cells) == 1 and _RULE.fullmatch(str(cells[0])):
            yield Skipped(f"{source}:{number}", "a ruled line")
        elif extent(cells):
            cells = overflow.mended(cells)
            yield number, _padded(cells, max(width, extent(cells)))
