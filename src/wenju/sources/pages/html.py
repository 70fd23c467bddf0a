"""Web pages, saved singly or in a WARC file: their title, date and main text."""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.dates import date_in
from wenju.sources.decoding import decode, doubt_about
from wenju.sources.items import Item, Skipped
from wenju.sources.limits import PAGE_NESTING, ExpansionError, peekable, read_whole
from wenju.sources.origin import Origin

_DATE_TAG = (
    "meta:is([property*=publish i], [name*=publish i], [name*=date i], [itemprop=datePublished])"
    ':is([content^="19"], [content^="20"]), time[datetime]'
)
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_DATELINE_CHARACTERS = 200
_LINK = re.compile(r'<a href="[^"][^>]*>(.*?)(?:</a>|\Z)', re.DOTALL)
_MARKUP = re.compile(r"<[^>]*>")
_TAG = re.compile(r"<(/?)([a-z][a-z0-9-]*)", re.IGNORECASE)
_NEEDS_NO_END = re.compile(r"a|area|[bh]r|col|d[dt]|img|input|li|link|meta|option|p|path|source|t[dhr]|wbr")


def read_page(stream: Any, origin: Origin) -> Iterator[Item]:
    return _read_page(read_whole(stream), origin)


def _read_page(data: bytes, origin: Origin, fetched: str | None = None) -> Iterator[Item]:
    from resiliparse.parse.html import HTMLTree

    html = decode(data, origin.options.encoding)
    if data.count(b"<") ** 2 > 2 * PAGE_NESTING:
        _check_nesting(html)
    tree = HTMLTree.parse(html)
    title = " ".join((tree.title or "").split())
    text = _main_text(tree, title)
    yield from doubt_about(text, origin.name)
    date = _stated_date(tree) or date_in(origin.name) or date_in(text[:_DATELINE_CHARACTERS]) or fetched
    yield origin.document(text, title, date, page=True)


def _check_nesting(html: str) -> None:
    unclosed: Counter[str] = Counter()
    depth = total = 0
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        step = -min(1, unclosed[name]) if tag[1] else int(not _NEEDS_NO_END.fullmatch(name))
        unclosed[name] += step
        depth += step
        total += depth
        if total > PAGE_NESTING:
            raise InputError("its tags are nested thousands deep: save the page as text")


def _main_text(tree: Any, title: str) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    # The main-content rules can reject the whole of an unusual page.
    for main_content in (True, False):
        marked = extract_plain_text(
            tree,
            main_content=main_content,
            preserve_formatting="minimal_html",
            links=True,
            list_bullets=False,
            alt_texts=False,
        )
        if text := "\n".join(_without_link_lines(marked, title)):
            return unescape(text)
    return title


def _without_link_lines(marked: str, title: str) -> Iterator[str]:
    unlinked, links = _LINK.subn(lambda link: "\n" * link[1].count("\n"), marked)
    if not links:
        return filter(None, _lines(marked))
    pairs = zip(_lines(marked), _lines(unlinked), strict=True)
    return (line for line, own in pairs if line and (2 * len(own) > len(line) or _is_content(line, title)))


def _lines(marked: str) -> Iterator[str]:
    return map(str.strip, _MARKUP.sub("", marked).split("\n"))


def _is_content(link: str, title: str) -> bool:
    """A headline may link to its page, and an unclosed link may swallow whole sentences."""
    return title.startswith(link) or (link.endswith(("。", ".")) and not link.endswith(".."))


def _stated_date(tree: Any) -> str | None:
    # Only the first: resiliparse is slow to hand many nodes to Python.
    tag = tree.document.query_selector(_DATE_TAG)
    return None if tag is None else date_in(tag.getattr("content") or tag.getattr("datetime") or "")


def read_warc(stream: Any, origin: Origin) -> Iterator[Item]:
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    wanted = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion
    for record in ArchiveIterator(
        peekable(stream), record_types=wanted, parse_http=False, stream_detect=False
    ):
        address = (record.headers.get("WARC-Target-URI") or str(record.record_id)).strip("<>")
        inner = origin._replace(name=origin.prefix + address, path="")
        try:
            yield from _read_capture(record, inner)
        except ExpansionError:
            raise
        except (InputError, OSError) as error:
            yield Skipped(inner.name, str(error))


def _read_capture(record: Any, origin: Origin) -> Iterator[Item]:
    media = record.headers.get("Content-Type")
    if record.is_http:
        record.parse_http(auto_decode="all", quirks_mode=True)
        if record.http_headers.status_code != 200:
            raise InputError(f"HTTP status {record.http_headers.status_code}")
        media = record.http_content_type
    media = (media or _PAGE_TYPES[0]).partition(";")[0].strip().lower()
    if media not in (*_PAGE_TYPES, "text/plain"):
        raise InputError(f"{media}, not a web page")
    data = read_whole(record.reader, watch=origin.budget.spend)
    fetched = date_in(record.headers.get("WARC-Date") or "")
    if media in _PAGE_TYPES:
        yield from _read_page(data, origin, fetched)
    else:
        yield origin.document(decode(data, origin.options.encoding), date=fetched, page=True)
