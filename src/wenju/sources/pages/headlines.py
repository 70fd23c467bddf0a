"""A page's headline, without the names of the site and its sections that share its title."""

import re
from itertools import pairwise

from wenju.sources.items import first_line

# A hyphen parts a title only between spaces or beside Chinese: "four-day" and "2-1" stay whole.
_SEPARATOR = re.compile(r"[_|｜]|\s[-–—·»:]+\s|--+|――|(?<=[\u4e00-\u9fff？！”」])-|-(?=[\u4e00-\u9fff])")
_LEAST_ECHO = 0.4  # of a headline's pairs of characters, the text repeats this share or more
_TEXT_SEARCHED = 3_000


def headline_of(title: str, text: str) -> str:
    """The part of the title that the text repeats most of, or the text's first line if it repeats none."""
    return _echoed_part(title, text) or first_line(text)


def without_site(title: str, text: str) -> str:
    """As `headline_of`, but always a part of the title: failing an echo, the longest."""
    parts = _SEPARATOR.split(title)
    return title if len(parts) == 1 else _echoed_part(title, text) or max(parts, key=len).strip()


def _echoed_part(title: str, text: str) -> str:
    opening, best, most = text[:_TEXT_SEARCHED].casefold(), "", 0
    for part in map(str.strip, _SEPARATOR.split(title)):
        echoed = sum(a + b in opening for a, b in pairwise(part.casefold()))
        if echoed > most and echoed >= _LEAST_ECHO * (len(part) - 1):
            best, most = part, echoed
    return best
