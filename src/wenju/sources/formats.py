"""Hands each file to the reader of its format."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode
from wenju.sources.files import archives, documents, kinds
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.limits import Budget, ExpansionError, peekable
from wenju.sources.origin import Origin
from wenju.sources.pages import html
from wenju.sources.tables import json_records, readers


def read_file(origin: Origin) -> Iterator[Item]:
    """Every fault of the file is raised as an InputError, which the caller words with the file's name."""
    try:
        with io.FileIO(origin.path) as file:
            kind = kinds.kind_by_name(origin.name)
            if kind != "text":
                origin = origin._replace(budget=Budget(os.fstat(file.fileno()).st_size))
            yield from _read(file, origin, kind)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def read_pipe(pipe: Any, origin: Origin) -> Iterator[Item]:
    budget = Budget(0)
    stream = peekable(pipe, lambda data: budget.earn(len(data)))
    return _read(stream, origin._replace(budget=budget), None, piped=True)


def _read(stream: Any, origin: Origin, kind: str | None, piped: bool = False) -> Iterator[Item]:
    try:
        if kind is None:
            stream = peekable(stream)
            kind = kinds.kind_by_content(stream.peek())
            if kind == "zip":
                stream, kind = archives.zip_kind(stream)
            elif kind == "text" and piped and not origin.options.lines:
                opening = decode(stream.peek(), origin.options.encoding).lstrip()
                kind = "json" if opening.startswith(("{", "[")) else "delimited"
        if kind in kinds.REFUSALS:
            raise InputError(kinds.REFUSALS[kind])
        if kind in ("text", "delimited") and origin.options.lines:
            yield from documents.read_each_line(stream, origin)
        elif kind == "compressed":
            stream, inner = archives.decompressed(stream, origin)
            yield from _read(stream, inner, kinds.kind_by_name(inner.name), piped)
        else:
            yield from _READERS[kind](stream, origin)
    except InputError:
        raise
    except Exception as error:
        # The parsers' libraries share no base class for a damaged file.
        raise damaged(error) from error


def damaged(error: Exception) -> InputError:
    detail = " ".join(str(error).split())[:120] or type(error).__name__
    return InputError(f"damaged, or not what its name says ({repr(detail)[1:-1]}): save it again")


def _read_members(members: Iterable[archives.Member | Skipped | Note]) -> Iterator[Item]:
    for member in members:
        if isinstance(member, Skipped | Note):
            yield member
            continue
        stream, origin = member
        try:
            yield from _read(stream, origin, kinds.kind_by_name(origin.name))
        except ExpansionError:
            raise
        except InputError as error:
            yield Skipped(origin.name, str(error))


_READERS: dict[str, Callable[[Any, Origin], Iterable[Item]]] = {
    "text": documents.read_plain,
    "docx": documents.read_docx,
    "pdf": documents.read_pdf,
    "page": html.read_page,
    "warc": html.read_warc,
    "json": json_records.read_json,
    "jsonl": json_records.read_json_lines,
    "delimited": readers.read_delimited,
    "workbook": readers.read_workbook,
    "parquet": readers.read_parquet,
    "zip": lambda stream, origin: _read_members(archives.zip_members(stream, origin)),
    "tar": lambda stream, origin: _read_members(archives.tar_members(stream, origin)),
}
