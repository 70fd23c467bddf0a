"""Tells from a file's opening what it holds, whatever its name: a feed, a dump, mail, records or text."""

import codecs
import csv
import re
from collections import Counter

from wenju.sources.decoding import ascii_in
from wenju.sources.exports.reference_styles import style_of
from wenju.sources.tables.columns import is_usual_name

OPENING_BYTES = 8192  # A file's shape is told from this much of it.
_TABLE_OPENING = 8 * OPENING_BYTES  # Telling a table from lines of text takes many rows.
_WORKBOOK_OPENING = 4096
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # Newer and older Office files start with these.
_WORKBOOK_MARKUP = re.compile(
    r"\s*<(?:\?xml|!doctype|(?:html|head|meta|style|body|table|(?:\w+:)?workbook)\b)", re.I
)
# These openings mark formats that wenju cannot read.
_FOREIGN = {
    b"{\\rtf": "RTF",
    b"%!PS": "PostScript",
    b"BEGIN:VCARD": "vCard",
    b"BEGIN:VCALENDAR": "iCalendar",
    b"bplist0": "Safari web archive",
}
# The root element of an XML file can tell its kind.
_KINDS_BY_ROOT = {
    "rss": "feed",
    "feed": "feed",
    "workbook": "workbook",
    "svg": "media",
    "mediawiki": "MediaWiki",
    "worddocument": "Word XML",
    "pkg:package": "Word XML",
    "office:document": "OpenDocument",
    "urlset": "sitemap",
    "sitemapindex": "sitemap",
    "opml": "OPML",
    "plist": "program",
    "xsl:stylesheet": "program",
    "xs:schema": "program",
}
_PAGE_ROOTS = frozenset({"html", "head", "body", "meta", "title", "link", "script", "style"})
# Markdown may open with these too, so they make a page only of a file that is not named as text.
_FRAGMENT_ROOTS = re.compile(r"div|p|h\d|a|b|br|img|span|font|center|table|[uo]l|details|picture|section")
# Matches the declarations and comments, the first element's name, and whether a tag follows at once.
_ROOT = re.compile(
    rb"(?P<prolog>(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+|<!(?!--)[^>\[]*+(?:\[[^\]]*+\]\s*+)?>\s*+)*+)"
    rb"(?:<(?P<name>[A-Za-z_\x80-\xff][^\s<>/]*+)(?:\s[^<>]*+)?/?>?\s*+(?P<child><)?)?",
    re.DOTALL,
)
_BIBTEX = re.compile(rb"(?:%.*\s+)*+@[A-Za-z]+ ?\{[^\s,]*,\s*\w+\s*=")
_JSON_LINES = re.compile(rb'\{\s*"[^\r\n]*\}[ \t]*[\r\n]\s*\{\s*"')
_JSON = re.compile(rb'(?:\[\s*)?\{\s*"[^"\r\n]*"\s*:|\[\s*"[^\r\n]*?"\s*,\s*"')
MAILBOX_SEPARATOR = re.compile(rb"From \S+ +\w{3},? [^\r\n]*\d\d:\d\d")
STATUS_LINE = re.compile(rb"HTTP/[\d.]+ (\d{3})\b[^\n]*\n")
_HEADERS = re.compile(rb"(?:[A-Za-z][\w.-]*+:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)++")
_HEADER_NAME = re.compile(rb"^[\w-]+", re.MULTILINE)
# A program writes these headers; a person who types a text does not.
_PROGRAM_HEADERS = {b"mime-version", b"content-type", b"message-id", b"received", b"return-path"}
_SEPARATORS = "\t,;|"
# Lines are a table if over this share have equally many cells. The rest may be titles or ragged rows.
_AGREEING_ROWS = 0.8


def shape_of(data: bytes, named_as_text: bool = False) -> str | None:
    """The kind of a file that starts with `data`, if it is more than plain text."""
    head = data[:OPENING_BYTES]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "ignore").encode()
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not head or head[0] > 127:
        return None
    if b"\n" not in head:
        head = head.replace(b"\r", b"\n")
    if head.startswith(b"<"):
        return _kind_of_markup(head, named_as_text)
    for signature, kind in _FOREIGN.items():
        if head.startswith(signature):
            return kind
    if _BIBTEX.match(head):
        return "BibTeX"
    if _JSON.match(head):
        return "jsonl" if _JSON_LINES.match(head) else "json"
    if MAILBOX_SEPARATOR.match(head):
        return "mailbox"
    if STATUS_LINE.match(head) or _has_headers(head):
        return "message"
    return "references" if style_of(head.decode("latin-1")) else None


def _kind_of_markup(head: bytes, named_as_text: bool) -> str | None:
    opening = _ROOT.match(head)
    assert opening  # Every part of the pattern is optional.
    prolog, root = opening["prolog"].lower(), (opening["name"] or b"").decode("latin-1").lower()
    if root in _PAGE_ROOTS or b"<!doctype html" in prolog:
        return "page"
    if kind := _KINDS_BY_ROOT.get(root) or _KINDS_BY_ROOT.get(root.partition(":")[2]):
        return kind
    if root == "rdf:rdf" and b"purl.org/rss/" in head:
        return "feed"
    if prolog.startswith(b"<?xml"):
        return "xml"
    if _FRAGMENT_ROOTS.fullmatch(root):
        return None if named_as_text else "page"
    # A line of text may open with a mark such as <unk>, but does not close it.
    return "xml" if root and (root == "doc" or (b"</" in head and opening["child"])) else None


def _has_headers(head: bytes) -> bool:
    """Whether it opens as mail or a server's answer does, and not just with "Title:" and "Date:"."""
    block = _HEADERS.match(head)
    names = set(_HEADER_NAME.findall(block[0].lower())) if block else set()
    return (len(names) > 1 and bool(names & _PROGRAM_HEADERS)) or {b"from", b"subject"} <= names


def is_workbook(head: bytes) -> bool:
    """Whether a table that starts with these bytes is a workbook of some kind, whatever its name."""
    return head.startswith((ZIP, COMPOUND_FILE)) or bool(_WORKBOOK_MARKUP.match(ascii_opening(head)))


def ascii_opening(head: bytes) -> str:
    return ascii_in(head[:_WORKBOOK_OPENING])


def has_columns(opening: str) -> bool:
    """Whether these lines are the rows of a table, rather than a text each."""
    lines = [line for line in opening[:_TABLE_OPENING].splitlines() if line.strip()]
    if lines and (lines[0].lower().startswith("sep=") or is_usual_name(lines[0].strip('"'))):
        return True
    return any(_is_separator(separator, lines) for separator in _SEPARATORS)


def _is_separator(separator: str, lines: list[str]) -> bool:
    """Whether this character divides the lines into the cells of a table."""
    rows = [next(csv.reader([line.lstrip()], delimiter=separator)) for line in lines]
    if rows and len(rows[0]) > 1 and any(map(_is_heading, rows[0])):
        return True
    if separator == "\t":
        return sum("\t" in line.strip() for line in lines) > _AGREEING_ROWS * len(lines)
    # In prose a space follows a comma, or else the parts of a sentence are of like size. In a table some
    # column, such as a label, is under half the average size.
    widths = Counter(len(row) for row in rows if len(row) > 1 and not row[1].startswith(" "))
    width, count = max(widths.items(), key=lambda pair: pair[1], default=(0, 0))
    sizes = [sum(len(row[column]) for row in rows if len(row) == width) for column in range(width)]
    return count > max(1, _AGREEING_ROWS * len(rows)) and 2 * width * min(sizes) < sum(sizes)


def _is_heading(cell: str) -> bool:
    """Whether the cell is a usual column name. "No" doesn't count, since a sentence may open with it."""
    return is_usual_name(cell) and cell.lower() != "no"
