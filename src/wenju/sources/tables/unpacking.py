"""The sheets of xlsx, xlsb, xls and ods files, within a limit on memory.

calamine builds each sheet's whole rectangle, with a copy of every repeated text, and aborts when memory runs
out. A file of 1 KB can ask for gigabytes. So it works in a child process, which is ended at the limit.
"""

import pickle
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.capped import CappedParser, OverLimitError
from wenju.sources.limits import MB, WORKBOOK_BYTES, WORKBOOK_RATIO, Budget
from wenju.sources.tables.cells import Row, Sheet
from wenju.sources.values import plain

_CALAMINE = CappedParser(Path(__file__).with_name("calamine_child.py"))
# Each cell of a sheet's rectangle, even an empty one, counts as this many unpacked bytes.
_CELL_BYTES = 4
# This is what `calamine_child.packed` returns.
_Batch = tuple[int, bool, bytes]
_EXACT_BELOW = 1e15  # Excel keeps 15 digits of a number.


def unpacked_sheets(data: bytes, budget: Budget) -> list[Sheet]:
    limit = WORKBOOK_BYTES + WORKBOOK_RATIO * min(len(data), budget.packed)
    found: list[tuple[str, bool, list[_Batch]]] = []
    with closing(_CALAMINE.messages(data, limit)) as messages:
        for kind, content in messages:
            if kind == "sheet":
                name, visible, area = content
                budget.spend(_CELL_BYTES * area)
                found.append((name, visible, []))
            elif kind == "rows":
                budget.spend(len(content[2]))
                found[-1][2].append(content)
            elif content[0] == "PasswordError":
                raise InputError("protected by a password: save a copy without one")
            elif content[0] == "MemoryError" or "limit exceeded" in content[1].lower():
                raise OverLimitError(f"more than {limit / MB:,.0f} MB of memory")
            else:
                raise ValueError(content[1])
    return [
        Sheet(name, visible, sum(batch[0] for batch in batches), _rows(batches))
        for name, visible, batches in found
    ]


def _rows(batches: list[_Batch]) -> Iterator[Row]:
    """Yield the rows, freeing each batch once it is unpickled."""
    batches.reverse()
    while batches:
        _, is_all_text, rows = batches.pop()
        if is_all_text:
            yield from pickle.loads(rows)
        else:
            for number, cells in pickle.loads(rows):
                yield number, [cell if type(cell) is str else plain_cell(cell) for cell in cells]


def plain_cell(cell: Any) -> Any:
    """The cell as a plain value. A workbook stores every number as a float, so whole ones become ints."""
    if type(cell) is float and cell.is_integer() and abs(cell) < _EXACT_BELOW:
        return int(cell)
    return plain(cell)
