"""Keywords in scripts such as Thai, where a token can be a whole sentence: the stretches that texts share."""

from collections import Counter, defaultdict

import numpy as np

from wenju.arrays.kernels import Indexes
from wenju.describe.keywords import KEYWORDS, overlap
from wenju.terms.strings import Strings
from wenju.tokens import unspaced
from wenju.tokens.tokenizer import Tokens

_LONGEST_WORD = 16  # characters; a longer keyword in such a script is a clause
_PIECES = 5_000  # of each cluster, which are enough to show its commonest stretches
_SAME_USE = 0.75  # a stretch goes on while its pieces are in about as many texts

_Piece = tuple[int, int, int, str]  # its text, start, end and letters


def with_short_keywords(keywords: list[list[str]], tokens: Tokens, labels: Indexes) -> list[list[str]]:
    """The same lists, but shared stretches replace those that are empty or hold clauses."""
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
        pieces.append([*zip(texts[own].tolist(), starts.tolist(), ends.tolist(), letters, strict=True)])
    uses = [Counter(letters for _, letters in {(p[0], p[3]) for p in own}) for own in pieces]
    everywhere = sum(uses, Counter[str]())
    return [
        (_stretches(own, counts, everywhere) if lacks else []) or words
        for words, lacks, own, counts in zip(keywords, lacking, pieces, uses, strict=True)
    ]


def _stretches(pieces: list[_Piece], uses: Counter[str], everywhere: Counter[str]) -> list[str]:
    """Overlapping pieces that several texts use, joined. Those that other clusters lack come first."""
    scores: dict[str, float] = defaultdict(float)
    stretch, reach, opening = "", 0, ""
    for _, start, end, letters in [*pieces, (0, 0, 0, "")]:
        rarer, commoner = sorted((uses[letters], uses[opening]))
        if start < reach < end and rarer >= _SAME_USE * commoner:
            stretch, reach = stretch + letters[reach - start :], end
            continue
        if uses[opening] > 1 and len(stretch) <= _LONGEST_WORD:
            scores[stretch] += uses[opening] / everywhere[opening] * len(stretch) ** 0.5
        stretch, reach, opening = letters, end, letters
    chosen: list[str] = []
    for stretch in sorted(scores, key=lambda stretch: (-scores[stretch], stretch)):
        if len(chosen) < KEYWORDS and not any(overlap(stretch, other) for other in chosen):
            chosen.append(stretch)
    return chosen
