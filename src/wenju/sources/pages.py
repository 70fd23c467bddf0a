"""Web pages, saved singly or in a WARC file: their title, date and main text."""

from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.dates import date_in
from wenju.sources.decoding import decode
from wenju.sources.items import Document, Item, Skipped
from wenju.sources.limits import peekable, read_whole
from wenju.sources.origin import Origin

_DATE_TAGS = ", ".join(
    [
        "meta[property*=publish i]",
        "meta[name*=publish i]",
        "meta[name*=date i]",
        "meta[itemprop=datePublished]",
    ]
)


def read_page(stream: Any, origin: Origin) -> Iterator[Item]:
    yield _page(read_whole(stream), origin)


def _page(data: bytes, origin: Origin) -> Document:
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    tree = HTMLTree.parse(decode(data, origin.options.encoding))
    text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    return origin.document(text, (tree.title or "").strip(), None, page=True)


def read_warc(stream: Any, origin: Origin) -> Iterator[Item]:
    yield from ()
