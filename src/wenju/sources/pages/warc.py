"""The captures in a WARC file."""

import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.dates import date_in
from wenju.sources.decoding import decode_file
from wenju.sources.items import Item, Skipped
from wenju.sources.limits import ExpansionError, peekable, read_whole
from wenju.sources.origin import Origin
from wenju.sources.pages.html import PAGE_TYPES, read_html
from wenju.sources.pages.sites import host_of

_CRAWLER_FILES = ("metadata:", "urn:", "dns:")
# Matches the "x-" of x-gzip, or a content encoding that FastWARC does not know.
_CODING = re.compile(
    rb"^(Content-Encoding:[ \t]*+)(?:x-(?=gzip)|(?!gzip|deflate|br|zstd)[^\r\n]*)", re.I | re.M
)


def read_warc(stream: Any, origin: Origin) -> Iterator[Item]:
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    wanted = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion
    # In a file that is cut short, `read1` returns the data before the cut, where `read` would lose a block.
    blocks: Any = peekable(SimpleNamespace(read=getattr(stream, "read1", stream.read))).raw
    records = ArchiveIterator(blocks, record_types=wanted, parse_http=False, stream_detect=False)
    last_read = None
    try:
        for record in records:
            address = (record.headers.get("WARC-Target-URI") or str(record.record_id)).strip("<>")
            inner = origin._replace(name=origin.prefix + address, path="")
            try:
                yield from _read_capture(record, address, inner)
                last_read = address
            except ExpansionError:
                raise
            except (InputError, OSError) as error:
                yield Skipped(inner.name, str(error))
    except (OSError, EOFError):
        if last_read is None:
            raise
        # A crawl that was stopped leaves such a file.
        yield Skipped(f"{origin.name}, after {last_read}", "the file is cut short or damaged from here on")


def _read_capture(record: Any, address: str, origin: Origin) -> Iterator[Item]:
    from w3lib.encoding import http_content_type_encoding

    if address.lower().startswith(_CRAWLER_FILES) and "WARC-Target-URI" in record.headers:
        raise InputError("the crawler's own notes, not a web page")
    fetched = date_in(record.headers.get("WARC-Date") or "")
    content_type = record.headers.get("Content-Type")
    is_http, size = record.is_http, record.content_length
    data = read_whole(record.reader)
    if len(data) < size:
        raise InputError("the capture is cut short")
    if is_http:
        response = _response(data)
        if response.http_headers.status_code != 200:
            raise InputError(f"HTTP status {response.http_headers.status_code}")
        content_type = response.http_headers.get("Content-Type")
    media = (content_type or PAGE_TYPES[0]).partition(";")[0].strip().lower()
    if media not in (*PAGE_TYPES, "text/plain"):
        raise InputError(f"{media}, not a web page")
    if is_http:
        data = read_whole(response.reader, watch=origin.budget.spend)
    charset = http_content_type_encoding(content_type)
    if media in PAGE_TYPES:
        yield from read_html(data, origin, charset, address, fetched)
    else:
        text, doubts = decode_file(data, origin, charset)
        yield from doubts
        yield origin.document(text, date=fetched, page=True, site=host_of(address))


def _known_coding(header: re.Match[bytes]) -> bytes:
    """Turn x-gzip into gzip, and nonsense that browsers ignore, such as "utf-8", into identity."""
    is_prefix = header[0].lower().endswith(b"x-")
    return header[1] if is_prefix else header[1] + b"identity"


def _response(data: bytes) -> Any:
    """Parse an HTTP response by itself, since FastWARC abandons a whole file at a body it cannot unpack."""
    from fastwarc.warc import WarcRecord

    head, gap, body = data.partition(b"\r\n\r\n")
    head = _CODING.sub(_known_coding, head)
    response = WarcRecord()
    response.set_bytes_content(head + gap + body)
    response.is_http = True
    response.parse_http(auto_decode="all", quirks_mode=True)
    return response
