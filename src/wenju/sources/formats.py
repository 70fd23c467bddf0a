"""Hands each file to the reader of its format."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode, encoding_of, is_ascii, with_doubts_joined
from wenju.sources.exports import references
from wenju.sources.files import archives, documents, kinds, shapes
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.limits import HEAD_BYTES, Budget, ExpansionError, peekable
from wenju.sources.origin import Origin
from wenju.sources.pages import html, warc
from wenju.sources.tables import json_records, readers

Reader = Callable[[Any, Origin], Iterable[Item]]
# Dumps and exports come as .txt, and what sites offer as .doc is often a page or a docx.
_OFTEN_MISNAMED = frozenset({None, "text", "page", "xml", "feed", "Word 97-2003"})


def read_file(origin: Origin) -> Iterator[Item]:
    """Every fault of the file is raised as an InputError, which the caller words with the file's name."""
    try:
        with io.FileIO(origin.path) as file:
            origin = origin._replace(budget=Budget(os.fstat(file.fileno()).st_size))
            yield from _read(file, origin, kinds.kind_by_name(origin.name))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def read_pipe(pipe: Any, origin: Origin) -> Iterator[Item]:
    budget = Budget(0)
    stream = peekable(pipe, lambda data: budget.earn(len(data)))
    return _read(stream, origin._replace(budget=budget), None, piped=True)


def _read(stream: Any, origin: Origin, kind: str | None, piped: bool = False) -> Iterator[Item]:
    try:
        if kind in _OFTEN_MISNAMED:
            stream, head = _with_head(stream)
            kind = _true_kind(head, kind, origin)
        if kind == "unnamed zip":
            stream, kind = archives.zip_kind(stream)
        elif kind == "text" and (origin.is_lone or piped) and not origin.options.lines:
            stream = peekable(stream)
            head = stream.peek()
            if not is_ascii(head[: HEAD_BYTES // 2]):  # Its columns cannot be told without its encoding.
                notes: list[Note] = []
                origin = origin.in_encoding(encoding_of(head, origin, notes))
                yield from notes
            kind = _kind_of_lone_text(head, origin)
        elif kind in ("text", "delimited") and origin.options.lines:
            kind = "lines"
        if kind in kinds.REFUSALS:
            raise InputError(kinds.REFUSALS[kind])
        if kind == "compressed":
            stream, inner = archives.decompressed(stream, origin)
            yield from _read(stream, inner, kinds.kind_by_name(inner.name), piped)
        else:
            yield from _READERS[str(kind)](stream, origin)
    except InputError:
        raise
    except Exception as error:
        # The parsers' libraries share no base class for a damaged file.
        raise damaged(error) from error


def _with_head(stream: Any) -> tuple[Any, bytes]:
    """The stream, still at its start, and its first bytes. A peekable view would slow small files."""
    if not stream.seekable():
        stream = peekable(stream)
        return stream, stream.peek()[: shapes.OPENING_BYTES]
    head = stream.read(shapes.OPENING_BYTES)
    if len(head) < shapes.OPENING_BYTES:
        return io.BytesIO(head), head
    stream.seek(0)
    return stream, head


def _true_kind(head: bytes, named: str | None, origin: Origin) -> str:
    """The kind of a file whose name says little, given the kind that its name suggests."""
    if signed := kinds.kind_by_signature(head):
        # Every older Office file starts as a workbook does.
        if named == "Word 97-2003" and signed == "workbook":
            return named
        return "unnamed zip" if signed == "zip" else signed
    shape = shapes.shape_of(head, named_as_text=named == "text")
    if named == "page":
        return shape if shape in ("message", "feed") else named
    if shape and not (origin.options.lines and shape in ("json", "message", "page") and named == "text"):
        return shape
    return named or kinds.kind_by_content(head)


def _kind_of_lone_text(head: bytes, origin: Origin) -> str:
    """Of text that must hold many documents, or that comes through a pipe."""
    options = origin.options
    opening = decode(head, options.encoding or "utf-8")
    if "\ufffd" in opening and kinds.kind_by_content(head) == "binary":
        return "binary"
    if not origin.is_lone:
        return "json" if opening.lstrip().startswith(("{", "[")) else "delimited"
    return (
        "delimited" if options.text_columns or options.id_column or shapes.has_columns(opening) else "lines"
    )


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


def _lazy(module: str, function: str) -> Reader:
    """A reader whose module, with the parts of the standard library that it needs, loads on first use."""
    return lambda stream, origin: getattr(import_module(f"wenju.sources.{module}"), function)(stream, origin)


_READERS: dict[str, Reader] = {
    "text": documents.read_plain,
    "lines": documents.read_each_line,
    "docx": _lazy("files.word", "read_docx"),
    "pdf": _lazy("files.pdf", "read_pdf"),
    "message": _lazy("exports.mail", "read_message"),
    "mailbox": _lazy("exports.mail", "read_mailbox"),
    "feed": _lazy("exports.feeds", "read_feed"),
    "xml": _lazy("exports.dumps", "read_xml"),
    "references": references.read_references,
    "page": html.read_page,
    "warc": warc.read_warc,
    "json": json_records.read_json,
    "jsonl": json_records.read_json_lines,
    "delimited": readers.read_delimited,
    "workbook": readers.read_workbook,
    "parquet": readers.read_parquet,
    "zip": lambda stream, origin: with_doubts_joined(_read_members(archives.zip_members(stream, origin))),
    "tar": lambda stream, origin: with_doubts_joined(_read_members(archives.tar_members(stream, origin))),
}
