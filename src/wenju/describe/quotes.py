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
_CANDIDATES = 15  # for each cluster; enough to leave QUOTES once those that are alike are dropped
# Widths are in columns, of which a Chinese character takes two. A sentence scores best between the first
# two, since a shorter one says little and a longer one is slow to read. Past the third it is never quoted.
_NARROWEST, _BEST_WIDTH, _WIDEST = 12, 56, 140
_WIDEST_GAP = 2  # the most that the spaces and punctuation between two words add to a width
_LONG_TEXT = 50  # a text with this many words may have been cut short for the excerpt

# A sentence scores 1 for holding all the words of the name.
_OTHER_WORDS = 0.15  # the most that the cluster's other words add, which is enough to settle ties
_ANY_SENTENCE = 1e-9  # keeps a sentence with none of those words in the running, as a last resort
# The score is then multiplied by each of these that applies.
_WORD_FOR_WORD = 1.5  # it holds a part of the name exactly
_FRAGMENT = 0.6  # it is only a clause of a long sentence
_CUT_OFF = 0.5  # it has a bracket or a quotation mark without its partner
_SAID_ALREADY = 0.7  # it shows no part of the name that earlier quotes lack

_LEAST_SCORE = 0.2  # of the best quote's score; fewer quotes are better than poor ones
_SAME_WORDING = 0.6  # two quotes are alike if they share this much of the longer one's pairs of characters

# These two match the folded text between words, in which full-width marks have become ASCII.
_SENTENCE_END = re.compile(r"[。!?;…|>\n\x1f]|\.\S?\s")
_CLAUSE_END = re.compile(r"[,:]|^ $")
_CLOSING = re.compile(r"%?[。！？.!?]?[”」）)》\"]?")  # what a quote keeps after its last word
_LONGEST_CLOSING = 3
_PAIRED = tuple(zip("“「（(《【[", "”」）)》】]", strict=True))


class _Quote(NamedTuple):
    score: float
    text: int  # the number of the text that it comes from
    written: str
    parts: frozenset[str] = frozenset()  # the parts of the name that it holds word for word
    pairs: frozenset[tuple[str, str]] = frozenset()  # its pairs of adjacent characters


def find_quotes(wording: Wording, names: Sequence[str]) -> list[list[str]]:
    """Find each cluster's quotes, given its name. A name that the user gave may be in none of its texts."""
    found: list[list[_Quote]] = [[] for _ in names]
    if len(wording.places):
        first, last, fitness = _sentences(wording)
        starts, ends = wording.spans(first, last)
        clusters, texts = wording.clusters[first], wording.texts[first]
        scores = _scores(wording, first, wording.weights_in(names)) * fitness
        scores[clusters < 0] = 0
        best = best_of_each(clusters, scores, _CANDIDATES)
        best = best[scores[best] > 0]
        for sentence, written in zip(best.tolist(), _spelled(wording, starts[best], ends[best]), strict=True):
            found[clusters[sentence]].append(_Quote(scores[sentence], texts[sentence], written))
    return [list(_distinct(candidates, name)) for candidates, name in zip(found, names, strict=True)]


def _sentences(wording: Wording) -> tuple[NDArray, NDArray, NDArray]:
    """Each sentence's first word, its last word, and how fit it is to quote, from 0 to 1.

    A sentence that is too wide to quote is replaced by its clauses.
    """
    words = np.arange(len(wording.places))
    starts, ends = wording.spans(words, words)
    is_han = wording.tokens.text.classes[starts] >= characters.RARE_HAN
    gaps = np.minimum(np.append(starts[1:] - ends[:-1], 0), _WIDEST_GAP)
    width_before = offsets(np.where(is_han, 2, 1) * (ends - starts) + gaps)

    def widths(last: NDArray) -> NDArray:
        return np.diff(width_before[np.append(0, last + 1)])

    ends_sentence, ends_clause = _breaks(wording, ends)
    last = np.flatnonzero(ends_sentence)
    in_long_sentence = np.repeat(widths(last) > _WIDEST, np.diff(last, prepend=-1))
    last = np.flatnonzero(ends_sentence | (ends_clause & in_long_sentence))
    first, width = np.append(0, last[:-1] + 1), widths(last)
    fitness = np.minimum(width / _NARROWEST, 1) ** 2 * np.sqrt(np.minimum(_BEST_WIDTH / width, 1))
    fitness[in_long_sentence[last]] *= _FRAGMENT
    # Only the opening of a long text is here, and it may stop in mid-sentence.
    texts = wording.texts[last]
    is_cut = (np.diff(texts, append=-1) != 0) & (np.bincount(wording.texts)[texts] >= _LONG_TEXT)
    fitness[is_cut | (width > _WIDEST)] = 0
    return first, last, fitness


def _breaks(wording: Wording, ends: NDArray) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether a sentence ends after each word, and whether a clause does."""
    text, ends_text = wording.tokens.text, np.diff(wording.texts, append=-1) != 0
    pauses = np.flatnonzero(~wording.follows[1:] & ~ends_text[:-1])
    gaps = Strings.cut(text.codes, ends[pauses], wording.spans(pauses + 1, pauses + 1)[0])
    _, examples, kinds = number(gaps.hashes())
    marks = gaps.take(examples).texts()
    is_end = np.array([bool(_SENTENCE_END.search(mark)) for mark in marks], np.bool_)[kinds]
    is_pause = np.array([bool(_CLAUSE_END.search(mark)) for mark in marks], np.bool_)[kinds]
    # A line break before a lower-case letter only wraps the line, and ends no sentence.
    following = text.raw[text.origin[ends[pauses] + gaps.lengths]]
    is_wrapped = (gaps.lengths == 1) & (text.codes[ends[pauses]] == ord("\n"))
    is_end &= ~(is_wrapped & (following >= ord("a")) & (following <= ord("z")))
    ends_sentence, ends_clause = ends_text.copy(), ends_text.copy()
    ends_sentence[pauses], ends_clause[pauses] = is_end, is_pause
    return ends_sentence, ends_clause


def _scores(wording: Wording, first: NDArray, in_name: NDArray) -> NDArray:
    """For each sentence, how much of the name it holds. The cluster's other words settle ties."""
    used = np.flatnonzero((in_name > 0) | ((wording.scores > 0) & (wording.roles >= Role.MINOR)))
    sentences = np.searchsorted(first, used, side="right") - 1
    once = number(wording.keys[used] + sentences)[1]  # A word counts once in a sentence.
    named = np.bincount(sentences[once], in_name[used[once]], len(first))
    others = np.bincount(sentences[once], wording.scores[used[once]], len(first))
    return named + _OTHER_WORDS * others / (1 + others) + _ANY_SENTENCE


def _spelled(wording: Wording, starts: NDArray, ends: NDArray) -> Iterator[str]:
    """Yield each sentence as it was written, on one line and with its closing punctuation."""
    tails = wording.written(ends, np.minimum(ends + _LONGEST_CLOSING, len(wording.tokens.text.codes)))
    for sentence, tail in zip(wording.written(starts, ends), tails, strict=True):
        closing = _CLOSING.match(tail)
        # A line break between Chinese characters is removed; any other becomes a space.
        line = re.sub(r"(?<![ -~])\r?\n(?![ -~])", "", sentence + (closing[0] if closing else ""))
        yield characters.visible(" ".join(line.split()))


def _distinct(candidates: list[_Quote], name: str) -> Iterator[str]:
    """The best quotes: from different texts, worded differently, and showing each part of the name."""
    parts = parts_of(name.casefold())
    left = [_judged(quote, parts) for quote in candidates]
    least = _LEAST_SCORE * max((quote.score for quote in left), default=0)
    left = [quote for quote in left if quote.score >= least]
    shown: set[str] = set()
    for _ in range(QUOTES):
        if not left:
            return
        best = max(left, key=lambda quote: quote.score * (1 if quote.parts - shown else _SAID_ALREADY))
        yield best.written
        shown |= best.parts
        left = [quote for quote in left if quote.text != best.text and not _are_alike(quote, best)]


def _judged(quote: _Quote, parts: list[str]) -> _Quote:
    """Adjust the quote's score for its exact wording, and note which parts of the name it holds."""
    written, folded = quote.written, quote.written.casefold()
    held = frozenset(part for part in parts if part in folded)
    is_whole = all(written.count(opening) == written.count(closing) for opening, closing in _PAIRED)
    score = quote.score * (_WORD_FOR_WORD if held else 1) * (1 if is_whole else _CUT_OFF)
    return _Quote(score, quote.text, written, held, frozenset(pairwise(folded)))


def _are_alike(first: _Quote, second: _Quote) -> bool:
    return len(first.pairs & second.pairs) >= _SAME_WORDING * max(len(first.pairs), len(second.pairs))
