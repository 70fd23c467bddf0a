"""The runs of words that could name each cluster: they recur in it, and hold words that set it apart.

A head is a word that occurs in one of its cluster's keywords. Every phrase holds a head, or is only one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import number
from wenju.describe.keywords import DATE_OR_AMOUNT, HASH_MULTIPLIER
from wenju.describe.wording import Role, Wording
from wenju.terms.strings import Strings
from wenju.tokens import characters

_LEAST_SCORE = 0.015  # of the best head's score; a word below that is in the cluster by chance
_COVERING = 0.97  # a phrase that this share of a cluster's texts hold is a full name by itself
_MOST_WORDS = 5  # a longer run is a clause rather than a name
_WIDEST = 32  # columns, for an English phrase; Chinese says as much in half as many
_NEGATION_REACH = 2  # a negation reverses the meaning of this many words after it
_PER_HEAD = 4  # phrases that are kept for each head, besides the word alone, so that a name has some choice
_LONG_TEXT = 60  # an excerpt with more words a text than this is judged by _OF_LONG_TEXTS
# A phrase must be in three texts, or in two if its cluster has fewer than _SMALL_CLUSTER.
_LEAST_TEXTS, _LEAST_TEXTS_IF_SMALL, _SMALL_CLUSTER = 3, 2, 20
# How much of a word's score its phrase gets, for each Role from GLUE up. Glue only makes a phrase longer.
_WORTH = np.array([0, 0.7, 0.7, 1, 1, 0.7, 1])
_WORD_COST = 0.1  # each further word costs this share of the head's worth, so that it must add something
# The roles of the words that may start a phrase, and of those that may end one.
_OPENS = (Role.OPENER, Role.NEGATION, Role.MINOR, Role.SUBJECT)
_CLOSES = (Role.CLOSER, Role.FAILURE, Role.MINOR, Role.SUBJECT)


class _Strictness(NamedTuple):
    """How a phrase's worth depends on the share of its head's texts that hold it word for word."""

    least_share: float  # a phrase with a smaller share is dropped
    power: float  # the worth is multiplied by the share to this power
    lone_word: float  # the worth of a single word is multiplied by this
    keyword_power: float  # how much the keywords' order counts; they are drawn from more of a long text


# Short texts say one thing in many wordings. In long ones, a rare phrase belongs to a single story.
_OF_SHORT_TEXTS = _Strictness(least_share=0.05, power=0.15, lone_word=0.8, keyword_power=0.1)
_OF_LONG_TEXTS = _Strictness(least_share=0.25, power=0.7, lone_word=1, keyword_power=0.7)
# The worth is multiplied by (texts with the rarest subject word / texts with the head) to this power.
_COVERAGE_POWER = 0.25


class Phrase(NamedTuple):
    written: str
    folded: str
    worth: float  # how good a name it would make; only comparable within a cluster
    subjects: frozenset[int]  # the keys of its subject words
    words: frozenset[int]  # the keys of its subject words and minor words
    texts: frozenset[int]  # the cluster's texts that use its head
    share: float  # those texts' share of the cluster
    covers: bool  # true if it has several words, and nearly all the cluster's texts hold it word for word


class _Runs(NamedTuple):
    """Distinct runs of words. `first`, `last` and `head` index the Wording, at one example of each run."""

    first: NDArray
    last: NDArray
    head: NDArray
    worth: NDArray
    support: NDArray  # how many texts hold the run; 0 for a single word

    def take(self, chosen: NDArray) -> "_Runs":
        return _Runs(*(column[chosen] for column in self))


def find_phrases(wording: Wording, keywords: list[list[str]]) -> list[list[Phrase]]:
    """Find the phrases of each cluster, given its keywords."""
    found: list[list[Phrase]] = [[] for _ in keywords]
    in_keywords = wording.weights_in(["，".join(words) for words in keywords])
    is_head = (in_keywords > 0) & (wording.roles >= Role.MINOR)
    best_scores = np.zeros(len(keywords) + 1)  # The last entry is for the texts of cluster -1.
    np.maximum.at(best_scores, wording.clusters[is_head], wording.scores[is_head])
    is_head &= wording.scores > _LEAST_SCORE * best_scores[wording.clusters]
    if not is_head.any():
        return found
    is_long = len(wording.roles) > _LONG_TEXT * len(wording.voices)
    strictness = _OF_LONG_TEXTS if is_long else _OF_SHORT_TEXTS
    by_length = _recurring(wording, is_head, strictness)
    runs = _Runs(*map(np.concatenate, zip(*by_length, strict=True)))
    runs = runs._replace(worth=runs.worth * in_keywords[runs.head] ** strictness.keyword_power)
    heads = number(wording.keys[runs.head] + wording.clusters[runs.head])[2]
    groups = 2 * heads + (runs.first == runs.last)  # A head alone doesn't compete with its longer phrases.
    best = runs.take(best_of_each(groups, runs.worth, _PER_HEAD))
    for cluster, phrase in _spelled(wording, best, is_head):
        widest = _WIDEST if phrase.written.isascii() else _WIDEST // 2
        if width(phrase.written) <= widest and not DATE_OR_AMOUNT.fullmatch(phrase.folded):
            found[cluster].append(phrase)
    return found


def _spelled(wording: Wording, runs: _Runs, is_head: NDArray[np.bool_]) -> Iterator[tuple[int, Phrase]]:
    """Yield each run's cluster, and the run as a phrase."""
    starts, ends = wording.spans(runs.first, runs.last)
    written = wording.written(starts, ends)
    folded = Strings.cut(wording.tokens.text.codes, starts, ends).texts()
    clusters = wording.clusters[runs.head]
    covers = (runs.support >= _COVERING * wording.sizes[clusters]).tolist()
    shares = (wording.holders[runs.head] / wording.sizes[clusters]).tolist()
    heads, worths = wording.keys[runs.head].tolist(), runs.worth.tolist()
    texts_using = _texts_using(wording, is_head)
    subject_keys = np.where(wording.roles >= Role.SUBJECT, wording.keys, 0)
    word_keys = np.where(wording.roles >= Role.MINOR, wording.keys, 0)
    for i, cluster in enumerate(clusters.tolist()):
        span = slice(runs.first[i], runs.last[i] + 1)
        phrase = Phrase(
            written=characters.visible(written[i]),
            folded=folded[i],
            worth=worths[i],
            subjects=frozenset(subject_keys[span].tolist()) - {0},
            words=frozenset(word_keys[span].tolist()) - {0},
            texts=texts_using[cluster, heads[i]],
            share=shares[i],
            covers=covers[i],
        )
        yield cluster, phrase


def width(text: str) -> int:
    """The columns that the text takes in a terminal, where a Chinese character takes two."""
    return len(text) + sum(character >= "\u2e80" for character in text)


def _recurring(wording: Wording, is_head: NDArray[np.bool_], strictness: _Strictness) -> Iterator[_Runs]:
    """Yield the runs of one word, then those of two, and so on. Only a run that recurs is made longer."""
    follows = np.append(wording.follows & (wording.roles != Role.BARRED), False)
    negated = _negated(wording)
    reaches_head = is_head.copy()  # whether a run that starts at this word can hold a head
    for _ in range(_MOST_WORDS - 1):
        reaches_head[:-1] |= reaches_head[1:] & follows[1:-1]
    first = np.flatnonzero(reaches_head & np.isin(wording.roles, _OPENS))
    hashes = wording.clusters[first].astype(np.int64)  # Each cluster's runs are counted apart.
    for length in range(1, _MOST_WORDS + 1):
        last = first + length - 1
        hashes = hashes * HASH_MULTIPLIER + wording.forms[last]
        ids = number(hashes)[2]
        holders, support = _support(wording, ids, first, last, negated)
        examples = first[_commonest_spellings(wording, ids, first, last)]
        words = examples[:, None] + np.arange(length)
        repeats_word = (np.diff(np.sort(wording.forms[words]), axis=1) == 0).any(axis=1)  # as in 不错不错
        is_closed = np.isin(wording.roles[words[:, -1]], _CLOSES)
        fit = np.flatnonzero(is_head[words].any(axis=1) & is_closed & ~repeats_word)
        yield _valued(wording, words[fit], is_head, holders[fit], support[fit], strictness)
        goes_on = (holders[ids] > 1) & follows[last + 1]
        first, hashes = first[goes_on], hashes[goes_on]


def _support(
    wording: Wording, ids: NDArray, first: NDArray, last: NDArray, negated: tuple[NDArray, NDArray]
) -> tuple[NDArray, NDArray]:
    """Count the texts that hold each run, and those of them that don't negate it, as 不好用 negates 好用.

    `ids`, `first` and `last` have an entry for each use of a run. Only a text's first use counts.
    """
    texts = wording.texts[first]
    after_negation, before_failure = negated
    once = number(ids.astype(np.int64) * len(wording.voices) + texts)[1]
    ids, first, last, voices = ids[once], first[once], last[once], wording.voices[texts[once]]
    is_negated = (after_negation[first] & (wording.roles[first] != Role.NEGATION)) | before_failure[last]
    return np.bincount(ids, voices), np.bincount(ids, voices * ~is_negated)


def _valued(
    wording: Wording,
    words: NDArray,
    is_head: NDArray,
    holders: NDArray,
    support: NDArray,
    strictness: _Strictness,
) -> _Runs:
    """Give each run its worth, and keep the runs that enough texts hold.

    `words` is (runs, length), of indexes into the wording. `holders` and `support` come from `_support`.
    """
    length = words.shape[1]
    roles, scores = wording.roles[words], np.sqrt(wording.scores[words])
    head = words[np.arange(len(words)), np.argmax(scores * is_head[words], axis=1)]
    with_head = wording.holders[head]
    with_rarest = np.where(roles == Role.SUBJECT, wording.holders[words], with_head[:, None]).min(axis=1)
    worth = (scores * _WORTH[roles]).sum(axis=1) - _WORD_COST * (length - 1) * np.sqrt(wording.scores[head])
    # Two subject words make a name, so more of them add less and less.
    worth /= np.sqrt(np.maximum(np.count_nonzero(roles == Role.SUBJECT, axis=1) - 1, 1))
    coverage = (support / with_head) ** strictness.power * (with_rarest / with_head) ** _COVERAGE_POWER
    worth *= coverage * support / holders
    if length == 1:
        lone = _Runs(head, head, head, worth * strictness.lone_word, np.zeros_like(support))
        return lone.take(roles[:, 0] == Role.SUBJECT)
    is_small = wording.sizes[wording.clusters[head]] < _SMALL_CLUSTER
    least = np.maximum(
        strictness.least_share * with_head, np.where(is_small, _LEAST_TEXTS_IF_SMALL, _LEAST_TEXTS)
    )
    return _Runs(words[:, 0], words[:, -1], head, worth, support).take(support >= least)


def _negated(wording: Wording) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each word, whether it closely follows a negation, and whether a failure such as 不了 follows it."""
    follows, after = wording.follows, np.zeros(len(wording.roles), np.bool_)
    is_negation = wording.roles == Role.NEGATION
    for _ in range(_NEGATION_REACH):
        after[1:] = (after | is_negation)[:-1] & follows[1:]
    return after, np.append((wording.roles == Role.FAILURE)[1:] & follows[1:], False)


def _commonest_spellings(wording: Wording, ids: NDArray, first: NDArray, last: NDArray) -> NDArray:
    """For each run, the index of a use that has its commonest spelling."""
    spellings = (wording.spellings[first] * HASH_MULTIPLIER + wording.spellings[last]) ^ ids
    _, examples, spelled = number(spellings)
    return examples[best_of_each(ids[examples], np.bincount(spelled), 1)]


def _texts_using(wording: Wording, is_head: NDArray[np.bool_]) -> dict[tuple[int, int], frozenset[int]]:
    """The texts that use each head, by its cluster and key."""
    uses = np.flatnonzero(is_head)
    _, firsts, ids = number(wording.keys[uses] + wording.clusters[uses])
    groups = np.split(wording.texts[uses[np.argsort(ids, kind="stable")]], np.cumsum(np.bincount(ids))[:-1])
    names = zip(wording.clusters[uses[firsts]].tolist(), wording.keys[uses[firsts]].tolist(), strict=True)
    return {name: frozenset(group.tolist()) for name, group in zip(names, groups, strict=True)}


def best_of_each(groups: NDArray, scores: NDArray, n: int) -> NDArray:
    """The indexes of the n highest scores in each group, group by group and best first."""
    order = np.lexsort((-scores, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < n]
