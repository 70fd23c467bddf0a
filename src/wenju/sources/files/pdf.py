"""The text of a PDF file, within limits on memory and time.

PDFium unpacks each stream whole, and a file of 1 MB can ask for gigabytes. So it works in a child process,
which is kept for the next file.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wenju.runtime.errors import InputError, import_extra
from wenju.sources.items import Item
from wenju.sources.limits import LOADED_BYTES, MB, check_size, read_whole
from wenju.sources.origin import Origin
from wenju.sources.values import valid_text

# What any file may take, and what each of its megabytes adds. A megabyte holds some hundreds of pages.
_MEMORY, _MEMORY_PER_MB = 512 * MB, 10 * MB
_CPU_SECONDS, _CPU_SECONDS_PER_MB = 5, 5
_LINE_END_HYPHEN = "\ufffe"


class _Child:
    def __init__(self) -> None:
        self._process: Any = None
        self._owner = 0  # A fork must not share its parent's pipes.
        self._lock = threading.Lock()
        atexit.register(self._end)

    def ask(self, job: tuple[bytes, float, float]) -> tuple[str, str] | None:
        """None if the child ended before it answered."""
        with self._lock:
            if self._owner != os.getpid() or self._process.poll() is not None:
                self._start()
            answer = None
            try:
                with suppress(EOFError, pickle.UnpicklingError, OSError):
                    pickle.dump(job, self._process.stdin)
                    self._process.stdin.flush()
                    answer = pickle.load(self._process.stdout)
            finally:
                if answer is None:
                    self._end()
            return answer

    def _start(self) -> None:
        command = [sys.executable, "-I", str(Path(__file__).with_name("pdfium_child.py")), *sys.path]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._owner = os.getpid()

    def _end(self) -> None:
        if self._owner == os.getpid():
            self._owner = 0
            with suppress(OSError), self._process:
                self._process.kill()


_CHILD = _Child()


def read_pdf(stream: Any, origin: Origin) -> Iterator[Item]:
    import_extra("pypdfium2", "pdf", "reading PDF")
    data = read_whole(stream, LOADED_BYTES)
    size = min(len(data), origin.budget.packed or len(data)) / MB
    memory, seconds = _MEMORY + _MEMORY_PER_MB * size, _CPU_SECONDS + _CPU_SECONDS_PER_MB * size
    answer = _CHILD.ask((data, memory, seconds))
    if answer is None:
        raise InputError(
            f"its pages need more than {memory / MB:,.0f} MB of memory or {seconds:,.0f} s: save it as text"
        )
    kind, text = answer
    if kind == "locked":
        raise InputError("protected by a password: save a copy without one")
    if kind == "damaged":
        raise ValueError(text)
    check_size(len(text))
    text = valid_text(text).replace("\r\n", "\n").replace(_LINE_END_HYPHEN, "").strip()
    if not text:
        raise InputError("a PDF without text, perhaps a scan: run OCR on it first")
    yield origin.document(text)
