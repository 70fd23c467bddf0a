"""Files that are one document each: plain text, Word and PDF."""

import threading
from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import InputError, import_extra
from wenju.sources.decoding import decode_file, doubt_about, open_text
from wenju.sources.files import kinds
from wenju.sources.files.archives import open_zip
from wenju.sources.items import Document, Item
from wenju.sources.limits import (
    LOADED_BYTES,
    WORD_XML_BYTES,
    check_size,
    read_whole,
    seekable,
    with_bounded_lines,
)
from wenju.sources.origin import Origin
from wenju.sources.values import valid_text

_WORD_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "p": "\n", "noBreakHyphen": "-"}
# A text box is stored twice, and moved text at both ends; paragraph settings hold tab stops.
_WORD_LEFT_OUT = frozenset({"Fallback", "moveFrom", "pPr"})
_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents.


def read_plain(stream: Any, origin: Origin) -> Iterator[Item]:
    data = read_whole(stream)
    text, doubts = decode_file(data, origin)
    if doubts and kinds.kind_by_content(data) not in ("text", "page"):
        raise InputError(kinds.REFUSALS["binary"])
    yield from doubts
    yield origin.document(text.replace("\0", ""))


def read_each_line(stream: Any, origin: Origin) -> Iterator[Item]:
    lines = filter(str.strip, open_text(with_bounded_lines(stream), origin.options.encoding))
    for number, line in enumerate(lines, 1):
        text = line.removesuffix("\n")
        if "\ufffd" in text:
            yield from doubt_about(text, origin.name)
        yield Document(f"{origin.prefix}{number}", text, {"text": text}, ("text",), numbered=True)


def read_docx(stream: Any, origin: Origin) -> Iterator[Item]:
    from xml.etree import ElementTree

    with open_zip(seekable(stream), origin) as archive, archive.open("word/document.xml") as body:
        root = ElementTree.fromstring(read_whole(body, WORD_XML_BYTES))
    parts = []
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        if tag == "t":
            parts.append(element.text or "")
        elif tag in _WORD_SPACES:
            parts.append(_WORD_SPACES[tag])
        elif tag in _WORD_LEFT_OUT:
            element.clear()
    check_size(sum(map(len, parts)))
    yield origin.document("".join(parts).strip())


def read_pdf(stream: Any, origin: Origin) -> Iterator[Item]:
    pdfium = import_extra("pypdfium2", "pdf", "reading PDF")
    data = read_whole(stream, LOADED_BYTES)
    with _PDFIUM, pdfium.PdfDocument(data) as pdf:
        pages = []
        for page in pdf:
            pages.append(page.get_textpage().get_text_bounded())
            page.close()
    text = valid_text("\n".join(pages)).replace("\r\n", "\n").replace("\x02", "").strip()
    if not text:
        raise InputError("a PDF without text, perhaps a scan: run OCR on it first")
    check_size(len(text))
    yield origin.document(text)
