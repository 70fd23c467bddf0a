"""Turns a PDF file into text. It runs in a process of its own: see `capped`."""

import math
from collections.abc import Iterator
from typing import Any

_LETTERS_SAMPLED = 15  # The direction of a page's text is told from about this many letters.


def page_text(page: Any) -> str:
    from pypdfium2 import raw

    letters = page.get_textpage()
    # PDFium puts lines in order as they lie on the turned page, so turn it until its text is upright.
    count = letters.count_chars()
    sampled = range(0, count, 1 + count // _LETTERS_SAMPLED)
    angles = [raw.FPDFText_GetCharAngle(letters, index) for index in sampled]
    turns = [-90 * round(math.degrees(angle) / 90) % 360 for angle in angles] or [0]
    upright = max(turns, key=turns.count)
    if upright != page.get_rotation():
        page.set_rotation(upright)
        letters = page.get_textpage()
    text = letters.get_text_range()
    page.close()
    return text


def parse(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield one message: ("text", the text), or "locked" or "damaged" with PDFium's error."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as pdf:
            yield "text", "\n".join(map(page_text, pdf))
    except pypdfium2.PdfiumError as error:
        yield "locked" if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD else "damaged", str(error)
