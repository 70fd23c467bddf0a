"""What a reader is told, and what it yields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape
from typing import Any, NamedTuple

from wenju.runtime.errors import UsageError

TITLE_LENGTH = 80
_OPENING = 400
TITLE_NAMES = ("title", "标题", "Title", "TITLE", "標題", "题目", "headline", "subject")
# Only tags that lay out text: the <select> of "<select> has no height" is what the title is about.
_TAGS = r"(?:p|h\d?|br|li|b|em|strong|font|span|div|html|body)"
_BEFORE_TITLE = re.compile(
    rf"(?:(?:<[?!][^<>]*>|</?{_TAGS}(?: [^<>]*|/)?>(?! [a-z])"
    r"|(?:第[一二三1-3][页頁]|前\s?言|序\s?言|引\s?言|导\s?读|摘\s?要|目\s?录)[:：]?(?=\s*\n))\s*)+"
)
_ENTITY = re.compile(r"&#?\w+;")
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
    needs_many: bool = False
    """The command has no use for a single document, so a lone text file is read line by line."""
    usual_text_columns: tuple[str, ...] = ()
    usual_id_column: str | None = None
    """A saved result's columns. They stand in for the two options above in records that have them."""
    usual_encoding: str | None = None
    """A saved result's encoding. It counts as a declared charset does, in a file that declares none."""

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
    text_columns: tuple[str, ...] = ()
    """The fields that the text was made from. If there is just one, it equals the text."""
    path: str = ""
    """The absolute path of the plain file that is this one document, if there is one."""
    page: bool = False
    """A web page, whose boilerplate is still to be stripped."""
    numbered: bool = False
    """Its id is only its place among the records or lines, and says nothing of which document it is."""


class Skipped(NamedTuple):
    source: str
    reason: str


class Note(NamedTuple):
    message: str


Item = Document | Skipped | Note


def title_of(text: str, fields: Mapping[str, Any]) -> str:
    """The title field if there is one, else the first line that is not blank."""
    for name in TITLE_NAMES:
        title = fields.get(name)
        if isinstance(title, str) and (line := first_line(title)):
            return line
    return first_line(text)


def plain_spaces(text: str) -> str:
    """For showing: scraped text is often full of `&nbsp`."""
    return text.replace("&nbsp;", " ").replace("&nbsp", " ")


def first_line(text: str) -> str:
    """For a title: without markup, and passing over a heading that any text might have."""
    opening = plain_spaces(text[:_OPENING]).lstrip() or text.lstrip()[:_OPENING]
    if lead := _BEFORE_TITLE.match(opening):
        opening = opening[lead.end() :] or opening
    line = opening[:TITLE_LENGTH].splitlines()[0] if opening else ""
    if "&" in line or ">" in line:
        line = _LEFTOVERS.sub(" ", _ENTITY.sub(lambda entity: unescape(entity[0]), line)).strip() or line
    return line.rstrip()
