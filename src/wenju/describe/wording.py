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
from wenju.describe.keywords import distinctiveness, strict
from wenju.settings import Settings
from wenju.terms.counts import Sequences, sequences, tallied
from wenju.terms.rules import Rules
from wenju.terms.strings import Strings
from wenju.tokens import characters
from wenju.tokens.tokenizer import Tokens


class Role(IntEnum):
    BARRED = -1  # the user's stop word
    GLUE = 0  # only inside a phrase: 的, the, a number
    OPENER = 1  # may begin one: 怎么, too
    CLOSER = 2  # may end one: up
    NEGATION = 3  # may begin one, and turns what follows round: 没有, not
    FAILURE = 4  # may end one, and turns what precedes round: 不了
    MINOR = 5  # may do either, but is no name by itself: 慢, 按时
    SUBJECT = 6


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
_WORDS, _OPENING = 40_000, 80  # the words that are read in all, and at least of each text
# A hard-wrapped text has several lines nearly as long as its longest, and none past the width.
_WRAPPED_LINES, _FULL_LINE, _WRAP_WIDTH = 3, 0.9, 100
_DATELINE = re.compile(r"【[^【】\n]{1,16}(?:消息|讯|訊|报道|報導|专稿|专电)】")  # names the source
_NEGATION_KEY = -1  # all negations count as one word


@dataclass(frozen=True)
class Wording:
    """Each array has an entry for every word of every text."""

    tokens: Tokens
    places: Indexes  # among the tokens
    texts: NDArray[np.intp]
    clusters: Indexes  # -1 in a text that only repeats another
    spellings: Hashes
    forms: Hashes  # of the folded word
    keys: Hashes  # of its stem
    roles: NDArray[np.int8]
    follows: NDArray[np.bool_]  # it goes on from the word before, with no punctuation between
    scores: NDArray[np.float64]  # how well it sets its cluster apart, from 0 up
    holders: NDArray[np.float64]  # the voices of the cluster's texts that use it
    voices: NDArray  # for each text, how many documents it counts as
    sizes: NDArray  # for each cluster, its voices
    settings: Settings

    @classmethod
    def of(
        cls, tokens: Tokens, words: Sequences, labels: Indexes, voices: NDArray, k: int, settings: Settings
    ) -> "Wording":
        words = _openings(words)
        folded = words.words.folded
        keys, roles = _keys_and_roles(folded, settings)
        distinct, _, terms = number(keys)
        ids, texts = terms[words.ids], np.repeat(np.arange(len(labels)), np.diff(words.firsts))
        documents = tallied(ids, words.firsts, len(distinct))
        documents.data[:] = np.repeat(voices, np.diff(documents.indptr))
        uses = sparse.group_sums(documents, labels, k)
        sizes = np.bincount(labels + 1, voices, minlength=k + 1)[1:]
        scores = distinctiveness(uses, sizes)
        entries = np.repeat(np.arange(k), np.diff(uses.indptr)) * len(distinct) + uses.indices
        entry = lookup(entries, labels[texts].astype(np.int64) * len(distinct) + ids)
        return cls(
            tokens,
            words.tokens,
            texts,
            labels[texts],
            words.words.hashes[words.ids],
            folded.hashes()[words.ids],
            keys[words.ids],
            roles[words.ids],
            _follows(tokens, words.tokens),
            np.append(np.maximum(scores, 0), 0)[entry],
            np.append(uses.data, 0.0)[entry],
            voices,
            sizes,
            settings,
        )

    def weights_in(self, captions: Sequence[str]) -> NDArray:
        """For each word, its share of its cluster's caption, if it is there. Earlier words have more."""
        words = sequences(self.settings.cutter.cut(captions))
        keys, roles = (column[words.ids] for column in _keys_and_roles(words.words.folded, self.settings))
        clusters = np.repeat(np.arange(len(captions)), np.diff(words.firsts))
        weights = (roles > Role.GLUE) / (3 + np.arange(len(keys)) - words.firsts[clusters])
        weights *= sparse.reciprocal(np.bincount(clusters, weights).astype(np.float64))[clusters]
        return np.append(weights, 0)[lookup(keys + clusters, self.keys + self.clusters)]

    def spans(self, first: NDArray, last: NDArray) -> tuple[NDArray, NDArray]:
        """Where the runs from each first to each last word start and end in the folded text."""
        bounds = self.tokens.bounds
        return bounds[self.places[first]], bounds[self.places[last] + 1]

    def written(self, starts: NDArray, ends: NDArray) -> list[str]:
        text = self.tokens.text
        return Strings.cut(text.raw, text.origin[starts], text.origin[ends]).texts()


def readable(text: str) -> str:
    """A text for the excerpt. Chinese lines are joined when cut, so a headline is set apart here."""
    text = _DATELINE.sub(GAP, without_disclaimers(unescape(text)))
    if text.isascii() or "\n" not in text:
        return text
    lengths = [*map(len, text.split("\n"))]
    full = _FULL_LINE * max(lengths)
    is_wrapped = sum(length >= full for length in lengths) >= max(_WRAPPED_LINES, len(lengths) / 3)
    return text if is_wrapped and max(lengths) <= _WRAP_WIDTH else text.replace("\n", GAP)


def _openings(words: Sequences) -> Sequences:
    """The first words of each text, which is where it says what it is about."""
    lengths = np.diff(words.firsts)
    kept = np.minimum(lengths, max(_OPENING, _WORDS // len(lengths)))
    firsts = sparse.offsets(kept)
    uses = np.arange(firsts[-1]) + np.repeat(words.firsts[:-1] - firsts[:-1], kept)
    _, examples, ids = number(words.ids[uses].astype(np.int64))
    used = words.words.take(words.ids[uses[examples]])
    return Sequences(used, ids, firsts.astype(np.int32), words.tokens[uses], words.keys)


def _keys_and_roles(folded: Strings, settings: Settings) -> tuple[Hashes, NDArray[np.int8]]:
    rules = Rules(settings.stop_words, settings.cutter.own_words)
    keys, is_subject = strict(rules).own_keys(folded)
    forms, is_long = folded.hashes(), folded.lengths > 1
    is_minor = Rules(strict(rules).stop_words, rules.kept_words).own_keys(folded)[1] & (is_long | is_subject)
    roles = np.where(is_subject & is_long, Role.SUBJECT, is_minor * Role.MINOR).astype(np.int8)
    listed, their_roles = _listed()
    found = lookup(listed, forms)
    roles[found >= 0] = their_roles[found[found >= 0]]
    if rules.stop_words:
        is_allowed = Rules(rules.stop_words, drop_common_words=False, numbers=True, stems=True).own_keys(
            folded
        )
        roles[~is_allowed[1]] = Role.BARRED
    return np.where((roles == Role.NEGATION) | (roles == Role.FAILURE), _NEGATION_KEY, keys), roles


def _follows(tokens: Tokens, places: Indexes) -> NDArray[np.bool_]:
    """Chinese words stand side by side; others have one space between them."""
    text, bounds = tokens
    gaps, is_han = np.diff(places), text.classes[bounds[places]] >= characters.RARE_HAN
    after = bounds[places[:-1] + 1]
    is_spaced = (gaps == 2) & (text.codes[after] == ord(" ")) & (bounds[places[1:]] == after + 1)
    return np.append(False, (gaps == 1) | (is_spaced & ~is_han[:-1] & ~is_han[1:]))[: len(places)]


@cache
def _listed() -> tuple[Hashes, NDArray[np.int8]]:
    roles = {word: role for role, words in _LISTED.items() for word in words.split()}
    return Strings.of(list(roles)).hashes(), np.array(list(roles.values()), np.int8)
