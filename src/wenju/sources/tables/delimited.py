"""The rows of CSV, TSV and their relatives."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, islice, takewhile, tee
from typing import Any

from wenju.sources.decoding import lines_of
from wenju.sources.items import Note
from wenju.sources.origin import Origin
from wenju.sources.tables.cells import Cells, Row, column_of, extent, holds_figures, pattern_of
from wenju.sources.tables.columns import is_usual_name
from wenju.sources.tables.figures import possible_marks
from wenju.sources.tables.headers import header_position
from wenju.sources.tables.overflow import length_without_prose
from wenju.sources.tables.quoting import NO_SEPARATOR, Splitter
from wenju.sources.tables.table import SAMPLE_ROWS, Table, table_of

# On a tie the earlier wins: a comma in every row of a semicolon file is a decimal comma.
_SEPARATORS = "\t;|,"
# Matches Excel's first line that names the separator, such as sep=;
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# While the separator is being chosen, a header is looked for in this many rows.
_TOP_ROWS = 10
# Without a header, this share of the rows must be equally long. Prose that is split at its commas is not.
_AGREEING = 0.7
_ROWS_PER_SPLIT_ROW = 3  # Over one row in this many must look like a table's, however many titles there are.
_FEWEST_ROWS_UNDER_TITLE = 3  # With fewer rows below it, a lone name is a header and not a title.
_FEWEST_RAGGED_ROWS = 6  # In fewer ragged rows, a column of figures may be chance.
_FEWEST_REPEATS = 3  # First cells are labels or ids if their pattern comes this often.


def delimited_table(stream: Any, origin: Origin, asked_for: Sequence[str], spaces: bool = False) -> Table:
    """The table in a stream of text. With `spaces`, runs of white space may separate the cells too."""
    notes: list[Note] = []
    text = lines_of(stream, origin, notes, newline="")
    first = next(text, "")
    declared = _DECLARED.fullmatch(first)
    # Each copy of a tee reads ahead by itself, and leaves its lines for the others.
    (lines,) = tee(chain(["\n" if declared else first], text), 1)
    separator = declared[1] if declared else _separator(lines, _SEPARATORS + " " if spaces else _SEPARATORS)
    if spaces and separator in (" ", NO_SEPARATOR):
        figures = _figures_after_names(islice(copy(lines), SAMPLE_ROWS))
        if figures:
            named = (line.strip().rsplit(None, figures) for line in lines)
            return table_of(enumerate(named, 1), origin.name, asked_for)
    sample = _sample(Splitter(separator), lines)
    long_cells = sum("\n" in cell or "\r" in cell for row in sample for cell in row)
    splitter = Splitter(separator, _usual_length(sample), long_cells)
    splitter.padded = separator in ",;|" and _is_padded(sample)
    # This trial run teaches the splitter how the file uses quotes.
    _sample(splitter, lines)
    splitter.doubtful = None
    rows = _rows(splitter, lines, origin.name, notes)
    if separator == " ":
        rows = _with_comments_read(rows, len(sample[len(sample) // 2]) if sample else 0)
    table = table_of(rows, origin.name, asked_for, splitter.between_cells)
    notes[:0] = table.notes
    return table._replace(notes=notes)


def _rows(splitter: Splitter, lines: Iterator[str], source: str, notes: list[Note]) -> Iterator[Row]:
    """Yield the rows, and then note the first run of quoted lines that could be read in two ways."""
    yield from splitter.rows(lines)
    if splitter.doubtful:
        first, last, are_rows = splitter.doubtful
        reading = "rows of their own, with the quotes as text" if are_rows else "one row"
        notes.append(
            Note(f"{source}: lines {first} to {last} are between quotes, and were read as {reading}.")
        )


def _with_comments_read(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Drop the # of a header that NumPy wrote as `# x y`. A comment of another length becomes one cell."""
    for number, cells in rows:
        if cells[0] == "#" and len(cells) != width:
            cells = cells[1:] if len(cells) == width + 1 else [" ".join(cells)]
        yield number, cells


def _sample(splitter: Splitter, lines: Iterator[str]) -> list[Cells]:
    """The first rows that are not blank. `lines` is a tee, and is not advanced."""
    return list(islice((cells for _, cells in splitter.rows(copy(lines)) if extent(cells)), SAMPLE_ROWS))


def _is_padded(rows: list[Cells]) -> bool:
    """Whether the file writes a space after each separator."""
    split = [row for row in rows if extent(row) > 1]
    padded = sum(all(cell.startswith(" ") for cell in row[1:]) for row in split)
    return bool(split) and split[0][1].startswith(" ") and padded >= _AGREEING * len(split)


def _usual_length(rows: list[Cells]) -> int:
    """How many cells a row should have: as many as a header with a usual name, or else as most rows."""
    lengths = Counter(length_without_prose(row) for row in rows if len(row) > 1)
    return len(_header(rows)) or max(lengths, key=lengths.__getitem__, default=1)


def _header(rows: list[Cells]) -> Cells:
    """The first of the top rows that has several cells and a usual column name, or an empty list."""
    named = (row for row in rows[:_TOP_ROWS] if len(row) > 1 and any(map(is_usual_name, row)))
    return next(named, [])


def _separator(lines: Iterator[str], candidates: str) -> str:
    """The candidate that gives a header, or else gives the most rows the same number of cells.

    csv.Sniffer is not used, since titles and prose mislead it.
    """
    scores = {}
    for separator in candidates:
        rows = _sample(Splitter(separator), lines)
        # Split at its spaces, any title that holds a word such as "name" would pass for a header.
        has_header = separator != " " and bool(_header(rows))
        if not rows or (not has_header and _is_headed_list(rows)):
            continue
        first_split = next((n for n, row in enumerate(rows[:_TOP_ROWS]) if len(row) > 1), 0)
        below_titles = rows[first_split:]
        lengths = Counter(length_without_prose(row) for row in below_titles if len(row) > 1)
        agreeing = max(lengths.values(), default=0)
        regular = agreeing >= _AGREEING * len(below_titles) or _has_keys(below_titles, separator)
        if has_header or (regular and _ROWS_PER_SPLIT_ROW * lengths.total() > len(rows)):
            scores[separator] = (has_header, agreeing / len(rows))
    return max(scores, key=scores.__getitem__, default=NO_SEPARATOR)


def _is_headed_list(rows: list[Cells]) -> bool:
    """Whether the first line is the header of a single column, not a title such as "Feedback"."""
    if len(rows[0]) > 1 or not is_usual_name(rows[0][0]):
        return False
    lengths = {sum(not cell.startswith(" ") for cell in row) for row in rows[1:]}
    return (
        len(rows) <= _FEWEST_ROWS_UNDER_TITLE
        or len(lengths) > 1
        or lengths == {1}
        or not header_position(rows, ())
    )


def _has_keys(rows: list[Cells], separator: str) -> bool:
    """Whether ragged rows are a table all the same: they have tabs, a column of figures, or a label first."""
    firsts = [row[0] for row in rows if len(row) > 1]
    if separator == " " or len(firsts) < _AGREEING * len(rows):
        return False
    patterns = Counter(map(pattern_of, firsts))
    repeated = sum(count for pattern, count in patterns.items() if count >= _FEWEST_REPEATS)
    length, count = Counter(map(len, rows)).most_common(1)[0]
    regular = [row for row in rows if len(row) == length]
    has_enough = len(rows) >= _FEWEST_RAGGED_ROWS and _ROWS_PER_SPLIT_ROW * count > len(rows)
    numbered = has_enough and any(holds_figures(column_of(regular, n)) for n in range(length))
    return separator == "\t" or numbered or repeated >= _AGREEING * len(rows)


def _figures_after_names(lines: Iterable[str]) -> int:
    """How many figures end each row, if rows differ in length only because some names hold spaces."""
    rows = [line.split() for line in lines if line.strip() and '"' not in line]
    named = [row for row in rows if not possible_marks(row[0]) and possible_marks(row[-1])]
    endings = {len(list(takewhile(possible_marks, reversed(row)))) for row in named}
    return endings.pop() if len(endings) == 1 and len(set(map(len, named))) > 1 else 0
