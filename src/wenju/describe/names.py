"""Short, distinct names, in the documents' own words."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any

from wenju.describe.keywords import overlap
from wenju.describe.phrases import Phrase, width
from wenju.tokens.characters import simplified

_PARTS = 3
_WIDEST = 40  # a Chinese character is two wide
_SUBJECT_WORDS = 3  # a name with so many is full
# Of the first part's worth, what a later one needs while the name is short of words, and once it is full.
_TO_FILL, _TO_ADD = 0.05, 0.3
_SAID_ALREADY = 0.6  # what a part keeps of its worth if the earlier parts cover all its texts


def name_of(phrases: Sequence[Phrase], keywords: Sequence[str], cluster: int, taken: set[str]) -> str:
    """The phrases that cover the cluster or, without any, the first keywords; more if the name is taken."""
    parts, needed = _parts(phrases) if phrases else (list(keywords), _PARTS)
    while needed > 1 and width(_joined(parts[:needed])) > _WIDEST:
        needed -= 1
    names = [_joined(parts[:size]) for size in (needed, needed + 1)] if parts else [f"cluster {cluster}"]
    numbered = (f"{names[0]} ({number})" for number in count(2))
    return next(name for candidates in (names, numbered) for name in candidates if name not in taken)


def parts_of(name: str) -> list[str]:
    return re.split("、|, ", name)


def _parts(phrases: Sequence[Phrase]) -> tuple[list[str], int]:
    """Phrases that each add the most to those before, and how many of them a name needs."""
    chosen, worths = zip(*_by_gain(phrases), strict=True)
    needed = 1
    while needed < min(len(chosen), _PARTS):
        is_full = (
            chosen[0].covers or sum(len(phrase.subjects) for phrase in chosen[:needed]) >= _SUBJECT_WORDS
        )
        if worths[needed] < (_TO_ADD if is_full else _TO_FILL) * worths[0]:
            break
        needed += 1
    return _in_one_script(chosen), needed


def _in_one_script(chosen: Sequence[Phrase]) -> list[str]:
    """Each phrase has its commonest spelling, which in a mixed cluster may be either script."""
    parts = [phrase.written for phrase in chosen]
    if all(
        part.isascii() or part.lower() == phrase.folded for part, phrase in zip(parts, chosen, strict=True)
    ):
        return parts
    is_mixed = any(part == simplified(part) != _traditional(part) for part in parts)
    return [*map(simplified, parts)] if is_mixed else parts


def _by_gain(phrases: Sequence[Phrase]) -> Iterator[tuple[Phrase, float]]:
    covered: frozenset[int] = frozenset()

    def gain(phrase: Phrase) -> float:
        new = 1 - len(phrase.texts & covered) / len(phrase.texts)
        return phrase.worth * (_SAID_ALREADY + (1 - _SAID_ALREADY) * new)

    for _ in range(_PARTS + 1):
        if not phrases:
            return
        best = max(phrases, key=gain)
        yield best, gain(best)
        covered |= best.texts
        phrases = [p for p in phrases if not (p.words & best.words or overlap(p.folded, best.folded))]


def _joined(parts: Sequence[str]) -> str:
    is_spaced = any(" " in part for part in parts) or all(map(str.isascii, parts))
    return (", " if is_spaced else "、").join(parts)


def _traditional(text: str) -> str:
    return _to_traditional().convert(text)


@cache
def _to_traditional() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")
