"""Folding, and the split into atoms: the smallest pieces that no dictionary word may cut."""

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.compiled import helper, kernel
from wenju.tokens.characters import (
    CLASS_MASK,
    CLASS_SHIFT,
    CODE_MASK,
    DIGIT,
    HAN,
    INVISIBLE,
    LETTER,
    LIGATURE,
    OTHER,
    SPACE,
    TABLE_SIZE,
    TAGS,
    TRADITIONAL,
)

Codes = NDArray[np.uint32]
Classes = NDArray[np.uint8]
Positions = NDArray[np.int32]

NEWLINE, BLANK, HASH, AMPERSAND, APOSTROPHE, PLUS, COMMA, DOT, SLASH, SEMICOLON, AT = map(ord, "\n #&'+,./;@")
_NBSP, _WWW, _SCHEME_END = (np.array([*map(ord, text)], np.uint32) for text in ("&nbsp", "www.", "://"))
_IN_HOST = np.array([chr(code).isalnum() or chr(code) in ".-_+%" for code in range(128)])
_IN_URL = np.array([chr(code).isalnum() or chr(code) in ".-_+%~:/?#@&=" for code in range(128)])
_LONGEST_ENTITY = 9  # characters before the semicolon, as in &#x1F600;


@helper
def _entry(table: Codes, code: int) -> int:
    """The folding table's entry for any code point, also one past the table's end."""
    if code < TABLE_SIZE:
        return np.int64(table[code])  # type: ignore[return-value]
    return INVISIBLE if TAGS[0] <= code < TAGS[1] else np.int64(code) | OTHER << CLASS_SHIFT  # type: ignore[return-value]


@kernel
def survey(raw: Codes, starts: NDArray[np.int64], table: Codes, traditional: NDArray[np.bool_]) -> int:
    """Mark the texts that hold traditional characters. Returns the most characters that folding can give."""
    size = len(raw)
    for text in range(len(traditional)):
        flags = 0
        for i in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            flags |= _entry(table, raw[i])
        traditional[text] = flags & TRADITIONAL != 0
        if flags & LIGATURE:
            size += 2 * (starts[text + 1] - starts[text])
    return size


@kernel
def fold(raw: Codes, table: Codes, codes: Codes, classes: Classes, origin: Positions) -> int:
    """Fill in the folded characters, their classes and their places in `raw`. Returns their number."""
    size, is_after_newline = 0, False
    for i in range(len(raw)):
        entry = _entry(table, raw[i])
        code, kind = entry & CODE_MASK, (entry >> CLASS_SHIFT) & CLASS_MASK
        if is_after_newline | (entry & (INVISIBLE | LIGATURE) != 0):  # One test keeps the usual case quick.
            if entry & INVISIBLE:
                continue
            if is_after_newline and kind == HAN and size > 1 and classes[size - 2] == HAN:
                size -= 1  # Chinese is hard-wrapped anywhere, even inside a word, so the line break goes.
            while entry & LIGATURE and code >> 7:
                codes[size], classes[size], origin[size] = code & 127, kind, i
                size += 1
                code >>= 7
        place = np.uint64(size)
        codes[place], classes[place], origin[place] = code, kind, i
        size, is_after_newline = size + 1, code == NEWLINE
    origin[size] = len(raw)
    return size


@helper
def _spells(codes: Codes, start: int, word: Codes) -> bool:
    """Whether the word stands at `start`."""
    matched = 0
    while matched < len(word) and codes[start + matched] == word[matched]:
        matched += 1
    return matched == len(word)


@helper
def _run_end(codes: Codes, start: int, allowed: NDArray[np.bool_]) -> int:
    """The end of the run of allowed ASCII characters that begins at `start`."""
    while codes[np.uint64(start)] < 128 and allowed[codes[np.uint64(start)]]:
        start += 1
    return start


@helper
def _address_end(codes: Codes, classes: Classes, start: int, host_end: int) -> int:
    """The end of the URL or e-mail address that opens with codes[start:host_end], or 0."""
    after = codes[host_end]
    if after == AT and DIGIT <= classes[host_end + 1] <= LETTER:
        return _run_end(codes, host_end + 1, _IN_HOST)
    short_domain = host_end - start > 5 and (codes[host_end - 3] == DOT or codes[host_end - 4] == DOT)
    host_and_path = after == SLASH and short_domain and classes[host_end - 1] == LETTER
    if host_and_path or _spells(codes, host_end, _SCHEME_END) or _spells(codes, start, _WWW):
        return _run_end(codes, host_end, _IN_URL)
    return 0


@helper
def _entity_end(codes: Codes, classes: Classes, start: int) -> int:
    """The end of the HTML entity at `start`, or 0."""
    end = start + 1 + (codes[start + 1] == HASH)
    while end - start < _LONGEST_ENTITY and DIGIT <= classes[end] <= LETTER:
        end += 1
    if codes[end] == SEMICOLON and end - start > 2:
        return end + 1
    return start + len(_NBSP) if _spells(codes, start, _NBSP) else 0


@helper
def _word_end(codes: Codes, classes: Classes, start: int) -> int:
    """The end of a word (don't, 5G, C++, C#) or a number (3.14, 1,000)."""
    end = start + 1
    while True:
        while DIGIT <= classes[np.uint64(end)] <= LETTER:
            end += 1
        code, before = codes[end], classes[end - 1]
        if code > DOT or code == BLANK or code < HASH:
            return end
        after = classes[end + 1]
        inside_number = before == after == DIGIT and (code == DOT or code == COMMA)  # noqa: SIM109
        if inside_number or (before == after == LETTER and code == APOSTROPHE):
            end += 1
        elif before == LETTER and code == PLUS and codes[end + 1] == PLUS:
            return end + 2
        else:
            is_sharp = code == HASH and end - start == 1 and before == LETTER
            return end + 1 if is_sharp else end


@kernel
def split_atoms(codes: Codes, classes: Classes, atom_end: Positions) -> None:
    """For each atom that starts at i, set atom_end[i]. Addresses and HTML entities get the class OTHER."""
    start = host_end = 0
    while start < len(codes):
        here = np.uint64(start)
        if classes[here] > LETTER:  # A Chinese character is an atom by itself.
            atom_end[here] = start = start + 1
            continue
        end = 0
        if classes[here] >= DIGIT:
            if start >= host_end:  # Otherwise this run was already found to be no address.
                host_end = _run_end(codes, start, _IN_HOST)
                if host_end > start:
                    end = _address_end(codes, classes, start, host_end)
        elif codes[start] == AMPERSAND:
            end = _entity_end(codes, classes, start)
        if end:
            for i in range(start, end):
                classes[i] = OTHER
        elif classes[here] >= DIGIT:
            end = _word_end(codes, classes, start)
        else:
            end = start + 1
            while classes[start] == SPACE and codes[start] == BLANK and codes[end] == BLANK:
                end += 1
        atom_end[start] = end
        start = end
    atom_end[start] = start + 1
