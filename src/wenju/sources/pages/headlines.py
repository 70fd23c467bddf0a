"""A page's headline, without the names of the site and its sections that share its title."""

import re
from itertools import pairwise

from wenju.sources.items import first_line

# A hyphen parts a title only between spaces or beside Chinese: "four-day" and "2-1" stay whole.
_SEPARATOR = re.compile(r"[_|｜]|\s[-–—·»:]+\s|--+|――|(?<=[\u4e00-\u9fff？！”」])-|-(?=[\u4e00-\u9fff])")
# A part of the title can be the headline if the text repeats this share of its pairs of characters.
_LEAST_ECHO = 0.4
# Only this many characters at the start of the text are searched for those pairs.
_TEXT_SEARCHED = 3_000


def headline_of(title: str, text: str) -> str:
    """The part of the title that the text repeats most of, or the text's first line if it repeats none."""
    return _echoed_part(title, text) or first_line(text)


def without_site(title: str, text: str) -> str:
    """The part of the title that the text repeats most of, or the longest part if it repeats none."""
    parts = _SEPARATOR.split(title)
    return title if len(parts) == 1 else _echoed_part(title, text) or max(parts, key=len).strip()


def _echoed_part(title: str, text: str) -> str:
    """The part of the title with the most pairs of characters in the text, or "" if none has enough."""
    opening, best, most = text[:_TEXT_SEARCHED].casefold(), "", 0
    for part in map(str.strip, _SEPARATOR.split(title)):
        echoed = sum(a + b in opening for a, b in pairwise(part.casefold()))
        if echoed > most and echoed >= _LEAST_ECHO * (len(part) - 1):
            best, most = part, echoed
    return best
