"""The words and phrases that set each cluster apart, from an excerpt of its documents."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays.hashing import number
from wenju.arrays.kernels import Hashes, Indexes
from wenju.describe.usage import Holders, Usage
from wenju.terms.counts import Sequences
from wenju.terms.rules import Rules
from wenju.terms.strings import Strings
from wenju.tokens import characters
from wenju.tokens.tokenizer import Tokens

KEYWORDS = 10
_CANDIDATES = 50  # for each cluster; enough to leave KEYWORDS once dates and overlapping words are dropped
_ENOUGH_KEYWORDS = 3  # a cluster with this many takes no keyword of a single character
_SINGLE_CHARACTER = 0.01  # the score of such a word is multiplied by this, which makes it a last resort
_SHORTEST_STEM = 4  # letters; a shorter word often starts an unrelated one, as "car" starts "card"

# A pair of adjacent words is a phrase of a cluster if enough of the cluster's documents hold it.
_PHRASE_DOCUMENTS = 3  # fewer may be chance
_PHRASE_SHARE = 0.5  # of the documents that hold its rarer word
_PHRASE_BONUS = 1.5  # multiplies its score, so that it comes before a word that is mostly part of it

HASH_MULTIPLIER = 1_000_003  # a prime; `a * HASH_MULTIPLIER + b` is a hash of the ordered pair
DATE_OR_AMOUNT = re.compile(
    r"[\d.,〇零一二三四五六七八九十两]+(?:年|月|日|号|时|点|分|st|nd|rd|th|s|am|pm)[份初底末度]?|[\d.,]+[^\x00-\x7f]*",
    re.I,
)


class _Uses(NamedTuple):
    """Every use of a candidate word or two-word phrase, in the order of the text.

    A phrase's use lies between the uses of its two words.
    """

    keys: Hashes  # of the stems, so all forms of a word share one
    spellings: Hashes  # of the words as they are written
    first: Indexes  # the place of the use's first token
    last: Indexes  # the place of its last token, which for a single word is the same
    text_starts: NDArray[np.intp]  # text i has the uses from text_starts[i] up to text_starts[i + 1]

    @property
    def is_phrase(self) -> NDArray[np.bool_]:
        return self.last != self.first


class _Candidate(NamedTuple):
    written: str  # its commonest spelling
    folded: str
    words: set[int]  # the keys of its one or two words


def find_keywords(
    tokens: Tokens,
    words: Sequences,
    labels: Indexes,
    voices: NDArray,
    k: int,
    rules: Rules,
    others: Sequence[Usage],
) -> tuple[list[list[str]], list[Usage]]:
    """Each cluster's keywords, best first, and its usage. `others` are clusters that these texts leave out.

    Text i counts as `voices[i]` documents of the cluster `labels[i]`, or is left out if that is -1.
    """
    uses = _uses(tokens, words, rules)
    keys, first_use, terms = number(uses.keys)  # `terms` numbers the uses; `first_use` has one for each term
    counted = Holders.of(keys, terms, uses.text_starts, labels, voices, k)
    holders, scores = counted.counts, counted.distinctiveness(others)
    _judge_phrases(scores, holders, uses, first_use, terms)
    lengths = tokens.bounds[uses.last[first_use] + 1] - tokens.bounds[uses.first[first_use]]
    scores[lengths[holders.indices] == 1] *= _SINGLE_CHARACTER
    ranked = [_best(scores[start:end], holders.indices[start:end]) for start, end in pairwise(holders.indptr)]
    candidates = _candidates(tokens, uses, terms, np.unique(np.concatenate(ranked)))
    keywords = [_distinct(candidates[term] for term in best.tolist()) for best in ranked]
    return keywords, counted.usages()


def strict(rules: Rules) -> Rules:
    """The rules for words that mean something by themselves: no function words, and no weak words."""
    return Rules(rules.stop_words + _weak_words(), rules.kept_words, drop_function_words=True, stems=True)


def _uses(tokens: Tokens, words: Sequences, rules: Rules) -> _Uses:
    text, bounds = tokens
    keys, passes = strict(rules).own_keys(words.words.folded)
    kept = np.flatnonzero(passes[words.ids])
    ids, places = words.ids[kept], words.tokens[kept]
    # A phrase is two Chinese words side by side, or two other words with one space between them.
    gap = np.diff(places)
    is_han = text.classes[bounds[places]] >= characters.RARE_HAN
    is_long = words.words.folded.lengths[ids] > 1
    is_joined = (gap == 1) & is_long[1:]
    is_spaced = (gap == 2) & ~is_han[:-1] & ~is_han[1:] & (text.codes[bounds[places[:-1] + 1]] == ord(" "))
    opens = np.flatnonzero((is_joined | is_spaced) & is_long[:-1] & (ids[:-1] != ids[1:]))

    def with_phrases(of_words: NDArray, of_phrases: NDArray) -> NDArray:
        return np.insert(of_words, opens + 1, of_phrases)

    def paired(hashes: Hashes) -> Hashes:
        return with_phrases(hashes, hashes[opens] * HASH_MULTIPLIER + hashes[opens + 1])

    return _Uses(
        keys=paired(keys[ids]),
        spellings=paired(words.words.hashes[ids]),
        first=with_phrases(places, places[opens]),
        last=with_phrases(places, places[opens + 1]),
        text_starts=np.searchsorted(with_phrases(kept, kept[opens]), words.firsts),
    )


def _judge_phrases(
    scores: NDArray, holders: csr_array, uses: _Uses, first_use: Indexes, terms: Indexes
) -> None:
    """Raise, in place, the scores of the pairs that hold together within a cluster, and zero the others'."""
    pairs = np.flatnonzero(uses.is_phrase[first_use][holders.indices])
    frequent = pairs[holders.data[pairs] >= _PHRASE_DOCUMENTS]
    raised = scores[frequent] * _PHRASE_BONUS
    scores[pairs] = 0
    if len(frequent):
        clusters = np.searchsorted(holders.indptr, frequent, side="right") - 1
        use = first_use[holders.indices[frequent]]
        by_column = holders if holders.has_sorted_indices else holders.sorted_indices()
        rarer_word = np.minimum(by_column[clusters, terms[use - 1]], by_column[clusters, terms[use + 1]])
        scores[frequent] = np.where(holders.data[frequent] >= _PHRASE_SHARE * rarer_word, raised, 0)


def _best(scores: NDArray, terms: Indexes) -> Indexes:
    """The terms with the highest scores above 0, best first."""
    order = np.lexsort((terms, -scores))[:_CANDIDATES]
    return terms[order[scores[order] > 0]]


def _candidates(tokens: Tokens, uses: _Uses, terms: Indexes, wanted: Indexes) -> dict[int, _Candidate]:
    """Spell out each wanted term."""
    text, bounds = tokens
    relevant = np.flatnonzero(np.isin(terms, wanted, kind="table"))
    _, first_seen, spellings = number(uses.spellings[relevant] ^ (uses.keys[relevant] << 1))
    rarest_first = relevant[first_seen[np.argsort(np.bincount(spellings), kind="stable")]]
    # A later entry replaces an earlier one, so each term is left with a use in its commonest spelling.
    use_of_term = dict(zip(terms[rarest_first].tolist(), rarest_first.tolist(), strict=True))
    chosen = np.array(list(use_of_term.values()), np.intp)
    starts, ends = bounds[uses.first[chosen]], bounds[uses.last[chosen] + 1]
    written = Strings.cut(text.raw, text.origin[starts], text.origin[ends]).texts()
    folded = Strings.cut(text.codes, starts, ends).texts()
    to_word = uses.is_phrase[chosen].astype(np.intp)  # A phrase's words are the uses on either side of it.
    left, right = uses.keys[chosen - to_word].tolist(), uses.keys[chosen + to_word].tolist()
    return {
        term: _Candidate(characters.visible(written[i]), folded[i], {left[i], right[i]})
        for i, term in enumerate(use_of_term)
    }


def _distinct(candidates: Iterable[_Candidate]) -> list[str]:
    """Take the first candidates that are no date or amount, and repeat nothing of an earlier one."""
    chosen: dict[str, str] = {}
    taken: set[int] = set()
    for written, folded, words in candidates:
        if len(chosen) == KEYWORDS or (len(folded) == 1 and len(chosen) >= _ENOUGH_KEYWORDS):
            break
        if words & taken or DATE_OR_AMOUNT.fullmatch(folded) or any(overlap(folded, c) for c in chosen):
            continue
        chosen[folded] = written
        taken |= words
    return list(chosen.values())


def overlap(first: str, second: str) -> bool:
    """Whether one word repeats the other: it starts with it or, in a script such as Chinese, contains it."""
    short, long = sorted((first, second), key=len)
    if short.isascii():
        return len(short) >= _SHORTEST_STEM and long.startswith(short)
    return short in long


@cache
def _weak_words() -> tuple[str, ...]:
    """Words that help to group documents but tell a reader nothing."""
    return tuple(Path(__file__).with_name("weak_words.txt").read_text("utf-8").split())
