"""The tables of Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode, encoding_of
from wenju.sources.files import kinds
from wenju.sources.files.archives import open_zip
from wenju.sources.files.shapes import COMPOUND_FILE, ZIP, ascii_opening, is_workbook
from wenju.sources.items import Note, Skipped
from wenju.sources.limits import LOADED_BYTES, MB, peekable, read_whole
from wenju.sources.origin import Origin
from wenju.sources.pages.html import declared_charset
from wenju.sources.tables.cells import Sheet, filled
from wenju.sources.tables.columns import find_column, folded, listed
from wenju.sources.tables.delimited import delimited_table
from wenju.sources.tables.table import Table, table_of

_LONGEST_TAG = 4096  # A block of a sheet's XML is read this much further, so as not to end inside a tag.
_ANY_TAG = re.compile(r"\s*<[!a-z]", re.I)
_MIME = re.compile(r"\s*MIME-Version:", re.I)
_CELL_WITH_VALUE = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')


def workbook_tables(stream: Any, origin: Origin, asked_for: Sequence[str]) -> dict[str, Table]:
    """The longest visible sheet and those with the same columns, by name, in the workbook's order.

    The rows of the other sheets follow those of the last table, as skipped.
    """
    stream = peekable(stream)
    head = stream.peek()
    is_fragment = _ANY_TAG.match(ascii_opening(head)) and b"<tr" in head.lower()
    if not (is_workbook(head) or is_fragment or _MIME.match(ascii_opening(head))):
        if kinds.kind_by_content(head) != "text":
            raise InputError("damaged, or not a workbook: save it again")
        # Many systems export CSV under the name .xls.
        return {"": delimited_table(stream, origin, asked_for)}
    notes: list[Note] = []
    sheets = [sheet for sheet in _sheets(read_whole(stream, LOADED_BYTES), origin, notes) if sheet.height]
    sources = [f"{origin.name}[{sheet.name}]" if len(sheets) > 1 else origin.name for sheet in sheets]
    tables = [table_of(sheet.rows, source, asked_for) for sheet, source in zip(sheets, sources, strict=True)]
    return _chosen(list(zip(sheets, tables, strict=True)), origin.name, asked_for, notes)


def _sheets(data: bytes, origin: Origin, notes: list[Note]) -> list[Sheet]:
    from wenju.sources.capped import OverLimitError
    from wenju.sources.tables.markup_sheets import markup_sheets
    from wenju.sources.tables.unpacking import unpacked_sheets

    if not data.startswith((ZIP, COMPOUND_FILE)):
        return markup_sheets(_markup(data, origin, notes), origin.budget)
    archive = open_zip(io.BytesIO(data), origin) if data.startswith(ZIP) else None
    try:
        return unpacked_sheets(data, origin.budget)
    except OverLimitError as error:
        cause = f"its cells need {error}"
        if archive and (far := _far_cells(archive)):
            raise InputError(f"{cause}, as a sheet reaches out to {far}: delete stray far cells") from None
        raise InputError(f"{cause}: delete stray far cells and repeated ones, or save it as CSV") from None


def _markup(data: bytes, origin: Origin, notes: list[Note]) -> str:
    """The text of a workbook that was saved as HTML, MHTML or XML."""
    pages = [data]
    # This is what Excel calls a "single file web page".
    if _MIME.match(ascii_opening(data)):
        import email

        parts: Any = email.message_from_bytes(data.lstrip()).walk()
        pages = [part.get_payload(decode=True) for part in parts if part.get_content_type() == "text/html"]
    return "".join(decode(page, encoding_of(page, origin, notes, declared_charset(page))) for page in pages)


def _chosen(
    sheets: list[tuple[Sheet, Table]], name: str, asked_for: Sequence[str], notes: list[Note]
) -> dict[str, Table]:
    """The tables to read, by sheet name. A sheet with the columns `asked_for` wins over a longer one."""
    visible = [(sheet, table) for sheet, table in sheets if sheet.visible and table.columns]
    if not visible:
        return {}
    _, longest = max(
        visible, key=lambda pair: (all(find_column(c, pair[1].columns) for c in asked_for), pair[0].height)
    )
    chosen: dict[str, Table] = {}
    left_out = []
    for sheet, table in sheets:
        if sheet.visible and _names(table) == _names(longest) and sheet.name not in chosen:
            columns = [find_column(column, longest.columns) or column for column in table.columns]
            chosen[sheet.name] = table._replace(columns=columns)
        elif table.columns:
            why = "has other columns" if sheet.visible else "is hidden"
            notes.append(Note(f"{name}: left out the sheet {sheet.name!r}, which {why}."))
            left_out.append(_all_skipped(table, f"on a sheet that {why}"))
    if len(chosen) > 1:
        notes.append(Note(f"{name}: joined {len(chosen)} sheets with the same columns: {listed([*chosen])}."))
    last_name, last = chosen.popitem()
    chosen[last_name] = last._replace(rows=chain(last.rows, *left_out), notes=last.notes + notes)
    return chosen


def _names(table: Table) -> set[str]:
    return set(map(folded, filled(table.header[1]) if table.header else table.columns))


def _all_skipped(table: Table, reason: str) -> Iterator[Skipped]:
    for row in chain(filter(None, [table.header]), table.rows):
        yield Skipped(row.source if isinstance(row, Skipped) else f"{table.source}:{row[0]}", reason)


def _far_cells(archive: Any) -> str:
    """Names the rightmost and lowest cells of an xlsx sheet that is nearly all empty, or returns ""."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            right = low = (b"A", b"1")
            count = 0
            with archive.open(name) as sheet:
                while block := sheet.read(MB) + sheet.readline(_LONGEST_TAG):
                    cells = _CELL_WITH_VALUE.findall(block)
                    count += len(cells)
                    right = max([right, *cells], key=lambda cell: (len(cell[0]), cell[0]))
                    low = max([low, *cells], key=lambda cell: int(cell[1]))
            width = 0
            for letter in right[0]:  # Column A is 1, and AA is 27.
                width = 26 * width + letter - ord("A") + 1
            if width * int(low[1]) > max(MB, 2 * count):
                return " and ".join(dict.fromkeys(b"".join(cell).decode() for cell in (right, low)))
    return ""
