"""A script that unpacks the workbook on standard input, in a process of its own. `unpacking` runs it.

It writes pickled (kind, content) messages. It imports nothing of wenju, so that it starts quickly.
"""

import io
import os
import pickle
import sys
from itertools import islice
from typing import Any

_ROWS_IN_A_MESSAGE = 256


def send(kind: str, content: Any) -> None:
    pickle.dump((kind, content), sys.stdout.buffer)
    sys.stdout.buffer.flush()


def trimmed(cells: list[Any]) -> list[Any]:
    """Without the empty cells that fill the sheet's rectangle."""
    while cells[-1] == "":
        cells.pop()
    return cells


def send_sheets(data: bytes) -> None:
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet: Any = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.start:
            send("sheet", (about.name, about.visible == SheetVisibleEnum.Visible, sheet.height * sheet.width))
            rows = (
                (number, [cell.value if type(cell) is CellError else cell for cell in trimmed(cells)])
                for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1)
                if cells.count("") < len(cells)
            )
            while batch := list(islice(rows, _ROWS_IN_A_MESSAGE)):
                send("rows", (len(batch), pickle.dumps(batch)))
        del sheet


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    send("started", os.getpid())
    try:
        send_sheets(sys.stdin.buffer.read())
    except BaseException as error:  # A panic in Rust is no Exception.
        send("error", (type(error).__name__, str(error)))
    else:
        send("done", None)
