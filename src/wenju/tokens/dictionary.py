"""Dictionary files: a word a line, then optionally its count and its part of speech."""

import re
from collections.abc import Sequence
from os import PathLike
from typing import NamedTuple

from wenju.runtime.errors import InputError
from wenju.runtime.notices import counted, notice
from wenju.sources import read_text

Entry = tuple[str, int | None]  # a word, and its count if the file gives one

LONGEST_WORD = 80  # characters; a longer line is a sentence
_MOST_DOUBTS = 10  # doubtful lines that are reported one by one; the rest are only counted
_COUNT_DIGITS = 15  # a longer count is cut to this many digits, which a float still holds exactly
# In each pattern, group 1 is the word. In the first two, group 2 is its count.
_SPACED = re.compile(r"(.+?)(?:\s+(\d+)(?:\s+[a-zA-Z]+)?|(?<=[^\x00-\x7f])\s+[a-z]{1,3})?")  # 云计算 5 n
# As a spreadsheet saves it, with tabs, commas or semicolons: 云计算,5,n
_SEPARATED = re.compile(r"([^\t]+?)\s*(?:[\t,;，]\s*(\d+)(?:[\s,;，]+[a-zA-Z]+)?|\t\s*[a-zA-Z]+)[\s,;]*")
_ODD_COUNT = re.compile(r"(.*[^\x00-\x7f])\s+[-+]?[\d.,]+\w*(?:\s+\w+)*")  # 云计算 0.5


class _Line(NamedTuple):
    entry: Entry | None  # None if the line is left out
    doubt: str = ""  # what the user is told if the line may have been misread
    count_may_be_name: bool = False  # the doubt is that the count may be part of the word, as in `iPhone 15`


def read_dictionary(path: str | PathLike[str]) -> tuple[Entry, ...]:
    """Read a dictionary's entries, and tell the user of lines that may have been misread."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    parsed = {number: _parse(line) for number, line in lines if line}
    entries = [line.entry for line in parsed.values() if line.entry]
    # If most of the words have a count, the 200 of `NovaPad 200` is surely a count too.
    has_counts = len({word for word, count in entries if count is not None}) > max(len(entries) / 2, 1)
    doubts = [
        f"{path}, line {number}: {line.doubt}"
        for number, line in parsed.items()
        if line.doubt and not (has_counts and line.count_may_be_name)
    ]
    if not entries:
        raise InputError(f"{path} holds no words: write one word a line")
    for doubt in doubts[:_MOST_DOUBTS]:
        notice(doubt)
    unsaid = f"; {len(doubts) - _MOST_DOUBTS:,} more lines are doubtful" if len(doubts) > _MOST_DOUBTS else ""
    notice(f"Loaded {counted(len(entries), 'word')} from {path}{unsaid}.")
    return tuple(entries)


def word_list(source: str | PathLike[str] | Sequence[str] | None) -> tuple[str, ...]:
    """The words of a list, or of a file that separates them with line breaks or commas.

    An entry of a file that has spaces in it gives both the whole entry and each of its words.
    """
    if not isinstance(source, str | PathLike):
        return tuple(source or ())
    words: list[str] = []
    for entry in read_text(source).replace("，", ",").replace(",", "\n").splitlines():
        parts = entry.split()
        words += dict.fromkeys([entry.strip(), *parts]) if parts else []
    return tuple(words)


def _parse(line: str) -> _Line:
    separated = _SEPARATED.fullmatch(line)
    match = separated or _SPACED.fullmatch(line)
    assert match
    word = " ".join(match[1].split())
    count = int(match[2][:_COUNT_DIGITS]) if match[2] else None
    if len(word) > LONGEST_WORD:
        return _Line(None, f"left out, since a word has at most {LONGEST_WORD} characters")
    if odd := _ODD_COUNT.fullmatch(word):
        return _Line((odd[1], None), f"the count is no whole number; read as the word {odd[1]!r} alone")
    if count is not None and not separated and word.isascii() and line.endswith(match[2]):
        doubt = f"read as {word!r} with count {count}; if the number is part of it, add a count"
        return _Line((word, count), doubt, count_may_be_name=True)
    if " " in word and not any(part.isascii() for part in word.split()):
        doubt = f"{word!r} is read as one word with a space in it; give each word its own line"
        return _Line((word, count), doubt)
    return _Line((word, count))
