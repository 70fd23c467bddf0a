"""A row with too many cells has either a separator in unquoted text, or notes beside the table."""

from collections import Counter
from functools import cached_property

from wenju.sources.tables.cells import (
    Cells,
    column_of,
    extent,
    holds_figures,
    is_blank,
    is_figure,
    wordiest_position,
)
from wenju.sources.tables.columns import is_text_name

# When this share of the rows has more cells than the header, the extra ones are unnamed columns.
_NEARLY_ALL = 0.9


def length_without_prose(cells: Cells) -> int:
    """The row's length, not counting text that starts with a space, since that continues a sentence.

    If every later cell starts with one, the file pads its separators, and they all count.
    """
    length = sum(not cell.startswith(" ") or is_figure(cell) for cell in cells[1:]) + 1
    return length if length > 1 else len(cells)


class Overflow:
    """Learns from a sample what rows look like, and puts text that was split back together."""

    def __init__(self, header: Cells | None, sample: list[Cells], separator: str) -> None:
        self.separator = separator
        self.length = _intended_length(header, sample) if separator and sample else 0
        self.regular = [row for row in sample if len(row) == self.length]
        self.header, self.sample = header or [], sample

    @cached_property
    def text_position(self) -> int | None:
        """The position of the column whose text may have been split, if there is one."""
        named = [position for position, name in enumerate(self.header) if is_text_name(name)]
        if len(named) == 1 and not self.regular:
            return named[0]
        return wordiest_position(self.regular or [row[: self.length] for row in self.sample])

    @cached_property
    def columns(self) -> list[tuple[set[str], bool]]:
        """For each column, its values, and whether they are figures."""
        return [
            (set(column_of(self.regular, n)), holds_figures(column_of(self.regular or self.sample, n)))
            for n in range(self.length)
        ]

    def mended(self, cells: Cells) -> Cells:
        """The row with its text in one cell again, or else as it is."""
        if not self.length or extent(cells) <= self.length or (start := self.text_position) is None:
            return cells
        end = start + len(cells) - self.length + 1
        pieces = cells[start:end]
        # This cell was quoted, so the program that wrote the file quotes its separators.
        if any(self.separator in piece for piece in pieces):
            return cells
        joined = [*cells[:start], self.separator.join(pieces), *cells[end:]]
        gain = self._likeness(joined, start + 1) - self._likeness(cells, start + 1)
        # On a tie the pieces are joined if they look like prose, which has no tabs, gaps or bare figures.
        like_prose = (
            self.separator not in "\t " and not is_blank(pieces[1]) and not all(map(is_figure, pieces[1:]))
        )
        return joined if gain > 0 or (gain == 0 and like_prose) else cells

    def _likeness(self, cells: Cells, start: int) -> int:
        """How well the cells from `start` on suit their columns."""
        score = 0
        for cell, (values, are_figures) in zip(cells[start:], self.columns[start:], strict=False):
            if are_figures:
                score += 1 if is_figure(cell) else -1
            elif cell in values:
                score += 1
        return score


def _intended_length(header: Cells | None, sample: list[Cells]) -> int:
    """How many cells a row has when none of its text is split."""
    lengths = Counter(map(length_without_prose, sample))
    commonest, count = max(lengths.items(), key=lambda item: (item[1], -item[0]))
    if header:
        is_column = count >= max(2, _NEARLY_ALL * len(sample))
        return max(len(header), commonest if is_column else 0)
    if 2 * count > len(sample):
        return commonest
    # The shortest rows are those with no separator in their text.
    return min(lengths.keys() - {1}, default=commonest)
