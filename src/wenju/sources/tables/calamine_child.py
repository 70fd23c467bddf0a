"""Unpacks a workbook. It runs in a process of its own: see `capped`."""

import io
import pickle
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

# Rows are sent in groups, so that each message's cost is shared while it stays small.
_ROWS_IN_A_MESSAGE = 256


def trimmed(cells: list[Any]) -> list[Any]:
    """The row without the empty cells at its end, which only fill the sheet's rectangle."""
    while cells[-1] == "":
        cells.pop()
    return cells


def packed(rows: list[tuple[int, list[Any]]]) -> tuple[int, bool, bytes]:
    """The number of rows, whether every cell is text, and the pickled rows."""
    from python_calamine import CellError

    types = set(map(type, chain.from_iterable([cells for _, cells in rows])))
    if CellError in types:
        rows = [(n, [cell.value if type(cell) is CellError else cell for cell in cells]) for n, cells in rows]
    return len(rows), types == {str}, pickle.dumps(rows)


def parse(data: bytes) -> Iterator[tuple[str, Any]]:
    """For each sheet, yield ("sheet", (name, is visible, area in cells)) and then its "rows" messages."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet: Any = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.start:
            yield "sheet", (about.name, about.visible == SheetVisibleEnum.Visible, sheet.height * sheet.width)
            rows = (
                (number, cells if cells[-1] != "" else trimmed(cells))
                for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1)
                if cells.count("") < len(cells)
            )
            while batch := list(islice(rows, _ROWS_IN_A_MESSAGE)):
                yield "rows", packed(batch)
        del sheet
