"""Short, distinct names."""

from collections.abc import Sequence
from itertools import count

_WORDS = 3
_LONGEST = 32


def name_of(keywords: Sequence[str], cluster: int, taken: set[str]) -> str:
    """The first keywords, and more of them if another cluster has that name."""
    first = _WORDS if len(_joined(keywords[:_WORDS])) <= _LONGEST else _WORDS - 1
    names = (
        [_joined(keywords[:words]) for words in (first, first + 1)] if keywords else [f"cluster {cluster}"]
    )
    numbered = (f"{names[0]} ({number})" for number in count(2))
    return next(name for candidates in (names, numbered) for name in candidates if name not in taken)


def _joined(words: Sequence[str]) -> str:
    return (", " if any(" " in word for word in words) or all(map(str.isascii, words)) else "、").join(words)
