"""The rows of Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.files import kinds
from wenju.sources.files.archives import open_zip
from wenju.sources.limits import MB, SHEET_CELLS, seekable
from wenju.sources.origin import Origin
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.headers import Row, Table, table_of
from wenju.sources.values import plain

_WIDE_CELL = re.compile(rb' r="([A-Z]{2,3})\d')
_ROW_NUMBER = re.compile(rb' r="[A-Z]{1,3}(\d+)"')


def workbook_tables(stream: Any, origin: Origin, asked_for: Sequence[str]) -> dict[str, Table]:
    """The longest visible sheet and those with the same columns, by name, in the workbook's order."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    stream = seekable(stream)
    kind = kinds.kind_by_content(stream.read(4096))
    stream.seek(0)
    if kind == "text":  # Many systems export tab-separated text under the name .xls.
        return {"": delimited_table(stream, origin, asked_for)}
    if kind == "page":
        raise InputError("a web page under a workbook's name: open it in Excel and save it as xlsx")
    if kind == "zip":
        _check_areas(open_zip(stream, origin))
        stream.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(stream)
    except PasswordError:
        raise InputError("protected by a password: save a copy without one") from None
    worksheets = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    visible = [about.name for about in worksheets if about.visible == SheetVisibleEnum.Visible]
    loaded = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
    sheets = [sheet for sheet in loaded if sheet.start]
    tables = {
        sheet.name: table_of(
            _rows(sheet), f"{origin.name}[{sheet.name}]" if len(sheets) > 1 else origin.name, asked_for
        )
        for sheet in sheets
    }
    if not tables:
        return {}
    longest = tables[max(sheets, key=lambda sheet: sheet.height).name]
    alike = {name: table for name, table in tables.items() if table.columns == longest.columns}
    notes = next(iter(alike.values())).notes
    for about in worksheets:
        if about.name not in visible:
            notes.append(f"{origin.name}: left out the hidden sheet {about.name!r}.")
        elif about.name in tables and about.name not in alike:
            notes.append(f"{origin.name}: left out the sheet {about.name!r}, which has other columns.")
    return alike


def _rows(sheet: Any) -> Iterator[Row]:
    first = sheet.start[0] + 1
    for number, cells in enumerate(sheet.to_python(preserve_errors=True), first):
        yield number, [cell if type(cell) is str else _plain_cell(cell) for cell in cells]


def _plain_cell(cell: Any) -> Any:
    if type(cell) is float:  # A workbook has no integers.
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else plain(cell)
    return cell.value if type(cell).__name__ == "CellError" else plain(cell)


def _check_areas(archive: Any) -> None:
    """calamine allocates a sheet's whole rectangle, so one far cell could take all memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                wide, height, tail = {b"Z"}, 0, b""
                while block := sheet.read(MB):
                    block, tail = tail + block, block[-32:]
                    wide.update(_WIDE_CELL.findall(block))
                    # Rows are in order, so the block's last cell tells the height.
                    if last := _ROW_NUMBER.search(block, max(0, block.rfind(b"<c ", 0, -32))):
                        height = max(height, *map(int, _ROW_NUMBER.findall(block, last.start())))
            width = max(sum((c - 64) * 26**n for n, c in enumerate(reversed(letters))) for letters in wide)
            if width * height > SHEET_CELLS:
                raise InputError(
                    f"a sheet spans more than {SHEET_CELLS:,} cells: delete stray far cells, or use CSV"
                )
