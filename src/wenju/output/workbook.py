"""Stream rows into an xlsx file, losing nothing to Excel's limits."""

import datetime
import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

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


class Sheet(NamedTuple):
    name: str
    columns: Sequence[str]
    rows: Rows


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
    _Page(book, names.claim(name), sheet.columns).fill(islice(rows, MAX_ROWS - 1))
    for first in rows:
        further = names.claim(name)
        notice(f"Excel holds {MAX_ROWS:,} rows a sheet; the rows continue on the sheet {further}.")
        _Page(book, further, sheet.columns).fill(chain([first], islice(rows, MAX_ROWS - 2)))


class _Page:
    """One worksheet. A streamed header cannot grow later, so the rows wait in a file until it is known."""

    def __init__(self, book: Any, name: str, columns: Sequence[str]) -> None:
        self.book = book
        self.sheet = book.add_worksheet(name)
        self.header = list(columns)
        self.further: dict[tuple[int, int], int] = {}
        self.date_formats = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}

    def fill(self, rows: Rows) -> None:
        with tempfile.TemporaryFile(dir=self.book.tmpdir) as waiting:
            count = 0
            for row in rows:
                pickle.dump(list(self._cells(row)), waiting)
                count += 1
            self._write_header(count)
            waiting.seek(0)
            for number in range(1, count + 1):
                for column, value in pickle.load(waiting):
                    self._write(number, column, value)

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
        bold = self.book.add_format({"bold": True, "bottom": 1})
        for column, name in enumerate(self.header):
            self.sheet.write_string(0, column, _storable(name), bold)
        if self.header:
            self.sheet.set_column(0, len(self.header) - 1, 18)
            self.sheet.autofilter(0, 0, rows, len(self.header) - 1)
            self.sheet.freeze_panes(1, 0)

    def _write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, str):
            self.sheet.write_string(row, column, value)
        else:
            self.sheet.write(row, column, value, self.date_formats.get(type(value)))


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
