"""Which encoding some bytes are in. chardet judges, except where a few characters are too few for it."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

_JAPANESE = ("cp932", "euc_jis_2004")
_MULTIBYTE = ("utf-8", "gb18030", "big5hkscs", *_JAPANESE, "cp949")
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_SINGLE_BYTE = ("cp1252", "cp1251")
# A label, or chardet's answer, and the superset that files under that name are really written in.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "big5hkscs": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
}
_LAST_PUNCTUATION = 0xA3
"""In GBK, a pair of bytes that starts with this or less is a full-width mark, letter or digit."""
_ALPHABETS = tuple(f"cp{number}" for number in range(1250, 1259))
_FIRST_OF_THREE_BYTES = "\u0800"
_ASCII = bytes(range(128))
_WINDOWS_PUNCTUATION = "€…‘’“”•–—\xa0".encode("cp1252")
"""The same bytes in nearly every Western code page, and all that most English has beyond ASCII."""
_ASCII_TO_SPACE = bytes.maketrans(_ASCII, b" " * 128)
_INDENT = "\u3000\u3000".encode("gbk")
"""It opens Chinese paragraphs, yet chardet counts it towards Big5."""
_GLANCES = (72, 320)
"""Bytes. The first is enough for over 90% of Chinese news; chardet's time grows with what it is shown."""
_SAMPLE_BYTES = 1024
_WORDS_WITHIN = 64
"""A sample is drawn from this many times its length, since accents may be far apart."""
_SURE = 0.2
"""The confidence that ends the search. Wrong answers above it are rare even for ten characters."""
_WEAK = 0.1
"""Below this confidence, what people usually save counts for more than chardet's answer."""
_UNSURE = 0.05
"""Below this confidence an answer is often wrong."""
_GBK_ODDS = 2
"""When chardet is not sure, another encoding must be this many times as likely as GBK to be chosen."""
_KANA_BYTES = 14
"""From 16 bytes on, chardet rejects text whose characters share a few first bytes, as kana do."""
_MOST_DAMAGE = 1 / 5
"""An encoding that fails on a greater share of the bytes beyond ASCII is wrong, not damaged."""


class Guess(NamedTuple):
    confidence: float
    encoding: str

    @property
    def is_doubtful(self) -> bool:
        # Nearly any bytes are valid in a single-byte encoding, so a wrong one leaves no other trace.
        return self.confidence < (_SURE if self.encoding in _SINGLE_BYTE else _UNSURE)


def guess_encoding(data: bytes, label: str | None = None) -> Guess:
    """`label` is the charset that a page or a message declares. It counts unless the bytes belie it."""
    # One candidate and a few words are quick to score, and settle nearly every file.
    for size in _GLANCES:
        if glance := _sample(data, size):
            likely = "utf-8" if _without_damage(glance, "utf-8") else "gb18030"
            if likely == "utf-8" and is_utf8_by_chance(glance):
                return Guess(0, "gb18030")
            if (guess := _ask(glance, (likely,), size)).confidence >= _SURE:
                return guess
    declared = _codec(label)
    opening = data[: 4 * _SAMPLE_BYTES].rstrip(b"\0")
    may_be_wide = b"\0" in opening or opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if may_be_wide and (guess := _ask(opening + b"\0" * 4, _WIDE, len(opening))).confidence:
        return guess
    if not glance:
        return Guess(1, declared if declared and declared.startswith(("iso2022", "hz")) else "utf-8")
    sample = _sample(data, _SAMPLE_BYTES)
    if not declared and not sample.translate(None, _ASCII + _WINDOWS_PUNCTUATION):
        return Guess(1, "cp1252")
    guess = _ask(sample, _MULTIBYTE + _SINGLE_BYTE)
    belied = guess.confidence >= _SURE and guess.encoding not in _SINGLE_BYTE
    if declared and not belied and _without_damage(sample, declared):
        return Guess(1, declared)
    if guess.confidence >= _SURE:
        return guess
    guess = max([guess, *_second_opinions(sample)], key=_favouring_chinese)
    if guess.confidence < _WEAK:
        guess = _likeliest(sample, guess)
    return max([guess, *_unmarked_utf16(data)]) if guess.confidence < _SURE else guess


def _second_opinions(sample: bytes) -> Iterator[Guess]:
    """One bad byte rules an encoding out for chardet, so it is shown what each can read of the sample."""
    for encoding in _MULTIBYTE:
        readable = _without_damage(sample, encoding)
        # The others have been scored on the whole sample, and lost. GBK may yet win by its odds.
        if readable and (len(readable) < len(sample) or encoding == "gb18030"):
            yield _ask(readable, (encoding,))
        if readable and encoding in _JAPANESE:
            yield _ask(readable, (encoding,), _KANA_BYTES)


def _unmarked_utf16(data: bytes) -> Iterator[Guess]:
    """chardet knows UTF-16 by its mark or its zero bytes, and Chinese may have neither."""
    for encoding in ("utf-16-le", "utf-16-be"):
        as_gbk = data[:_SAMPLE_BYTES].decode(encoding, "ignore").encode("gb18030")
        if (confidence := _ask(as_gbk, ("gb18030",)).confidence) >= _SURE:
            yield Guess(confidence, encoding)


def _favouring_chinese(guess: Guess) -> float:
    return guess.confidence * (_GBK_ODDS if guess.encoding == "gb18030" else 1)


def _likeliest(sample: bytes, guess: Guess) -> Guess:
    """For a few characters, which are too few for statistics."""
    runs = _runs(sample)
    if all(map(_is_common_chinese, runs)):
        usual = "gb18030"
        marks = [first <= _LAST_PUNCTUATION for run in runs for first in run[::2]]
        if all(marks) or (any(marks) and guess.encoding == usual):
            return Guess(_SURE, usual)
    elif all(len(run) <= 2 for run in runs) and _without_damage(sample, "cp1252"):
        usual = "cp1252"  # Accents and curly quotes come singly or in twos, among plain letters.
    else:
        return guess
    return guess if guess.encoding == usual else Guess(0, usual)


def is_utf8_by_chance(sample: bytes) -> bool:
    """A word or two of GBK can be valid UTF-8 too, but spells nothing in any one alphabet: 农业 is ũҵ."""
    runs = _runs(sample)
    if not all(map(_is_common_chinese, runs)):
        return False
    words = [run.decode("utf-8", "ignore") for run in runs]
    return max("".join(words), default="") < _FIRST_OF_THREE_BYTES and any(
        len(word) > 1 and all(len(word.encode(alphabet, "ignore")) < len(word) for alphabet in _ALPHABETS)
        for word in words
    )


def _runs(sample: bytes) -> list[bytes]:
    """Each stretch of bytes beyond ASCII."""
    return sample.translate(_ASCII_TO_SPACE).split()


def _is_common_chinese(run: bytes) -> bool:
    """In GBK, punctuation and the 3,755 common characters are pairs that start with 0xA1 to 0xD7."""
    return len(run) % 2 == 0 and min(run) >= 0xA1 and max(run[::2]) <= 0xD7


def _ask(sample: bytes, candidates: tuple[str, ...], size: int = _SAMPLE_BYTES) -> Guess:
    import chardet

    answer = chardet.detect(
        sample,
        max_bytes=size or 1,
        include_encodings=candidates,
        no_match_encoding=None,
        empty_input_encoding=None,
        compat_names=False,
    )
    name = answer["encoding"]
    return Guess(answer["confidence"], _SUPERSETS.get(name, name)) if name else Guess(0, "gb18030")


def _sample(data: bytes, size: int) -> bytes:
    """A little over `size` bytes of the words that are not plain ASCII, which reads alike in all."""
    if data.isascii():
        return b""
    first = len(data) - len(data.lstrip(_ASCII))
    start = max(0, first - 4)  # The letters before the first accent are evidence too.
    words = b""
    for word in data[start : start + _WORDS_WITHIN * size].replace(b"\0", b"").split():
        if not (word := word.removeprefix(_INDENT)).isascii():
            words += word + b"\r"  # A space would favour Korean.
            if len(words) > size:
                break
    return words[: size + 4] or _INDENT


def _without_damage(sample: bytes, encoding: str) -> bytes:
    """The bytes that the encoding can read, or none if it fails on too many."""
    kept = sample.decode(encoding, "ignore").encode(encoding, "ignore")
    tolerated = max(1, _MOST_DAMAGE * len(sample.translate(None, _ASCII)))
    return kept if len(sample) - len(kept) <= tolerated and not kept.isascii() else b""


def _codec(label: str | None) -> str | None:
    """Python's name for a declared charset. A label that could be read as ASCII cannot mean UTF-16."""
    try:
        name = codecs.lookup((label or "").lower().removeprefix("x-")).name
        return _SUPERSETS.get(name, name) if b"<a>".decode(name) == "<a>" else None
    except (LookupError, ValueError):
        return None
