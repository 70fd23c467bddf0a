"""Rows of cells to a table: finds the header, below any title, or finds that there is none."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median
from typing import Any, NamedTuple

from wenju.sources.dates import date_in
from wenju.sources.items import Skipped
from wenju.sources.tables.columns import folded, is_usual_name
from wenju.sources.tables.figures import possible_marks
from wenju.sources.values import as_text

Row = tuple[int, list[Any]]
"""A row's number as its user sees it, and its cells."""
REPEATED_HEADER = "the header again"
_SAMPLE = 100
_MOST_TITLE_ROWS = 20


class Table(NamedTuple):
    columns: list[str]
    rows: Iterator[Row | Skipped]
    """Each as long as `columns`, and never blank."""
    notes: list[str]
    separator: str = ""


def table_of(rows: Iterable[Row | Skipped], source: str, asked_for: Sequence[str] = ()) -> Table:
    """`asked_for` are column names that the user gave: they mark the header."""
    rows = iter(rows)
    opening = list(islice((row for row in rows if isinstance(row, Skipped) or _extent(row[1])), _SAMPLE))
    faults = [row for row in opening if isinstance(row, Skipped)]
    sample = [row for row in opening if not isinstance(row, Skipped)]
    if not sample:
        return Table([], chain(faults, rows), [])
    cells = [row for _, row in sample]
    asked = set(map(folded, asked_for))
    top = _first_table_row(cells, asked)
    notes = [f"{source}: left out {top} row{'s' * (top > 1)} above the header."] if top else []
    has_header = _names_columns(cells[top], asked) or _looks_like_header(cells[top], cells[top + 1 :])
    width = max(_extent(cells[top]), _width(cells[top:]))
    if not has_header:
        notes.append(f"{source} seems to have no header, so its columns are column1 to column{width}.")
    columns = distinct_names(
        [as_text(cell) for cell in _padded(cells[top], width)] if has_header else [""] * width
    )
    body = chain(faults, sample[top + has_header :], rows)
    return Table(columns, _fitted(body, width, cells[top] if has_header else None, source), notes)


def distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip("\0\x1a \t\r\n\xa0\u3000"))


def _extent(cells: list[Any]) -> int:
    """The position of the last cell that is not blank."""
    extent = len(cells)
    while extent and _is_blank(cells[extent - 1]):
        extent -= 1
    return extent


def _padded(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _width(rows: list[list[Any]]) -> int:
    """How many columns are in use, not counting rows that a stray separator made too long."""
    lengths = Counter(map(len, rows))
    usual = max(lengths, key=lambda length: (lengths[length], length == len(rows[0]), length))
    if usual > len(rows[0]) + 1 and _names_columns(rows[0], set()):
        usual = len(rows[0])
    return max(_extent(row) for row in rows if len(row) <= usual)


def _names_columns(row: list[Any], asked: set[str]) -> bool:
    return any(
        is_usual_name(cell) or (asked and isinstance(cell, str) and folded(cell) in asked) for cell in row
    )


def _first_table_row(rows: list[list[Any]], asked: set[str]) -> int:
    width = _width(rows[len(rows) // 2 :])
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        filled = sum(not _is_blank(cell) for cell in row)
        if width == 1:
            if filled > 1 or _names_columns(row, asked):
                return position if _names_columns(row, asked) else 0
        elif _is_comment(row, rows[-1]) or _groups_columns(row, rows[position + 1 :], asked):
            continue
        elif _extent(row) >= width or 2 * filled > width:
            return position
    return 0


def _is_comment(row: list[Any], last: list[Any]) -> bool:
    return str(row[0]).startswith("# ") and len(row) != len(last)


def _groups_columns(row: list[Any], below: list[list[Any]], asked: set[str]) -> bool:
    """The upper row of a two-row header has gaps, and the row below it has the names."""
    if len(below) < 2 or not any(map(_is_blank, row[1:])) or any(map(_is_blank, below[0])):
        return False
    return _names_columns(below[0], asked) and not _names_columns(row, asked)


def _is_figure(cell: Any) -> bool:
    return bool(possible_marks(cell) or (len(str(cell)) < 30 and date_in(str(cell))))


def _looks_like_header(first: list[Any], body: list[list[Any]]) -> bool:
    """Words above a column of figures make a header; a row like those below it does not."""
    labels = [as_text(cell) for cell in first[_is_blank(first[0]) :]]
    if len(labels) > 2 and labels == list(map(str, range(len(labels)))):
        return True  # pandas numbers the columns that have no names.
    if _are_years(first[1:]) and not any(_are_years(row[1:]) for row in body):
        return True
    like_body = False
    for position, cell in enumerate(first):
        below = [row[position] for row in body if position < len(row) and not _is_blank(row[position])]
        if _is_blank(cell) or not below:
            continue
        if 2 * sum(map(_is_figure, below)) > len(below):
            if not _is_figure(cell):
                return True
            like_body = True
        like_body = like_body or (cell in below and first not in body)
    if len(first) == 1 and body and not _is_label(as_text(first[0]).strip(), body):
        return False  # Taking a short first text for a header would lose it.
    return not like_body and not any(map(_is_sentence, first))


def _are_years(cells: list[Any]) -> bool:
    years = [int(text) for text in map(as_text, cells) if re.fullmatch(r"(19|20)\d\d", text)]
    return len(years) == len(cells) > 1 and sorted(set(years)) in (years, years[::-1])


def _is_label(text: str, body: list[list[Any]]) -> bool:
    """A question, or one word that is much shorter than the texts below it."""
    usual = median(len(as_text(row[0]).encode()) for row in body)
    return text.endswith(("?", "？", ":", "：")) or (" " not in text and 2 * len(text.encode()) <= usual)


def _is_sentence(cell: Any) -> bool:
    text = as_text(cell).strip()
    # A survey's header is a question.
    return not text.endswith(("?", "？", ":", "：")) and (
        len(text.encode()) > 30 or "，" in text or "。" in text
    )


def _fitted(
    rows: Iterable[Row | Skipped], width: int, header: list[Any] | None, source: str
) -> Iterator[Row | Skipped]:
    for row in rows:
        if isinstance(row, Skipped):
            yield row
            continue
        number, cells = row
        if cells == header:  # Files joined end to end repeat it.
            yield Skipped(f"{source}:{number}", REPEATED_HEADER)
        elif len(cells) == width and type(last := cells[-1]) is str and last.strip() > " ":
            yield row
        elif (extent := _extent(cells)) > width:
            reason = (
                f"{extent} cells, but the table has {width} columns: put quotes around text with separators"
            )
            yield Skipped(f"{source}:{number}", reason)
        elif extent:
            yield number, _padded(cells, width)
