"""What each character folds to for matching, and which class it is in."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Classes of folded characters. HAN is jieba's range, the only one that its HMM covers.
SPACE, OTHER, DIGIT, LETTER, RARE_HAN, HAN = range(6)

# A table entry holds the folded character, its class, and these flags.
CODE_MASK = (1 << 21) - 1
CLASS_SHIFT = 21
CLASS_MASK = 7
INVISIBLE = 1 << 24
LIGATURE = 1 << 25  # the code then holds up to three ASCII letters, seven bits each
TRADITIONAL = 1 << 26

# No code point past the table is a letter. Those that are language tags are invisible.
TABLE_SIZE = 0x33480
TAGS = (0xE0000, 0xE1000)

# Stands between texts that are joined into one array. It counts as a space, and no word can span it.
SEPARATOR = "\x1f"

_RARE_HAN = (
    (0x3007, 0x3008),
    (0x3400, 0x4DC0),
    (0x9FD6, 0xA000),
    (0xF900, 0xFB00),
    (0x20000, TABLE_SIZE - 1),
)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(codes: NDArray[np.uint32]) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def join(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The texts as one array, each followed by the separator, and where each starts (plus the end)."""
    starts = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1, out=starts[1:])
    return code_points(SEPARATOR.join([*texts, ""])), starts


def simplified(text: str) -> str:
    """The text in simplified script, character for character."""
    converted = _converter().convert(text_of(_convertible(code_points(text))))
    return converted if len(converted) == len(text) else text


def visible(text: str) -> str:
    """A token without the invisible characters and line breaks that matching passed over."""
    return text if text.isprintable() else "".join(c for c in text if c.isprintable() or c == "\u3000")


def folding_table() -> NDArray[np.uint32]:
    """An entry for each code point below TABLE_SIZE. It is slow to make, so `jieba_tables` caches it."""
    table = np.fromiter(map(_entry, map(chr, range(TABLE_SIZE))), np.uint32, TABLE_SIZE)
    han = np.flatnonzero(((table >> CLASS_SHIFT) & CLASS_MASK) >= RARE_HAN)
    table[han[_each_simplified(han) != han]] |= TRADITIONAL
    # 乾 is at home in simplified text too (乾隆, and names), so it is no sign of traditional script.
    table[ord("乾")] ^= TRADITIONAL
    return table


def script_pairs(table: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The traditional characters of the folding table, and in a second row the simplified form of each.

    Clustering converts whole phrases. A search cannot: its words must fold the same alone as inside any text.
    """
    # 乾 is not marked as traditional, since simplified text has it too; but 乾燥 must find 干燥.
    traditional = np.append(np.flatnonzero(table & TRADITIONAL), ord("乾")).astype(np.uint32)
    return np.stack([traditional, _each_simplified(traditional)])


def _each_simplified(codes: NDArray) -> NDArray[np.uint32]:
    # The blanks keep neighbours from being converted as a phrase.
    return code_points(simplified(" ".join(map(chr, codes.tolist()))))[::2]


def _convertible(codes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """OpenCC cannot take NUL or half a surrogate pair, so each becomes a zero-width space."""
    return np.where((codes == 0) | ((codes >= 0xD800) & (codes < 0xE000)), np.uint32(0x200B), codes)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def _entry(character: str) -> int:
    """The character's entry in the folding table."""
    code = ord(character)
    category = unicodedata.category(character)
    accent_or_variation = 0x300 <= code < 0x370 or 0xFE00 <= code < 0xFE10
    if category == "Cf" or accent_or_variation or character in "\0\r":
        return INVISIBLE
    if character in "\n" + SEPARATOR:
        return code | SPACE << CLASS_SHIFT
    if character.isspace():
        return ord(" ") | SPACE << CLASS_SHIFT
    plain = unicodedata.normalize("NFKC", character).lower() if category != "So" else character
    bare = "".join(c for c in unicodedata.normalize("NFD", plain) if not 0x300 <= ord(c) < 0x370)
    if len(bare) == 1 and category != "No":  # ² and ① would turn into plain digits.
        character = {"’": "'", "・": "·", "‧": "·", "•": "·"}.get(bare, bare)
    elif len(bare) <= 3 and category in ("Ll", "Lu") and bare.isascii() and bare.isalpha():
        packed_letters = sum(ord(letter) << (7 * place) for place, letter in enumerate(bare))
        return LIGATURE | LETTER << CLASS_SHIFT | packed_letters
    return ord(character) | _class_of(character) << CLASS_SHIFT


def _class_of(character: str) -> int:
    code = ord(character)
    if 0x4E00 <= code <= 0x9FD5:
        return HAN
    if any(low <= code < high for low, high in _RARE_HAN):
        return RARE_HAN
    if character.isdecimal():
        return DIGIT
    return LETTER if unicodedata.category(character)[0] in "LM" else OTHER
