"""A script that turns PDF files into text, in a process of its own. `pdf` runs it.

It answers each pickled (file, bytes of memory, seconds) with a pickled (kind, text), and ends itself
past either limit. It imports nothing of wenju, so that it starts quickly.
"""

import math
import os
import pickle
import sys
import threading
import time
from typing import Any

_WATCH_SECONDS = 0.01  # A process fills some tens of megabytes in this time.


def page_text(page: Any) -> str:
    from pypdfium2 import raw

    letters = page.get_textpage()
    # PDFium puts lines in order as they lie on the turned page, so turn it until its text is upright.
    count = letters.count_chars()
    angles = [raw.FPDFText_GetCharAngle(letters, index) for index in range(0, count, 1 + count // 15)]
    turns = [-90 * round(math.degrees(angle) / 90) % 360 for angle in angles] or [0]
    if (upright := max(turns, key=turns.count)) != page.get_rotation():
        page.set_rotation(upright)
        letters = page.get_textpage()
    text = letters.get_text_range()
    page.close()
    return text


def answer(data: bytes) -> tuple[str, str]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as pdf:
            return "text", "\n".join(map(page_text, pdf))
    except pypdfium2.PdfiumError as error:
        return "locked" if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD else "damaged", str(error)


def watch(process: Any, most_memory: int, deadline: float, finished: threading.Event) -> None:
    while not finished.wait(_WATCH_SECONDS):
        if process.memory_info().rss > most_memory or time.process_time() > deadline:
            os._exit(1)


def serve() -> None:
    import psutil

    process = psutil.Process()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        data, memory, seconds = pickle.load(sys.stdin.buffer)
        finished = threading.Event()
        limits = (process.memory_info().rss + memory, time.process_time() + seconds)
        threading.Thread(target=watch, args=(process, *limits, finished), daemon=True).start()
        pickle.dump(answer(data), sys.stdout.buffer)
        finished.set()
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    serve()
