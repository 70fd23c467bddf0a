"""Web pages: their title, date, site and main text."""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.dates import date_in
from wenju.sources.decoding import decode_file, doubt_about
from wenju.sources.items import Item
from wenju.sources.limits import PAGE_NESTING, read_whole
from wenju.sources.origin import Origin
from wenju.sources.pages.headlines import without_site
from wenju.sources.pages.sites import site_of

_DATE_TAG = (
    "meta:is([property*=publish i], [name*=publish i], [name*=date i], [itemprop=datePublished])"
    ':is([content^="19"], [content^="20"]), time[datetime]'
)
PAGE_TYPES = ("text/html", "application/xhtml+xml")
# A date this near the start of the text is taken for the page's own.
_DATELINE_CHARACTERS = 200
_LINK = re.compile(r'<a href="[^"][^>]*>(.*?)(?:</a>|\Z)', re.DOTALL)
_MARKUP = re.compile(r"<[^>]*>")
_TAG = re.compile(r"<(/?)([a-z][a-z0-9-]*)", re.IGNORECASE)
# A charset is looked for in this many bytes at the start.
_DECLARED_WITHIN = 16_384
# XHTML may close any element in its start tag. An HTML parser would take the rest of the page as its content.
_SELF_CLOSED = re.compile(
    r"<(script|style|title|textarea|iframe|noscript|noframes|object|select|button|video|audio|canvas)"
    r"(?:\s[^<>]*+(?<=/)|/)>",
)
# Matches ruby markup and the pinyin in it. resiliparse would drop the annotated characters as well.
_GUIDES = re.compile(r"<r[tp]\b[^<>]*+>[^<]*+|</?r(?:uby|[btp])\b[^<>]*+>", re.IGNORECASE)
_SIGN_OF_HTML = re.compile(r"</[a-z]\w*>|<(?:br|p|hr)\s*/?>|<(?:img|a|p|div)\s+\w+=", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_SENTENCE_END = re.compile(r"。|\.</p>")
# Matches a "next article" line with its link, and a short summary below it.
_TEASER = re.compile(
    r"\n(?:<\w+>)?(?:(?:阅读|閱讀)?[上下]一篇(?:文章)?"
    r"|(?:Next|Previous) (?:article|story|post)|Read next|Up next)"
    r"[:：]?(?:</\w+>)?\s*+(?:<\w+>)?<a href=[^\n]*+(?:\n++<p>[^\n]{0,300}+(?![^\n]))?"
)
# These tags are often left open without adding to the depth.
_NEEDS_NO_END = re.compile(r"a|area|[bh]r|col|d[dt]|img|input|li|link|meta|option|p|path|source|t[dhr]|wbr")


def read_page(stream: Any, origin: Origin) -> Iterator[Item]:
    return read_html(read_whole(stream), origin)


def read_html(
    data: bytes, origin: Origin, charset: str | None = None, address: str = "", fetched: str | None = None
) -> Iterator[Item]:
    """The page as a document. `charset`, `address` and `fetched`, a day, come from a server or crawler."""
    html, doubts = decode_file(data, origin, charset or declared_charset(data), check_damage=False)
    tree = _parsed(html)
    title = " ".join((tree.title or "").split())
    text = _main_text(tree, title)
    # Damage outside the main text does no harm.
    yield from list(doubt_about(text, origin.name)) or doubts
    date = _stated_date(tree) or date_in(origin.name) or date_in(text[:_DATELINE_CHARACTERS]) or fetched
    site = site_of(tree, html, address, origin.name)
    yield origin.document(text, without_site(title, text), date, page=True, site=site)


def declared_charset(data: bytes) -> str | None:
    """The charset that a <meta> tag or an XML declaration states, if any."""
    from w3lib.encoding import html_body_declared_encoding

    return html_body_declared_encoding(data[:_DECLARED_WITHIN])


def whole_text(html: str) -> str:
    """All the text that shows, for HTML that has no menus around it, such as a mail's."""
    from resiliparse.extract.html2text import extract_plain_text

    text = extract_plain_text(_parsed(html), list_bullets=False, alt_texts=False)
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def without_markup(text: str) -> str:
    """The text of a field that may be HTML or plain."""
    if _SIGN_OF_HTML.search(text):
        return whole_text(text)
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text).strip()


def _parsed(html: str) -> Any:
    from resiliparse.parse.html import HTMLTree

    # Even if each of n tags lay inside the one before, their depths would sum to only n * n / 2.
    if html.count("<") ** 2 > 2 * PAGE_NESTING:
        _check_nesting(html)
    if "<ruby" in html or "<RUBY" in html:
        html = _GUIDES.sub("", html)
    return HTMLTree.parse(_SELF_CLOSED.sub(_with_end_tag, html))


def _with_end_tag(start: re.Match[str]) -> str:
    """A self-closed tag as a start and an end tag, unless sloppy HTML has an end tag for it already."""
    following = re.compile(rf"<(/?){start[1]}\b", re.IGNORECASE).search(start.string, start.end())
    return start[0] if following and following[1] else f"<{start[1]}></{start[1]}>"


def _check_nesting(html: str) -> None:
    """Refuse a page whose tags are nested so deep that parsing it would take very long."""
    unclosed: Counter[str] = Counter()
    depth = total = 0
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        is_end_tag, step = bool(tag[1]), 0
        if is_end_tag and unclosed[name]:
            step = -1
        elif not is_end_tag and not _NEEDS_NO_END.fullmatch(name):
            step = 1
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
        if text := "\n".join(_without_link_lines(_without_teasers(marked), title)):
            return unescape(text)
    return title


def _without_teasers(marked: str) -> str:
    """Drop "next article" teasers after the first sentence. Below an earlier one is the article itself."""
    article = _SENTENCE_END.search(marked)
    return marked[: article.end()] + _TEASER.sub("", marked[article.end() :]) if article else marked


def _without_link_lines(marked: str, title: str) -> Iterator[str]:
    """The lines as plain text, without those that are half or more links, as in a menu."""
    unlinked, links = _LINK.subn(lambda link: "\n" * link[1].count("\n"), marked)
    if not links:
        return filter(None, _lines(marked))
    pairs = zip(_lines(marked), _lines(unlinked), strict=True)
    return (line for line, own in pairs if line and (2 * len(own) > len(line) or _is_content(line, title)))


def _lines(marked: str) -> Iterator[str]:
    return map(str.strip, _MARKUP.sub("", marked).split("\n"))


def _is_content(link: str, title: str) -> bool:
    """Whether a linked line is worth keeping: a headline, or sentences that an unclosed link swallowed."""
    return title.startswith(link) or (link.endswith(("。", ".")) and not link.endswith(".."))


def _stated_date(tree: Any) -> str | None:
    # Only the first such tag is read, since resiliparse is slow to hand many nodes to Python.
    tag = tree.document.query_selector(_DATE_TAG)
    return None if tag is None else date_in(tag.getattr("content") or tag.getattr("datetime") or "")
