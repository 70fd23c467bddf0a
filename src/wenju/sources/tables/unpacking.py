"""The sheets of xlsx, xlsb, xls and ods files, within a limit on memory.

calamine builds each sheet's whole rectangle, with a copy of every repeated text, and aborts when memory runs
out. A file of 1 KB can ask for gigabytes. So it works in a child process, which is ended at the limit.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.limits import WORKBOOK_BYTES, WORKBOOK_RATIO, Budget
from wenju.sources.tables.cells import Row, Sheet
from wenju.sources.values import plain

_WATCH_SECONDS = 0.01  # A process fills some tens of megabytes in this time.
_CELL_BYTES = 4  # What a cell of the rectangle, even an empty one, adds to the file's expansion.


class TooLargeError(InputError):
    """The workbook needs more memory than it is allowed."""


def unpacked_sheets(data: bytes, budget: Budget) -> list[Sheet]:
    limit = WORKBOOK_BYTES + WORKBOOK_RATIO * min(len(data), budget.packed)
    found: list[tuple[str, bool, list[tuple[int, bytes]]]] = []
    with _child(limit) as child:
        for kind, content in _messages(child, data):
            if kind == "sheet":
                name, visible, area = content
                budget.spend(_CELL_BYTES * area)
                found.append((name, visible, []))
            elif kind == "rows":
                budget.spend(len(content[1]))
                found[-1][2].append(content)
            elif kind == "done":
                return [
                    Sheet(name, visible, sum(count for count, _ in batches), _rows(batches))
                    for name, visible, batches in found
                ]
            elif content[0] == "PasswordError":
                raise InputError("protected by a password: save a copy without one")
            elif content[0] != "MemoryError" and "limit exceeded" not in content[1].lower():
                raise ValueError(content[1])
    raise TooLargeError(f"its cells need more than {limit >> 20:,} MB of memory")


@contextmanager
def _child(limit: int) -> Iterator[Any]:
    calamine: Any = find_spec("python_calamine")
    script = Path(__file__).with_name("calamine_child.py")
    command = [sys.executable, "-I", "-S", str(script), str(Path(calamine.origin).parents[1])]
    pipe = subprocess.PIPE
    child: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    finished = threading.Event()
    # Closing the pipe to a child that has died raises again.
    with suppress(BrokenPipeError), child:
        try:
            # On Windows a virtual environment's python is only a launcher, so the child says which it is.
            _, pid = pickle.load(child.stdout)
            threading.Thread(target=_watch, args=(pid, limit, finished), daemon=True).start()
            yield child
        finally:
            finished.set()
            child.kill()


def _watch(pid: int, limit: int, finished: threading.Event) -> None:
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        while not finished.wait(_WATCH_SECONDS):
            if process.memory_info().rss > limit:
                process.kill()


def _messages(child: Any, data: bytes) -> Iterator[tuple[str, Any]]:
    """They stop short if the child is ended."""
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        child.stdin.write(data)
        child.stdin.close()
        while True:
            yield pickle.load(child.stdout)


def _rows(batches: list[tuple[int, bytes]]) -> Iterator[Row]:
    batches.reverse()
    while batches:
        for number, cells in pickle.loads(batches.pop()[1]):
            yield number, [cell if type(cell) is str else plain_cell(cell) for cell in cells]


def plain_cell(cell: Any) -> Any:
    if type(cell) is float and cell.is_integer() and abs(cell) < 1e15:  # A workbook has no integers.
        return int(cell)
    return plain(cell)
