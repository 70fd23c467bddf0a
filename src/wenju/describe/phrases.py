"""The runs of words that could name each cluster: they recur in it, and hold words that set it apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import number
from wenju.describe.keywords import DATE_OR_AMOUNT
from wenju.describe.wording import Role, Wording
from wenju.terms.strings import Strings
from wenju.tokens import characters

_LEAST_SCORE = 0.015  # of the best head's; a word below that is in the cluster by chance
_COVERING = 0.97  # of a cluster's texts
_MOST_WORDS = 5
_NEGATION_REACH = 2  # words
_PER_HEAD = 4  # phrases that are kept, beside the word itself
_WIDEST = 32  # in English; Chinese says as much in half the width
_LONG_TEXT = 60  # words
_SMALL_CLUSTER = 20  # texts, below which two make a phrase; otherwise it takes three
# By role, how much of a word's score a phrase gets. Glue only makes it longer.
_WORTH = np.array([0, 0.7, 0.7, 1, 1, 0.7, 1])
_WORD_COST = 0.1  # of the head's score
_OPENS = (Role.OPENER, Role.NEGATION, Role.MINOR, Role.SUBJECT)
_CLOSES = (Role.CLOSER, Role.FAILURE, Role.MINOR, Role.SUBJECT)


class _Strictness(NamedTuple):
    """How a phrase's worth depends on the share of its head's texts that hold it word for word."""

    least_share: float
    power: float
    lone_word: float  # the part of its worth that a single word keeps
    keyword_power: float  # how much the order of the keywords counts, which have seen more of a long text


# Short texts say one thing in many wordings. In long ones, a rare phrase belongs to a single story.
_OF_SHORT_TEXTS, _OF_LONG_TEXTS = _Strictness(0.05, 0.15, 0.8, 0.1), _Strictness(0.25, 0.7, 1, 0.7)
_COVERAGE_POWER = 0.25  # for the share of its head's texts that have its rarest subject at all


class Phrase(NamedTuple):
    written: str
    folded: str
    worth: float
    subjects: frozenset[int]  # the keys of its words that are subjects
    words: frozenset[int]  # and of the minor ones too
    texts: frozenset[int]  # those of the cluster that use its head
    share: float  # how much of the cluster they are
    covers: bool  # it has several words, and nearly all the cluster's texts hold them just so


class _Runs(NamedTuple):
    first: NDArray  # the words of each one's example
    last: NDArray
    head: NDArray
    worth: NDArray
    support: NDArray  # the texts that hold it; 0 for a single word


def find_phrases(wording: Wording, keywords: list[list[str]]) -> list[list[Phrase]]:
    """Those of each cluster. Each holds a word of a keyword, its head, or is only that word."""
    found: list[list[Phrase]] = [[] for _ in keywords]
    in_keywords = wording.weights_in([*map("，".join, keywords)])
    is_head = (in_keywords > 0) & (wording.roles >= Role.MINOR)
    best_scores = np.zeros(len(keywords) + 1)
    np.maximum.at(best_scores, wording.clusters[is_head], wording.scores[is_head])
    is_head &= wording.scores > _LEAST_SCORE * best_scores[wording.clusters]
    if not is_head.any():
        return found
    is_long = len(wording.roles) > _LONG_TEXT * len(wording.voices)
    strictness = _OF_LONG_TEXTS if is_long else _OF_SHORT_TEXTS
    runs = _Runs(*map(np.concatenate, zip(*_recurring(wording, is_head, strictness), strict=True)))
    runs = runs._replace(worth=runs.worth * in_keywords[runs.head] ** strictness.keyword_power)
    heads = number(wording.keys[runs.head] + wording.clusters[runs.head])[2]
    best = best_of_each(2 * heads + (runs.first == runs.last), runs.worth, _PER_HEAD)
    runs = _Runs(*(column[best] for column in runs))
    starts, ends = wording.spans(runs.first, runs.last)
    written, folded = (
        wording.written(starts, ends),
        Strings.cut(wording.tokens.text.codes, starts, ends).texts(),
    )
    covers = (runs.support >= _COVERING * wording.sizes[wording.clusters[runs.first]]).tolist()
    shares = (wording.holders[runs.head] / wording.sizes[wording.clusters[runs.head]]).tolist()
    users = _users(wording, is_head)
    keyed = [np.where(wording.roles >= role, wording.keys, 0) for role in (Role.SUBJECT, Role.MINOR)]
    columns = (*runs[:2], wording.clusters[runs.first], wording.keys[runs.head], runs.worth)
    for place, (first, last, cluster, head, worth) in enumerate(
        zip(*(c.tolist() for c in columns), strict=True)
    ):
        subjects, words = (frozenset(keys[first : last + 1].tolist()) - {0} for keys in keyed)
        shown = characters.visible(written[place])
        if width(shown) <= (_WIDEST if shown.isascii() else _WIDEST // 2) and not DATE_OR_AMOUNT.fullmatch(
            folded[place]
        ):
            found[cluster].append(
                Phrase(
                    shown,
                    folded[place],
                    worth,
                    subjects,
                    words,
                    users[cluster, head],
                    shares[place],
                    covers[place],
                )
            )
    return found


def width(text: str) -> int:
    """A Chinese character is two wide."""
    return len(text) + sum(character >= "\u2e80" for character in text)


def _recurring(wording: Wording, is_head: NDArray[np.bool_], strictness: _Strictness) -> Iterator[_Runs]:
    """The runs of one word, then of two, and so on. Only a run that recurs is made longer."""
    follows = np.append(wording.follows & (wording.roles != Role.BARRED), False)
    is_near, negated = is_head.copy(), _negated(wording)
    for _ in range(_MOST_WORDS - 1):
        is_near[:-1] |= is_near[1:] & follows[1:-1]
    first = np.flatnonzero(is_near & np.isin(wording.roles, _OPENS))
    hashes = wording.clusters[first].astype(np.int64)
    for length in range(_MOST_WORDS):
        hashes = hashes * 1_000_003 + wording.forms[first + length]
        ids = number(hashes)[2]
        uses, support = _support(wording, ids, first, first + length, negated)
        examples = first[_commonest_spellings(wording, ids, first, first + length)]
        words = examples[:, None] + np.arange(length + 1)
        stutters = (np.diff(np.sort(wording.forms[words]), axis=1) == 0).any(axis=1)  # 不错不错
        is_closed = np.isin(wording.roles[words[:, -1]], _CLOSES)
        fit = np.flatnonzero(is_head[words].any(axis=1) & is_closed & ~stutters)
        yield _valued(wording, words[fit], is_head, uses[fit], support[fit], strictness)
        goes_on = (uses[ids] >= 2) & follows[first + length + 1]
        first, hashes = first[goes_on], hashes[goes_on]


def _support(
    wording: Wording, ids: NDArray, first: NDArray, last: NDArray, negated: tuple[NDArray, NDArray]
) -> tuple[NDArray, NDArray]:
    """For each run, the texts that hold it, and those where it is no part of its opposite (不|好用)."""
    texts, after_negation, before_failure = wording.texts[first], *negated
    once = number(ids.astype(np.int64) * len(wording.voices) + texts)[1]
    ids, first, last, voices = ids[once], first[once], last[once], wording.voices[texts[once]]
    is_cut = (after_negation[first] & (wording.roles[first] != Role.NEGATION)) | before_failure[last]
    return np.bincount(ids, voices), np.bincount(ids, voices * ~is_cut)


def _valued(
    wording: Wording,
    words: NDArray,
    is_head: NDArray,
    uses: NDArray,
    support: NDArray,
    strictness: _Strictness,
) -> _Runs:
    """Those of the runs that enough texts hold, with their worth. `words` has a row for each run."""
    roles, scores = wording.roles[words], np.sqrt(wording.scores[words])
    head = words[np.arange(len(words)), np.argmax(scores * is_head[words], axis=1)]
    users, length = wording.holders[head], words.shape[1]
    rarest = np.where(roles == Role.SUBJECT, wording.holders[words], users[:, None]).min(axis=1)
    worth = (scores * _WORTH[roles]).sum(axis=1) - _WORD_COST * (length - 1) * np.sqrt(wording.scores[head])
    worth /= np.sqrt(np.maximum(np.count_nonzero(roles == Role.SUBJECT, axis=1) - 1, 1))  # two make a name
    worth *= (support / users) ** strictness.power * (rarest / users) ** _COVERAGE_POWER * support / uses
    if length == 1:
        lone = _Runs(head, head, head, worth * strictness.lone_word, 0 * support)
        return _Runs(*(column[roles[:, 0] == Role.SUBJECT] for column in lone))
    sizes = wording.sizes[wording.clusters[head]]
    least = np.maximum(strictness.least_share * users, np.where(sizes < _SMALL_CLUSTER, 2, 3))
    return _Runs(*(column[support >= least] for column in (words[:, 0], words[:, -1], head, worth, support)))


def _negated(wording: Wording) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each word closely follows a negation, and whether it is followed by a failure."""
    follows, after = wording.follows, np.zeros(len(wording.roles), np.bool_)
    is_negation = wording.roles == Role.NEGATION
    for _ in range(_NEGATION_REACH):
        after[1:] = (after | is_negation)[:-1] & follows[1:]
    return after, np.append((wording.roles == Role.FAILURE)[1:] & follows[1:], False)


def _commonest_spellings(wording: Wording, ids: NDArray, first: NDArray, last: NDArray) -> NDArray:
    """For each run, a use of it in its commonest spelling."""
    spellings = (wording.spellings[first] * 1_000_003 + wording.spellings[last]) ^ ids
    _, examples, spelled = number(spellings)
    return examples[best_of_each(ids[examples], np.bincount(spelled), 1)]


def _users(wording: Wording, is_head: NDArray[np.bool_]) -> dict[tuple[int, int], frozenset[int]]:
    """The texts that use each head, by its cluster and key."""
    uses = np.flatnonzero(is_head)
    _, firsts, ids = number(wording.keys[uses] + wording.clusters[uses])
    groups = np.split(wording.texts[uses[np.argsort(ids, kind="stable")]], np.cumsum(np.bincount(ids))[:-1])
    names = zip(wording.clusters[uses[firsts]].tolist(), wording.keys[uses[firsts]].tolist(), strict=True)
    return {name: frozenset(group.tolist()) for name, group in zip(names, groups, strict=True)}


def best_of_each(groups: NDArray, scores: NDArray, n: int) -> NDArray:
    """The places of each group's n best, group by group, the best first."""
    order = np.lexsort((-scores, groups))
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < n]
