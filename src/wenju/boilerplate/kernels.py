"""Cutting texts into clauses."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import HASH_SEED, Hashes, Indexes, mix
from wenju.runtime.compiled import helper, kernel
from wenju.tokens.characters import CLASS_MASK, CLASS_SHIFT, CODE_MASK, DIGIT, LETTER, RARE_HAN, SPACE

_NEWLINE, _SEPARATOR, _AMPERSAND, _SEMICOLON = 0x0A, 0x1F, ord("&"), ord(";")
_BLANK, _A, _Z = map(ord, " az")
_ENDS = tuple(map(ord, ".,;:!?|。、】"))  # as folded, so the full-width forms count too
_OPENERS = tuple(map(ord, "(《【“「"))
_LONGEST_ENTITY = 5  # letters, as in &ldquo;
_HAN_WEIGHT = 3  # a Chinese character says about as much as three letters


@kernel
def cut_clauses(
    codes: NDArray[np.uint32],
    folding: NDArray[np.uint32],
    starts: Indexes,
    keys: Hashes,
    weights: Indexes,
    lines: Indexes,
) -> int:
    """List each clause's start, a hash of its letters, their weight, and its line. Returns how many.

    Only letters count, so dates, numbers and spacing may vary. A Chinese character weighs three letters.
    """
    size = weight = line = i = 0
    key, after_han = HASH_SEED, False
    opening = -1  # a number or a bracket before the next clause's first letter
    while i < len(codes):
        entry = folding[np.uint64(min(codes[np.uint64(i)], len(folding) - 1))]
        code, kind = entry & CODE_MASK, (entry >> CLASS_SHIFT) & CLASS_MASK
        if kind >= LETTER:
            if not weight:
                starts[size], lines[size], opening = i if opening < 0 else opening, line, -1
            key, after_han = mix(key, code), kind >= RARE_HAN
            weight += _HAN_WEIGHT if after_han else 1
        elif after_han or not weight or code != _BLANK:  # A space between two words changes nothing.
            ends_line = code in (_NEWLINE, _SEPARATOR)
            if weight and (ends_line or code in _ENDS or (after_han and kind == SPACE)):
                keys[size], weights[size] = key, weight
                size, key, weight = size + 1, HASH_SEED, 0
            if ends_line:
                line, opening = line + 1, -1
            elif opening < 0 and not weight and (kind == DIGIT or code in _OPENERS):
                opening = i
            if code == _AMPERSAND:
                i = _end_of_entity(codes, i)
        i += 1
    return size


@helper
def _end_of_entity(codes: NDArray[np.uint32], ampersand: int) -> int:
    """The last place of `&nbsp;` or `&gt`. The codes end in a separator, which stops the search."""
    i = ampersand
    while i - ampersand < _LONGEST_ENTITY and _A <= codes[i + 1] <= _Z:
        i += 1
    return i + (codes[i + 1] == _SEMICOLON)
