"""Scripts that are written without spaces and that our dictionary doesn't cover, such as Thai and kana.

A token of theirs can be a whole sentence, so overlapping runs of its letters stand in for its words.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.tokens.characters import DIGIT, LETTER
from wenju.tokens.tokenizer import Tokens

RUN_LETTERS = 3  # a run has this many letters, each with its vowel and tone marks: about one short word
# A text with a smaller share of such letters only quotes them, as in a name, and that is better kept whole.
LEAST_SHARE = 0.2

# Each script's ranges of code points, from the first up to, but without, the second.
_BLOCKS = {
    "Thai": [(0x0E00, 0x0E80)],
    "Lao": [(0x0E80, 0x0F00)],
    "Myanmar": [(0x1000, 0x10A0), (0xA9E0, 0xAA00), (0xAA60, 0xAA80)],
    "Khmer": [(0x1780, 0x1800)],
    "Tai": [(0x1950, 0x19E0), (0x1A20, 0x1AB0), (0xAA80, 0xAAE0)],
    "Balinese": [(0x1B00, 0x1B80)],
    "Hiragana": [(0x3040, 0x3099), (0x309D, 0x30A0)],
    # This includes the voicing marks from 0x3099, which half-width katakana writes as separate characters.
    "Katakana": [(0x3099, 0x309D), (0x30A0, 0x3100), (0x31F0, 0x3200)],
    "Yi": [(0xA000, 0xA490)],
    "Javanese": [(0xA980, 0xA9E0)],
}
_FIRST_CODE, _END_CODE = 0x0E00, 0xAAE0  # all the blocks lie between these


class Pieces(NamedTuple):
    """Piece i is text.codes[starts[i]:ends[i]]. They overlap, and are in the order of their starts."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]


def pieces(tokens: Tokens) -> Pieces | None:
    """Find the stand-ins for words inside such tokens, or None if no text is written in these scripts.

    There are two kinds: each stretch in one script of a token that mixes scripts, and each run of RUN_LETTERS
    letters within a stretch.
    """
    text, bounds = tokens
    scripts = _scripts(tokens)
    if scripts is None:
        return None
    is_bound = np.zeros(len(scripts) + 1, np.bool_)
    is_bound[bounds] = True
    is_cut = is_bound.copy()  # A stretch ends where its token does, or where the script changes.
    is_cut[1:-1] |= scripts[1:] != scripts[:-1]
    cuts = np.flatnonzero(is_cut)
    is_whole_token = is_bound[cuts[:-1]] & is_bound[cuts[1:]]
    is_part = ~is_whole_token & (text.classes[cuts[:-1]] >= DIGIT)

    is_mark = _tables()[1].take(text.codes, mode="clip")
    letters = np.flatnonzero(is_cut | np.append((scripts > 0) & ~is_mark, False))
    starts, ends = letters[:-RUN_LETTERS], letters[RUN_LETTERS:]
    stretch = np.cumsum(is_cut)
    is_whole_stretch = is_cut[starts] & is_cut[ends]
    is_run = (stretch[starts] == stretch[ends - 1]) & ~is_whole_stretch

    starts, ends = np.append(cuts[:-1][is_part], starts[is_run]), np.append(cuts[1:][is_part], ends[is_run])
    order = np.argsort(starts, kind="stable")
    return Pieces(starts[order], ends[order])


def _scripts(tokens: Tokens) -> NDArray[np.uint8] | None:
    """For each character its script's number, or 0; None if no text is written in these scripts."""
    text = tokens.text
    places = np.flatnonzero((text.classes == LETTER) & (text.codes >= _FIRST_CODE))
    found = _tables()[0].take(text.codes[places], mode="clip") if len(places) else places
    places, found = places[found > 0], found[found > 0]
    unspaced = np.diff(np.searchsorted(places, text.starts))
    is_written_in = unspaced > RUN_LETTERS  # Fewer may be an emoticon.
    for row in np.flatnonzero(is_written_in).tolist():
        letters = np.count_nonzero(text.classes[text.starts[row] : text.starts[row + 1]] >= LETTER)
        is_written_in[row] = unspaced[row] >= LEAST_SHARE * letters
    if not is_written_in.any():
        return None
    scripts = np.zeros(len(text.codes), np.uint8)
    scripts[places] = found * np.repeat(is_written_in, unspaced)
    return scripts


@cache
def _tables() -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """For each code point, its script's number and whether it is a mark. Later ones use the last entry."""
    scripts, is_mark = np.zeros(_END_CODE + 1, np.uint8), np.zeros(_END_CODE + 1, np.bool_)
    for number, blocks in enumerate(_BLOCKS.values(), 1):
        for first, end in blocks:
            scripts[first:end] = number
            is_mark[first:end] = [unicodedata.category(chr(code))[0] == "M" for code in range(first, end)]
    return scripts, is_mark
