"""Which site a page is from."""

import re
from typing import Any
from urllib.parse import urlsplit

from wenju.sources.files.kinds import kind_by_name

_SELECTORS = {
    "canonical": "link[rel=canonical i]",
    "og:url": 'meta:is([property="og:url"], [name="og:url"])',
    "og:site_name": 'meta:is([property="og:site_name"], [name="og:site_name"])',
}
# Matches the comment in which Internet Explorer, Chrome, HTTrack or SingleFile notes a page's address.
_SAVED_FROM = re.compile(r"(?:saved from url=\(\d+\)|Mirrored from |SingleFile\s+url: )(?:\w+://)?([^\s>]+)")
# That comment is looked for in this many characters at the start.
_COMMENT_WITHIN = 4096
_ARCHIVED = re.compile(r"^https?://web\.archive\.org/web/\w+/")
# Matches a folder that is named after a host, as mirroring tools name them.
_HOST_FOLDER = re.compile(
    r"(?:[a-z0-9-]+\.)+(?:[a-z]{2}|com|net|org|edu|gov|mil|int|info|biz|news|top|xyz|app|dev|blog|asia|example)"
    r"(?:[:+]\d+)?",
    re.IGNORECASE,
)


def host_of(address: str) -> str | None:
    """The address's host, in lower case and without "www.". A Wayback Machine copy gives the original's."""
    try:
        parts = urlsplit(_ARCHIVED.sub("", address.strip()))
    except ValueError:
        return None
    is_web = parts.scheme in ("http", "https", "")
    return parts.hostname.removeprefix("www.") if is_web and parts.hostname else None


def site_of(tree: Any, html: str, address: str, name: str) -> str | None:
    """The page's host, or else the site's name, from the most reliable clue that it has.

    `address` is where the page was fetched from, if known, and `name` is its path below the input.
    """
    if host := host_of(address):
        return host
    for key in ("canonical", "og:url"):
        if host := host_of(_value(tree, html, key)):
            return host
    comment = _SAVED_FROM.search(html, 0, _COMMENT_WITHIN)
    if comment and (host := _host_in(comment[1])):
        return host
    *folders, file = name.split("/")
    for part in (*folders, *file.split("_")[:-1]):  # Crawlers also write 20240305_news.example_17.html.
        if _HOST_FOLDER.fullmatch(part) and kind_by_name(part) is None:
            return _host_in(part.replace("+", ":"))
    return " ".join(_value(tree, html, "og:site_name").split()) or None


def _host_in(address: str) -> str | None:
    """The host in an address that lacks its scheme. One without a dot, as in "about:internet", is none."""
    host = host_of("http://" + address)
    return host if host and "." in host else None


def _value(tree: Any, html: str, key: str) -> str:
    """The address or name in the tag that `key` selects, or ""."""
    # Searching the text is much quicker than searching the tree. The first letter may be a capital.
    is_mentioned = key[1:] in html
    tag = tree.document.query_selector(_SELECTORS[key]) if is_mentioned else None
    return "" if tag is None else tag.getattr("href") or tag.getattr("content") or ""
