"""Short, distinct names, in the documents' own words."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from typing import Any

from wenju.describe.keywords import overlap
from wenju.describe.phrases import Phrase, width
from wenju.tokens.characters import simplified

# A name is a few phrases, its parts, joined by commas.
_PARTS, _MOST_PARTS = 3, 5  # it gets more than three only to describe texts that the first parts miss
_WIDEST = 40  # columns, of which a Chinese character takes two; a longer name is not read at a glance
_SUBJECT_WORDS = 3  # a name with this many subject words is full
# A later part needs this share of the first part's worth: little until the name is full, and then much.
_TO_FILL, _TO_ADD = 0.05, 0.3
_SAID_ALREADY = 0.5  # the share of its worth that a part keeps if earlier parts describe all its texts
_WIDENING = 0.04  # a part is always wanted if it alone describes this share of the cluster's texts


def name_of(phrases: Sequence[Phrase], keywords: Sequence[str], cluster: int, taken: set[str]) -> str:
    """Name a cluster by the phrases that cover it or, if it has none, by its first keywords.

    A name that is already taken gets one more part and, failing that, a number.
    """
    parts, needed = _parts(phrases) if phrases else (list(keywords), _PARTS)
    while needed > 1 and width(_joined(parts[:needed])) > _WIDEST:
        needed -= 1
    names = [_joined(parts[:needed]), _joined(parts[: needed + 1])] if parts else [f"cluster {cluster}"]
    numbered = (f"{names[0]} ({number})" for number in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)


def parts_of(name: str) -> list[str]:
    return re.split("、|, ", name)


def _parts(phrases: Sequence[Phrase]) -> tuple[list[str], int]:
    """Choose a name's parts, best first, and say how many it needs. A spare part may follow those."""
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
    """Whether the phrase fits in the name, and either is worth much or describes texts that it misses."""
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
    """The phrase's worth, lowered as far as the chosen phrases already describe its texts."""
    new_share = _missed(phrase, chosen) / len(phrase.texts)
    return phrase.worth * (_SAID_ALREADY + (1 - _SAID_ALREADY) * new_share)


def _missed(phrase: Phrase, chosen: Sequence[Phrase]) -> int:
    """How many of the phrase's texts none of the chosen phrases describes."""
    return len(phrase.texts.difference(*(part.texts for part in chosen)))


def _in_one_script(chosen: Sequence[Phrase]) -> list[str]:
    """The phrases as written, but all in simplified characters if they mix those with traditional ones."""
    parts = [phrase.written for phrase in chosen]
    # Folding simplifies, so a phrase that equals its folded form has no traditional characters.
    if all(phrase.written.isascii() or phrase.written.lower() == phrase.folded for phrase in chosen):
        return parts
    has_simplified = any(
        part == simplified(part) and part != _to_traditional().convert(part) for part in parts
    )
    return [simplified(part) for part in parts] if has_simplified else parts


def _joined(parts: Sequence[str]) -> str:
    is_spaced = any(" " in part for part in parts) or all(map(str.isascii, parts))
    return (", " if is_spaced else "、").join(parts)


@cache
def _to_traditional() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")
