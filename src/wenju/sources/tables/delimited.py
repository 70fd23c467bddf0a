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
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_TOP_ROWS = 10  # A header is looked for among these, to tell the separator.
_AGREEING = 0.7  # Without a header, this share of the rows must be equally long; commas in prose are not.


def delimited_table(stream: Any, origin: Origin, asked_for: Sequence[str], spaces: bool = False) -> Table:
    """With `spaces`, runs of white space may separate the cells too."""
    notes: list[Note] = []
    text = lines_of(stream, origin, notes, newline="")
    first = next(text, "")
    declared = _DECLARED.fullmatch(first)
    # Each copy of a tee reads ahead by itself, and leaves its lines for the others.
    (lines,) = tee(chain(["\n" if declared else first], text), 1)
    separator = declared[1] if declared else _separator(lines, _SEPARATORS + " " * spaces)
    if spaces and separator in (" ", NO_SEPARATOR):
        figures = _figures_after_names(islice(copy(lines), SAMPLE_ROWS))
        if figures:
            named = (line.strip().rsplit(None, figures) for line in lines)
            return table_of(enumerate(named, 1), origin.name, asked_for)
    sample = _sample(Splitter(separator), lines)
    long_cells = sum("\n" in cell or "\r" in cell for row in sample for cell in row)
    splitter = Splitter(separator, _usual_length(sample), long_cells)
    splitter.padded = separator in ",;|" and _is_padded(sample)
    _sample(splitter, lines)  # It learns how this file uses quotes.
    splitter.doubtful = None
    rows = _rows(splitter, lines, origin.name, notes)
    if separator == " ":
        rows = _with_comments_read(rows, len(sample[len(sample) // 2]) if sample else 0)
    table = table_of(rows, origin.name, asked_for, separator + " " * splitter.padded)
    notes[:0] = table.notes
    return table._replace(notes=notes)


def _rows(splitter: Splitter, lines: Iterator[str], source: str, notes: list[Note]) -> Iterator[Row]:
    yield from splitter.rows(lines)
    if splitter.doubtful:
        first, last, are_rows = splitter.doubtful
        reading = "rows of their own, with the quotes as text" if are_rows else "one row"
        notes.append(
            Note(f"{source}: lines {first} to {last} are between quotes, and were read as {reading}.")
        )


def _with_comments_read(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """NumPy writes its header as `# x y`. A comment of another length is one cell."""
    for number, cells in rows:
        if cells[0] == "#" and len(cells) != width:
            cells = cells[1:] if len(cells) == width + 1 else [" ".join(cells)]
        yield number, cells


def _sample(splitter: Splitter, lines: Iterator[str]) -> list[Cells]:
    return list(islice((cells for _, cells in splitter.rows(copy(lines)) if extent(cells)), SAMPLE_ROWS))


def _is_padded(rows: list[Cells]) -> bool:
    split = [row for row in rows if extent(row) > 1]
    padded = sum(all(cell.startswith(" ") for cell in row[1:]) for row in split)
    return bool(split) and split[0][1].startswith(" ") and padded >= _AGREEING * len(split)


def _usual_length(rows: list[Cells]) -> int:
    """That of a header with a usual name, else the commonest."""
    lengths = Counter(length_without_prose(row) for row in rows if len(row) > 1)
    return len(_header(rows)) or max(lengths, key=lengths.__getitem__, default=1)


def _header(rows: list[Cells]) -> Cells:
    named = (row for row in rows[:_TOP_ROWS] if len(row) > 1 and any(map(is_usual_name, row)))
    return next(named, [])


def _separator(lines: Iterator[str], candidates: str) -> str:
    """The one that gives most rows the same number of cells. csv.Sniffer is misled by titles and by prose."""
    scores = {}
    for separator in candidates:
        rows = _sample(Splitter(separator), lines)
        has_header = separator != " " and bool(_header(rows))  # Any title may hold a word such as name.
        if not rows or (not has_header and _is_headed_list(rows)):
            continue
        below_titles = rows[next((n for n, row in enumerate(rows[:_TOP_ROWS]) if len(row) > 1), 0) :]
        lengths = Counter(length_without_prose(row) for row in below_titles if len(row) > 1)
        agreeing = max(lengths.values(), default=0)
        regular = agreeing >= _AGREEING * len(below_titles) or _has_keys(below_titles, separator)
        if has_header or (regular and 3 * lengths.total() > len(rows)):
            scores[separator] = (has_header, agreeing / len(rows))
    return max(scores, key=scores.__getitem__, default=NO_SEPARATOR)


def _is_headed_list(rows: list[Cells]) -> bool:
    """Whether the first line is the header of a single column, not a title such as "Feedback"."""
    if len(rows[0]) > 1 or not is_usual_name(rows[0][0]):
        return False
    lengths = {sum(not cell.startswith(" ") for cell in row) for row in rows[1:]}
    return len(rows) < 4 or len(lengths) > 1 or lengths == {1} or not header_position(rows, ())


def _has_keys(rows: list[Cells], separator: str) -> bool:
    """Whether ragged rows are a table all the same: they have tabs, a column of figures, or a label first."""
    firsts = [row[0] for row in rows if len(row) > 1]
    if separator == " " or len(firsts) < _AGREEING * len(rows):
        return False
    patterns = Counter(map(pattern_of, firsts))
    repeated = sum(count for pattern, count in patterns.items() if count > 2)
    length, count = Counter(map(len, rows)).most_common(1)[0]
    regular = [row for row in rows if len(row) == length]
    numbered = 3 * count > len(rows) > 5 and any(holds_figures(column_of(regular, n)) for n in range(length))
    return separator == "\t" or numbered or repeated >= _AGREEING * len(rows)


def _figures_after_names(lines: Iterable[str]) -> int:
    """How many figures end each row, if rows differ in length only because some names hold spaces."""
    rows = [line.split() for line in lines if line.strip() and '"' not in line]
    named = [row for row in rows if not possible_marks(row[0]) and possible_marks(row[-1])]
    endings = {len(list(takewhile(possible_marks, reversed(row)))) for row in named}
    return endings.pop() if len(endings) == 1 and len(set(map(len, named))) > 1 else 0
