"""Dictionary files: a word a line, then optionally its count and its part of speech."""

import re
from collections.abc import Sequence
from os import PathLike
from typing import NamedTuple

from wenju.runtime.errors import InputError
from wenju.runtime.notices import counted, notice
from wenju.sources import read_text

Entry = tuple[str, int | None]

LONGEST_WORD = 80
_MOST_DOUBTS = 10
_SPACED = re.compile(r"(.+?)(?:\s+(\d+)(?:\s+[a-zA-Z]+)?|(?<=[^\x00-\x7f])\s+[a-z]{1,3})?")
_SEPARATED = re.compile(r"([^\t]+?)\s*(?:[\t,;，]\s*(\d+)(?:[\s,;，]+[a-zA-Z]+)?|\t\s*[a-zA-Z]+)[\s,;]*")
_ODD_COUNT = re.compile(r"(.*[^\x00-\x7f])\s+[-+]?[\d.,]+\w*(?:\s+\w+)*")


class _Line(NamedTuple):
    entry: Entry | None
    doubt: str = ""
    count_may_be_name: bool = False  # the doubt is only that, as in `iPhone 15`


def read_dictionary(path: str | PathLike[str]) -> tuple[Entry, ...]:
    lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    parsed = {number: _parse(line) for number, line in lines if line}
    entries = [line.entry for line in parsed.values() if line.entry]
    # Where most of the words have a count, the 200 of `NovaPad 200` is one too.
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
    """A list of words, or a file with a word a line (or words between commas)."""
    if isinstance(source, str | PathLike):
        lines = read_text(source).replace("，", ",").replace(",", "\n").splitlines()
        source = [word for line in lines for word in dict.fromkeys([line.strip(), *line.split()]) if word]
    return tuple(source or ())


def _parse(line: str) -> _Line:
    separated = _SEPARATED.fullmatch(line)
    match = separated or _SPACED.fullmatch(line)
    assert match
    word, count = " ".join(match[1].split()), int(match[2][:15]) if match[2] else None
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
