"""Splits lines into rows of cells. A stray quote stays in the text, and swallows no later rows."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from operator import contains, itemgetter
from typing import Any

from wenju.sources.limits import DOCUMENT_BYTES
from wenju.sources.tables.cells import Cells, Row

# A file of one column is split at this control character, which text does not hold.
NO_SEPARATOR = "\x1f"
# Lines are parsed this many at a time. A block without quotes takes a faster path.
_BLOCK_LINES = 512
# This bounds the memory that looking for a closing quote takes.
_MOST_LINES_IN_A_CELL = 1_000_000
# Two stray quotes can look like one cell of many lines. It is taken apart if this many of its later lines
# are shaped like rows. Text seldom holds tabs, but it does hold lists with commas.
_ROWS_WITH_TABS = 1
_ROWS_WITH_COMMAS = 2
# This many are needed if the file quotes other cells properly, or its rows have no shape to go by.
_ROWS_AGAINST_THE_ODDS = 20
# This share of those lines must be shaped like rows. The rest may be ragged, or titles.
_SHARE_OF_ROWS = 0.7
_LINES_TRIED_FIRST = 3  # If none of this many lines is shaped like a row, the rest are not looked at.
_LONGEST_KEY = 40  # Ids, labels, names and dates are shorter than this.


class Splitter:
    """Splits one file's lines, and learns on the way whether its quotes can be trusted.

    `width` is the usual number of cells. While it is 0, all quoting that parses is trusted. `long_cells` is
    how many cells of several lines the file's first rows have, when read that way.
    """

    def __init__(self, separator: str, width: int = 0, long_cells: int = 0) -> None:
        self.separator, self.width, self.long_cells = separator, width, long_cells
        self.padded = False  # Whether a space follows each separator, and is no part of the cell.
        self.well_quoted = 0  # This counts the rows so far that have properly quoted cells.
        self.stray = 0  # This counts the rows so far that have a quote as text.
        # For the first run of lines that could be one cell or several rows, this holds the numbers of
        # its first and last lines, and whether it became rows.
        self.doubtful: tuple[int, int, bool] | None = None
        mark = re.escape(separator)
        # This matches a quoted cell whose inner quotes are not doubled, or else a bare cell.
        self._loose_cell = re.compile(rf'{mark}(?:"((?:(?!{mark}").)*?)" *(?={mark}(?! )|$)|([^{mark}]*))')

    @property
    def between_cells(self) -> str:
        return self.separator + " " if self.padded else self.separator

    def rows(self, lines: Iterator[str]) -> Iterator[Row]:
        """Yield the cells of each row, with the number of the line that it starts on."""
        csv.field_size_limit(max(csv.field_size_limit(), DOCUMENT_BYTES))
        if self.separator == " ":
            lines = (" ".join(line.split()) + "\n" for line in lines)
        block: list[str] = []
        first = 1
        while True:
            is_huge = len(block) > _MOST_LINES_IN_A_CELL or sum(map(len, block)) > DOCUMENT_BYTES
            more = [] if is_huge else list(islice(lines, max(_BLOCK_LINES, len(block))))
            block += more
            if not block:
                return
            used = yield from self._rows_of_block(block, first, goes_on=bool(more))
            first += used
            del block[:used]

    def _rows_of_block(self, block: list[str], first: int, goes_on: bool) -> Generator[Row, None, int]:
        """Yield the rows in a block that starts at line `first`, and return how many lines were used.

        If the file `goes_on`, lines after an open quote are left, since it may close in the next block.
        """
        if not any(map(contains, block, repeat('"'))):  # Each line is a row, and there is nothing to judge.
            yield from filter(itemgetter(1), enumerate(self._reader(block), first))
            return len(block)
        rest, start = iter(block), 0
        again: list[str] = []
        separator, width = self.separator, self.width
        while start < len(block):
            reader, base = self._reader(chain(again, rest)), start
            try:
                for cells in reader:
                    end = base + reader.line_num
                    if end - start > 1:
                        is_plainly_one_row = (
                            self.well_quoted
                            and separator != "\t"
                            and len(cells) == width
                            and (
                                end - start <= _ROWS_AGAINST_THE_ODDS
                                or block[end - 1].count(separator) < width - 1
                            )
                        )
                        if not is_plainly_one_row and self._are_rows(block[start:end], cells, first + start):
                            break
                        # A cell that is in doubt says nothing of how the file is quoted.
                        if not self.doubtful or self.doubtful[0] != first + start:
                            self.well_quoted += 1
                    elif '"' in block[start]:
                        cells = self._checked(cells, block[start])
                    if cells:
                        yield first + start, cells
                    start = end
                else:
                    break
            except csv.Error:
                end = base + reader.line_num
                if goes_on and end == len(block):
                    break
            # The quoting of these lines has failed, so each becomes a row by itself. Only the last is parsed
            # again, as it may open a cell of its own; that keeps the time linear.
            again = block[end - 1 : end] if end - start > 1 else []
            for place in range(start, end - len(again)):
                yield first + place, self._alone(block[place])
            start = end - len(again)
        return start

    def _reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=self.padded)

    def _split(self, line: str) -> Cells:
        """The line's cells as they are written, with any quotes as text."""
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.padded else cells

    def _checked(self, cells: Cells, line: str) -> Cells:
        """The parsed cells, unless this is a file without quoting in which a whole text is a quotation."""
        if line[0] != '"' and self.between_cells + '"' not in line:
            self.stray += 1
            return cells
        if self.stray > self.well_quoted and self.separator in ("\t", NO_SEPARATOR):
            as_written = self._split(line)
            if len(as_written) == len(cells) and '""' not in line:
                return as_written
        self.well_quoted += 1
        return cells

    def _alone(self, line: str) -> Cells:
        """The cells of a line that is a row by itself, whatever its quotes say."""
        as_written = self._split(line)
        if '"' not in line:
            return as_written
        with suppress(csv.Error):
            return self._checked(next(self._reader([line])), line)
        self.stray += 1
        found = self._loose_cell.findall(self.separator + line.rstrip("\r\n").replace('\\"', '"'))
        loose = [quoted.replace('""', '"') or bare for quoted, bare in found]
        readings = [loose, as_written] if self.well_quoted >= self.stray else [as_written, loose]
        # The likelier reading wins, unless only the other has the usual number of cells.
        return min(readings, key=lambda cells: len(cells) != self.width)

    def _are_rows(self, lines: list[str], cells: Cells, number: int) -> bool:
        """Whether lines that parse as one row are several, between two stray quotes."""
        quoted = next(position for position, cell in enumerate(cells) if "\n" in cell or "\r" in cell)
        shape = self._shape(lines[0], quoted)
        opening = islice((line for line in islice(lines, 1, None) if not line.isspace()), _LINES_TRIED_FIRST)
        if shape is None or all(self._shape(line, quoted) != shape for line in opening):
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
        # This is a single column of texts that have paragraphs.
        elif self.long_cells > 1 or len(later) < len(lines) - 1:
            return False
        else:
            needed = _ROWS_AGAINST_THE_ODDS
        self.doubtful = self.doubtful or (number, number + len(lines) - 1, alike >= needed)
        return alike >= needed

    def _shape(self, line: str, quoted: int) -> list[str] | None:
        """The kinds of a line's cells other than the quoted one. None if it is too short for a row."""
        if not self.width or line.count(self.separator) < self.width - 1:
            return None
        cells = self._split(line)
        # An empty cell past the last column means that the rest is a note in the margin.
        if cells[self.width : self.width + 1] == [""]:
            del cells[self.width :]
        after = max(0, self.width - quoted - 1)
        return [_kind(cell) for cell in cells[:quoted] + cells[len(cells) - after :]]


def _kind(cell: str) -> str:
    if len(cell) > _LONGEST_KEY or cell.startswith(" "):
        return "prose"
    if re.search(r"\d", cell):
        return "figure"
    return "word" if cell else "blank"
