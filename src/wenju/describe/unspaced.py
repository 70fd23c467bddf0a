"""Keywords in scripts such as Thai, where a token can be a whole sentence: the stretches that texts share."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from wenju.arrays.kernels import Indexes
from wenju.describe.keywords import KEYWORDS, overlap
from wenju.terms.strings import Strings
from wenju.tokens import unspaced
from wenju.tokens.tokenizer import Tokens

_LONGEST_WORD = 16  # characters; a longer keyword in such a script is a clause
_PIECES = 5_000  # of each cluster, which are enough to show its commonest stretches
# A stretch goes on while its next piece is in about as many texts as its first: at least this ratio of them.
_SAME_USE = 0.75


class _Piece(NamedTuple):
    text: int  # the number of the text that it is in
    start: int
    end: int
    letters: str


def with_short_keywords(keywords: list[list[str]], tokens: Tokens, labels: Indexes) -> list[list[str]]:
    """Replace each list of keywords that is empty, or holds whole clauses, with its cluster's stretches."""
    lacking = [
        not words or any(len(word) > _LONGEST_WORD and not word.isascii() for word in words)
        for words in keywords
    ]
    found = unspaced.pieces(tokens) if any(lacking) else None
    if found is None:
        return keywords
    texts = np.searchsorted(tokens.text.starts, found.starts, side="right") - 1
    pieces: list[list[_Piece]] = []
    for cluster in range(len(keywords)):
        own = np.flatnonzero(labels[texts] == cluster)[:_PIECES]
        starts, ends = found.starts[own], found.ends[own]
        letters = Strings.cut(tokens.text.codes, starts, ends).texts()
        pieces.append([*map(_Piece, texts[own].tolist(), starts.tolist(), ends.tolist(), letters)])
    holders = [_holders(own) for own in pieces]
    everywhere = sum(holders, Counter[str]())
    shortened = list(keywords)
    for cluster in np.flatnonzero(lacking).tolist():
        shortened[cluster] = _stretches(pieces[cluster], holders[cluster], everywhere) or keywords[cluster]
    return shortened


def _holders(pieces: list[_Piece]) -> Counter[str]:
    """How many texts hold each run of letters."""
    once_a_text = {(piece.text, piece.letters) for piece in pieces}
    return Counter(letters for _, letters in once_a_text)


def _stretches(pieces: list[_Piece], holders: Counter[str], everywhere: Counter[str]) -> list[str]:
    """Join the overlapping pieces that several texts hold. Stretches that other clusters lack come first."""
    scores: dict[str, float] = defaultdict(float)
    stretch, reach, opening = "", 0, ""  # the stretch so far, where it ends, and its first piece
    for _, start, end, letters in [*pieces, _Piece(0, 0, 0, "")]:  # The empty piece ends the last stretch.
        rarer, commoner = sorted((holders[letters], holders[opening]))
        if start < reach < end and rarer >= _SAME_USE * commoner:
            stretch, reach = stretch + letters[reach - start :], end
            continue
        if holders[opening] > 1 and len(stretch) <= _LONGEST_WORD:
            scores[stretch] += holders[opening] / everywhere[opening] * len(stretch) ** 0.5
        stretch, reach, opening = letters, end, letters
    chosen: list[str] = []
    for stretch in sorted(scores, key=lambda stretch: (-scores[stretch], stretch)):
        if len(chosen) < KEYWORDS and not any(overlap(stretch, other) for other in chosen):
            chosen.append(stretch)
    return chosen
