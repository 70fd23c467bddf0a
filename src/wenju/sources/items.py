"""What a reader is told, and what it yields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape
from typing import Any, NamedTuple

from wenju.runtime.errors import UsageError

TITLE_LENGTH = 80
# A title is looked for in this many characters, which leaves room for markup before it.
_OPENING = 400
TITLE_NAMES = ("title", "标题", "Title", "TITLE", "標題", "题目", "headline", "subject")
_TITLE_NAME_SET = frozenset(TITLE_NAMES)
# Only tags that lay out text are removed. In "<select> has no height", the tag is the title's subject.
_TAGS = r"(?:p|h\d?|br|li|b|em|strong|font|span|div|html|body)"
# Matches opening tags, and headings that any text might have, such as 前言 (preface) or 摘要 (abstract).
_BEFORE_TITLE = re.compile(
    rf"(?:(?:<[?!][^<>]*>|</?{_TAGS}(?: [^<>]*|/)?>(?! [a-z])"
    r"|(?:第[一二三1-3][页頁]|前\s?言|序\s?言|引\s?言|导\s?读|摘\s?要|目\s?录)[:：]?(?=\s*\n))\s*)+"
)
_ENTITY = re.compile(r"&#?\w+;")
# Matches what scraping leaves in a title: end tags, <br>, and the >> of a trail of links.
_LEFTOVERS = re.compile(rf"</{_TAGS}>|<br ?/?>|(?<![ -~])>>+|>>+(?![ -~])|^>>+")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    lines: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    # Whether the command needs many documents. If so, a lone text file is read line by line.
    needs_many: bool = False
    # These two are the columns that a saved result was read by. They apply to records that have them, unless
    # `text_columns` or `id_column` is given.
    usual_text_columns: tuple[str, ...] = ()
    usual_id_column: str | None = None
    # The encoding that a saved result was read in. A file that declares none is taken to declare this one.
    usual_encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            b"text".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise UsageError(
                f"unknown encoding {self.encoding!r}: use a name such as utf-8, gbk, big5 or cp1252"
            ) from None


class Document(NamedTuple):
    id: str
    text: str
    fields: dict[str, Any]
    # The fields that the text was made from. If there is just one, its value equals the text.
    text_columns: tuple[str, ...] = ()
    # The absolute path of the file, if a file on disk holds just this document.
    path: str = ""
    # Whether it is a web page, whose boilerplate is still to be stripped.
    page: bool = False
    # Whether its id is only its place among the records or lines, and so does not identify it in another run.
    numbered: bool = False


class Skipped(NamedTuple):
    """A file, row or line that was not read, and why."""

    source: str
    reason: str


class Note(NamedTuple):
    """Something to tell the user about how the input was read."""

    message: str


Item = Document | Skipped | Note


def title_of(text: str, fields: Mapping[str, Any]) -> str:
    """The title field if there is one, else the first line that is not blank."""
    if not _TITLE_NAME_SET.isdisjoint(fields):  # Most records have no title, and this is quick to tell.
        for name in TITLE_NAMES:
            title = fields.get(name)
            if isinstance(title, str) and (line := first_line(title)):
                return line
    return first_line(text)


def plain_spaces(text: str) -> str:
    """The text with a space for each `&nbsp`, which scraped text is often full of."""
    return text.replace("&nbsp;", " ").replace("&nbsp", " ") if "&" in text else text


def first_line(text: str) -> str:
    """The text's first line as a title: shortened, without markup, and skipping a generic heading."""
    opening = plain_spaces(text[:_OPENING]).lstrip() or text.lstrip()[:_OPENING]
    if lead := _BEFORE_TITLE.match(opening):
        opening = opening[lead.end() :] or opening
    line = opening[:TITLE_LENGTH].splitlines()[0] if opening else ""
    if "&" in line or ">" in line:
        line = _LEFTOVERS.sub(" ", _ENTITY.sub(lambda entity: unescape(entity[0]), line)).strip() or line
    return line.rstrip()
