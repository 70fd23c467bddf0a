"""Stream rows into an xlsx file, losing nothing to Excel's limits."""

import datetime
import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from wenju.output.charts import Chart, draw
from wenju.output.jsontext import json_text
from wenju.output.names import UniqueNames
from wenju.output.tables import Rows
from wenju.runtime.atomic import new_file
from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_UNITS = 32_767  # Excel counts a cell's length in UTF-16 units.
_MAX_EXACT_INTEGER = 10**15  # Excel keeps 15 digits of a number.
_SHEET_NAME_CHARACTERS = 24  # Excel allows 31; the rest is room for " (2)".
_NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\'\x00-\x1f\ud800-\udfff\ufffe-\U0010ffff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")  # XML cannot hold half of a pair.
_DAY_ZERO = datetime.datetime(1899, 12, 30)  # Excel stores a date as the days since this one.
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}

_ROWS_AT_ONCE = 500  # Rows wait on disk in groups of this size. The first group sets the columns' widths.
# Widths are in Excel's unit, the width of a digit.
_DECIMALS = 5  # This is the room for the point and the decimals; Excel rounds a number to fit.
_HEADER_OF_FIGURES = 11  # Over a column of numbers, a longer heading wraps.
_WIDEST = 60  # Longer text wraps.
_PADDING = 4  # This leaves room for the header's filter button.
_MOST_LINES = 8  # A row with a longer text shows only its start.
_LINE_POINTS = 16  # The height of a line.


class Sheet(NamedTuple):
    name: str
    columns: Sequence[str]
    rows: Rows
    formats: Mapping[str, str] = {}  # Excel's number format for some of the columns
    chart: Chart | None = None  # With a chart, `rows` must be a list.
    widest: Mapping[str, int] = {}  # the width of columns that should wrap sooner than others


def write_xlsx(path: str | Path, sheets: Iterable[Sheet]) -> None:
    """Write the sheets, keeping text as text.

    Rows past Excel's limit continue on another sheet. A cell past its limit continues in columns after the
    last, headed `name (2)`, `name (3)`.
    """
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    names = UniqueNames(str.lower, taken=["History"])  # Excel reserves this name.
    with new_file(path) as draft:
        scratch = draft.with_name(f"{draft.name[:8]}.parts")
        scratch.mkdir()
        book = Workbook(draft, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        try:
            for sheet in sheets:
                _add_sheet(book, names, sheet)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            # After a failure XlsxWriter leaves its row files open, and Windows could not remove them.
            for page in book.worksheets():
                page.row_data_fh.close()


def _add_sheet(book: Any, names: UniqueNames, sheet: Sheet) -> None:
    name = _NOT_IN_SHEET_NAME.sub("_", sheet.name)[:_SHEET_NAME_CHARACTERS] or "Sheet"
    rows = iter(sheet.rows)
    _Page(book, names.claim(name), sheet).fill(islice(rows, MAX_ROWS - 1))
    for first in rows:
        further = names.claim(name)
        notice(f"Excel holds {MAX_ROWS:,} rows a sheet; the rows continue on the sheet {further}.")
        _Page(book, further, sheet).fill(chain([first], islice(rows, MAX_ROWS - 2)))


class _Page:
    """One worksheet. A streamed header cannot grow later, so the rows wait in a file until it is known."""

    def __init__(self, book: Any, name: str, content: Sheet) -> None:
        self.book, self.content = book, content
        self.sheet = book.add_worksheet(name)
        self.header = list(content.columns)
        self.further: dict[tuple[int, int], int] = {}  # for (column, part) of a long text, where it continues
        self.lengths: dict[int, list[int]] = {}  # the lengths of each column's first cells
        self.widths: list[int] = []
        self.number_formats = {place: content.formats.get(name) for place, name in enumerate(self.header)}
        self.figures: set[int] = set()  # the columns whose first cell is a number or a date
        self.look = cache(self._look)

    def fill(self, rows: Iterator[Sequence[Any]]) -> None:
        with tempfile.TemporaryFile(dir=self.book.tmpdir) as waiting:
            count = 0
            while group := [self._cells(row) for row in islice(rows, _ROWS_AT_ONCE)]:
                if not count:
                    self._measure(group)
                pickle.dump(group, waiting)
                count += len(group)
            self._write_header(count)
            waiting.seek(0)
            for first in range(1, count + 1, _ROWS_AT_ONCE):
                for number, cells in enumerate(pickle.load(waiting), first):
                    self._write_row(number, cells)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        if (chart := self.content.chart) and chart.rows and chart.columns:
            place = (count + 2, 0) if chart.is_below else (0, len(self.header))
            draw(self.book, self.sheet, chart, [self.header, *islice(self.content.rows, chart.rows)], place)

    def _cells(self, row: Sequence[Any]) -> list[tuple[int, Any]]:
        """The column and value of each cell that is not empty. A text too long for one cell takes several."""
        cells = []
        for column, value in enumerate(map(_storable, row)):
            if isinstance(value, str) and len(value) > MAX_CELL_UNITS // 2:
                cells += [(self._column(column, part), piece) for part, piece in enumerate(_pieces(value))]
            elif value is not None and value != "":
                cells.append((column, value))
        return cells

    def _measure(self, rows: list[list[tuple[int, Any]]]) -> None:
        for column, value in chain.from_iterable(rows):
            if column not in self.lengths and not isinstance(value, str):
                self.figures.add(column)
            self.lengths.setdefault(column, []).append(_length(value))

    def _column(self, column: int, part: int) -> int:
        """The column that takes this part of a long text. It is added to the header when first needed."""
        if part and (column, part) not in self.further:
            self.further[column, part] = len(self.header)
            self.header.append(f"{self.header[column]} ({part + 1})")
        return self.further[column, part] if part else column

    def _write_header(self, rows: int) -> None:
        if len(self.header) > MAX_COLUMNS:
            raise InputError(
                f"Excel holds {MAX_COLUMNS:,} columns, not {len(self.header):,}; write .jsonl or .csv"
            )
        self.widths = [*map(self._width, range(len(self.header)))]
        self._make_room(0, enumerate(self.header))
        for column, name in enumerate(self.header):
            self.sheet.set_column(column, column, self.widths[column])
            self.sheet.write_string(0, column, _storable(name), self.look(column in self.figures, None, True))
        if self.header:
            self.sheet.autofilter(0, 0, rows, len(self.header) - 1)
            self.sheet.freeze_panes(1, 0)

    def _write_row(self, row: int, cells: list[tuple[int, Any]]) -> None:
        self._make_room(row, cells)
        sheet, look = self.sheet, self.look
        for column, value in cells:
            kind = type(value)
            if kind is int or kind is float:
                sheet.write_number(row, column, value, look(True, self.number_formats.get(column)))
            elif kind in _DATE_FORMATS:
                sheet.write_number(row, column, _serial_day(value), look(True, _DATE_FORMATS[kind]))
            elif kind is bool:
                sheet.write_boolean(row, column, value, look(True, None))
            else:
                sheet.write_string(row, column, value, look(False))

    def _width(self, column: int) -> int:
        lengths, name = sorted(self.lengths.get(column, [0])), _length(self.header[column])
        if column in self.figures:  # These must fit, or Excel shows ####. Their header may wrap.
            longest = max(lengths[-1] + 2, min(name, _HEADER_OF_FIGURES))  # Later numbers may be larger.
            return min(longest + _PADDING + 1, _WIDEST)
        # Three cells in four fit on a line, and all do if none is long.
        usual = max(lengths[len(lengths) * 3 // 4], min(lengths[-1], _WIDEST // 2))
        return min(max(usual, name, 1) + _PADDING, self.content.widest.get(self.header[column], _WIDEST))

    def _make_room(self, row: int, cells: Iterable[tuple[int, Any]]) -> None:
        """Set the row's height: some programs do not fit it to wrapped text, and none sets a limit."""
        lines = 1
        for column, value in cells:
            if isinstance(value, str):
                width = self.widths[column]
                if 2 * len(value) > width - _PADDING or "\n" in value:  # Anything shorter fits on a line.
                    lines = max(lines, _lines(value, width))
        if lines > 1:
            self.sheet.set_row(row, min(lines, _MOST_LINES) * _LINE_POINTS)

    def _look(self, is_figure: bool, number_format: str | None = None, is_header: bool = False) -> Any:
        look: dict[str, Any] = {"valign": "top", "num_format": number_format or "General"}
        if is_header:
            look |= {"bold": True, "bottom": 1, "bg_color": "#E8EEF6", "text_wrap": True}
        if not is_figure:
            look |= {"align": "left", "indent": 1, "text_wrap": True}
        elif is_header:
            look |= {"align": "right", "indent": 2}  # The indent clears the filter's button.
        return self.book.add_format(look)


def _length(value: Any) -> int:
    """About how many digits' widths the cell's longest line takes. A Chinese character takes two."""
    if isinstance(value, int | float):
        return len(f"{value:,.0f}") + (0 if value == round(value) else _DECIMALS)
    return max(len(line.encode("gbk", "replace")) for line in str(value)[:1000].split("\n"))


def _lines(text: str, width: int) -> int:
    """About how many lines the text takes at this width. In GBK, a Chinese character is two bytes."""
    lines = text[: _MOST_LINES * width].encode("gbk", "replace").split(b"\n")
    return sum([math.ceil(len(line) / (width - _PADDING)) or 1 for line in lines])


@lru_cache(maxsize=4096)
def _serial_day(moment: datetime.date) -> float:
    """A date after 1900 as Excel stores it. Dates repeat, and `write_datetime` would convert each anew."""
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return (moment - _DAY_ZERO) / datetime.timedelta(days=1)


def _storable(cell: Any) -> Any:
    """The cell as a value that Excel keeps as it is, which is text when nothing else will do."""
    if isinstance(cell, str):
        return cell if cell.isascii() else _SURROGATE.sub("\ufffd", cell)
    if cell is None or isinstance(cell, bool) or (type(cell) is float and math.isfinite(cell)):
        return cell
    if type(cell) in _DATE_FORMATS and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        return cell
    if isinstance(cell, (int, Integral)):  # `int` is the quicker test.
        return int(cell) if abs(int(cell)) < _MAX_EXACT_INTEGER else str(cell)
    if isinstance(cell, Real):
        number = float(str(cell))  # By way of text, a 32-bit 0.1 stays 0.1.
        if math.isnan(number):
            return None
        return number if math.isfinite(number) else str(number)
    return json_text(cell) if isinstance(cell, list | dict | tuple) else str(cell)


def _pieces(text: str) -> Iterator[str]:
    """Cut the text into pieces that each fit in a cell."""
    start = 0
    while start < len(text):
        units = text[start : start + MAX_CELL_UNITS].encode("utf-16-le")[: 2 * MAX_CELL_UNITS]
        piece = units.decode("utf-16-le", "ignore")  # Half a surrogate pair is left for the next piece.
        yield piece
        start += len(piece)
