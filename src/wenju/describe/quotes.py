"""For each cluster, a few of its own sentences that say what its name says."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import number
from wenju.arrays.sparse import offsets
from wenju.describe.names import parts_of
from wenju.describe.phrases import best_of_each
from wenju.describe.wording import Role, Wording
from wenju.terms.strings import Strings
from wenju.tokens import characters

QUOTES = 3
_CANDIDATES = 15
# Widths, a Chinese character being two wide.
_NARROWEST, _BEST_WIDTH, _WIDEST = 12, 56, 140
_OTHER_WORDS = 0.15  # what the cluster's other words add, beside 1 for all the words of the name
_WORD_FOR_WORD = 1.5  # the gain for holding a part of the name as it stands
_SAID_ALREADY = 0.7  # the loss for adding no part of the name to the quotes before
_CUT_OFF = 0.5  # the loss for a bracket or a quotation mark without its partner
_LEAST_SCORE = 0.2  # of the best quote's
_SAME_WORDING = 0.6  # of the longer quote's pairs of characters
_FRAGMENT = 0.6  # the loss for being only a clause
_LONG_TEXT = 50  # words
_SENTENCE_END, _CLAUSE_END = re.compile(r"[。!?;…|>\n\x1f]|\.\S?\s"), re.compile(r"[,:]|^ $")  # as folded
_CLOSING = re.compile(r"%?[。！？.!?]?[”」）)》\"]?")
_PAIRED = tuple(zip("“「（(《【[", "”」）)》】]", strict=True))


class _Quote(NamedTuple):
    score: float
    text: int
    written: str
    parts: frozenset[str] = frozenset()  # of the name, that it holds word for word
    pairs: frozenset[tuple[str, str]] = frozenset()  # of adjacent characters


def find_quotes(wording: Wording, names: Sequence[str]) -> list[list[str]]:
    """`names` has one for each cluster. A name of the user's may share no word with the texts."""
    found: list[list[_Quote]] = [[] for _ in names]
    if len(wording.places):
        first, last, fitness = _sentences(wording)
        starts, ends = wording.spans(first, last)
        scores = _scores(wording, first, wording.weights_in(names))
        scores *= fitness * (wording.clusters[first] >= 0)
        best = best_of_each(wording.clusters[first], scores, _CANDIDATES)
        best = best[scores[best] > 0]
        for place, quote in zip(best.tolist(), _spelled(wording, starts[best], ends[best]), strict=True):
            found[wording.clusters[first[place]]].append(
                _Quote(scores[place], wording.texts[first[place]], quote)
            )
    return [list(_distinct(candidates, name)) for candidates, name in zip(found, names, strict=True)]


def _sentences(wording: Wording) -> tuple[NDArray, NDArray, NDArray]:
    """Each one's first and last word, and how fit it is to quote. A long one is taken clause by clause."""
    words = np.arange(len(wording.places))
    starts, ends = wording.spans(words, words)
    widths = offsets((ends - starts) * (1 + (wording.tokens.text.classes[starts] >= characters.RARE_HAN)))
    widths += offsets(np.minimum(np.append(starts[1:] - ends[:-1], 0), 2))
    ends_sentence, ends_clause = _breaks(wording, ends)
    last = np.flatnonzero(ends_sentence)
    is_long = np.diff(widths[np.append(0, last + 1)]) > _WIDEST
    in_long = np.repeat(is_long, np.diff(last, prepend=-1))
    last = np.flatnonzero(ends_sentence | (ends_clause & in_long))
    first, width = np.append(0, last[:-1] + 1), np.diff(widths[np.append(0, last + 1)])
    fitness = np.minimum(width / _NARROWEST, 1) ** 2 * np.sqrt(np.minimum(_BEST_WIDTH / width, 1))
    fitness *= np.where(in_long[last], _FRAGMENT, 1) * np.where(width > _WIDEST, 0, 1)
    # Only the opening of a long text is here, and it may stop in mid-sentence.
    texts = wording.texts[last]
    is_cut = (np.diff(texts, append=-1) != 0) & (np.bincount(wording.texts)[texts] >= _LONG_TEXT)
    return first, last, fitness * ~is_cut


def _breaks(wording: Wording, ends: NDArray) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether a sentence ends after each word, and whether a clause does."""
    text, ends_text = wording.tokens.text, np.diff(wording.texts, append=-1) != 0
    pauses = np.flatnonzero(~wording.follows[1:] & ~ends_text[:-1])
    gaps = Strings.cut(text.codes, ends[pauses], wording.spans(pauses + 1, pauses + 1)[0])
    _, examples, kinds = number(gaps.hashes())
    marks = gaps.take(examples).texts()
    is_end = np.array([bool(_SENTENCE_END.search(mark)) for mark in marks], np.bool_)[kinds]
    is_pause = np.array([bool(_CLAUSE_END.search(mark)) for mark in marks], np.bool_)[kinds]
    # A line that was wrapped goes on in lower case.
    following = text.raw[text.origin[ends[pauses] + gaps.lengths]]
    is_wrapped = (gaps.lengths == 1) & (text.codes[ends[pauses]] == ord("\n"))
    is_end &= ~(is_wrapped & (following >= ord("a")) & (following <= ord("z")))
    ends_clause = ends_text.copy()
    ends_text[pauses], ends_clause[pauses] = is_end, is_pause
    return ends_text, ends_clause


def _scores(wording: Wording, first: NDArray, in_name: NDArray) -> NDArray:
    """For each sentence, how much of the name it holds. The cluster's other words settle ties."""
    used = np.flatnonzero((in_name > 0) | ((wording.scores > 0) & (wording.roles >= Role.MINOR)))
    sentences = np.searchsorted(first, used, side="right") - 1
    once = number(wording.keys[used] + sentences)[1]
    named, others = (
        np.bincount(sentences[once], weights[used[once]], len(first)) for weights in (in_name, wording.scores)
    )
    return named + _OTHER_WORDS * others / (1 + others) + 1e-9


def _spelled(wording: Wording, starts: NDArray, ends: NDArray) -> Iterator[str]:
    """On one line, with the closing punctuation."""
    tails = wording.written(ends, np.minimum(ends + 3, len(wording.tokens.text.codes)))
    for sentence, tail in zip(wording.written(starts, ends), tails, strict=True):
        closing = _CLOSING.match(tail)
        line = re.sub(r"(?<![ -~])\r?\n(?![ -~])", "", sentence + (closing[0] if closing else ""))
        yield characters.visible(" ".join(line.split()))


def _distinct(candidates: list[_Quote], name: str) -> Iterator[str]:
    """The best quotes: from different texts, worded differently, and showing each part of the name."""
    parts = parts_of(name.casefold())
    left = [_judged(quote, parts) for quote in candidates]
    least = _LEAST_SCORE * max((quote.score for quote in left), default=0)
    left, shown = [quote for quote in left if quote.score >= least], set[str]()
    for _ in range(QUOTES):
        if not left:
            return
        best = max(left, key=lambda quote: quote.score * (1 if quote.parts - shown else _SAID_ALREADY))
        yield best.written
        shown |= best.parts
        left = [quote for quote in left if quote.text != best.text and not _are_alike(quote, best)]


def _judged(quote: _Quote, parts: list[str]) -> _Quote:
    written, folded = quote.written, quote.written.casefold()
    held = frozenset(part for part in parts if part in folded)
    is_whole = all(written.count(opening) == written.count(closing) for opening, closing in _PAIRED)
    score = quote.score * (_WORD_FOR_WORD if held else 1) * (1 if is_whole else _CUT_OFF)
    return _Quote(score, quote.text, written, held, frozenset(pairwise(folded)))


def _are_alike(first: _Quote, second: _Quote) -> bool:
    return len(first.pairs & second.pairs) >= _SAME_WORDING * max(len(first.pairs), len(second.pairs))
