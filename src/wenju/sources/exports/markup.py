"""Cuts XML into records and parses each by itself, so that a bad one harms no other.

Dumps are seldom well-formed: they have no root, bare ampersands, or stray tags in their text.
"""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, TreeBuilder
from xml.parsers import expat

from wenju.runtime.errors import InputError
from wenju.sources.limits import MB, VALUE_DEPTH, check_size

# Matches a CDATA section, with its content as the group, or a comment.
_SECTION = re.compile(r"<!(?:\[CDATA\[(.*?)(?:\]\]>|\Z)|--.*?(?:-->|\Z))", re.DOTALL)
# Matches a < that opens no tag.
_LONE_BRACKET = re.compile(r"<(?:(?=!\[)|(?![^<>]*+>))")
# Matches the start of a tag whose name begins beyond ASCII, such as <正文>.
_WIDE_TAG = re.compile(r"<(/?)(?=[^\W\x00-\x7f]\w*+(?:>|/>|\s+\w+=))")
_WIDE_PREFIX = "x--"


def pieces(opening: str, read: Callable[[int], str], tags: list[str]) -> Iterator[str]:
    """Yield the text from each start tag with one of these names up to the next such tag."""
    start_tag = re.compile(rf"<(?P<tag>{'|'.join(map(re.escape, tags))})[\s/>]", re.IGNORECASE)
    marks = re.compile(f"{_SECTION.pattern}|{start_tag.pattern}", re.DOTALL | re.IGNORECASE)
    text = opening
    while True:
        found = list(marks.finditer(text))
        starts = [mark.start() for mark in found if mark["tag"]]
        more = read(max(MB, len(text) - max(starts, default=0)))
        if not more and found and not found[-1][0].endswith(("]]>", "-->")):
            # A comment or a CDATA section that never ends must not hide the records after it.
            starts += [mark.start() for mark in start_tag.finditer(text, found[-1].start() + 1)]
        # Until the file ends, the last piece may be incomplete, and is kept for the next round.
        bounds = starts if more else [*starts, len(text)]
        yield from (text[start:end] for start, end in pairwise(bounds))
        if not more:
            return
        text = text[max(starts, default=0) :]
        check_size(len(text))
        text += more


def first_element(piece: str) -> Element:
    """The element that `piece` starts with. Names are in lower case, and keep their prefixes."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    open_elements: list[Element] = []
    closed = None

    def start(tag: str, attributes: dict[str, str]) -> None:
        _check_depth(open_elements)
        open_elements.append(builder.start(tag.lower(), {k.lower(): v for k, v in attributes.items()}))

    def end(tag: str) -> None:
        nonlocal closed
        builder.end(tag.lower())
        closed = open_elements.pop()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    with suppress(expat.ExpatError):  # Whatever follows the element is an error to expat.
        parser.Parse(piece, True)
    if closed is not None and not open_elements:
        return closed
    return next(iter(lenient_tree(piece)), Element("empty"))


def lenient_tree(text: str) -> Element:
    """All the elements in `text` under one root, even if it is malformed. It is slower than expat."""
    text = _SECTION.sub(lambda section: html.escape(section[1] or ""), text)
    # HTMLParser takes a tag only if it starts with an ASCII letter.
    text = _WIDE_TAG.sub(rf"<\1{_WIDE_PREFIX}", _LONE_BRACKET.sub("&lt;", text))
    parser = _Lenient()
    parser.feed(text)
    parser.close()
    parser.flush()
    return parser.open[0]


def _check_depth(open_elements: list[Element]) -> None:
    if len(open_elements) > VALUE_DEPTH:
        raise InputError(f"elements are nested more than {VALUE_DEPTH} deep: close or flatten them")


class _Lenient(HTMLParser):
    """Builds a tree from any tags. `open` holds the elements not yet closed, starting with the root."""

    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("")]
        self._text: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.flush()
        tag = tag.removeprefix(_WIDE_PREFIX)
        # The previous element of this name lacks its end tag.
        if tag == self.open[-1].tag:
            self.open.pop()
        _check_depth(self.open)
        self.open.append(SubElement(self.open[-1], tag, {name: value or "" for name, value in attrs}))

    def handle_endtag(self, tag: str) -> None:
        self.flush()
        tags, tag = [element.tag for element in self.open], tag.removeprefix(_WIDE_PREFIX)
        if tag in tags[1:]:
            innermost = len(tags) - 1 - tags[::-1].index(tag)
            del self.open[innermost:]

    def handle_data(self, data: str) -> None:
        self._text.append(data)

    def flush(self) -> None:
        """Attach the text that was met since the last tag to the tree."""
        parent, text = self.open[-1], "".join(self._text)
        self._text = []
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + text
        else:
            parent.text = (parent.text or "") + text
