"""The sheets of what many systems export as "Excel": HTML tables, and Excel 2003's XML."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any
from xml.etree import ElementTree

from wenju.runtime.errors import InputError
from wenju.sources.limits import MB, Budget
from wenju.sources.tables.cells import Cells, Row, Sheet, extent
from wenju.sources.tables.unpacking import plain_cell

_SPREADSHEET = "{urn:schemas-microsoft-com:office:spreadsheet}"
_VISIBLE = ".//{urn:schemas-microsoft-com:office:excel}Visible"
# This is Excel's own limit.
_MOST_COLUMNS = 16_384
# A cell that is only implied, by a span or an index, takes this much memory.
_CELL_BYTES = 8
_LINE_BREAKS = frozenset({"br", "p", "div", "li"})
# This stands for <br> while the line ends of the markup are folded into spaces.
_BREAK = "\0"
_LONGEST_COUNT = 9  # A span or an index with more digits is nonsense, and is ignored.
_LONGEST_NUMBER = 17  # A longer number is an id, which a float would round.


def markup_sheets(text: str, budget: Budget) -> list[Sheet]:
    if re.search(r"<(\w+:)?Workbook[\s>]", text[:MB]):
        return list(_xml_sheets(text, budget))
    parser = _Tables(budget)
    parser.feed(text)
    if re.search("<t[rd]", parser.rawdata, re.IGNORECASE):
        raise InputError(f"a tag or comment on line {parser.getpos()[0]} is never closed: mend it there")
    while parser.open:
        parser.handle_endtag("table")
    sheets = [_sheet(f"table{n}", True, table.rows) for n, table in enumerate(parser.tables, 1)]
    if not any(sheet.height for sheet in sheets):
        raise InputError("HTML or XML without a table in it: open it in Excel and save it as xlsx")
    return sheets


def _sheet(name: str, visible: bool, rows: list[Row]) -> Sheet:
    rows = [row for row in rows if extent(row[1])]
    return Sheet(name, visible, len(rows), iter(rows))


def _count(written: str | None, default: int) -> int:
    """The whole number in an attribute such as colspan, or `default` if there is none."""
    return int(written) if written and written.isdecimal() and len(written) <= _LONGEST_COUNT else default


def _pad(cells: Cells, length: int, budget: Budget) -> None:
    """Add empty cells until the row has this length, and charge them to the budget."""
    missing = min(length, _MOST_COLUMNS) - len(cells)
    if missing > 0:
        budget.spend(_CELL_BYTES * missing)
        cells += [""] * missing


def _xml_sheets(text: str, budget: Budget) -> Iterator[Sheet]:
    parser: Any = ElementTree.XMLPullParser()
    text = text.lstrip()
    rows: list[Row] = []
    for start in range(0, len(text), MB):
        parser.feed(text[start : start + MB])
        for _, element in parser.read_events():
            if element.tag == _SPREADSHEET + "Row":
                number = _count(_attribute(element, "Index"), rows[-1][0] + 1 if rows else 1)
                rows.append((number, _xml_cells(element, budget)))
                element.clear()
            elif element.tag == _SPREADSHEET + "Worksheet":
                hidden = "Hidden" in element.findtext(_VISIBLE, "")
                yield _sheet(_attribute(element, "Name") or "", not hidden, rows)
                rows = []
    parser.close()


def _attribute(element: ElementTree.Element, name: str) -> str | None:
    return element.get(_SPREADSHEET + name) or element.get(name)


def _xml_cells(row: ElementTree.Element, budget: Budget) -> Cells:
    cells: Cells = []
    for cell in row.iterfind(_SPREADSHEET + "Cell"):
        _pad(cells, _count(_attribute(cell, "Index"), 0) - 1, budget)
        data = cell.find(_SPREADSHEET + "Data")
        value: Any = "" if data is None else "".join(data.itertext())
        if data is not None and _attribute(data, "Type") == "Number" and len(value) <= _LONGEST_NUMBER:
            with suppress(ValueError):
                value = plain_cell(float(value))
        cells.append(value)
        _pad(cells, len(cells) + _count(_attribute(cell, "MergeAcross"), 0), budget)
    return cells


@dataclass
class _HtmlTable:
    rows: list[Row] = field(default_factory=list)
    # For a column under a cell with `rowspan`, this gives the last row that the cell covers.
    covered: dict[int, int] = field(default_factory=dict)
    # These are the pieces of the open cell's text, or None between cells.
    text: list[str] | None = None
    # This is the open cell's place in its row.
    position: int = 0


class _Tables(HTMLParser):
    """Collects the cells of each table. End tags may be missing, as HTML allows."""

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.budget = budget
        self.tables: list[_HtmlTable] = []
        self.open: list[_HtmlTable] = []
        self.in_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.in_code = tag in ("script", "style")
        if tag == "table" or (tag == "tr" and not self.open):
            self.tables.append(_HtmlTable())
            self.open.append(self.tables[-1])
        if self.open and tag in ("tr", "td", "th", "caption"):
            table = self.open[-1]
            self._end_cell()
            if tag in ("tr", "caption") or not table.rows:
                table.rows.append((len(table.rows) + 1, []))
            if tag != "tr":
                self._start_cell(table, dict(attrs))
        elif tag in _LINE_BREAKS:
            self.handle_data(_BREAK)

    def handle_endtag(self, tag: str) -> None:
        self.in_code = False
        if self.open and tag in ("td", "th", "tr", "caption", "table"):
            self._end_cell()
            if tag == "table":
                self.open.pop()

    def handle_data(self, data: str) -> None:
        if self.open and not self.in_code and (text := self.open[-1].text) is not None:
            text.append(data)

    def _start_cell(self, table: _HtmlTable, attributes: dict[str, str | None]) -> None:
        number, cells = table.rows[-1]
        while table.covered.get(len(cells), 0) >= number:
            self.budget.spend(_CELL_BYTES)
            cells.append("")
        table.position, table.text = len(cells), []
        cells.append("")
        _pad(cells, table.position + _count(attributes.get("colspan"), 1), self.budget)
        if (height := _count(attributes.get("rowspan"), 1)) > 1:
            table.covered |= dict.fromkeys(range(table.position, len(cells)), number + height - 1)

    def _end_cell(self) -> None:
        table = self.open[-1]
        if table.text is not None:
            lines = re.sub(r"[ \t\r\n]+", " ", "".join(table.text)).split(_BREAK)
            table.rows[-1][1][table.position] = "\n".join(line.strip(" \xa0") for line in lines).strip("\n")
            table.text = None
