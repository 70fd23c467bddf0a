"""Folded texts as 16-bit units, and the scan for a phrase in them."""

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.compiled import kernel
from wenju.tokens.characters import SPACE
from wenju.tokens.folding import Folded

Units = NDArray[np.uint16]

BLANK = ord(" ")


@kernel
def squeeze(text: Folded, simplified: NDArray[np.uint32], units: Units, starts: NDArray[np.int64]) -> None:
    """Write the texts as UTF-16 in simplified script, with one blank for each run of spaces."""
    size = 0
    for number in range(len(starts) - 1):
        starts[number], was_space = size, True
        for i in range(text.starts[number], text.starts[number + 1]):
            code, is_space = np.int64(text.codes[i]), text.classes[i] == SPACE
            if is_space and was_space:
                continue
            was_space = is_space
            if is_space:
                code = np.int64(BLANK)
            elif code < len(simplified):
                code = np.int64(simplified[code])
            if code > 0xFFFF:  # It takes a surrogate pair.
                units[size] = 0xD7C0 + (code >> 10)
                size, code = size + 1, 0xDC00 + (code & 0x3FF)
            units[size] = code
            size += 1
    starts[len(starts) - 1] = size


@kernel
def keep_holders(
    units: Units,
    starts: NDArray[np.int64],
    phrase: Units,
    in_word: NDArray[np.bool_],
    kept: NDArray[np.bool_],
) -> None:
    """Clear `kept` for each text that lacks the phrase, or has it only as part of a longer word."""
    length = len(phrase)
    first, last = phrase[0], phrase[length - 1]
    for number in range(len(kept)):
        if not kept[number]:
            continue
        text = units[starts[number] : starts[number + 1]]
        kept[number] = False
        # Every text ends with a blank, so a match has a unit after it.
        heads, tails = text[: max(len(text) - length, 0)], text[length - 1 :]
        # This loop has no exit, so it is compiled to vector instructions; most texts get no further.
        candidates = 0
        for i in range(len(heads)):
            candidates |= (heads[i] == first) & (tails[i] == last)
        for i in range(len(heads) if candidates else 0):
            matched = 0
            while matched < length and text[i + matched] == phrase[matched]:
                matched += 1
            if matched < length or (in_word[last] and in_word[text[i + length]]):
                continue
            if not (i and in_word[first] and in_word[text[i - 1]]):
                kept[number] = True
                break
