"""Which terms a word gives: itself or its stem, and its Chinese characters."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import Stemmer
from numpy.typing import NDArray

from wenju.arrays.hashing import number, positions
from wenju.arrays.kernels import Hashes, Indexes
from wenju.arrays.sparse import offsets
from wenju.terms.strings import Strings
from wenju.tokens.characters import CLASS_MASK, CLASS_SHIFT, DIGIT, RARE_HAN
from wenju.tokens.folding import fold
from wenju.tokens.jieba_tables import tables


class Terms(NamedTuple):
    """Word i gives keys[starts[i]:starts[i + 1]]: first its own, if it has one, then its characters'."""

    starts: Indexes
    keys: Hashes

    @property
    def words(self) -> NDArray[np.int64]:
        """The word that gives each key."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def is_character(keys: Hashes) -> NDArray[np.bool_]:
    """A character's key is its code point; a word's is a hash."""
    return (keys >= 0) & (keys < 0x110000)


@dataclass(frozen=True)
class Rules:
    stop_words: tuple[str, ...] = ()  # the user's
    kept_words: tuple[str, ...] = ()  # the user's dictionary, which the built-in lists don't touch
    drop_common_words: bool = True  # the built-in lists
    drop_function_words: bool = False  # by their part of speech in jieba's dictionary
    numbers: bool = False
    short_words: bool = True  # of one character
    stems: bool = False
    characters: bool = False
    function_characters: bool = False  # a dropped function word gives its characters; 不好 gives itself too

    @cached_property
    def _dropped(self) -> Hashes:
        built_in = [np.zeros(0, np.int64)]
        if self.drop_common_words:
            built_in.append(_common_words())
        if self.drop_function_words:
            built_in.append(_function_words())
        dropped = np.concatenate(built_in)
        return np.concatenate([dropped[~_among(dropped, _keys(self.kept_words))], _keys(self.stop_words)])

    @cached_property
    def _dropped_stems(self) -> Hashes:
        return _keys(tuple(_stems([word.lower() for word in self.stop_words])))

    def own_keys(self, words: Strings) -> tuple[Hashes, NDArray[np.bool_]]:
        """Each folded word's key, and whether it passes the stop lists and the rule on numbers."""
        keys = words.hashes()
        strongest = np.maximum.reduceat(_classes(words), words.starts[:-1]) if len(keys) else np.zeros(0)
        passes = ~_among(keys, self._dropped) & (self.numbers | (strongest > DIGIT))
        if self.stems:
            english = np.flatnonzero(
                passes & (strongest > DIGIT) & (strongest < RARE_HAN) & (words.lengths > 3)
            )
            stems = _stems(words.take(english).texts())
            keys[english] = Strings.of(stems).hashes()
            passes[english] = ~_among(keys[english], self._dropped_stems)
        return keys, passes

    def terms(self, words: Strings) -> Terms:
        own, passes = self.own_keys(words)
        has_own = passes
        if not self.short_words:
            has_own = passes & ((words.lengths > 1) | _among(own, _keys(self.kept_words)))
        if not self.characters:
            return Terms(offsets(has_own).astype(np.int32), own[has_own])
        if self.function_characters:
            passes = passes | ~_among(words.hashes(), replace(self, drop_function_words=False)._dropped)
            has_own = has_own | (passes & (words.lengths > 1) & (words.codes[words.starts[:-1]] == ord("不")))
        counted = (_classes(words) >= RARE_HAN) & np.repeat(passes, words.lengths)
        characters_before = offsets(counted)[words.starts]
        keys = np.insert(words.codes[counted].astype(np.int64), characters_before[:-1][has_own], own[has_own])
        return Terms((characters_before + offsets(has_own)).astype(np.int32), keys)


def _among(keys: Hashes, listed: Hashes) -> NDArray[np.bool_]:
    distinct = number(listed)[0]
    return positions(distinct, keys) < len(distinct) if len(listed) else np.zeros(len(keys), np.bool_)


def _stems(words: list[str]) -> list[str]:
    return Stemmer.Stemmer("english", 0).stemWords(words)


def _classes(words: Strings) -> NDArray[np.integer]:
    return (tables().folding.take(words.codes, mode="clip") >> CLASS_SHIFT) & CLASS_MASK


def _keys(words: tuple[str, ...]) -> Hashes:
    folded = fold(words, tables().folding)
    return Strings.cut(folded.codes, folded.starts[:-1], folded.starts[1:] - 1).hashes()


@cache
def _common_words() -> Hashes:
    lists = sorted(Path(__file__).with_name("data").glob("stop_words_*.txt"))
    return _keys(tuple(word for path in lists for word in path.read_text("utf-8").split()))


@cache
def _function_words() -> Hashes:
    jieba = tables()
    chosen = np.flatnonzero(jieba.is_function_word)
    return Strings.cut(
        jieba.word_codes, jieba.word_starts[chosen], jieba.word_starts[chosen + 1] - 1
    ).hashes()
