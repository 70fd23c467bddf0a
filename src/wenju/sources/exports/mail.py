"""Reads files that start with headers: mail, mailboxes, MHTML, and pages saved with HTTP headers."""

import codecs
import email
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.dates import stated_date
from wenju.sources.decoding import codec_for, decode, decode_file, encoding_of, open_text
from wenju.sources.files import kinds
from wenju.sources.files.shapes import MAILBOX_SEPARATOR, STATUS_LINE, shape_of
from wenju.sources.items import Item, Skipped
from wenju.sources.limits import DOCUMENT_BYTES, check_size, read_whole, with_bounded_lines
from wenju.sources.origin import Origin
from wenju.sources.pages import html
from wenju.sources.tables.records import Record, read_records

_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
# A message becomes UTF-16 when Notepad or PowerShell saves it again.
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ADDRESS_HEADERS = ("Snapshot-Content-Location", "Content-Location")


def parse_message(data: bytes) -> Message:
    """Parse mail, or an HTTP response after any redirections. A status other than 200 is an error."""
    if data.startswith(_UTF16_MARKS):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if b"\0" not in data:
        # Spaces at the end of a line hide a transfer encoding, or a soft line break, from the parser.
        data = b"\n".join(line.rstrip(b" \t") for line in data.splitlines())
    start = 0
    while status := STATUS_LINE.match(data, start):
        end = _END_OF_HEADERS.search(data, status.end() - 1)
        if end and STATUS_LINE.match(data, end.end()):  # Another response follows this one.
            start = end.end()
        elif status[1] == b"200":
            start = status.end()
        else:
            raise InputError(f"HTTP status {status[1].decode()}")
    return email.message_from_bytes(data[start:])


def read_message(stream: Any, origin: Origin) -> Iterator[Item]:
    message = parse_message(read_whole(stream))
    page = None if _is_mail(message) else _page_in(message)
    if page is not None:
        addresses = (part[name] for part in (message, page) for name in _ADDRESS_HEADERS)
        address = str(next(filter(None, addresses), ""))
        yield from html.read_html(_content(page), origin, page.get_content_charset(), address)
        return
    notices: list[Item] = []
    record = _record(message, origin, notices)
    yield from notices
    document = origin.document(record.pop("text"), record.pop("title"), record.pop("date", None))
    yield document._replace(fields=document.fields | record)


def read_mailbox(stream: Any, origin: Origin) -> Iterator[Item]:
    notices: list[Item] = []
    yield from read_records(_mailbox_records(stream, origin, notices), origin)
    yield from notices


def _mailbox_records(stream: Any, origin: Origin, notices: list[Item]) -> Iterator[Record | Skipped]:
    for number, data in enumerate(_messages(stream, origin), 1):
        inner = origin._replace(name=f"{origin.name}, message {number}")
        try:
            check_size(len(data))
            yield _record(parse_message(_ESCAPED_FROM.sub(rb"\1", data)), inner, notices)
        except InputError as error:
            yield Skipped(inner.name, str(error))
        except (ValueError, RecursionError):
            yield Skipped(inner.name, "a damaged message")


def _messages(stream: Any, origin: Origin) -> Iterator[bytes]:
    """Yield each message's bytes. One that is too large is cut just past the limit, to be refused later.

    The standard library's `mailbox` cannot be used, since it needs a file on disk.
    """
    message = bytearray()
    lines: Any = with_bounded_lines(stream, origin.budget if origin.depth else None)
    if lines.peek().startswith(_UTF16_MARKS):
        lines = map(str.encode, open_text(lines, "utf-16"))
    elif b"\n" not in lines.peek():
        lines = (line for long_line in lines for line in long_line.splitlines(keepends=True))
    for line in lines:
        if MAILBOX_SEPARATOR.match(line.removeprefix(codecs.BOM_UTF8)):
            if message.strip():
                yield bytes(message)
            message.clear()
        elif len(message) <= DOCUMENT_BYTES:
            message += line
    if message.strip():
        yield bytes(message)


def _is_mail(message: Message) -> bool:
    """Whether it is mail and not a saved page. Browsers give a page a sender too: <Saved by Blink>."""
    return "@" in str(message["From"]) or any(name in message for name in ("To", "Received", "Message-ID"))


def _page_in(message: Message) -> Message | None:
    """The part of the message that is a web page, or None if it holds plain text."""
    for part in message.walk():
        if part.get_content_type() in html.PAGE_TYPES:
            return part
    if message.get_content_maintype() not in ("text", "multipart"):
        raise InputError(f"{message.get_content_type()}, not a web page")
    return message if shape_of(_content(message)) == "page" else None


def _record(message: Message, origin: Origin, notices: list[Item]) -> Record:
    subject = _header(message, "Subject", origin)
    record = {"title": subject, "text": body_of(message, origin, notices) or subject}
    others = {
        "from": _header(message, "From", origin),
        "to": _header(message, "To", origin),
        "date": stated_date(str(message["Date"] or "")),
    }
    return record | {name: value for name, value in others.items() if value}


def _header(message: Message, name: str, origin: Origin) -> str:
    """A header's decoded text, on one line."""
    try:
        pieces = decode_header(message[name] or "")
    except HeaderParseError:
        pieces = [(str(message[name]), None)]
    fallback = next(filter(None, message.get_charsets()), None)
    # An encoded word is too short for chardet, so its own charset is trusted.
    texts = (
        piece
        if isinstance(piece, str)
        else decode(piece, codec_for(charset) or encoding_of(piece, origin, [], fallback))
        for piece, charset in pieces
    )
    return " ".join("".join(texts).split())


def body_of(part: Any, origin: Origin, notices: list[Item]) -> str:
    """The text that a mail program shows. Attachments, and doubts about the encoding, go to `notices`."""
    media = part.get_content_type()
    if part.is_multipart():
        parts = part.get_payload()
        if media == "multipart/alternative":
            plain_first = sorted(parts, key=lambda version: version.get_content_type() != "text/plain")
            return next(filter(None, (body_of(version, origin, notices) for version in plain_first)), "")
        shown = parts[:1] if media in ("multipart/related", "multipart/signed") else parts
        return "\n".join(filter(None, (body_of(inner, origin, notices) for inner in shown)))
    if media.startswith("multipart/"):
        raise InputError("damaged: the boundary between its parts is missing")
    if media not in ("text/plain", *html.PAGE_TYPES) or part.get_content_disposition() == "attachment":
        named = Message()  # A file's name can be encoded as a header is, so it is decoded as one.
        named["Name"] = part.get_filename() or media
        notices.append(Skipped(f"{origin.name}/{_header(named, 'Name', origin)}", "an attachment"))
        return ""
    data = _content(part)
    is_page = media != "text/plain"
    declared = part.get_content_charset() or (html.declared_charset(data) if is_page else None)
    text, doubts = decode_file(data, origin, declared)
    notices += doubts
    return (html.whole_text(text) if is_page else text.replace("\r\n", "\n")).strip()


def _content(part: Any) -> bytes:
    data = part.get_payload(decode=True) or b""
    if kinds.kind_by_content(data) == "compressed":
        raise InputError("saved while still compressed: fetch it again, as with curl --compressed")
    return data
