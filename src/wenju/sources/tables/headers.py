"""Which of a table's first rows is its header, if any is.

The table starts at its first full row. The header is the best row of labels up to there; a row further down
has to prove itself by usual column names. When in doubt there is no header, and every row is data.
"""

import re
from collections.abc import Sequence
from statistics import median

from wenju.sources.tables.cells import (
    Cells,
    column_of,
    extent,
    filled,
    holds_figures,
    is_blank,
    is_figure,
    pattern_of,
)
from wenju.sources.tables.columns import folded, is_usual_name
from wenju.sources.tables.figures import is_missing, possible_marks
from wenju.sources.values import as_text

_MOST_TITLE_ROWS = 30
_MOST_TITLE_ROWS_OF_A_LIST = 4  # In a single column, only its place tells a title from a text.
_COLUMNS_JUDGED = 50  # A table of numbers may have tens of thousands.
_LONGEST_LABEL_BYTES = 30  # Ten Chinese characters, or about five English words.
_YEAR = re.compile(r"(19|20)\d\d")
_QUESTION_ENDS = ("?", "？", ":", "：")  # A survey's header is a question, of any length.


def first_full_row(rows: list[Cells]) -> int:
    """The first that has more than half the cells of a modest row. A few wide rows change nothing."""
    modest = _modest_width(rows)
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if 2 * len(filled(row)) > modest and not _is_comment(row, rows[-1]):
            return position
    return 0


def header_position(rows: list[Cells], asked_for: Sequence[str]) -> int | None:
    """`rows` are not blank. `asked_for` are column names that the user gave."""
    asked = set(map(folded, asked_for))
    start, is_list = first_full_row(rows), _modest_width(rows) == 1
    ranks = {}
    for position, row in enumerate(rows[: _MOST_TITLE_ROWS_OF_A_LIST if is_list else _MOST_TITLE_ROWS]):
        labels, below = filled(row), rows[position + 1 :]
        names = _count_names(row, below, asked)
        if names == 1 and any(map(is_figure, row)) and (position != start or len(labels) == 2):
            names = 0  # "Date, 2031-03-05" is no header.
        if position <= start:
            fits = names or (_is_solid(row) and _looks_like_header(row, below))
        else:
            completes_a_header = position == start + 1 and len(labels) > len(filled(rows[start]))
            fits = names > 1 or (names and (is_list or completes_a_header))
        if fits and (len(labels) > 1 or is_list or names):
            named = bool(names) and (len(labels) > 1 or is_list)
            ranks[position] = (named, position >= start, names, len(labels))
    return max(ranks, key=ranks.__getitem__, default=None)


def _is_comment(row: Cells, last: Cells) -> bool:
    """NumPy writes its header as a comment, so a comment with the table's length is none."""
    return str(row[0]).startswith("# ") and len(row) != len(last)


def _modest_width(rows: list[Cells]) -> int:
    """The lower quartile of filled cells, in the half of the rows that is furthest from any title."""
    widths = sorted(len(filled(row)) for row in rows[len(rows) // 2 :])
    several = [width for width in widths if width > 1]
    return several[len(several) // 4] if 2 * len(several) >= len(widths) else 1


def _count_names(row: Cells, below: list[Cells], asked: set[str]) -> int:
    """How many usual column names it has; one that was asked for counts twice.

    A word that comes again in its column is a value.
    """
    count = 0
    for position, cell in enumerate(row):
        if isinstance(cell, str) and asked and folded(cell) in asked:
            count += 2
        elif is_usual_name(cell):
            count += cell not in column_of([other for other in below if other != row], position)
    return count


def _is_solid(row: Cells) -> bool:
    """Most of its cells hold a word or a number. pandas leaves the first one blank."""
    cells = row[is_blank(row[0]) : extent(row)]
    return 2 * sum(bool(re.search(r"\w", as_text(cell))) for cell in cells) > len(cells)


def _looks_like_header(row: Cells, below: list[Cells]) -> bool:
    """Words above a column of figures make a header; a row like those below it does not."""
    if _numbers_the_columns(row, below):
        return True
    others = [other for other in below if other != row]
    positions = [n for n, cell in enumerate(row) if not is_blank(cell)][:_COLUMNS_JUDGED]
    columns = [(row[n], column_of(others, n)) for n in positions]
    above_figures = [cell for cell, column in columns if holds_figures(column)]
    numbers = [cell for cell in above_figures if possible_marks(cell) and not _YEAR.fullmatch(as_text(cell))]
    if sum(map(_is_word, above_figures)) > len(numbers):
        return True
    if any(_is_like(cell, column) for cell, column in columns):
        return False
    return extent(row) > 1 or not others or _heads_a_list(*columns[0])


def _is_word(cell: object) -> bool:
    """Neither a figure nor what stands for a missing one."""
    text = as_text(cell)
    is_rest_of_a_sentence = text.startswith(" ") and " " in text.strip()
    return not (is_figure(cell) or is_missing(cell) or is_rest_of_a_sentence)


def _is_like(cell: object, column: Cells) -> bool:
    """Whether the cell could be one more value of this column."""
    text = as_text(cell).strip()
    if holds_figures(column) or pattern_of(cell) in map(pattern_of, column):
        return True
    if text.endswith(_QUESTION_ENDS):
        return 4 * sum(as_text(other).endswith(_QUESTION_ENDS) for other in column) > len(column)
    return len(text.encode()) > _LONGEST_LABEL_BYTES or "，" in text or "。" in text


def _numbers_the_columns(row: Cells, below: list[Cells]) -> bool:
    """0, 1, 2 as pandas writes them, or a run of years."""
    labels = [as_text(cell) for cell in row[is_blank(row[0]) :]]
    if len(labels) > 2 and labels == list(map(str, range(len(labels)))):
        return True
    return _are_years(row[1:]) and not any(_are_years(other[1:]) for other in below)


def _are_years(cells: Cells) -> bool:
    years = [int(text) for text in map(as_text, cells) if _YEAR.fullmatch(text)]
    return len(years) == len(cells) > 1 and sorted(set(years)) in (years, years[::-1])


def _heads_a_list(cell: object, column: Cells) -> bool:
    """A question, or one word that is much shorter than the texts below it."""
    text = as_text(cell).strip()
    usual = median([len(as_text(other).encode()) for other in column] or [0])
    return text.endswith(_QUESTION_ENDS) or (" " not in text and 2 * len(text.encode()) <= usual)
