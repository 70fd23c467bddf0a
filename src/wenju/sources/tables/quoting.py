"""Lines to rows of cells. A quote that was not meant as one stays in the text, and takes no row with it."""

import csv
import re
from collections.abc import Iterable, Iterator

from wenju.sources.limits import DOCUMENT_BYTES
from wenju.sources.tables.cells import Cells, Row

NO_SEPARATOR = "\x1f"
_MOST_LINES_IN_A_CELL = 1_000_000  # Bounds the memory that looking for a closing quote takes.
# Two stray quotes can look like one cell of many lines. It is taken apart if this many of its later lines
# are shaped like rows. Text seldom holds tabs, but it does hold lists with commas.
_ROWS_WITH_TABS = 1
_ROWS_WITH_COMMAS = 2
_ROWS_AGAINST_THE_ODDS = 20  # The file quotes other cells properly, or rows have no shape to go by.
_SHARE_OF_ROWS = 0.7  # Some rows are ragged, or titles.
_LONGEST_KEY = 40  # Ids, labels, names and dates are shorter than this.


class Splitter:
    """`width` is the usual number of cells. While it is 0, all quoting that parses is trusted.

    `long_cells` is how many cells of several lines the file's first rows have, when read that way.
    """

    def __init__(self, separator: str, width: int = 0, long_cells: int = 0) -> None:
        self.separator, self.width, self.long_cells = separator, width, long_cells
        self.well_quoted = 0
        """Rows so far that have properly quoted cells."""
        self.stray = 0
        """Rows so far that have a quote as text."""
        self.doubtful: tuple[int, int, bool] | None = None
        """The first run of lines that could be one cell or several rows, and whether it became rows."""
        mark = re.escape(separator)
        self._loose_cell = re.compile(rf'{mark}(?:"((?:(?!{mark}").)*?)" *(?={mark}|$)|([^{mark}]*))')

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), DOCUMENT_BYTES))
        separator = self.separator
        if separator == " ":
            lines = (" ".join(line.split()) + "\n" for line in lines)
        numbered = enumerate(lines, 1)
        for number, line in numbered:
            if '"' not in line:
                if not line.isspace():
                    yield number, line.rstrip("\r\n").split(separator)
                continue
            while True:
                taken = [line]
                cells = self._parsed(_recorded(taken, numbered))
                if cells is not None and (len(taken) == 1 or not self._are_rows(taken, cells, number)):
                    yield number, self._checked(cells, taken)
                    break
                # The last line may open a cell of its own. No other is read twice, so time stays linear.
                for offset, alone in enumerate(taken[:-1] or taken):
                    yield number + offset, self._alone(alone)
                if len(taken) == 1:
                    break
                number, line = number + len(taken) - 1, taken[-1]

    def _parsed(self, lines: Iterable[str]) -> Cells | None:
        try:
            return next(csv.reader(lines, delimiter=self.separator, strict=True))
        except csv.Error:
            return None

    def _split(self, line: str) -> Cells:
        return line.rstrip("\r\n").split(self.separator)

    def _checked(self, cells: Cells, lines: list[str]) -> Cells:
        """The parsed cells, unless this is a file without quoting in which a whole text is a quotation."""
        line = lines[0]
        if not line.startswith('"') and self.separator + '"' not in line:
            self.stray += '"' in line
            return cells
        if self.stray > self.well_quoted and self.separator in ("\t", NO_SEPARATOR):
            as_written = self._split(line)
            if len(lines) == 1 and len(as_written) == len(cells) and '""' not in line:
                return as_written
        self.well_quoted += 1
        return cells

    def _alone(self, line: str) -> Cells:
        """The cells of a line that is a row by itself, whatever its quotes say."""
        as_written = self._split(line)
        if '"' not in line:
            return as_written
        if (cells := self._parsed([line])) is not None:
            return self._checked(cells, [line])
        self.stray += 1
        found = self._loose_cell.findall(self.separator + line.rstrip("\r\n").replace('\\"', '"'))
        loose = [quoted.replace('""', '"') or bare for quoted, bare in found]
        readings = [loose, as_written] if self.well_quoted >= self.stray else [as_written, loose]
        return min(readings, key=lambda cells: len(cells) != self.width)

    def _are_rows(self, lines: list[str], cells: Cells, number: int) -> bool:
        """Whether lines that parse as one row are several, between two stray quotes."""
        quoted = next(position for position, cell in enumerate(cells) if "\n" in cell or "\r" in cell)
        shape = self._shape(lines[0], quoted)
        if shape is None:
            return False
        later = [line for line in lines[1:] if not line.isspace()]
        alike = sum(self._shape(line, quoted) == shape for line in later)
        if alike < _SHARE_OF_ROWS * len(later):
            return False
        if len(cells) != self.width:
            return True
        if self.separator == "\t" and shape:
            needed = _ROWS_WITH_TABS
        elif self.well_quoted:
            # Prose can pass for rows of words, but not for many rows with ids or dates.
            return "figure" in shape and alike >= _ROWS_AGAINST_THE_ODDS
        elif shape:
            needed = _ROWS_WITH_COMMAS
        elif self.long_cells > 1 or len(later) < len(lines) - 1:  # A single column, of texts with paragraphs.
            return False
        else:
            needed = _ROWS_AGAINST_THE_ODDS
        self.doubtful = self.doubtful or (number, number + len(lines) - 1, alike >= needed)
        return alike >= needed

    def _shape(self, line: str, quoted: int) -> list[str] | None:
        """The kinds of a line's cells other than the quoted one. None if it is too short for a row."""
        cells = self._split(line)
        if not self.width or len(cells) < self.width:
            return None
        after = max(0, self.width - quoted - 1)
        return [_kind(cell) for cell in cells[:quoted] + cells[len(cells) - after :]]


def _kind(cell: str) -> str:
    if len(cell) > _LONGEST_KEY or cell.startswith(" "):
        return "prose"
    return "figure" if re.search(r"\d", cell) else "word" if cell else "blank"


def _recorded(taken: list[str], numbered: Iterator[tuple[int, str]]) -> Iterator[str]:
    """The line in `taken`, then as many more as are asked for, which are added to it."""
    yield taken[0]
    size = 0
    for _, line in numbered:
        taken.append(line)
        yield line
        size += len(line)
        if size > DOCUMENT_BYTES or len(taken) > _MOST_LINES_IN_A_CELL:
            return
