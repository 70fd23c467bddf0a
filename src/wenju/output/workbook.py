"""Stream rows into an xlsx file, losing nothing to Excel's limits."""

import datetime
import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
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
MAX_CELL_UNITS = 32_767  # UTF-16
_MAX_EXACT_INTEGER = 10**15
_SHEET_NAME_CHARACTERS = 24  # of 31, leaving room for " (2)"
_NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\'\x00-\x1f\ud800-\udfff\ufffe-\U0010ffff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}

_ROWS_TO_MEASURE = 500
_DECIMALS = 5  # with the point; Excel rounds a number to fit
_HEADER_OF_FIGURES = 11
_WIDEST = 60  # in digits' widths; longer text wraps
_PADDING = 4  # room for the header's filter button
_MOST_LINES, _LINE_POINTS = 8, 16  # a row with a longer text shows only its start


class Sheet(NamedTuple):
    name: str
    columns: Sequence[str]
    rows: Rows
    formats: Mapping[str, str] = {}  # Excel's number format for some of the columns
    chart: Chart | None = None  # needs `rows` to be a list
    widest: Mapping[str, int] = {}  # for columns of text that should wrap sooner than others


def write_xlsx(path: str | Path, sheets: Iterable[Sheet]) -> None:
    """Text stays text. Rows past Excel's limit continue on another sheet, and a cell past its limit in
    columns after the last, headed `name (2)`, `name (3)`."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    names = UniqueNames(str.lower, taken=["History"])  # Excel reserves this name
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
        self.further: dict[tuple[int, int], int] = {}
        self.lengths: dict[int, list[int]] = {}  # of each column's first cells
        self.widths: list[int] = []
        self.number_formats = {place: content.formats.get(name) for place, name in enumerate(self.header)}
        self.figures: set[int] = set()  # the columns whose first cell is a number or a date
        self.look = cache(self._look)

    def fill(self, rows: Rows) -> None:
        with tempfile.TemporaryFile(dir=self.book.tmpdir) as waiting:
            count = 0
            for row in rows:
                cells = list(self._cells(row))
                pickle.dump(cells, waiting)
                count += 1
                for column, value in cells if count <= _ROWS_TO_MEASURE else ():
                    if column not in self.lengths and not isinstance(value, str):
                        self.figures.add(column)
                    self.lengths.setdefault(column, []).append(_length(value))
            self._write_header(count)
            waiting.seek(0)
            for number in range(1, count + 1):
                self._write_row(number, pickle.load(waiting))
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        if (chart := self.content.chart) and chart.rows and chart.columns:
            place = (count + 2, 0) if chart.is_below else (0, len(self.header))
            draw(self.book, self.sheet, chart, [self.header, *islice(self.content.rows, chart.rows)], place)

    def _cells(self, row: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        for column, cell in enumerate(row):
            value = _storable(cell)
            if isinstance(value, str) and len(value) > MAX_CELL_UNITS // 2:
                for part, piece in enumerate(_pieces(value)):
                    yield self._column(column, part), piece
            elif value is not None and value != "":
                yield column, value

    def _column(self, column: int, part: int) -> int:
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
        for column, value in cells:
            if isinstance(value, str):
                self.sheet.write_string(row, column, value, self.look(False))
            else:
                number_format = _DATE_FORMATS.get(type(value)) or self.number_formats.get(column)
                self.sheet.write(row, column, value, self.look(True, number_format))

    def _width(self, column: int) -> int:
        lengths, name = sorted(self.lengths.get(column, [0])), _length(self.header[column])
        if column in self.figures:  # These must fit, or Excel shows ####. Their header may wrap.
            longest = max(lengths[-1] + 2, min(name, _HEADER_OF_FIGURES))  # Later numbers may be larger.
            return min(longest + _PADDING + 1, _WIDEST)
        usual = max(lengths[len(lengths) * 3 // 4], min(lengths[-1], _WIDEST // 2))
        return min(max(usual, name, 1) + _PADDING, self.content.widest.get(self.header[column], _WIDEST))

    def _make_room(self, row: int, cells: Iterable[tuple[int, Any]]) -> None:
        """Not every program makes a row as tall as its wrapped text, and none sets a limit."""
        lines = max(
            (_lines(value, self.widths[c]) for c, value in cells if isinstance(value, str)), default=1
        )
        if lines > 1:
            self.sheet.set_row(row, min(lines, _MOST_LINES) * _LINE_POINTS)

    def _look(self, is_figure: bool, number_format: str | None = None, is_header: bool = False) -> Any:
        look: dict[str, Any] = {"valign": "top", "num_format": number_format or "General"}
        if is_header:
            look |= {"bold": True, "bottom": 1, "bg_color": "#E8EEF6", "text_wrap": True}
        if not is_figure:
            look |= {"align": "left", "indent": 1, "text_wrap": True}
        elif is_header:
            look |= {"align": "right", "indent": 2}  # clear of the filter's button
        return self.book.add_format(look)


def _length(value: Any) -> int:
    """About how many digits' widths the cell's longest line takes. A Chinese character takes two."""
    if isinstance(value, int | float):
        return len(f"{value:,.0f}") + (0 if value == round(value) else _DECIMALS)
    return max(len(line.encode("gbk", "replace")) for line in str(value)[:1000].split("\n"))


def _lines(text: str, width: int) -> int:
    room = width - _PADDING
    if 2 * len(text) <= room and "\n" not in text:
        return 1
    return sum(-(-_length(line) // room) or 1 for line in text[: _MOST_LINES * width].split("\n"))


def _storable(cell: Any) -> Any:
    """The cell as a value that Excel keeps as it is, which is text when nothing else will do."""
    if isinstance(cell, str):
        return _SURROGATE.sub("\ufffd", cell)
    if cell is None or isinstance(cell, bool):
        return cell
    if isinstance(cell, Integral):
        return int(cell) if abs(int(cell)) < _MAX_EXACT_INTEGER else str(cell)
    if isinstance(cell, Real):
        number = float(str(cell))  # by way of text, a 32-bit 0.1 stays 0.1
        return number if math.isfinite(number) else None if math.isnan(number) else str(number)
    if type(cell) in _DATE_FORMATS and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        return cell
    return json_text(cell) if isinstance(cell, list | dict | tuple) else str(cell)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        units = text[start : start + MAX_CELL_UNITS].encode("utf-16-le")[: 2 * MAX_CELL_UNITS]
        piece = units.decode("utf-16-le", "ignore")  # half a pair is left for the next piece
        yield piece
        start += len(piece)
