"""The text of a PDF file, within limits on memory and time.

PDFium unpacks each stream whole, and a file of 1 MB can ask for gigabytes. So it works in a child process.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wenju.runtime.errors import InputError, import_extra
from wenju.sources.capped import CappedParser, OverLimitError
from wenju.sources.items import Item
from wenju.sources.limits import LOADED_BYTES, MB, check_size, read_whole
from wenju.sources.origin import Origin
from wenju.sources.values import valid_text

# Any file may take this much, plus so much for each of its megabytes, which holds some hundreds of pages.
_MEMORY, _MEMORY_PER_MB = 512 * MB, 10 * MB
_CPU_SECONDS, _CPU_SECONDS_PER_MB = 5, 5
# PDFium puts this in place of a hyphen that splits a word at the end of a line.
_LINE_END_HYPHEN = "\ufffe"
_PDFIUM = CappedParser(Path(__file__).with_name("pdfium_child.py"))


def read_pdf(stream: Any, origin: Origin) -> Iterator[Item]:
    import_extra("pypdfium2", "pdf", "reading PDF")
    data = read_whole(stream, LOADED_BYTES)
    size = min(len(data), origin.budget.packed or len(data)) / MB
    memory, seconds = _MEMORY + _MEMORY_PER_MB * size, _CPU_SECONDS + _CPU_SECONDS_PER_MB * size
    try:
        *_, (kind, text) = _PDFIUM.messages(data, memory, seconds)
    except OverLimitError as error:
        raise InputError(f"its pages need {error} or {seconds:,.0f} s: save it as text") from None
    if kind == "locked":
        raise InputError("protected by a password: save a copy without one")
    if kind != "text":
        raise ValueError(text[1] if kind == "error" else text)
    check_size(len(text))
    text = valid_text(text).replace("\r\n", "\n").replace(_LINE_END_HYPHEN, "").strip()
    if not text:
        raise InputError("a PDF without text, perhaps a scan: run OCR on it first")
    yield origin.document(text)
