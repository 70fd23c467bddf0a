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

# A header is looked for in this many rows at the top.
_MOST_TITLE_ROWS = 30
# In a single column only its place tells a title from a text, so fewer rows are searched.
_MOST_TITLE_ROWS_OF_A_LIST = 4
# Only this many columns are compared with their header, since a table of numbers may have thousands.
_COLUMNS_JUDGED = 50
# A longer cell is a value and not a label. This is ten Chinese characters, or about five English words.
_LONGEST_LABEL_BYTES = 30
_YEAR = re.compile(r"(19|20)\d\d")
# A survey's header is a question, which may be of any length.
_QUESTION_ENDS = ("?", "？", ":", "：")
_CELLS_PER_QUESTION = 4  # If over one cell in this many is a question, questions are the column's values.


def first_full_row(rows: list[Cells]) -> int:
    """The position of the first row that fills more than half as many cells as a modest row does."""
    modest = _modest_width(rows)
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if 2 * len(filled(row)) > modest and not _is_comment(row, rows[-1]):
            return position
    return 0


def header_position(rows: list[Cells], asked_for: Sequence[str]) -> int | None:
    """The position of the header among `rows`, none of which is blank, or None if there is no header.

    `asked_for` are the column names that the user gave.
    """
    asked = set(map(folded, asked_for))
    start, is_list = first_full_row(rows), _modest_width(rows) == 1
    ranks = {}
    for position, row in enumerate(rows[: _MOST_TITLE_ROWS_OF_A_LIST if is_list else _MOST_TITLE_ROWS]):
        labels, below = filled(row), rows[position + 1 :]
        names = _count_names(row, below, asked)
        if names == 1 and any(map(is_figure, row)) and (position != start or len(labels) == 2):
            # A line such as "Date, 2031-03-05" belongs to the title, though it holds a column name.
            names = 0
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
    """Whether the row is a # comment. One as long as the last row is not, as NumPy writes headers so."""
    return str(row[0]).startswith("# ") and len(row) != len(last)


def _modest_width(rows: list[Cells]) -> int:
    """How many cells a modest row fills: the lower quartile, so that a few wide rows change nothing.

    Only the later half of the rows counts, since it is furthest from any title.
    """
    widths = sorted(len(filled(row)) for row in rows[len(rows) // 2 :])
    several = [width for width in widths if width > 1]
    return several[len(several) // 4] if 2 * len(several) >= len(widths) else 1


def _count_names(row: Cells, below: list[Cells], asked: set[str]) -> int:
    """How many usual column names the row has. One that the user asked for counts twice.

    A word that comes again in its column is a value, and does not count.
    """
    count = 0
    for position, cell in enumerate(row):
        if isinstance(cell, str) and asked and folded(cell) in asked:
            count += 2
        elif is_usual_name(cell):
            others = [other for other in below if other != row]
            if cell not in column_of(others, position):
                count += 1
    return count


def _without_corner(row: Cells) -> Cells:
    """The row without a blank first cell, which pandas writes above its index."""
    return row[1:] if is_blank(row[0]) else row


def _is_solid(row: Cells) -> bool:
    """Whether most of the row's cells hold a word or a number."""
    cells = _without_corner(row[: extent(row)])
    return 2 * sum(bool(re.search(r"\w", as_text(cell))) for cell in cells) > len(cells)


def _looks_like_header(row: Cells, below: list[Cells]) -> bool:
    """Whether a row without usual names is a header.

    It is if it has words above columns of figures. It is not if any of its cells is like those below.
    """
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
    """Whether the cell could be a label: it is no figure, missing value or later part of a sentence."""
    text = as_text(cell)
    is_rest_of_a_sentence = text.startswith(" ") and " " in text.strip()
    return not (is_figure(cell) or is_missing(cell) or is_rest_of_a_sentence)


def _is_like(cell: object, column: Cells) -> bool:
    """Whether the cell could be one more value of this column."""
    text = as_text(cell).strip()
    if holds_figures(column) or pattern_of(cell) in map(pattern_of, column):
        return True
    if text.endswith(_QUESTION_ENDS):
        return _CELLS_PER_QUESTION * sum(as_text(other).endswith(_QUESTION_ENDS) for other in column) > len(
            column
        )
    return len(text.encode()) > _LONGEST_LABEL_BYTES or "，" in text or "。" in text


def _numbers_the_columns(row: Cells, below: list[Cells]) -> bool:
    """Whether the row labels the columns with 0, 1, 2 as pandas does, or with a run of years."""
    labels = [as_text(cell) for cell in _without_corner(row)]
    if len(labels) > 2 and labels == list(map(str, range(len(labels)))):
        return True
    return _are_years(row[1:]) and not any(_are_years(other[1:]) for other in below)


def _are_years(cells: Cells) -> bool:
    """Whether the cells are two or more distinct years, in rising or falling order."""
    years = [int(text) for text in map(as_text, cells) if _YEAR.fullmatch(text)]
    return len(years) == len(cells) > 1 and sorted(set(years)) in (years, years[::-1])


def _heads_a_list(cell: object, column: Cells) -> bool:
    """Whether the cell heads a single column: it is a question, or one word much shorter than the texts."""
    text = as_text(cell).strip()
    usual = median([len(as_text(other).encode()) for other in column] or [0])
    return text.endswith(_QUESTION_ENDS) or (" " not in text and 2 * len(text.encode()) <= usual)
