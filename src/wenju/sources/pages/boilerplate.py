"""Finds menus, footers and notices, as lines that recur on pages which otherwise differ.

A reprinted article recurs too, but there the recurring lines are most of each page's prose.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from statistics import median_high

# Maps the key of each line to its bytes of prose, which are 0 for a menu or a legal notice.
Page = dict[str, int]
# Maps a digest of each distinct page's text to its lines.
Tally = dict[bytes, Page]

# Boilerplate is learned from at most this many pages, to bound the memory.
_SAMPLE_PAGES = 20_000
# A line is judged by at most this many of the pages that hold it, to bound the time.
_WITNESSES = 8
# A line of prose must be on this many pages to be boilerplate. For any other line, two are enough.
_PAGES_FOR_PROSE = 4
# Pages that share more prose than this share an article, and not a footer.
_ARTICLE_BYTES = 600
# A line up to this long is its own key.
_KEY_LENGTH = 32
# A longer line that mentions copyright or cookies is prose about them, and not a notice.
_NOTICE_LENGTH = 300
_PROSE = re.compile(r"[。！？，；]|[a-z][.!?,](?:\s|$)|[\u4e00-\u9fff]{12}|(?:\b[a-z]+ ){5}")
_NOTICE = re.compile(
    r"版权|版權|免责|免責|声明：|本网|本站|转载|ICP|©|copyright|rights reserved"
    r"|(?:use|accept)s? (?:of |all )?cookies|使用 ?cookie|privacy policy|terms of (?:use|service)",
    re.IGNORECASE,
)


def is_prose(line: str) -> bool:
    return bool(_PROSE.search(line)) and not (len(line) < _NOTICE_LENGTH and _NOTICE.search(line))


def tally(texts: list[str]) -> Tally:
    return {blake2b(text.encode(), digest_size=8).digest(): _page(text) for text in texts}


def _page(text: str) -> Page:
    lines = filter(None, map(str.strip, text.split("\n")))
    return {_key(line): len(line.encode()) if is_prose(line) else 0 for line in lines}


def learn(tallies: Iterable[Tally]) -> frozenset[str]:
    """The keys of the boilerplate lines. The order and division of the pages make no difference."""
    sample: Tally = {}
    for part in tallies:
        sample.update(part)
        if len(sample) > 2 * _SAMPLE_PAGES:
            sample = dict(heapq.nsmallest(_SAMPLE_PAGES, sample.items()))
    pages = [sample[digest] for digest in sorted(sample)[:_SAMPLE_PAGES]]
    witnesses: dict[str, list[int]] = defaultdict(list)
    for number, page in enumerate(pages):
        for key in page:
            if len(witnesses[key]) < _WITNESSES:
                witnesses[key].append(number)

    @cache
    def shared_and_own(numbers: tuple[int, ...]) -> tuple[int, int]:
        """Bytes of prose that most of these pages have in common, and that a typical one has besides."""
        seen = Counter(line for number in numbers for line in pages[number].items() if line[1])
        shared = {key: size for (key, size), count in seen.items() if 2 * count > len(numbers)}
        own = [sum(size for key, size in pages[number].items() if key not in shared) for number in numbers]
        return sum(shared.values()), median_high(own)

    def is_boilerplate(key: str, numbers: list[int]) -> bool:
        prose = pages[numbers[0]][key] > 0
        if len(numbers) < (_PAGES_FOR_PROSE if prose else 2):
            return False
        shared, own = shared_and_own(tuple(numbers))
        return 2 * own >= shared and not (prose and shared > _ARTICLE_BYTES)

    return frozenset(key for key, numbers in witnesses.items() if is_boilerplate(key, numbers))


def strip(text: str, boilerplate: frozenset[str]) -> str:
    """The text without its boilerplate. A page that holds nothing else is left as it is."""
    kept = "\n".join(line for line in text.split("\n") if _key(line.strip()) not in boilerplate)
    return kept.strip() or text


def _key(line: str) -> str:
    """A short line is its own key. A long one is known by its opening and a digest."""
    if len(line) <= _KEY_LENGTH:
        return line
    return f"{line[:_KEY_LENGTH]}…{blake2b(line.encode(), digest_size=6).hexdigest()}"
