"""Reads XML of any vocabulary. An element that repeats is a record, and its children are the columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import filterfalse, starmap
from typing import Any
from xml.etree.ElementTree import Element

from wenju.runtime.errors import InputError
from wenju.sources.dates import stated_date
from wenju.sources.decoding import doubt_about, open_text, parts_of
from wenju.sources.exports.markup import first_element, lenient_tree, pieces
from wenju.sources.items import TITLE_NAMES, Item, Note, Skipped
from wenju.sources.limits import DOCUMENT_BYTES, MB, check_size, peekable
from wenju.sources.origin import Origin
from wenju.sources.pages.html import declared_charset, without_markup
from wenju.sources.pages.sites import host_of
from wenju.sources.tables.columns import is_text_name
from wenju.sources.tables.records import Record, read_records

# These two match the tags of running text. Many such elements make one document, and not one each.
_BLOCKS = re.compile(r"p|para|paragraph|sec|section|sect\d|div\d?|s|l|li|br|head|h\d|title|abstracttext")
_INLINE = re.compile(r"[abiuw]|em|strong|span|font|su[bp]|hi|italic|bold")
# Well-known dumps use these tags for columns that wenju knows by another name.
_USUAL_COLUMNS = {
    "contenttitle": "title",
    "articletitle": "title",
    "headline": "title",
    "link": "url",
    "docno": "id",
    "pmid": "id",
    "pubdate": "date",
}
_OPENING_CHARACTERS = MB // 4  # The tag of the records is first looked for in this much text.
_OPENING_GROWTH = 4  # Growing by a multiple keeps the total time of parsing the opening again linear.


def open_xml(stream: Any, origin: Origin, notes: list[Note]) -> tuple[str, Callable[[int], str]]:
    """The opening of the text, and a function that reads a given number of characters more."""
    stream = peekable(stream)
    parts = starmap(open_text, parts_of(stream, origin, notes, declared_charset(stream.peek())))
    part = next(parts)

    def read(size: int) -> str:
        nonlocal part
        text = part.read(size)
        while len(text) < size and (following := next(parts, None)):
            part = following
            text += part.read(size - len(text))
        return text

    return read(_OPENING_CHARACTERS), read


def records_of(
    opening: str,
    read: Callable[[int], str],
    tags: list[str],
    as_record: Callable[[Element], Record],
    source: str,
) -> Iterator[Record | Skipped]:
    """A record for each element with one of these tags. `opening` and `read` come from `open_xml`."""
    for number, piece in enumerate(pieces(opening, read, tags), 1):
        try:
            if record := as_record(first_element(piece)):
                yield record
        except InputError as error:
            yield Skipped(f"{source}, record {number}", str(error))


def read_xml(stream: Any, origin: Origin) -> Iterator[Item]:
    notes: list[Note] = []
    opening, read = open_xml(stream, origin, notes)
    # Records may be long, so look further until two have been seen.
    while True:
        root = lenient_tree(opening)
        if tags := _record_tags(root, origin.is_lone):
            break
        more = read(min(_OPENING_GROWTH * len(opening), DOCUMENT_BYTES))
        if not more:
            break
        opening += more
        check_size(len(opening))
    if tags:
        yield Note(f"Each <{'> or <'.join(tags)}> is read as a record, and the rest of the XML is left out.")
        yield from read_records(records_of(opening, read, tags, _record, origin.name), origin)
        yield from notes
        return
    # Nothing repeats, so the whole file is one document.
    record = _record(root)
    text = "\n".join(value for name, value in record.items() if is_text_name(name)) or text_of(root)
    if not text:
        raise InputError("XML without text or records in it")
    yield from list(doubt_about(text, origin.name)) or notes
    title = next((record[name] for name in TITLE_NAMES if name in record), "")
    yield origin.document(text, title, record.get("date"), site=record.get("site"))


def _record_tags(root: Element, is_lone: bool) -> list[str]:
    """The tags of the outermost elements that repeat and hold at least half of the text, if any do.

    Paragraphs count as records only in a file that is the whole input.
    """
    parent, whole = root, _size(root)
    while len(parent):
        sizes: Counter[str] = Counter()
        for child in parent:
            sizes[child.tag] += _size(child)
        [(tag, _)] = sizes.most_common(1)
        # Records may be of several kinds with the same fields, as <article> and <book>.
        fields = {field.tag for child in parent if child.tag == tag for field in child}
        fields = set(filterfalse(_is_running_text, fields))
        alike = [child for child in parent if child.tag == tag or any(f.tag in fields for f in child)]
        tags = list(dict.fromkeys(child.tag for child in alike))
        if 2 * sum(map(sizes.__getitem__, tags)) < whole or (_is_running_text(tag) and not is_lone):
            break
        if len(alike) > len(tags):
            return tags
        parent = max(alike, key=_size)
    return []


def _size(element: Element) -> int:
    """The characters in an element's text and attributes, leaving out addresses such as namespaces."""
    values = (value for inner in element.iter() for value in inner.attrib.values() if "://" not in value)
    return sum(len(text.strip()) for text in element.itertext()) + sum(map(len, values))


def _is_running_text(tag: str) -> bool:
    return bool(_BLOCKS.fullmatch(tag) or _INLINE.fullmatch(tag))


def _record(element: Element) -> Record:
    """The element's fields by column. Repeated fields are joined, but only one id, url or date is kept."""
    values: dict[str, list[str]] = defaultdict(list)
    for name, value in _cells(element, "text"):
        values[_USUAL_COLUMNS.get(name, name)].append(value)
    record: Record = {}
    for name, repeats in values.items():
        filled = list(filter(None, repeats))
        record[name] = "\n".join(filled[:1] if name in ("id", "url", "date") else filled)
    if date := stated_date(record.get("date", "")):
        record["date"] = date
    if "site" not in record and (site := host_of(record.get("url", ""))):
        record["site"] = site
    return record


def _cells(element: Element, name: str, is_record: bool = True) -> Iterator[tuple[str, str]]:
    """The name and the text of each field, however deep it lies."""
    if is_record or not element.tag or len(element):
        yield from ((key, without_markup(text)) for key, text in element.items() if "xmlns" not in key)
    fields = [child for child in element if child.tag in TITLE_NAMES or not _is_running_text(child.tag)]
    if not is_record and (not fields or (is_text_name(name) and len(fields) < len(element))):
        yield name, text_of(element) or next(iter(element.attrib.values()), "")
        return
    for child in fields:
        # A generic tag gives its name in an attribute, as in Solr's <field name="title">.
        inner = child.get("name", child.tag) if child.tag in ("field", "column") else child.tag
        yield from _cells(child, inner.rpartition(":")[2], False)
    if own := text_of(element, set(fields)):
        yield name, own


def text_of(element: Element, left_out: set[Element] | None = None) -> str:
    """The element's text, with a line for each block. Escaped HTML in it is turned into text too."""
    text = without_markup("".join(_texts(element, left_out or set())))
    return "\n".join(filter(None, map(str.strip, text.split("\n")))) if len(element) else text


def _texts(element: Element, left_out: set[Element]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        gap = "" if _INLINE.fullmatch(child.tag) else "\n"
        if child not in left_out:
            yield from (gap, *_texts(child, left_out), gap)
        yield child.tail or ""
