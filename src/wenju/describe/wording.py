"""An excerpt's words in their order, with the part that each can play in a name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from html import unescape

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.hashing import lookup, number
from wenju.arrays.kernels import Hashes, Indexes
from wenju.boilerplate.disclaimers import without_disclaimers
from wenju.boilerplate.marks import GAP
from wenju.describe.keywords import strict
from wenju.describe.usage import Holders, Usage
from wenju.settings import Settings
from wenju.terms.counts import Sequences, sequences
from wenju.terms.rules import Rules
from wenju.terms.strings import Strings
from wenju.tokens import characters
from wenju.tokens.tokenizer import Tokens


class Role(IntEnum):
    """Where in a phrase a word may stand. The order matters: from MINOR up, a word has its own meaning."""

    BARRED = -1  # nowhere, since it is one of the user's stop words
    GLUE = 0  # only inside it: 的, the, a number
    OPENER = 1  # also at its start: 怎么, too
    CLOSER = 2  # also at its end: up
    NEGATION = 3  # also at its start, and it negates what follows: 没有, not
    FAILURE = 4  # also at its end, and it negates what comes before: 不了
    MINOR = 5  # anywhere, but it is no name by itself: 慢, 按时
    SUBJECT = 6  # anywhere, and it can be a name by itself


# The words whose role is given here. That of any other follows from the stop lists and its length.
_LISTED = {
    Role.GLUE: "你好 您好 谢谢 请问 麻烦 亲爱 看看 是不是 万元 亿元",
    Role.OPENER: "太 刚 怎么 如何 什么 多久 多少 何时 哪里 有没有 能不能 是否 很 how too where",
    Role.CLOSER: "多久 多少 up out off back",
    Role.NEGATION: "不 没 没有 未 无 无法 不能 不会 不是 不够 不要 不给 不太 不想 没法 不让 "
    "not no never cannot can't won't don't doesn't didn't isn't wasn't aren't hasn't haven't "
    "couldn't wouldn't unable without",
    Role.FAILURE: "不了 不上 不到 不进 不开 不出 不起 不动 不进去 不出来",
    # General words, which say nothing without their object.
    Role.MINOR: "开展 推出 位于 著名 举行 举办 实施 发生 加强 推进 提供 成为 采用 建立 避免 提醒 "
    "went happened",
}
# A text is hard-wrapped if at least three lines, and a third of all, are nearly as long as its longest.
_WRAPPED_LINES, _WRAPPED_ONE_IN, _FULL_LINE = 3, 3, 0.9
_WRAP_WIDTH = 100  # characters; a longer line is a paragraph
_DATELINE = re.compile(r"【[^【】\n]{1,16}(?:消息|讯|訊|报道|報導|专稿|专电)】")  # as in 【本报讯】
_NEGATION_KEY = -1  # all negations count as one word
_RANK_OFFSET = 3  # a caption's words weigh 1/3, 1/4, 1/5 and so on, so the first leads only a little


@dataclass(frozen=True)
class Wording:
    """The words of an excerpt. Each array from `places` to `holders` has an entry for each word, in order."""

    tokens: Tokens
    places: Indexes  # the word's index among the tokens, which include spaces and punctuation
    texts: NDArray[np.intp]  # the number of its text
    clusters: Indexes  # its text's cluster, or -1 if that text only repeats another
    spellings: Hashes  # of the word as it is written
    forms: Hashes  # of the folded word
    keys: Hashes  # of its stem
    roles: NDArray[np.int8]
    follows: NDArray[np.bool_]  # whether it goes on from the word before, with no punctuation between
    scores: NDArray[np.float64]  # how well it sets its cluster apart, from 0 up
    holders: NDArray[np.float64]  # how many of its cluster's documents hold it
    voices: NDArray  # for each text, how many documents it counts as
    sizes: NDArray  # for each cluster, how many documents its texts count as
    usages: list[Usage]  # for each cluster
    settings: Settings

    @classmethod
    def of(
        cls,
        tokens: Tokens,
        words: Sequences,
        opening: int,
        labels: Indexes,
        voices: NDArray,
        k: int,
        settings: Settings,
        others: Sequence[Usage],
    ) -> "Wording":
        """The first `opening` words of each text. The other arguments are as in `find_keywords`."""
        words = _openings(words, opening)
        folded = words.words.folded
        keys, roles = _keys_and_roles(folded, settings)
        distinct, _, terms = number(keys)
        texts = np.repeat(np.arange(len(labels)), np.diff(words.firsts))
        ids = terms[words.ids]
        counted = Holders.of(distinct, ids, words.firsts, labels, voices, k)
        holders, scores = counted.counts, counted.distinctiveness(others)
        # Find each word's entry in `holders`. A word of cluster -1 has none, and gets the appended 0.
        entries = np.repeat(np.arange(k), np.diff(holders.indptr)) * len(distinct) + holders.indices
        entry = lookup(entries, labels[texts].astype(np.int64) * len(distinct) + ids)
        return cls(
            tokens=tokens,
            places=words.tokens,
            texts=texts,
            clusters=labels[texts],
            spellings=words.words.hashes[words.ids],
            forms=folded.hashes()[words.ids],
            keys=keys[words.ids],
            roles=roles[words.ids],
            follows=_follows(tokens, words.tokens),
            scores=np.append(np.maximum(scores, 0), 0)[entry],
            holders=np.append(holders.data, 0.0)[entry],
            voices=voices,
            sizes=counted.sizes,
            usages=counted.usages(),
            settings=settings,
        )

    def weights_in(self, captions: Sequence[str]) -> NDArray:
        """For each word, its weight in its cluster's caption, or 0 if it is not there.

        A caption is a name or a list of keywords. Its weights sum to 1, and earlier words weigh more.
        """
        words = sequences(self.settings.cutter.cut(captions))
        keys, roles = (column[words.ids] for column in _keys_and_roles(words.words.folded, self.settings))
        clusters = np.repeat(np.arange(len(captions)), np.diff(words.firsts))
        ranks = np.arange(len(keys)) - words.firsts[clusters]
        weights = np.where(roles > Role.GLUE, 1 / (_RANK_OFFSET + ranks), 0)
        weights *= sparse.reciprocal(np.bincount(clusters, weights).astype(np.float64))[clusters]
        return np.append(weights, 0)[lookup(keys + clusters, self.keys + self.clusters)]

    def spans(self, first: NDArray, last: NDArray) -> tuple[NDArray, NDArray]:
        """Where the runs from each first to each last word start and end in the folded text."""
        bounds = self.tokens.bounds
        return bounds[self.places[first]], bounds[self.places[last] + 1]

    def written(self, starts: NDArray, ends: NDArray) -> list[str]:
        """These spans of the folded text, as they were written."""
        text = self.tokens.text
        return Strings.cut(text.raw, text.origin[starts], text.origin[ends]).texts()


def readable(text: str) -> str:
    """Prepare a text for the excerpt: drop its disclaimers and datelines, and mark where its lines end.

    The tokenizer joins lines of Chinese, which is right for wrapped text but would run a headline into the
    next line.
    """
    text = _DATELINE.sub(GAP, without_disclaimers(unescape(text)))
    if text.isascii() or "\n" not in text:
        return text
    lengths = [*map(len, text.split("\n"))]
    full = _FULL_LINE * max(lengths)
    enough = max(_WRAPPED_LINES, len(lengths) / _WRAPPED_ONE_IN)
    is_wrapped = max(lengths) <= _WRAP_WIDTH and sum(length >= full for length in lengths) >= enough
    return text if is_wrapped else text.replace("\n", GAP)


def _openings(words: Sequences, most: int) -> Sequences:
    """The first words of each text, which is where it says what it is about."""
    lengths = np.diff(words.firsts)
    kept = np.minimum(lengths, most)
    firsts = sparse.offsets(kept)
    uses = np.arange(firsts[-1]) + np.repeat(words.firsts[:-1] - firsts[:-1], kept)
    _, examples, ids = number(words.ids[uses].astype(np.int64))
    used = words.words.take(words.ids[uses[examples]])
    return Sequences(used, ids, firsts.astype(np.int32), words.tokens[uses], words.keys)


def _keys_and_roles(folded: Strings, settings: Settings) -> tuple[Hashes, NDArray[np.int8]]:
    """The key and the role of each folded word."""
    rules = strict(Rules(settings.stop_words, settings.cutter.own_words))
    keys, is_strong = rules.own_keys(folded)
    _, is_unlisted = Rules(rules.stop_words, rules.kept_words).own_keys(folded)  # Function words pass these.
    is_long = folded.lengths > 1
    roles = np.full(len(keys), Role.GLUE, np.int8)
    roles[is_unlisted & (is_long | is_strong)] = Role.MINOR
    roles[is_strong & is_long] = Role.SUBJECT
    listed, their_roles = _listed()
    found = lookup(listed, folded.hashes())
    roles[found >= 0] = their_roles[found[found >= 0]]
    if settings.stop_words:
        users_only = Rules(settings.stop_words, drop_common_words=False, numbers=True, stems=True)
        _, is_allowed = users_only.own_keys(folded)
        roles[~is_allowed] = Role.BARRED
    return np.where((roles == Role.NEGATION) | (roles == Role.FAILURE), _NEGATION_KEY, keys), roles


def _follows(tokens: Tokens, places: Indexes) -> NDArray[np.bool_]:
    """Whether each word directly follows the one before: side by side or, unless Chinese, after one space."""
    text, bounds = tokens
    gaps, is_han = np.diff(places), text.classes[bounds[places]] >= characters.RARE_HAN
    after = bounds[places[:-1] + 1]
    is_spaced = (gaps == 2) & (text.codes[after] == ord(" ")) & (bounds[places[1:]] == after + 1)
    return np.append(False, (gaps == 1) | (is_spaced & ~is_han[:-1] & ~is_han[1:]))[: len(places)]


@cache
def _listed() -> tuple[Hashes, NDArray[np.int8]]:
    """The hashes of the words in _LISTED, and their roles."""
    roles = {word: role for role, words in _LISTED.items() for word in words.split()}
    return Strings.of(list(roles)).hashes(), np.array(list(roles.values()), np.int8)
