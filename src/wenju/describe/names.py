"""Short, distinct names, in the documents' own words."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

from wenju.describe.keywords import overlap
from wenju.describe.phrases import Phrase, width
from wenju.tokens.characters import simplified

_PARTS, _MOST_PARTS = 3, 5  # more than three only for texts that the first parts miss
_WIDEST = 40  # a Chinese character is two wide
_SUBJECT_WORDS = 3  # a name with so many is full
# Of the first part's worth, what a later one needs while the name is short of words, and once it is full.
_TO_FILL, _TO_ADD = 0.05, 0.3
_SAID_ALREADY = 0.5  # what a part keeps of its worth if the earlier parts cover all its texts
_WIDENING = 0.04  # of the cluster's texts: a part that alone speaks for so many is worth its place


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
    """The phrases that a name needs and one to spare, and how many it needs."""
    chosen: list[Phrase] = []
    while phrases:
        wanted = [phrase for phrase in phrases if _is_wanted(phrase, chosen)]
        best = max(wanted or phrases, key=lambda phrase: _gain(phrase, chosen))
        if not wanted:
            return _in_one_script([*chosen, best]), len(chosen)
        chosen.append(best)
        phrases = [p for p in phrases if not (p.words & best.words or overlap(p.folded, best.folded))]
    return _in_one_script(chosen), len(chosen)


def _is_wanted(phrase: Phrase, chosen: Sequence[Phrase]) -> bool:
    """Whether it fits in the name, and either speaks for texts that the name misses or says much."""
    if not chosen:
        return True
    if len(chosen) == _MOST_PARTS or width(_joined([part.written for part in (*chosen, phrase)])) > _WIDEST:
        return False
    missed = _missed(phrase, chosen)
    if missed > 1 and phrase.share * missed / len(phrase.texts) >= _WIDENING:
        return True
    is_full = chosen[0].covers or sum(len(part.subjects) for part in chosen) >= _SUBJECT_WORDS
    least = (_TO_ADD if is_full else _TO_FILL) * chosen[0].worth
    return len(chosen) < _PARTS and _gain(phrase, chosen) >= least


def _gain(phrase: Phrase, chosen: Sequence[Phrase]) -> float:
    new = _missed(phrase, chosen) / len(phrase.texts)
    return phrase.worth * (_SAID_ALREADY + (1 - _SAID_ALREADY) * new)


def _missed(phrase: Phrase, chosen: Sequence[Phrase]) -> int:
    """How many of its texts none of the chosen phrases speaks for."""
    return len(phrase.texts.difference(*(part.texts for part in chosen)))


def _in_one_script(chosen: Sequence[Phrase]) -> list[str]:
    """Each phrase has its commonest spelling, which in a mixed cluster may be either script."""
    parts = [phrase.written for phrase in chosen]
    if all(
        part.isascii() or part.lower() == phrase.folded for part, phrase in zip(parts, chosen, strict=True)
    ):
        return parts
    is_mixed = any(part == simplified(part) != _traditional(part) for part in parts)
    return [*map(simplified, parts)] if is_mixed else parts


def _joined(parts: Sequence[str]) -> str:
    is_spaced = any(" " in part for part in parts) or all(map(str.isascii, parts))
    return (", " if is_spaced else "、").join(parts)


def _traditional(text: str) -> str:
    return _to_traditional().convert(text)


@cache
def _to_traditional() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")
