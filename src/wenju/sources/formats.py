"""Hands each file to the reader of its format."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode, encoding_of, is_ascii
from wenju.sources.files import kinds, shapes
from wenju.sources.items import Item, Note
from wenju.sources.limits import HEAD_BYTES, Budget, peekable
from wenju.sources.origin import Origin

Reader = Callable[[Any, Origin], Iterable[Item]]
# The module and the function that read each kind. A module is imported only when its kind is met.
_READERS = {
    "text": ("files.documents", "read_plain"),
    "lines": ("files.documents", "read_each_line"),
    "docx": ("files.word", "read_docx"),
    "pdf": ("files.pdf", "read_pdf"),
    "zip": ("files.archives", "read_zip"),
    "tar": ("files.archives", "read_tar"),
    "message": ("exports.mail", "read_message"),
    "mailbox": ("exports.mail", "read_mailbox"),
    "feed": ("exports.feeds", "read_feed"),
    "xml": ("exports.dumps", "read_xml"),
    "references": ("exports.references", "read_references"),
    "page": ("pages.html", "read_page"),
    "warc": ("pages.warc", "read_warc"),
    "json": ("tables.json_records", "read_json"),
    "jsonl": ("tables.json_records", "read_json_lines"),
    "delimited": ("tables.readers", "read_delimited"),
    "workbook": ("tables.readers", "read_workbook"),
    "parquet": ("tables.parquet", "read_parquet"),
}
# For these kinds the content is checked as well as the name: dumps and exports come as .txt, and what sites
# offer as .doc is often a page or a docx.
_OFTEN_MISNAMED = frozenset({None, "text", "page", "xml", "feed", "Word 97-2003"})
_DETAIL_CHARACTERS = 120  # A library's message is cut to this length, to keep the error on one line.


def read_file(origin: Origin) -> Iterator[Item]:
    """The items in a file. Any fault is raised as an InputError, to which the caller adds the name."""
    try:
        with io.FileIO(origin.path) as file:
            origin = origin._replace(budget=Budget(os.fstat(file.fileno()).st_size))
            yield from read_stream(file, origin, kinds.kind_by_name(origin.name))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def read_pipe(pipe: Any, origin: Origin) -> Iterator[Item]:
    """The items in a stream without a name or a size. It may unpack to more as more of it is read."""
    budget = Budget(0)
    stream = peekable(pipe, lambda data: budget.earn(len(data)))
    return read_stream(stream, origin._replace(budget=budget), None, piped=True)


def read_stream(stream: Any, origin: Origin, kind: str | None, piped: bool = False) -> Iterator[Item]:
    """The items in a binary stream. `kind` is what its name suggests, if anything."""
    try:
        if kind in _OFTEN_MISNAMED:
            stream, head = _with_head(stream)
            kind = _true_kind(head, kind, origin)
        if kind == "unnamed zip":
            from wenju.sources.files.archives import zip_kind

            stream, kind = zip_kind(stream)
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
            from wenju.sources.files.archives import decompressed

            stream, inner = decompressed(stream, origin)
            yield from read_stream(stream, inner, kinds.kind_by_name(inner.name), piped)
        else:
            yield from _reader(kind)(stream, origin)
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
    # With --lines, a text file stays text even if its first line looks like JSON, a header or a tag.
    is_read_by_line = origin.options.lines and named == "text" and shape in ("json", "message", "page")
    if shape and not is_read_by_line:
        return shape
    return named or kinds.kind_by_content(head)


def _kind_of_lone_text(head: bytes, origin: Origin) -> str:
    """How to read plain text that must hold many documents, or that comes through a pipe."""
    options = origin.options
    opening = decode(head, options.encoding or "utf-8")
    if "\ufffd" in opening and kinds.kind_by_content(head) == "binary":
        return "binary"
    if not origin.is_lone:
        return "json" if opening.lstrip().startswith(("{", "[")) else "delimited"
    is_table = options.text_columns or options.id_column or shapes.has_columns(opening)
    return "delimited" if is_table else "lines"


def damaged(error: Exception) -> InputError:
    """A parser's own exception, as a one-line error for the user."""
    detail = " ".join(str(error).split())[:_DETAIL_CHARACTERS] or type(error).__name__
    escaped = repr(detail)[1:-1]  # The message may quote control characters from the file.
    return InputError(f"damaged, or not what its name says ({escaped}): save it again")


@cache
def _reader(kind: str) -> Reader:
    module, function = _READERS[kind]
    return getattr(import_module(f"wenju.sources.{module}"), function)
