"""Reads RSS, RDF and Atom feeds."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from wenju.sources.dates import stated_date
from wenju.sources.exports.dumps import open_xml, records_of, text_of
from wenju.sources.items import Item, Note
from wenju.sources.origin import Origin
from wenju.sources.pages.sites import host_of
from wenju.sources.tables.records import Record, read_records

# Matches a feed's root. The group is set only for Atom, and holds its namespace prefix or "".
_ROOT = re.compile(r"<(?:rss|rdf:RDF|(\w+:|)feed)[\s>]")
# These list the elements that can give each column, with the best first.
_TEXT = ("content:encoded", "content", "description", "summary", "dc:description", "itunes:summary")
_DATE = ("pubdate", "published", "dc:date", "issued", "updated", "modified")
_AUTHOR = ("dc:creator", "author")


def read_feed(stream: Any, origin: Origin) -> Iterator[Item]:
    notes: list[Note] = []
    opening, read = open_xml(stream, origin, notes)
    root = _ROOT.search(opening)
    tag = f"{root[1]}entry" if root and root[1] is not None else "item"
    yield from read_records(records_of(opening, read, [tag], _record, origin.name), origin)
    yield from notes


def _record(item: Element) -> Record:
    prefix = item.tag.removesuffix("entry").removesuffix("item")
    children: dict[str, list[Element]] = {}
    for child in item:
        children.setdefault(child.tag.removeprefix(prefix), []).append(child)

    def first(*tags: str) -> str:
        """The first text that is not empty, among the children with these tags."""
        texts = (text_of(child) for tag in tags for child in children.get(tag, ()))
        return next(filter(None, texts), "")

    links = (
        link.get("href") for link in children.get("link", ()) if link.get("rel", "alternate") == "alternate"
    )
    name = first("guid", "id")
    address = next(filter(None, links), "") or first("link") or (name if host_of(name) else "")
    children["media"] = [inner for inner in item.iter() if inner.tag == "media:description"]
    title = first("title", "dc:title")
    # A feed that gathers others' news links to itself, and names the publisher as the source.
    source = next((inner.get("url", "") for inner in children.get("source", ())), "")
    record = {
        "id": name or address,
        "title": title,
        "text": first(*_TEXT, "media") or title,
        "url": address,
        "site": host_of(source) or host_of(address),
        "date": stated_date(first(*_DATE)),
        "author": first(*_AUTHOR).partition("\n")[0],
        "category": "; ".join(c.get("term") or text_of(c) for c in children.get("category", ())),
    }
    return {column: value for column, value in record.items() if value or column in ("title", "text")}
